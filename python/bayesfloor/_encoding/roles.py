"""The roles of columns other than that of a feature: kept, dropped, the groups, the time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import LeftOutReason, Name
from bayesfloor._encoding.column_values import check_readable
from bayesfloor._encoding.duplicate_columns import is_same_column
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import (
    ColumnValues,
    Factor,
    as_factor,
    concatenate_factors,
    find_missing_rows,
    stringify_number,
)
from bayesfloor._encoding.labels import encode_values
from bayesfloor._encoding.numbers import NumericColumn
from bayesfloor._encoding.row_axis import RowAxis, get_index
from bayesfloor._encoding.sources import Source, get_shape, split_columns
from bayesfloor._encoding.unify import unify_types
from bayesfloor._formatting.values import format_list, format_repr
from bayesfloor._runtime.arrays import Array

type Names = Name | Iterable[Name] | None


@dataclass(frozen=True, slots=True)
class RawInput:
    """One sample: the name of its argument, the caller's object, and its columns as read."""

    argument: str
    data: Any
    source: Source
    label_row_axis: RowAxis | None = None
    """The rows as the index of `labels` identifies them, if `data` has no index."""

    @property
    def row_axis(self) -> RowAxis:
        """The rows that per-row arguments must match."""
        own_rows = RowAxis(get_shape(self.source)[0], self.argument, get_index(self.data))
        return self.label_row_axis or own_rows


@dataclass(slots=True)
class Roles:
    """The options keep, drop, groups and time, resolved against the columns."""

    kept: set[Name] = field(default_factory=set)
    left_out: dict[Name, LeftOutReason] = field(default_factory=dict)
    dropped: set[Name] = field(default_factory=set)
    """The columns that `drop` names, including any that also give the groups or the time."""
    groups: Array | None = None
    group_values: Sequence[ColumnValues] = ()
    time: Array | None = None

    def leave_out(self, names: Iterable[Name], reason: LeftOutReason) -> None:
        """Leave out these columns, unless they are kept or already left out."""
        for name in set(names) - self.kept:
            self.left_out.setdefault(name, reason)


def read_roles(
    samples: Sequence[RawInput], keep: Names, drop: Names, groups: Any, time: Any
) -> Roles:
    """Resolve the options for one sample, or for two that are stacked."""
    roles, keep, drop = Roles(), list_names(keep), list_names(drop)
    for sample in samples:
        roles.leave_out(_find_saved_index_columns(sample.data), LeftOutReason.IDENTIFIER)
    if not keep and not drop and groups is None and time is None:
        return roles
    tables = [split_columns(sample.source) for sample in samples]
    names = list(dict.fromkeys(name for table in tables for name in table))
    argument_names = " or ".join(sample.argument for sample in samples)
    roles.kept = {find_name(names, name, "keep", argument_names) for name in keep}
    roles.dropped = dropped = {find_name(names, name, "drop", argument_names) for name in drop}
    if conflicts := [name for name in names if name in dropped & roles.kept]:
        raise ValueError(f"keep and drop both name {format_list(conflicts)}; choose one of them.")
    roles.left_out = {
        name: reason for name, reason in roles.left_out.items() if name not in roles.kept
    }
    roles.left_out |= dict.fromkeys(dropped, LeftOutReason.DROPPED)
    if groups is not None:
        parts, source_columns = _read_row_option(groups, "groups", samples, tables)
        roles.groups, roles.group_values = _encode_groups(parts), parts
        roles.left_out |= dict.fromkeys(source_columns - roles.kept, LeftOutReason.GROUPS)
    if time is not None:
        parts, source_columns = _read_row_option(time, "time", samples, tables)
        roles.time = _encode_times(parts)
        roles.left_out |= dict.fromkeys(source_columns - roles.kept, LeftOutReason.TIME)
    return roles


def is_name(value: object) -> bool:
    """Return whether an option names one column, rather than holding a value for each row."""
    return isinstance(value, str | int | np.integer) and not isinstance(value, bool)


def find_name(names: Sequence[Name], requested: Any, option: str, argument_names: str) -> Name:
    """Return the column that has this name, or else this position."""
    if is_name(requested):
        if requested in names:
            return names[names.index(requested)]
        if not isinstance(requested, str) and -len(names) <= requested < len(names):
            return names[int(requested)]
    fix = f"choose one of {format_list(names)}" if names else "slice a sparse matrix yourself"
    raise ValueError(
        f"{option}={format_repr(requested)} is not a column of {argument_names}; {fix}."
    )


