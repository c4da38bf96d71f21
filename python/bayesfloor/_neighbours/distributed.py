"""A search whose queries are partitioned among the workers of a Dask cluster."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from bayesfloor._runtime.cluster import run_tasks
from bayesfloor._runtime.request import SearchRequest

# The assumed thread count of an adaptive cluster that has no worker yet.
DEFAULT_CLUSTER_THREADS = 4
# Each task preprocesses all the data again, so only a large table gets more than the minimum.
VALUES_PER_PARTITION = 10_000_000
MIN_PARTITIONS_PER_THREAD, MAX_PARTITIONS_PER_THREAD = 2, 16


def sum_on_cluster[T](
    client: Any,
    function: Callable[..., T],
    request: SearchRequest,
    arguments: tuple[object, ...],
    on_progress: Callable[[float], None],
) -> T:
    """Return ``function(request, *arguments)``, summed over a partition of the query rows."""
    thread_count = sum(client.nthreads().values()) or DEFAULT_CLUSTER_THREADS
    per_thread = max(request.values.size // VALUES_PER_PARTITION, MIN_PARTITIONS_PER_THREAD)
    partition_count = thread_count * min(per_thread, MAX_PARTITIONS_PER_THREAD)
    tasks = [(index, partition_count) for index in range(partition_count)]
    shared = function, request, arguments
    results: list[T] = run_tasks(client, _search_partition, shared, tasks, on_progress)
    return reduce(operator.add, results)


def _search_partition(
    shared: tuple[Callable[..., Any], SearchRequest, tuple[object, ...]], task: tuple[int, int]
) -> Any:
    (function, request, arguments), (index, partition_count) = shared, task
    rows = np.arange(len(request.values))
    query_rows = rows if request.query_mask is None else rows[request.query_mask]
    query_mask = np.zeros(len(rows), bool)
    query_mask[np.array_split(query_rows, partition_count)[index]] = True
    # Dask runs one task on each of a worker's threads, so a task uses a single thread.
    settings = request.settings._replace(max_threads=1, on_progress=None)
    return function(request._replace(query_mask=query_mask, settings=settings), *arguments)
