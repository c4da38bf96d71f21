"""The gap between a model's score and the best possible score."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.metrics import MetricFormat, get_metric_format
from bayesfloor._formatting.options import Style, format_option
from bayesfloor._formatting.values import format_label
from bayesfloor._results.base import Interval, Result, TableColumns
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.plotting import (
    BLUE,
    LITERAL_TEXT,
    MAX_BARS,
    ORANGE,
    SKY,
    prepare_axes,
    set_tick_format,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LISTED_SEGMENTS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Segment(Result):
    """The headroom in a subset of the rows. Its scores are NaN where the metric is undefined.

    Attributes
    ----------
    name
        The value of `by`, or its range.
    rows : int
        The number of rows in the segment.
    score, ceiling, estimate, interval
        As in `HeadroomResult`.
    """

    name: Hashable
    rows: int
    score: float
    ceiling: float
    estimate: float
    interval: Interval


@dataclass(frozen=True, repr=False, eq=False)
class HeadroomResult(Result):
    """The result of `headroom`. Every score is in `metric`.

    Attributes
    ----------
    metric : str
        The name of the metric.
    score : float
        The score of the given predictions on all the rows, as scikit-learn computes it.
    ceiling : float
        The best possible score. It is no worse than `score`, unless the predictions are `fitted`.
    estimate : float
        The gap between the two, which is 0 or more.
    interval : Interval
        Contains the gap at `confidence_level`. If it starts at 0, the model may be optimal.
    fitted : bool
        Whether the predictions appear to be in-sample, or to use features that are not in the
        table. They then do not affect the ceiling, and their gap on new rows is unknown.
    deduplicated_score : float
        The same as `score`, but with duplicate rows counted once, as they are for the ceiling.
    suggested_pos_label : optional
        If one column of predictions ranks two classes far worse than chance, the class that it
        appears to be the probability of.
    segments : tuple of Segment
        The headroom for each value of `by`, in order.
    doubts : tuple of Doubt
        Alternative assumptions about the rows, which the interval spans.
    pos_label, precision
        The positive class and the required precision, for the metrics that have them.
    confidence_level : float
        The level of `interval`.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    metric: str
    score: float
    ceiling: float
    estimate: float
    interval: Interval
    fitted: bool
    deduplicated_score: float = field(repr=False)
    suggested_pos_label: Hashable | None = field(repr=False)
    segments: tuple[Segment, ...] = field(repr=False)
    doubts: tuple[Doubt, ...] = field(repr=False)
    pos_label: Hashable | None = field(repr=False)
    precision: float | None = field(repr=False)
    confidence_level: float = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the gap, overall and in the segments where it is clearest, and return the axes."""
        segments = [segment for segment in self.segments if math.isfinite(segment.estimate)]
        segments.sort(key=lambda segment: (-segment.interval.low, -segment.estimate))
        del segments[MAX_BARS:]
        x_label = f"gap to the best possible {self._metric_format.name}"
        ax = prepare_axes(ax, "Headroom", x_label, height=1.8 + 0.25 * len(segments))
        bars: list[HeadroomResult | Segment] = [self, *segments]
        for index, bar in enumerate(bars):
            low, high = bar.interval
            ax.barh(index, high - low, 0.6, low, color=SKY)
            ax.plot(bar.estimate, index, "o", color=ORANGE if low > 0 else BLUE, clip_on=False)
        labels = ["all rows", *(format_label(segment.name) for segment in segments)]
        ax.set_yticks(range(len(bars)), labels, **LITERAL_TEXT)
        ax.set_xlim(left=0)
        ax.set_ylim(len(bars) - 0.4, -0.6)
        set_tick_format(ax.xaxis, self._metric_format)
        return ax

    @property
    def _metric_format(self) -> MetricFormat:
        return get_metric_format(self.metric, self.pos_label, self.precision)

    def _describe_findings(self, style: Style) -> Iterator[str]:
        name, format_score = self._metric_format.name, self._metric_format.format_score
        score, ceiling = format_score(self.score), format_score(self.ceiling)
        if (label := self.suggested_pos_label) is not None:
            yield (
                "The predictions rank the classes far worse than chance. If they are the "
                f"probability of {label!r}, pass {format_option('pos_label', label, style)}."
            )
        if self.fitted:
            yield (
                "The predictions appear to be in-sample, or to use features that are not in this "
                "table, so their score does not estimate performance on new rows."
            )
            yield (
                f"Their {name} is {score}, where the best possible is about {ceiling}. Pass "
                "held-out predictions."
            )
            return
        low, high = map(self._metric_format.format_difference, self.interval)
        if self.interval.low > 0:
            yield (
                f"The model's {name} can be improved by at least {low}, and probably by no more "
                f"than {high}."
            )
        else:
            yield (
                f"The model may already be the best possible: its {name} can probably be improved "
                f"by no more than {high}."
            )
        yield f"It scores {score}, against a ceiling of about {ceiling}."
        if (deduplicated_score := format_score(self.deduplicated_score)) != score:
            yield (
                "With duplicate rows counted once, as they are for the ceiling, it scores "
                f"{deduplicated_score}. The interval covers both."
            )
        yield from self._describe_segments()

    def _describe_segments(self) -> Iterator[str]:
        if significant := [segment for segment in self.segments if segment.interval.low > 0]:
            significant.sort(key=lambda segment: -segment.estimate)
            listing = ", ".join(
                f"{segment.name!r} ({self._metric_format.format_difference(segment.estimate)})"
                for segment in significant[:MAX_LISTED_SEGMENTS]
            )
            yield f"The segments with the most headroom: {listing}."
        elif any(not math.isnan(segment.estimate) for segment in self.segments):
            yield "No segment has significant headroom."

    def _build_table(self) -> TableColumns:
        rows = self.segments or (self,)
        table: TableColumns = {"metric": [self.metric]}
        if self.segments:
            table = {
                "segment": [segment.name for segment in self.segments],
                "rows": [segment.rows for segment in self.segments],
            }
        return table | {
            "score": [row.score for row in rows],
            "ceiling": [row.ceiling for row in rows],
            "estimate": [row.estimate for row in rows],
            "low": [row.interval.low for row in rows],
            "high": [row.interval.high for row in rows],
        }
