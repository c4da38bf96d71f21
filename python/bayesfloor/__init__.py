"""The lowest error that any classifier could reach, and how far apart two samples are.

Both come from counting the edges that join different classes in a nearest-neighbour graph.
Start with `Study` for labelled data and `Reference` for two samples.
"""

from typing import TYPE_CHECKING

from bayesfloor._api.bounds import bayes_bounds
from bayesfloor._api.counts import cross_edge_counts
from bayesfloor._api.diagnostics import (
    class_overlap,
    evaluate_features,
    learning_curve,
    select_features,
    suspect_labels,
)
from bayesfloor._api.drift_series import DriftSeries
from bayesfloor._api.metric_names import METRICS
from bayesfloor._api.scores import bayes_error, ceiling, headroom
from bayesfloor._api.study import Study
from bayesfloor._api.two_samples import hp_divergence, two_sample_test
from bayesfloor._dataset.columns import Column, ColumnKind, LeftOutReason
from bayesfloor._dataset.dependence import DoubtCause
from bayesfloor._estimation.weights import ensemble_weights
from bayesfloor._results.assessment import AssessmentResult
from bayesfloor._results.base import Bounds, Interval
from bayesfloor._results.bayes_error import BayesErrorResult
from bayesfloor._results.ceiling import CeilingResult, Curve
from bayesfloor._results.changes import Change, ChangeKind, Histogram
from bayesfloor._results.divergence import DivergenceResult
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.drift import DriftResult
from bayesfloor._results.feature_value import FeatureValueResult
from bayesfloor._results.features import FeaturesResult
from bayesfloor._results.forecast import RowCountForecast, ScoreCurve, ScoreForecast
from bayesfloor._results.headroom import HeadroomResult, Segment
from bayesfloor._results.learners import LearnerResult
from bayesfloor._results.learning_curve import LearningCurveResult
from bayesfloor._results.overlap import OverlapResult
from bayesfloor._results.suspects import SuspectsResult
from bayesfloor._results.two_sample import TwoSampleResult
from bayesfloor._runtime import _core

if TYPE_CHECKING:
    from bayesfloor._api.estimators import StackedClassifier, StackedRegressor
    from bayesfloor._api.reference import Reference
    from bayesfloor._api.selector import BayesFeatureSelector

__version__ = _core.VERSION

__all__ = [
    "METRICS",
    "AssessmentResult",
    "BayesErrorResult",
    "BayesFeatureSelector",
    "Bounds",
    "CeilingResult",
    "Change",
    "ChangeKind",
    "Column",
    "ColumnKind",
    "Curve",
    "DivergenceResult",
    "Doubt",
    "DoubtCause",
    "DriftResult",
    "DriftSeries",
    "FeatureValueResult",
    "FeaturesResult",
    "HeadroomResult",
    "Histogram",
    "Interval",
    "LearnerResult",
    "LearningCurveResult",
    "LeftOutReason",
    "OverlapResult",
    "Reference",
    "RowCountForecast",
    "ScoreCurve",
    "ScoreForecast",
    "Segment",
    "StackedClassifier",
    "StackedRegressor",
    "Study",
    "SuspectsResult",
    "TwoSampleResult",
    "bayes_bounds",
    "bayes_error",
    "ceiling",
    "class_overlap",
    "cross_edge_counts",
    "ensemble_weights",
    "evaluate_features",
    "headroom",
    "hp_divergence",
    "learning_curve",
    "select_features",
    "suspect_labels",
    "two_sample_test",
]

if not TYPE_CHECKING:  # a type checker would accept any misspelt attribute

    def __getattr__(name):
        # These are imported on first use, so that `import bayesfloor` loads no SciPy.
        match name:
            case "BayesFeatureSelector":
                from bayesfloor._api import selector as module
            case "Reference":
                from bayesfloor._api import reference as module
            case "StackedClassifier" | "StackedRegressor":
                from bayesfloor._api import estimators as module
            case _:
                raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(module, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
