"""Detecting rows that lie on the segment between two others of their class, as SMOTE generates.

References
----------
Chawla, Bowyer, Hall and Kegelmeyer, "SMOTE: Synthetic Minority Over-sampling Technique", Journal of
Artificial Intelligence Research 16, 2002.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure, DoubtCause
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._dependence.neighbourhood import (
    Neighbourhoods,
    find_neighbourhoods,
    sample_neighbourhoods,
)
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._runtime.context import ExecutionContext

MAX_FEATURES = 64
MAX_TESTED_ROWS = 200


def detect_interpolation(
    data: Dataset, sample: Neighbourhoods, context: ExecutionContext
) -> Iterator[DependenceStructure]:
    """Yield a structure in which each interpolated row is a duplicate of a nearby original row."""
    if not isinstance(target := data.target, ClassificationTarget):
        return
    sampled_values = data.table.values[sample.rows]
    # Integer features are rounded after interpolation.
    is_continuous = (sampled_values != np.floor(sampled_values)).any(axis=0) & ~data.table.prescaled
    features = np.flatnonzero(is_continuous)[:: is_continuous.sum() // MAX_FEATURES + 1]
    if len(features) < 2 or not _estimate_tolerance(data, sample, features):
        return
    independent = replace(data, dependence=DependenceStructure())
    rows_by_class = [np.flatnonzero(target.codes == code) for code in range(len(target.classes))]
    subsets = [take_rows(independent, rows) for rows in rows_by_class]
    tolerances = [
        _estimate_tolerance(subset, sample_neighbourhoods(subset, context), features)
        if subset.row_count > PARAMETERS.far_endpoint_counts[0]
        else 0.0
        for subset in subsets
    ]
    # Oversampling leaves a large class unchanged. If that has collinear rows too, they are a
    # property of the data, as where one column is a price and another is a multiple of it.
    unchanged_size = target.counts[np.logical_not(tolerances)].max(initial=0)
    if unchanged_size < PARAMETERS.majority_size_ratio * target.counts.max():
        return
    representatives = np.arange(data.row_count)
    for rows, subset, tolerance in zip(rows_by_class, subsets, tolerances, strict=True):
        if tolerance:
            representatives[rows] = rows[_find_original_rows(subset, features, tolerance, context)]
    if (representatives != np.arange(data.row_count)).any():
        yield DependenceStructure(
            representative_index=representatives, cause=DoubtCause.INTERPOLATED
        )


def _estimate_tolerance(data: Dataset, sample: Neighbourhoods, features: Array) -> float:
    """Return the angle that separates collinear triples from random ones; 0 if there are none."""
    tested = slice(None, None, len(sample.rows) // MAX_TESTED_ROWS + 1)
    neighbours = sample.neighbours[tested, : PARAMETERS.far_endpoint_counts[0]]
    offsets = _compute_offsets(data, sample.rows[tested], neighbours, features)
    cosines = _compute_cosines(offsets)
    is_off_line = (np.abs(cosines) < np.cos(PARAMETERS.min_off_line_angle)) & (cosines != 0)
    is_off_curve = is_off_line.any(axis=2)
    is_counted = (cosines < PARAMETERS.max_collinear_cosine) & is_off_curve[..., None]
    deviations = np.sort(np.arccos(np.minimum(-cosines[is_counted], 1)))
    cumulative_counts = np.searchsorted(deviations, PARAMETERS.angle_tolerances)
    bin_counts = np.diff(cumulative_counts)
    min_counts = PARAMETERS.spike_ratio * bin_counts + 2 * PARAMETERS.min_segment_count
    spikes = np.flatnonzero(cumulative_counts[:-1] >= min_counts)
    if not len(spikes):
        return 0.0
    # The middle of the emptiest bins between the rounding errors and the random angles.
    emptiest = spikes[bin_counts[spikes] == bin_counts[spikes].min()]
    tolerance = PARAMETERS.angle_tolerances[emptiest[len(emptiest) // 2] + 1]
    is_endpoint = (cosines < -np.cos(tolerance)).any(axis=2) & is_off_curve
    collinear = np.flatnonzero(is_endpoint.any(axis=1))
    # If one column is a multiple of another, all collinear rows have the same few directions.
    directions = np.abs(offsets[collinear, is_endpoint[collinear].argmax(axis=1)])
    directions = _scale_by_max(_scale_by_max(directions, axis=0), axis=1).round(2)
    return tolerance if len(np.unique(directions, axis=0)) >= PARAMETERS.min_segment_count else 0.0


def _find_original_rows(
    data: Dataset, features: Array, tolerance: float, context: ExecutionContext
) -> Array:
    """Return, for each row of one class, a nearby row that is not interpolated.

    Each round removes interpolated rows, so more endpoints are among the neighbours in the next.
    """
    representatives, remaining = np.arange(data.row_count), np.arange(data.row_count)
    removed_by_round: list[tuple[Array, Array]] = []
    for round_number, count in enumerate(PARAMETERS.far_endpoint_counts, 1):
        if len(remaining) < PARAMETERS.min_segment_count:
            break
        subset = take_rows(data, remaining)
        neighbour_count = min(count, len(remaining) - 1)
        rows, neighbours, distances = find_neighbourhoods(subset, context, neighbour_count)
        is_interpolated = np.zeros(len(rows), bool)
        elements_per_row = count * max(PARAMETERS.near_endpoint_count, len(features))
        for block in split_into_blocks(len(rows), elements_per_row):
            offsets = _compute_offsets(subset, rows[block], neighbours[block], features)
            is_interpolated[block] = _compute_cosines(offsets).min(axis=(1, 2)) < -np.cos(tolerance)
        if round_number == len(PARAMETERS.far_endpoint_counts):
            # Rounding changes the angle most near an endpoint, where a row is a near-duplicate.
            radius = PARAMETERS.endpoint_radius * np.median(distances[:, 1])
            is_interpolated |= (distances[:, 0] < radius) & (neighbours[:, 0] < rows)
        removed = remaining[is_interpolated], remaining[neighbours[is_interpolated]]
        removed_by_round.append(removed)
        remaining = remaining[~is_interpolated]
    if len(remaining) < PARAMETERS.min_segment_count:
        return representatives
    is_assigned = np.zeros(data.row_count, bool)
    is_assigned[remaining] = True
    for rows, neighbours in reversed(removed_by_round):
        is_usable = is_assigned[neighbours]
        nearest = representatives[neighbours[np.arange(len(rows)), is_usable.argmax(axis=1)]]
        representatives[rows] = np.where(is_usable.any(axis=1), nearest, remaining[0])
        is_assigned[rows] = True
    return representatives


def _compute_offsets(data: Dataset, rows: Array, neighbours: Array, features: Array) -> Array:
    """Return half the vector from each row to each neighbour, or 0 if it cannot be an endpoint."""
    values, strata = data.table.values, data.target.strata
    offsets = (
        values[neighbours[..., None], features] / 2 - values[rows[:, None, None], features] / 2
    )
    # Any three rows that differ in only one feature are collinear.
    is_usable = (strata[neighbours] == strata[rows, None]) & (np.count_nonzero(offsets, 2) > 1)
    return np.asarray(offsets * is_usable[..., None], float)


def _compute_cosines(offsets: Array) -> Array:
    """Return the cosine at each row between each near and each far endpoint; 0 on a grid."""
    # Scaling preserves collinearity. Without it, a feature of small scale makes any angle straight.
    offsets = _scale_by_max(offsets, axis=1)
    lengths = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
    offsets /= np.where(lengths > 0, lengths, 1)[..., None]
    cosines = offsets[:, : PARAMETERS.near_endpoint_count] @ offsets.mT
    row, near, far = np.nonzero(cosines < -np.cos(PARAMETERS.angle_tolerances[-1]))
    fractions = lengths[row, near] / (lengths[row, near] + lengths[row, far])
    multiples = fractions[:, None] * np.arange(1, PARAMETERS.max_grid_denominator + 1)
    on_grid = (np.abs(multiples - multiples.round()) < 1e-6).any(axis=1)
    cosines[row[on_grid], near[on_grid], far[on_grid]] = 0
    return np.asarray(cosines)


def _scale_by_max(values: Array, axis: int) -> Array:
    """Divide by the largest absolute value along `axis`."""
    scale = np.abs(values).max(axis=axis, keepdims=True, initial=0)
    return np.asarray(values / np.where(scale > 0, scale, 1))
