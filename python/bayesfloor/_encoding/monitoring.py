"""Changes between two samples in a column that was left out as an identifier, counter or time.

New values are expected in such a column, so they are not compared. A change of unit, of type or of
missingness still indicates an error, and restores the column to the comparison.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesfloor._dataset.columns import Column, ColumnKind, LeftOutReason
from bayesfloor._encoding import identifiers
from bayesfloor._encoding.column_encoders import NumberEncoder
from bayesfloor._encoding.column_values import take_values
from bayesfloor._encoding.factor import ColumnValues, Factor, as_factor, find_missing_rows
from bayesfloor._encoding.numbers import MAX_EXACT_INTEGER, NumericColumn
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._encoding.parsing import NUMERIC_MISSING_TOKENS, is_word
from bayesfloor._encoding.unify import unify_types
from bayesfloor._runtime.arrays import Array

# The format of a value, by code.
_FORMATS = ("a valid value", None, "another type", "a repeated placeholder")
_VALID, _MISSING, _OTHER_TYPE, _PLACEHOLDER = range(len(_FORMATS))


class MonitoredChange(NamedTuple):
    """What to compare of a left-out column: its numbers, or else each value's format."""

    kind: ColumnKind
    first: ColumnValues
    second: ColumnValues

    def take_parts(self, rows: Array | slice) -> tuple[ColumnValues, ColumnValues]:
        """Return these `rows` of the first sample, and all of the second."""
        return take_values(self.first, rows), take_values(self.second, slice(None))


