"""Columns that alone nearly determine the class."""

import math

import numpy as np

from bayesfloor._analyses.parameters import PARAMETERS
from bayesfloor._dataset.columns import Name
from bayesfloor._model.fitting import FittedModel
from bayesfloor._model.risk_bounds import bound_error_rate
from bayesfloor._runtime.arrays import Array

MAX_EXAMINED_ROWS = 20_000


def find_leaking_columns(model: FittedModel) -> tuple[Name, ...]:
    """Return the columns in which a row's nearest neighbour is nearly always of its class."""
    data, risk, tolerance = model.distinct, model.risk, PARAMETERS.max_leak_error_fraction
    if not risk.class_count or bound_error_rate(risk).upper > tolerance * risk.null_error:
        return ()
    rows = slice(None, None, math.ceil(data.row_count / MAX_EXAMINED_ROWS))
    values, codes = data.table.values[rows], data.target.strata[rows].astype(np.intp)
    null_count = len(codes) - np.square(np.bincount(codes)).sum() / len(codes)
    # Each column's features are projected onto one line. Small weights keep huge values finite.
    width = values.shape[1]
    weights = np.random.default_rng(0).uniform(0.5, 1, (width,)) / width
    return tuple(
        column.name
        for column in data.table.columns
        if column.used
        and _count_cross_edges(values[:, column.span] @ weights[column.span], codes)
        <= tolerance * null_count
    )


def _count_cross_edges(values: Array, codes: Array) -> float:
    """Return the expected number of rows whose neighbour along `values` is of another class."""
    from scipy.sparse import csr_array

    _, value_index, tie_sizes = np.unique(values, return_inverse=True, return_counts=True)
    fractions = csr_array((1 / tie_sizes[value_index], (value_index, codes)))
    within_ties = len(codes) - tie_sizes @ (fractions * fractions).sum(axis=1)
    # A row with a unique value is compared with the next value.
    has_unique_value = np.minimum(tie_sizes[:-1], tie_sizes[1:]) == 1
    between_values = has_unique_value @ (1 - (fractions[:-1] * fractions[1:]).sum(axis=1))
    # Even perfectly separated classes meet at one boundary each.
    return float(within_ties + max(between_values - codes.max(), 0))
