"""The dispatch to a command, after the checks of its output paths."""

from argparse import Namespace
from pathlib import Path

from bayesfloor.cli.compare import run_compare
from bayesfloor.cli.estimate import run_demo, run_estimate
from bayesfloor.cli.suspects import run_suspects

_COMMANDS = {
    "estimate": run_estimate,
    "suspects": run_suspects,
    "compare": run_compare,
    "demo": run_demo,
}


def run_command(arguments: Namespace) -> bool:
    """Run the command that `arguments` names, and return whether its check failed."""
    input_paths = [arguments.file] if "file" in arguments else []
    input_paths += getattr(arguments, "batches", [])
    for option in "report", "out":
        if output_path := getattr(arguments, option, None):
            _check_output_path(output_path, f"--{option}", input_paths)
    if "out" in arguments and arguments.out.is_file() and not arguments.overwrite:
        raise ValueError(
            f"--out {arguments.out} exists, and may contain a review; name another file, or pass "
            "--overwrite."
        )
    return _COMMANDS[arguments.command](arguments)


def _check_output_path(path: Path, option: str, input_paths: list[Path]) -> None:
    """Reject a path that is not writable as a file, or that would overwrite an input."""
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"{option} must name a file in a directory that exists, not {path}.")
    if not path.exists():
        return
    # An input may be a directory of Parquet files, so the path's parents are compared too.
    candidates = path, *path.resolve().parents
    for input_path in filter(Path.exists, input_paths):
        if any(map(input_path.samefile, candidates)):
            raise ValueError(f"{option} would overwrite the data in {path}; name another file.")
