"""The features of the trees: one byte for each value, and factors for the random effects.

A source column is one tree column, whatever its one-hot width. Bin 0 is a missing number or an
unseen category. Nothing here depends on the target.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesfloor._dataset.columns import ColumnKind, Name
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._learners.calendar import CalendarParts
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._runtime.request import RuntimeSettings, as_core_matrix

EDGE_COUNT = 255
MAX_EDGE_ROWS = 20_000
MAX_FACTOR_COLUMNS = 256


@dataclass(frozen=True, slots=True)
class TreeFeatures:
    """Rows of bins, indexed like an array."""

    bins: Array
    is_categorical: Array
    factors: Array | None = None
    """Codes of shape (rows, factors), for the columns and their coarser versions."""

    @classmethod
    def from_numbers(cls, values: Array, edges: Array) -> Self:
        """Bin a matrix by the result of `fit_bin_edges`."""
        bins = _core.assign_bins(as_core_matrix(values), edges, RuntimeSettings())
        return cls(bins.reshape(values.shape), np.zeros(values.shape[1], bool))

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of rows and of tree columns."""
        return self.bins.shape

    def __getitem__(self, rows: Array | slice) -> Self:
        factors = None if self.factors is None else self.factors[rows]
        return replace(self, bins=self.bins[rows], factors=factors)

    def take_columns(self, columns: Array) -> TreeFeatures:
        """Return these tree columns, without the factors."""
        return TreeFeatures(self.bins.take(columns, axis=1), self.is_categorical[columns])

    def concatenate(self, other: TreeFeatures) -> TreeFeatures:
        """Return the tree columns of both, without the factors."""
        is_categorical = np.r_[self.is_categorical, other.is_categorical]
        return TreeFeatures(np.hstack([self.bins, other.bins]), is_categorical)


def fit_bin_edges(values: Array) -> Array:
    """Return the lowest value of each bin from 1 on, of shape (columns, `EDGE_COUNT`).

    The bins are quantiles, in which a frequent value counts as one bin's rows, so that a mostly
    constant column keeps its resolution.
    """
    sample = values[:MAX_EDGE_ROWS]
    edges = np.full((sample.shape[1], EDGE_COUNT), np.inf)
    for column, column_edges in zip(sample.T, edges, strict=True):
        distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(distinct) > EDGE_COUNT:
            weights = np.minimum(counts, counts.sum() / EDGE_COUNT)
            positions = (np.cumsum(weights) - weights) * (EDGE_COUNT / weights.sum())
            distinct = distinct[np.unique(positions.astype(np.intp), return_index=True)[1]]
        column_edges[: len(distinct)] = distinct
    edges[:, 0] = -np.inf
    return edges


