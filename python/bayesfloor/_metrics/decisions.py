"""Metrics of each row's predicted class. Their decision rules do not use the labels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayesfloor._metrics.base import ClassificationMetric, divide_or_zero
from bayesfloor._metrics.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array


class Accuracy(ClassificationMetric):
    """The fraction of rows that are classified correctly."""

    name = "accuracy"

    def compute_losses(self, scores: Array, mass: Array) -> Array:
        return 1 - _select_classes(scores)


class BalancedAccuracy(ClassificationMetric):
    """The mean of the classes' recalls."""

    name = "balanced_accuracy"

    def compute_losses(self, scores: Array, mass: Array) -> Array:
        priors = mass.sum(axis=0)
        errors = 1 - _select_classes(divide_or_zero(scores, priors))
        error_rates = divide_or_zero((mass * errors).sum(axis=0), priors)
        influence = divide_or_zero(errors - error_rates, priors)
        return np.asarray((error_rates.sum() + influence) / np.count_nonzero(priors))


@dataclass(frozen=True, eq=False)
class Cost(ClassificationMetric):
    """The mean cost, where predicting class j for a row of class i costs ``costs[i, j]``."""

    costs: Array
    has_hard_labels: bool = False
    name = "cost"
    greater_is_better = False
    max_loss = math.inf

    def for_hard_labels(self) -> Cost:
        return replace(self, has_hard_labels=True)

    def compute_losses(self, scores: Array, mass: Array) -> Array:
        decisions = scores if self.has_hard_labels else _select_classes(-scores @ self.costs)
        return np.asarray(decisions @ self.costs.T)


class MacroF1(ClassificationMetric):
    """The mean of the classes' F1 scores."""

    name = "f1"

    def compute_losses(self, scores: Array, mass: Array) -> Array:
        decisions = _maximise_macro_f1(scores, mass.sum(axis=1))
        f1, denominators = _compute_f1_scores(decisions, mass)
        true_class_term = divide_or_zero(2 * decisions - f1, denominators)
        predicted_class_term = decisions @ divide_or_zero(f1, denominators)
        f1_sums = f1.sum() + true_class_term - predicted_class_term[:, None]
        return np.asarray(1 - f1_sums / np.count_nonzero(denominators))


def _maximise_macro_f1(scores: Array, weights: Array) -> Array:
    """Return decisions that maximise the macro F1 implied by the probabilities `scores`.

    References
    ----------
    M. Frank and P. Wolfe (1956). An algorithm for quadratic programming. Naval Research Logistics
    Quarterly 3(1-2).
    """
    mass = scores * weights[:, None]
    best = mixture = _select_classes(scores)
    for iteration in range(PARAMETERS.macro_f1_iteration_count):
        f1, denominators = _compute_f1_scores(mixture, mass)
        vertex = _select_classes(divide_or_zero(2 * scores - f1, denominators))
        best = max(best, vertex, key=lambda decisions: _compute_f1_scores(decisions, mass)[0].sum())
        mixture = mixture + (vertex - mixture) / (iteration + 2)
    return best


def _compute_f1_scores(decisions: Array, mass: Array) -> tuple[Array, Array]:
    """Return each class's F1, and its denominator."""
    denominators = mass.sum(axis=0) + mass.sum(axis=1) @ decisions
    return divide_or_zero(2 * np.einsum("ij,ij->j", decisions, mass), denominators), denominators


def _select_classes(utilities: Array) -> Array:
    """Return the probability that each class is the argmax, with ties broken at random."""
    is_max = utilities == utilities.max(axis=1, keepdims=True)
    return np.asarray(is_max / is_max.sum(axis=1, keepdims=True))
