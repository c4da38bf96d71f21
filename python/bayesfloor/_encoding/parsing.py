"""The grammar of numbers and dates in text, and the parsing of columns by it.

Only plain numbers and ISO dates are parsed here. Locale-specific formats are ambiguous, and the
command line resolves them from a whole file; in a caller's column they are detected and rejected.
"""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import ColumnValues, Factor
from bayesfloor._encoding.numbers import MAX_EXACT_INTEGER
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._formatting.values import format_repr
from bayesfloor._runtime.arrays import Array

MISSING_TOKENS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "\\n"})
# Among numbers these also mean a missing value, whereas among text they may be categories.
NUMERIC_MISSING_TOKENS = MISSING_TOKENS | {"none", "-", "--", ".", "<na>", "nat"}
_BOOLEANS = {"false": 0, "true": 1}
# Superscripts, subscripts and vulgar fractions, as a character class. They never start a unit.
SMALL_NUMERALS = r"\xb2\xb3\xb9\xbc-\xbe\u2070-\u2089\u2150-\u215f"
# By decimal mark. A unit that touches the number, as in 4G, is a `tag`.
NUMBER_PATTERNS = {
    mark: re.compile(
        rf"(?P<sign>[-+(]?)(?P<currency>[$€£¥]? ?)(?P<late_sign>-?)"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{grouping}' ]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?(?P<end>[-)]?)"
        rf"(?! ?[{SMALL_NUMERALS}])"
        r"(?P<unit>(?P<tag>[^\W\d_]{1,5})| ?(?:[%$€£¥]|[^\W\d_]{1,5}|°[CF]?))?"
    )
    for mark, grouping in (".,", ",.")
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE_PATTERN = re.compile(
    r"(?:(?P<iso>\d{4}-\d\d-\d\d)|\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|(?!\d\.\d\d?\.\d\d\b|\d\d\.\d\.\d\d\b)"  # a version, such as 1.2.10
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?:\d\d){1,2}"
    rf"|(?:[a-z]+,? )?(?:\d\d?[- ]{_MONTH}|{_MONTH} \d\d?),?[- ](?:\d\d){{1,2}})"
    r"(?:$|,?[ T]\d\d?:\d\d)",
    re.IGNORECASE,
)
_DURATION = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_UNITS = {int: "number", float: "number", np.datetime64: "date", np.timedelta64: "duration"}


class UnparsedTextError(InvalidValueError):
    """Text in a column of numbers or dates."""


