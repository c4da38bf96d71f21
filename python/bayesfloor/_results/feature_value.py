"""What some columns add to the best possible score."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bayesfloor._dataset.columns import Column, Name
from bayesfloor._formatting.metrics import MetricFormat, get_metric_format
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_list
from bayesfloor._results.base import Interval, Result
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.plotting import BLUE, SKY, prepare_axes, set_tick_format

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LISTED_NAMES = 4


@dataclass(frozen=True, repr=False, eq=False)
class FeatureValueResult(Result):
    """The result of `evaluate_features`. Every score is in `metric`.

    Attributes
    ----------
    features : tuple
        The columns that were evaluated.
    metric : str
        The name of the metric.
    estimate : float
        How much they improve the best possible score of the other columns. It is 0 or more, also
        where lower scores are better.
    interval : Interval
        Contains that improvement at `confidence_level`. If it starts at 0, they may be useless.
    score, score_without : float
        The out-of-fold scores with and without them, on the same folds.
    pos_label, precision
        The positive class and the required precision, for the metrics that have them.
    confidence_level : float
        The level of `interval`.
    doubts : tuple of Doubt
        Alternative assumptions about the rows. The result is that of the conservative one.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    features: tuple[Name, ...]
    metric: str
    estimate: float
    interval: Interval
    score: float
    score_without: float
    pos_label: Hashable | None = field(repr=False)
    precision: float | None = field(repr=False)
    confidence_level: float = field(repr=False)
    doubts: tuple[Doubt, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the improvement and its interval, and return the axes."""
        title = f"Value of {format_list(self.features, MAX_LISTED_NAMES)}"
        x_label = f"improvement in the best possible {self._metric_format.name}"
        ax, (low, high) = prepare_axes(ax, title, x_label, height=1.8), self.interval
        ax.barh(0, high - low, 0.8, low, color=SKY)
        ax.plot(self.estimate, 0, "o", color=BLUE, clip_on=False)
        ax.set(xlim=(0, 1.08 * high or 0.01), ylim=(-1, 1), yticks=[])
        set_tick_format(ax.xaxis, self._metric_format)
        return ax

    @property
    def _metric_format(self) -> MetricFormat:
        return get_metric_format(self.metric, self.pos_label, self.precision)

    def _describe_findings(self, style: Style) -> Iterator[str]:
        metric_format, names = self._metric_format, format_list(self.features, MAX_LISTED_NAMES)
        estimate, low, high = map(metric_format.format_difference, (self.estimate, *self.interval))
        subject = f"Using {names}"
        if self.interval.low > 0:
            yield (
                f"{subject} improves the best possible {metric_format.name} by about {estimate} "
                f"({low} to {high})."
            )
        else:
            yield (
                f"{subject} may add nothing, and improves the best possible {metric_format.name} "
                f"by at most {high}."
            )
        score, score_without = map(metric_format.format_score, (self.score, self.score_without))
        yield f"On held-out rows, a model scored {score}, against {score_without} otherwise."