def list_names(names: Any) -> list[Any]:
    """Return an option that is None, one name or several as a list."""
    if names is None:
        return []
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def _find_saved_index_columns(data: Any) -> list[Name]:
    """Return the columns in which an Arrow table holds the index of a pandas frame."""
    if not type(data).__module__.startswith("pyarrow") or not hasattr(data, "schema"):
        return []
    metadata = data.schema.pandas_metadata or {}
    return [name for name in metadata.get("index_columns", ()) if name in data.schema.names]


def _read_row_option(
    given: Any,
    option: str,
    samples: Sequence[RawInput],
    tables: Sequence[Mapping[Name, ColumnValues]],
) -> tuple[list[ColumnValues], set[Name]]:
    """Return an option's values in each sample, and the columns that hold them."""
    pairs = list(zip(samples, tables, strict=True))
    if is_name(given):
        names = [find_name(list(table), given, option, sample.argument) for sample, table in pairs]
        parts, source_columns = (
            [table[name] for table, name in zip(tables, names, strict=True)],
            {*names},
        )
    else:
        named = _read_option_values(given, option, samples)
        parts = [values for _, values in named]
        source_columns = {
            name
            for name in tables[0]
            if all(
                name in table and is_same_column(name, table[name], *each)
                for table, each in zip(tables, named, strict=True)
            )
        }
    for sample, values in zip(samples, parts, strict=True):
        sample_name = sample.argument if len(samples) > 1 else None
        check_readable(values, sample_name)
        if not isinstance(values, Factor) and values.ndim > 1:
            raise ValueError(f"{option} must be one value in each row, but holds vectors.")
        _check_no_missing(find_missing_rows(values), option, sample_name)
    return parts, source_columns


def _read_option_values(
    given: Any, option: str, samples: Sequence[RawInput]
) -> list[tuple[Name, ColumnValues]]:
    shapes = [get_shape(sample.source) for sample in samples]
    is_pair = isinstance(given, list | tuple) and len(given) == 2 and not np.isscalar(given[0])
    if len(samples) == 2 and not is_pair:
        name, column_values = RowAxis(shapes[0][0] + shapes[1][0], "x with y").read_column(
            given, option
        )
        sample_slices = slice(shapes[0][0]), slice(shapes[0][0], None)
        return [
            (name, column_values.take(h) if isinstance(column_values, Factor) else column_values[h])
            for h in sample_slices
        ]
    pairs = zip(given if len(samples) == 2 else [given], samples, strict=True)
    return [sample.row_axis.read_column(values, option) for values, sample in pairs]


def _encode_groups(parts: Sequence[ColumnValues]) -> Array:
    arrays = [part for part in parts if not isinstance(part, Factor)]
    if len(arrays) == len(parts) and len({array.dtype for array in arrays}) == 1:
        return encode_values(np.concatenate(arrays))[0]
    factor = concatenate_factors(map(as_factor, parts))
    if any(isinstance(level, str) for level in factor.levels):
        factor = factor.rename_levels([stringify_number(level) for level in factor.levels])
    return encode_values(factor)[0]


def read_times(parts: Sequence[ColumnValues]) -> NumericColumn:
    """Return the values of the option `time`, which must be numbers or dates."""
    uncategorised = [
        Factor(part.codes, part.levels) if isinstance(part, Factor) else part for part in parts
    ]
    numbers = unify_types(uncategorised, "time")
    if not isinstance(numbers, NumericColumn):
        first = as_factor(uncategorised[0]).levels[0]
        raise ValueError(
            f"time must hold numbers or dates, but holds {format_repr(first)}; convert it, as "
            "pandas.to_datetime does."
        )
    return numbers


def _encode_times(parts: Sequence[ColumnValues]) -> Array:
    numbers = read_times(parts)
    _check_no_missing(find_missing_rows(numbers.values), "time", None)
    return numbers.values.astype(np.float64) + float(numbers.origin)


def _check_no_missing(rows: Array, option: str, sample: str | None) -> None:
    if len(rows):
        rule = f"every row needs one ({len(rows):,} missing in all)"
        fix = "impute them or drop those rows"
        raise InvalidValueError(option, "a missing value", int(rows[0]), rule, fix, sample)
