"""`Study`: one table, encoded and fitted once for all the analyses."""

import copy
from collections.abc import Hashable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesfloor._analyses.bayes_error import compute_bayes_error
from bayesfloor._analyses.ceiling import compute_ceiling
from bayesfloor._analyses.feature_value import compute_feature_value
from bayesfloor._analyses.features.selection import compute_feature_selection
from bayesfloor._analyses.headroom.analysis import compute_headroom
from bayesfloor._analyses.headroom.predictions import read_predictions
from bayesfloor._analyses.headroom.segments import read_segments
from bayesfloor._analyses.learning_curve import compute_learning_curve
from bayesfloor._analyses.overlap import compute_class_overlap
from bayesfloor._analyses.suspects.detection import compute_suspects
from bayesfloor._api.assessment import assess_study
from bayesfloor._api.options import Options, prepare_labelled
from bayesfloor._estimation.graph import Method
from bayesfloor._formatting.options import STYLES, Style
from bayesfloor._metrics.base import Metric
from bayesfloor._metrics.registry import (
    MetricOptions,
    create_metric,
    get_default_metric,
    is_regression_metric,
)
from bayesfloor._model.cache import ModelCache
from bayesfloor._results.assessment import AssessmentResult
from bayesfloor._results.bayes_error import BayesErrorResult
from bayesfloor._results.ceiling import CeilingResult
from bayesfloor._results.feature_value import FeatureValueResult
from bayesfloor._results.features import FeaturesResult
from bayesfloor._results.headroom import HeadroomResult
from bayesfloor._results.learners import LearnerResult
from bayesfloor._results.learning_curve import LearningCurveResult
from bayesfloor._results.overlap import OverlapResult
from bayesfloor._results.suspects import SuspectsResult
from bayesfloor._runtime import checks
from bayesfloor._runtime.extras import require_extra

if TYPE_CHECKING:
    from bayesfloor._api.estimators import StackedClassifier, StackedRegressor


