"""Metrics of a numeric target."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from bayesfloor._metrics.base import LossEstimate, Metric, divide_or_zero
from bayesfloor._metrics.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.predictions import OutOfFoldPredictions


class RegressionMetric(Metric):
    """A metric that is a function of the mean squared error."""

    max_loss = math.inf
    tail_factor: ClassVar[float] = 1.0
    """The influence that an unobserved row may have, over the largest observed."""

    def is_defined_on(self, targets: Array) -> bool:
        return len(np.unique(targets)) > 1

    def evaluate_baseline(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        constant = np.full(len(out_of_fold.targets), out_of_fold.weights @ out_of_fold.targets)
        return self.evaluate(replace(out_of_fold, predictions=constant), z)

    def _evaluate_row_losses(
        self, out_of_fold: OutOfFoldPredictions, row_losses: Array, z: float
    ) -> LossEstimate:
        """Allow for heavy tails: an unobserved row may be at least as extreme as any observed."""
        influence = out_of_fold.compute_influence(row_losses)
        max_decrease, max_increase = (
            -float(influence.min()),
            self.tail_factor * float(influence.max()),
        )
        return self._estimate_loss(out_of_fold, row_losses, z, max_decrease, max_increase)


class Rmse(RegressionMetric):
    """The root mean squared error. Its loss is the mean squared error."""

    name = "rmse"
    greater_is_better = False
    tail_factor = PARAMETERS.rmse_tail_factor

    def convert_loss(self, loss: float) -> float:
        return math.sqrt(loss)

    def evaluate(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        return self._evaluate_row_losses(out_of_fold, out_of_fold.squared_errors, z)


class R2(RegressionMetric):
    """The coefficient of determination: the fraction of the target's variance that is explained."""

    name = "r2"

    def convert_loss(self, loss: float) -> float:
        return round(1 - loss, 14) + 0.0  # so that the baseline is exactly 0

    def evaluate(self, out_of_fold: OutOfFoldPredictions, z: float) -> LossEstimate:
        targets, weights = out_of_fold.targets, out_of_fold.weights
        squared_deviations = np.square(targets - weights @ targets)
        squared_errors, variance = out_of_fold.squared_errors, float(weights @ squared_deviations)
        loss = divide_or_zero(weights @ squared_errors, variance)
        influence = divide_or_zero(squared_errors - loss * squared_deviations, variance)
        return self._evaluate_row_losses(out_of_fold, loss + influence, z)
