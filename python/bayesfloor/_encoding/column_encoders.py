"""Encoders that convert one type of column to features: fitted to one sample, applied to any.

An encoder's `transform` takes values of its own type. Its `conform` converts a later sample's
values to that type, and returns a mask of the rows that are novel: unlike any it was fitted to.
"""

from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from bayesfloor._dataset.parameters import PARAMETERS as DATASET_PARAMETERS
from bayesfloor._encoding.factor import (
    ColumnValues,
    Factor,
    as_factor,
    find_missing_rows,
    stringify_number,
)
from bayesfloor._encoding.numbers import NumericColumn, get_unit, subtract_origin
from bayesfloor._encoding.parsing import parse_as_unit
from bayesfloor._encoding.vectors import parse_vector
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, slots=True)
class FeatureBlock:
    """One column's features: `numeric`, then ``category_features[:, codes[i]]`` for row i.

    If there is a `sparse` matrix, `numeric` is its SVD projection.
    """

    numeric: Array | None = None
    category_features: Array = field(default_factory=lambda: np.empty((0, 0), bool))
    codes: Array = field(default_factory=lambda: np.empty(0, np.intp))
    sparse: Any = None

    @property
    def numeric_width(self) -> int:
        """The number of features in `numeric`."""
        return 0 if self.numeric is None else self.numeric[0].size

    @property
    def width(self) -> int:
        """The total number of features."""
        return self.numeric_width + len(self.category_features)


class ColumnEncoder(Protocol):
    """The fitted encoding of one column."""

    def transform(self, values: Any) -> FeatureBlock:
        """Encode values of this encoder's type."""

    def conform(self, values: Any, subject: str) -> tuple[Any, Array]:
        """Return a later sample's values in this encoder's type, and a mask of the novel ones."""


@dataclass(frozen=True, slots=True)
class NumberEncoder:
    """One feature if the numbers vary, and a missing-value indicator if any are missing."""

    unit: str
    origin: int
    is_float32: bool
    varies: bool
    has_indicator: bool
    imputed_value: float
    """The replacement of a missing value: the median, or the only value."""

    @classmethod
    def fit(
        cls, numbers: NumericColumn, non_missing: Array, *, always_varies: bool = False
    ) -> Self:
        """Fit to `numbers`, whose values without the missing ones are `non_missing`."""
        varies = always_varies or bool(non_missing.min() < non_missing.max())
        has_indicator = len(non_missing) < len(numbers.values)
        imputed_value = (
            compute_lower_median(non_missing) if has_indicator else float(non_missing[0])
        )
        return cls(
            numbers.unit,
            numbers.origin,
            non_missing.dtype.char == "f",
            varies,
            has_indicator,
            imputed_value,
        )

    def transform(self, values: Array, *, is_complete: bool = False) -> FeatureBlock:
        """Encode numbers. NaN is a missing value; `is_complete` asserts that there is none."""
        if is_complete:
            return FeatureBlock(values if self.varies else None)
        is_missing = np.isnan(values)
        numeric = np.where(is_missing, self.imputed_value, values) if self.varies else None
        if numeric is not None and self.is_float32:
            numeric = numeric.astype(np.float32, copy=False)
        category_features = np.array([[False, True]])[: self.has_indicator]
        return FeatureBlock(numeric, category_features, is_missing.view(np.uint8))

    def conform(self, column_values: ColumnValues, subject: str) -> tuple[Array, Array]:
        """Convert to numbers. Infinite values and those of another type are missing and novel."""
        novel = np.zeros(len(column_values), bool)
        if isinstance(column_values, Factor):
            column_values, novel = parse_as_unit(self.unit, column_values, subject)
        elif get_unit(column_values) != self.unit:
            novel = (column_values == column_values).reshape(len(column_values), -1).any(axis=1)
            column_values = np.full(len(column_values), np.nan)
        with np.errstate(over="ignore"):
            values = subtract_origin(self.origin, column_values)
            values = values.astype(np.float32).astype(np.float64) if self.is_float32 else values
        novel |= np.isinf(values) if self.has_indicator else ~np.isfinite(values)
        values[np.isinf(values)] = np.nan
        return values, novel


@dataclass(frozen=True, slots=True)
class VectorEncoder:
    """One feature for each element of a vector."""

    imputed_value: Array
    """One of the fitted vectors, which replaces a value of another type."""

    def transform(self, values: Array) -> FeatureBlock:
        """Encode a matrix with a vector in each row."""
        return FeatureBlock(values)

    def conform(self, values: ColumnValues, subject: str) -> tuple[Array, Array]:
        """Accept vectors of the fitted length, also as text. Any other value is novel."""
        novel = np.zeros(len(values), bool)
        if isinstance(values, Factor):
            values, novel = self._parse_text(values)
        elif values.shape[1:] != self.imputed_value.shape:
            return np.tile(self.imputed_value, (len(values), 1)), ~novel
        max_value = np.finfo(self.imputed_value.dtype).max
        return values.astype(np.float64).clip(-max_value, max_value), novel

    def _parse_text(self, factor: Factor) -> tuple[Array, Array]:
        vectors = np.tile(self.imputed_value.astype(np.float64), (len(factor.levels), 1))
        invalid = np.ones(len(vectors), bool)
        for code, vector in enumerate(map(parse_vector, factor.levels)):
            if (
                vector is not None
                and len(vector) == len(self.imputed_value)
                and np.isfinite(vector).all()
            ):
                vectors[code], invalid[code] = vector, False
        return vectors[factor.codes], invalid[factor.codes]


