"""Detecting near-duplicates: a few rows with the same label, far closer than any other row."""

from collections.abc import Iterator

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure, DoubtCause
from bayesfloor._dependence.duplicates import find_possible_representatives
from bayesfloor._dependence.neighbourhood import Neighbourhoods, find_neighbourhoods
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._dependence.signs import compute_z_score, sample_rows
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext


def detect_near_duplicates(
    data: Dataset, sample: Neighbourhoods, context: ExecutionContext
) -> Iterator[DependenceStructure]:
    """Yield groups of near-duplicates, if they predict the target better than the next row does."""
    counts = _count_near_duplicates(sample.distances)
    if _exceeds_null_rate(counts, sample.distances) and _predicts_target(data, sample, counts):
        groups = _merge_groups(data, *_find_near_duplicate_pairs(data, sample, counts, context))
        yield DependenceStructure(groups=groups, cause=DoubtCause.NEAR_COPIES)
        return
    # Identical rows, which may be equal by coincidence.
    counts = np.count_nonzero(sample.distances == 0, axis=1)
    if counts.any():
        representatives = find_possible_representatives(data, context)
        is_duplicated = np.bincount(representatives)[representatives] > 1
        if _predicts_target(data, sample, counts * is_duplicated[sample.rows]):
            groups = _merge_groups(data, np.arange(data.row_count), representatives)
            yield DependenceStructure(groups=groups, cause=DoubtCause.COPIES)


def _count_near_duplicates(distances: Array) -> Array:
    """Return the number of each row's neighbours that precede the last gap in its distances."""
    ranks = np.arange(1, distances.shape[1])
    inner, outer = distances[:, :-1], distances[:, 1:]
    is_gap = (inner > 0) & (outer >= PARAMETERS.gap_ratio * ranks * inner)
    return np.asarray((is_gap * ranks).max(axis=1, initial=0))


def _exceeds_null_rate(duplicate_counts: Array, distances: Array) -> bool:
    """Return whether more rows have near-duplicates than the gaps at higher ranks predict.

    For independent rows in any dimension, the k-th power of the ratio of the distances at ranks
    k + 1 and k has the same distribution for every k.
    """
    ranks = np.arange(distances.shape[1] // 2, distances.shape[1])
    inner, outer = distances[:, ranks - 1], distances[:, ranks]
    is_gap = (inner > 0) & (outer >= PARAMETERS.gap_ratio ** (1 / ranks) * inner)
    expected = np.mean(is_gap, axis=1).sum()
    observed = np.count_nonzero(duplicate_counts)
    return bool(observed > expected + PARAMETERS.critical_z * np.sqrt(expected))


def _predicts_target(data: Dataset, sample: Neighbourhoods, duplicate_counts: Array) -> bool:
    """Return whether a row's nearest duplicate predicts it better than the first other row does."""
    compute_losses, query_count = data.target.compute_pair_losses, len(sample.rows)
    queries = np.flatnonzero(duplicate_counts)
    rows = sample.rows[queries]
    next_ranks = np.minimum(duplicate_counts[queries], sample.neighbours.shape[1] - 1)
    duplicate_losses = compute_losses(rows, sample.neighbours[queries, 0])
    loss_decrease = compute_losses(rows, sample.neighbours[queries, next_ranks]) - duplicate_losses
    random_losses = compute_losses(sample.rows, sample.rows[sample_rows(query_count, query_count)])
    return bool(
        compute_z_score(np.sign(loss_decrease)) > PARAMETERS.critical_z
        and loss_decrease.sum() > PARAMETERS.min_loss_decrease * random_losses.sum()
    )


def _find_near_duplicate_pairs(
    data: Dataset, sample: Neighbourhoods, duplicate_counts: Array, context: ExecutionContext
) -> tuple[Array, Array]:
    """Return every pair of near-duplicates in `data`, given that `sample` has some."""
    neighbour_count = min(2 * int(duplicate_counts.max()) + 2, sample.distances.shape[1])
    rows, neighbours, distances = find_neighbourhoods(data, context, neighbour_count)
    is_duplicate = np.arange(neighbours.shape[1]) < _count_before_widest_gap(distances)[:, None]
    median_distance = np.median(sample.distances[duplicate_counts > 0, 0])
    is_duplicate[:, 0] |= distances[:, 0] <= PARAMETERS.near_duplicate_radius * median_distance
    return np.broadcast_to(rows[:, None], neighbours.shape)[is_duplicate], neighbours[is_duplicate]


def _count_before_widest_gap(distances: Array) -> Array:
    """Like `_count_near_duplicates`, but the widest gap needs only `gap_ratio` at any rank."""
    inner = distances[:, :-1]
    ratios = np.divide(distances[:, 1:], inner, out=np.zeros_like(inner), where=inner > 0)
    counts = (ratios.argmax(axis=1) + 1) * (ratios.max(axis=1) >= PARAMETERS.gap_ratio)
    return np.asarray(np.maximum(counts, _count_near_duplicates(distances)))


def _merge_groups(data: Dataset, rows: Array, other_rows: Array) -> Array:
    """Return the connected components of the existing groups, joined by these pairs of rows."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups = data.dependence.groups
    node_of_row = np.arange(data.row_count) if groups is None else groups
    node_count = int(node_of_row.max()) + 1
    edges = np.ones(len(rows), bool), (node_of_row[rows], node_of_row[other_rows])
    _, components = connected_components(coo_array(edges, (node_count, node_count)), directed=False)
    return np.asarray(components[node_of_row], np.uint32)
