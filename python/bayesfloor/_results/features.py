"""The features chosen by forward selection."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.metrics import get_metric_format
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_label, format_list
from bayesfloor._results.base import Result, TableColumns
from bayesfloor._results.columns import format_feature_count
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._results.plotting import (
    BLUE,
    SKY,
    prepare_axes,
    select_ticks,
    set_tick_format,
    set_x_labels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class FeaturesResult(Result):
    """The result of `select_features`.

    Attributes
    ----------
    features : tuple
        The columns' names, or else their positions, in the order of selection. It is empty if no
        column is informative.
    estimate, lower, upper : ndarray
        At ``[k]``, the lowest possible error with ``features[: k + 1]`` and its bounds, measured on
        half of the rows. `upper` is no lower than the held-out error of a nearest-neighbour model.
    baseline : float
        The error without any feature: that of always predicting the majority class, or the mean.
    metric : {"error", "rmse"}
        The unit of those errors: the error rate, or for a numeric target the RMSE.
    divergence : ndarray
        At each step, the fraction of the Brier score or the variance that the features explain. It
        shows the value of features that rank a rare class without lowering the error rate.
    doubts : tuple of Doubt
        Alternative assumptions about the rows.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    _doubt_quantity = "error"

    features: tuple[str | int, ...]
    estimate: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    baseline: float
    metric: Literal["error", "rmse"] = field(repr=False)
    divergence: NDArray[np.float64] = field(repr=False)
    doubts: tuple[Doubt, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the error and its bounds as each feature is added, and return the axes."""
        metric_format = get_metric_format(self.metric)
        title = "Forward selection" if self.features else "No feature is informative"
        ax = prepare_axes(ax, title, y_label=f"best possible {metric_format.name}")
        estimate, lower, upper = (
            np.r_[self.baseline, errors] for errors in (self.estimate, self.lower, self.upper)
        )
        steps = np.arange(len(estimate))
        ax.fill_between(steps, lower, upper, color=SKY, alpha=0.35, linewidth=0, label="bounds")
        ax.plot(steps, estimate, "o-", color=BLUE, label="estimate")
        labels = ["none", *(f"+ {format_label(name)}" for name in self.features)]
        ticks = select_ticks(len(labels))
        set_x_labels(ax, ticks, [labels[tick] for tick in ticks])
        set_tick_format(ax.yaxis, metric_format)
        ax.legend(frameon=False)
        return ax

    def _describe_findings(self, style: Style) -> Iterator[str]:
        if not self.features:
            yield "No column, and no pair of columns, is clearly informative."
            return
        yield (
            f"Selected from {format_feature_count(self.columns)}, in the order of selection: "
            f"{format_list(self.features)}."
        )
        metric_format = get_metric_format(self.metric)
        if self.upper[-1] < PARAMETERS.max_useful_error_ratio * self.baseline:
            yield (
                f"With them, a nearest-neighbour model has an {metric_format.name} of at most "
                f"{metric_format.format_score(self.upper[-1])}, against a baseline of "
                f"{metric_format.format_score(self.baseline)}."
            )
        else:
            yield (
                "They are informative about the target, but hardly lower the baseline "
                f"{metric_format.name}."
            )

    def _build_table(self) -> TableColumns:
        names = "estimate", "lower", "upper", "divergence"
        return {"feature": self.features, **{name: getattr(self, name) for name in names}}
