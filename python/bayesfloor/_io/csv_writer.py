"""A data frame as a CSV file whose text a spreadsheet shows as text."""

import csv
import re
from pathlib import Path

import pandas as pd

# The prefixes that make a spreadsheet evaluate a value as a formula, with their full-width forms.
_FORMULA_PREFIX = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` with all text quoted, which a spreadsheet's own separator might else split."""
    # Excel needs the byte order mark to detect UTF-8.
    with path.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file:
        rows = table.astype(object).where(table.notna(), "").itertuples(index=False)
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_escape_formula, row) for row in (table.columns, *rows))


def _escape_formula(value: object) -> object:
    if isinstance(value, int | float):
        return value
    return f"'{value}" if _FORMULA_PREFIX.match(str(value)) else str(value)
