"""The optional packages that the command line needs. This module imports none of them."""

from contextlib import AbstractContextManager

from bayesfloor._runtime.extras import require_extra


def require_cli_extra() -> AbstractContextManager[None]:
    """Return a context in which a failed import names the `cli` extra."""
    return require_extra("cli", "The command line")


def require_dask_extra() -> AbstractContextManager[None]:
    """Return a context in which a failed import names the `dask` extra."""
    return require_extra("dask", "--scheduler")
