"""Metrics of the order of the scores, for one class against the rest."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from bayesfloor._metrics.base import ClassificationMetric, divide_or_zero
from bayesfloor._runtime.arrays import Array

type CurveKind = Literal["roc", "precision-recall"]


class Ranking:
    """The positive and the negative mass at each distinct score, in descending order of score.

    Attributes
    ----------
    thresholds : ndarray
        The distinct scores.
    threshold_index : ndarray of shape (rows,)
        The index of each row's score in `thresholds`.
    positive_mass, negative_mass : ndarray
        The mass at each threshold.
    true_positives, false_positives : ndarray
        The mass at or above each threshold.
    positive_total, negative_total : float
    """

    def __init__(self, scores: Array, positive_mass: Array, negative_mass: Array) -> None:
        negated_scores, self.threshold_index = np.unique(-scores, return_inverse=True)
        self.thresholds = -negated_scores
        self.positive_mass = np.bincount(self.threshold_index, positive_mass)
        self.negative_mass = np.bincount(self.threshold_index, negative_mass)
        self.true_positives = self.positive_mass.cumsum()
        self.false_positives = self.negative_mass.cumsum()
        self.positive_total, self.negative_total = self.true_positives[-1], self.false_positives[-1]

    @property
    def predicted_positives(self) -> Array:
        """The total mass at or above each threshold."""
        return np.asarray(self.true_positives + self.false_positives)

    @property
    def precision(self) -> Array:
        """The precision at each threshold."""
        return divide_or_zero(self.true_positives, self.predicted_positives)

    @property
    def recall(self) -> Array:
        """The recall at each threshold."""
        return divide_or_zero(self.true_positives, self.positive_total)

    def compute_curve(self, kind: CurveKind, x: Array) -> Array:
        """Return the recall at the false positive rates `x`, or the precision at recalls `x`."""
        if kind == "roc":
            rates = divide_or_zero(self.false_positives, self.negative_total)
            return np.asarray(np.interp(x, np.r_[0, rates], np.r_[0, self.recall]))
        interpolated_precision = np.maximum.accumulate(self.precision[::-1])[::-1]
        return np.asarray(interpolated_precision[np.searchsorted(self.recall[:-1], x)])


@dataclass(frozen=True)
class RankingMetric(ClassificationMetric):
    """A metric of `positive_class` against the rest, or its macro average if that is None."""

    positive_class: int | None
    curve_kind: ClassVar[CurveKind] = "precision-recall"

    @abstractmethod
    def compute_influences(self, ranking: Ranking) -> tuple[float, Array, Array]:
        """Return the loss, and the influence of a positive and of a negative row at each score."""

    def is_defined_on(self, targets: Array) -> bool:
        present_classes = np.unique(targets).tolist()
        return len(present_classes) > 1 and self.positive_class in (None, *present_classes)

    def compute_losses(self, scores: Array, mass: Array) -> Array:
        negative_losses, differences, class_count = np.zeros(len(scores)), np.zeros(scores.shape), 0
        for code, ranking in self._iterate_rankings(scores, mass):
            loss, positive_influence, negative_influence = self.compute_influences(ranking)
            negative_losses += loss + negative_influence[ranking.threshold_index]
            differences[:, code] = (positive_influence - negative_influence)[
                ranking.threshold_index
            ]
            class_count += 1
        return np.asarray((negative_losses[:, None] + differences) / class_count)

    def compute_curve(self, scores: Array, mass: Array, x: Array) -> Array:
        """Return the metric's curve at `x`, averaged over the scored classes."""
        rankings = self._iterate_rankings(scores, mass)
        curves = [ranking.compute_curve(self.curve_kind, x) for _, ranking in rankings]
        return np.asarray(np.mean(curves, axis=0))

    def _iterate_rankings(self, scores: Array, mass: Array) -> Iterator[tuple[int, Ranking]]:
        """Yield the code of each scored class, with its ranking against the rest."""
        weights, present_classes = mass.sum(axis=1), np.flatnonzero(mass.any(axis=0)).tolist()
        for code in present_classes if self.positive_class is None else [self.positive_class]:
            yield code, Ranking(scores[:, code], mass[:, code], weights - mass[:, code])


class RocAuc(RankingMetric):
    """The area under the ROC curve, with DeLong's influence values.

    References
    ----------
    E. R. DeLong, D. M. DeLong and D. L. Clarke-Pearson (1988). Comparing the areas under two or
    more correlated receiver operating characteristic curves: a nonparametric approach.
    Biometrics 44(3).
    """

    name = "roc_auc"
    curve_kind = "roc"

    def compute_influences(self, ranking: Ranking) -> tuple[float, Array, Array]:
        positive_total, negative_total = ranking.positive_total, ranking.negative_total
        # Ties count half.
        negatives_above = ranking.false_positives - ranking.negative_mass / 2
        positives_above = ranking.true_positives - ranking.positive_mass / 2
        positive_losses = divide_or_zero(negatives_above, negative_total)
        negative_losses = 1 - divide_or_zero(positives_above, positive_total)
        loss = float(divide_or_zero(ranking.positive_mass @ positive_losses, positive_total))
        return (
            loss,
            divide_or_zero(positive_losses - loss, positive_total),
            divide_or_zero(negative_losses - loss, negative_total),
        )


class AveragePrecision(RankingMetric):
    """The mean, over the positive rows, of the precision at their scores."""

    name = "average_precision"

    def compute_influences(self, ranking: Ranking) -> tuple[float, Array, Array]:
        precision, positive_total = ranking.precision, ranking.positive_total
        average = float(divide_or_zero(ranking.positive_mass @ precision, positive_total))
        # A row changes the precision of every positive at or below its score.
        leverage = divide_or_zero(ranking.positive_mass, ranking.predicted_positives)
        increase, decrease = (
            (leverage * change)[::-1].cumsum()[::-1] for change in (1 - precision, precision)
        )
        return (
            1 - average,
            divide_or_zero(average - precision - increase, positive_total),
            divide_or_zero(decrease, positive_total),
        )