@dataclass(frozen=True, slots=True)
class TreeEncoder:
    """The conversion of a table to `TreeFeatures`: numbers, calendar parts, then categories."""

    numbers: Array
    """The indices of the features that are read as numbers."""
    indicators: dict[int, int]
    """For a position in `numbers`, the feature that marks its missing values."""
    calendars: dict[Name, CalendarParts]
    category_ranks: dict[Name, Array]
    """Each category's rank by frequency, from 1. The last entry, 0, is that of an unseen one."""
    edges: Array
    crossed: Array
    """The positions, among the numbers and calendar parts, of those that give factors."""
    coarse_bins: dict[int, Array]
    """For such a position with many bins, the coarser quantile of each bin."""
    repeated_values: dict[int, Array]
    """For such a position whose values repeat, the distinct values, each of which is a level."""

    @classmethod
    def fit(cls, table: EncodedTable, *, with_factors: bool) -> Self:
        """Fit to a table whose rows are shuffled."""
        is_number, indicators, names = np.ones(table.values.shape[1], bool), {}, {}
        is_scalar = ~table.prescaled
        for column, features in table.locate_columns():
            if column.kind is ColumnKind.CATEGORY and column.name in table.categories:
                is_number[features], names[column.name] = False, features.min()
            elif column.kind is ColumnKind.VECTOR:
                is_scalar[features] = False
            elif column.kind in (ColumnKind.NUMBER, ColumnKind.TIME) and len(features) == 2:
                is_number[features[1]], indicators[int(features[0])] = False, int(features[1])
        numbers = np.flatnonzero(is_number)
        dates = sorted(table.dates.items(), key=lambda item: item[1][:8].tobytes())
        encoder = cls(
            numbers,
            {int(np.searchsorted(numbers, key)): value for key, value in indicators.items()},
            {name: CalendarParts.fit(seconds) for name, seconds in dates},
            {
                name: _rank_categories(table.categories[name])
                for name in sorted(names, key=names.__getitem__)
            },
            edges=np.empty(0),
            crossed=np.empty(0, np.intp),
            coarse_bins={},
            repeated_values={},
        )
        sample = encoder._read_numbers(table, slice(MAX_EDGE_ROWS))
        encoder = replace(encoder, edges=fit_bin_edges(sample))
        if not with_factors:
            return encoder
        is_crossed = np.r_[is_scalar[numbers], np.ones(sample.shape[1] - len(numbers), bool)]
        return encoder._fit_factors(sample, np.flatnonzero(is_crossed)[:MAX_FACTOR_COLUMNS])

    def transform(self, table: EncodedTable, *, with_factors: bool) -> TreeFeatures:
        """Convert the fitted table, or other rows in the same encoding."""
        row_count, number_count = len(table.values), len(self.edges)
        bins = np.empty((row_count, number_count + len(self.category_ranks)), np.uint8)
        factors = []
        for block in split_into_blocks(row_count, number_count) if number_count else ():
            values = self._read_numbers(table, block)
            bins[block, :number_count] = TreeFeatures.from_numbers(values, self.edges).bins
            if len(self.crossed):
                factors.append(np.column_stack(list(self._encode_factors(values, bins[block]))))
        parts = [np.vstack(factors)] if factors else []
        for index, (name, ranks) in enumerate(self.category_ranks.items(), number_count):
            codes = ranks.take(table.categories[name], mode="clip")
            bins[:, index] = np.where(codes > EDGE_COUNT, 0, codes)
            parts.append(codes[:, None])
        is_categorical = np.arange(bins.shape[1]) >= number_count
        has_factors = with_factors and parts
        return TreeFeatures(
            bins, is_categorical, np.hstack(parts, dtype=np.uint32) if has_factors else None
        )

    def _read_numbers(self, table: EncodedTable, rows: slice) -> Array:
        """Return the numbers and the calendar parts, with NaN for missing values."""
        block = table.values[rows]
        values = block.take(self.numbers, axis=1)
        for position, indicator in self.indicators.items():
            values[block[:, indicator] > 0, position] = np.nan
        parts = [each.transform(table.dates[name][rows]) for name, each in self.calendars.items()]
        return np.hstack([values, *parts]) if parts else values

    def _fit_factors(self, sample: Array, crossed: Array) -> Self:
        coarse_bins, repeated_values = {}, {}
        bins = TreeFeatures.from_numbers(sample, self.edges).bins if len(crossed) else sample
        for position in crossed.tolist():
            counts = np.bincount(bins[:, position], minlength=EDGE_COUNT + 1)
            if np.count_nonzero(counts) <= PARAMETERS.max_exact_factor_levels:
                continue
            quantiles = (np.cumsum(counts) - counts / 2) / (len(bins) + 1)
            coarse = 1 + (quantiles * PARAMETERS.coarse_factor_levels).astype(np.uint8)
            coarse_bins[position] = np.r_[np.uint8(0), coarse[1:]]
            distinct = np.unique(sample[:, position])
            if len(distinct) <= PARAMETERS.max_repeated_fraction * len(sample):
                repeated_values[position] = distinct
        return replace(
            self, crossed=crossed, coarse_bins=coarse_bins, repeated_values=repeated_values
        )

    def _encode_factors(self, values: Array, bins: Array) -> Iterator[Array]:
        for position in self.crossed.tolist():
            coarse = self.coarse_bins.get(position)
            yield bins[:, position] if coarse is None else coarse[bins[:, position]]
            if (levels := self.repeated_values.get(position)) is not None:
                codes = np.searchsorted(levels, values[:, position])
                is_known = levels.take(codes, mode="clip") == values[:, position]
                yield np.where(is_known, codes + 1, 0).astype(np.uint32)


def _rank_categories(codes: Array) -> Array:
    """Rank by frequency, and then by first row, so that the categories' names have no effect."""
    present, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    ranks = np.zeros(present[-1] + 2, np.uint32)
    ranks[present[np.lexsort((first_rows, -counts))]] = np.arange(1, len(present) + 1)
    return ranks
