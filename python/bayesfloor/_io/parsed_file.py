"""The options for reading a file, and the resulting table."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pandas.api.types import infer_dtype

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import check_shape
from bayesfloor._formatting.values import format_list

_NUMERIC_TYPES = ("integer", "floating", "mixed-integer-float")


@dataclass(frozen=True)
class ReadOptions:
    """The command line's reading options. None leaves the choice to the file's contents."""

    label: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    groups: str | None = None
    time: str | None = None
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None


@dataclass
class ParsedFile:
    """A table, with notes on everything that was inferred or skipped while reading it."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    label: Name | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    has_missing_tokens: bool = False
    """Whether the format marks missing values only by tokens, such as NA."""
    omits_zero_columns: bool = False
    """Whether the format stores only nonzero values, so that an absent column is all zeros."""
    path: Path = field(default_factory=Path)
    names: list[Name] = field(default_factory=list)
    """Every column of the file, to which column indices refer."""
    keep: list[Name] = field(default_factory=list)
    categorical_columns: list[Name] = field(default_factory=list)
    missing_label_tokens: list[str] = field(default_factory=list)
    """The tokens in the label column that were read as missing without --missing."""
    dropped: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def from_columns(cls, columns: Any, options: ReadOptions, notes: Sequence[str] = ()) -> Self:
        """Return a table whose rows are numbered from 1."""
        frame = pd.DataFrame(columns)
        return cls(frame.set_axis(frame.index + 1), list(notes), options=options)

    def apply_options(self, path: Path) -> None:
        """Apply the options that name columns. A --drop may name a column of another file."""
        options, frame = self.options, self.frame
        check_shape("the table", len(frame), 1)  # an empty file has no column names to look up
        self.path, self.names, dropped = path, frame.columns.tolist(), set()
        for requested in options.drop:
            with suppress(ValueError):
                dropped.add(find_column(self.names, requested, "--drop"))
        self.dropped = frame[[name for name in self.names if name in dropped]]
        self.frame = frame = frame.drop(columns=list(dropped))
        self.label = (
            None if options.label is None else self.resolve_column(options.label, "--label")
        )
        check_shape("the table", len(frame), frame.shape[1] - (self.label is not None))
        self.keep = [self.resolve_column(requested, "--keep") for requested in options.keep]
        self.categorical_columns = [
            find_column(self.names, n, "--categorical") for n in options.categorical
        ]
        missing_tokens = pd.to_numeric(pd.Series(options.missing), errors="coerce").dropna()
        for name in frame:
            if name in self.categorical_columns:
                frame[name] = frame[name].astype("category")
            elif len(missing_tokens) and infer_dtype(column := frame[name]) in _NUMERIC_TYPES:
                if column.dtype.kind in "iu":  # NaN would cast it to float64, which rounds
                    column = column.convert_dtypes()
                frame[name] = column.mask(column.isin(missing_tokens))

    def is_text_column(self, name: Name) -> bool:
        """Return whether a column holds text and was not declared categorical."""
        if (column := self.frame[name]).dtype == "category":
            return self.has_missing_tokens and name not in self.categorical_columns
        return bool(infer_dtype(column) == "string")

    def resolve_column(self, requested: str, option: str) -> Name:
        """Return the column that `option` selects by `requested`, which must not be dropped."""
        if (name := find_column(self.names or [*self.frame], requested, option)) not in self.frame:
            raise ValueError(f"{option} names column {name!r}, so --drop cannot name it.")
        return name

    def drop_rows(self, rows: pd.Series[bool], reason: str) -> None:
        """Drop the rows in a mask, and add a note that gives `reason`."""
        if len(row_numbers := self.frame.index[rows]):
            description = "row" if len(row_numbers) == 1 else f"{len(row_numbers):,} rows:"
            self.notes.append(
                f"Left out {description} {format_list(row_numbers.tolist(), 5)} ({reason})."
            )
            self.frame = self.frame[~rows]


def normalise_name(name: Name) -> str:
    """Return `name` without differences of case, surrounding whitespace or Unicode form."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def parse_column_index(column: str) -> int | None:
    """Return the column index that an option's value denotes, or None if it denotes none."""
    return int(column) if re.fullmatch(r"-?\d+", column) else {"first": 0, "last": -1}.get(column)


def find_column(names: Sequence[Name], requested: str, option: str) -> Name:
    """Return the column that `option` selects, by name or else by zero-based index."""
    if requested in names:
        return requested
    matches = [name for name in names if normalise_name(name) == normalise_name(requested)]
    if len(matches) == 1:
        return matches[0]
    if (index := parse_column_index(requested)) is not None and -len(names) <= index < len(names):
        return names[index]
    positions = f"a position from 0 to {len(names) - 1}, or -1 for the last"
    if isinstance(names[0], int):
        advice = f"no header was found, so give {positions} (or pass --header or --separator)"
    else:
        advice = f"give one of {format_list(matches or list(names))}, or {positions}"
    raise ValueError(f"{option} {requested!r} does not pick out a column; {advice}.")