def parse_factor(factor: Factor, subject: str) -> ColumnValues:
    """Return the numbers or dates that a factor's levels denote, or else the factor itself."""
    # Checking a sample first avoids parsing every value of a long column of names or identifiers.
    sample = factor.levels[:: len(factor.levels) // PARAMETERS.parse_sample_size + 1]
    if len(sample) < len(factor.levels) and sum(
        map(is_word, sample)
    ) > PARAMETERS.min_text_fraction * len(sample):
        return factor
    values = [_parse_value(level, subject) for level in factor.levels]
    kinds = np.array([_classify_value(value) for value in values])
    present_kinds = set(kinds.tolist()) - {"missing"}
    if len(present_kinds) == 1 and present_kinds <= set(_UNITS.values()):
        return _as_array(values, present_kinds.pop())[factor.codes]
    if not present_kinds:  # "NA" and "None" are missing only among numbers
        return factor if len(values) > 1 else np.full(len(factor), np.nan)

    counts, has_value = factor.count_levels(), kinds != "missing"
    if 2 * counts[is_localised := kinds == "local date"].sum() > counts[has_value].sum():
        rule = "dates in text must be written as 2020-01-31"
        _raise_unparsed_text(
            factor, is_localised, subject, rule, "convert them, as pandas.to_datetime does"
        )
    fractional = any(isinstance(value, float) and value % 1 for value in values)
    for kind in ("number", "date"):
        is_invalid = has_value & (kinds != kind)
        if _are_typos(counts[is_invalid], counts[kinds == kind], fractional):
            _raise_unparsed_text(
                factor, is_invalid, subject, f"is otherwise {kind}s", "correct it, make it missing"
            )
    is_localised = kinds == "local number"
    if is_localised.sum() > PARAMETERS.max_numeric_categories and 2 * counts[
        is_localised | (kinds == "number")
    ].sum() > len(factor):
        _raise_unparsed_text(factor, is_localised, subject, "numbers must be plain", "convert them")
    return factor


def parse_as_unit(unit: str, factor: Factor, subject: str) -> tuple[Array, Array]:
    """Return the values of this `unit`, missing elsewhere, and a mask of those of another type."""
    values = [_parse_value(level, subject) for level in factor.levels]
    is_invalid = np.array([_classify_value(value) not in (unit, "missing") for value in values])
    values = [None if other else value for value, other in zip(values, is_invalid, strict=True)]
    return _as_array(values, unit)[factor.codes], is_invalid[factor.codes]


def is_word(level: Any) -> bool:
    """Return whether `level` is text that denotes no number, time, boolean or missing value."""
    return isinstance(level, str) and _classify_value(_parse_value(level, "")) == "word"


def has_duplicate_numerals(levels: Iterable[Any]) -> bool:
    """Return whether different numerals are numerically equal, as the codes 1.1 and 1.10 are."""
    texts = {level.strip().replace(",", ".") for level in levels if isinstance(level, str)}
    numbers = [_parse_text(text) for text in texts if text[-1:].isdecimal()]
    return len(set(numbers)) < len(numbers)


def _are_typos(invalid_counts: Array, valid_counts: Array, fractional: bool) -> bool:
    """Distinguish, by counts, typos among measurements from categories such as 1, 2 and "more"."""
    if valid_counts.sum() > 1 and invalid_counts.sum() <= max(
        1, valid_counts.sum() / PARAMETERS.numbers_per_typo
    ):
        return True
    max_invalid_count = (
        valid_counts.sum() if fractional else valid_counts.sum() / PARAMETERS.integers_per_typo
    )
    return len(valid_counts) > PARAMETERS.max_numeric_categories and bool(
        len(invalid_counts) <= PARAMETERS.max_distinct_typos
        or invalid_counts.sum() <= max_invalid_count
    )


def _raise_unparsed_text(
    factor: Factor, levels: Array, subject: str, rule: str, fix: str
) -> NoReturn:
    row = factor.find_first_row(np.flatnonzero(levels))
    problem = format_repr(factor.levels[factor.codes[row]])
    raise UnparsedTextError(subject, problem, row, rule, f"{fix}, or make the column categorical")


def _parse_value(level: Any, subject: str) -> Any:
    level = getattr(level, "start_time", level)  # a pandas period
    match level:
        case str() | bytes():
            return _parse_text(
                (level if isinstance(level, str) else level.decode("latin1")).strip()
            )
        case complex() | np.complexfloating():
            raise TypeError(f"{subject} holds complex numbers; pass their parts as two columns.")
        case dt.datetime() if level.tzinfo:
            return np.datetime64(level.astimezone(dt.UTC).replace(tzinfo=None), "us")
        case dt.date():
            return np.datetime64(level, "us")
        case dt.time():
            return np.timedelta64(dt.datetime.combine(dt.date.min, level, None) - dt.datetime.min)
        case np.datetime64() | np.timedelta64():
            return level
        case dt.timedelta():
            return np.timedelta64(level)
        case int() | np.integer():
            return int(level)
    return float(level) if hasattr(level, "__float__") else level


def _parse_text(text: str) -> Any:
    if (lower := text.lower()) in NUMERIC_MISSING_TOKENS or lower in _BOOLEANS:
        return _BOOLEANS.get(lower)
    with suppress(ValueError, OverflowError):
        if ":" in text and (duration := _DURATION.fullmatch(text)):
            days, hours, minutes, seconds = map(float, duration.groups("0"))
            return np.timedelta64(dt.timedelta(days, seconds, minutes=minutes, hours=hours))
        if text[4:5] == "-" and (date := DATE_PATTERN.match(text)) and date["iso"]:
            return _parse_value(dt.datetime.fromisoformat(text), "")
        if "_" not in text:  # Python alone reads 1_2 as twelve
            return int(text) if text.lstrip("+-").isdecimal() else float(text)
    return text


def _classify_value(value: Any) -> str:
    if not isinstance(value, str):
        return "missing" if value is None else _UNITS.get(type(value), "word")
    if date := DATE_PATTERN.match(value):
        return "word" if date["iso"] else "local date"
    number = NUMBER_PATTERNS["."].fullmatch(value) or NUMBER_PATTERNS[","].fullmatch(value)
    return "local number" if number and not number["tag"] else "word"


def _as_array(values: list[Any], kind: str) -> Array:
    if kind != "number":
        return np.array(values, "M8" if kind == "date" else "m8")
    has_large_integers = any(
        isinstance(value, int) and abs(value) > MAX_EXACT_INTEGER for value in values
    )
    return np.array(
        [np.nan if v is None else v for v in values], object if has_large_integers else np.float64
    )
