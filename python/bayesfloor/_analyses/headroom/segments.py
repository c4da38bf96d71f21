"""The `by` argument, as a segment for each row."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._encoding.factor import Factor, argsort_levels, as_factor
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._runtime.arrays import Array

MAX_SEGMENTS = 200
# A column with more distinct numbers or times than this is cut into quantile bins.
MAX_UNBINNED_VALUES, BIN_COUNT = 12, 5


class Segments(NamedTuple):
    """Row i is in the segment ``names[codes[i]]``."""

    codes: Array
    names: list[Hashable]


def read_segments(by: Any, raw_table: RawTable) -> Segments:
    """Return each row's segment: its value, or the range that holds it. Missing comes last."""
    column, *other_columns = raw_table.read_columns(by, "by").values()
    if other_columns or (not isinstance(column, Factor) and column.ndim > 1):
        raise ValueError("by must be one value for each row, or the name of one column.")
    factor = as_factor(column)
    present = [code for code, level in enumerate(factor.levels) if level is not None]
    order = np.array(present, np.intp)[argsort_levels([factor.levels[code] for code in present])]
    names, segment_codes = [factor.levels[code] for code in order], np.arange(len(order))
    is_ordered = not factor.categorical and not any(isinstance(name, str) for name in names)
    if is_ordered and len(names) > MAX_UNBINNED_VALUES:
        names, segment_codes = _bin_by_quantile(names, factor.count_levels()[order])
    if len(names) > MAX_SEGMENTS:
        raise ValueError(
            f"by has {len(names):,} values, and the limit is {MAX_SEGMENTS} segments; "
            "merge the rarer ones."
        )
    segment_of_level = np.full(len(factor.levels), len(names))
    segment_of_level[order] = segment_codes
    return Segments(segment_of_level[factor.codes], names + [None] * (None in factor.levels))


def _bin_by_quantile(levels: list[Any], counts: Array) -> tuple[list[Any], Array]:
    """Return the names of ranges with about equal row counts, and the range of each level."""
    quantiles = (counts.cumsum() - counts / 2) * BIN_COUNT // counts.sum()
    _, starts, bins = np.unique(quantiles, return_index=True, return_inverse=True)
    format_level = "{:.6g}".format if isinstance(levels[0], float) else str
    ranges = zip(starts, np.r_[starts[1:], len(levels)] - 1, strict=True)
    names = [" to ".join(format_level(levels[i]) for i in dict.fromkeys(ends)) for ends in ranges]
    return names, bins
