"""The number of rows of a batch that duplicate a reference row, in excess of the null rate."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from bayesfloor._analyses.drift.outliers import count_novel_values
from bayesfloor._analyses.drift.parameters import PARAMETERS
from bayesfloor._encoding.factor import find_missing_rows
from bayesfloor._encoding.table_encoder import EncodedSample
from bayesfloor._neighbours.identical import find_first_identical
from bayesfloor._neighbours.index import NeighbourIndex
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._runtime.context import ExecutionContext


class DuplicateCounts(NamedTuple):
    """The numbers of exact and of near-duplicates that the null rate does not explain."""

    exact: int
    near: int


class _NullRate(NamedTuple):
    """`match_count` of `row_count` reference rows match another reference row."""

    match_count: int
    row_count: int
    prior_pair_count: float = 1.0
    """The pseudo-count of matching pairs in the prior of the rate."""

    def count_excess(self, is_match: Array) -> int:
        """Return the number of matches in excess of this rate, or 0 if it is not significant."""
        observed, batch_size = int(np.count_nonzero(is_match)), len(is_match)
        if not observed or self.match_count == self.row_count:
            return 0
        # Matches occur in pairs. With a gamma posterior for their rate, the count is negative
        # binomial, and its upper tail is the regularised incomplete beta function.
        shape = self.match_count / 2 + max(self.prior_pair_count, 1e-12)
        pvalue = betainc(observed, shape, batch_size / (batch_size + self.row_count / 2))
        if pvalue > PARAMETERS.duplicate_significance_level:
            return 0
        rate = self.match_count / self.row_count
        return round((observed - rate * batch_size) / (1 - rate))


class DuplicateCounter:
    """An index of all distinct reference rows, with the rates at which they match each other.

    Parameters
    ----------
    points : ndarray
        The scaled reference, in random order.
    context : ExecutionContext
    """

    def __init__(self, points: Array, context: ExecutionContext) -> None:
        sample_size = PARAMETERS.calibration_sample_size
        first_rows, counts = np.unique(find_first_identical(points, context), return_counts=True)
        self._points = points[first_rows]
        # Even a reference without duplicates might have had a pair, unless a feature has no ties.
        tie_probability = np.prod(list(map(_estimate_tie_probability, points[:sample_size].T)))
        self._exact_rate = _NullRate(
            int(counts[counts > 1].sum()), len(points), float(tie_probability)
        )

        feature_count = points.shape[1]
        shape = feature_count, min(feature_count, PARAMETERS.projection_dimension)
        self._projection = np.linalg.qr(np.random.default_rng(context.seed).normal(size=shape))[0]
        self._index = NeighbourIndex(self._points @ self._projection, context)

        singletons = self._points[np.flatnonzero(counts == 1)[:sample_size]]
        first, second = self._compute_nearest_distances(singletons, context, skip_count=1)
        self._near_rates = {
            ratio: _NullRate(int(np.count_nonzero(first < ratio * second)), len(singletons))
            for ratio in PARAMETERS.near_duplicate_ratios
        }

    def count_duplicates(
        self,
        batch: EncodedSample,
        points: Array,
        rounding_errors: Array | None,
        context: ExecutionContext,
    ) -> DuplicateCounts:
        """Count the duplicates in `batch`, whose scaled rows are `points`.

        A near-duplicate that is within its `rounding_errors` of a reference row counts as exact.
        """
        first, second = self._compute_nearest_distances(points, context)
        has_values = ~_find_empty_rows(batch)
        is_exact = (first <= PARAMETERS.exact_match_tolerance) & (count_novel_values(batch) == 0)
        exact_count = self._exact_rate.count_excess(is_exact[has_values])

        # Identical rows, such as those of a stuck reading, count once in the significance test.
        is_distinct = find_first_identical(points, context) == np.arange(len(points))
        imputed_squares = PARAMETERS.imputed_squared_distance * _count_imputed_values(batch)
        is_candidate, near_count = has_values & ~is_exact, 0
        for ratio, null_rate in self._near_rates.items():
            is_near = first**2 + imputed_squares < ratio**2 * (second**2 + imputed_squares)
            if null_rate.count_excess(is_near[is_candidate & is_distinct]):
                near_count = max(near_count, null_rate.count_excess(is_near[is_candidate]))
        if rounding_errors is None:
            return DuplicateCounts(exact_count, near_count)
        is_rounded = is_candidate & (first <= rounding_errors)
        rounded_count = min(near_count, int(np.count_nonzero(is_rounded)))
        return DuplicateCounts(exact_count + rounded_count, near_count - rounded_count)

    def _compute_nearest_distances(
        self, points: Array, context: ExecutionContext, skip_count: int = 0
    ) -> tuple[Array, Array]:
        """Return the distances to the two nearest distinct points after the first `skip_count`."""
        distances = np.zeros((len(points), PARAMETERS.candidate_count + skip_count))
        count = min(distances.shape[1], len(self._points))
        if len(points):
            candidates, _ = self._index.find_nearest(points @ self._projection, count, context)
            for block in split_into_blocks(len(points), count * points.shape[1]):
                differences = self._points[candidates[block]] - points[block, None]
                distances[block, :count] = np.sort(np.linalg.norm(differences, axis=2), axis=1)
        return distances[:, skip_count], distances[:, skip_count + 1]


def _estimate_tie_probability(values: Array) -> float:
    """Return the fraction of `values` that are tied, with a pseudo-count of one pair."""
    counts = np.unique(values, return_counts=True)[1]
    return min(float(counts[counts > 1].sum() + 2) / len(values), 1.0)


def _count_imputed_values(batch: EncodedSample) -> Array | int:
    """Count, for each row, the novel values in columns with features, which are thus imputed."""
    names = (column.name for column in batch.table.columns if column.span.stop > column.span.start)
    return sum((batch.novel[name] for name in names if name in batch.novel), 0)


def _find_empty_rows(batch: EncodedSample) -> Array:
    """Return a mask of the rows in which every feature is missing. They are never duplicates."""
    values, missing_counts = batch.column_values, np.zeros(len(batch.table.values), int)
    features = [column for column in batch.table.columns if column.used]
    for column in features:
        if column.missing:
            missing_counts[find_missing_rows(values[column.name])] += 1
    return np.asarray(missing_counts == len(features))
