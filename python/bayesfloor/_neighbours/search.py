"""Searches of a dataset's own rows by the Rust extension."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._neighbours.cosine import normalise_rows
from bayesfloor._runtime import _core, checks
from bayesfloor._runtime.context import ExecutionContext, create_runtime_settings
from bayesfloor._runtime.progress import ProgressBar
from bayesfloor._runtime.request import SearchRequest, as_core_matrix

SPACES = ("raw", "scaled", "cosine")


class Neighbours(NamedTuple):
    """Arrays of shape (queries, k), nearest first. Ties are ordered by row index."""

    rows: NDArray[np.int32]
    """Padded with -1 where a query has fewer than k neighbours."""
    distances: NDArray[np.float64]
    """Euclidean, and infinite where `rows` is -1."""


def run_search[T](
    context: ExecutionContext,
    function: Callable[..., T],
    data: Dataset,
    space: str,
    *arguments: object,
    queries: NDArray[np.bool_] | None = None,
) -> T:
    """Return ``function(request, *arguments)`` for a local search of `data` in one of `SPACES`.

    Rows of one group, or of equal or adjacent time blocks, are never neighbours. `queries` is a
    mask of the rows to query.
    """
    with context.create_progress_bar("searching") as progress_bar:
        return function(_build_request(context, data, space, queries, progress_bar), *arguments)


def sum_over_queries[T](
    context: ExecutionContext,
    function: Callable[..., T],
    data: Dataset,
    space: str,
    *arguments: object,
    queries: NDArray[np.bool_] | None = None,
) -> T:
    """Like `run_search`, but on the context's cluster if it has one.

    The results of `function` for disjoint sets of queries must pickle, and combine with ``+``.
    """
    if (client := context.running_client) is None:
        return run_search(context, function, data, space, *arguments, queries=queries)
    from bayesfloor._neighbours.distributed import sum_on_cluster

    with context.create_progress_bar("searching") as progress_bar:
        request = _build_request(context, data, space, queries, None)
        return sum_on_cluster(client, function, request, arguments, progress_bar)


def find_neighbours(
    context: ExecutionContext,
    data: Dataset,
    space: str,
    k: int,
    queries: NDArray[np.bool_] | None = None,
) -> Neighbours:
    """Return the `k` nearest other rows of each row, or of the rows in the mask `queries`."""
    unlabelled = replace(data, target=ClassificationTarget.for_samples(data.row_count))
    lists = run_search(context, _core.find_nearest_rows, unlabelled, space, k, queries=queries)
    return Neighbours(*lists)


def _build_request(
    context: ExecutionContext,
    data: Dataset,
    space: str,
    queries: NDArray[np.bool_] | None,
    progress_bar: ProgressBar | None,
) -> SearchRequest:
    checks.check_choice("space", space, SPACES)
    values, target = as_core_matrix(data.table.values), data.target
    # The core takes a regression target as a separate argument, with all rows in one class.
    has_classes = isinstance(target, ClassificationTarget)
    return SearchRequest(
        normalise_rows(values) if space == "cosine" else values,
        target.strata if has_classes else np.zeros(data.row_count, np.uint32),
        data.table.prescaled if space == "scaled" else None,
        data.dependence.groups,
        data.dependence.time_blocks,
        queries,
        context.engine,
        create_runtime_settings(context, progress_bar),
    )
