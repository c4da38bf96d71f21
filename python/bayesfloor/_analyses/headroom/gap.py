"""The gap from a model's loss to the Bayes risk, paired by row."""

from typing import NamedTuple

from bayesfloor._metrics.base import Metric
from bayesfloor._metrics.paired import compute_paired_margins
from bayesfloor._model.metric_bounds import MetricBounds
from bayesfloor._stats.predictions import OutOfFoldPredictions


class Gap(NamedTuple):
    """In the metric's own units, with ``0 <= low <= estimate <= high``."""

    score: float
    ceiling: float
    estimate: float
    low: float
    high: float
    paired_score: float
    """The score on the rows that the interval was computed from."""


def measure_gap(
    bounds: MetricBounds,
    metric: Metric,
    predictions: OutOfFoldPredictions,
    z_score: float,
    *,
    is_in_sample: bool,
) -> Gap:
    """Measure `predictions` against `bounds` that were computed on the same rows."""
    model, ensemble = metric.evaluate(predictions, z_score), bounds.reached
    score = metric.convert_loss(model.loss)

    def convert_decrease(decrease: float) -> float:
        """Return a decrease of the model's loss as a difference in the metric."""
        return abs(metric.convert_loss(model.loss - min(max(decrease, 0.0), model.loss)) - score)

    if is_in_sample:  # the score on new rows may be anything
        high = abs(
            metric.convert_loss(max(model.loss, bounds.null_loss)) - metric.convert_loss(bounds.low)
        )
        estimate = convert_decrease(model.loss - bounds.estimate)
        return Gap(score, metric.convert_loss(bounds.estimate), estimate, 0.0, high, score)
    lower_margin, upper_margin = compute_paired_margins(model, ensemble, predictions)
    difference, bayes_risk = model.loss - ensemble.loss, min(bounds.estimate, model.loss)
    estimate = convert_decrease(model.loss - bayes_risk)
    low = min(convert_decrease(difference - lower_margin), estimate)
    # If the model happened to make no error, the gap may still exceed its loss on these rows.
    excess_risk = ensemble.loss * (1 - bounds.irreducible.lower)
    max_decrease = min(max(difference + upper_margin, 0.0) + excess_risk, model.upper)
    start, end = max(model.loss, max_decrease), max(model.loss - max_decrease, 0.0)
    high = max(abs(metric.convert_loss(start) - metric.convert_loss(end)), estimate)
    return Gap(score, metric.convert_loss(bayes_risk), estimate, low, high, score)


def shift_gap_to_score(gap: Gap, score: float, metric: Metric, *, is_in_sample: bool) -> Gap:
    """Return the gap from a `score` on all the rows, with an interval that spans both scores."""
    sign = 1 if metric.greater_is_better else -1
    ceiling = gap.ceiling if is_in_sample or sign * gap.ceiling >= sign * score else score
    estimate, shift = max(sign * (ceiling - score), 0.0), sign * (gap.score - score)
    low, high = max(gap.low + min(shift, 0.0), 0.0), gap.high + max(shift, 0.0)
    return Gap(score, ceiling, estimate, min(low, estimate), max(high, estimate), gap.score)
