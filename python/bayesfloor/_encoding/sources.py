"""Reading any array-like or frame-like object as a matrix or as named columns."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import MAX_DENSIFIED_VALUES, check_shape
from bayesfloor._encoding.column_values import SparseMatrix, read_column_values, read_or_defer
from bayesfloor._encoding.factor import ColumnValues
from bayesfloor._encoding.numbers import MAX_EXACT_INTEGER
from bayesfloor._runtime.arrays import Array

type Source = Array | dict[Name, ColumnValues] | SparseMatrix


def read_source(data: Any, argument: str) -> Source:
    """Return a data frame's columns by name, a sparse matrix unchanged, or else a 2-D array.

    A column with invalid values is returned as an `UnreadableColumn`, here and by `split_columns`.
    """
    if not isinstance(data, np.ndarray | list | tuple):
        if hasattr(data, "tocsr"):
            check_shape(argument, data.shape[0], min(data.shape[-1], 1))
            return SparseMatrix(data.reshape(-1, 1) if data.ndim == 1 else data)
        from bayesfloor._encoding.frames import read_frame  # narwhals is slow to import

        if (columns := read_frame(data, argument)) is not None:
            return columns
    array = data if type(data) is np.ndarray else _as_array(data, argument)
    if array.ndim == 1:
        if names := array.dtype.names:
            check_shape(argument, len(array), len(names))
            fields = data if isinstance(data, np.ndarray) else array
            return {
                name: read_or_defer(read_column_values, _unmask(fields[name]), f"column {name!r}")
                for name in names
            }
        array = array[:, None]
    elif array.ndim != 2:
        raise ValueError(
            f"{argument} must have 1 or 2 dimensions, but its shape is {array.shape}; "
            "reshape it to one row for each observation."
        )
    check_shape(argument, *array.shape)
    return array


def get_shape(source: Source) -> tuple[int, ...]:
    """Return the numbers of rows and columns."""
    if isinstance(source, dict):
        return len(next(iter(source.values()))), len(source)
    return tuple(source.matrix.shape) if isinstance(source, SparseMatrix) else source.shape


def split_columns(source: Source) -> dict[Name, ColumnValues]:
    """Return the columns of `source`, a matrix's by index. A sparse matrix yields none."""
    if isinstance(source, np.ndarray):
        return {
            j: read_or_defer(read_column_values, column, f"column {j}")
            for j, column in enumerate(source.T)
        }
    return {} if isinstance(source, SparseMatrix) else source


def densify(source: Source, argument: str) -> Array | dict[Name, ColumnValues]:
    """Return a sparse matrix as an array, and any other source as it is."""
    if not isinstance(source, SparseMatrix):
        return source
    row_count, column_count = get_shape(source)
    if row_count * column_count > MAX_DENSIFIED_VALUES:
        raise ValueError(
            f"{argument} is a sparse matrix of {row_count:,} x {column_count:,} values that must "
            f"be dense here, and the limit is {MAX_DENSIFIED_VALUES:,}; reduce it first, with "
            "TruncatedSVD for example."
        )
    check_shape(argument, row_count, column_count)
    return np.asarray(source.matrix.toarray())


def _unmask(array: Array) -> Array:
    """Return a plain array, in which masked entries are missing values."""
    if type(array) is np.ndarray or array.dtype.names or not np.ma.is_masked(array):
        return np.asarray(array)
    kind = array.dtype.kind
    missing: Any = np.array("NaT", array.dtype) if kind in "mM" else np.nan if kind == "f" else None
    return np.where(np.ma.getmask(array), missing, np.asarray(array))


def _as_array(data: Any, argument: str) -> Array:
    if isinstance(data, np.ndarray):
        return _unmask(data)
    if isinstance(data, range | list | tuple):
        check_shape(argument, len(data), 1)
    try:
        if isinstance(data, list | tuple) and hasattr(data[0], "filled"):
            return _unmask(np.ma.array(data))
        array = _as_objects(data) if _contains_text(data) else np.asarray(data)
    except ValueError:
        raise ValueError(
            f"{argument} must have the same number of values in every row, but its rows differ "
            "in length; fill the short ones with None."
        ) from None
    if array.ndim == 0:
        raise TypeError(
            f"{argument} must be an array, a list of rows or a data frame, "
            f"but is of type {type(data).__name__}; load or convert it first."
        )
    # To give a list one type, NumPy rounds large integers.
    lossy = array.dtype.kind == "f" and (np.abs(array) >= np.float64(MAX_EXACT_INTEGER)).any()
    return np.array(data, dtype=object) if lossy and isinstance(data, list | tuple) else array


def _contains_text(data: Any) -> bool:
    """Return whether `data` is a sequence that holds text at any depth."""
    if not isinstance(data, Sequence) or isinstance(data, str | bytes | range):
        return False
    types = set(map(type, data))
    if any(issubclass(each, str | bytes) for each in types):
        return True
    if any(issubclass(each, np.ndarray) for each in types) and any(
        isinstance(row, np.ndarray) and row.dtype.kind in "SU" for row in data
    ):
        return True
    nested = {each for each in types if issubclass(each, Sequence)}
    rows = data if nested == types else (row for row in data if type(row) in nested)
    return bool(nested) and _contains_text(list(chain.from_iterable(rows)))


def _as_objects(rows: Sequence[Any]) -> Array:
    """Return an object array. NumPy's string type would pad every string to the longest one."""
    array = np.array(rows, dtype=object)
    if array.ndim == 1 and any(isinstance(row, list | tuple | np.ndarray) for row in array):
        raise ValueError("rows differ in length")
    return array
