"""What the commands print. With --json, standard output holds only the JSON object."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any


def print_json(values: dict[str, Any], notes: Iterable[str]) -> None:
    """Print `values` as strict JSON, and `notes` to standard error."""
    print(json.dumps(values, indent=2, allow_nan=False), flush=True)
    for note in notes:
        print(note, file=sys.stderr)


def print_summary(summary: str, notes: Iterable[str]) -> None:
    """Print a result's `summary`, followed by `notes` on how the files were read."""
    print(summary, *notes, sep="\n", flush=True)


def print_report_path(arguments: Namespace) -> None:
    """Confirm that the report was written."""
    print(f"Wrote {arguments.report}.", file=sys.stderr if arguments.json else sys.stdout)
