"""The feature matrix that the encoder produces."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column, Name
from bayesfloor._runtime.arrays import Array


@dataclass(slots=True, eq=False)
class EncodedTable:
    """A numeric feature matrix, with metadata on the input columns.

    Attributes
    ----------
    values : ndarray of shape (n, d)
        C-contiguous, finite, float32 or float64, with d >= 1. It may be the caller's own array, so
        it is never written to.
    columns : tuple of Column
        Every input column except a named label, in input order.
    prescaled : ndarray of shape (d,)
        A mask of the features, such as category indicators, that must not be scaled.
    sparse : scipy.sparse.csr_array or None
        Text n-grams or a wide sparse input, of which `values` holds only a truncated SVD.
    numbers_left_out : dict
        The values of each column that was left out as an identifier but may be a measurement.
    texts_left_out : dict
        The strings of each column that looks like an identifier, and so was not read as text.
    keys_left_out : dict
        A code for each row, from each identifier that was left out and may identify subjects.
    categories : dict
        A code for each row, from each feature that holds categories.
    dates : dict
        Seconds since 1970, from each date column whose calendar parts the learners may use.
    reduced : slice
        The features that are the truncated SVD of `sparse`.
    feature_positions : ndarray or None
        If the features were permuted, the new index of each one that a column's span refers to.
    source_rows : ndarray or None
        If the rows are a subset or were permuted, each one's index in the caller's data.
    """

    values: Array
    columns: tuple[Column, ...]
    prescaled: NDArray[np.bool_]
    sparse: Any = None
    numbers_left_out: dict[Name, Array] = field(default_factory=dict)
    texts_left_out: dict[Name, Array] = field(default_factory=dict)
    keys_left_out: dict[Name, Array] = field(default_factory=dict)
    categories: dict[Name, Array] = field(default_factory=dict)
    dates: dict[Name, Array] = field(default_factory=dict)
    reduced: slice = field(default_factory=lambda: slice(0, 0))
    feature_positions: Array | None = None
    source_rows: Array | None = None

    def locate_columns(self) -> Iterator[tuple[Column, Array]]:
        """Yield each column that has features, and their indices in `values`."""
        positions = self.feature_positions
        positions = np.arange(self.values.shape[1]) if positions is None else positions
        for column in self.columns:
            if column.span.stop > column.span.start:
                yield column, positions[column.span]
