"""The interface of a metric: a loss that is 0 for perfect predictions, with confidence limits."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar

import numpy as np

from bayesfloor._metrics.posterior import PosteriorSimulator
from bayesfloor._runtime import checks
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.intervals import compute_score_limit
from bayesfloor._stats.predictions import OutOfFoldPredictions


@dataclass(frozen=True, slots=True)
class LossEstimate:
    """An out-of-fold loss, with the confidence limits `lower` and `upper`."""

    loss: float
    lower: float
    upper: float
    row_losses: Array
    """The loss plus each row's influence on it."""
    regret: float = 0.0
    """The decrease of the loss if the threshold were optimised on the evaluated rows."""


class Metric(ABC):
    """A measure of prediction quality. All computation uses its loss, for which lower is better."""

    name: ClassVar[str]
    greater_is_better: ClassVar[bool] = True
    max_loss: ClassVar[float] = 1.0

    @classmethod
    def check_score(cls, name: str, value: object) -> float:
        """Return the argument `name` as a float if `value` is within the metric's range."""
        if cls.max_loss == 1:
            return checks.check_fraction(name, value, inclusive=True)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(f"{name} must be a number, got {reprlib.repr(value)}.")
        if not (float(value) <= 1 if cls.greater_is_better else float(value) >= 0):
            limit = "at most 1" if cls.greater_is_better else "at least 0"
            raise ValueError(f"{name} must be {limit} for {cls.name}, got {float(value):g}.")
        return float(value)

    def is_defined_on(self, targets: Array) -> bool:
        """Return whether the metric is defined on rows with these targets."""
        return len(targets) > 0

    def for_hard_labels(self) -> Metric:
        """Return the variant that scores one-hot predictions without applying a decision rule."""
        return self

    def convert_loss(self, loss: float) -> float:
        """Return the metric's value that corresponds to `loss`."""
        return 1 - loss if self.greater_is_better else loss

    @abstractmethod
    def evaluate(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        """Return the loss of the predictions, with limits at `z` standard errors."""

    @abstractmethod
    def evaluate_baseline(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        """Return the loss of the best constant prediction."""

    def convert_fractions(
        self, out_of_fold: OutOfFoldPredictions, squared_error_fractions: Sequence[float]
    ) -> list[float]:
        """Return the fraction of the loss that remains at each fraction of the squared error."""
        return list(squared_error_fractions)

    def _estimate_loss(
        self,
        out_of_fold: OutOfFoldPredictions,
        row_losses: Array,
        z: float,
        max_decrease: float,
        max_increase: float,
    ) -> LossEstimate:
        """Return the mean of `row_losses` with score limits.

        One more row could change the loss by `max_decrease` or `max_increase`. As in Wilson's
        interval, the variance at a limit includes the rows needed to move the loss there, so the
        interval has a positive width even if the sample contains no error.
        """
        loss, standard_error = out_of_fold.estimate_mean(row_losses)
        loss = min(max(loss, 0.0), self.max_loss)
        variance = standard_error * standard_error
        design_effect = compute_loss_design_effect(out_of_fold, row_losses)
        lower = compute_score_limit(loss, -z, variance, -max(max_decrease, 0.0) * design_effect)
        upper = compute_score_limit(loss, z, variance, max(max_increase, 0.0) * design_effect)
        return LossEstimate(loss, max(lower, 0.0), min(upper, self.max_loss), row_losses)


class ClassificationMetric(Metric):
    """A metric of class probabilities. A subclass implements only `compute_losses`."""

    @abstractmethod
    def compute_losses(self, scores: Array, mass: Array) -> Array:
        """Return the loss plus each row's influence, for each class that the row could have.

        All three arrays have the shape (rows, classes). `mass` is the true weight of each class
        in each row and sums to 1, so the loss is ``(mass * losses).sum()``.
        """

    def compute_out_of_fold_losses(self, out_of_fold: OutOfFoldPredictions, mass: Array) -> Array:
        """Return `compute_losses` for real rows, whose labels must not affect their decisions."""
        return self.compute_losses(out_of_fold.predictions, mass)

    def evaluate(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        weights, mass = out_of_fold.weights, compute_class_mass(out_of_fold)
        losses = self.compute_out_of_fold_losses(out_of_fold, mass)
        row_losses = losses[np.arange(len(losses)), out_of_fold.targets]
        loss, other_mass = weights @ row_losses, weights[:, None] - mass
        priors = mass.sum(axis=0)
        row_weights = np.where(priors > 0, divide_or_zero(weights @ mass, priors), weights.max())
        # An unobserved high-loss row of a class is modelled on the rows of the other classes.
        excess = np.maximum(losses - loss, 0)
        weighted_excess = other_mass * excess
        increase = divide_or_zero(
            (weighted_excess * excess).sum(axis=0), weighted_excess.sum(axis=0)
        )
        decrease = loss - losses.min(axis=0)
        max_decrease, max_increase = (
            float(max(row_weights * step)) for step in (decrease, increase)
        )
        return self._estimate_loss(out_of_fold, row_losses, z, max_decrease, max_increase)

    def evaluate_baseline(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        shape = out_of_fold.predictions.shape
        priors = np.bincount(out_of_fold.targets, out_of_fold.weights, shape[1])
        return self.evaluate(replace(out_of_fold, predictions=np.broadcast_to(priors, shape)), z)

    def convert_fractions(
        self, out_of_fold: OutOfFoldPredictions, squared_error_fractions: Sequence[float]
    ) -> list[float]:
        simulator = PosteriorSimulator(out_of_fold.predictions, out_of_fold.weights)

        def simulate_loss(fraction: float) -> float:
            scores, mass = simulator.simulate(fraction)
            return float(np.vdot(mass, self.compute_losses(scores, mass)))

        if (current_loss := simulate_loss(1.0)) <= 1e-12:
            return list(squared_error_fractions)
        return [
            min(max(simulate_loss(each) / current_loss, 0.0), 1.0) if 0 < each < 1 else each
            for each in squared_error_fractions
        ]


def compute_class_mass(out_of_fold: OutOfFoldPredictions) -> Array:
    """Return the one-hot targets times the row weights, of shape (rows, classes)."""
    mass = np.zeros(out_of_fold.predictions.shape)
    mass[np.arange(len(mass)), out_of_fold.targets] = out_of_fold.weights
    return mass


def divide_or_zero(numerator: Array | float, denominator: Array | float) -> Array:
    """Return the quotient, or 0 where `denominator` is not above 1e-100."""
    return np.asarray(numerator / np.where(np.greater(denominator, 1e-100), denominator, np.inf))


def compute_loss_design_effect(out_of_fold: OutOfFoldPredictions, row_losses: Array) -> float:
    """Return the larger design effect of the losses and of the targets.

    The targets show the dependence even if every loss is 0. A standard error of at most 1e-12 is
    treated as rounding error.
    """
    return out_of_fold.compute_design_effect(row_losses, out_of_fold.targets, min_variance=1e-24)
