"""Distinguishing duplicated rows from independent rows that are equal by coincidence.

A duplicate is its original's nearest neighbour and always has its label, which makes noise look
separable. A coincidental repeat is evidence like any other row, and so is a point mass: a point
with a positive probability, such as the all-zero row of an inactive customer.

A point is a distinct row, identified by the index of its first occurrence.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesfloor._dataset.canonical import shuffle_rows
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._neighbours.identical import find_first_identical
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._runtime.threads import interruptible
from bayesfloor._stats.hashing import mix_hashes
from bayesfloor._stats.ranks import rank_within_groups


class _RankedFeature(NamedTuple):
    distinct_values: Array
    ranks: Array
    """For each point, the index of its value in `distinct_values`."""

    def compute_spacings(self) -> Array:
        """Return the differences between consecutive values, halved to prevent an overflow."""
        return np.asarray(np.diff(self.distinct_values.astype(float) / 2))


def find_representatives(data: Dataset, context: ExecutionContext) -> Array | None:
    """Return the row that each row certainly duplicates, or itself; None if there is no duplicate.

    The result is a `DependenceStructure.representative_index`.
    """
    point_of_row = find_first_identical(data.table.values, context)
    rows = np.arange(data.row_count)
    if np.array_equal(point_of_row, rows):
        return None
    representatives = _select_representatives(data, point_of_row, context.seed)
    return None if np.array_equal(representatives, rows) else representatives


def find_possible_representatives(data: Dataset, context: ExecutionContext) -> Array:
    """Like `find_representatives`, for every repeat that independent features would not explain."""
    point_of_row = find_first_identical(data.table.values, context)
    is_duplicated = _flag_points(data.table.values, np.bincount(point_of_row), strict=False)
    return np.where(is_duplicated[point_of_row], point_of_row, np.arange(data.row_count))


@interruptible
def _select_representatives(data: Dataset, point_of_row: Array, seed: int) -> Array:
    values, target, rows = data.table.values, data.target, np.arange(data.row_count)
    representatives = _unstack_table(values, point_of_row, target.values)
    multiplicities = np.bincount(point_of_row, representatives == rows).astype(np.intp)
    is_duplicated = _flag_points(values, multiplicities, strict=True)
    label_differs = target.values != target.values[point_of_row]
    has_conflict = is_duplicated & (np.bincount(point_of_row, label_differs) > 0)
    if has_conflict.sum() > PARAMETERS.max_conflict_fraction * is_duplicated.sum():
        return representatives
    row_of_point = np.arange(len(is_duplicated))
    if has_conflict.any():
        # A random label is an unbiased sample of a point's labels. Their majority is not.
        conflicting = np.flatnonzero(has_conflict[point_of_row])
        shuffled = conflicting[shuffle_rows(take_rows(data, conflicting), seed)]
        points, first_indices = np.unique(point_of_row[shuffled], return_index=True)
        row_of_point[points] = shuffled[first_indices]
    representatives = np.where(
        is_duplicated[point_of_row], row_of_point[point_of_row], representatives
    )
    # A stratum that would have no row left keeps all its rows.
    kept_strata = target.strata[representatives == rows]
    is_emptied = np.bincount(kept_strata, minlength=len(target.stratum_sizes)) == 0
    return np.where(is_emptied[target.strata], rows, representatives)


def _unstack_table(values: Array, point_of_row: Array, labels: Array) -> Array:
    """Return the representatives in a table stacked on itself, even if the original has repeats."""
    rows, multiplicities = np.arange(len(point_of_row)), np.bincount(point_of_row)
    if np.gcd.reduce(multiplicities) == 1:
        return rows
    keys = np.unique(labels, return_inverse=True)[1] * len(rows) + point_of_row
    _, first_rows, key_of_row, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    # Equal counts throughout may be a replicated factorial design.
    is_design = (
        counts.min() == counts.max()
        and not _flag_points(values, multiplicities, strict=False).any()
    )
    if len(counts) < PARAMETERS.min_stacked_points or is_design:
        return rows
    is_kept = rank_within_groups(key_of_row) < counts[key_of_row] // np.gcd.reduce(counts)
    return np.where(is_kept, rows, first_rows[key_of_row])


def _flag_points(values: Array, multiplicities: Array, *, strict: bool) -> Array:
    """Return a mask of the points whose `multiplicities` coincidence does not explain.

    In ascending order of probability, repeated points are flagged for as long as they far outnumber
    the expected ones. If `strict`, only evidence that is robust to correlated features counts.
    """
    is_flagged = np.zeros(len(multiplicities), bool)
    points = np.flatnonzero(multiplicities)
    points = points[~_find_point_masses(multiplicities[points])]
    multiplicities = multiplicities[points]
    if multiplicities.max(initial=0) < 2:
        return is_flagged
    # Indicators never prove a duplicate, and there may be too many to sort.
    is_binary = ((values == values.min(axis=0)) | (values == values.max(axis=0))).all(axis=0)
    is_skipped = strict & is_binary
    match_counts = _compute_expected_matches(
        _rank_features(values, points, ~is_skipped), multiplicities, strict=strict
    )
    # Logarithmic bins avoid a sort.
    bins = np.log(np.maximum(match_counts / PARAMETERS.negligible_match_count, 1)).astype(np.intp)
    expected = np.cumsum(np.bincount(bins, multiplicities * -np.expm1(-match_counts)))
    observed = np.cumsum(np.bincount(bins, multiplicities * (multiplicities > 1)))
    # One or two pairs are significant only if they are far less probable still.
    discount = np.minimum(observed / PARAMETERS.full_evidence_row_count, 1) ** 3
    is_excess = PARAMETERS.duplicate_excess_ratio * expected < observed * discount
    is_improbable = (bins <= np.flatnonzero(is_excess).max(initial=-1)) & (match_counts < 1)
    is_improbable &= multiplicities > 1
    if strict:
        is_improbable &= ~_find_grid_neighbours(values, points, is_skipped, is_improbable)
    is_flagged[points] = is_improbable
    return is_flagged


def _find_point_masses(multiplicities: Array) -> Array:
    """Return a mask of the points whose multiplicity exceeds sqrt(row_count) and is atypical.

    Duplication gives many points a similar multiplicity. Counting fewer than sqrt(row_count) rows
    once changes a proportion by only about its standard error.
    """
    repeated = np.sort(multiplicities[multiplicities > 1])
    smaller_counts = np.searchsorted(repeated, multiplicities / PARAMETERS.point_mass_size_ratio)
    is_atypical = len(repeated) - smaller_counts < np.sqrt(multiplicities - 1)
    return np.asarray(is_atypical & (multiplicities > np.sqrt(multiplicities.sum())))


def _find_grid_neighbours(values: Array, points: Array, is_binary: Array, is_query: Array) -> Array:
    """Return a mask of the queried points that are one grid step from another, in one feature.

    Where rounding makes some independent rows equal, it makes more of them adjacent, however the
    features are related. A point's hash is a sum over its features, so a step changes one term.
    """
    has_neighbour = np.zeros(len(points), bool)
    hashes, hash_steps = np.zeros(len(points), np.uint64), []
    unique_value_counts = np.zeros(np.count_nonzero(is_query), np.intp)
    for index, feature in enumerate(_rank_features(values, points, ~is_binary)):
        query_ranks, value_count = feature.ranks[is_query], len(feature.distinct_values)
        # A point with two values that no other point has differs from each in two features.
        unique_value_counts += np.bincount(feature.ranks)[query_ranks] == 1
        if unique_value_counts.min(initial=2) > 1:
            return has_neighbour
        terms = mix_hashes(np.arange(1, value_count + 1, dtype=np.uint64) + (index << 32))
        hashes += terms[feature.ranks]
        if value_count >= PARAMETERS.min_distinct_values:
            spacings = feature.compute_spacings()
            steps = np.diff(terms) * (spacings < PARAMETERS.adjacent_step_ratio * spacings.min())
            hash_steps += [np.pad(steps, (0, 1))[query_ranks], -np.pad(steps, (1, 0))[query_ranks]]
    if hash_steps:
        if is_binary.any():
            indicators = values[np.ix_(points, is_binary)]
            hashes += find_first_identical(indicators, ExecutionContext(n_jobs=1)).astype(np.uint64)
        adjacent = hashes[is_query] + np.array(hash_steps)
        is_other_point = np.isin(adjacent, hashes) & (adjacent != hashes[is_query])
        has_neighbour[is_query] = is_other_point.any(axis=0)
    return has_neighbour


def _rank_features(values: Array, points: Array, is_selected: Array) -> Iterator[_RankedFeature]:
    """Yield the selected features, except any that is a monotone function of an earlier one."""
    seen_hashes: set[int] = set()
    for index in np.flatnonzero(is_selected):
        distinct_values, ranks = np.unique(values[points, index], return_inverse=True)
        hashes = {hash(each.tobytes()) for each in (ranks, len(distinct_values) - 1 - ranks)}
        if not hashes & seen_hashes:
            yield _RankedFeature(distinct_values, ranks)
        seen_hashes |= hashes


def _compute_expected_matches(
    features: Iterator[_RankedFeature], multiplicities: Array, *, strict: bool
) -> Array:
    """Return each point's expected number of identical rows if the features were independent.

    If `strict`, only features with many values count, and none of the values that imputation or
    clipping produces: zero, the median, the minimum and the maximum.
    """
    row_count = multiplicities.sum()
    match_counts = np.full(len(multiplicities), row_count - 1.0)
    for feature in features:
        value_count = len(feature.distinct_values)
        if strict and value_count < min(PARAMETERS.min_distinct_values, len(multiplicities)):
            continue
        frequencies = np.bincount(feature.ranks, multiplicities) / row_count
        is_ignored = frequencies > PARAMETERS.max_value_frequency
        if strict:
            is_ignored |= feature.distinct_values == 0
            is_ignored[[0, np.searchsorted(np.cumsum(frequencies), 0.5), -1]] = True
        if value_count >= PARAMETERS.min_continuous_values:
            # A value's frequency is spread over the unobserved values around it, whose resolution
            # is the smallest spacing.
            spacings = feature.compute_spacings()
            frequencies *= spacings.min() / max(np.median(spacings), np.finfo(float).tiny)
        match_counts *= np.where(is_ignored, 1, frequencies)[feature.ranks]
        if match_counts.max() < PARAMETERS.negligible_match_count:
            break
    return match_counts
