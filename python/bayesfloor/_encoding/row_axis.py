"""The one reader of arguments that have an entry for each row: labels, groups, predictions."""

from collections.abc import Hashable, Mapping, Set, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import check_shape
from bayesfloor._encoding.column_values import check_readable, read_factor
from bayesfloor._encoding.factor import ColumnValues, Factor
from bayesfloor._encoding.sources import densify, read_source, split_columns
from bayesfloor._formatting.values import format_repr


@dataclass(frozen=True, slots=True)
class RowAxis:
    """The rows that a per-row argument must match.

    Attributes
    ----------
    row_count : int
    argument : str
        The argument that defines the rows, for error messages.
    index : pandas.Index or None
        The row labels, if that argument has any.
    """

    row_count: int
    argument: str = "X"
    index: Any = None

    def read_columns(self, values: Any, argument: str) -> dict[Name, ColumnValues]:
        """Return the columns of a sequence, array, series or frame that matches the rows."""
        if isinstance(values, str | bytes | Mapping | Set) or not (
            isinstance(values, Sized) and getattr(values, "ndim", None) != 0
        ):
            raise TypeError(
                f"{argument} must hold one value for each row, or name a column when "
                f"{self.argument} is a data frame, but is of type {type(values).__name__}; "
                "pass a list or an array."
            )
        columns = _read_columns(values, argument)
        self._check_length(next(iter(columns.values())), argument)
        self._check_index(get_index(values), argument)
        return columns

    def read_column(self, values: Any, argument: str) -> tuple[Name, ColumnValues]:
        """Return the name and the values of an argument that must be a single column."""
        columns = self.read_columns(values, argument)
        if len(columns) != 1:
            raise ValueError(
                f"{argument} must be one column, but has {len(columns)}; either the arguments look "
                f"swapped ({self.argument} comes first), or they are one-hot: then pass "
                f"{argument}.argmax(axis=1)."
            )
        return next(iter(columns.items()))

    def _check_length(self, column: ColumnValues, argument: str) -> None:
        if len(column) == self.row_count:
            return
        fix = "pass one value for each row"
        if isinstance(column, Factor) and len(column) == 1:
            fix = f"to name a column, pass {format_repr(column.levels[0])} without the list"
        raise ValueError(
            f"{self.argument} and {argument} must have the same length, but {self.argument} has "
            f"{self.row_count:,} rows and {argument} has {len(column):,}; {fix}."
        )

    def _check_index(self, index: Any, argument: str) -> None:
        """Reject an index under which matching by label and by position would differ."""
        if index is None or self.index is None or index.equals(self.index):
            return
        if index.isin(self.index).all() and self.index.isin(index).all():
            raise ValueError(
                f"{argument} has the index of {self.argument} in another order, so its rows could "
                f"be matched by index or by position; pass {argument}.loc[{self.argument}.index] "
                f"for the first, or {argument}.to_numpy() for the second."
            )
        if not (_is_default_index(index) or _is_default_index(self.index)):
            raise ValueError(
                f"{argument} and {self.argument} have different indexes, so they may describe "
                f"different rows; pass the same rows in both, or {argument}.to_numpy() to match "
                "them by position."
            )


def get_index(data: Any) -> Any:
    """Return the row labels of a pandas series or frame, or None for any other container."""
    return data.index if hasattr(data, "iloc") else None


def _is_default_index(index: Any) -> bool:
    """Return whether an index is 0, 1, 2, ..., which pandas assigns to unlabelled rows."""
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))


def _read_columns(values: Any, argument: str) -> dict[Name, ColumnValues]:
    if isinstance(values, list | tuple):
        check_shape(argument, len(values), 1)
        if isinstance(values[0], Hashable):  # NumPy would read tuples as rows, and 1 as "1"
            return {0: read_factor(values, argument)}
    elif (
        isinstance(getattr(values, "dtype", None), np.dtypes.ObjectDType)
        and type(next(iter(values), 0)) is tuple
    ):
        return {0: read_factor(list(values), argument)}
    columns = split_columns(densify(read_source(values, argument), argument))
    return {name: check_readable(column) for name, column in columns.items()}
