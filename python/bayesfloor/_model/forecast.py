"""The loss that more rows would bring, from the same excess risk as the ceiling."""

from typing import NamedTuple

import numpy as np

from bayesfloor._metrics.base import Metric
from bayesfloor._model.fitting import FittedModel
from bayesfloor._model.metric_bounds import MetricBounds, estimate_irreducible_fraction
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.intervals import compute_critical_value

# Multiples of the row count. At the last, the forecast is taken to have reached the ceiling.
ROW_RATIOS = np.r_[2 ** np.arange(0, 4, 0.25), 2 ** np.arange(4.0, 11), 2**14]
SIMULATION_COUNT = 10


class Forecast(NamedTuple):
    """Losses at each of `ROW_RATIOS`, which never increase, with ``low <= estimate <= high``."""

    low: Array
    estimate: Array
    high: Array


def forecast_losses(
    metric: Metric, model: FittedModel, bounds: MetricBounds, confidence_level: float
) -> Forecast:
    """Return a forecast that starts at the loss reached, and tends to the ceiling's `bounds`."""
    fraction, min_fraction = estimate_irreducible_fraction(model, confidence_level)
    # The squares are dense near 0, where a weak signal's loss falls most steeply.
    decreases = (1 - min_fraction) * np.linspace(0, 1, SIMULATION_COUNT) ** 2
    remaining = metric.convert_fractions(model.out_of_fold, (1 - decreases).tolist())
    gains = np.maximum.accumulate(1 - np.array(remaining))
    excess_risk = model.risk.excess_risk
    learned = excess_risk.compute_learned_fraction(ROW_RATIOS)
    learned /= learned[-1]

    def compute_progress(decrease: float) -> Array:
        """Return the fraction of the final gain at each ratio, given the squared error's gain."""
        path = np.interp(decrease * learned, decreases, gains)
        return np.asarray(path / path[-1] if path[-1] > 0 else learned)

    reached = metric.evaluate(model.out_of_fold, compute_critical_value(confidence_level))
    start = max(min(reached.loss, bounds.null_loss), bounds.estimate)
    gain = (start - bounds.estimate) * compute_progress(1 - fraction)
    max_gain = (start - bounds.lower) * compute_progress(1 - min_fraction)
    estimate = start - gain
    min_gain = gain * ((1 - confidence_level) / (1 + confidence_level)) ** excess_risk.log_scale
    low = estimate - np.hypot(max_gain - gain, reached.loss - reached.lower + reached.regret)
    high = estimate + np.hypot(gain - min_gain, reached.upper - reached.loss)
    return Forecast(
        np.minimum.accumulate(low).clip(bounds.low), estimate, np.minimum.accumulate(high)
    )
