"""The analyses of columns, classes, labels and sample size, as functions of rows and labels."""

from collections.abc import Hashable
from typing import Any, Unpack

from bayesfloor._api.options import Options
from bayesfloor._api.scores import create_study
from bayesfloor._api.study import Study
from bayesfloor._metrics.costs import Costs
from bayesfloor._results.feature_value import FeatureValueResult
from bayesfloor._results.features import FeaturesResult
from bayesfloor._results.learning_curve import LearningCurveResult
from bayesfloor._results.overlap import OverlapResult
from bayesfloor._results.suspects import SuspectsResult


def select_features(
    X: Any,
    labels: Any,
    *,
    min_features: int = 0,
    max_features: int | None = None,
    **options: Unpack[Options],
) -> FeaturesResult:
    """Choose columns one at a time by the bound on the least error, until no more help.

    Half of the rows pick each column. The other half must confirm its gain, and give the bounds,
    so the search does not bias them. A column too weak for that is taken if its effect is
    significant on all the rows. When no column helps alone, pairs are tried. A categorical
    column is taken or left whole.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation.
    labels : array_like of shape (n,), or the name of a column of `X`
        Classes, or a numeric target.
    min_features : int, default 0
        Go on to this many columns, even where they do not help. Columns that the encoding leaves
        out, such as constants, are never chosen.
    max_features : int, optional
        Stop at this many.
    **options
        As for `Study`.

    Returns
    -------
    FeaturesResult
        With `features`, and the `estimate`, `lower` and `upper` at each step.

    See Also
    --------
    BayesFeatureSelector : The same as a step in a scikit-learn pipeline.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(1000, 10))
    >>> sorted(bf.select_features(X, X[:, 3] * X[:, 8] > 0).features)
    [3, 8]
    """
    return Study(X, labels, **options).select_features(
        min_features=min_features, max_features=max_features
    )


def evaluate_features(
    X: Any,
    labels: Any,
    columns: Any,
    metric: str | None = None,
    *,
    precision: float | None = None,
    costs: Costs | None = None,
    pos_label: Hashable | None = None,
    confidence_level: float = 0.95,
    **options: Unpack[Options],
) -> FeatureValueResult:
    """Measure how much some columns add to the best possible score of the others.

    The learners are fitted again without them, on the same folds, and compared row by row.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation, with the columns to evaluate among the others.
    labels : array_like of shape (n,), or the name of a column of `X`
        Classes, or a numeric target.
    columns : name or names of columns
        Those to evaluate together, by name or by position.
    metric : str, optional
        As for `ceiling`. The default is accuracy for classes, and R² for a numeric target.
    precision, costs, pos_label, confidence_level
        As for `ceiling`.
    **options
        As for `Study`.

    Returns
    -------
    FeatureValueResult

    Examples
    --------
    >>> import bayesfloor as bf
    >>> import numpy as np
    >>> labels = np.arange(2000) % 2
    >>> X = np.random.default_rng(0).normal(size=(2000, 3)) + np.outer(labels, [1, 1, 0])
    >>> [bf.evaluate_features(X, labels, j, "roc_auc").interval.low > 0 for j in range(3)]
    [True, True, False]
    """
    return create_study(X, labels, metric, options).evaluate_features(
        columns,
        metric,
        precision=precision,
        costs=costs,
        pos_label=pos_label,
        confidence_level=confidence_level,
    )


def learning_curve(
    X: Any,
    labels: Any,
    metric: str | None = None,
    *,
    precision: float | None = None,
    costs: Costs | None = None,
    pos_label: Hashable | None = None,
    confidence_level: float = 0.95,
    **options: Unpack[Options],
) -> LearningCurveResult:
    """Measure the held-out score with fewer rows, and forecast it for more.

    The learners are trained again on rows that are halved up to four times, and compared on the
    same held-out rows. The forecast tends to the estimate of `ceiling`.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation.
    labels : array_like of shape (n,), or the name of a column of `X`
        Classes, or a numeric target.
    metric : str, optional
        As for `ceiling`. The default is accuracy for classes, and R² for a numeric target.
    precision, costs, pos_label, confidence_level
        As for `ceiling`.
    **options
        As for `Study`.

    Returns
    -------
    LearningCurveResult
        With a `verdict`, and the methods `predict_score` and `estimate_row_count`.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> import numpy as np
    >>> labels = np.arange(2000) % 2
    >>> X = np.random.default_rng(0).normal(size=(2000, 2)) + labels[:, None]
    >>> curve = bf.learning_curve(X, labels, "roc_auc")
    >>> curve.verdict, round(curve.predict_score(20_000).estimate, 1)
    ('levelled off', 0.8)
    >>> curve.estimate_row_count(0.95).estimate
    inf
    """
    return create_study(X, labels, metric, options).learning_curve(
        metric,
        precision=precision,
        costs=costs,
        pos_label=pos_label,
        confidence_level=confidence_level,
    )


def class_overlap(X: Any, labels: Any, **options: Unpack[Options]) -> OverlapResult:
    """Estimate the divergence and the Bayes error of every pair of classes.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation.
    labels : array_like of shape (n,), or the name of a column of `X`
        From 2 to 1,000 classes.
    **options
        As for `Study`. By default, a few classes in a few plain numeric columns are compared pair
        by pair in the "scaled" space. Otherwise every pair is read from one set of predictions.

    Returns
    -------
    OverlapResult
        With `classes`, and the square arrays `divergence`, `estimate`, `lower` and `upper`.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris()
    >>> bf.class_overlap(iris.data, iris.target_names[iris.target]).closest
    ('versicolor', 'virginica')
    """
    return Study(X, labels, **options).class_overlap()


def suspect_labels(X: Any, labels: Any, **options: Unpack[Options]) -> SuspectsResult:
    """Score how likely each row's label is to be wrong, and suggest a label for it.

    Predictions come from learners that saw neither the row nor any that depends on it. A label is
    suspect if another class is likelier, and by more than the overlap of the two explains. So a
    rare class is not suspect for being rare. A numeric label is suspect if its residual is larger
    than the noise around such predictions explains.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation.
    labels : array_like of shape (n,), or the name of a column of `X`
        Classes, or a numeric target.
    **options
        As for `Study`.

    Returns
    -------
    SuspectsResult
        With `scores` and `suggested`, one for each row, and the ranked `suspects`.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> from sklearn.datasets import load_iris
    >>> X, labels = load_iris(return_X_y=True)
    >>> labels[7] = 2
    >>> found = bf.suspect_labels(X, labels)
    >>> int(found.suspects[0]), int(found.suggested[7])
    (7, 0)
    """
    return Study(X, labels, **options).suspect_labels()
