"""Metrics of the rows that score above a threshold, which is selected on other rows."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from bayesfloor._metrics.base import (
    LossEstimate,
    compute_class_mass,
    compute_loss_design_effect,
    divide_or_zero,
)
from bayesfloor._metrics.parameters import PARAMETERS
from bayesfloor._metrics.rankings import Ranking, RankingMetric
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.predictions import OutOfFoldPredictions


@dataclass(frozen=True)
class ThresholdMetric(RankingMetric):
    """A metric of predicting `positive_class` where its score reaches a threshold."""

    positive_class: int
    has_hard_labels: bool = field(default=False, kw_only=True)

    def for_hard_labels(self) -> ThresholdMetric:
        return replace(self, has_hard_labels=True)

    @abstractmethod
    def score_thresholds(
        self, true_positives: Array, false_positives: Array, positive_total: float
    ) -> Array:
        """Return the metric at each threshold."""

    @abstractmethod
    def compute_decision_influences(
        self, is_predicted: Array, positive_mass: Array, negative_mass: Array
    ) -> tuple[float, Array, Array]:
        """Return the loss of fixed decisions, and their influences as positive and as negative."""

    def compute_influences(self, ranking: Ranking) -> tuple[float, Array, Array]:
        masses = ranking.positive_mass, ranking.negative_mass
        is_predicted = np.arange(len(ranking.thresholds)) < self._select_cutoff(ranking, *masses)
        return self.compute_decision_influences(is_predicted, *masses)

    def compute_out_of_fold_losses(self, out_of_fold: OutOfFoldPredictions, mass: Array) -> Array:
        ranking = self._build_ranking(out_of_fold, mass)
        indices, positive_mass = ranking.threshold_index, mass[:, self.positive_class]
        masses = positive_mass, out_of_fold.weights - positive_mass
        folds = _assign_folds(out_of_fold.clusters, indices, positive_mass)
        is_predicted = np.empty(len(mass), bool)
        for fold in range(PARAMETERS.threshold_fold_count):
            is_training = folds != fold
            training_masses = (np.bincount(indices, each * is_training) for each in masses)
            cutoff = self._select_cutoff(ranking, *training_masses)
            is_predicted[~is_training] = indices[~is_training] < cutoff
        loss, as_positive, as_negative = self.compute_decision_influences(is_predicted, *masses)
        is_positive = np.arange(mass.shape[1]) == self.positive_class
        return loss + np.where(is_positive, as_positive[:, None], as_negative[:, None])

    def evaluate(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        estimate = super().evaluate(out_of_fold, z)
        ranking = self._build_ranking(out_of_fold, compute_class_mass(out_of_fold))
        in_sample_loss, _, _ = self.compute_influences(ranking)
        return replace(estimate, regret=max(estimate.loss - in_sample_loss, 0.0))

    def _build_ranking(self, out_of_fold: OutOfFoldPredictions, mass: Array) -> Ranking:
        [(_, ranking)] = self._iterate_rankings(out_of_fold.predictions, mass)
        return ranking

    def _is_top_threshold_feasible(self, ranking: Ranking) -> bool:
        """Return whether the highest threshold meets the metric's constraint, on all rows."""
        counts = ranking.true_positives, ranking.false_positives, ranking.positive_total
        return bool(self.score_thresholds(*counts)[0])

    def _select_cutoff(self, ranking: Ranking, positive_mass: Array, negative_mass: Array) -> int:
        """Return how many of the highest scores to predict as positive, given the mass at each."""
        if self.has_hard_labels:
            return int(ranking.thresholds[0] == 1 and self._is_top_threshold_feasible(ranking))
        values = self.score_thresholds(
            positive_mass.cumsum(), negative_mass.cumsum(), positive_mass.sum()
        )
        if not values.any():
            return 0
        # Scores that occur only in the held-out fold have no mass, and so tie. Take the middle one.
        maximisers = np.flatnonzero(values == values.max())
        return int(maximisers[len(maximisers) // 2]) + 1


class F1(ThresholdMetric):
    """The harmonic mean of precision and recall."""

    name = "f1"

    def score_thresholds(
        self, true_positives: Array, false_positives: Array, positive_total: float
    ) -> Array:
        return divide_or_zero(2 * true_positives, true_positives + false_positives + positive_total)

    def compute_decision_influences(
        self, is_predicted: Array, positive_mass: Array, negative_mass: Array
    ) -> tuple[float, Array, Array]:
        denominator = positive_mass.sum() + is_predicted @ (positive_mass + negative_mass)
        f1 = float(divide_or_zero(2 * (is_predicted @ positive_mass), denominator))
        return (
            1 - f1,
            divide_or_zero(f1 * (1 + is_predicted) - 2 * is_predicted, denominator),
            divide_or_zero(f1 * is_predicted, denominator),
        )


@dataclass(frozen=True)
class Recall(ThresholdMetric):
    """The highest recall at which the precision is at least `precision`."""

    precision: float
    name = "recall"

    def score_thresholds(
        self, true_positives: Array, false_positives: Array, positive_total: float
    ) -> Array:
        is_feasible = self._compute_slack(true_positives, false_positives) >= 0
        return np.asarray(divide_or_zero(true_positives, positive_total) * is_feasible)

    def compute_decision_influences(
        self, is_predicted: Array, positive_mass: Array, negative_mass: Array
    ) -> tuple[float, Array, Array]:
        positive_total = positive_mass.sum()
        recall = float(divide_or_zero(is_predicted @ positive_mass, positive_total))
        positive_influence = divide_or_zero(recall - is_predicted, positive_total)
        return 1 - recall, positive_influence, np.zeros(len(is_predicted))

    def evaluate(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        """Widen the limits by the uncertainty about which thresholds attain the precision.

        Where the precision decreases slowly, a small error in it is a large error in the recall.
        """
        estimate = super().evaluate(out_of_fold, z)
        ranking = self._build_ranking(out_of_fold, compute_class_mass(out_of_fold))
        slack = self._compute_slack(ranking.true_positives, ranking.false_positives)
        if self.has_hard_labels:  # no other threshold is available
            slack[ranking.thresholds < 1] = -np.inf
        design_effect = compute_loss_design_effect(out_of_fold, estimate.row_losses)
        margin = z * np.sqrt(self._compute_slack_variance(out_of_fold, ranking) * design_effect)
        optimistic, in_sample, pessimistic = (
            1 - float(ranking.recall.max(where=slack >= min_slack, initial=0))
            for min_slack in (-margin, 0, margin)
        )
        # A threshold from other rows can violate the precision here, and so overstate the recall.
        loss = max(estimate.loss, in_sample)
        lower = loss - math.hypot(in_sample - optimistic, estimate.loss - estimate.lower)
        upper = in_sample + math.hypot(pessimistic - in_sample, estimate.upper - estimate.loss)
        row_losses = estimate.row_losses + (loss - estimate.loss)
        return LossEstimate(
            loss, max(lower, 0.0), min(max(loss, upper), 1.0), row_losses, estimate.regret
        )

    def _compute_slack(self, true_positives: Array, false_positives: Array) -> Array:
        """Return the true positives in excess of those that `precision` requires, to rounding."""
        required = (self.precision - 1e-12) * (true_positives + false_positives)
        return np.asarray(true_positives - required)

    def _compute_slack_variance(self, out_of_fold: OutOfFoldPredictions, ranking: Ranking) -> Array:
        """Return the slack's variance at each threshold, if its precision equals `precision`."""
        precision, weights = self.precision, out_of_fold.weights
        is_positive = out_of_fold.targets == self.positive_class
        # Given priors make the two classes' row weights differ.
        row_weight = (1 - precision) * weights.max(where=is_positive, initial=0)
        row_weight += precision * weights.max(where=~is_positive, initial=0)
        binomial_term = precision * (1 - precision) * ranking.predicted_positives
        # One more false positive keeps the variance above 0 at a precision of 1.
        return np.asarray(row_weight * (binomial_term + precision**2 * row_weight))


def _assign_folds(clusters: Array | None, threshold_index: Array, positive_mass: Array) -> Array:
    """Return a random fold for each row, independent of the row order. A cluster has one fold."""
    if clusters is None:
        clusters = np.argsort(np.lexsort((positive_mass, threshold_index)))
    permutation = np.random.default_rng(0).permutation(int(clusters.max()) + 1)
    return np.asarray(permutation[clusters] % PARAMETERS.threshold_fold_count)
