"""Statistics of the nearest-neighbour graph: whether neighbouring rows are from the same sample.

The test is exact for any graph that does not depend on the sample labels. So a long table is
partitioned into sets of nearby rows, which are searched separately, and the time is linear in the
number of rows.

References
----------
Friedman and Rafsky, "Multivariate generalizations of the Wald-Wolfowitz and Smirnov two-sample
tests", Annals of Statistics 7(4), 1979.

Schilling, "Multivariate two-sample tests based on nearest neighbors", JASA 81(395), 1986.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._analyses.two_sample.permutations import Permutations
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._neighbours.identical import find_first_identical
from bayesfloor._neighbours.search import find_neighbours
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext

MAX_PARTITION_SIZE = 8192


class EdgeStatistics(NamedTuple):
    """Each field has one value for each permutation."""

    near: Array
    """The weighted agreement of labels over the edges to the first few neighbours."""
    wide: Array
    """The same over the wider neighbourhoods."""
    hubs: Array
    """The z-score of the difference between the samples in in-degree, a measure of centrality."""


def compute_edge_statistics(
    data: Dataset, points: Array, permutations: Permutations, context: ExecutionContext
) -> EdgeStatistics:
    """Evaluate the shuffled rows of `data`, located at `points`, on a graph of distinct points."""
    first_rows, point_of_row, multiplicities = np.unique(
        find_first_identical(points, context), return_inverse=True, return_counts=True
    )
    # A point's label is the sum of its rows' labels, scaled to the variance of one row's label.
    row_weights = (multiplicities[point_of_row] ** -0.5).astype(np.float32)
    pooling = sparse.csr_array((row_weights, point_of_row, np.arange(data.row_count + 1)))
    point_blocks = (permutations.block_weights @ pooling).T.tocsr()
    distinct = Dataset(
        EncodedTable(points[first_rows], (), np.ones(points.shape[1], bool)),
        ClassificationTarget.for_samples(len(first_rows)),
        data.dependence.take(first_rows),
    )
    weights_by_graph = _compute_rank_weights()
    # Identical rows are each other's nearest neighbours.
    identical_pairs = (point_blocks.T @ point_blocks).toarray()
    pair_weights_by_graph = [identical_pairs * weights.sum() for weights in weights_by_graph]
    in_degrees = np.zeros(len(first_rows), np.float32)
    partitions = list(_partition_points(distinct.table.values, np.arange(len(first_rows))))
    with context.create_progress_bar("searching") as report_progress:
        for completed_count, partition in enumerate(partitions, 1):
            neighbour_count = min(PARAMETERS.wide_neighbour_count, len(partition) // 2)
            if not neighbour_count:
                continue
            neighbours, _ = find_neighbours(
                context.without_progress(), take_rows(distinct, partition), "raw", neighbour_count
            )
            blocks = point_blocks[partition]
            graphs = [_build_adjacency(neighbours, weights) for weights in weights_by_graph]
            for pair_weights, graph in zip(pair_weights_by_graph, graphs, strict=True):
                pair_weights += (blocks.T @ (graph @ blocks)).toarray()
            in_degrees[partition] = graphs[-1].sum(axis=0)
            report_progress(completed_count / len(partitions))
    near, wide = map(permutations.compute_quadratic_forms, pair_weights_by_graph)
    hubs = permutations.compute_z_scores(np.sqrt(in_degrees)[point_of_row, None])[:, 0]
    return EdgeStatistics(near, wide, hubs)


def _compute_rank_weights() -> tuple[Array, Array]:
    """Return the weight of an edge by neighbour rank, in the near graph and in the wide graph."""
    ranks = np.arange(1, PARAMETERS.wide_neighbour_count + 1, dtype=np.float32)
    return 1 / ranks[: PARAMETERS.near_neighbour_count], 1 / np.sqrt(ranks)


def _build_adjacency(neighbours: Array, rank_weights: Array) -> sparse.csr_array:
    """Return the weighted adjacency matrix. A negative index in `neighbours` is no edge."""
    neighbours = neighbours[:, : len(rank_weights)]
    n, k = neighbours.shape
    edges = (rank_weights[:k] * (neighbours >= 0)).ravel(), np.maximum(neighbours, 0).ravel()
    return sparse.csr_array((*edges, np.arange(0, n * k + 1, k)), shape=(n, n))


def _partition_points(points: Array, rows: Array) -> Iterator[Array]:
    """Yield the leaves of a random projection tree over the shuffled `rows`.

    Each split is at the median of the projection onto the line through the first two rows.
    """
    if len(rows) <= MAX_PARTITION_SIZE:
        yield rows
        return
    projections = points[rows] @ (points[rows[0]] - points[rows[1]])
    for half in np.array_split(np.argsort(projections, kind="stable"), 2):
        yield from _partition_points(points, np.sort(rows[half]))
