"""The location of the table in delimited text or a sheet, inferred from the first rows."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice, pairwise, zip_longest
from operator import and_
from statistics import multimode
from typing import Self

import pandas as pd

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import check_shape
from bayesfloor._encoding.parsing import NUMBER_PATTERNS, NUMERIC_MISSING_TOKENS
from bayesfloor._io.parameters import PARAMETERS
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions, normalise_name, parse_column_index

type Row = list[str]

# In order of preference: semicolons with decimal commas also split evenly at the commas.
_SEPARATORS = "\t;|, "
_STARTS_AS_NUMBER = re.compile(r"(?i)([-+\N{MINUS SIGN}($€£]*[.,]?\d[^\t;|]*|[-+]?inf(inity)?)$")
_TOTAL = re.compile(r"(grand |sub)?(total|sum)s?:?", re.IGNORECASE)

split_rows = partial(csv.reader, skipinitialspace=True)


@dataclass(frozen=True)
class TableLayout:
    """The data `rows` follow `start` other rows, of which `header`, if any, is the last."""

    separator: str
    start: int
    header: Row | None
    names: list[Name]
    width: int
    rows: list[Row]
    preamble_rows: int

    @classmethod
    def infer(cls, rows: list[Row], separator: str, options: ReadOptions) -> Self:
        """Find the header and the first row of data, among the rows after any that are skipped."""
        if not any(map(any, rows)):
            raise ValueError("there are no rows; check that the export finished.")
        first, has_header = _find_first_row(rows, options)
        start, header = first + has_header, rows[first] if has_header else None
        body = [row for row in rows[start:] if any(row)]
        width = _get_modal_length(body)
        if header and len(header) == width - 1 and all(row[-1] for row in body):
            header = ["", *header]  # R leaves the column of row names out of the header
        elif header and len(header) == width + 1 and header[0] == "#":
            header = header[1:]  # as numpy.savetxt writes it
        # Rows may have trailing empty fields beyond the header, or be shorter than it.
        width = max(len(header or ()), width, *(len(r) for r in rows[start:] if not any(r[-1:])))
        check_shape("the table", len(body), width)
        names, seen = list[Name](range(width)), set()
        for j, title in enumerate(header + [""] * (width - len(header)) if header else ()):
            names[j] = f"{title} ({j})" if title in seen and title else title or f"Unnamed: {j}"
            seen.add(title)
        preamble_rows = sum(map(any, rows[:first]))
        return cls(
            separator, (options.skip or 0) + start, header, names, width, body, preamble_rows
        )

    def extract_table(self, frame: pd.DataFrame, options: ReadOptions) -> ParsedFile:
        """Return the table, without empty rows and margins, repeated headers or a row of totals."""
        frame.index += self.start + 1
        titles = {self.names[j]: title for j, title in enumerate(self.header or ()) if title}
        for name in reversed(frame.columns[1:]):
            if name in titles or frame[name].head().count() or frame[name].count():
                break
            del frame[name]
        if all(column.hasnans for _, column in frame.items()):
            frame = frame.dropna(how="all")
        parsed_file = ParsedFile(frame, options=options, has_missing_tokens=True)
        if self.preamble_rows:
            start = f"The table starts in row {self.start + (not self.header)}"
            parsed_file.notes.append(
                f"{start}; what is above it was passed over (--skip overrides)."
            )
        if not self.header:
            parsed_file.notes.append("No header was found, so columns are numbered from 0.")
        if len(titles) > 1 and all(frame[name].dtype.kind == "O" for name in titles):
            matches_header = (
                frame[name].isin([t, f"{t} ", f"\ufeff{t}"]) for name, t in titles.items()
            )
            parsed_file.drop_rows(reduce(and_, matches_header), "the header again")
        for name, field in frame.iloc[-1].dropna().head(1).items() if len(frame) else ():
            if (
                _TOTAL.fullmatch(str(field))
                and (rows := parsed_file.frame[name] == field).sum() == 1
            ):
                parsed_file.drop_rows(rows, "totals")
        return parsed_file


def find_layout(text: str, options: ReadOptions) -> TableLayout:
    """Find the separator, and the table among the rows that it gives."""
    csv.field_size_limit(2**31 - 1)
    skip = options.skip or 0
    splits = {
        delimiter: _split_sample(text, delimiter, skip)
        for delimiter in options.separator or _SEPARATORS
    }
    separator = max(splits, key=lambda delimiter: _score_separator(splits[delimiter], delimiter))
    if not options.separator and not _score_separator(splits[separator], separator):
        separator = "\t"  # one column, whose values may hold commas and spaces
    return TableLayout.infer(splits[separator], separator, options)


def _split_sample(text: str, separator: str, skip: int) -> list[Row]:
    reader = split_rows(io.StringIO(text, newline=None), delimiter=separator)
    return [
        [field.strip() for field in row]
        for row in islice(reader, skip, skip + PARAMETERS.layout_sample_rows)
    ]


def _get_modal_length(rows: list[Row]) -> int:
    return max(multimode(map(len, rows)), default=0)


def _score_separator(rows: list[Row], separator: str) -> tuple[float, ...]:
    """Score a separator by whether it splits rows evenly, then by the numeric fields it yields."""
    rows = [row for row in rows if any(row)]
    if (length := _get_modal_length(rows)) <= 1:
        return ()
    modal_rows = [row[: PARAMETERS.separator_sample_columns] for row in rows if len(row) == length]
    number = NUMBER_PATTERNS["."] if separator == " " else _STARTS_AS_NUMBER
    fields = (field.replace(",", ".") for row in modal_rows for field in row)
    numbers = sum(bool(number.fullmatch(field)) for field in fields) / len(modal_rows)
    if separator == " " and 3 * numbers <= len(modal_rows[0]):  # these spaces are within values
        return ()
    modal_fraction = len(modal_rows) / len(rows)
    return modal_fraction > PARAMETERS.min_equal_length_fraction, round(numbers), modal_fraction


class _ColumnProfile:
    """Statistics of each column, which distinguish data rows from headings."""

    def __init__(self, rows: list[Row]) -> None:
        self.length = _get_modal_length(rows)
        columns = islice(zip_longest(*rows, fillvalue=""), self.length)
        self.counts = [
            Counter(c for c in column if c.lower() not in NUMERIC_MISSING_TOKENS)
            for column in columns
        ]
        self.is_numeric = [
            2 * sum(n for field, n in counts.items() if _STARTS_AS_NUMBER.match(field))
            >= counts.total()
            for counts in self.counts
        ]
        self.has_repeats = [2 * len(counts) <= counts.total() for counts in self.counts]
        field_counts = sorted(sum(map(bool, row)) for row in rows)
        self.median_field_count = field_counts[len(field_counts) // 2]

    def is_wide(self, row: Row) -> bool:
        """Return whether `row` has more non-empty fields than a title or a note would."""
        # A saved index has no name.
        return 2 * (sum(map(bool, row)) + (any(row) and not row[0])) > self.median_field_count

    def score_as_data(self, row: Row) -> float:
        """Return the number of fields that are typical of their columns, minus the atypical."""
        score = 0.0
        for j, field in enumerate(row[: self.length]):
            if field not in self.counts[j]:
                score += bool(field)  # a missing-value token, such as NA
            elif self.is_numeric[j]:
                score += 1 if _STARTS_AS_NUMBER.match(field) else -1
            elif self.counts[j][field] > 1:
                score += 1
            elif self.has_repeats[j]:
                score -= 0.5  # it may be a rare category
        return score

    def is_numeric_header(self, row: Row) -> bool:
        """Return whether a row is a header such as 0,1,2 or 400,410,420,class."""
        numbers = [int(field) for field in row if field.isdecimal()]
        steps = {after - before for before, after in pairwise(numbers)}
        if len(steps) != 1 or min(steps) <= 0:
            return False
        unique_columns = [
            j for j, field in enumerate(row[: self.length]) if self.counts[j][field] == 1
        ]
        text_columns = [j for j, field in enumerate(row) if field and not field.isdecimal()]
        if len(unique_columns) < 2 or any(
            j not in unique_columns or _STARTS_AS_NUMBER.match(row[j]) for j in text_columns
        ):
            return False
        from_zero = numbers[0] == 0 and steps == {1}
        has_outlier = any(self.is_numeric[j] or self.has_repeats[j] for j in text_columns)
        return from_zero + has_outlier + (len(numbers) > 2) > 1


def _find_first_row(rows: list[Row], options: ReadOptions) -> tuple[int, bool]:
    """Return the table's first row, and whether it is a header."""
    non_empty = [i for i, row in enumerate(rows) if any(row)]
    profile = _ColumnProfile([rows[i] for i in non_empty])
    candidates = non_empty[: PARAMETERS.max_preamble_rows if options.skip is None else 1]
    wide_rows = [i for i in candidates if profile.is_wide(rows[i])] or candidates
    if options.header is not False:
        if label_rows := [i for i in wide_rows if _contains_label_name(rows[i], options.label)]:
            first = label_rows[0]
            # A name that is merged over the rows of a header appears in each of them.
            while first + 1 in label_rows and profile.score_as_data(rows[first + 1]) <= 0:
                first += 1
            return first, True
        if profile.is_numeric_header(rows[wide_rows[0]]):
            return wide_rows[0], True

    data_scores = {i: profile.score_as_data(rows[i]) for i in candidates}
    data_rows = [i for i in candidates if data_scores[i] > 0 and len(rows[i]) >= profile.length]
    first_data_row = next((i for i in wide_rows if i in data_rows), wide_rows[0] + 1)
    headings = [i for i in wide_rows if i < first_data_row]
    if options.header is False or not (headings or options.header):
        return min([*data_rows, wide_rows[0]]), False
    # Group names above the header and units below it repeat, whereas column names do not.
    return max(
        headings or wide_rows[:1], key=lambda i: (len(set(rows[i]) - {""}), -data_scores[i])
    ), True


def _contains_label_name(row: Row, label: str | None) -> bool:
    if label is None or parse_column_index(label) is not None:
        return False
    return [*map(normalise_name, row)].count(
        normalise_name(label)
    ) == 1  # a group name would be repeated
