"""Samples of which one has passed through float32, and so holds 0.1 as 0.10000000149.

Values that are equal at that precision are made equal, or else a column with few values would
separate the samples perfectly. The rounding is detectable even after widening or printing.
The same holds for float16, whose rounding is detectable from its type and in widened values.
"""

from enum import IntFlag, auto

import numpy as np

from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

# A golden-ratio sequence of row positions, which aliases with no period in the values.
_SAMPLE_POSITIONS = np.arange(PARAMETERS.precision_sample_size) * (np.sqrt(5) - 1) / 2 % 1
_HALF_SIGNIFICAND_BITS = 11
_PRINTED_DIGITS = np.arange(8, 16)


class PrecisionFlags(IntFlag):
    """Properties of all values of a column. With none set, they are more precise than float32."""

    EXACT = auto()
    """Values that float32 holds."""
    PRINTED = auto()
    """Such values, rounded to decimals."""
    SHORT = auto()
    """Decimals of up to seven digits, which float32 keeps distinct."""
    INTEGRAL = auto()


def classify_precision(values: Array) -> Array:
    """Return the `PrecisionFlags` of each column of a matrix, or of one column."""
    sample = _sample_rows(values).astype(np.float64)
    with np.errstate(all="ignore"):
        is_uninformative = ~np.isfinite(sample) | (sample == 0)
        as_float32 = sample.astype(np.float32).astype(np.float64)
        decade = 10 ** np.floor(np.log10(np.abs(sample)))
        # A computed 0.1 * 3 is not the decimal 0.3, so this rounding has to be exact.
        multiplier, divisor = np.rint(np.maximum(1e6 / decade, 1)), np.maximum(decade / 1e6, 1)
        is_short = np.rint(sample * multiplier / divisor) * divisor / multiplier == sample
        units = np.multiply.outer(10.0 ** (1 - _PRINTED_DIGITS), decade)
        is_printed = is_short | (
            np.abs(np.rint(as_float32 / units) * units / sample - 1) < 1e-14
        ).any(axis=0)
    tests = np.array([as_float32 == sample, is_printed, is_short, np.floor(sample) == sample])
    return np.asarray((tests | is_uninformative).all(axis=1).T @ np.array(list(PrecisionFlags))).T


def may_differ_by_rounding(first: Array, second: Array) -> Array:
    """Return, from two samples' flags, a mask of the columns that float32 may have altered."""
    # Round numbers such as 1,700,000,000 are no sign of float32.
    round_numbers = PrecisionFlags.SHORT | PrecisionFlags.INTEGRAL
    rounded = [
        (f & PrecisionFlags.PRINTED > 0) & (f & round_numbers != round_numbers)
        for f in (first, second)
    ]
    return np.asarray(
        (rounded[0] | rounded[1])
        & (first & second & (PrecisionFlags.EXACT | PrecisionFlags.SHORT) == 0)
    )


def snap_to_reference(values: Array, sorted_values: Array) -> Array:
    """Replace each value by one of `sorted_values` that equals it in float32, if there is one."""
    with np.errstate(over="ignore"):
        as_float32 = values.astype(np.float32)
    # The values that round to a float32 lie halfway to its neighbours.
    below, above = (np.nextafter(as_float32, np.float32(end)) for end in (-np.inf, np.inf))
    first = np.searchsorted(sorted_values, (as_float32 + below.astype(np.float64)) / 2)
    count = np.searchsorted(sorted_values, (as_float32 + above.astype(np.float64)) / 2) - first
    has_exact_match = (
        sorted_values[np.searchsorted(sorted_values, values).clip(max=len(sorted_values) - 1)]
        == values
    )
    rows = np.flatnonzero(
        (count > 0) & ~has_exact_match & np.isfinite(as_float32) & (as_float32 != 0)
    )
    values = values.astype(np.float64)
    values[rows] = sorted_values[first[rows] + rows % count[rows]]
    return values


def is_half(values: object) -> bool:
    """Return whether `values` is a column of numbers or vectors that has passed through float16."""
    return isinstance(values, np.ndarray) and bool(_find_half_columns(values.ravel()).any())


