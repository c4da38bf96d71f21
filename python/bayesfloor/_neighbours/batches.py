"""Concurrent execution of many searches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from bayesfloor._runtime import threads
from bayesfloor._runtime.context import ExecutionContext

# A search within both limits takes under 0.1 s, so it can run where Ctrl-C does not interrupt it.
MAX_CONCURRENT_SEARCH_ROWS = 4000
MAX_CONCURRENT_SEARCH_VALUES = 500_000
MAX_QUEUED_TASKS = 1024


def map_searches[Item, Result](
    function: Callable[[Item, ExecutionContext], Result],
    items: Sequence[Item],
    context: ExecutionContext,
    shape: tuple[int, int],
) -> Iterator[Result]:
    """Yield the result of `function` for each item, whose search reads at most `shape` values.

    Small searches run concurrently on one thread each. Large ones run in sequence on all threads.
    """
    row_count, column_count = shape
    is_large = (
        row_count > MAX_CONCURRENT_SEARCH_ROWS
        or row_count * column_count > MAX_CONCURRENT_SEARCH_VALUES
    )
    if is_large or min(context.thread_count, len(items)) <= 1:
        yield from (function(item, context.without_progress()) for item in items)
        return
    serial_context = replace(context.without_progress(), n_jobs=1)
    for start in range(0, len(items), MAX_QUEUED_TASKS):
        batch = items[start : start + MAX_QUEUED_TASKS]
        tasks = [partial(function, item, serial_context) for item in batch]
        yield from threads.run_all(tasks, context.thread_count)
