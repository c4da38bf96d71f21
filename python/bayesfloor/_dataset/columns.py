"""Metadata on each input column: its type, its features, and why it was left out."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from bayesfloor._dataset.parameters import PARAMETERS

type Name = str | int


class ColumnKind(Enum):
    """What a column holds. Booleans are numbers, and durations are times."""

    NUMBER = auto()
    TIME = auto()
    CATEGORY = auto()
    VECTOR = auto()
    TEXT = auto()
    SPARSE = auto()
    FORMAT = auto()
    """Whether each value of an identifier is valid, missing or of another type."""


class LeftOutReason(Enum):
    """The reason that a column is not a feature."""

    CONSTANT = "constant"
    EMPTY = "no values"
    IDENTIFIER = "an index or identifier"
    COUNTER = "counts the rows"
    ORDERED = "follows the order of the rows"
    LABEL = "the label itself"
    DROPPED = "dropped on request"
    GROUPS = "gives the groups"
    TIME = "gives the time"

    @property
    def is_inferred(self) -> bool:
        """Whether this reason was inferred from the data, so that `keep` overrides it."""
        return self in (
            LeftOutReason.IDENTIFIER,
            LeftOutReason.COUNTER,
            LeftOutReason.ORDERED,
            LeftOutReason.LABEL,
        )


@dataclass(frozen=True, slots=True)
class Column:
    """A column of the caller's data, and how it was encoded.

    Attributes
    ----------
    name : str or int
        Its name, or its index if the columns have no names.
    span : slice
        The indices of its features in the encoded matrix; empty if it was left out.
    kind : ColumnKind
        What it holds.
    left_out : LeftOutReason or None
        The reason that it is not a feature.
    missing : int
        The number of missing values.
    levels : int
        The number of categories, or of columns in the sparse matrix that represents it.
    calendar : bool
        Whether it holds dates whose hour, weekday and other calendar parts the learners may use.
    """

    name: Name
    span: slice
    kind: ColumnKind = ColumnKind.NUMBER
    left_out: LeftOutReason | None = None
    missing: int = 0
    levels: int = 0
    calendar: bool = False

    @property
    def used(self) -> bool:
        """Whether the column is a feature."""
        return self.left_out is None

    @property
    def is_auto_excluded(self) -> bool:
        """Whether it was left out for an inferred reason, which `keep` overrides."""
        return self.left_out is not None and self.left_out.is_inferred

    @property
    def treatment(self) -> str:
        """How it was encoded, or why it was left out, in words."""
        if self.left_out:
            return f"left out: {self.left_out.value}"
        width = self.span.stop - self.span.start
        match self.kind:
            case ColumnKind.CATEGORY:
                missing_note = ", missing among them" if self.missing else ""
                encoding = (
                    "indicators"
                    if self.levels <= PARAMETERS.max_indicators
                    else f"{width} coordinates"
                )
                encoding = encoding if width > 1 else "one indicator"
                return f"{self.levels:,} categories{missing_note}: {encoding}"
            case ColumnKind.FORMAT:
                return "an identifier: only its missing values and its type are compared"
            case ColumnKind.VECTOR:
                return f"vector of {width:,} numbers"
            case ColumnKind.TEXT:
                return f"text: {self.levels:,} word and character n-grams"
            case ColumnKind.SPARSE:
                return f"sparse matrix of {self.levels:,} columns"
        missing_note = (
            f"; {self.missing:,} missing, set to the median and marked" if self.missing else ""
        )
        return ("time, in seconds" if self.kind is ColumnKind.TIME else "number") + missing_note


def list_text_columns(columns: Iterable[Column]) -> list[Name]:
    """Return the names of the features that are free text."""
    return [column.name for column in columns if column.used and column.kind is ColumnKind.TEXT]