@dataclass(frozen=True, slots=True)
class CategoryEncoder:
    """One-hot encoding, with binary codes for rare categories if there are many.

    The width grows only logarithmically with the number of categories. Different categories lie
    about sqrt(2) apart, as two values of a standardised column do. A category that occurs once
    carries no information about other rows, so all such categories map to the origin.
    """

    levels: list[Any]
    category_features: Array
    """A column for each level, and a last one, the origin, for any new category."""
    code_by_level: dict[Any, int]

    @classmethod
    def fit(cls, factor: Factor) -> Self:
        """Fit to a factor whose levels are sorted."""
        counts = factor.count_levels()
        indices = np.arange(len(counts) + 1)
        repeated = np.flatnonzero(counts > 1)
        if len(counts) <= 2:
            category_features = indices == repeated[-1:, None][: len(counts) - 1]
        elif len(repeated) <= DATASET_PARAMETERS.max_indicators:
            category_features = indices == repeated[:, None]
        else:
            is_frequent = counts[repeated] * DATASET_PARAMETERS.max_indicators >= len(factor)
            rare = repeated[~is_frequent]
            # Shuffled, so that the order of names such as "user0041" does not leak the row index.
            binary_codes = np.zeros(len(indices), np.int64)
            binary_codes[rare] = np.random.default_rng(0).permutation(len(rare)) + 1
            bit_count = len(rare).bit_length()
            bits = (binary_codes >> np.arange(bit_count)[:, None] & 1) * np.sqrt(4 / bit_count)
            category_features = np.vstack([indices == repeated[is_frequent, None], bits])
        return cls(
            factor.levels,
            category_features,
            {_get_lookup_key(v): code for code, v in enumerate(factor.levels)},
        )

    def transform(self, values: Factor) -> FeatureBlock:
        """Encode a factor whose levels begin with the known ones."""
        known_count = len(self.levels)
        codes = (
            values.codes
            if len(values.levels) == known_count
            else np.minimum(values.codes, known_count)
        )
        return FeatureBlock(category_features=self.category_features, codes=codes)

    def conform(self, values: ColumnValues, subject: str) -> tuple[Factor, Array]:
        """Recode `values` by the fitted levels, followed by any new ones."""
        if not isinstance(values, Factor) and values.ndim > 1:
            values = Factor(np.zeros(len(values), np.intp), [get_unit(values)])
        factor, known_count = as_factor(values).sort_levels(), len(self.levels)
        codes = np.array(
            [self.code_by_level.get(_get_lookup_key(level), -1) for level in factor.levels]
        )
        new_levels = np.flatnonzero(codes < 0)
        codes[new_levels] = known_count + np.arange(len(new_levels))
        levels = self.levels + [factor.levels[level] for level in new_levels]
        return Factor(codes[factor.codes], levels, True), (codes >= known_count)[factor.codes]


@dataclass(frozen=True, slots=True)
class GroupNumbering:
    """The code that a reference assigned to each of its groups."""

    code_by_level: dict[Any, int]
    count: int

    @classmethod
    def fit(cls, values: ColumnValues, codes: Array) -> Self:
        """Store the code of each distinct value."""
        factor = as_factor(values)
        level_codes = np.empty(len(factor.levels), np.int64)
        level_codes[factor.codes] = codes
        pairs = zip(factor.levels, level_codes.tolist(), strict=True)
        return cls(
            {_get_lookup_key(v): code for v, code in pairs if v is not None}, int(codes.max()) + 1
        )

    def transform(self, values: ColumnValues) -> Array:
        """Return codes: known groups keep theirs; new groups and missing values get new ones."""
        factor = as_factor(values).sort_levels()
        codes = np.array(
            [self.code_by_level.get(_get_lookup_key(level), -1) for level in factor.levels]
        )
        codes[codes < 0] = self.count + np.arange(np.count_nonzero(codes < 0))
        codes, missing_rows = codes[factor.codes], find_missing_rows(factor)
        codes[missing_rows] = self.count + len(factor.levels) + np.arange(len(missing_rows))
        return np.asarray(codes, np.uint32)


def compute_lower_median(values: Array) -> float:
    """Return the lower median, which is always one of `values`."""
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])


def _get_lookup_key(level: Any) -> Any:
    return level if type(level) is str else stringify_number(level)
