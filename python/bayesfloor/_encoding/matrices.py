"""The fast path: matrices of finite numbers, encoded without a pass over each column."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bayesfloor._dataset.columns import Column, LeftOutReason, Name
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._encoding.column_fitting import (
    EMPTY_SPAN,
    ColumnFitOptions,
    check_any_used,
    detect_identifier_unless_kept,
    find_monitored_change,
    has_only_counters,
)
from bayesfloor._encoding.identifiers import may_be_identifier
from bayesfloor._encoding.numbers import concatenate_floats, fits_float
from bayesfloor._encoding.precision import reconcile_precision
from bayesfloor._runtime.arrays import Array


def encode_matrices(parts: Sequence[Array], options: ColumnFitOptions) -> EncodedTable | None:
    """Stack the samples' matrices, or return None unless all their values are finite numbers.

    A single C-contiguous float matrix is not copied, unless a column is left out.
    """
    if not all(part.dtype.char in "fd" or fits_float(part) for part in parts):
        return None
    values = concatenate_floats(reconcile_precision(*parts) if len(parts) == 2 else parts)
    if not fits_float(values):
        return None
    width, reasons = values.shape[1], dict(options.left_out)
    if not options.is_classical:
        reasons |= _find_unusable_columns(values, parts, options)
    if not reasons:
        return EncodedTable(values, _make_numeric_columns(width), np.zeros(width, bool))

    columns = [Column(j, EMPTY_SPAN, left_out=reasons.get(j)) for j in range(width)]
    if has_only_counters(columns):
        columns = [replace(c, left_out=None) if c.is_auto_excluded else c for c in columns]
    check_any_used(columns, options)
    used = [j for j, column in enumerate(columns) if column.used]
    for feature, j in enumerate(used):
        columns[j] = Column(j, slice(feature, feature + 1))
    excluded = {
        column.name: values[:, j].astype(np.float64)
        for j, column in enumerate(columns)
        if column.is_auto_excluded
    }
    values = values.take(used, axis=1) if len(used) < width else values
    prescaled = np.zeros(len(used), bool)
    return EncodedTable(values, tuple(columns), prescaled, numbers_left_out=excluded)


def _find_unusable_columns(
    values: Array, parts: Sequence[Array], options: ColumnFitOptions
) -> dict[Name, LeftOutReason]:
    """Return the constants and identifiers among the columns of `values`, the stacked `parts`."""
    # The first and last rows rule out nearly every column.
    candidates = {
        j: {first, last}
        for j, (first, last) in enumerate(zip(values[0].tolist(), values[-1].tolist(), strict=True))
        if (first == last or may_be_identifier(first, last)) and j not in options.left_out
    }
    reasons: dict[Name, LeftOutReason] = {}
    if not candidates:
        return reasons
    minima, maxima = values.min(axis=0).tolist(), values.max(axis=0).tolist()
    for j, end_values in candidates.items():
        is_wide = maxima[j] - minima[j] >= max(options.sample_sizes) / 2
        if minima[j] == maxima[j]:
            reasons[j] = LeftOutReason.CONSTANT
        elif (is_wide or end_values == {minima[j], maxima[j]}) and (
            detection := detect_identifier_unless_kept(j, values[:, j], options)
        ):
            column = Column(j, EMPTY_SPAN, left_out=detection.reason)
            if not find_monitored_change(column, [part[:, j] for part in parts]):
                reasons[j] = detection.reason
    return reasons


@lru_cache(maxsize=16)
def _make_numeric_columns(width: int) -> tuple[Column, ...]:
    return tuple(Column(j, slice(j, j + 1)) for j in range(width))
