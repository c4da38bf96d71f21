"""Each column's distribution given the other columns, and which pairs of columns changed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._runtime.arrays import Array


class Relation(NamedTuple):
    """Two columns whose association changed, with their rank correlation in each sample."""

    column: Name
    other: Name
    before: float
    after: float


def find_source_columns(table: EncodedTable) -> Array:
    """Return, for each feature, the index in `table.columns` of the column that it encodes."""
    source_columns = np.zeros(table.values.shape[1], np.intp)
    for index, column in enumerate(table.columns):
        source_columns[column.span] = index
    return source_columns


def compute_conditional_scores(
    normal_scores: Array, source_columns: Array
) -> Iterator[tuple[Array, Array]]:
    """Regress each column on all the others, and yield two arrays of scores with their columns.

    The first is the log-ratio of a value's marginal density to its conditional density, under a
    Gaussian model. The second is the residual, for the features that the others predict well.
    """
    centred = normal_scores - normal_scores.mean(axis=0)
    covariance = (centred.T @ centred).astype(float) / len(centred)
    scale = 1 / np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
    ridge = PARAMETERS.ridge_penalty * np.eye(len(scale))
    correlation = covariance * np.outer(scale, scale) + ridge
    precision = np.linalg.inv(correlation)
    is_same_column = source_columns[:, None] == source_columns
    marginal_whitening = _compute_inverse_sqrt(correlation * is_same_column)
    conditional_whitening = precision @ _compute_inverse_sqrt(precision * is_same_column)
    residuals = centred @ (scale[:, None] * conditional_whitening).astype(np.float32)
    centred = centred @ (scale[:, None] * marginal_whitening).astype(np.float32)

    columns = np.unique(source_columns)
    log_ratios = np.square(residuals) - np.square(centred)
    yield np.arcsinh(log_ratios @ (source_columns[:, None] == columns).astype(np.float32)), columns

    r_squared = 1 - (marginal_whitening @ marginal_whitening).diagonal() / precision.diagonal()
    is_predictable = r_squared >= PARAMETERS.min_r_squared
    yield residuals[:, is_predictable], source_columns[is_predictable]


def attribute_changes(
    data: Dataset, normal_scores: Array, marginal: Array, conditional: Array, critical_value: float
) -> tuple[Array, tuple[Relation, ...]]:
    """Return each column's score, and the changed relations that no marginal change explains.

    `marginal` and `conditional` hold each column's largest absolute z-score of that type.
    """
    scores, relations = marginal.copy(), []
    if conditional.max() <= critical_value:
        return scores, ()
    source_columns = find_source_columns(data.table)
    names = [column.name for column in data.table.columns]
    before, after = (
        _compute_correlations(normal_scores[data.target.strata == sample]) for sample in (0, 1)
    )
    # The z-score of the change in Fisher's transform. If none changed, the strongest pair is first.
    standard_error = math.sqrt(np.sum(1 / data.target.stratum_sizes))
    pair_scores = np.abs(np.arctanh(before) - np.arctanh(after)) / standard_error
    pair_scores += np.abs(before + after)
    has_marginal_change = marginal > critical_value
    is_explained = (
        np.abs(before[:, has_marginal_change[source_columns]]).max(axis=1, initial=0)
        > PARAMETERS.min_explaining_correlation
    )
    significant_count = np.count_nonzero(conditional > critical_value)
    for column in np.argsort(-conditional, kind="stable")[:significant_count]:
        in_column = source_columns == column
        is_candidate = np.outer(in_column, ~in_column)
        i, j = np.unravel_index(np.argmax(np.where(is_candidate, pair_scores, -1)), before.shape)
        other = source_columns[j]
        # A marginal change alters the relations of many columns, so it also explains lower scores.
        if has_marginal_change[[column, other]].any() or is_explained[in_column].any():
            break
        if scores[other] <= critical_value:
            relations.append(
                Relation(names[column], names[other], float(before[i, j]), float(after[i, j]))
            )
        scores[column] = conditional[column]
    return scores, tuple(relations)


def _compute_inverse_sqrt(matrix: Array) -> Array:
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    return np.asarray(eigenvectors / np.sqrt(eigenvalues) @ eigenvectors.T)


def _compute_correlations(scores: Array) -> Array:
    """Return the correlation matrix, clipped so that Fisher's transform is finite."""
    centred = scores - scores.mean(axis=0, dtype=float)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    return np.asarray(np.clip(centred.T @ centred, -0.9999, 0.9999))
