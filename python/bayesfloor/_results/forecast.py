"""A score as a function of the number of rows, and the forecasts that are read from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bayesfloor._formatting.metrics import get_metric_format
from bayesfloor._formatting.options import Style
from bayesfloor._metrics.registry import METRICS
from bayesfloor._results.base import Interval, Result
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, repr=False, eq=False)
class ScoreForecast(Result):
    """The result of `LearningCurveResult.predict_score`.

    Attributes
    ----------
    metric : str
        The name of the metric.
    row_count : float
        The number of rows.
    estimate : float
        The held-out score that a study of that many rows would reach.
    interval : Interval
        Contains that score at the curve's confidence level.
    """

    metric: str
    row_count: float
    estimate: float
    interval: Interval

    def _describe_findings(self, style: Style) -> Iterator[str]:
        metric_format = get_metric_format(self.metric)
        estimate, low, high = map(metric_format.format_score, (self.estimate, *self.interval))
        yield (
            f"With {_format_row_count(self.row_count)} rows, the {metric_format.name} would be "
            f"about {estimate} ({low} to {high})."
        )


@dataclass(frozen=True, repr=False, eq=False)
class RowCountForecast(Result):
    """The result of `LearningCurveResult.estimate_row_count`.

    Attributes
    ----------
    metric : str
        The name of the metric.
    score : float
        The score to reach.
    estimate : float
        The number of rows at which a study would reach it; infinite beyond the ceiling's estimate.
    interval : Interval
        Contains that number at the curve's confidence level. Either limit may be infinite.
    """

    metric: str
    score: float
    estimate: float
    interval: Interval

    def _describe_findings(self, style: Style) -> Iterator[str]:
        metric_format = get_metric_format(self.metric)
        subject = f"The target {metric_format.name} of {metric_format.format_target(self.score)}"
        estimate, low, high = map(_format_row_count, (self.estimate, *self.interval))
        if math.isinf(self.interval.low):
            yield f"{subject} is out of reach with any number of rows."
        elif self.estimate == 1:
            yield f"{subject} is no better than the baseline without features."
        elif math.isinf(self.estimate):
            yield f"{subject} is probably beyond the ceiling. It needs at least {low} rows."
        elif math.isinf(self.interval.high):
            yield f"{subject} needs about {estimate} rows: at least {low}, if any number suffices."
        else:
            yield f"{subject} needs about {estimate} rows ({low} to {high})."


@dataclass(frozen=True, repr=False, eq=False)
class ScoreCurve(Result):
    """A monotone learning curve, from the baseline to the ceiling.

    Attributes
    ----------
    metric : str
        The name of the metric.
    row_counts : ndarray
        Increasing numbers of rows, between whose logarithms the curve is linear.
    estimate, low, high : ndarray
        The score at each, and its confidence limits.
    """

    metric: str
    row_counts: NDArray[np.float64] = field(repr=False)
    estimate: NDArray[np.float64] = field(repr=False)
    low: NDArray[np.float64] = field(repr=False)
    high: NDArray[np.float64] = field(repr=False)

    def _predict_score(self, row_count: float) -> ScoreForecast:
        estimate, low, high = (
            float(np.interp(math.log(row_count), np.log(self.row_counts), scores))
            for scores in (self.estimate, self.low, self.high)
        )
        return ScoreForecast(self.metric, row_count, estimate, Interval(low, high))

    def _estimate_row_count(self, score: float) -> RowCountForecast:
        sign = 1 if METRICS[self.metric].greater_is_better else -1
        estimate, *limits = (
            self._find_first_row_count(sign * scores, sign * score)
            for scores in (self.estimate, self.low, self.high)
        )
        return RowCountForecast(self.metric, score, estimate, Interval(*sorted(limits)))

    def _find_first_row_count(self, rising_scores: Array, score: float) -> float:
        if (index := int(np.searchsorted(rising_scores, score))) == len(rising_scores):
            return math.inf
        segment = slice(max(index - 1, 0), index + 1)
        log_count = np.interp(score, rising_scores[segment], np.log(self.row_counts[segment]))
        return float(math.ceil(round(math.exp(log_count), 6)))


def _format_row_count(row_count: float) -> str:
    return "unlimited" if math.isinf(row_count) else f"{row_count:,.0f}"
