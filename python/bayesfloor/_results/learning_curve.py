"""The held-out score as a function of the number of rows."""

import reprlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.metrics import MetricFormat, get_metric_format
from bayesfloor._formatting.options import Style
from bayesfloor._metrics.registry import METRICS
from bayesfloor._results.base import Result, TableColumns
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.forecast import RowCountForecast, ScoreCurve, ScoreForecast
from bayesfloor._results.plotting import BLUE, GREY, SKY, prepare_axes, set_tick_format

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type LearningVerdict = Literal["levelled off", "still falling", "cannot tell"]

# Multiples of the row count: those that the summary forecasts, and the range of the plot.
SUMMARY_ROW_RATIOS = 2, 10
MAX_PLOTTED_ROW_RATIO = 64

_VERDICT_SENTENCES: dict[LearningVerdict, str] = {
    "levelled off": "The learning curve has levelled off: more rows of these features are "
    "unlikely to help.",
    "still falling": "More rows would help: the squared error of the predictions is still falling.",
    "cannot tell": "The learning curve cannot tell whether more rows would help, as the signal "
    "in these rows is weak.",
}


@dataclass(frozen=True, repr=False, eq=False)
class LearningCurveResult(Result):
    """The result of `learning_curve`. Scores are in its metric: by default, accuracy or R².

    Attributes
    ----------
    verdict : {"levelled off", "still falling", "cannot tell"}
        Whether ten times the rows would lower the squared error.
    levelled_off : bool
        Whether the verdict is "levelled off".
    gain : float
        The decrease in `errors` from the last doubling of the rows, derived from the squared
        error, which has less variance.
    sizes : ndarray of int
        Numbers of rows, each about twice the one before. Duplicate rows count once.
    scores : ndarray
        The held-out score at each size.
    errors, standard_errors : ndarray
        The held-out loss at each size, and its standard error. It is 1 less the score if greater
        is better, the mean squared error for "mse" and "rmse", and otherwise the score. The last
        "error" is the `upper` of `bayes_error`.
    metric : str
        The metric that was passed. By default it is "error", or for a numeric target "mse".
    curve : ScoreCurve
        The scores from the baseline to the ceiling, from which the forecasts are read.
    pos_label, precision
        The positive class and the required precision, for the metrics that have them.
    confidence_level : float
        The level of the forecasts' intervals.
    doubts : tuple of Doubt
        Alternative assumptions about the data that change the result. The curve is that of the
        conservative one.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    verdict: LearningVerdict
    levelled_off: bool = field(repr=False)
    gain: float
    sizes: NDArray[np.int64]
    scores: NDArray[np.float64]
    errors: NDArray[np.float64]
    standard_errors: NDArray[np.float64] = field(repr=False)
    metric: str = field(repr=False)
    curve: ScoreCurve = field(repr=False)
    pos_label: Hashable | None = field(repr=False)
    precision: float | None = field(repr=False)
    confidence_level: float = field(repr=False)
    doubts: tuple[Doubt, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def predict_score(self, row_count: float) -> ScoreForecast:
        """Forecast the held-out score with `row_count` rows in all. It tends to the ceiling."""
        if isinstance(row_count, bool) or not isinstance(row_count, Real):
            raise TypeError(f"row_count must be a number, got {reprlib.repr(row_count)}.")
        if not row_count >= 1:
            raise ValueError(f"row_count must be at least 1, got {float(row_count):g}.")
        return self.curve._predict_score(float(row_count))

    def estimate_row_count(self, score: float) -> RowCountForecast:
        """Forecast how many rows in all would reach `score`. It is infinite past the ceiling."""
        return self.curve._estimate_row_count(
            METRICS[self.curve.metric].check_score("score", score)
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the scores and their forecast against the number of rows, and return the axes."""
        curve, metric_format = self.curve, self._metric_format
        ax = prepare_axes(ax, "Learning curve", "rows", f"held-out {metric_format.name}")
        ratios = curve.row_counts / self.sizes[-1]
        is_shown = (ratios >= 1) & (ratios <= MAX_PLOTTED_ROW_RATIO)
        row_counts = curve.row_counts[is_shown]
        ax.plot(self.sizes, self.scores, "o-", color=BLUE, label="measured")
        ax.plot(row_counts, curve.estimate[is_shown], "--", color=BLUE, label="forecast")
        ax.fill_between(
            row_counts, curve.low[is_shown], curve.high[is_shown], color=SKY, lw=0, alpha=0.4
        )
        ax.axhline(curve.estimate[-1], color=GREY, linestyle=":", label="ceiling")
        ax.set_xscale("log")
        ticks = [*self.sizes[::-2][::-1], *(self.sizes[-1] * 4 ** np.arange(1, 4))]
        ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
        ax.minorticks_off()
        set_tick_format(ax.yaxis, metric_format)
        ax.legend(frameon=False)
        return ax

    @property
    def _metric_format(self) -> MetricFormat:
        return get_metric_format(self.curve.metric, self.pos_label, self.precision)

    def _describe_findings(self, style: Style) -> Iterator[str]:
        yield _VERDICT_SENTENCES[self.verdict]
        metric_format, row_count = self._metric_format, int(self.sizes[-1])
        score = metric_format.format_score(self.scores[-1])
        yield f"With these {row_count:,} rows, the {metric_format.name} is {score}."
        for ratio in SUMMARY_ROW_RATIOS:
            yield from self.predict_score(ratio * row_count)._describe_findings(style)

    def _build_table(self) -> TableColumns:
        return {
            "rows": self.sizes,
            "error": self.errors,
            "standard_error": self.standard_errors,
            "score": self.scores,
        }
