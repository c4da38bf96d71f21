"""The cyclic parts of a date: the time of day, the weekday, the day of the month and the season."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesfloor._encoding.dates import DAY_SECONDS
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

# The period of each column of `_compute_parts`, in days.
PERIODS = np.array([1 / 24, 1, 7, 30.44, 365.25, 365.25])


@dataclass(frozen=True, slots=True)
class CalendarParts:
    """The parts that vary, and whose cycle repeats within the column's range.

    A part with a longer cycle would only restate the date, which may have been left out.
    """

    is_selected: Array

    @classmethod
    def fit(cls, seconds: Array) -> Self:
        """Fit to seconds since 1970, with NaN for missing values."""
        seconds = seconds[~np.isnan(seconds)]
        if not len(seconds):
            return cls(np.zeros(len(PERIODS), bool))
        repeats = np.ptp(seconds) / DAY_SECONDS >= PARAMETERS.min_calendar_cycles * PERIODS
        return cls(repeats & (np.ptp(_compute_parts(seconds), axis=0) > 0))

    def transform(self, seconds: Array) -> Array:
        """Return a column for each selected part."""
        parts = _compute_parts(np.nan_to_num(seconds))[:, self.is_selected]
        parts[np.isnan(seconds)] = np.nan
        return parts


def _compute_parts(seconds: Array) -> Array:
    """Return the minute, hour, weekday, day of the month, month and day of the year."""
    days, time_of_day = np.divmod(seconds, DAY_SECONDS)
    dates = days.astype(np.int64).astype("M8[D]")
    months, years = dates.astype("M8[M]"), dates.astype("M8[Y]")
    since_start = (dates - months, months - years, dates - years)
    parts = time_of_day // 60 % 60, time_of_day // 3600, (days + 3) % 7
    return np.column_stack([*parts, *(each.astype(np.int64) for each in since_start)])
