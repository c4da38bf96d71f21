"""The scaled space, fitted to one table and applied to any rows."""

from dataclasses import dataclass
from typing import Self

from bayesfloor._dataset.table import EncodedTable
from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext, create_runtime_settings
from bayesfloor._runtime.request import as_core_matrix


@dataclass(frozen=True, slots=True)
class ColumnScaler:
    """A monotone transform that standardises each column and compresses long tails and wide gaps.

    It does not use the labels, and defines the space that a search calls "scaled".
    """

    knots_by_column: list[list[list[float]]]
    """Each column's [input, output] pairs; empty for a column that is passed through."""

    @classmethod
    def fit(cls, table: EncodedTable, context: ExecutionContext | None = None) -> Self:
        """Fit a transform to each column that is not prescaled."""
        settings = create_runtime_settings(context)
        return cls(_core.fit_transforms(as_core_matrix(table.values), table.prescaled, settings))

    def transform(self, values: Array, context: ExecutionContext | None = None) -> Array:
        """Return the scaled rows. Outside the fitted range, the transform is logarithmic."""
        if not len(values):
            return values.astype(float)
        settings = create_runtime_settings(context)
        scaled = _core.apply_transforms(as_core_matrix(values), self.knots_by_column, settings)
        return scaled.reshape(values.shape)
