"""The conversion of parsed arguments to the options of the readers and of the API."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from bayesfloor._io.extras import require_dask_extra
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions

CONNECT_TIMEOUT_SECONDS = 10


def build_read_options(arguments: Namespace) -> ReadOptions:
    """Return the options for reading a file."""
    names = {field.name for field in fields(ReadOptions)}
    return ReadOptions(**{name: value for name, value in vars(arguments).items() if name in names})


def build_column_options(arguments: Namespace, parsed_file: ParsedFile) -> dict[str, Any]:
    """Return the options `keep`, `groups` and `time`, with the columns that they refer to."""
    options: dict[str, Any] = {
        "keep": parsed_file.keep,
        "groups": None if arguments.independent else "auto",
    }
    for option in "groups", "time":
        if (column := getattr(arguments, option)) is not None:
            options[option] = parsed_file.resolve_column(column, f"--{option}")
    return options


def build_learner_options(arguments: Namespace) -> dict[str, Any]:
    """Return the options `preset`, `learners` and `text_encoder`."""
    return {
        "preset": arguments.preset,
        "learners": ["default", *arguments.learner] if arguments.learner else None,
        "text_encoder": arguments.text_encoder,
    }


@contextmanager
def open_execution_options(arguments: Namespace) -> Iterator[dict[str, Any]]:
    """Yield `n_jobs` and `max_queries`, and with --scheduler a `client` that closes on exit."""
    options = {"n_jobs": arguments.jobs, "max_queries": arguments.max_queries}
    if not arguments.scheduler:
        yield options
        return
    with require_dask_extra():
        from distributed import Client
    with Client(arguments.scheduler, timeout=CONNECT_TIMEOUT_SECONDS) as client:  # type: ignore[no-untyped-call]
        yield options | {"client": client}
