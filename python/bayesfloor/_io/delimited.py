"""Delimited text: CSV, TSV and similar formats."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from mmap import mmap
from pathlib import Path
from typing import IO, Any

import pandas as pd

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.numbers import MAX_EXACT_INTEGER
from bayesfloor._encoding.parsing import (
    MISSING_TOKENS,
    NUMBER_PATTERNS,
    NUMERIC_MISSING_TOKENS,
    is_word,
)
from bayesfloor._io.column_types import normalise_text
from bayesfloor._io.layout import TableLayout, find_layout, split_rows
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions, find_column

_MIN_HEAD_LINES = 20
# Parsing as float would round long integers, and merge 7 with 07. In a column with few values, 1.1
# and 1.10 may be different codes; in a label with few values, any two numerals may.
_LOSSY_NUMBER_PATTERNS = [r"\D?\d{16,}|0\d+", r"\d+[.,]\d{0,2}[1-9]0?", r"\d+\D.*"]


def read_delimited(
    data: bytes | mmap, options: ReadOptions, path: Path | None = None
) -> ParsedFile:
    """Read a table from UTF-8 `data`. Pass `path` only if `data` is that file's exact bytes."""
    head = data[: 2**19]
    while (line_count := max(map(head.count, b"\n\r"))) < _MIN_HEAD_LINES and len(head) < len(data):
        if len(head) >= 2**25 and line_count < 2:
            raise ValueError("the first rows take over 32 MiB; check that the file has line ends.")
        head = data[: 2 * len(head)]
    layout = find_layout(head.decode("utf-8-sig", "replace"), options)
    options = replace(options, decimal=options.decimal or _infer_decimal_mark(layout))
    # pandas reads in parallel only from a path, and miscounts irregular rows to skip.
    can_read_path = path and layout.start <= 1 and b"\n" in head

    def open_body() -> IO[str]:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
        list(islice(split_rows(text, delimiter=layout.separator), layout.start))
        return text

    def parse(text_columns: Sequence[Name] = (), **pandas_options: Any) -> pd.DataFrame:
        pandas_options |= _make_pandas_options(layout, options, text_columns)
        # The parallel reader is abandoned if it infers different types for a column's chunks.
        raise_on_mixed_types = warnings.catch_warnings(
            action="error", category=pd.errors.DtypeWarning
        )
        with suppress(pd.errors.DtypeWarning), raise_on_mixed_types:
            if can_read_path:  # skipping spaces slows pandas by a fifth
                has_spaces = data.find(b" ", head.find(b"\n") * layout.start) >= 0
                return pd.read_csv(
                    path, skiprows=layout.start, skipinitialspace=has_spaces, **pandas_options
                )
        return pd.read_csv(open_body(), skipinitialspace=True, low_memory=False, **pandas_options)

    # Tab-separated files often contain unescaped quotes.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)[: 1 + (layout.separator == "\t")]:
        row = None
        with suppress(pd.errors.ParserError):
            if len(layout.rows[0]) <= layout.width:  # otherwise pandas truncates rows
                frame = parse(quoting=quoting)
                if rounded := _find_rounded_columns(frame):
                    frame = parse(rounded, quoting=quoting)
                if data.find(b'"') < 0 or (row := _find_unbalanced_quote(frame, layout)) is None:
                    return layout.extract_table(frame, options)
    cause = (
        f"a quote opened in row {row} runs over other rows"
        if row
        else _describe_parse_error(open_body(), layout)
    )
    fix = f"put values that hold {layout.separator!r} in quotes, or pass --separator or --skip"
    raise ValueError(f"{cause}; {fix}.")


def _describe_parse_error(text: IO[str], layout: TableLayout) -> str:
    """Describe the row that pandas could not parse. An unclosed quote makes its row the last."""
    for row, fields in enumerate(split_rows(text, delimiter=layout.separator), layout.start + 1):
        if len(fields) > layout.width:
            return f"row {row} has more than {layout.width} fields"
    return f"a quote opened in row {row} is never closed"


