"""The Bayes error: the lowest error rate that any classifier could reach."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bayesfloor._dataset.columns import Column, Name
from bayesfloor._formatting.metrics import get_metric_format
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_percent
from bayesfloor._results.base import Bounds, Interval, Result
from bayesfloor._results.ceiling import CeilingResult, TargetVerdict
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.plotting import BLUE, GREY, ORANGE, SKY, prepare_axes, set_tick_format
from bayesfloor._runtime import checks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As a multiple of the highest plotted error. A larger baseline would compress the bars to a line.
MAX_BASELINE_RATIO = 5


@dataclass(frozen=True, repr=False, eq=False)
class BayesErrorResult(Result):
    """The result of `bayes_error`. Always ``0 <= lower <= estimate <= upper <= baseline``.

    Attributes
    ----------
    estimate : float
        The point estimate of the Bayes error.
    lower, upper : float
        Its bounds, before sampling error. `upper` is never below a fitted classifier's held-out
        error, unless `baseline` is. `lower` extends as far as the error may decrease with more
        rows. It excludes structure that no learner detects at this sample size.
    interval : Interval
        The bounds, widened by sampling error at `confidence_level`.
    hp_bounds : Bounds
        The Henze-Penrose bounds, from the fraction of cross edges alone.
    baseline : float
        The error of always predicting the majority class.
    still_falling : bool
        Whether more rows would clearly help, as `learning_curve` also reports.
    repeats : int
        The number of duplicate rows, which were not counted.
    doubts : tuple of Doubt
        Alternative assumptions about the data that change the result. The interval spans them.
    telling_columns : tuple
        The columns that each almost determine the label, which may be target leakage.
    ranking : CeilingResult or None
        The ceiling in ROC AUC, if the features carry signal but do not clearly raise the accuracy.
    rows : int
        The number of rows used: all but the duplicates, unless "auto" sampled a very large table.
    confidence_level, method
        The values of those options.
    space : str
        The space of the neighbour graph: a fixed space, or "learned".
    classes, priors, given_shares : tuple
        The classes, the priors that the errors refer to, and the class proportions in the input.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    _doubt_quantity = "error"

    estimate: float
    lower: float
    upper: float
    interval: Interval
    hp_bounds: Bounds
    baseline: float
    still_falling: bool
    repeats: int
    doubts: tuple[Doubt, ...] = field(repr=False)
    telling_columns: tuple[Name, ...] = field(repr=False)
    ranking: CeilingResult | None = field(repr=False)
    rows: int = field(repr=False)
    confidence_level: float = field(repr=False)
    method: str = field(repr=False)
    space: str = field(repr=False)
    classes: tuple[Hashable, ...] = field(repr=False)
    priors: tuple[float, ...] = field(repr=False)
    given_shares: tuple[float, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def verdict(self, accuracy: float) -> TargetVerdict:
        """Return whether a classifier could reach `accuracy`, from 0 to 1, on new rows.

        Examples
        --------
        >>> import bayesfloor as bf
        >>> from sklearn.datasets import load_breast_cancer
        >>> result = bf.bayes_error(*load_breast_cancer(return_X_y=True))
        >>> result.verdict(0.9), result.verdict(0.98)
        ('reachable', 'cannot tell')
        """
        accuracy = checks.check_fraction("accuracy", accuracy, inclusive=True)
        return self._convert_to_ceiling().verdict(accuracy)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the estimate and its bounds beside the baseline, and return the axes."""
        ax = prepare_axes(ax, f"Bayes error {format_percent(self.estimate)}", "error", height=2.8)
        bars = [
            ("Henze-Penrose bounds", GREY, self.hp_bounds.lower, self.hp_bounds.upper),
            ("confidence interval", SKY, self.interval.low, self.interval.high),
            ("bounds", BLUE, self.lower, self.upper),
        ]
        labels = []
        for index, (name, colour, low, high) in enumerate(bars):
            ax.barh(index, high - low, 0.5, low, color=colour, edgecolor=colour)
            labels.append(f"{name}\n{format_percent(low)} to {format_percent(high)}")
        ax.set_yticks(range(len(labels)), labels)
        ax.axvline(self.estimate, color=ORANGE, label="estimate")
        max_error = max(self.interval.high, self.hp_bounds.upper, 1e-4)
        label = f"baseline: {format_percent(self.baseline)}"
        if self.baseline < MAX_BASELINE_RATIO * max_error:
            x_limit = max(self.baseline, max_error)
        else:
            x_limit = 1.5 * max_error
            label += ", off the scale"
        ax.axvline(self.baseline, color=GREY, linestyle="--", label=label)
        ax.set(xlim=(-0.01 * x_limit, 1.04 * x_limit), ylim=(-0.5, 3.1))
        set_tick_format(ax.xaxis, get_metric_format("error"))
        ax.legend(loc="upper center", ncols=2, edgecolor="none", framealpha=1, borderaxespad=0)
        return ax

    def _convert_to_ceiling(self) -> CeilingResult:
        """Return the equivalent ceiling on accuracy."""
        is_balanced = len(set(self.priors)) == 1 and self.priors != self.given_shares
        return CeilingResult(
            metric="balanced_accuracy" if is_balanced else "accuracy",
            estimate=1 - self.estimate,
            reached=1 - self.upper,
            interval=Interval(1 - self.interval.high, 1 - self.interval.low),
            baseline=1 - self.baseline,
            still_falling=self.still_falling,
            telling_columns=self.telling_columns,
            doubts=self.doubts,
            ranking=self.ranking,
            curve=None,
            pos_label=None,
            precision=None,
            rows=self.rows,
            repeats=self.repeats,
            confidence_level=self.confidence_level,
            classes=self.classes,
            priors=self.priors,
            given_shares=self.given_shares,
            columns=self.columns,
        )

    def _describe_findings(self, style: Style) -> Iterator[str]:
        if self.method == "ensemble":
            yield from self._convert_to_ceiling()._describe_findings(style)
            return
        yield (
            f"By the {self.method!r} estimator, the Bayes error lies between "
            f"{format_percent(self.lower)} and {format_percent(self.upper)}; always predicting the "
            f"majority class has an error of {format_percent(self.baseline)}."
        )
        yield "No model was fitted, and these bounds do not allow for the estimator's bias."

    def _describe_notes(self, style: Style) -> Iterator[str]:
        return self._convert_to_ceiling()._describe_notes(style)
