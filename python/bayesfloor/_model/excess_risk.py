"""The excess risk: how far the learners' squared error lies above the least possible.

A calibrated prediction from more rows refines one from fewer, so the squared distance between the
two, the prediction change, measures what the last doubling of the rows taught. It needs no labels.
What remains to be learned is a multiple of it, whose distribution benches/calibrate.py fits to
problems with a known answer. Every ceiling, interval and forecast derives from that distribution.
"""

from typing import Any, NamedTuple

import numpy as np

from bayesfloor._model.parameters import EXCESS_RISK, PARAMETERS, ExcessRiskCoefficients
from bayesfloor._stats.intervals import compute_tail_probability

# Added to a denominator that may be 0.
TINY = 1e-300


class ExcessRisk(NamedTuple):
    """A log-logistic distribution, for scalars or arrays."""

    median: Any = 0.0
    log_scale: Any = 0.0
    decay_exponent: float = 1.0
    min_bound: Any = 0.0
    """A floor on the upper bound, where the distribution was not calibrated."""

    def compute_quantile(self, probability: float) -> Any:
        """Return the value that the excess risk is below with this probability."""
        return self.median * (probability / (1 - probability)) ** self.log_scale

    def compute_bound(self, confidence_level: float) -> Any:
        """Return the value at the far end of an interval."""
        quantile = self.compute_quantile(1 - compute_tail_probability(confidence_level))
        return np.maximum(quantile, self.min_bound)

    def compute_estimate(self, loss: Any) -> Any:
        """Return the median, capped smoothly at a fraction of `loss`."""
        cap = PARAMETERS.max_expected_decrease * loss
        return self.median * cap / (np.hypot(self.median, cap) + TINY)

    def compute_learned_fraction(self, row_ratio: Any) -> Any:
        """Return the fraction of the excess risk that this many times the rows would remove."""
        return 1 - row_ratio**-self.decay_exponent


def estimate_excess_risk(
    loss: Any,
    prediction_change: Any,
    row_count: Any,
    coefficients: ExcessRiskCoefficients = EXCESS_RISK,
) -> ExcessRisk:
    """Return the excess risk in a squared error of `loss`, from this many independent rows."""
    undetected = coefficients.undetected_factor * loss / np.sqrt(row_count)
    median = coefficients.change_factor * prediction_change + undetected
    fraction = median / (np.maximum(loss, median) + TINY)
    log_scale = coefficients.log_scale * fraction**coefficients.scale_exponent
    return ExcessRisk(median, log_scale, coefficients.decay_exponent)
