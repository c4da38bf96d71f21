"""Limits on the size of the input. Each is checked before the memory is allocated."""

MAX_ROWS = 100_000_000
MAX_COLUMNS = 100_000
MAX_VALUES = 4_000_000_000
MAX_DENSIFIED_VALUES = 100_000_000
MAX_CLASSES = 10_000
MAX_FILE_BYTES = 4 * 2**30


def check_shape(argument: str, row_count: int, column_count: int) -> None:
    """Raise ValueError if the table passed as `argument` is empty or exceeds a limit."""
    if row_count == 0:
        raise ValueError(f"{argument} has no rows; pass at least one.")
    if column_count == 0:
        raise ValueError(f"{argument} has no feature columns; pass at least one.")
    if row_count > MAX_ROWS:
        raise ValueError(
            f"{argument} has {row_count:,} rows, and the limit is {MAX_ROWS:,}; "
            "pass a random sample."
        )
    if column_count > MAX_COLUMNS:
        raise ValueError(
            f"{argument} has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "pass one row for each observation, or reduce the columns first."
        )
    if row_count * column_count > MAX_VALUES:
        raise ValueError(
            f"{argument} has {row_count:,} x {column_count:,} values, "
            f"and the limit is {MAX_VALUES:,}; pass a random sample of the rows."
        )
