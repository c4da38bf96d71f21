"""The best possible score, and a model's gap to it, as functions of rows and labels."""

from collections.abc import Hashable
from typing import Any, Unpack

from numpy.typing import ArrayLike

from bayesfloor._api.options import Options
from bayesfloor._api.study import Study
from bayesfloor._metrics.costs import Costs
from bayesfloor._metrics.registry import is_regression_metric
from bayesfloor._results.bayes_error import BayesErrorResult
from bayesfloor._results.ceiling import CeilingResult
from bayesfloor._results.headroom import HeadroomResult


def bayes_error(
    X: Any,
    labels: Any,
    *,
    method: str = "ensemble",
    k: int | None = None,
    t: ArrayLike | None = None,
    exponents: ArrayLike | None = None,
    confidence_level: float = 0.95,
    **options: Unpack[Options],
) -> BayesErrorResult:
    """Estimate the lowest error that any classifier could reach with these features.

    That is the Bayes error, ``E[1 - max P(class | x)]``. Duplicate rows count once. Where rows seem
    to share subjects or time blocks, the answer is for new ones, and `doubts` says so.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation. A 1-D array is one feature.
    labels : array_like of shape (n,), or the name of a column of `X`
        Two or more classes, of any hashable type.
    method : {"ensemble", "wnn", "knn", "mst"}
        As for `hp_divergence`. All but the default take every row as it comes, and their bounds
        follow from the fraction of cross edges alone.
    k, t, exponents : optional
        As for `hp_divergence`.
    confidence_level : float
        The confidence level of the interval.
    **options
        As for `Study`.

    Returns
    -------
    BayesErrorResult

    References
    ----------
    Noshad and Hero, "Rate-optimal Meta Learning of Classification Error", ICASSP 2018.

    Examples
    --------
    Unit Gaussians whose means are 2 apart have a Bayes error of 0.159.

    >>> import numpy as np
    >>> import bayesfloor as bf
    >>> labels = np.repeat([0, 1], 1000)
    >>> X = np.random.default_rng(0).normal(size=(2000, 4)) + labels[:, None]
    >>> result = bf.bayes_error(X, labels)
    >>> result.interval.low < 0.159 < result.interval.high
    True
    >>> result.verdict(0.95)
    'out of reach'
    """
    study = Study(X, labels, **options)
    return study.bayes_error(
        method=method, k=k, t=t, exponents=exponents, confidence_level=confidence_level
    )


def ceiling(
    X: Any,
    labels: Any,
    *,
    metric: str,
    precision: float | None = None,
    costs: Costs | None = None,
    pos_label: Hashable | None = None,
    confidence_level: float = 0.95,
    **options: Unpack[Options],
) -> CeilingResult:
    """Estimate the best score that any model could reach with these features.

    Out-of-fold predictions are scored in the metric. The neighbour graph and the learning curve
    give the squared error that is still to be gained, and that gives what the metric can gain.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation.
    labels : array_like of shape (n,), or the name of a column of `X`
        Classes, or a numeric target.
    metric : str
        For classes, "accuracy", "balanced_accuracy", "roc_auc", "average_precision", "f1",
        "recall", "log_loss", "brier" or "cost". For a numeric target, "r2" or "rmse".
    precision : float
        For "recall": the minimum acceptable precision.
    costs : mapping or array_like
        For "cost": the cost of missing each class, as in ``{"fraud": 10}``, where others cost 1;
        or a matrix with a row for each true class and a column for each predicted one. A series or
        a data frame is matched by its labels. An unlabelled matrix follows the categories of an
        ordered categorical label, and otherwise the sorted classes.
    pos_label : optional
        The positive class. Of two classes it is 1 or True, or else the rarer. Of more,
        the default is the mean over the classes, each against the rest.
    confidence_level : float
        The confidence level of the interval.
    **options
        As for `Study`.

    Returns
    -------
    CeilingResult

    Examples
    --------
    Unit Gaussians whose means are 2 apart allow an AUC of 0.921.

    >>> import numpy as np
    >>> import bayesfloor as bf
    >>> labels = np.arange(2000) % 2
    >>> X = np.random.default_rng(0).normal(size=(2000, 4)) + labels[:, None]
    >>> result = bf.ceiling(X, labels, metric="roc_auc")
    >>> result.verdict(0.85), result.verdict(0.99)
    ('reachable', 'out of reach')
    """
    return create_study(X, labels, metric, options).ceiling(
        metric,
        precision=precision,
        costs=costs,
        pos_label=pos_label,
        confidence_level=confidence_level,
    )


def headroom(
    X: Any,
    labels: Any,
    predictions: Any,
    *,
    metric: str | None = None,
    by: Any = None,
    precision: float | None = None,
    costs: Costs | None = None,
    pos_label: Hashable | None = None,
    confidence_level: float = 0.95,
    **options: Unpack[Options],
) -> HeadroomResult:
    """Estimate how much better than a given model any model could do with these features.

    Parameters
    ----------
    X, labels
        As for `ceiling`.
    predictions : array_like or data frame, or the name of a column of `X`
        For each row, from a model that had not seen it: a number, a class, or a probability for
        each class. A frame's columns are matched to the classes by name, and an array's are in
        sorted order. Of two classes, one column will do: the probability of `pos_label`, or by
        default of the class that sorts last. For a metric that ranks or flags rows it may be any
        score. A column of `X` that is named is not a feature.
    metric, precision, costs, pos_label
        As for `ceiling`; by default accuracy, or R² for a numeric target. Probabilities are turned
        into decisions by the rule that suits the metric.
    by : array_like of shape (n,), or the name of a column of `X`, optional
        Also give the gap for each of these values. Many numbers are binned by quintile.
    confidence_level : float
        The confidence level of the intervals.
    **options
        As for `Study`.

    Returns
    -------
    HeadroomResult

    Examples
    --------
    A model that reads one of four useful columns has headroom.

    >>> import numpy as np
    >>> import bayesfloor as bf
    >>> labels = np.arange(2000) % 2
    >>> X = np.random.default_rng(0).normal(size=(2000, 4)) + labels[:, None]
    >>> bf.headroom(X, labels, X[:, 0], metric="roc_auc").interval.low > 0.1
    True
    """
    if isinstance(predictions, str | int):
        drop = options.get("drop", ())
        options["drop"] = [predictions, *([drop] if isinstance(drop, str | int) else drop or ())]
    return create_study(X, labels, metric, options).headroom(
        predictions,
        metric,
        by=by,
        precision=precision,
        costs=costs,
        pos_label=pos_label,
        confidence_level=confidence_level,
    )


def create_study(X: Any, labels: Any, metric: str | None, options: Options) -> Study:
    """Return a study that reads the labels as numbers if `metric` needs that."""
    if metric is not None and is_regression_metric(metric) and options.get("target") is None:
        options = options | {"target": "numeric"}
    return Study(X, labels, **options)