@dataclass(frozen=True, slots=True, eq=False)
class _Scale:
    """The sorted numbers of a column, or its times in seconds since 1970."""

    sorted_values: Array
    is_integral: bool
    divisor: int
    """The greatest common divisor of the values; 1 unless they are varied, exact integers."""
    has_random_ties: bool
    is_ordered: bool
    """Whether the values were nearly monotonic in the rows."""
    distinct_count: int
    median_count: float
    """The median number of rows of a distinct value."""
    frequent_counts: dict[float, int]
    """The rows of each value that is frequent enough for a placeholder, relative to the origin."""

    @classmethod
    def fit(cls, values: Array, encoder: NumberEncoder) -> Self:
        values = values[~np.isnan(values)]
        distinct, counts = np.unique(values, return_counts=True)
        sorted_values = np.repeat(distinct, counts) + float(encoder.origin)
        is_integral = encoder.unit == "number" and bool(
            (np.floor(sorted_values) == sorted_values).all()
        )
        is_exact = is_integral and np.abs(sorted_values).max(initial=0) < MAX_EXACT_INTEGER
        is_varied = len(distinct) >= PARAMETERS.min_monitored_values
        divisor = (
            int(np.gcd.reduce(sorted_values.astype(np.int64))) if is_exact and is_varied else 1
        )
        is_frequent = _find_frequent(counts)
        return cls(
            sorted_values,
            is_integral,
            divisor,
            has_random_ties=identifiers.repeats_like_measurement(distinct, counts),
            is_ordered=bool(identifiers.count_monotonic_steps(values)),
            distinct_count=len(distinct),
            median_count=float(np.median(counts)) if len(counts) else 0,
            frequent_counts=dict(zip(distinct[is_frequent], counts[is_frequent], strict=True)),
        )

    @property
    def magnitude(self) -> float:
        return abs(float(self.sorted_values[len(self.sorted_values) // 2]))

    @property
    def spread(self) -> float:
        """The interdecile range."""
        decile = len(self.sorted_values) // 10
        return float(self.sorted_values[-1 - decile]) - float(self.sorted_values[decile])


@dataclass(frozen=True, slots=True, eq=False)
class IdentifierMonitor:
    """A left-out column of the first sample. It holds none of the text of an identifier."""

    column: Column
    formats: Array
    format_counts: Array
    has_text: bool
    encoder: NumberEncoder | None = None
    values: Array | None = None
    scale: _Scale | None = None

    @classmethod
    def fit(cls, column: Column, column_values: ColumnValues) -> Self | None:
        """Summarise `values`, or return None if `column` is not one to monitor."""
        if not is_monitored(column):
            return None
        has_text = isinstance(column_values, Factor) and _has_text(column_values)
        numbers = None if has_text else unify_types([column_values], f"column {column.name!r}")
        if not isinstance(numbers, NumericColumn) or len(find_missing_rows(numbers.values)) == len(
            column_values
        ):
            formats = _classify_text(column_values, expect_text=False)
            return cls(column, formats, _count_formats(formats), has_text)
        encoder = NumberEncoder(
            numbers.unit,
            numbers.origin,
            is_float32=False,
            varies=True,
            has_indicator=True,
            imputed_value=0,
        )
        values = numbers.values.astype(np.float64)
        formats = np.isnan(values).astype(np.uint8) * np.uint8(_MISSING)
        scale = _Scale.fit(values, encoder)
        return cls(column, formats, _count_formats(formats), has_text, encoder, values, scale)

    def compare(self, column_values: ColumnValues) -> MonitoredChange | None:
        """Return what to compare with the second sample's values; None if they only continue."""
        first_formats, before = self.formats, self.format_counts
        if self.encoder is None or self.values is None:
            formats = _classify_text(column_values, expect_text=self.has_text)
        else:
            values, other_type = self.encoder.conform(column_values, f"column {self.column.name!r}")
            scale = _Scale.fit(values, self.encoder)
            if self._is_measurement(scale):
                return MonitoredChange(self.column.kind, self.values, values)
            formats = np.select([other_type, np.isnan(values)], [_OTHER_TYPE, _MISSING], _VALID)
            if placeholders := self._find_placeholders(scale):
                formats[np.isin(values, placeholders)] = _PLACEHOLDER
                first_formats = np.where(
                    np.isin(self.values, placeholders), _PLACEHOLDER, self.formats
                )
                before = _count_formats(first_formats)
        after = _count_formats(formats)
        if not (before + after)[_VALID + 1 :].any():
            return None
        from bayesfloor._stats.proportions import compute_g_statistic

        if (
            compute_g_statistic(before, before.sum(), after, after.sum()).max()
            < PARAMETERS.min_format_g_statistic
        ):
            return None
        levels = list(_FORMATS)
        return MonitoredChange(
            ColumnKind.FORMAT, Factor(first_formats, levels, True), Factor(formats, levels, True)
        )

    def _holds_times(self) -> bool:
        """Return whether the column's type or magnitude is that of times."""
        assert self.encoder is not None
        assert self.scale is not None
        return self.encoder.unit != "number" or identifiers.is_unix_time(self.scale.magnitude)

    def _find_placeholders(self, second: _Scale) -> list[float]:
        """Return the numbers that fill far more rows of either sample than is typical.

        One period or one group may fill a sample, so where values are times or typically repeat,
        only a number that is not positive is a placeholder.
        """
        assert self.encoder is not None
        assert self.scale is not None
        scales = self.scale, second
        typical_count = max(scales, key=lambda scale: scale.distinct_count).median_count
        is_time = self._holds_times() or identifiers.is_time_name(self.column.name)
        return [
            value
            for scale in scales
            for value, count in scale.frequent_counts.items()
            if count > PARAMETERS.max_numbering_rate_ratio * typical_count
            and ((typical_count == 1 and not is_time) or value + float(self.encoder.origin) <= 0)
        ]

    def _is_measurement(self, second: _Scale) -> bool:
        """Return whether the `second` sample cannot continue the first's numbering."""
        assert self.scale is not None
        first, name = self.scale, self.column.name
        if (
            min(len(first.sorted_values), len(second.sorted_values))
            < PARAMETERS.min_monitored_values
        ):
            return False
        if first.is_integral != second.is_integral:
            return True
        smaller, larger = sorted((first, second), key=lambda scale: scale.magnitude)
        # Only the row order suggests that such a column is not a measurement.
        is_only_ordered = self.column.left_out is LeftOutReason.ORDERED
        if larger.magnitude > PARAMETERS.max_numbering_rate_ratio * smaller.magnitude and (
            _is_multiplied(smaller, larger) or (is_only_ordered and _is_rescaled(smaller, larger))
        ):
            return True
        if not is_only_ordered or self._holds_times():
            return False
        has_numbering_name = identifiers.is_time_name(name) or identifiers.is_identifier_name(name)
        return _is_resampled(first, second) or (
            not has_numbering_name
            and (_is_multiplied(smaller, larger) or _is_sorted_measurement(first, second))
        )


def is_monitored(column: Column) -> bool:
    """Return whether a column was left out for numbering the rows, and is no saved index."""
    reasons = LeftOutReason.IDENTIFIER, LeftOutReason.COUNTER, LeftOutReason.ORDERED
    return column.left_out in reasons and not identifiers.is_saved_index(column.name)


def _is_multiplied(smaller: _Scale, larger: _Scale) -> bool:
    """Return whether `larger` has a new common factor, other than as every k-th later number."""
    separation = larger.sorted_values[0] - smaller.sorted_values[-1]
    return larger.divisor > smaller.divisor and not 0 < separation <= larger.divisor


def _is_rescaled(smaller: _Scale, larger: _Scale) -> bool:
    """Return whether `larger` is too wide for its rows, other than as a sample of later numbers."""
    row_ratio = max(len(larger.sorted_values) / len(smaller.sorted_values), 1)
    separation, step = (
        larger.sorted_values[0] - smaller.sorted_values[-1],
        larger.spread / len(larger.sorted_values),
    )
    is_adjacent = (
        0 < separation < PARAMETERS.min_monitored_values * step and not smaller.has_random_ties
    )
    return (
        larger.spread > PARAMETERS.max_numbering_rate_ratio * row_ratio * smaller.spread
        and not is_adjacent
    )


def _is_sorted_measurement(first: _Scale, second: _Scale) -> bool:
    """Return whether `second` shows that `first` was sorted by these values, not numbered.

    Values with random ties are a numbering only if they continue in order, as arrival times do.
    Without such ties, a shuffled sample may be later numbers, and an ordered one earlier numbers.
    """
    is_earlier = bool(second.sorted_values[len(second.sorted_values) // 2] < first.sorted_values[0])
    is_shuffled = not second.is_ordered and second.distinct_count >= PARAMETERS.min_monitored_values
    if not (first.has_random_ties or second.has_random_ties):
        return is_earlier and is_shuffled
    return is_earlier or is_shuffled or not first.is_ordered


def _is_resampled(first: _Scale, second: _Scale) -> bool:
    """Return whether `second` has new values within the range of `first`, which a counter passed.

    One narrow ascending run of them may be a period that `first` holds only a sample of.
    """
    inside = second.sorted_values[
        (second.sorted_values > first.sorted_values[0])
        & (second.sorted_values < first.sorted_values[-1])
    ]
    unseen = first.sorted_values[np.searchsorted(first.sorted_values, inside)] != inside
    is_run = second.is_ordered and 2 * second.spread < first.spread
    return bool(
        np.count_nonzero(unseen) >= PARAMETERS.min_monitored_fraction * len(second.sorted_values)
        and not is_run
    )


def _classify_text(values: ColumnValues, *, expect_text: bool) -> Array:
    """Return the format of each value of a text identifier."""
    if not isinstance(values, Factor) and values.ndim > 1:
        return np.full(len(values), _OTHER_TYPE, np.uint8)
    factor = as_factor(values)
    formats = np.full(len(factor.levels), _VALID, np.uint8)
    if expect_text and not _has_text(factor):
        formats[:] = _OTHER_TYPE
    formats[_find_frequent(factor.count_levels())] = _PLACEHOLDER
    formats[[_is_missing_token(level) for level in factor.levels]] = _MISSING
    return np.asarray(formats[factor.codes])


def _find_frequent(counts: Array) -> Array:
    """Return a mask of the distinct values that have enough rows to be a placeholder."""
    min_count = PARAMETERS.min_monitored_fraction * counts.sum()
    return np.asarray(counts >= max(PARAMETERS.min_monitored_values, min_count))


def _has_text(factor: Factor) -> bool:
    sample = factor.levels[:: len(factor.levels) // PARAMETERS.monitor_type_sample_size + 1]
    return any(map(is_word, sample))


def _is_missing_token(level: object) -> bool:
    return level is None or (
        isinstance(level, str) and level.strip().lower() in NUMERIC_MISSING_TOKENS
    )


def _count_formats(formats: Array) -> Array:
    return np.bincount(formats, minlength=len(_FORMATS))
