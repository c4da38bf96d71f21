"""The command line, which uses only the public API and `_io`.

`arguments` and `argument_types` parse, and import nothing heavy. `commands` dispatches to
`estimate`, `suspects` or `compare`. `options` converts the arguments to the API's options, and
`output` prints. This module maps errors to exit codes.
"""

import io
import os
import sys
from collections.abc import Sequence

from bayesfloor._io.extras import require_cli_extra
from bayesfloor.cli.arguments import build_parser

EXIT_SUCCESS, EXIT_CHECK_FAILED, EXIT_ERROR, EXIT_INTERRUPTED = 0, 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The terminal's encoding may not cover the names in the data.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    try:
        with require_cli_extra():
            from bayesfloor.cli.commands import run_command
        return EXIT_CHECK_FAILED if run_command(arguments) else EXIT_SUCCESS
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # the reader, such as head, closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_ERROR
    except MemoryError:
        message = "there is not enough memory for this table; pass a sample of its rows."
    except (ValueError, TypeError, ImportError, OSError) as error:
        message = " ".join([str(error), *getattr(error, "__notes__", ())])
    except SystemExit:
        raise
    # Python's own exit code, 1, would mean a failed check. A Rust panic is not an Exception.
    except BaseException as error:
        message = " ".join([repr(error), *getattr(error, "__notes__", ())])
    print("bayesfloor: error:", *message.split(), file=sys.stderr)
    return EXIT_ERROR
