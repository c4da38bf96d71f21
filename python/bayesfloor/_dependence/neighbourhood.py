"""The neighbour lists that the detectors of near-duplicate and of interpolated rows share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._dependence.signs import sample_rows
from bayesfloor._neighbours.search import find_neighbours
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext


class Neighbourhoods(NamedTuple):
    """The `neighbours` of each of `rows` and their `distances`, in ascending order of distance."""

    rows: Array
    neighbours: Array
    distances: Array


def sample_neighbourhoods(data: Dataset, context: ExecutionContext) -> Neighbourhoods:
    """Return the neighbours of a random sample of the rows."""
    # For so few queries, a brute-force search is faster than building a tree.
    brute_force = replace(context, engine="products")
    neighbour_count = min(PARAMETERS.neighbour_count, data.row_count // 4)
    return find_neighbourhoods(data, brute_force, neighbour_count, PARAMETERS.query_count)


def find_neighbourhoods(
    data: Dataset, context: ExecutionContext, neighbour_count: int, query_count: int | None = None
) -> Neighbourhoods:
    """Search from all rows, or `query_count` of them. Rows with too few neighbours are omitted."""
    queries = slice(None) if query_count is None else sample_rows(data.row_count, query_count)
    is_query = np.zeros(data.row_count, bool)
    is_query[queries] = True
    neighbours, distances = find_neighbours(
        context.without_progress(), data, "scaled", neighbour_count, queries=is_query
    )
    is_complete = neighbours[:, -1] >= 0
    rows = np.flatnonzero(is_query)[is_complete]
    return Neighbourhoods(rows, neighbours[is_complete], distances[is_complete])
