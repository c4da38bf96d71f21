"""The display name of each metric, and the notation of its scores."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal

from bayesfloor._formatting.values import format_exact_percent, format_percent, format_value


@dataclass(frozen=True, slots=True)
class MetricFormat:
    """How a metric is displayed.

    Attributes
    ----------
    name : str
        Its name within a sentence.
    notation : {"percent", "decimal", "general"}
        A percentage; three decimals, for scores of at most 1; or three significant digits.
    """

    name: str
    notation: Literal["percent", "decimal", "general"]

    def format_score(self, score: float) -> str:
        """Format a score."""
        match self.notation:
            case "percent":
                return format_percent(score)
            case "decimal":
                return f"{score:z.{4 if 0.999 < score < 1 else 3}f}"
            case "general":
                return format_value(float(score), 3)

    def format_difference(self, difference: float) -> str:
        """Format the difference between two scores."""
        if self.notation == "percent":
            return f"{100 * difference:.1f} points"
        return self.format_score(difference)

    def format_target(self, target: float) -> str:
        """Format a score that the caller chose, with the digits that they gave."""
        return format_exact_percent(target) if self.notation == "percent" else f"{target:,g}"


_METRIC_FORMATS = {
    "error": MetricFormat("error", "percent"),
    "mse": MetricFormat("mean squared error", "general"),
    "accuracy": MetricFormat("accuracy", "percent"),
    "balanced_accuracy": MetricFormat("balanced accuracy", "percent"),
    "roc_auc": MetricFormat("ROC AUC", "decimal"),
    "average_precision": MetricFormat("average precision", "decimal"),
    "f1": MetricFormat("F1 score", "decimal"),
    "recall": MetricFormat("recall", "percent"),
    "log_loss": MetricFormat("log loss", "general"),
    "brier": MetricFormat("Brier score", "general"),
    "cost": MetricFormat("mean cost", "general"),
    "r2": MetricFormat("R²", "decimal"),
    "rmse": MetricFormat("RMSE", "general"),
}


def get_metric_format(
    metric: str, pos_label: Hashable | None = None, precision: float | None = None
) -> MetricFormat:
    """Return the format of `metric`, with any positive class and precision in its name."""
    metric_format = _METRIC_FORMATS[metric]
    name = metric_format.name
    if pos_label is not None and metric != "roc_auc":
        name += f" for {pos_label!r}"
    if precision is not None:
        name += f" at {format_exact_percent(precision)} precision"
    return replace(metric_format, name=name)
