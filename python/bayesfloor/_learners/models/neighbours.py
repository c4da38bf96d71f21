"""A distance-weighted vote of the nearest training rows, and ordinary kriging among them.

Local kriging is Gaussian-process regression on the neighbours alone. With many well-separated
classes it approaches a full kernel machine, at a cost that is linear in the rows.

scikit-learn's `KNeighborsClassifier` has no lower loss, and takes 2 to 9 times as long.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bayesfloor._learners.learner import Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._neighbours.index import NeighbourIndex
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._runtime.context import ExecutionContext

SERIAL_CONTEXT = ExecutionContext(n_jobs=1, progress=False)


def fit_neighbours(
    row_budgets: Sequence[int], train: Array, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield models with twice the neighbours at each level. Their score sets are vote, kriging."""
    for level in levels:
        rows = slice(row_budgets[level])
        neighbour_count = min(PARAMETERS.base_neighbour_count << level, len(train[rows]))
        index = NeighbourIndex(train[rows], SERIAL_CONTEXT)
        yield partial(_predict_scores, train[rows], response[rows], index, neighbour_count)


def _predict_scores(
    train: Array, response: Response, index: NeighbourIndex, neighbour_count: int, test: Array
) -> list[Array]:
    neighbours, _ = index.find_nearest(test, neighbour_count, SERIAL_CONTEXT)
    blocks = split_into_blocks(len(test), neighbour_count * max(neighbour_count, train.shape[1]))
    weight_sets = np.hstack(
        [_compute_weights(train[neighbours[block]] - test[block, None]) for block in blocks]
    )
    if not isinstance(response, ClassResponse):
        return list(np.vecdot(weight_sets, response.values[neighbours])[:, None])
    codes = response.values[neighbours].astype(np.intp)
    flat_indices = (codes * len(test) + np.arange(len(test))[:, None]).ravel()
    vote, kriged = (
        np.bincount(flat_indices, weights.ravel(), response.output_count * len(test))
        .reshape(response.output_count, -1)
        .astype(np.float32)
        for weights in weight_sets
    )
    priors = response.class_priors[:, None]
    vote_scores = np.log(vote / priors + 1 / neighbour_count)
    return [vote_scores, response.get_score_converter()(kriged - priors)]


def _compute_weights(offsets: Array) -> Array:
    """Return the vote's and kriging's weights, for offsets of shape (rows, neighbours, columns)."""
    # All distances and the bandwidth are squared.
    to_query = np.vecdot(offsets, offsets)
    pairwise = to_query[:, :, None] + to_query[:, None, :] - 2 * offsets @ offsets.mT
    spread = pairwise.mean(axis=(1, 2))[:, None] + 1e-3 * to_query[:, -1:]
    bandwidth = PARAMETERS.kriging_squared_bandwidth * spread + 1e-20
    nugget = PARAMETERS.kriging_nugget * np.eye(offsets.shape[1], dtype=np.float32)
    kernel = np.exp(-pairwise / bandwidth[:, None]) + nugget
    right_sides = np.stack([np.exp(-to_query / bandwidth), np.ones_like(to_query)], axis=2)
    # Ordinary kriging adds to the simple kriging weights a correction that makes their sum 1.
    simple, correction = np.moveaxis(np.linalg.solve(kernel, right_sides), 2, 0)
    deficit = 1 - simple.sum(axis=1, keepdims=True)
    kriging = simple + correction * deficit / correction.sum(axis=1)[:, None]
    vote = np.square((to_query[:, :1] + 1e-3 * bandwidth) / (to_query + 1e-3 * bandwidth))
    return np.array([vote / vote.sum(axis=1, keepdims=True), kriging])
