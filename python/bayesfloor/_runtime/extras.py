"""The error for an optional dependency that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def require_extra(extra: str, purpose: str) -> Iterator[None]:
    """Re-raise a `ModuleNotFoundError` from the enclosed imports with the name of their `extra`.

    `purpose` is the subject of the message: the function or option that needs the import.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs {error.name}, which is not installed; "
            f"install bayesfloor with its {extra!r} extra: bayesfloor[{extra}].",
            name=error.name,
        ) from error
