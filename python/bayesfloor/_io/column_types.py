"""Type inference for text columns: locale-specific numbers and dates.

Text among numbers or dates is left unchanged, for the encoder to report.
"""

import re
import shlex
import statistics
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.parameters import PARAMETERS as ENCODING_PARAMETERS
from bayesfloor._encoding.parsing import (
    DATE_PATTERN,
    MISSING_TOKENS,
    NUMBER_PATTERNS,
    NUMERIC_MISSING_TOKENS,
    SMALL_NUMERALS,
    has_duplicate_numerals,
)
from bayesfloor._io.parameters import PARAMETERS
from bayesfloor._io.parsed_file import ParsedFile

_MAX_EXACT_DIGITS = 15
# The missing-value tokens that are also words or abbreviations.
_AMBIGUOUS_TOKENS = frozenset({"na", "null"})
# NFKC would turn 10² into 102.
_NORMALISABLE = re.compile(f"[^{SMALL_NUMERALS}]+")


class _TextColumn:
    """A text column of one file, as codes and distinct values. None is a missing value."""

    def __init__(self, parsed_file: ParsedFile, name: Name) -> None:
        self.parsed_file, self.name, missing = parsed_file, name, parsed_file.options.missing
        self.is_label = name == parsed_file.label
        self.codes, distinct = parsed_file.frame[name].factorize(use_na_sentinel=False)
        self.texts = texts = [
            normalise_text(text) if isinstance(text, str) else None for text in distinct.tolist()
        ]
        missing_tokens = MISSING_TOKENS if parsed_file.has_missing_tokens else {""}
        self.levels = [
            None if t is None or t in missing or t.lower() in missing_tokens else t for t in texts
        ]
        self.non_missing = [
            word for word in self.levels if word and word.lower() not in NUMERIC_MISSING_TOKENS
        ]
        self.sample = self.non_missing[:: len(self.non_missing) // PARAMETERS.type_sample_size + 1]
        if self.is_label:
            self.label_counts = Counter[str]()
            for text, count in zip(texts, np.bincount(self.codes).tolist(), strict=True):
                if text and text not in missing:
                    self.label_counts[text] += count
            self._check_ambiguous_labels()

    def _check_ambiguous_labels(self) -> None:
        """Reject a label such as NA that would be read as missing, but resembles the classes."""
        counts = self.label_counts
        classes = [text for text in dict.fromkeys(self.non_missing) if text in counts]
        for token in sorted(counts.keys() - set(self.levels)):
            if token.lower() in _AMBIGUOUS_TOKENS and (
                similar := _find_similar_class(token, classes, counts)
            ):
                raise ValueError(
                    f"{self.parsed_file.path}: {token!r} in the label column, {self.name!r}, "
                    f"may be a class like {similar!r} or a missing value; pass --categorical "
                    f"{shlex.quote(str(self.name))} to keep its rows, or --missing {token} to "
                    "drop them."
                )

    def set_levels(self, values: Any, dtype: Any = None) -> None:
        """Overwrite the column, given a new value for each distinct text."""
        row_values = pd.Series(values, dtype=dtype).take(self.codes)
        self.parsed_file.frame[self.name] = row_values.set_axis(self.parsed_file.frame.index)
        if self.is_label:
            missing_codes = np.unique(self.codes[row_values.isna()])
            tokens = {self.texts[code] for code in missing_codes}
            self.parsed_file.missing_label_tokens = [t for t in self.label_counts if t in tokens]

    def replace_levels(self, values: dict[str, Any]) -> None:
        """Replace the texts that are keys of `values`. Others stay, unless they mean missing."""
        parsed_values = {word: word for word in self.non_missing} | values
        floats = all(type(value) is float for value in parsed_values.values())
        self.set_levels(
            [parsed_values.get(word or "") for word in self.levels], float if floats else object
        )


def _find_similar_class(token: str, classes: Sequence[str], counts: Counter[str]) -> str | None:
    """Return a class that `token` resembles: in letter case, as NA does EU, or in frequency."""
    if token.lower() == "na":
        has_case = str.isupper if token.isupper() else str.istitle
        has_case = str.islower if token.islower() else has_case
        if codes := [
            text for text in classes if len(text) > 1 and text.isalpha() and has_case(text)
        ]:
            return codes[0]
    words = sorted((text for text in classes if text[0].isalpha()), key=counts.__getitem__)
    if 2 * len(words) <= len(classes):
        return None
    median_class = words[(len(words) - 1) // 2]
    is_frequent = counts[token] >= PARAMETERS.min_ambiguous_label_ratio * counts[median_class]
    return median_class if is_frequent else None


def infer_column_types(samples: Sequence[ParsedFile]) -> None:
    """Convert the text columns of files with equal columns, inferring each type from all files."""
    for name in samples[0].frame.columns.tolist():
        columns = [
            _TextColumn(parsed_file, name)
            for parsed_file in samples
            if parsed_file.is_text_column(name)
        ]
        has_codes = any(map(_has_numeric_codes, columns))
        if has_codes or not (_read_numbers(columns) or _read_dates(columns)):
            for column in columns:
                # The encoder accepts categories unchanged, and parses any other text.
                has_few_values = len(column.levels) * PARAMETERS.min_rows_per_category < len(
                    column.codes
                )
                is_categorical = (
                    has_few_values and column.parsed_file.frame[name].dtype == "category"
                )
                column.set_levels(
                    column.levels, "category" if has_codes or is_categorical else "string"
                )


def normalise_text(text: str) -> str:
    """Return `text` stripped of whitespace and in Unicode normal form NFKC."""
    if not text.isascii():
        text = _NORMALISABLE.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = text.replace("\N{MINUS SIGN}", "-")
    return text.strip(" \t\r\n\0")


def _has_numeric_codes(column: _TextColumn) -> bool:
    # In a feature, 2.0 beside 2 is only another program's formatting.
    texts = (
        text for text in column.non_missing if column.is_label or not re.search(r"[.,]0+$", text)
    )
    max_codes = (
        PARAMETERS.max_label_codes if column.is_label else ENCODING_PARAMETERS.max_numeric_codes
    )
    return len(column.non_missing) <= max_codes and has_duplicate_numerals(texts)


def _read_numbers(columns: Sequence[_TextColumn]) -> bool:
    match_counts = [
        {m: len([*filter(NUMBER_PATTERNS[m].fullmatch, c.sample)]) for m in NUMBER_PATTERNS}
        for c in columns
    ]
    if 2 * sum(max(counts.values()) for counts in match_counts) <= sum(
        len(c.sample) for c in columns
    ):
        return False
    units, values, has_suffix, first = [], [], False, columns[0]
    for column, counts in zip(columns, match_counts, strict=True):
        decimal_mark = max(
            (column.parsed_file.options.decimal or ".", *NUMBER_PATTERNS), key=counts.__getitem__
        )
        matches = [
            match
            for match in map(NUMBER_PATTERNS[decimal_mark].fullmatch, column.non_missing)
            if match
        ]
        # A constant unit changes no distance. A number in any other unit stays text.
        units.append(statistics.mode(map(_get_unit, matches)) if matches else "")
        values.append(
            {match[0]: _parse_number(match) for match in matches if _get_unit(match) == units[-1]}
        )
        has_suffix |= any(match["tag"] for match in matches)
    number_count, has_mixed_units = sum(map(len, values)), len({*units} - {""}) > 1
    other_count = sum(len({*column.non_missing}) for column in columns) - number_count
    has_few_values = max(map(len, values)) <= PARAMETERS.max_numeric_names
    if other_count >= number_count or (
        has_suffix
        and (other_count or has_mixed_units)
        and (has_few_values or PARAMETERS.max_numbers_per_name * other_count > number_count)
    ):
        return False  # names such as 3G, 4G and WiFi
    if (
        first.is_label
        and has_few_values
        and (units[0] or len({*first.levels} - {None}) > number_count)
    ):
        return False  # classes such as 5% and 10%, or 1, 2 and None
    for column, unit, parsed_values in zip(columns, units, values, strict=True):
        column.replace_levels(parsed_values)
        if has_mixed_units:  # a change of unit is itself a difference
            frame = column.parsed_file.frame
            frame[f"{first.name} (number)"], frame[first.name] = frame[first.name], unit or "none"
    return True


def _get_unit(number: re.Match[str]) -> str:
    return (number["currency"] + (number["unit"] or "")).strip()


def _parse_number(number: re.Match[str]) -> int | float:
    sign = "-" if {"-", "("} & set(number.group("sign", "late_sign", "end")) else ""
    whole = sign + re.sub(r"\D", "", number["whole"])
    if number["fraction"] or number["exponent"] or len(whole) <= _MAX_EXACT_DIGITS:
        return float(f"{whole}.{number['fraction'] or 0}{number['exponent'] or ''}")
    return int(whole)


def _read_dates(columns: Sequence[_TextColumn]) -> bool:
    sample = [text for column in columns if not column.is_label for text in column.sample]
    if 2 * sum(1 for _ in filter(DATE_PATTERN.match, sample)) <= len(sample):
        return False
    for column in columns:
        parse_options = {
            "dayfirst": _is_day_first(column, columns),
            "errors": "coerce",
            "utc": True,
        }
        first = next(filter(DATE_PATTERN.match, column.sample), "")
        texts = pd.Series(column.levels, dtype=object)
        with warnings.catch_warnings(action="ignore"):  # about the order of day and month
            date_format = pd.tseries.api.guess_datetime_format(
                first, dayfirst=parse_options["dayfirst"]
            )
            timestamps = pd.to_datetime(texts, format=date_format or "ISO8601", **parse_options)
            # Parsing dates individually is much slower, so only other formats use it.
            unparsed = texts[timestamps.isna()].loc[
                lambda remaining: remaining.str.match(DATE_PATTERN, na=False)
            ]
            timestamps = timestamps.fillna(
                pd.to_datetime(unparsed, format="mixed", **parse_options)
            )
        is_unparsed = timestamps.isna() & texts.isin(column.non_missing)
        column.set_levels(
            timestamps.astype(object).mask(is_unparsed, texts) if is_unparsed.any() else timestamps
        )
    return True


def _is_day_first(column: _TextColumn, columns: Sequence[_TextColumn]) -> bool:
    """Infer the order of day and month from `column`, or else from all of `columns`."""
    date = next(filter(None, map(DATE_PATTERN.match, column.sample)), None)
    if not date or not date["mark"] or column.parsed_file.options.dates:
        return bool(date and date["mark"]) and column.parsed_file.options.dates == "dmy"
    for evidence in [column], columns:
        dates = [
            d
            for other in evidence
            for d in map(DATE_PATTERN.match, other.non_missing)
            if d and d["mark"]
        ]
        day_first, month_first = (any(int(d[at]) > 12 for d in dates) for at in ("first", "second"))
        if day_first != month_first or (date["mark"] == "." and not month_first):
            return not month_first  # month.day.year is not in use
    raise ValueError(
        f"{column.parsed_file.path}: dates such as {date[0]!r} in column {column.name!r} may have "
        "the day or the month first; pass --dates dmy or --dates mdy."
    )