def _find_rounded_columns(frame: pd.DataFrame) -> list[Name]:
    """Return the columns in which a missing value may have cast large integers to float64."""
    return [
        name
        for name, column in frame.items()
        if column.dtype.kind == "f" and column.hasnans and column.abs().max() >= MAX_EXACT_INTEGER
    ]


def _make_pandas_options(
    layout: TableLayout, options: ReadOptions, text_columns: Sequence[Name]
) -> dict[str, Any]:
    """Return `read_csv` options that convert only the columns that start with plain numbers."""
    names = layout.names
    dtypes: dict[Name, Any] = dict.fromkeys(text_columns, str)
    label = None if options.label is None else find_column(names, options.label, "--label")
    for name, fields in zip(names, zip_longest(*layout.rows, fillvalue=""), strict=False):
        values = {field for field in fields if field.lower() not in NUMERIC_MISSING_TOKENS}
        has_few_values = 5 * len(values) < len(fields) + 100
        lossy_pattern = re.compile(
            "|".join(_LOSSY_NUMBER_PATTERNS[: 1 + has_few_values + (name == label)])
        )
        if has_few_values and (values or name == label) and all(map(is_word, values)):
            dtypes[name] = "category"  # which pandas factorises while parsing
        elif any(map(lossy_pattern.fullmatch, values)):
            dtypes[name] = str
    categorical_columns = [
        find_column(names, name, "--categorical") for name in options.categorical
    ]
    missing_tokens = [*MISSING_TOKENS, *map(str.upper, MISSING_TOKENS), "NaN", *options.missing]
    na_values = dict.fromkeys(names, missing_tokens) | {name: [""] for name in categorical_columns}
    if label is not None:  # `infer_column_types` decides whether NA is a class
        na_values[label] = [""]
    return {
        "sep": layout.separator,
        "decimal": options.decimal,
        "names": names,
        "dtype": dtypes | dict.fromkeys(categorical_columns, str),
        "na_values": na_values,
        "keep_default_na": False,
        "index_col": False,
        "skip_blank_lines": False,  # they count in row numbers
        "compression": None,
    }


def _infer_decimal_mark(layout: TableLayout) -> str:
    """Return the decimal mark that the numbers in the first rows require."""
    fields = [field for row in layout.rows for field in row if "," in field or "." in field]
    if layout.separator != ";" and not any("," in field for field in fields):
        return "."  # a point separates thousands only in semicolon-separated files
    valid_marks = {
        field: [m for m in NUMBER_PATTERNS if NUMBER_PATTERNS[m].fullmatch(normalise_text(field))]
        for field in fields
    }
    if votes := Counter(marks[0] for marks in valid_marks.values() if len(marks) == 1):
        return votes.most_common(1)[0][0]
    for field in filter(valid_marks.get, fields if layout.separator != "," else ()):
        fix = "pass --decimal comma or --decimal point"
        raise ValueError(f"the separator in {field!r} may mark decimals or thousands; {fix}.")
    return "."


def _find_unbalanced_quote(frame: pd.DataFrame, layout: TableLayout) -> int | None:
    """Return the row number of a field that spans whole rows, between two unbalanced quotes."""
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        fields = column.drop_duplicates().astype(str).loc[lambda s: s.str.contains("\n", na=False)]
        separator_counts = fields.str.count(re.escape(layout.separator))
        expected_counts = fields.str.count("\n") * (layout.width - 1)
        resembles_rows = abs(separator_counts - expected_counts) < (expected_counts / 10).clip(
            lower=layout.width - 1
        )
        resembles_rows &= (separator_counts > 2) | (
            layout.separator == "\t"
        )  # text often has a comma per line
        if 2 * resembles_rows.sum() > len(fields):
            return int(resembles_rows.idxmax()) + layout.start + 1
    return None
