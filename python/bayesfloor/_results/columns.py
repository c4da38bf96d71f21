"""The notes that say how a result's columns were encoded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bayesfloor._dataset.columns import Column, ColumnKind, Name
from bayesfloor._formatting.values import format_count, format_list

MAX_LISTED_COLUMNS = 8


def format_feature_count(columns: Sequence[Column]) -> str:
    """Format the number of columns that were used as features."""
    return format_count(sum(column.used for column in columns), "column")


def describe_encoding(columns: Sequence[Column], duplicate_count: int) -> Iterator[str]:
    """Yield a sentence for each treatment other than that of plain numbers, and for duplicates."""
    names_by_treatment: dict[str, list[Name]] = defaultdict(list)
    for column in columns:
        if treatment := _describe_treatment(column):
            names_by_treatment[treatment].append(column.name)
    for treatment, names in names_by_treatment.items():
        yield f"{treatment}: {format_list(names, MAX_LISTED_COLUMNS)}."
    if duplicate_count:
        yield f"Duplicate rows, which were not counted: {duplicate_count:,}."


def _describe_treatment(column: Column) -> str | None:
    if column.left_out and column.calendar:
        return f"Used only for its calendar parts, such as the weekday ({column.left_out.value})"
    if column.left_out:
        return f"Left out ({column.left_out.value})"
    if column.kind is ColumnKind.CATEGORY:
        return "Encoded as categories"
    if column.kind is ColumnKind.TEXT:
        return "Encoded as free text"
    return "Missing values imputed, with an indicator" if column.missing else None
