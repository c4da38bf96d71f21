"""Statistics of the columns: marginal, and conditional on the other columns.

Every score is a function of ranks or of counts in the pooled samples, so it depends neither on the
sample labels nor on the units of measurement.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse, special

from bayesfloor._analyses.two_sample.combination import transform_to_normal
from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._analyses.two_sample.permutations import Permutations
from bayesfloor._analyses.two_sample.relations import (
    compute_conditional_scores,
    find_source_columns,
)
from bayesfloor._dataset.columns import ColumnKind
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.parameters import PARAMETERS as DATASET_PARAMETERS
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._neighbours.identical import find_first_identical
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._stats.ranks import compute_dense_ranks, compute_doubled_midranks

# Only this many of a column's most frequent categories or words, or numbers, are tested singly.
MAX_TESTED_LEVELS = 4096
MAX_TESTED_VALUES = 100
# In a wider table, only the neighbour graph detects changed relations.
MAX_REGRESSION_FEATURES = 256
MAX_CHUNK_ELEMENTS = 2**19
# A tail score is constant beyond this many decay lengths, which avoids float32 underflow.
MAX_TAIL_EXPONENT = 16


@dataclass(slots=True)
class MaxZScores:
    """The running maximum of `count` absolute z-scores."""

    by_column: Array
    """For each column, under the observed labels."""
    by_permutation: Array = field(
        default_factory=lambda: np.zeros(1 + PARAMETERS.permutation_count)
    )
    """For each permutation, over all columns."""
    count: int = 0

    def update(self, z_scores: Array, columns: Array | int) -> None:
        """Include `z_scores`, of shape (permutations, scores), which belong to `columns`."""
        magnitudes = np.abs(z_scores)
        observed = magnitudes[0]
        np.maximum(self.by_permutation, magnitudes.max(axis=1, initial=0), out=self.by_permutation)
        np.maximum.at(self.by_column, np.broadcast_to(columns, len(observed)), observed)
        self.count += int(np.count_nonzero(magnitudes.max(axis=0)))


class ColumnStatistics:
    """The statistics of every column, under each permutation.

    Attributes
    ----------
    location, spread : ndarray
        Sums of squared z-scores, one for each permutation.
    marginal, conditional : MaxZScores
        The largest z-scores of the single columns, and of each column given the others.
    normal_scores : ndarray
        The features on a normal scale. It has no columns if relations are not tested.
    """

    def __init__(
        self, data: Dataset, permutations: Permutations, context: ExecutionContext
    ) -> None:
        table = data.table
        row_count, feature_count = table.values.shape
        source_columns = find_source_columns(table)
        self._compute_z_scores = permutations.compute_z_scores
        self._counted_rows = _select_counted_rows(table.values, context)
        self._score_tables = _build_score_tables(row_count, int(data.target.stratum_sizes.min()))
        self.location, self.spread = np.zeros((2, 1 + PARAMETERS.permutation_count))
        self.marginal = MaxZScores(np.zeros(len(table.columns)))
        self.conditional = MaxZScores(np.zeros(len(table.columns)))
        max_features = min(MAX_REGRESSION_FEATURES, row_count // PARAMETERS.min_rows_per_feature)
        tests_relations = feature_count <= max_features and np.ptp(source_columns) > 0
        self.normal_scores = np.empty(
            (row_count, feature_count if tests_relations else 0), np.float32
        )

        is_indicator = table.prescaled.copy()
        is_indicator[table.reduced] = False
        numeric, indicators = np.flatnonzero(~is_indicator), np.flatnonzero(is_indicator)
        for add_features, chunks in (
            (self._add_numeric, _split_features(numeric, row_count)),
            (self._add_indicators, _split_features(indicators, row_count, source_columns)),
        ):
            for chunk in chunks:
                scores = add_features(table.values[:, chunk], source_columns[chunk])
                if tests_relations:
                    self.normal_scores[:, chunk] = scores
        for column, level_indicators in _build_level_indicators(table):
            self._add_levels(level_indicators, column)
        if tests_relations:
            for scores, columns in compute_conditional_scores(self.normal_scores, source_columns):
                self.conditional.update(self._compute_z_scores(scores), columns)

    def _add_numeric(self, values: Array, columns: Array) -> Array:
        """Test location, spread, both tails and ties, and return the normal scores."""
        midranks, tie_counts, distinct_counts = _rank_features(values, self._counted_rows)
        normal_table, *tail_tables = self._score_tables
        normal_scores = normal_table.take(midranks)
        self._add_scores(normal_scores, columns, self.location)
        # The location determines the distribution of a binary feature.
        is_nonbinary = distinct_counts > 2
        nonbinary_columns = columns[is_nonbinary]
        self._add_scores(np.square(normal_scores[:, is_nonbinary]), nonbinary_columns, self.spread)
        for tail_table in tail_tables:
            self._add_scores(tail_table.take(midranks[:, is_nonbinary]), nonbinary_columns)
        has_ties = is_nonbinary & (distinct_counts < len(values))
        self._add_scores(np.log(tie_counts[:, has_ties], dtype=np.float32), columns[has_ties])
        for feature_midranks, column in zip(midranks.T[has_ties], columns[has_ties], strict=True):
            if (indicators := _build_value_indicators(feature_midranks)).shape[1]:
                self.marginal.update(_combine_by_max(self._compute_z_scores(indicators)), column)
        return np.asarray(normal_scores)

    def _add_indicators(self, values: Array, columns: Array) -> Array:
        """Test missing-value and category indicators, singly and by column, and return them."""
        indicators = values.astype(np.float32)
        z_scores = self._add_scores(indicators, columns, self.location)
        for column in np.flatnonzero(np.bincount(columns) > 2).tolist():
            self.marginal.update(_combine_by_chi_square(z_scores[:, columns == column]), column)
        return indicators

    def _add_levels(self, indicators: Any, column: int) -> None:
        """Test many categories or words: jointly, by the largest change, and by their rarity."""
        counts = np.bincount(indicators.indices, minlength=indicators.shape[1])
        frequent = np.argsort(-counts, kind="stable")[: min(MAX_TESTED_LEVELS, np.sum(counts > 1))]
        z_scores = self._compute_z_scores(indicators[:, frequent])
        combined = np.hstack([_combine_by_chi_square(z_scores), _combine_by_max(z_scores)])
        self.marginal.update(combined, column)
        counts = np.bincount(indicators[self._counted_rows].indices, minlength=len(counts))
        inverse_counts = (1 / np.maximum(counts, 1))[:, None].astype(np.float32)
        self._add_scores(indicators @ inverse_counts, column)

    def _add_scores(
        self, scores: Array, columns: Array | int, sum_of_squares: Array | None = None
    ) -> Array:
        """Return the z-scores of `scores`, after updating `marginal` and `sum_of_squares`."""
        z_scores = self._compute_z_scores(scores)
        self.marginal.update(z_scores, columns)
        if sum_of_squares is not None:
            sum_of_squares += np.square(z_scores).sum(axis=1)
        return z_scores


def _split_features(
    features: Array, row_count: int, source_columns: Array | None = None
) -> Iterator[Array]:
    """Split `features` into chunks of bounded memory, without splitting any of `source_columns`."""
    keys = features if source_columns is None else source_columns[features]
    width = max(MAX_CHUNK_ELEMENTS // max(row_count, PARAMETERS.permutation_count), 1)
    run_starts = np.maximum.accumulate(np.arange(len(keys)) * (np.diff(keys, prepend=-1) != 0))
    chunk_of_feature = run_starts // width
    for chunk in np.unique(chunk_of_feature):
        yield features[chunk_of_feature == chunk]


def _select_counted_rows(values: Array, context: ExecutionContext) -> Array:
    """Return the rows among which ties are counted: each distinct row once, except point masses.

    Otherwise a sample that was drawn from the other would have more ties than it.
    """
    first_identical = find_first_identical(values, context)
    multiplicities = np.bincount(first_identical)[first_identical]
    is_first = first_identical == np.arange(len(first_identical))
    is_point_mass = multiplicities > PARAMETERS.point_mass_multiple / is_first.mean()
    return np.flatnonzero(is_first | is_point_mass)


def _build_score_tables(row_count: int, smaller_sample_size: int) -> Array:
    """Return the normal, lower-tail and upper-tail scores, each indexed by twice the midrank."""
    midranks = np.arange(2 * row_count - 1) / 2
    decay_length = max(PARAMETERS.tail_fraction * smaller_sample_size, PARAMETERS.min_tail_length)
    lower_tail = np.exp(-np.minimum(midranks / decay_length, MAX_TAIL_EXPONENT))
    normal = special.ndtri((midranks + 0.5) / row_count)
    return np.array([normal, lower_tail, lower_tail[::-1]], np.float32)


def _rank_features(values: Array, counted_rows: Array) -> tuple[Array, Array, Array]:
    """Return each value's doubled midrank and tie count, and each feature's distinct count."""
    dense_ranks = compute_dense_ranks(values)
    midranks, tie_counts = np.empty((2, *values.T.shape), np.int32)
    for feature, ranks in enumerate(dense_ranks):
        midranks[feature] = compute_doubled_midranks(ranks)
        tie_counts[feature] = np.bincount(ranks[counted_rows]).take(ranks)
    return midranks.T, tie_counts.T, dense_ranks.max(axis=1) + 1


def _build_value_indicators(midranks: Array) -> Any:
    """Return a sparse indicator column for each of a feature's most frequent values."""
    counts = np.bincount(midranks)
    frequent = np.flatnonzero(counts >= PARAMETERS.min_value_count)
    frequent = frequent[np.argsort(-counts[frequent], kind="stable")[:MAX_TESTED_VALUES]]
    index_of_midrank = np.full(len(counts), -1)
    index_of_midrank[frequent] = np.arange(len(frequent))
    rows = np.flatnonzero(index_of_midrank[midranks] >= 0)
    entries = np.ones(len(rows), np.float32), (rows, index_of_midrank[midranks[rows]])
    return sparse.csc_array(entries, shape=(len(midranks), len(frequent)))


