"""Reading labels of any hashable type as a classification or a regression target."""

from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np

from bayesfloor._dataset.limits import MAX_CLASSES
from bayesfloor._dataset.target import ClassificationTarget, Target
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import ColumnValues, Factor, find_missing_rows
from bayesfloor._encoding.numbers import NumericColumn
from bayesfloor._encoding.numeric_target import is_numeric_target, make_regression_target
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._encoding.unify import unify_types
from bayesfloor._formatting.values import format_repr
from bayesfloor._runtime.arrays import Array

type TargetKind = Literal["classes", "numeric"] | None

_MAX_MAGNITUDE = 10**308


class MissingLabelError(InvalidValueError):
    """A row without a label."""


def read_target(values: ColumnValues, target: TargetKind, *, is_classical: bool) -> Target:
    """Return the labels as a classification or a regression target."""
    if target not in (None, "classes", "numeric"):
        raise ValueError(
            f"target must be 'classes', 'numeric' or None, but is {format_repr(target)}."
        )
    if not isinstance(values, Factor) and values.ndim > 1:
        raise ValueError("labels must be one value in each row, but holds vectors; pick one class.")
    _check_no_missing_labels(find_missing_rows(values))
    codes, classes, counts = encode_values(values)
    if len(classes) == 1 and target == "numeric":
        raise ValueError(
            f"labels is {format_repr(_to_python_scalar(classes[0]))} in every row; "
            "pass a target that varies."
        )
    if len(classes) == 1:
        raise ValueError(
            f"labels must hold at least two classes, but has only one class, "
            f"{format_repr(_to_python_scalar(classes[0]))}; include rows of another."
        )
    summary = f"{len(classes):,} distinct values in {len(codes):,} rows"
    if target is None and len(classes) > 2 and _is_numeric(values, classes, counts):
        if is_classical and any(isinstance(v, float | np.floating) and v % 1 for v in classes):
            raise ValueError(
                f"labels must be classes, but looks like a continuous target ({summary}); "
                "bin it into classes first, or make it categorical if each value is a class."
            )
        target = None if is_classical else "numeric"
    if target == "numeric":
        return make_regression_target(_read_numeric_values(values))
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"labels has {summary}, and the limit is {MAX_CLASSES:,} classes; "
            "if it is a continuous target, make it numeric or bin it into classes."
        )
    is_mostly_singletons = len(
        classes
    ) >= PARAMETERS.min_identifier_labels and 2 * np.count_nonzero(counts == 1) > len(codes)
    if is_mostly_singletons and target is None and not is_classical:
        raise ValueError(
            f"labels must be classes or numbers, but looks like an identifier or a continuous "
            f"target ({summary}); choose a column whose values repeat, or convert it to numbers."
        )
    names: tuple[Hashable, ...] = tuple(map(_to_python_scalar, classes))
    return ClassificationTarget(codes, names, counts.astype(np.int64, copy=False))


def encode_values(values: ColumnValues) -> tuple[Array, Any, Array]:
    """Return each row's code, the distinct values in sorted order, and their counts.

    Integers within a small range are coded by counting, and anything else by sorting.
    """
    if isinstance(values, Factor):
        factor = values.sort_levels()
        return factor.codes.astype(np.uint32), factor.levels, factor.count_levels()
    if values.dtype.kind in "biuf":
        minimum, maximum = values.min().item(), values.max().item()
        if minimum > -(2**31) and maximum < 2**31 and maximum - minimum <= len(values) + 1024:
            offsets = values.astype(np.intp, copy=False)
            if values.dtype.kind != "f" or (offsets == values).all():
                offsets = offsets - int(minimum) if minimum else offsets
                counts = np.bincount(offsets)
                present = np.flatnonzero(counts)
                if len(present) < len(counts):
                    offsets = (np.cumsum(counts > 0) - 1)[offsets]
                distinct = (present + int(minimum)).astype(values.dtype)
                return offsets.astype(np.uint32), distinct, counts[present]
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return codes.astype(np.uint32), distinct, counts


def _is_numeric(column_values: ColumnValues, classes: Any, counts: Array) -> bool:
    """Test only the numeric labels, so that text in a numeric target is reported as an error."""
    if not isinstance(column_values, Factor):
        return column_values.dtype.kind in "iuf" and is_numeric_target(classes, counts)
    numbers = [i for i, label in enumerate(classes) if isinstance(label, Real | Decimal)]
    if column_values.categorical or 2 * len(numbers) <= len(classes):
        return False
    numbers.sort(key=classes.__getitem__)
    values = [min(max(classes[i], -_MAX_MAGNITUDE), _MAX_MAGNITUDE) for i in numbers]
    return is_numeric_target(np.array(values, np.float64), counts[numbers])


def _read_numeric_values(values: ColumnValues) -> Array:
    numbers = unify_types(
        [Factor(values.codes, values.levels) if isinstance(values, Factor) else values], "labels"
    )
    if not isinstance(numbers, NumericColumn) or numbers.unit == "date":
        first = values.levels[0] if isinstance(values, Factor) else values[0]
        raise ValueError(
            f"labels must be numbers to be a numeric target, but holds {format_repr(first)}; "
            "convert it, or read it as classes."
        )
    _check_no_missing_labels(find_missing_rows(numbers.values), "drop those rows")
    return numbers.values.astype(np.float64) + float(numbers.origin)


def _to_python_scalar(level: Any) -> Any:
    return level.item() if isinstance(level, np.generic) and level.dtype.kind not in "mM" else level


def _check_no_missing_labels(
    rows: Array, fix: str = "drop those rows, or give them a class of their own"
) -> None:
    if len(rows):
        raise MissingLabelError(
            "labels",
            "a missing value",
            int(rows[0]),
            f"every row needs a label ({len(rows):,} missing in all)",
            fix,
        )
