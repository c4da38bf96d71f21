"""The caller's own container, less the columns that no learner may see. Imported on first use."""

from collections.abc import Set
from typing import Any, NamedTuple, Self

import narwhals as nw
import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.frames import convert_name
from bayesfloor._encoding.sources import read_source
from bayesfloor._formatting.values import format_list
from bayesfloor._runtime.arrays import Array


class ColumnSelection(NamedTuple):
    """The names of a frame's columns, or the indices of a matrix's; None for all of a matrix."""

    keys: list[Any] | None
    is_frame: bool
    is_text_sequence: bool = False
    """Whether `X` is a sequence of strings, which a text vectoriser needs in one dimension."""

    @classmethod
    def fit(cls, X: Any, excluded: Set[Name]) -> Self:
        """Select the columns of `X` that are not `excluded`."""
        if _is_text_sequence(X):
            return cls(None, is_frame=False, is_text_sequence=True)
        if isinstance(data := _read_container(X), nw.DataFrame):
            return cls([name for name in data.columns if convert_name(name) not in excluded], True)
        names = data.dtype.names or range(data.shape[1])
        return cls([name for name in names if name not in excluded] if excluded else None, False)

    def transform(self, X: Any) -> Any:
        """Return those columns in the container of `X`, without a pandas index."""
        data = _read_container(X)
        if not self.is_frame:
            data = data.to_numpy() if isinstance(data, nw.DataFrame) else data
            if self.keys is None:
                return data[:, 0] if self.is_text_sequence else data
            if data.dtype.names:  # a view would retain the bytes of the other fields
                return np.rec.fromarrays([data[key] for key in self.keys], names=self.keys)
            return data[:, self.keys]
        names = data.columns if isinstance(data, nw.DataFrame) else []
        if missing := [key for key in self.keys or () if key not in names]:
            raise ValueError(
                f"X must be a data frame with {format_list(missing)}, which an estimator in "
                "learners was fitted to."
            )
        return nw.maybe_reset_index(data[:, list(map(names.index, self.keys or ()))]).to_native()

    def permute(self, selected: Any, names: Set[Name], rows: Array) -> Any:
        """Return a copy of the result of `transform`, with the columns `names` taken from `rows`.

        They then carry no information, yet an estimator that refers to them still finds them.
        """
        if self.is_frame:
            frame = nw.from_native(selected, eager_only=True)
            columns = nw.maybe_reset_index(frame[rows]).iter_columns()
            permuted = [each for each in columns if convert_name(each.name) in names]
            return frame.with_columns(permuted).to_native()
        keys = self.keys or selected.dtype.names or range(selected.shape[1])
        is_permuted = np.array([key in names for key in keys])
        if hasattr(selected, "tocsr"):
            return (selected.multiply(~is_permuted) + selected[rows].multiply(is_permuted)).tocsr()
        if not selected.dtype.names:
            return np.where(is_permuted, selected[rows], selected)
        copy = selected.copy()
        for key in names:
            copy[key] = selected[key][rows]
        return copy


def _is_text_sequence(X: Any) -> bool:
    data = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(data, nw.Series):
        return bool(data.dtype == nw.String or data.dtype == nw.Object)
    return isinstance(X, list | tuple | np.ndarray) and isinstance(X[0], str)


def _read_container(X: Any) -> Any:
    """Return a narwhals frame, a CSR matrix or an array."""
    data = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(data, nw.Series):
        return data.to_frame()
    if isinstance(data, nw.LazyFrame):
        return data.collect()
    if isinstance(data, nw.DataFrame) or (isinstance(X, np.ndarray) and X.dtype.names):
        return data
    return X.tocsr() if hasattr(X, "tocsr") else read_source(X, "X")
