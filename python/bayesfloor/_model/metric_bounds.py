"""The Bayes risk in any metric, from out-of-fold predictions and the least squared error."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesfloor._metrics.base import LossEstimate, Metric
from bayesfloor._metrics.decisions import Accuracy
from bayesfloor._model.fitting import FittedModel
from bayesfloor._model.parameters import PARAMETERS
from bayesfloor._model.risk_bounds import RiskBounds, bound_error_rate, bound_squared_error
from bayesfloor._stats.intervals import compute_one_sided_value
from bayesfloor._stats.predictions import OutOfFoldPredictions


class IrreducibleFraction(NamedTuple):
    """The fraction of the out-of-fold loss that the best possible predictions would still have."""

    estimate: float
    lower: float


@dataclass(frozen=True, slots=True)
class MetricBounds:
    """The Bayes risk as a loss in one metric, with ``low <= lower <= estimate <= high``."""

    low: float
    lower: float
    """The same bound as `low`, before sampling error."""
    estimate: float
    high: float
    reached: LossEstimate
    null_loss: float
    irreducible: IrreducibleFraction


def estimate_irreducible_fraction(
    model: FittedModel, confidence_level: float
) -> IrreducibleFraction:
    """Return the irreducible fraction of the Brier score or the mean squared error."""
    out_of_fold = model.out_of_fold
    reached = out_of_fold.estimate_mean(out_of_fold.squared_errors)
    bounds = bound_squared_error(model.risk, confidence_level, reached)
    # A loss above the null loss is the learners' own variance, and no sign of more to learn.
    total = min(reached.value, model.risk.null_loss)
    if total <= 0:
        return IrreducibleFraction(1.0, 1.0)
    estimate = float(min(bounds.estimate / total, 1.0))
    return IrreducibleFraction(estimate, float(np.clip(bounds.lower / total, 0, estimate)))


def bound_metric(metric: Metric, model: FittedModel, confidence_level: float) -> MetricBounds:
    """Bound the Bayes risk of a fitted model's dataset."""
    irreducible, risk = estimate_irreducible_fraction(model, confidence_level), model.risk
    bounds = bound_metric_on_rows(metric, model.out_of_fold, irreducible, confidence_level)
    if not isinstance(metric, Accuracy):
        return bounds
    # The estimate from the divergence has less variance than one from the count of errors.
    error_rate = bound_error_rate(risk)
    estimate = float(min(error_rate.estimate, bounds.reached.loss))
    outlier_margin = PARAMETERS.outlier_rows * float(model.out_of_fold.weights.mean())
    lower = float(np.clip(bounds.lower - outlier_margin, 0, estimate))
    # The null error is exact under given priors, and no Bayes error exceeds that of guessing.
    max_error = 1 - 1 / risk.class_count if risk.null_loss_relative_error else risk.null_error
    # For tied classes, the limit equals that maximum but for rounding.
    high = max_error if bounds.high > max_error - 1e-12 else bounds.high
    high = max(high, float(error_rate.upper))
    low = min(max(bounds.low - outlier_margin, 0.0), lower)
    return replace(
        bounds, low=low, lower=lower, estimate=estimate, high=high, null_loss=risk.null_error
    )


def bound_bayes_error(model: FittedModel, confidence_level: float) -> RiskBounds:
    """Bound the error rate: from the learners' probabilities if the fit rests on those."""
    if model.risk.plug_in_loss is None:
        return bound_error_rate(model.risk, confidence_level)
    bounds = bound_metric(Accuracy(), model, confidence_level)
    return replace(
        bound_error_rate(model.risk), low=bounds.low, lower=bounds.lower, high=bounds.high
    )


def bound_metric_on_rows(
    metric: Metric,
    out_of_fold: OutOfFoldPredictions,
    squared_error_fraction: IrreducibleFraction,
    confidence_level: float,
) -> MetricBounds:
    """Bound the Bayes risk of these rows, given the irreducible fraction of their squared error."""
    z_score = compute_one_sided_value(confidence_level)
    reached = metric.evaluate(out_of_fold, z_score)
    # The baseline is selected too: it predicts whichever class is most frequent in the sample.
    null = metric.evaluate_baseline(out_of_fold, z_score + PARAMETERS.selection_bias_z_score)
    fraction, min_fraction = metric.convert_fractions(out_of_fold, squared_error_fraction)
    irreducible = IrreducibleFraction(fraction, min(min_fraction, fraction))
    loss = min(reached.loss, null.loss)
    estimate, lower = loss * irreducible.estimate, loss * irreducible.lower
    # The error of the excess risk and the sampling error are independent.
    sampling_margin = loss - max(min(reached.lower - reached.regret, null.lower), 0.0)
    low = max(estimate - math.hypot(estimate - lower, fraction * sampling_margin), 0.0)
    high = reached.loss + _compute_upper_margin(reached, null, out_of_fold, z_score)
    return MetricBounds(
        min(low, lower), lower, estimate, min(high, null.upper), reached, null.loss, irreducible
    )


def _compute_upper_margin(
    reached: LossEstimate, null: LossEstimate, out_of_fold: OutOfFoldPredictions, z_score: float
) -> float:
    """Return how far the loss on new rows may exceed the out-of-fold loss.

    In cross-validation each row helps to predict the rows that help to predict it. That doubles the
    variance of a gain that is all noise, and matters less the more significant the gain is.
    """
    gain, gain_error = out_of_fold.estimate_mean(null.row_losses - reached.row_losses)
    clear_gain = PARAMETERS.clear_gain_z_score * gain_error
    noise_fraction = clear_gain / (math.hypot(clear_gain, max(gain, 0)) or 1)
    cross_fold_error = noise_fraction * min(
        gain_error, out_of_fold.estimate_mean(reached.row_losses).standard_error
    )
    margin = math.hypot(reached.upper - reached.loss, z_score * cross_fold_error)
    return margin * (1 + noise_fraction * PARAMETERS.selection_bias_z_score / z_score)
