"""Conversion of a column's parts, one from each sample, to a common type."""

from collections.abc import Sequence

import numpy as np

from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import (
    ColumnValues,
    Factor,
    as_factor,
    concatenate_factors,
    find_missing_rows,
    stringify_number,
)
from bayesfloor._encoding.numbers import (
    NumericColumn,
    concatenate_floats,
    convert_to_numbers,
    get_unit,
)
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._encoding.parsing import has_duplicate_numerals, parse_factor
from bayesfloor._encoding.precision import reconcile_precision
from bayesfloor._runtime.arrays import Array


def unify_types(parts: Sequence[ColumnValues], subject: str) -> NumericColumn | Factor | Array:
    """Concatenate the parts as numbers, as a factor, or as a matrix of vectors."""
    if len(parts) == 2:
        parts = [_cast_if_empty(parts[0], parts[1]), _cast_if_empty(parts[1], parts[0])]
    factors = [part for part in parts if isinstance(part, Factor)]
    if len(factors) == len(parts):
        parsed = _parse_factors(factors, subject)
    else:
        parsed = _parse_mixed_parts(parts, subject)
    if isinstance(parsed, Factor):
        return _stringify_numeric_levels(parsed)
    if len(parsed) == 2 and all(part.dtype.kind in "iuf" for part in parsed):
        parsed = list(reconcile_precision(*parsed))
    return concatenate_floats(parsed) if parsed[0].ndim > 1 else convert_to_numbers(parsed, subject)


def _parse_factors(factors: list[Factor], subject: str) -> Factor | list[Array]:
    factor = factors[0] if len(factors) == 1 else concatenate_factors(factors)
    if factor.categorical:
        return factor
    values = parse_factor(factor, subject)
    may_be_codes = len(factor.levels) <= PARAMETERS.max_numeric_codes
    if isinstance(values, Factor) or (
        may_be_codes and any(has_duplicate_numerals(f.levels) for f in factors)
    ):
        return factor
    return np.split(values, [len(factors[0])] if len(factors) > 1 else [])


def _parse_mixed_parts(parts: Sequence[ColumnValues], subject: str) -> Factor | list[Array]:
    parsed: list[ColumnValues] = []
    for part in parts:
        try:
            parsed.append(parse_factor(part, subject) if isinstance(part, Factor) else part)
        except InvalidValueError as error:
            error.row += sum(map(len, parsed))
            raise
    units = ["text" if isinstance(values, Factor) else get_unit(values) for values in parsed]
    if set(units) == {"text", "number"}:
        # A column of 1, 2 and "more" arrives as numbers from a sample that has no "more".
        factors = [as_factor(values) for values in parsed]
        first, second = ({*map(stringify_number, factor.levels)} - {None} for factor in factors)
        if first & second:
            return _parse_factors(factors, subject)
    if units[0] != units[-1]:
        raise TypeError(
            f"{subject} must be of one type in both samples, but is {units[0]} in the first and "
            f"{units[1]} in the second; convert one, or make it categorical in both."
        )
    return [values for values in parsed if not isinstance(values, Factor)]


def _stringify_numeric_levels(factor: Factor) -> Factor:
    """Make 7 and "7" one category."""
    if str not in (types := set(map(type, factor.levels))) or types <= {str, type(None)}:
        return factor
    return factor.rename_levels([stringify_number(level) for level in factor.levels])


def _cast_if_empty(part: ColumnValues, other: ColumnValues) -> ColumnValues:
    """Give a part that has no values, and so no type of its own, the type of the other."""
    if len(find_missing_rows(part)) < len(part):
        return part
    if isinstance(other, Factor):
        return Factor(np.zeros(len(part), np.intp), [None])
    if other.dtype.kind in "mM":
        return np.full(len(part), "NaT", other.dtype)
    return np.full(len(part), np.nan)
