"""`Study.assess`: the best possible score, compared with a target and a model."""

from collections.abc import Hashable
from typing import Any, Protocol, Unpack

from bayesfloor._metrics.registry import METRICS, MetricOptions
from bayesfloor._results.assessment import AssessmentResult
from bayesfloor._results.bayes_error import BayesErrorResult
from bayesfloor._results.ceiling import CeilingResult
from bayesfloor._results.features import FeaturesResult
from bayesfloor._results.headroom import HeadroomResult
from bayesfloor._results.learning_curve import LearningCurveResult
from bayesfloor._results.overlap import OverlapResult
from bayesfloor._results.suspects import SuspectsResult
from bayesfloor._runtime import checks


class Analyses(Protocol):
    """The public methods of `Study` that `assess` and `report` combine."""

    @property
    def classes(self) -> tuple[Hashable, ...]: ...
    def bayes_error(self) -> BayesErrorResult: ...
    def ceiling(self, metric: str, **options: Unpack[MetricOptions]) -> CeilingResult: ...
    def headroom(
        self, predictions: Any, metric: str | None, *, by: Any, **options: Unpack[MetricOptions]
    ) -> HeadroomResult: ...
    def select_features(self, *, max_features: int | None) -> FeaturesResult: ...
    def suspect_labels(self) -> SuspectsResult: ...
    def class_overlap(self) -> OverlapResult: ...
    def learning_curve(
        self, metric: str | None, **options: Unpack[MetricOptions]
    ) -> LearningCurveResult: ...


def assess_study(
    study: Analyses,
    metric: str | None,
    target: float | None,
    predictions: Any,
    by: Any,
    options: MetricOptions,
) -> AssessmentResult:
    """Return the Bayes error or the ceiling, with any verdict and headroom."""
    if by is not None and predictions is None:
        raise ValueError("by splits a model's headroom into segments, so it needs predictions.")
    default_metric = "accuracy" if study.classes else "r2"
    name = default_metric if metric is None else checks.check_choice("metric", metric, METRICS)
    if target is not None:
        target = METRICS[name].check_score("target", target)
    headroom = None if predictions is None else study.headroom(predictions, name, by=by, **options)
    if metric is None and study.classes and all(value is None for value in options.values()):
        return AssessmentResult(study.bayes_error(), target, headroom)
    return AssessmentResult(study.ceiling(name, **options), target, headroom)
