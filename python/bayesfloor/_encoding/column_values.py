"""Reading one column as an array of numbers, times or vectors, or else as a factor."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import ColumnValues, Factor, factorize
from bayesfloor._encoding.numbers import fits_float
from bayesfloor._formatting.values import format_repr
from bayesfloor._runtime.arrays import Array

SPARSE_NAME = "sparse matrix"


@dataclass(frozen=True, slots=True)
class SparseMatrix:
    """A two-dimensional SciPy sparse matrix, with its column names if it came from a frame."""

    matrix: Any
    names: tuple[Name, ...] = ()

    def __len__(self) -> int:
        return int(self.matrix.shape[0])


class UnreadableColumn(Factor):
    """A placeholder, with all values missing, for a column whose reading raised `error`.

    The error is deferred to `check_readable`, so that the caller can drop the column.
    """

    def __init__(self, row_count: int, error: Exception) -> None:
        super().__init__(np.zeros(row_count, np.intp), [None])
        self.error = error


def read_or_defer(
    read: Callable[[Any, str], ColumnValues], column: Any, subject: str
) -> ColumnValues:
    """Return ``read(column, subject)``, or an `UnreadableColumn` if its values are invalid."""
    try:
        return read(column, subject)
    except (TypeError, InvalidValueError) as error:
        return UnreadableColumn(len(column), error)


def check_readable[T](values: T, sample: str | None = None) -> T:
    """Return `values`, or raise the deferred error of an unreadable column of `sample`."""
    if not isinstance(values, UnreadableColumn):
        return values
    if isinstance(values.error, InvalidValueError):
        values.error.sample = sample
    raise values.error


def take_values(values: Any, rows: Array | slice) -> Any:
    """Return the given rows of an array, a factor or a sparse matrix."""
    if isinstance(values, SparseMatrix):
        return SparseMatrix(values.matrix[rows])
    return values.take(rows) if isinstance(values, Factor) else values[rows]


def read_column_values(values: Array, subject: str) -> ColumnValues:
    """Return one column's typed values. A column with a vector in each row becomes a matrix."""
    if values.dtype == object and _is_vector(next((v for v in values if not _is_missing(v)), None)):
        vectors = values.tolist()
        with contextlib.suppress(ValueError):  # ragged vectors are rejected below
            if (stacked := np.stack(vectors)).size and fits_float(stacked):
                return stacked.reshape(len(values), -1)
        _check_vectors(vectors, subject)
    if values.dtype.kind in "biufmM" and (values.ndim == 1 or (values.size and fits_float(values))):
        return values if values.ndim == 1 else values.reshape(len(values), -1)
    return read_factor(values.tolist(), subject)


def read_factor(values: Sequence[Any], subject: str) -> Factor:
    """Return a column of Python values as a factor."""
    try:
        return factorize(values)
    except TypeError:
        _check_vectors(values, subject)
        _check_hashable(values, subject)
        raise


def _check_hashable(values: Sequence[Any], subject: str) -> None:
    """Raise TypeError for the first row that holds a container, such as a dict."""
    for row, value in enumerate(values):
        try:
            hash(value)
        except TypeError:
            fix = (
                "expand its keys into columns, as pandas.json_normalize does"
                if isinstance(value, Mapping)
                else "join its items into text such as 'a|b'"
            )
            raise TypeError(
                f"{subject} must hold in each row one plain value, or a vector of finite numbers "
                f"that is as long as the others, but holds the {type(value).__name__} "
                f"{format_repr(value)} in row {row} (counting from 0); {fix}, or drop the column."
            ) from None


def _check_vectors(values: Sequence[Any], subject: str) -> None:
    """Raise `InvalidValueError` for the first row whose vector is missing, ragged or not finite."""
    lengths = [len(value) if _is_vector(value) else 0 for value in values]
    for modal_length, _ in Counter(filter(None, lengths)).most_common(1):
        for row, (value, length) in enumerate(zip(values, lengths, strict=True)):
            if length != modal_length:
                problem = f"a vector of length {length:,}" if length else "no vector"
            elif any(x is None or (isinstance(x, Real) and not math.isfinite(x)) for x in value):
                problem = "a missing or infinite number"
            else:
                continue
            rule = f"every row needs a vector of {modal_length:,} finite numbers"
            raise InvalidValueError(
                subject, problem, row, rule, "impute it or drop the row"
            ) from None


def _is_vector(value: object) -> bool:
    if isinstance(value, tuple):
        return bool(value) and all(isinstance(x, Real | None) for x in value)
    return isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))
