"""Proper scoring rules: metrics of the probabilities themselves."""

import math

import numpy as np

from bayesfloor._metrics.base import ClassificationMetric
from bayesfloor._runtime.arrays import Array


class LogLoss(ClassificationMetric):
    """The mean negative logarithm of the true class's probability."""

    name = "log_loss"
    greater_is_better = False
    max_loss = math.inf

    def compute_losses(self, scores: Array, mass: Array) -> Array:
        return np.asarray(-np.log(np.maximum(scores, np.finfo(float).eps)))


class Brier(ClassificationMetric):
    """The squared error of the probabilities. As in scikit-learn, it is halved for two classes."""

    name = "brier"
    greater_is_better = False
    max_loss = 2.0

    def compute_losses(self, scores: Array, mass: Array) -> Array:
        totals = 1 - 2 * scores + np.einsum("ij,ij->i", scores, scores)[:, None]
        return np.asarray(totals / 2 if scores.shape[1] == 2 else totals)
