"""Detection of the column from which an argument was derived, under any recoding.

In ``f(frame, frame.y == 0)`` the label is not meant to predict itself.
"""

from collections.abc import Mapping

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.target import RegressionTarget, Target
from bayesfloor._encoding.factor import ColumnValues, Factor, as_factor
from bayesfloor._encoding.identifiers import is_identifier_name
from bayesfloor._encoding.numbers import NumericColumn
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._encoding.unify import unify_types
from bayesfloor._runtime.arrays import Array


def find_label_columns(
    columns: Mapping[Name, ColumnValues], label: Name, target: Target
) -> list[Name]:
    """Return the columns that duplicate `target`, which was passed under the name `label`."""
    same_named = columns.get(label) if isinstance(label, str) else None
    if isinstance(target, RegressionTarget):
        return [
            name
            for name, values in columns.items()
            if _matches_numeric_target(values, target.values, values is same_named)
        ]
    keys = np.empty(0) if same_named is None else _get_partition_keys(same_named)
    if _determines(keys, target.codes) and len(np.unique(keys)) <= max(
        PARAMETERS.max_merged_label_values, len(target.counts)
    ):
        return [label]
    if len(target.codes) < PARAMETERS.min_label_match_rows or len(columns) == 1:
        return []
    return [
        name
        for name, values in columns.items()
        if _is_same_partition(_get_partition_keys(values), target.codes)
    ]


def is_same_column(name: Name, column: ColumnValues, given_name: Name, given: ColumnValues) -> bool:
    """Return whether `column` duplicates `given`, the groups or times that were passed by value."""
    if not _is_same_partition(_get_partition_keys(column), _get_partition_keys(given)):
        return False
    if (isinstance(name, str) and name == given_name) or is_identifier_name(name):
        return True
    # A subject's weight partitions the rows as the subjects do, but it is a feature.
    column_numbers, given_numbers = _parse_numbers(column), _parse_numbers(given)
    if column_numbers is None:
        levels = as_factor(column).levels
        return len(levels) < len(column) or levels == as_factor(given).levels
    return given_numbers is not None and np.array_equal(
        column_numbers - column_numbers.min(), given_numbers - given_numbers.min()
    )


def _get_partition_keys(values: ColumnValues) -> Array:
    """Return one key per row, equal where the values are; an empty array for a matrix."""
    if isinstance(values, Factor):
        return values.codes
    return values if getattr(values, "ndim", 2) == 1 else np.empty(0)


def _is_same_partition(first: Array, second: Array) -> bool:
    """Return whether two columns partition the rows identically."""
    if not len(first) == len(second) > 0 or ((first == first[0]) != (second == second[0])).any():
        return False
    return _determines(first, second) and _determines(second, first)


def _determines(first: Array, second: Array) -> bool:
    """Return whether rows that are equal in the first column are equal in the second."""
    if len(first) != len(second):
        return False
    _, first_rows, codes = np.unique(first, return_index=True, return_inverse=True)
    return np.array_equal(second[first_rows][codes], second)


def _matches_numeric_target(
    column_values: ColumnValues, target_values: Array, has_label_name: bool
) -> bool:
    """Return whether a column equals the target or, if it has its name, is monotonic in it."""
    if (values := _parse_numbers(column_values)) is None:
        return False
    with np.errstate(all="ignore"):
        if has_label_name:
            differences = np.diff(target_values[np.argsort(values)])
            return bool((differences >= 0).all() or (differences <= 0).all())
        return bool(
            (
                np.abs(values - target_values)
                <= PARAMETERS.label_match_tolerance * np.abs(target_values)
            ).all()
        )


def _parse_numbers(values: ColumnValues) -> Array | None:
    if not len(_get_partition_keys(values)):
        return None
    try:
        numbers = unify_types([values], "")
    except ValueError, TypeError:  # reported when the column is encoded
        return None
    return numbers.values + float(numbers.origin) if isinstance(numbers, NumericColumn) else None
