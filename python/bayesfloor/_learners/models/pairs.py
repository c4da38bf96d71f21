"""Detection of pairwise interactions in the residuals, and learners restricted to those pairs.

Each column is expanded in a cosine basis of its ranks. Under the null hypothesis, the standardised
correlations of the residuals with the products of two columns' basis functions are standard normal,
so their sum of squares is chi-squared.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from bayesfloor._learners.learner import FitFunction, Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.relevance import rank_columns
from bayesfloor._learners.response import Response
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.basis import compute_cosine_basis

MAX_BASIS_SIZE = 384
MAX_COLUMNS = 1024
MAX_ROWS = 4000
MAX_PAIRS = 10


def find_significant_pairs(values: Array, response: Response, residuals: Array) -> Array:
    """Return the column indices, of shape (pairs, 2), of the interactions in `residuals`."""
    pairs, count = _rank_pairs(values, response, residuals, PARAMETERS.pair_significance_level)
    return pairs[:count]


def _rank_pairs(
    values: Array, response: Response, residuals: Array, significance_level: float
) -> tuple[Array, int]:
    """Return the strongest pairs in descending order, and how many of them are significant.

    `significance_level` is the family-wise error rate.
    """
    values, response, residuals = values[:MAX_ROWS], response[:MAX_ROWS], residuals[:MAX_ROWS]
    columns = np.arange(values.shape[1])
    if len(columns) > MAX_COLUMNS:
        columns = rank_columns(values, response)[:MAX_COLUMNS]
    column_count = len(columns)
    order = int(np.clip(MAX_BASIS_SIZE // column_count, 1, PARAMETERS.pair_max_frequencies))
    basis_size = column_count * order
    basis = compute_cosine_basis(values[:, columns], order).reshape(basis_size, -1)
    nonzero = np.flatnonzero(basis.any(axis=1))
    basis = basis[nonzero]
    weighted_squares = np.square(basis * np.sqrt(np.abs(residuals)))
    variances = weighted_squares @ weighted_squares.T
    squared_z_scores = np.square((basis * residuals) @ basis.T) / (variances + 1e-9)

    def sum_nested_bases(terms: Array) -> Array:
        """Sum `terms` over the first k basis functions of both columns, for each pair and k."""
        padded = np.zeros((basis_size, basis_size), terms.dtype)
        padded[np.ix_(nonzero, nonzero)] = terms
        by_pair = padded.reshape(column_count, order, column_count, order).transpose(1, 3, 0, 2)
        return np.asarray(by_pair.cumsum(axis=0).cumsum(axis=1).diagonal())

    degrees_of_freedom = sum_nested_bases((variances > 1e-6).astype(np.int16))
    possible_degrees = np.arange(order**2 + 1).clip(1)
    test_count = column_count * column_count * order / 2
    min_explained = PARAMETERS.pair_min_explained_variance * len(values) * response.variance
    critical_values = np.maximum(
        chdtri(possible_degrees, significance_level / test_count),
        possible_degrees + min_explained / (residuals.var() + 1e-12),
    )
    nested_ratios = sum_nested_bases(squared_z_scores) / critical_values[degrees_of_freedom]
    ratios = np.triu(nested_ratios.max(axis=2), 1).ravel()
    candidates = np.flatnonzero(ratios > PARAMETERS.pair_min_critical_fraction)
    strongest = candidates[np.argsort(-ratios[candidates], kind="stable")[:MAX_PAIRS]]
    pairs = columns[np.column_stack(np.divmod(strongest, column_count))]
    return pairs, int(np.count_nonzero(ratios[strongest] > 1))


def fit_on_pairs(
    fit: FitFunction, train: Array, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield the models of `fit` on the significant pairs. The last column holds the residuals."""
    level = PARAMETERS.pair_fit_significance_level
    ranked, count = _rank_pairs(train[:, :-1], response, train[:, -1], level)
    pairs, max_columns = ranked[:count], PARAMETERS.pair_max_fully_crossed_columns
    columns = set(pairs.ravel().tolist())
    # Where many pairs share an interaction, each is weak, and the test misses about half of them.
    for pair in ranked[count : 2 * count - 1].tolist():
        if len(columns) < max_columns and not columns.isdisjoint(pair):
            columns.update(pair)
    if len(columns) <= max_columns:
        pairs = np.array(list(combinations(sorted(columns), 2)) or [(0, 0)])
    for model in fit(_make_pair_features(pairs, train), response, levels):
        yield partial(_predict_scores, model, pairs)


def _predict_scores(model: Model, pairs: Array, test: Array) -> list[Array]:
    return model(_make_pair_features(pairs, test))


def _make_pair_features(pairs: Array, values: Array) -> Array:
    """Return the pairs' columns, with the difference, sum and product that trees cannot form."""
    left, right = values[:, pairs[:, 0]], values[:, pairs[:, 1]]
    return np.hstack([values[:, np.unique(pairs)], left - right, left + right, left * right])
