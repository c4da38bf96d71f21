"""The best possible score in a metric."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column, Name, list_text_columns
from bayesfloor._formatting.metrics import MetricFormat, get_metric_format
from bayesfloor._formatting.options import Style, format_option
from bayesfloor._formatting.values import format_exact_percent, format_list, format_percent
from bayesfloor._metrics.rankings import CurveKind
from bayesfloor._metrics.registry import METRICS
from bayesfloor._results.base import Interval, Result
from bayesfloor._results.columns import describe_encoding, format_feature_count
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._results.plotting import BLUE, GREY, ORANGE, SKY, prepare_axes, set_tick_format

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type TargetVerdict = Literal["reachable", "out of reach", "cannot tell"]

# Keeps a target that equals an end of the interval, such as the baseline, from failing by rounding.
VERDICT_TOLERANCE = 1e-12
MAX_LISTED_NAMES = 5
MAX_LISTED_CLASSES = 4
# In widths of the plotted range. A more distant baseline would compress the interval to a line.
MAX_BASELINE_DISTANCE = 8


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Result):
    """A ROC or a precision-recall curve, averaged over the classes if none is the positive one.

    Attributes
    ----------
    kind : {"roc", "precision-recall"}
        The type of curve.
    x : ndarray
        False positive rates, or recalls.
    reached, possible : ndarray
        The recall, or the precision, of the out-of-fold predictions, and the highest that any
        predictions could have on these rows.
    """

    kind: CurveKind
    x: NDArray[np.float64]
    reached: NDArray[np.float64]
    possible: NDArray[np.float64]

    def _plot(self, ax: Axes | None, precision: float | None) -> Axes:
        """Plot the out-of-fold curve, and the band up to the best possible one."""
        if self.kind == "roc":
            ax = prepare_axes(ax, "ROC curve", "false positive rate", "recall")
            ax.plot([0, 1], [0, 1], "--", color=GREY, label="baseline")
        else:
            ax = prepare_axes(ax, "Precision-recall curve", "recall", "precision")
        ax.plot(self.x, self.reached, color=BLUE, label="reached")
        ax.fill_between(
            self.x, self.reached, self.possible, color=SKY, lw=0, label="may be possible"
        )
        if precision is not None:
            ax.axhline(precision, color=ORANGE, label="required precision")
        ax.set(xlim=(-0.01, 1.01), ylim=(0, 1.02))
        ax.legend(frameon=False)
        return ax


@dataclass(frozen=True, repr=False, eq=False)
class CeilingResult(Result):
    """The result of `ceiling`. Every score is in `metric`.

    Attributes
    ----------
    metric : str
        The name of the metric.
    estimate : float
        The point estimate of the best possible score.
    reached : float
        The score of the study's out-of-fold predictions.
    interval : Interval
        Contains the best possible score at `confidence_level`. Its worse end is based on `reached`.
        Its better end extrapolates the learning curve, as calibrated on real tables.
    baseline : float
        The best score without any feature.
    still_falling : bool
        Whether more rows would help. The interval then extends as far as the score might improve.
    doubts : tuple of Doubt
        Alternative assumptions about the rows, which the interval spans.
    telling_columns : tuple
        The columns that each almost determine the class, which may be target leakage.
    ranking : CeilingResult or None
        The ceiling in ROC AUC, if the features carry signal but do not clearly raise the accuracy.
    curve : Curve or None
        The ROC or precision-recall curve, for the metrics that rank rows or threshold scores.
    pos_label, precision
        The positive class and the required precision, for the metrics that have them.
    rows, repeats : int
        The number of rows that were scored, and of duplicates that were not.
    confidence_level : float
        The level of `interval`.
    classes, priors, given_shares : tuple
        The classes, the priors that the scores refer to, and the class proportions in the input.
        They are empty for a numeric target.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    _doubt_quantity = "error"

    metric: str
    estimate: float
    reached: float
    interval: Interval
    baseline: float
    still_falling: bool = field(repr=False)
    doubts: tuple[Doubt, ...] = field(repr=False)
    telling_columns: tuple[Name, ...] = field(repr=False)
    ranking: CeilingResult | None = field(repr=False)
    curve: Curve | None = field(repr=False)
    pos_label: Hashable | None = field(repr=False)
    precision: float | None = field(repr=False)
    rows: int = field(repr=False)
    repeats: int = field(repr=False)
    confidence_level: float = field(repr=False)
    classes: tuple[Hashable, ...] = field(repr=False)
    priors: tuple[float, ...] = field(repr=False)
    given_shares: tuple[float, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def verdict(self, value: float) -> TargetVerdict:
        """Return whether a model could score `value`, or better, on new rows."""
        metric = METRICS[self.metric]
        sign = 1 if metric.greater_is_better else -1
        target = sign * metric.check_score("value", value) - VERDICT_TOLERANCE
        worst, best = sorted(sign * limit for limit in self.interval)
        if target <= worst:
            return "reachable"
        return "out of reach" if target > best else "cannot tell"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the curve if the metric has one, or else the interval, and return the axes."""
        if self.curve is None:
            return self._plot_interval(ax)
        return self.curve._plot(ax, self.precision)

    @property
    def _metric_format(self) -> MetricFormat:
        return get_metric_format(self.metric, self.pos_label, self.precision)

    def _describe_findings(self, style: Style) -> Iterator[str]:
        if self.ranking is not None:
            yield (
                "The features carry signal, but do not clearly improve accuracy. "
                f"{self.ranking._describe_interval()}"
            )
            yield (
                f"Accuracy hides the signal, because always {self._describe_majority_score()}; "
                f"{format_option('metric', 'average_precision', style)} is more informative."
            )
        yield self._describe_interval()
        yield self._describe_estimate()
        if leaks := list(self.telling_columns):
            yield (
                "Possible target leakage, as one column almost determines the label: "
                f"{format_list(leaks, MAX_LISTED_NAMES)}. If it is not available at prediction "
                f"time, pass {format_option('drop', leaks[:MAX_LISTED_NAMES], style)}."
            )
        if self.ranking is None:
            yield self._describe_baseline()
        if self.still_falling:
            yield (
                "More rows would help: the learning curve has not levelled off. The interval "
                "allows for that."
            )
        if text_columns := list_text_columns(self.columns):
            yield (
                "No score is out of reach, because a large language model may extract more from "
                f"the text in {format_list(text_columns, MAX_LISTED_NAMES)} than these learners "
                "can. To settle a target, score such a model on held-out rows and pass "
                f"{format_option('predictions', ..., style)}, or have some rows labelled twice: "
                "disagreement between the labels limits every model."
            )

    def _describe_interval(self) -> str:
        """State the interval, starting with the limit that a fitted model supports."""
        format_score, (low, high) = self._metric_format.format_score, self.interval
        if METRICS[self.metric].greater_is_better:
            worst = f"at least {format_score(low)}"
            best = f"probably no more than {format_score(high)}" if high < 1 else "may be perfect"
        else:
            worst = f"at most {format_score(high)}"
            best = f"probably no less than {format_score(low)}" if low > 0 else "may be 0"
        return f"The best possible {self._metric_format.name} is {worst}, and {best}."

    def _describe_estimate(self) -> str:
        format_score = self._metric_format.format_score
        estimate = format_score(self.estimate)
        if self.metric == "accuracy":
            estimate += f" (a Bayes error of {format_percent(1 - self.estimate)})"
        return (
            f"A model scored {format_score(self.reached)} on held-out rows, and the point estimate "
            f"of the ceiling is {estimate}."
        )

    def _describe_majority_score(self) -> str:
        majority = self.classes[self.priors.index(max(self.priors))]
        score = self._metric_format.format_score(self.baseline)
        return f"predicting the majority class {majority!r} scores {score}"

    def _describe_baseline(self) -> str:
        is_accuracy, (low, high) = self.metric == "accuracy", self.interval
        if low - 1e-9 <= self.baseline <= high + 1e-9:
            gain = "there is no clear evidence that the features improve on it"
        elif is_accuracy:
            reduction = (self.estimate - self.baseline) / (1 - self.baseline)
            extent = "nearly all" if reduction > 0.99 else f"about {reduction:.0%}"
            gain = f"the features can remove {extent} of its errors"
        else:
            gain = "the features clearly improve on it"
        if is_accuracy:
            return f"Always {self._describe_majority_score()}; {gain}."
        score = self._metric_format.format_score(self.baseline)
        return f"The baseline without features is {score}; {gain}."

    def _describe_verdict(self, target: float) -> str:
        name, score = self._metric_format.name, self._metric_format.format_target(target)
        subject = (
            f"The target of {score} for the {name}"
            if self.precision
            else f"The target {name} of {score}"
        )
        if (verdict := self.verdict(target)) == "cannot tell":
            return f"{subject}: cannot tell, as it lies within the confidence interval."
        return f"{subject} is {verdict}."

    def _describe_notes(self, style: Style) -> Iterator[str]:
        target = "a numeric target"
        if classes := self.classes:
            target = f"{len(classes):,} classes: {format_list(classes, MAX_LISTED_CLASSES)}"
        yield (
            f"From {self.rows:,} rows and {format_feature_count(self.columns)}, with {target}. "
            f"With {format_exact_percent(self.confidence_level)} confidence, the interval covers "
            "the best score that any model of these columns could reach, with any number of rows."
        )
        yield from describe_encoding(self.columns, self.repeats)
        yield from self._describe_prior_shift(style)

    def _describe_prior_shift(self, style: Style) -> Iterator[str]:
        """Yield a note if removing the duplicates changed the class proportions notably."""
        shifts = np.abs(np.subtract(self.priors, self.given_shares))
        # A larger shift than the duplicates can cause comes from the caller's own priors.
        max_shift = self.repeats / (self.rows + self.repeats) + 1e-9
        if (
            len(set(self.priors)) > 1
            and PARAMETERS.min_prior_shift <= shifts.sum() / 2 <= max_shift
        ):
            proportions = ", ".join(
                f"{self.classes[index]!r} is {format_percent(self.priors[index])} "
                f"(as given, {format_percent(self.given_shares[index])})"
                for index in np.argsort(-shifts.round(9), kind="stable")[:MAX_LISTED_NAMES]
            )
            yield (
                f"Without the duplicate rows, class {proportions}. The scores refer to these "
                f"priors; pass {format_option('priors', 'balanced', style)} to weight the classes "
                "equally."
            )

    def _plot_interval(self, ax: Axes | None, target: float | None = None) -> Axes:
        """Plot the interval, with the score reached, the baseline and any `target`."""
        metric_format, (low, high) = self._metric_format, self.interval
        format_score = metric_format.format_score
        title = f"Best possible {metric_format.name}: {format_score(low)} to {format_score(high)}"
        ax = prepare_axes(ax, title, height=2.0)
        ax.barh(0, high - low, 0.8, low, color=SKY, edgecolor=SKY)
        ax.plot(self.reached, 0, "o", color=BLUE, label=f"reached: {format_score(self.reached)}")
        visible = [low, high, self.reached]
        if target is not None:
            ax.axvline(target, color=ORANGE, label=f"target: {format_score(target)}")
            visible.append(target)
        label = f"baseline: {format_score(self.baseline)}"
        if abs(self.baseline - self.estimate) <= MAX_BASELINE_DISTANCE * np.ptp(visible):
            visible.append(self.baseline)
        else:
            label += ", off the scale"
        ax.axvline(self.baseline, color=GREY, linestyle="--", label=label)
        margin = 0.08 * np.ptp(visible) or 0.01
        ax.set(xlim=(min(visible) - margin, max(visible) + margin), ylim=(-1, 1), yticks=[])
        ax.spines["left"].set_visible(False)
        set_tick_format(ax.xaxis, metric_format)
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, -0.25),
            ncols=3,
            frameon=False,
            columnspacing=1,
            handlelength=1.4,
        )
        return ax
