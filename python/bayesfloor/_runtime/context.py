"""The execution options of a call: threads, progress, seed, cluster and search engine."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from bayesfloor._runtime import _core, checks
from bayesfloor._runtime.progress import ProgressBar
from bayesfloor._runtime.request import RuntimeSettings

ENGINES = ("auto", "kiddo", "line", "blocks", "products", "dense")
MAX_THREADS = 1024


def _resolve_n_jobs(n_jobs: int | None) -> int | None:
    """Return a positive thread count. As in scikit-learn, -1 is every core and -2 all but one."""
    if n_jobs is None:
        return None
    count = checks.check_integer("n_jobs", n_jobs, minimum=-(2**31))
    if count == 0:
        raise ValueError("n_jobs must not be 0; pass a number of threads, or -1 for every core.")
    if count > 0:
        return min(count, MAX_THREADS)
    return max(1, _core.count_available_cores() + 1 + count)


@dataclass(slots=True)
class ExecutionContext:
    """The validated execution options that every public function accepts.

    `engine` overrides the search planner. `simd_level` overrides the processor's widest instruction
    set, for tests and benchmarks.
    """

    n_jobs: int | None = None
    progress: bool | None = None
    seed: int = 0
    max_queries: int | None = None
    client: Any = None
    engine: str | None = None
    simd_level: str | None = None

    @classmethod
    def from_options(
        cls,
        *,
        n_jobs: int | None = None,
        progress: bool | None = None,
        rng: object = None,
        max_queries: int | None = None,
        client: Any = None,
        engine: str = "auto",
    ) -> Self:
        """Validate the options that a caller passed."""
        if progress is not None and not isinstance(progress, bool):
            raise TypeError(f"progress must be True, False or None, got {progress!r}.")
        if max_queries is not None:
            max_queries = checks.check_integer("max_queries", max_queries)
        if client is not None:
            from bayesfloor._runtime.cluster import check_client

            client = check_client(client)
        override = None if checks.check_choice("engine", engine, ENGINES) == "auto" else engine
        n_jobs, seed = _resolve_n_jobs(n_jobs), checks.resolve_seed(rng)
        return cls(n_jobs, progress, seed, max_queries, client, override)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        # A Dask client is a live connection, so an unpickled copy computes locally.
        values = (
            None if field.name == "client" else getattr(self, field.name) for field in fields(self)
        )
        return type(self), tuple(values)

    @property
    def thread_count(self) -> int:
        """The maximum number of concurrent threads."""
        return self.n_jobs or _core.count_available_cores()

    @property
    def running_client(self) -> Any:
        """`client`, or None once it has closed: deferred work then runs locally."""
        return self.client if self.client is not None and self.client.status == "running" else None

    def create_progress_bar(self, label: str) -> ProgressBar:
        """Return a progress bar. The steps that it tracks should use `without_progress`."""
        return ProgressBar(label, self.progress)

    def without_progress(self) -> Self:
        """Return the same options with the progress bar disabled."""
        return replace(self, progress=False)


def create_runtime_settings(
    context: ExecutionContext | None, progress_bar: ProgressBar | None = None
) -> RuntimeSettings:
    """Return the extension's settings for `context`, or its defaults if that is None."""
    if context is None:
        return RuntimeSettings(on_progress=progress_bar)
    return RuntimeSettings(context.n_jobs, context.simd_level, progress_bar)
