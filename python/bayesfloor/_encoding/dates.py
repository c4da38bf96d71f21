"""Dates for calendar parts: those stored as numbers, and the local times of zoned ones."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.numbers import subtract_origin
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._formatting.values import format_repr
from bayesfloor._runtime.arrays import Array

type DateCode = Literal["seconds", "milliseconds", "yyyymmdd"]

DAY_SECONDS = 86_400
FIRST_DATE, LAST_DATE = np.int64(1900_01_01), np.int64(2100_01_01)


def infer_date_code(numbers: Array) -> DateCode | None:
    """Return the code under which every number is a plausible date, if there is one."""
    low, high = float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))
    if low >= FIRST_DATE and high <= LAST_DATE:
        is_valid = np.isnan(decode_dates(numbers, "yyyymmdd")) == np.isnan(numbers)
        return "yyyymmdd" if is_valid.all() else None
    first, last = PARAMETERS.timestamp_range
    units: dict[DateCode, int] = {"seconds": 1, "milliseconds": 1000}
    for code, ticks in units.items():
        is_long = high - low >= PARAMETERS.min_timestamp_days * DAY_SECONDS * ticks
        if is_long and first * ticks <= low and high <= last * ticks:
            return code
    return None


def has_coded_dates(matrix: Array) -> bool:
    """Return whether `infer_date_code` finds a code for any column."""
    return any(infer_date_code(matrix[:, j]) for j in np.flatnonzero(matrix[0] >= FIRST_DATE))


def decode_dates(numbers: Array, code: DateCode) -> Array:
    """Return seconds since 1970, or NaN where a number is missing or is no date."""
    if code != "yyyymmdd":
        return np.asarray(numbers.astype(float) / (1 if code == "seconds" else 1000))
    integers = np.nan_to_num(numbers).clip(0, 1e8).astype(np.int64)
    year, month, day = integers // 10_000, integers // 100 % 100, integers % 100
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    is_valid = (integers == numbers) & (month >= 1) & (month <= 12)
    is_valid &= dates.astype("M8[M]") == months
    return np.where(is_valid, subtract_origin(0, dates), np.nan)


def read_time_zones(X: Any, names: Iterable[Name]) -> dict[Name, str | None]:
    """Return the time zone of each of these columns that has a datetime type in the frame `X`."""
    series = _read_datetime_columns(X, names)
    return {name: each.dtype.time_zone for name, each in series.items()}


def read_local_times(X: Any, zones: Mapping[Name, str | None]) -> dict[Name, Array]:
    """Return the clock time in each column's zone, in seconds. Columns with no zone are omitted."""
    times = {}
    for name, series in _read_datetime_columns(X, zones).items():
        expected, actual = zones[name], series.dtype.time_zone
        if (expected is None) != (actual is None):
            raise ValueError(
                f"column {format_repr(name)} has the time zone {actual}, but the model was fitted "
                f"to one with the time zone {expected}; convert it."
            )
        if expected is not None:
            local = series if actual == expected else series.dt.convert_time_zone(expected)
            times[name] = subtract_origin(0, local.dt.replace_time_zone(None).to_numpy())
    return times


def _read_datetime_columns(X: Any, names: Iterable[Name]) -> dict[Name, Any]:
    if not (names := set(names)):
        return {}
    import narwhals as nw

    from bayesfloor._encoding.frames import convert_name

    frame = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    columns = frame.iter_columns() if isinstance(frame, nw.DataFrame) else [frame]
    return {
        name: series
        for series in columns
        if isinstance(series, nw.Series) and isinstance(series.dtype, nw.Datetime)
        if (name := convert_name(series.name or 0)) in names
    }
