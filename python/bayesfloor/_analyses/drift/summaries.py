"""The distribution of one column in one sample."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesfloor._encoding.factor import ColumnValues, Factor
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, slots=True)
class NumericSummary:
    """The empirical distribution of a column of numbers or times."""

    sorted_values: Array
    """The non-missing values, in ascending order."""
    row_count: int
    """The number of rows, including those with a missing value."""
    singleton_count: int
    """The number of values that occur once."""

    @classmethod
    def from_values(cls, values: Array) -> Self:
        """Summarise `values`, in which NaN is a missing value."""
        sorted_values = np.sort(values[~np.isnan(values)])
        is_boundary = np.r_[True, sorted_values[1:] != sorted_values[:-1], True]
        singleton_count = int(np.count_nonzero(is_boundary[1:] & is_boundary[:-1]))
        return cls(sorted_values, len(values), singleton_count)

    @property
    def value_count(self) -> int:
        """The number of non-missing values."""
        return len(self.sorted_values)

    @property
    def missing_count(self) -> int:
        """The number of missing values."""
        return self.row_count - self.value_count

    def get_quantile(self, probability: float) -> float:
        """Return the order statistic nearest to this quantile."""
        return float(self.sorted_values[round(probability * (self.value_count - 1))])

    def count_below(self, thresholds: Any) -> Any:
        """Count the values strictly below each threshold."""
        return np.searchsorted(self.sorted_values, thresholds)

    def count_above(self, thresholds: Any) -> Any:
        """Count the values strictly above each threshold."""
        return self.value_count - np.searchsorted(self.sorted_values, thresholds, "right")

    def count_equal(self, values: Any) -> Any:
        """Count the occurrences of each of `values`."""
        return self.value_count - self.count_below(values) - self.count_above(values)


type ColumnSummary = NumericSummary | Array
"""A categorical column is summarised by the count of each category."""


def summarise_column(values: ColumnValues) -> ColumnSummary:
    """Return the summary of a categorical or one-dimensional numeric column."""
    return (
        values.count_levels() if isinstance(values, Factor) else NumericSummary.from_values(values)
    )


def align_category_counts(reference_counts: Array, batch: Factor) -> tuple[Array, Array]:
    """Return both samples' counts of the batch's levels, which begin with the reference's."""
    batch_counts = batch.count_levels()
    return np.pad(reference_counts, (0, len(batch_counts) - len(reference_counts))), batch_counts