def round_to_half(values: Array) -> Array:
    """Return `values` rounded to float16, as float64. Those beyond its range stay as they are."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float16).astype(np.float64)
    return np.where(np.isinf(rounded), values, rounded)


def _find_half_columns(values: Array) -> Array:
    """Return a mask of the columns of a matrix, or of one column, that came from float16."""
    matrix = values.reshape(len(values), -1)
    if values.dtype.char not in "fd":
        return np.full(matrix.shape[1], values.dtype.char == "e")
    mask = _fits_half(matrix[: PARAMETERS.precision_screening_rows])
    # Round numbers fit too, so a sample must show the rounding before all the rows are checked.
    if mask.any():
        mask[mask] = _shows_half_rounding(_sample_rows(matrix)[:, mask])
    if mask.any():
        mask[mask] = _fits_half(matrix[:, mask])
    return mask


def _fits_half(matrix: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(((matrix.astype(np.float16) == matrix) | np.isnan(matrix)).all(axis=0))


def _shows_half_rounding(matrix: Array) -> Array:
    """Return a mask of the columns whose values need all of float16's bits, or many digits."""
    significands, exponents = np.frexp(np.nan_to_num(matrix, posinf=0, neginf=0))
    scaled = significands * 2**_HALF_SIGNIFICAND_BITS
    needs_last_bit = np.floor(scaled / 2) * 2 != scaled
    # Multiples of a fixed step, such as integers, need the last bit at one exponent only.
    highest = exponents.max(axis=0, where=needs_last_bit, initial=np.iinfo(exponents.dtype).min)
    mask = (needs_last_bit & (exponents < highest)).any(axis=0)
    if (fractional := (np.floor(matrix) < matrix).any(axis=0)).any():
        mask[fractional] |= classify_precision(matrix[:, fractional]) & PrecisionFlags.SHORT == 0
    return np.asarray(mask)


def _sample_rows(values: Array) -> Array:
    if len(values) <= len(_SAMPLE_POSITIONS):
        return values
    return np.asarray(values[(_SAMPLE_POSITIONS * len(values)).astype(np.intp)])


def reconcile_precision(x: Array, y: Array) -> tuple[Array, Array]:
    """Return two columns or matrices of numbers, without differences caused by precision alone."""
    if (half := _find_half_columns(x) ^ _find_half_columns(y)).any():
        x, y = (np.where(half, round_to_half(part), part) for part in (x, y))
    if x.dtype.char == "f" and y.dtype.char == "f":
        return x, y
    if "f" in (x.dtype.char, y.dtype.char):
        with np.errstate(over="ignore"):
            narrow = x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)
        return (x, y) if any(np.isinf(part).any() for part in narrow) else narrow
    if (x.dtype.kind != "f" and y.dtype.kind != "f") or not _may_be_rounded(x, y):
        return x, y
    columns = np.flatnonzero(may_differ_by_rounding(classify_precision(x), classify_precision(y)))
    if len(columns) and x.dtype != object and y.dtype.kind == "f":
        y = y.astype(np.float64)
        first, second = x.reshape(len(x), -1), y.reshape(len(y), -1)
        for j in columns:
            second[:, j] = snap_to_reference(second[:, j], np.sort(first[:, j].astype(np.float64)))
    return x, y


def _may_be_rounded(x: Array, y: Array) -> bool:
    """Return False if the first rows show full float64 precision. This is cheap for small data."""
    values = np.concatenate(
        [x[: PARAMETERS.precision_screening_rows], y[: PARAMETERS.precision_screening_rows]],
        dtype=np.float64,
    )
    with np.errstate(all="ignore"):
        scale = 10 ** (14 - np.floor(np.log10(np.abs(values))))
        scaled = values * scale
        # More than 15 digits, which about half of all random numbers show by this test.
        exceeds_float32 = (np.abs(np.rint(scaled) - scaled) > 0.25) & (
            values.astype(np.float32) != values
        )
    first = min(len(x), PARAMETERS.precision_screening_rows)
    return not (exceeds_float32[:first].any(axis=0) & exceeds_float32[first:].any(axis=0)).all()
