"""Concatenation of the columns' features into an `EncodedTable`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import Column, ColumnKind
from bayesfloor._dataset.limits import check_shape
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._encoding.column_encoders import ColumnEncoder, FeatureBlock
from bayesfloor._runtime.arrays import Array

# Rows written at a time, so that filling a row-major table by columns stays in the cache.
_MAX_BLOCK_ROWS = 4000


@dataclass(frozen=True, slots=True)
class FittedColumn:
    """A column with its encoder and features, before its span is assigned.

    Attributes
    ----------
    encoder, values
        Its encoder and its typed values, unless it was left out unread or as an identifier.
    numbers, texts, keys
        An identifier's entries in the table's `numbers_left_out`, `texts_left_out` and
        `keys_left_out`.
    dates
        A date column's entry in the table's `dates`.
    """

    column: Column
    encoder: ColumnEncoder | None = None
    values: Any = None
    features: FeatureBlock = field(default_factory=FeatureBlock)
    numbers: Array | None = None
    texts: Array | None = None
    keys: Array | None = None
    dates: Array | None = None


def assemble(fitted_columns: Sequence[FittedColumn], row_count: int) -> EncodedTable:
    """Return the table of these columns. SVD projections come last, so that they are adjacent."""
    ordered_columns = sorted(fitted_columns, key=lambda fitted: fitted.features.sparse is not None)
    spans, width = {}, 0
    for fitted in ordered_columns:
        spans[fitted.column.name] = slice(width, width + fitted.features.width)
        width += fitted.features.width
    check_shape("the encoded table", row_count, width or 1)

    blocks = [
        (spans[fitted.column.name], fitted.features)
        for fitted in ordered_columns
        if fitted.features.width
    ]
    prescaled = np.ones(width or 1, bool)
    for span, features in blocks:
        prescaled[span.start : span.start + features.numeric_width] = features.sparse is not None
    table = EncodedTable(
        _write_matrix(blocks, row_count, width),
        tuple(replace(fitted.column, span=spans[fitted.column.name]) for fitted in fitted_columns),
        prescaled,
    )
    for fitted in fitted_columns:
        name = fitted.column.name
        if fitted.numbers is not None:
            table.numbers_left_out[name] = fitted.numbers
        if fitted.texts is not None:
            table.texts_left_out[name] = fitted.texts
        if fitted.keys is not None:
            table.keys_left_out[name] = fitted.keys
        if fitted.dates is not None:
            table.dates[name] = fitted.dates
        if fitted.column.used and fitted.column.kind is ColumnKind.CATEGORY:
            table.categories[name] = fitted.values.codes
    if sparse := [(span, block.sparse) for span, block in blocks if block.sparse is not None]:
        import scipy.sparse

        matrices = [matrix for _, matrix in sparse]
        table.sparse = scipy.sparse.hstack(matrices, "csr") if len(sparse) > 1 else matrices[0]
        table.reduced = slice(sparse[0][0].start, width)
    return table


def _write_matrix(
    blocks: Sequence[tuple[slice, FeatureBlock]], row_count: int, width: int
) -> Array:
    is_float32 = bool(blocks) and all(
        features.numeric is not None
        and features.numeric.dtype == np.float32
        and not len(features.category_features)
        for _, features in blocks
    )
    values = np.zeros((row_count, width or 1), np.float32 if is_float32 else np.float64)
    buffer = np.empty((width, min(row_count, _MAX_BLOCK_ROWS)), values.dtype)
    for start in range(0, row_count, _MAX_BLOCK_ROWS):
        rows = slice(start, start + _MAX_BLOCK_ROWS)
        block = buffer[:, : row_count - start]
        for span, features in blocks:
            numeric_stop = span.start + features.numeric_width
            if features.numeric is not None:
                block[span.start : numeric_stop] = features.numeric[rows].T
            if len(features.category_features):
                block[numeric_stop : span.stop] = features.category_features.take(
                    features.codes[rows], axis=1
                )
        values[rows, :width] = block.T
    return values
