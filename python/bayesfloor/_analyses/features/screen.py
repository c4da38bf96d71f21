"""A cheap screen of every column and pair, so that only a few dozen need a neighbour search.

The target's residuals on the selected columns are correlated with every basis function, and with
every product of two.
"""

import numpy as np

from bayesfloor._analyses.features.basis import MAX_BASIS_SIZE, CosineBasis, Subset
from bayesfloor._analyses.features.parameters import PARAMETERS
from bayesfloor._runtime import threads
from bayesfloor._runtime.arrays import Array, split_into_blocks

MAX_PAIRED_FEATURES = 4096
MAX_PAIRED_CONTRASTS = 3
MAX_MULTIPLICATIONS_PER_CONTRAST = 30_000_000_000


def shortlist_columns(basis: CosineBasis, selected: Subset) -> list[int]:
    """Return the highest-scoring columns that are not in `selected`, the best first."""
    with threads.limit_blas_threads():
        scores = basis.reduce_by_column(_score_features(basis, basis.compute_contrasts(selected)))
    count = PARAMETERS.candidate_count
    ranked = np.argsort(-scores, kind="stable")[: count + len(selected)].tolist()
    return [column for column in ranked if column not in selected][:count]


def shortlist_pairs(basis: CosineBasis, selected: Subset) -> list[Subset]:
    """Return the unselected columns of the highest-scoring pairs. A pair may have one selected."""
    is_selected = np.isin(basis.column_indices, selected)
    with threads.limit_blas_threads():
        contrasts = basis.compute_contrasts(selected)
        ranked = np.lexsort((-_score_features(basis, contrasts), ~is_selected))
        features = ranked[:MAX_PAIRED_FEATURES]
        scores = _score_feature_pairs(basis, features, contrasts[:, :MAX_PAIRED_CONTRASTS])
    columns, is_selected = basis.column_indices[features], is_selected[features]
    scores[(columns[:, None] == columns) | (is_selected[:, None] & is_selected)] = 0
    shortlist: list[Subset] = []
    while len(shortlist) < PARAMETERS.candidate_count and (maxima := scores.max(axis=1)).max() > 0:
        best_feature = int(maxima.argmax())
        pair = int(columns[best_feature]), int(columns[scores[best_feature].argmax()])
        left, right = (np.flatnonzero(columns == column) for column in pair)
        scores[np.ix_(left, right)] = scores[np.ix_(right, left)] = 0
        shortlist.append(tuple(column for column in pair if column not in selected))
    return list(dict.fromkeys(shortlist))


def _score_features(basis: CosineBasis, contrasts: Array) -> Array:
    """Return each feature's score. A fourth power lets one strong frequency outweigh the noise."""
    feature_count, order, row_count = basis.functions.shape
    products = (basis.functions.reshape(-1, row_count) @ contrasts).reshape(
        feature_count, order, -1
    )
    return np.asarray(np.square(np.square(products).sum(axis=2)).sum(axis=1))


def _score_feature_pairs(basis: CosineBasis, features: Array, contrasts: Array) -> Array:
    """Return a square matrix that has each pair's score on at least one side of the diagonal."""
    count = len(features)
    max_order = max(MAX_BASIS_SIZE // count, 1)
    max_rows = MAX_MULTIPLICATIONS_PER_CONTRAST // (count * max_order) ** 2
    functions = basis.functions[features, :max_order, :max_rows]
    _, order, row_count = functions.shape
    scores = np.zeros((count, count), np.float32)
    for block in split_into_blocks(count, count * order * order):
        others = functions[block.start :].reshape(-1, row_count)
        for contrast in contrasts[:row_count].T:
            products = (functions[block] * contrast).reshape(-1, row_count) @ others.T
            powers = np.square(np.square(products)).reshape(-1, order, count - block.start, order)
            scores[block, block.start :] += powers.sum(axis=(1, 3))
    return scores
