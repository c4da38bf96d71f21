"""Confidence limits for the difference between two losses on the same rows."""

import math

from bayesfloor._metrics.base import LossEstimate
from bayesfloor._stats.predictions import OutOfFoldPredictions


def compute_paired_margins(
    first: LossEstimate, second: LossEstimate, predictions: OutOfFoldPredictions
) -> tuple[float, float]:
    """Return how far the true difference of two losses may lie below and above the observed one.

    References
    ----------
    Newcombe, "Improved Confidence Intervals for the Difference between Binomial Proportions Based
    on Paired Data", Statistics in Medicine, 1998.
    """
    first_error, second_error, difference_error = (
        predictions.estimate_mean(losses).standard_error
        for losses in (first.row_losses, second.row_losses, first.row_losses - second.row_losses)
    )
    covariance = (first_error**2 + second_error**2 - difference_error**2) / 2
    correlation = covariance / (first_error * second_error) if first_error * second_error else 0.0

    def combine_margins(a: float, b: float) -> float:
        return math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0.0))

    lower = combine_margins(first.loss - first.lower, second.upper - second.loss)
    upper = combine_margins(first.upper - first.loss, second.loss - second.lower)
    return lower + first.regret, upper + second.regret
