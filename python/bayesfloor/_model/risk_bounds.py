"""From a fit's measurements to bounds on the Bayes risk, under the 0-1 or the squared loss.

The divergence estimates the Bayes risk under the squared loss, R. The Henze-Penrose bounds confine
the Bayes error to a range for each R. Its position in that range depends on how unevenly the label
noise is spread over the rows, and a good classifier shows that: its own error has about the same
position in the range of its own Brier score.

References
----------
Berisha, Wisler, Hero and Spanias, "Empirically Estimable Classification Bounds Based on a
Nonparametric Divergence Measure", IEEE Transactions on Signal Processing, 2016.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from bayesfloor._estimation.divergence import ValidationLoss
from bayesfloor._estimation.hp_bounds import compute_hp_bounds
from bayesfloor._model.excess_risk import TINY
from bayesfloor._model.parameters import PARAMETERS
from bayesfloor._model.risk_estimates import RiskEstimates
from bayesfloor._stats.intervals import compute_critical_value, compute_wilson_limit
from bayesfloor._stats.predictions import MeanEstimate

type LearningVerdict = Literal["levelled off", "still falling", "cannot tell"]

# The level of the bound on the excess risk, for analyses that have no level of their own.
DEFAULT_CONFIDENCE_LEVEL = 0.95


@dataclass(frozen=True, slots=True)
class RiskBounds:
    """The Bayes risk, with ``low <= lower <= estimate <= upper <= high``: scalars or arrays.

    Attributes
    ----------
    lower, estimate, upper
        The estimate, and its bounds before sampling error. A real model backs `upper`.
    low, high
        The bounds widened by sampling error.
    """

    low: Any
    lower: Any
    estimate: Any
    upper: Any
    high: Any


def bound_error_rate(risk: RiskEstimates, confidence_level: float | None = None) -> RiskBounds:
    """Bound the Bayes error. Without `confidence_level`, the interval equals the bounds."""
    validation, divergence = risk.validation_loss, risk.best_divergence.divergence
    shrunk = divergence * _compute_significant_fraction(risk)
    loss, significant_loss = risk.null_loss * (1 - divergence), risk.null_loss * (1 - shrunk)
    if validation is None:
        lower, upper = compute_hp_bounds(loss, risk.class_count)
        upper, weight = np.minimum(upper, risk.null_error), PARAMETERS.prior_interpolation_weight
        estimate = np.minimum(_interpolate_error(significant_loss, weight, risk.class_count), upper)
    else:
        expected_loss = significant_loss - _estimate_decrease(risk, significant_loss)
        weight = _estimate_interpolation_weight(
            risk.plug_in_loss or validation, significant_loss, risk.class_count
        )
        estimate = np.minimum(
            _interpolate_error(expected_loss, np.where(shrunk > 0, weight, 1.0), risk.class_count),
            _shrink_validation_error(validation, risk.null_error),
        )
        max_excess = risk.excess_risk.compute_bound(confidence_level or DEFAULT_CONFIDENCE_LEVEL)
        lower = compute_hp_bounds(loss - max_excess, risk.class_count)[0]
        lower = lower - PARAMETERS.outlier_rows / validation.effective_sample_size
        upper = np.clip(validation.error, estimate, risk.null_error)
    lower = np.clip(lower, 0, estimate)
    bounds = RiskBounds(lower, lower, estimate, upper, upper)
    return bounds if confidence_level is None else _add_interval(bounds, risk, confidence_level)


def bound_squared_error(
    risk: RiskEstimates, confidence_level: float, reached: MeanEstimate | None = None
) -> RiskBounds:
    """Bound the least Brier score or mean squared error.

    `reached` is the learners' out-of-fold loss. Without it, the model is the neighbours' vote.
    """
    best, z_score = risk.best_divergence, compute_critical_value(confidence_level)
    noise = math.sqrt(best.pair_variance)
    # The graph's lead over the learners counts only beyond its noise. Its own vote shares that.
    divergence = best.divergence if reached is None else max(best.divergence - noise, 0)
    if reached is None:
        assert risk.validation_loss is not None
        reached = MeanEstimate(risk.validation_loss.brier, 0.0)
    loss = min(risk.null_loss * (1 - divergence), reached.value)
    estimate = loss - _estimate_decrease(risk, loss)
    # A signal within the noise may be the attenuated trace of a strong one among many columns.
    max_divergence = best.compute_interval(confidence_level)[1]
    max_excess = max(
        risk.excess_risk.compute_bound(confidence_level), _compute_attenuation(risk, max_divergence)
    )
    lower = max(min(loss - max_excess, estimate), 0.0)
    margin = z_score * reached.standard_error
    low = min(_bound_loss_below(risk, max_divergence, confidence_level), max(lower - margin, 0))
    return RiskBounds(low, lower, estimate, reached.value, reached.value + margin)


def classify_learning(risk: RiskEstimates) -> LearningVerdict:
    """Return whether many more rows would lower the loss."""
    if risk.trend is None:
        return "cannot tell"
    loss = min(risk.trend.loss, risk.null_loss)
    negligible = max(
        PARAMETERS.negligible_decrease * min(loss, risk.null_loss - loss),
        PARAMETERS.negligible_null_fraction * risk.null_loss,
    )
    min_excess = negligible / risk.excess_risk.compute_learned_fraction(
        PARAMETERS.verdict_row_ratio
    )
    if risk.excess_risk.compute_estimate(loss) <= min_excess:
        return "levelled off"
    return "still falling" if risk.best_divergence.lower_confidence_bound > 0 else "cannot tell"


def bound_divergence(risk: RiskEstimates, confidence_level: float) -> tuple[float, float]:
    """Return the graph's interval, extended upwards by what the learners have probably missed."""
    low, high = risk.graph_divergence.compute_interval(confidence_level)
    excess = risk.excess_risk._replace(min_bound=0.0).compute_bound(confidence_level)
    # The graph's sampling error and the learners' excess risk are independent.
    divergence = risk.graph_divergence.divergence
    margin = math.hypot(high - divergence, excess / risk.null_loss)
    return float(low), float(min(divergence + margin, 1.0))