def _build_level_indicators(table: EncodedTable) -> Iterator[tuple[int, Any]]:
    """Yield the index and the sparse indicators of each column with many categories or words."""
    start = 0
    for index, column in enumerate(table.columns):
        if column.name in table.categories and column.levels > DATASET_PARAMETERS.max_indicators:
            codes = table.categories[column.name]
            entries = np.ones(len(codes), np.float32), codes, np.arange(len(codes) + 1)
            yield index, sparse.csr_array(entries)
        elif (
            column.used
            and column.kind in (ColumnKind.TEXT, ColumnKind.SPARSE)
            and table.sparse is not None
        ):
            yield index, (table.sparse[:, start : start + column.levels] != 0).astype(np.float32)
            start += column.levels


def _combine_by_max(z_scores: Array) -> Array:
    """Return each permutation's largest absolute z-score, with a Bonferroni correction."""
    log_tail = special.log_ndtr(-np.abs(z_scores).max(axis=1, initial=0).astype(float))
    log_tail += np.log(max(z_scores.shape[1], 1))
    return np.asarray(-special.ndtri_exp(np.minimum(log_tail, -np.log(2)))[:, None])


def _combine_by_chi_square(z_scores: Array) -> Array:
    """Return the one-sided z-score of each permutation's sum of squared z-scores."""
    return np.asarray(np.maximum(transform_to_normal(np.square(z_scores).sum(axis=1)), 0)[:, None])
