"""The divergence and the Bayes error of every pair of classes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._estimation.divergence import ValidationLoss
from bayesfloor._model.excess_risk import estimate_excess_risk
from bayesfloor._model.fitting import FitOptions, FittedModel, fit_model
from bayesfloor._model.risk_bounds import bound_error_rate
from bayesfloor._model.risk_estimates import RiskEstimates, estimate_implied_divergence
from bayesfloor._neighbours.batches import map_searches
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._stats.predictions import OutOfFoldPredictions


class PairwiseFigures(NamedTuple):
    """Symmetric arrays of shape (classes, classes)."""

    divergence: Array
    standard_error: Array
    estimate: Array
    lower: Array
    upper: Array


def compare_pairs_of_model(model: FittedModel) -> PairwiseFigures:
    """Read every pair from one fit, which must have two classes or use the learners."""
    if model.risk.class_count == 2:
        return _fill_diagonal(np.multiply.outer(_get_figures(model.risk), np.ones((2, 2))))
    return _fill_diagonal(_get_figures(_estimate_pairwise_risk(model)))


def compare_pairs_by_graph(data: Dataset, options: FitOptions) -> PairwiseFigures:
    """Build one graph for each pair of classes. `data` must have no duplicates."""
    counts = data.target.stratum_sizes
    class_rows = np.split(np.argsort(data.target.strata, kind="stable"), np.cumsum(counts)[:-1])

    def fit_pair(pair: Array, context: ExecutionContext) -> Array:
        subset = take_rows(data, np.concatenate([class_rows[code] for code in pair]))
        return _get_figures(fit_model(subset, replace(options, context=context)).risk)

    pairs = list(np.column_stack(np.triu_indices(len(counts), 1)))
    max_shape = int(np.sort(counts)[-2:].sum()), data.table.values.shape[1]
    results = map_searches(fit_pair, pairs, options.context, max_shape)
    figures = np.empty((len(PairwiseFigures._fields), len(counts), len(counts)))
    with options.context.create_progress_bar("comparing classes") as report_progress:
        for done_count, ((i, j), result) in enumerate(zip(pairs, results, strict=True), start=1):
            figures[:, i, j] = figures[:, j, i] = result
            report_progress(done_count / len(pairs))
    return _fill_diagonal(figures)


def _get_figures(risk: RiskEstimates) -> Array:
    graph, bounds = risk.graph_divergence, bound_error_rate(risk)
    figures = graph.divergence, graph.standard_error, bounds.estimate, bounds.lower, bounds.upper
    return np.array(figures)


def _fill_diagonal(figures: Array) -> PairwiseFigures:
    """Compare each class with itself: a divergence of 0 and an error of 0.5."""
    diagonal = np.arange(figures.shape[1])
    figures[:, diagonal, diagonal] = np.array([0, 0, 0.5, 0.5, 0.5])[:, None]
    return PairwiseFigures(*figures)


def _estimate_pairwise_risk(model: FittedModel) -> RiskEstimates:
    """Measure each pair by the odds that the predictions give between its two classes."""
    ensemble, half_size = model.ensemble, model.half_size_predictions
    assert ensemble is not None
    assert ensemble.class_priors is not None
    assert half_size is not None
    full_size, priors = ensemble.out_of_fold, ensemble.class_priors
    pair_priors = priors[:, None] / (priors[:, None] + priors)

    def average_by_pair(losses: Array, targets: Array = full_size.targets) -> Array:
        """Average each row's loss against each other class over the rows of both classes."""
        order, counts = np.argsort(targets), np.bincount(targets)
        present = np.flatnonzero(counts)
        sums = np.add.reduceat(losses[order], (np.cumsum(counts) - counts)[present])
        means = np.zeros_like(pair_priors)
        means[present] = sums / counts[present, None]
        return np.asarray(pair_priors * means + (pair_priors * means).T)

    weights, counts = full_size.weights, np.bincount(full_size.targets, minlength=len(priors))
    squared_weights = pair_priors**2 / counts.clip(1)[:, None]
    efficiency = full_size.compute_effective_sample_size(full_size.squared_errors) * float(
        weights @ weights
    )
    sample_size = efficiency / (squared_weights + squared_weights.T)

    other = _compute_other_class_probabilities(full_size)
    error, brier = average_by_pair((np.sign(other - 0.5) + 1) / 2), average_by_pair(2 * other**2)
    validation = ValidationLoss(error, brier, sample_size)
    plug_in_error = average_by_pair(np.minimum(other, 1 - other))
    plug_in = ValidationLoss(plug_in_error, average_by_pair(2 * other * (1 - other)), sample_size)
    paired = other[np.searchsorted(full_size.rows, half_size.rows)]
    changes = 2 * np.square(paired - _compute_other_class_probabilities(half_size))
    change, null_loss = average_by_pair(changes, half_size.targets), 2 * pair_priors * pair_priors.T
    return RiskEstimates(
        candidates=(estimate_implied_divergence(validation, null_loss, class_count=2),),
        null_loss=null_loss,
        null_error=np.minimum(pair_priors, pair_priors.T),
        class_count=2,
        validation_loss=validation,
        plug_in_loss=plug_in,
        excess_risk=estimate_excess_risk(np.minimum(brier, null_loss), change, sample_size),
    )


def _compute_other_class_probabilities(out_of_fold: OutOfFoldPredictions) -> Array:
    """Return the probability of each class, given that the row is of that class or its own."""
    probabilities = out_of_fold.predictions + 1e-30
    own = probabilities[np.arange(len(probabilities)), out_of_fold.targets, None]
    return np.asarray(probabilities / (probabilities + own))