def _add_interval(bounds: RiskBounds, risk: RiskEstimates, confidence_level: float) -> RiskBounds:
    """Widen scalar bounds on the Bayes error by their sampling error."""
    z_score, class_count = compute_critical_value(confidence_level), risk.class_count
    min_divergence, max_divergence = risk.best_divergence.compute_interval(confidence_level)
    if risk.validation_loss is None:
        high = compute_hp_bounds(risk.null_loss * (1 - min_divergence), class_count)[1]
    else:
        selection_z_score = z_score + PARAMETERS.selection_bias_z_score
        high = compute_wilson_limit(
            bounds.upper, selection_z_score, 1 / risk.validation_loss.effective_sample_size
        )
        high = min(high, 1 - 1 / class_count)
    if not risk.null_loss_relative_error:  # the null error is then exact
        high = min(high, risk.null_error)
    min_loss = _bound_loss_below(risk, max_divergence, confidence_level)
    min_loss /= 1 + z_score * risk.null_loss_relative_error
    low = min(compute_hp_bounds(min_loss, class_count)[0], bounds.lower)
    return replace(bounds, low=low, high=max(high, bounds.upper))


def _bound_loss_below(risk: RiskEstimates, divergence: float, confidence_level: float) -> float:
    """Return the lowest Bayes risk under which these rows could show `divergence`."""
    max_excess = max(
        risk.excess_risk.compute_bound(confidence_level), _compute_attenuation(risk, divergence)
    )
    return float(max(risk.null_loss * (1 - divergence) - max_excess, 0.0))


def _compute_attenuation(risk: RiskEstimates, divergence: float) -> float:
    """Return the excess risk of a fitted linear rule that shows `divergence`.

    This is what widens the interval of a table with more columns than rows.
    """
    noise = risk.dimension_penalty / PARAMETERS.linear_efficiency * divergence * (1 - divergence)
    return float(risk.null_loss * (math.sqrt(divergence**2 / 4 + noise) - divergence / 2))


def _estimate_decrease(risk: RiskEstimates, loss: Any) -> Any:
    """Return the expected excess risk in `loss`, which is 0 without a significant signal.

    Where the graph has put `loss` below the learners' own, that much is already counted.
    """
    own_loss = (
        loss if risk.validation_loss is None else np.maximum(risk.validation_loss.brier, loss)
    )
    excess = risk.excess_risk.compute_estimate(own_loss) * _compute_significant_fraction(risk)
    return np.maximum(excess - (own_loss - loss), 0)


def _compute_significant_fraction(risk: RiskEstimates) -> Any:
    """Return the fraction of the best divergence that noise does not explain."""
    shrunk = np.max([_shrink_to_zero(c.divergence, c.pair_variance) for c in risk.candidates], 0)
    return np.minimum(shrunk / (risk.best_divergence.divergence + TINY), 1)


def _interpolate_error(loss: Any, weight: Any, class_count: int) -> Any:
    """Return the error at `weight` between the lower and the upper Henze-Penrose bound."""
    lower = compute_hp_bounds(loss, class_count)[0]
    return lower + weight * (loss - lower)


def _estimate_interpolation_weight(classifier: ValidationLoss, loss: Any, class_count: int) -> Any:
    """Return the classifier's own weight, shrunk to the prior by its excess over `loss`."""
    lower = compute_hp_bounds(classifier.brier, class_count)[0]
    width = classifier.brier - lower
    prior_strength = np.maximum(classifier.brier - loss, 0)
    prior_strength += PARAMETERS.prior_interpolation_rows / classifier.effective_sample_size
    offset = np.clip(classifier.error - lower, 0, width)
    prior_offset = PARAMETERS.prior_interpolation_weight * prior_strength
    return (offset + prior_offset) / (width + prior_strength)


def _shrink_validation_error(validation: ValidationLoss, null_error: Any) -> Any:
    """Return the cap that a real model's error puts on the estimate.

    Only its significant gain over the null error counts. The cap is up to a standard error looser
    where the gain is large, since the divergence is then the more precise guide.
    """
    variance = null_error * (1 - null_error) / validation.effective_sample_size
    gain = _shrink_to_zero(null_error - validation.error, variance)
    return null_error - gain * np.maximum(1 - np.sqrt(variance) / null_error, 0)


def _shrink_to_zero(gain: Any, variance: Any) -> Any:
    """Shrink a gain in [0, 1] to 0 where noise explains it. The bounds are steepest there."""
    threshold = PARAMETERS.shrinkage_z_score**2 * variance * (1 - gain)
    return np.maximum(gain - threshold / np.maximum(gain, 1e-12), 0)
