"""Gradient-boosted trees, from the Rust core.

`benches/boosters.py` compares it with the libraries. LightGBM, XGBoost and scikit-learn share a
thread pool or a thread count with the host process, and none is as fast on one thread.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bayesfloor._learners.binning import TreeFeatures, fit_bin_edges
from bayesfloor._learners.learner import Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.presets import Booster
from bayesfloor._learners.relevance import rank_columns
from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.request import RuntimeSettings, TreeOptions

SETTINGS = RuntimeSettings()
MAX_RANKED_ROWS = 20_000
MAX_LEAVES = 256

type _Trees = tuple[Array, Array]
"""The splits and the leaf values of the rounds of one budget level."""


def fit_boosting(
    booster: Booster, train: TreeFeatures, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield the same trees with more rounds at each level.

    The score sets are those of an earlier level, if `booster` converges, and of this one.
    """
    columns = np.arange(train.shape[1])
    if len(columns) > booster.max_columns:
        sample = train.bins[:MAX_RANKED_ROWS].astype(np.float32)
        columns = np.sort(rank_columns(sample, response[:MAX_RANKED_ROWS])[: booster.max_columns])
        train = train.take_columns(columns)
    targets, options = response.values.astype(np.float32), _make_options(booster, response)
    problem = _core.BoostingProblem(
        train.bins, train.is_categorical.tolist(), targets, response.output_count, SETTINGS
    )
    intercepts = _compute_intercepts(response)
    scores, stages, round_count = np.tile(intercepts.astype(np.float32), (len(targets), 1)), [], 0
    for level in range(levels[-1] + 1):
        added_count = booster.count_rounds(level) - round_count
        seed = booster.seed << 16 | level
        stages.append(problem.fit_trees(scores, options, added_count, seed, SETTINGS))
        round_count += added_count
        if level in levels:
            offset = 0.0 if isinstance(response, ClassResponse) else float(intercepts[0])
            reported = [max(level - lag, 0) for lag in ((2, 0) if booster.converges else (0,))]
            yield partial(
                _predict_scores, stages.copy(), reported, columns, offset, response.output_count
            )


def fit_boosting_on_numbers(
    booster: Booster, train: Array, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield the models of `fit_boosting`, for a matrix that has not been binned."""
    edges = fit_bin_edges(train)
    for model in fit_boosting(booster, TreeFeatures.from_numbers(train, edges), response, levels):
        yield partial(_bin_and_predict, model, edges)


def _bin_and_predict(model: Model, edges: Array, test: Array) -> list[Array]:
    return model(TreeFeatures.from_numbers(test, edges))


def _predict_scores(
    stages: list[_Trees],
    reported_levels: list[int],
    columns: Array,
    offset: float,
    output_count: int,
    test: TreeFeatures,
) -> list[Array]:
    bins = test.bins if len(columns) == test.shape[1] else test.bins.take(columns, axis=1)
    increments = [_core.predict_trees(bins, *trees, SETTINGS) for trees in stages]
    totals = np.cumsum(increments, axis=0)[reported_levels] + np.float32(offset)
    score_sets = totals.reshape(len(totals), len(bins), -1).mT
    if output_count == 2:
        score_sets = np.concatenate([np.zeros_like(score_sets), score_sets], axis=1)
    return list(score_sets)


def _compute_intercepts(response: Response) -> Array:
    """Return the null model's raw scores. Two classes have only the log-odds of the second."""
    if not isinstance(response, ClassResponse):
        return np.asarray(response.values.mean(keepdims=True))
    logs = np.log(response.class_priors)
    return np.asarray(np.diff(logs) if response.output_count == 2 else logs)


def _make_options(booster: Booster, response: Response) -> TreeOptions:
    row_count = len(response.values)
    leaf_count = booster.leaf_count * (row_count / PARAMETERS.reference_rows) ** (
        booster.leaf_count_exponent
    )
    # A weight is a row's second derivative, which for the null model is the response's variance.
    row_weight = 1.0
    if isinstance(response, ClassResponse):
        row_weight = float(np.mean(response.class_priors * (1 - response.class_priors)))
    min_leaf_rows = min(booster.min_leaf_rows, row_count / PARAMETERS.boosting_min_leaf_divisor)
    return TreeOptions(
        learning_rate=booster.learning_rate,
        leaf_count=int(np.clip(round(leaf_count), 2, MAX_LEAVES)),
        min_leaf_weight=row_weight * min_leaf_rows,
        l2_penalty=row_weight * booster.penalty_rows,
        row_fraction=booster.row_fraction,
        column_fraction=booster.column_fraction,
        threshold_count=booster.threshold_count,
    )
