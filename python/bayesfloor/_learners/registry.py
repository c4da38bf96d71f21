"""The default learners, and the tables that each applies to.

To add a learner:

1. Write its `FitFunction` (see `learner`) in a module of `models`, with its constants in
   `parameters`. If its only budget is rows, a function that returns one `Model` is enough.
2. Yield it from `_list_iterative_learners`, or in the second case from `_list_simple_learners`.
   The order is by increasing cost, since selection drops the last learners first.
3. Test it in tests/learners/test_base_models.py, and add it to the table in docs/method.md.

Selection, cross-fitting and stacking need no change.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayesfloor._learners.features import FeatureViews
from bayesfloor._learners.learner import Learner, Model
from bayesfloor._learners.models import (
    bagging,
    boosting,
    crosses,
    deep_network,
    discriminant,
    kernel,
    linear,
    mixture,
    naive_bayes,
    neighbours,
    network,
    pairs,
    screened,
    sparse,
    target_encoding,
    transformed,
)
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.presets import FAST_BOOSTER, Booster, Preset
from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._runtime.arrays import Array

# Limits on time and memory. Boosting stores a value for each class in each leaf, and a quadratic
# discriminant a covariance matrix for each class.
MAX_CLASSES = 250
MAX_BOOSTING_CLASSES = 30
MAX_NEIGHBOUR_VALUES = 2_000_000
MAX_NETWORK_ROWS = 100_000
MAX_NETWORK_LEVELS = 6
MAX_KERNEL_LEVELS = 4
MAX_COVARIANCE_VALUES = 200_000
MAX_SPARSE_COEFFICIENTS = 25_000_000
MAX_NAIVE_BAYES_COLUMNS = 200
MAX_MIXTURE_COLUMNS = 32


def list_default_learners(views: FeatureViews, response: Response, preset: Preset) -> list[Learner]:
    """Return the learners that apply to the table, in order of increasing cost."""
    learners = [
        *_list_simple_learners(views, response),
        *_list_iterative_learners(views, response, preset),
    ]
    if preset.transformed and (transform := transformed.find_log_transform(response)):
        learners += [
            learner._replace(
                name=f"{learner.name} of the logarithm",
                fit=partial(transformed.fit_transformed, transform, learner.fit),
                extrapolates=True,
            )
            for learner in learners
            if learner.name in preset.transformed
        ]
    return sorted(learners, key=lambda learner: learner.cost_growth is not None)


def list_pair_learners(views: FeatureViews, response: Response, preset: Preset) -> list[Learner]:
    """Return the learners of the pairwise interactions that remain in the view `paired`."""
    (row_count, column_count), output_count = views.scaled.shape, response.output_count
    learners = []
    if output_count <= MAX_CLASSES:
        budgets = _compute_kernel_budgets(row_count, output_count)
        fit = partial(pairs.fit_on_pairs, kernel.fit_kernel_ridge)
        learners.append(Learner("paired kernel", fit, "paired", budgets))
    if output_count <= MAX_BOOSTING_CLASSES:
        budgets = _compute_boosting_budgets(FAST_BOOSTER, column_count, output_count, preset)
        fit = partial(pairs.fit_on_pairs, partial(boosting.fit_boosting_on_numbers, FAST_BOOSTER))
        learners.append(Learner("paired boosting", fit, "paired", budgets))
    return learners


def _list_simple_learners(views: FeatureViews, response: Response) -> Iterator[Learner]:
    """Yield the cheap learners, whose only budget is the number of training rows."""
    (row_count, column_count), reduced_count = views.scaled.shape, views.reduced.shape[1]
    output_count = response.output_count
    first, *others = _compute_quadrupling_budgets(PARAMETERS.simple_base_rows, output_count)
    max_budget = PARAMETERS.simple_max_row_ratio * row_count
    default_budgets = [first, *(budget for budget in others if budget < max_budget)]

    def make_learner(
        name: str,
        fit_model: Callable[[Array, Any], Model],
        view: str,
        budgets: list[int] = default_budgets,
    ) -> Learner:
        fit = partial(_fit_on_prefixes, fit_model, budgets)
        return Learner(name, fit, view, budgets, PARAMETERS.simple_cost)

    if isinstance(response, ClassResponse):
        yield make_learner("linear discriminant", discriminant.fit_lda, "reduced")
        if output_count * reduced_count**2 <= MAX_COVARIANCE_VALUES:
            yield make_learner("quadratic discriminant", discriminant.fit_qda, "reduced")
        if output_count > MAX_CLASSES:
            return
        if column_count <= MAX_NAIVE_BAYES_COLUMNS:
            yield make_learner("naive Bayes", naive_bayes.fit_naive_bayes, "scaled")
        min_rows = PARAMETERS.logistic_min_rows_per_column * column_count
        if row_count >= min_rows and column_count == reduced_count:
            yield make_learner("logistic", linear.fit_logistic, "scaled")
    else:
        yield make_learner("ridge", linear.fit_ridge, "reduced")
    if column_count >= PARAMETERS.screened_min_columns:
        yield make_learner("screened", screened.fit_screened, "scaled")
    if views.category_codes.size:
        fit_model = target_encoding.fit_target_encoding
        yield make_learner("target encoding", fit_model, "category_codes", [row_count])


def _list_iterative_learners(
    views: FeatureViews, response: Response, preset: Preset
) -> Iterator[Learner]:
    """Yield the learners whose capacity grows with the budget level."""
    (row_count, reduced_count), output_count = views.reduced.shape, response.output_count

    if (
        isinstance(response, ClassResponse)
        and row_count >= PARAMETERS.mixture_min_rows_per_class * output_count
        and reduced_count <= MAX_MIXTURE_COLUMNS
    ):
        budgets = [PARAMETERS.simple_base_rows] * 3
        yield Learner("mixture", mixture.fit_mixture, "reduced", budgets, PARAMETERS.moderate_cost)

    if views.sparse is not None and output_count * views.sparse.shape[1] <= MAX_SPARSE_COEFFICIENTS:
        budgets = [MAX_SPARSE_COEFFICIENTS // output_count] * 2
        yield Learner("sparse", sparse.fit_sparse_linear, "sparse", budgets)

    if output_count <= min(
        MAX_BOOSTING_CLASSES, row_count // PARAMETERS.boosting_min_rows_per_class
    ):
        yield from (_make_booster(each, views, output_count, preset) for each in preset.boosters)

    if output_count <= MAX_CLASSES:
        budgets = _compute_kernel_budgets(row_count, output_count)
        yield Learner("kernel", kernel.fit_kernel_ridge, "reduced", budgets, is_budget_limited=True)

    budgets = _compute_neighbour_budgets(reduced_count, output_count)
    yield Learner("neighbours", partial(neighbours.fit_neighbours, budgets), "reduced", budgets)

    if row_count >= PARAMETERS.network_min_rows and output_count <= MAX_CLASSES:
        cost = PARAMETERS.network_break_even_rows / row_count
        yield Learner(
            "network",
            network.fit_network,
            "reduced",
            [MAX_NETWORK_ROWS] * MAX_NETWORK_LEVELS,
            relative_cost=float(np.clip(cost, PARAMETERS.moderate_cost, 1)),
            min_budget_level=PARAMETERS.network_min_budget_level,
            is_budget_limited=True,
        )
        if preset.deep_network_count:
            seeds = range(preset.deep_network_count)
            fits = [partial(deep_network.fit_deep_network, seed) for seed in seeds]
            yield Learner(
                "deep network",
                partial(bagging.fit_bagged, fits),
                "reduced",
                [MAX_NETWORK_ROWS] * PARAMETERS.deep_level_count,
                relative_cost=PARAMETERS.deep_cost,
                is_budget_limited=True,
                cost_growth=PARAMETERS.deep_step_growth,
            )


def _make_booster(
    booster: Booster, views: FeatureViews, output_count: int, preset: Preset
) -> Learner:
    has_crosses = booster.uses_crosses and views.factored.factors is not None
    return Learner(
        booster.name,
        partial(crosses.fit_crossed_boosting if has_crosses else boosting.fit_boosting, booster),
        "factored" if has_crosses else "binned",
        _compute_boosting_budgets(booster, views.binned.shape[1], output_count, preset),
        relative_cost=booster.relative_cost,
        cost_growth=booster.growth if booster.converges else None,
    )


def _compute_quadrupling_budgets(base_rows: int, output_count: int) -> list[int]:
    base_rows = max(base_rows, PARAMETERS.min_budget_rows_per_class * output_count)
    return [base_rows * 4**level for level in range(3)]


def _compute_neighbour_budgets(column_count: int, output_count: int) -> list[int]:
    min_rows = PARAMETERS.min_budget_rows_per_class * output_count
    max_rows = max(MAX_NEIGHBOUR_VALUES // column_count, min_rows)
    budgets = _compute_quadrupling_budgets(PARAMETERS.neighbour_base_rows, output_count)
    return [min(budget, max_rows) for budget in budgets]


def _compute_kernel_budgets(row_count: int, output_count: int) -> list[int]:
    """Return the row budgets, up to the level whose landmarks are a quarter of `row_count`."""
    levels = range(MAX_KERNEL_LEVELS)
    first, *others = (kernel.compute_row_budget(level, output_count) for level in levels)
    max_budget = PARAMETERS.kernel_rows_per_landmark * row_count / 4
    return [first, *(budget for budget in others if budget < max_budget)]


def _compute_boosting_budgets(
    booster: Booster, column_count: int, output_count: int, preset: Preset
) -> list[int]:
    values_per_row = min(column_count, booster.max_columns) + output_count
    return [preset.max_boosting_values // values_per_row] * booster.level_count


def _fit_on_prefixes(
    fit_model: Callable[[Array, Any], Model],
    row_budgets: Sequence[int],
    train: Array,
    response: Response,
    levels: Sequence[int],
) -> Iterator[Model]:
    """Yield, for each level, a model of the first ``row_budgets[level]`` rows."""
    for level in levels:
        yield fit_model(train[: row_budgets[level]], response[: row_budgets[level]])
