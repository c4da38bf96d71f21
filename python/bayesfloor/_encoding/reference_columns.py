"""The state that a `TableEncoder` retains for one column of the reference."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesfloor._dataset.columns import Column
from bayesfloor._encoding import precision
from bayesfloor._encoding.assembly import FittedColumn
from bayesfloor._encoding.column_encoders import ColumnEncoder, NumberEncoder, compute_lower_median
from bayesfloor._encoding.column_values import SparseMatrix
from bayesfloor._encoding.factor import find_missing_rows
from bayesfloor._formatting.values import format_repr
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, slots=True, eq=False)
class ReferenceColumn:
    """A column's metadata, and its encoder unless it is not compared.

    A float64 column also has `sorted_values` and `precision_flags`, which undo float32 rounding.
    """

    column: Column
    encoder: ColumnEncoder | None
    sorted_values: Array | None = None
    precision_flags: Array | None = None

    @classmethod
    def from_fitted(cls, fitted: FittedColumn) -> Self:
        """Retain the encoder. A numeric one imputes the median even if no value was missing."""
        column, encoder = fitted.column, fitted.encoder
        if not isinstance(encoder, NumberEncoder):
            return cls(column, encoder)
        sorted_values = np.sort(fitted.values)[: len(fitted.values) - column.missing]
        encoder = replace(encoder, imputed_value=compute_lower_median(sorted_values))
        if encoder.is_float32 or encoder.origin:
            return cls(column, encoder)
        flags = precision.classify_precision(sorted_values)
        return cls(column, encoder, sorted_values.astype(np.float64), flags)

    def transform(self, raw_values: Any) -> tuple[FittedColumn, Array]:
        """Return a batch's column encoded, and a mask of its novel rows."""
        encoder = self.encoder
        assert encoder is not None
        values, novel = encoder.conform(raw_values, f"column {format_repr(self.column.name)}")
        if self.sorted_values is not None and self.precision_flags is not None:
            is_float32 = getattr(raw_values, "dtype", None) == np.float32
            if is_float32 or precision.may_differ_by_rounding(
                self.precision_flags, precision.classify_precision(values)
            ):
                values = precision.snap_to_reference(values, self.sorted_values)
        if isinstance(encoder, NumberEncoder) and not encoder.varies:
            constant = np.array([encoder.imputed_value])
            if precision.is_half(raw_values):
                constant = precision.round_to_half(constant)
            novel |= ~np.isnan(values) & (values != constant)
        missing_count = 0 if isinstance(values, SparseMatrix) else len(find_missing_rows(values))
        column = replace(self.column, missing=missing_count)
        return FittedColumn(column, encoder, values, encoder.transform(values)), novel