class Study:
    """Labelled rows, fitted once for all the analyses.

    The table is encoded at once. The learners are fitted when an answer first needs them, and each
    later answer reuses them. Each method gives what the function of its name gives.

    Parameters
    ----------
    X : array_like, sparse matrix or data frame of shape (n, d)
        One row for each observation. It is not copied, so leave it as it is while the study lives.
    labels : array_like of shape (n,), or the name of a column of `X`
        Two or more classes of any hashable type, or a numeric target.
    preset : {"standard", "fast", "thorough"}
        How much time the learners may spend. "fast" caps the rows that they read. "thorough" adds
        more boosters and bagged deep networks, and takes about ten times as long as the default.
    learners : list, optional
        "default", for the preset's learners, and any scikit-learn estimators, each optionally as a
        ``(name, estimator)`` pair. They are cloned, fitted on the study's folds and stacked. They
        get the rows of `X` in its own container, without the label and the dropped columns.
    text_encoder : str or path, optional
        A pretrained sentence encoder, whose embeddings join the n-grams of each text column: a
        directory, or a name such as "Xenova/all-MiniLM-L6-v2", which is downloaded from the
        Hugging Face Hub. It needs the `text` extra. By default nothing is downloaded.
    groups : "auto", None, the name of a column, or array_like of shape (n,)
        Each row's subject; the answers are then for new subjects. The default detects subjects,
        time series and near-duplicates, and acts only if they change the answer. None declares the
        rows independent.
    time : the name of a column, or array_like of shape (n,), optional
        Each row's time; the answers are then for new periods.
    priors : "balanced", a mapping from class to prior, or priors in the order of `classes`
        The class priors that the answers refer to; by default, the sample's class frequencies.
    keep, drop : name or names of columns
        Columns to use although they look like identifiers or the label, and columns to leave out.
    target : {"classes", "numeric"}, optional
        How to read the labels. By default, numbers that look like measurements are numeric.
    space : {"auto", "scaled", "raw", "cosine"}, optional
        Where the neighbour graph is built: on the learners' predictions, on standardised
        columns, on the columns as given, or on rows of unit length. The fixed spaces are
        faster, but uninformative columns can raise their bounds above the true value.
    max_queries : int, optional
        Search only this many randomly chosen points, against all the rows.
    rng : int or numpy.random.Generator, optional
        Seeds the folds and samples of rows. The default is a fixed seed.
    n_jobs : int, optional
        The maximum number of threads. By default, every core that the process may use.
    progress : bool, optional
        Whether a long call shows a progress bar. By default it does on a terminal or in a notebook.
    client : distributed.Client, optional
        A Dask cluster whose workers share the searches and the learners' folds.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> from sklearn.datasets import load_iris
    >>> study = bf.Study(*load_iris(return_X_y=True))
    >>> study.bayes_error().verdict(0.85)
    'reachable'
    >>> study.predictions.shape
    (150, 3)
    """

    def __init__(self, X: Any, labels: Any, **options: Unpack[Options]) -> None:
        self._prepared = prepare_labelled(X, labels, options)
        self._cache, self._raw_table = self._prepared.cache, self._prepared.raw_table

    def __repr__(self) -> str:
        data = self._cache.data
        used = sum(column.used for column in data.table.columns)
        target = f"{len(self.classes):,} classes" if self.classes else "a numeric target"
        return f"<Study of {data.row_count:,} rows, {used:,} columns and {target}>"

    @property
    def classes(self) -> tuple[Hashable, ...]:
        """The classes, in the order of the columns of `predictions`; none for a numeric target."""
        return self._cache.data.target.classes

    @property
    def predictions(self) -> NDArray[np.float64]:
        """Class probabilities of shape (n, classes), or n values of a numeric target.

        They are out of fold: no model saw the row, its duplicates, its group or its time block.
        """
        data = self._cache.analyse_sensitivity("auto").conservative
        return self._cache.predict_out_of_fold(data).copy()

    @property
    def learners(self) -> tuple[LearnerResult, ...]:
        """Every learner that was fitted, in order of decreasing stacking weight."""
        _, (model, *_) = self._cache.fit_models_with_learners()
        assert model.ensemble is not None
        null_loss = model.ensemble.cross_fit.response.null_loss
        return tuple(
            LearnerResult(name, weight, mse * null_loss, seconds, is_selected)
            for name, weight, mse, seconds, is_selected in model.ensemble.cross_fit.records
        )

    def fit_model(self) -> StackedClassifier | StackedRegressor:
        """Refit the ensemble behind `predictions` on all the rows, as a scikit-learn estimator.

        This is the model that backs "reachable". It takes new rows in the form of `X`.

        Examples
        --------
        >>> import bayesfloor as bf
        >>> from sklearn.datasets import load_iris
        >>> model = bf.Study(*load_iris(return_X_y=True)).fit_model()
        >>> model.predict([[5.0, 3.5, 1.4, 0.2], [6.9, 3.1, 5.9, 2.2]])
        array([0, 2])
        """
        from bayesfloor._api.estimators import fit_estimator

        return fit_estimator(self._prepared)

    def bayes_error(
        self,
        *,
        method: str = "ensemble",
        k: int | None = None,
        t: ArrayLike | None = None,
        exponents: ArrayLike | None = None,
        confidence_level: float = 0.95,
    ) -> BayesErrorResult:
        """Estimate the lowest error that any classifier could reach: see `bayes_error`."""
        level = checks.check_fraction("confidence_level", confidence_level)
        return compute_bayes_error(self._cache, Method(method, k, t, exponents), level)

    def ceiling(
        self, metric: str, *, confidence_level: float = 0.95, **options: Unpack[MetricOptions]
    ) -> CeilingResult:
        """Estimate the best possible score in a metric: see `ceiling`."""
        level = checks.check_fraction("confidence_level", confidence_level)
        return compute_ceiling(*self._resolve_metric(metric, options), level)

    def headroom(
        self,
        predictions: Any,
        metric: str | None = None,
        *,
        by: Any = None,
        confidence_level: float = 0.95,
        **options: Unpack[MetricOptions],
    ) -> HeadroomResult:
        """Measure a model's gap to the ceiling, by default in accuracy or R²: see `headroom`."""
        level = checks.check_fraction("confidence_level", confidence_level)
        cache, scorer = self._resolve_metric(metric, options)
        raw_table, pos_label = self._raw_table, options.get("pos_label")
        parsed = read_predictions(predictions, cache.data, raw_table, scorer, pos_label)
        segments = None if by is None else read_segments(by, raw_table)
        return compute_headroom(cache, parsed, scorer, segments, level)

    def select_features(
        self, *, min_features: int = 0, max_features: int | None = None
    ) -> FeaturesResult:
        """Choose the columns that matter: see `select_features`."""
        return compute_feature_selection(self._cache, self._raw_table, min_features, max_features)

    def evaluate_features(
        self,
        columns: Any,
        metric: str | None = None,
        *,
        confidence_level: float = 0.95,
        **options: Unpack[MetricOptions],
    ) -> FeatureValueResult:
        """Measure what `columns` add to the others: see `evaluate_features`."""
        level = checks.check_fraction("confidence_level", confidence_level)
        cache, scorer = self._resolve_metric(metric, options)
        encoder = self._prepared.sentence_encoder
        return compute_feature_value(cache, self._raw_table, encoder, columns, scorer, level)

    def suspect_labels(self) -> SuspectsResult:
        """Find the labels that may be wrong: see `suspect_labels`."""
        return compute_suspects(self._cache)

    def class_overlap(self) -> OverlapResult:
        """Compare every pair of classes: see `class_overlap`."""
        return compute_class_overlap(self._cache)

    def learning_curve(
        self,
        metric: str | None = None,
        *,
        confidence_level: float = 0.95,
        **options: Unpack[MetricOptions],
    ) -> LearningCurveResult:
        """Forecast what more rows would add: see `learning_curve`."""
        level = checks.check_fraction("confidence_level", confidence_level)
        cache, scorer = self._resolve_metric(metric, options)
        return compute_learning_curve(cache, scorer, level, is_default_metric=metric is None)

    def assess(
        self,
        metric: str | None = None,
        *,
        target: float | None = None,
        predictions: Any = None,
        by: Any = None,
        **options: Unpack[MetricOptions],
    ) -> AssessmentResult:
        """Estimate the best possible score, and compare a target and a model with it.

        This is what ``bayesfloor estimate`` prints.

        Parameters
        ----------
        metric : str, optional
            One of `METRICS`. By default, classes get the Bayes error and a numeric target R².
        target : float, optional
            A score in that metric, or by default an accuracy, which gets a verdict.
        predictions, by : optional
            A model's held-out predictions and the segments to score them in, as for `headroom`.
        **options
            `precision`, `costs` and `pos_label`, as for `ceiling`.

        Returns
        -------
        AssessmentResult
        """
        return assess_study(self, metric, target, predictions, by, options)

    def report(
        self,
        path: str | PathLike[str],
        *,
        metric: str | None = None,
        target: float | None = None,
        predictions: Any = None,
        by: Any = None,
        title: str = "Study",
        notes: Sequence[str] = (),
        row_numbers: Any = None,
        style: Style = "python",
        **options: Unpack[MetricOptions],
    ) -> None:
        """Write the assessment and the other analyses to one HTML file. It needs the `plot` extra.

        Parameters
        ----------
        path : str or path
            The file to write, which opens offline.
        metric, target, predictions, by, **options
            As for `assess`. Every score on the page is in `metric`, by default accuracy or R².
        title : str
            The page's title.
        notes : sequence of str
            Sentences to add to the notes on how the data was read.
        row_numbers : the name of a column, or array_like of shape (n,), optional
            Each row's number in its file. By default, rows are identified by index.
        style : {"python", "shell"}
            The syntax of any option that the page suggests, as for a result's `summary`.
        """
        with require_extra("plot", "report()"):
            from bayesfloor._api.report import collect_report, read_row_numbers
        checks.check_choice("style", style, STYLES)
        numbers = read_row_numbers(row_numbers, self._raw_table)
        assessment = self.assess(metric, target=target, predictions=predictions, by=by, **options)
        study = self if assessment.ceiling.classes else self._view_as_regression()
        report = collect_report(study, assessment, self._raw_table, numbers, options)
        report.write(path, title, notes, style)

    def _view_as_regression(self) -> Self:
        """Return a study that shares this one's fits, and reads its labels as numbers."""
        study = copy.copy(self)
        study._cache = self._cache.as_regression()
        return study

    def _resolve_metric(
        self, name: str | None, options: MetricOptions
    ) -> tuple[ModelCache, Metric]:
        """Return the metric, and the cache whose target is of the kind that it scores."""
        name = get_default_metric(self._cache.data) if name is None else name
        cache = self._cache.as_regression() if is_regression_metric(name) else self._cache
        return cache, create_metric(name, cache.data, self._raw_table.class_order, **options)
