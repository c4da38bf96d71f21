"""Parsing of the `costs` option, from any container to a matrix over the classes."""

import reprlib
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesfloor._encoding.class_names import match_class_names
from bayesfloor._encoding.row_axis import get_index
from bayesfloor._formatting.values import format_list
from bayesfloor._runtime import checks
from bayesfloor._runtime.arrays import Array

type Costs = Mapping[Any, float] | ArrayLike


def read_cost_matrix(
    costs: Any, classes: tuple[Hashable, ...], class_order: tuple[Hashable, ...]
) -> Array:
    """Return the cost of each true class (row) and predicted class (column), in `classes` order.

    Unlabelled costs follow `class_order`, the declared order of the categories, if there is one.
    """
    if get_index(costs) is not None and costs.ndim == 1:
        is_unlabelled = costs.index.tolist() == list(range(len(costs)))
        is_unlabelled &= not all(label in classes for label in costs.index)
        costs = costs.to_numpy() if is_unlabelled else costs.to_dict()
    if isinstance(costs, Mapping):
        matrix = _read_mapping(costs, classes)
    else:
        matrix = _read_array(costs, classes, class_order or classes)
    if not (np.isfinite(matrix).all() and matrix.min() >= 0):
        raise ValueError(
            f"costs must be finite and not negative, got {reprlib.repr(costs)}; to count a gain, "
            "add it to every cost."
        )
    return matrix


def find_class(label: Hashable, classes: tuple[Hashable, ...], option: str) -> int:
    """Return the code of the class that an option names."""
    if label not in classes:
        raise ValueError(f"{option} names {label!r}, but the classes are {format_list(classes)}.")
    return classes.index(label)


def _read_mapping(costs: Mapping[Any, float], classes: tuple[Hashable, ...]) -> Array:
    matrix = 1 - np.eye(len(classes))
    for key, cost in zip(costs, checks.check_numbers("costs", list(costs.values())), strict=True):
        if isinstance(key, tuple) and len(key) == 2 and key not in classes:
            matrix[*(find_class(label, classes, "costs") for label in key)] = cost
        else:
            code = find_class(key, classes, "costs")
            matrix[code, np.arange(len(classes)) != code] = cost
    return matrix


def _read_array(
    costs: Any, classes: tuple[Hashable, ...], class_order: tuple[Hashable, ...]
) -> Array:
    array = np.asarray(costs)
    values = checks.check_numbers("costs", array.ravel()).reshape(array.shape)
    if len(class_order) not in values.shape:  # a declared category that no row has is optional
        class_order = tuple(label for label in class_order if label in classes)
    size = len(class_order)
    if values.shape == (size,):
        values = (1 - np.eye(size)) * values[:, None]
    if values.shape != (size, size):
        raise ValueError(
            f"costs must map classes to the cost of missing them, or be a {size} x {size} matrix "
            f"with a row for each true class, got {reprlib.repr(costs)}."
        )
    column_names = getattr(costs, "column_names", getattr(costs, "columns", None))
    rows, columns = (
        None if names is None else _match_axis(list(names), class_order)
        for names in (get_index(costs), column_names)
    )
    # An unlabelled axis follows the other one.
    rows = rows or columns or list(range(size))
    present = [class_order.index(label) for label in classes]
    return np.asarray(values[np.ix_(rows, columns or rows)][np.ix_(present, present)])


def _match_axis(names: list[Hashable], class_order: tuple[Hashable, ...]) -> list[int] | None:
    if set(names) == set(class_order):
        return [names.index(label) for label in class_order]
    return match_class_names(names, class_order, "costs")
