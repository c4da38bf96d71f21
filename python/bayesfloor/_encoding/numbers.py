"""Numbers, booleans, dates and durations as floats, with NaN where a value is missing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._runtime.arrays import Array

MAX_EXACT_INTEGER = 2**53

_TICKS_PER_SECOND = {
    unit: 1000**k for k, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])
}
_UNITS = {"M": "date", "m": "duration"}


@dataclass(frozen=True, slots=True)
class NumericColumn:
    """A column whose values are ``origin + values``: seconds, if `unit` is "date" or "duration"."""

    values: Array
    unit: str = "number"
    origin: int = 0


def get_unit(values: Array) -> str:
    """Return "number", "date", "duration", or a description of the vectors in `values`."""
    if values.ndim > 1:
        return f"vector of {values.shape[1]:,} numbers"
    return _UNITS.get(values.dtype.kind, "number")


def fits_float(values: Array) -> bool:
    """Return whether the values are finite numbers that a float holds without loss."""
    kind = values.dtype.kind
    if kind not in "biuf":
        return False
    if kind == "f":
        return values.itemsize <= 8 and -np.inf < values.min() and bool(values.max() < np.inf)
    return values.itemsize < 8 or max(-int(values.min()), int(values.max())) <= MAX_EXACT_INTEGER


def concatenate_floats(parts: Sequence[Array]) -> Array:
    """Concatenate arrays as C-contiguous floats. A single such array is not copied."""
    dtype = np.float32 if all(part.dtype.char == "f" for part in parts) else np.float64
    if len(parts) == 1:
        return np.require(parts[0], dtype, ["C", "ALIGNED"])
    joined = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), dtype)
    return np.concatenate(parts, out=joined)


def convert_to_numbers(parts: Sequence[Array], subject: str) -> NumericColumn:
    """Concatenate a column's parts, relative to an origin at which float64 keeps them distinct."""
    if (unit := get_unit(parts[0])) != "number":
        minima = [np.fmin.reduce(part, keepdims=True) for part in parts]
        try:
            origin = min(
                (int(_split_seconds(t)[0][0]) for t in minima if not np.isnat(t[0])), default=0
            )
            return NumericColumn(
                concatenate_floats([subtract_origin(origin, part) for part in parts]), unit, origin
            )
        except OverflowError:
            raise ValueError(
                f"{subject} has a time that overflows 64-bit seconds; pass it as numbers."
            ) from None
    if len(parts) == 1 and parts[0].dtype.kind in "iu" and fits_float(parts[0]):
        return NumericColumn(parts[0])
    if all(part.dtype.kind == "f" or fits_float(part) for part in parts):
        with np.errstate(over="ignore"):
            numbers = NumericColumn(concatenate_floats(parts))
    else:
        numbers = _offset_large_integers(parts, subject)
    if (infinite := np.isinf(numbers.values)).any():
        raise InvalidValueError(
            subject,
            "an infinite value",
            int(infinite.argmax()),
            "distances need finite ones",
            "replace it with a number or a missing value",
        )
    return numbers


def subtract_origin(origin: int, values: Array) -> Array:
    """Return numbers, or times in seconds, minus `origin`."""
    if values.dtype.kind in "mM":
        seconds, fraction = _split_seconds(values)
        return np.asarray(np.where(np.isnat(values), np.nan, (seconds - origin) + fraction))
    if origin:
        return np.array([value - origin for value in values.tolist()], np.float64)
    return values.astype(np.float64)


def _split_seconds(times: Array) -> tuple[Array, Array | float]:
    """Return whole seconds and their fractions, which one float could not hold together."""
    unit, step = np.datetime_data(times.dtype)
    if unit == "s" or unit not in _TICKS_PER_SECOND:
        return times.astype(f"{times.dtype.kind}8[s]").astype(np.int64), 0.0
    ticks, per_second = times.astype(np.int64) * step, _TICKS_PER_SECOND[unit]
    seconds = ticks // per_second
    return seconds, (ticks - seconds * per_second) / per_second


def _offset_large_integers(parts: Sequence[Array], subject: str) -> NumericColumn:
    """Subtract the minimum from large integers, which preserves every distance."""
    if all(part.dtype == np.int64 for part in parts):
        integers = np.concatenate(parts)
        offsets = (integers - integers.min()).view(np.uint64)  # unsigned, this cannot overflow
        sorted_values = np.sort(offsets)
        if np.count_nonzero(np.diff(sorted_values)) == np.count_nonzero(
            np.diff(sorted_values.astype(float))
        ):
            return NumericColumn(offsets.astype(np.float64), origin=int(integers.min()))
    values = [value for part in parts for value in part.tolist()]
    distinct = {value for value in values if value == value}
    try:
        origin = int(float(min(value for value in distinct if isinstance(value, int))))
        if len({float(value - origin) for value in distinct}) == len(distinct):
            return NumericColumn(subtract_origin(origin, np.array(values, object)), origin=origin)
    except OverflowError:
        pass
    raise ValueError(
        f"{subject} holds integers too far apart for float64 to keep them distinct; "
        "convert it to float to accept the rounding, or drop it."
    )
