"""Columns of arbitrary values, held as their distinct values and a code for each row."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesfloor._runtime.arrays import Array


@dataclass(slots=True, eq=False)
class Factor:
    """Row i holds ``levels[codes[i]]``. Every level occurs, and None stands for a missing value.

    `categorical` means that the caller declared the values categorical, so they are not parsed.
    """

    codes: Array
    levels: list[Any]
    categorical: bool = False
    declared_order: tuple[Any, ...] = ()
    """The categories of an ordered categorical type, including any that no row has."""

    def __len__(self) -> int:
        return len(self.codes)

    def count_levels(self) -> Array:
        """Return the number of rows at each level."""
        return np.bincount(self.codes, minlength=len(self.levels))

    def find_first_row(self, levels: Array | int) -> int:
        """Return the first row whose code is in `levels`."""
        return int(np.isin(self.codes, levels).argmax())

    def take(self, rows: Array | slice) -> Factor:
        """Return the given rows, with only the levels that they hold."""
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Factor(codes, [self.levels[level] for level in present], self.categorical)

    def sort_levels(self) -> Factor:
        """Return the same values with the levels sorted, independently of the row order."""
        order = argsort_levels(self.levels)
        levels = [self.levels[level] for level in order]
        return Factor(np.argsort(order)[self.codes], levels, self.categorical)

    def rename_levels(self, levels: Sequence[Hashable]) -> Factor:
        """Give each level a new value, merging those that become equal."""
        merged = _encode_distinct(levels)
        return Factor(merged.codes[self.codes], merged.levels, self.categorical)


# A column before encoding: an array of numbers, vectors, dates or durations, or else a factor.
type ColumnValues = Array | Factor


def factorize(values: Sequence[Any]) -> Factor:
    """Code hashable values, with every kind of missing value as one level."""
    factor = _encode_distinct(values)
    if any(map(_is_missing, factor.levels)):
        return factor.rename_levels(
            [None if _is_missing(level) else level for level in factor.levels]
        )
    return factor


def as_factor(values: ColumnValues) -> Factor:
    """Return a column of single values as a factor."""
    if isinstance(values, Factor):
        return values
    distinct, codes = np.unique(values, return_inverse=True)
    levels = factorize(list(distinct) if values.dtype.kind in "mM" else distinct.tolist())
    return Factor(levels.codes[codes], levels.levels)


def stringify_number(level: Any) -> Any:
    """Return a number as text, an integral one without decimals, and any other value unchanged."""
    if isinstance(level, float | np.floating) and float(level).is_integer():
        level = int(level)
    return str(level) if isinstance(level, int | float | np.number | np.bool_) else level


def find_missing_rows(values: ColumnValues) -> Array:
    """Return the indices of the rows whose value is missing."""
    if not isinstance(values, Factor):
        return np.flatnonzero(values != values if values.dtype.kind in "fmM" else [])
    return np.flatnonzero(
        values.codes == values.levels.index(None) if None in values.levels else []
    )


def concatenate_factors(factors: Iterable[Factor]) -> Factor:
    """Concatenate factors, merging their equal levels."""
    codes, levels, categorical = [], list[Any](), False
    for factor in factors:
        codes.append(factor.codes.astype(np.intp) + len(levels))
        levels += factor.levels
        categorical |= factor.categorical
    return Factor(np.concatenate(codes), levels, categorical).rename_levels(levels)


def argsort_levels(levels: Sequence[Any]) -> list[int]:
    """Return the indices that sort `levels`, by repr if they are not comparable."""
    indices = sorted(range(len(levels)), key=lambda i: repr(levels[i]))
    try:
        return sorted(indices, key=levels.__getitem__)
    except TypeError:
        return indices


def _encode_distinct(values: Sequence[Any]) -> Factor:
    levels = list(dict.fromkeys(values))
    if len(levels) == len(values):
        return Factor(np.arange(len(levels)), levels)
    code_by_level = dict(zip(levels, range(len(levels)), strict=True))
    return Factor(np.fromiter(map(code_by_level.__getitem__, values), np.intp, len(values)), levels)


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)  # NaN and NaT differ from themselves
    except TypeError:  # pandas' NA is neither equal to itself nor unequal
        return True
