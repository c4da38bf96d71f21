"""The table of metrics, and their construction from a name and options.

To add a metric:

1. Subclass `base.ClassificationMetric` and implement `compute_losses`, as in `probabilities`; or
   `regression.RegressionMetric` and implement `evaluate`. Give the class a `name`. The
   bounds of a regression metric derive from the mean squared error, so it must be a function of it.
2. Add the class to `METRICS`. If it takes arguments, add a case to `create_metric`, and any new
   option to `MetricOptions`.
3. Add its display format to `_METRIC_FORMATS` in `_formatting/metrics.py`. If it is a function of
   the error rate or the squared error, also list it in `has_scores` in `_report/study.py`.
"""

from collections.abc import Hashable
from typing import TypedDict, Unpack

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import RegressionTarget, Target
from bayesfloor._formatting.values import format_list
from bayesfloor._metrics.base import Metric
from bayesfloor._metrics.costs import Costs, find_class, read_cost_matrix
from bayesfloor._metrics.decisions import Accuracy, BalancedAccuracy, Cost, MacroF1
from bayesfloor._metrics.probabilities import Brier, LogLoss
from bayesfloor._metrics.rankings import AveragePrecision, RocAuc
from bayesfloor._metrics.regression import R2, RegressionMetric, Rmse
from bayesfloor._metrics.thresholds import F1, Recall
from bayesfloor._runtime import checks

METRICS: dict[str, type[Metric]] = {
    metric_type.name: metric_type
    for metric_type in (
        *(Accuracy, BalancedAccuracy, RocAuc, AveragePrecision, F1, Recall),
        *(LogLoss, Brier, Cost, R2, Rmse),
    )
}


class MetricOptions(TypedDict, total=False):
    """The options that some metrics take. `bayesfloor.ceiling` documents each."""

    precision: float | None
    costs: Costs | None
    pos_label: Hashable | None


def is_regression_metric(name: str) -> bool:
    """Return whether the metric called `name` applies to a numeric target."""
    return issubclass(METRICS[checks.check_choice("metric", name, METRICS)], RegressionMetric)


def get_default_metric(data: Dataset) -> str:
    """Return the name of the metric to use if the caller names none."""
    return "r2" if isinstance(data.target, RegressionTarget) else "accuracy"


def create_metric(
    name: str,
    data: Dataset,
    class_order: tuple[Hashable, ...] = (),
    **options: Unpack[MetricOptions],
) -> Metric:
    """Validate `name` and `options` against the dataset's target, and return the metric."""
    classes = data.target.classes
    if not is_regression_metric(name) and isinstance(data.target, RegressionTarget):
        raise ValueError(
            f"metric={name!r} needs classes, but the target is numeric; use 'r2' or 'rmse', or "
            "pass target='classes' if each value is a class."
        )
    if unknown := options.keys() - MetricOptions.__annotations__.keys():
        raise TypeError(f"{unknown.pop()!r} is not an option of any metric.")
    precision, costs, pos_label = (options.get(key) for key in MetricOptions.__annotations__)
    for option, value, owner in ("precision", precision, "recall"), ("costs", costs, "cost"):
        if (value is None) == (name == owner):
            rule = "is needed for" if value is None else "has an effect only with"
            raise ValueError(f"{option} {rule} metric={owner!r}, and the metric is {name!r}.")
    positive_class = _find_positive_class(data.target, pos_label)
    match name:
        case "roc_auc":
            return RocAuc(positive_class)
        case "average_precision":
            return AveragePrecision(positive_class)
        case "f1":
            return MacroF1() if positive_class is None else F1(positive_class)
        case "recall":
            if positive_class is None:
                raise ValueError(
                    f"metric='recall' needs one positive class, but there are {len(classes):,} "
                    f"classes; pass one of {format_list(classes)} as pos_label."
                )
            min_precision = checks.check_fraction("precision", precision, inclusive=True)
            return Recall(positive_class, min_precision)
        case "cost":
            return Cost(read_cost_matrix(costs, classes, class_order))
    return METRICS[name]()


def _find_positive_class(target: Target, pos_label: Hashable | None) -> int | None:
    """Return the code of `pos_label`. With two classes it defaults to 1 or True, else the rarer."""
    if isinstance(target, RegressionTarget):
        if pos_label is not None:
            raise ValueError("pos_label names a class, but the target is numeric; leave it out.")
        return None
    if pos_label is not None:
        return find_class(pos_label, target.classes, "pos_label")
    if len(target.classes) != 2:
        return None
    return 1 if target.classes in ((0, 1), (-1, 1)) else int(target.counts[1] <= target.counts[0])
