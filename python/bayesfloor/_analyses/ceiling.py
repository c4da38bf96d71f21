"""The best score that any model could reach, in the caller's own metric."""

from collections.abc import Hashable

import numpy as np

from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._analyses.leaks import find_leaking_columns
from bayesfloor._dataset.target import Target
from bayesfloor._metrics.base import Metric, compute_class_mass, divide_or_zero
from bayesfloor._metrics.decisions import Accuracy
from bayesfloor._metrics.posterior import PosteriorSimulator
from bayesfloor._metrics.rankings import RankingMetric
from bayesfloor._metrics.registry import create_metric
from bayesfloor._metrics.thresholds import Recall
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.fitting import FittedModel
from bayesfloor._model.metric_bounds import bound_metric, estimate_irreducible_fraction
from bayesfloor._model.risk_bounds import bound_error_rate, classify_learning
from bayesfloor._results.base import Interval
from bayesfloor._results.ceiling import CeilingResult, Curve
from bayesfloor._stats.intervals import compute_critical_value

CURVE_POINT_COUNT = 101


def compute_ceiling(cache: ModelCache, metric: Metric, confidence_level: float) -> CeilingResult:
    """Bound the score under the conservative assumption. The interval spans all of them."""
    analysis, models = cache.fit_models_with_learners()
    model, target = models[0], cache.data.target
    bounds, *_ = all_bounds = [bound_metric(metric, each, confidence_level) for each in models]
    min_loss = min(each.low for each in all_bounds)
    is_accuracy = isinstance(metric, Accuracy)
    return CeilingResult(
        metric=metric.name,
        estimate=metric.convert_loss(bounds.estimate),
        reached=metric.convert_loss(bounds.reached.loss),
        interval=Interval(
            *sorted((metric.convert_loss(min_loss), metric.convert_loss(bounds.high)))
        ),
        baseline=metric.convert_loss(bounds.null_loss),
        still_falling=classify_learning(model.risk) == "still falling",
        doubts=list_doubts(analysis),
        telling_columns=find_leaking_columns(model),
        ranking=compute_ranking_ceiling(cache, confidence_level) if is_accuracy else None,
        curve=_compute_curve(metric, model, confidence_level),
        pos_label=get_pos_label(metric, target),
        precision=get_min_precision(metric),
        rows=len(model.out_of_fold.rows),
        repeats=model.duplicate_count,
        confidence_level=confidence_level,
        classes=target.classes,
        priors=model.class_priors,
        given_shares=target.class_frequencies,
        columns=model.data.table.columns,
    )


def compute_ranking_ceiling(cache: ModelCache, confidence_level: float) -> CeilingResult | None:
    """Return the AUC's ceiling if it is significantly above 0.5, but accuracy shows no gain."""
    _, (model, *_) = cache.fit_models_with_learners()
    if bound_error_rate(model.risk, confidence_level).high < model.risk.null_error:
        return None
    auc = create_metric("roc_auc", cache.data)
    if auc.evaluate(model.out_of_fold, compute_critical_value(confidence_level)).upper >= 0.5:
        return None
    result = compute_ceiling(cache, auc, confidence_level)
    return result if result.interval.low > result.baseline + 1e-9 else None


def get_pos_label(metric: Metric, target: Target) -> Hashable | None:
    """Return the class that `metric` treats as positive, if it singles one out."""
    code = metric.positive_class if isinstance(metric, RankingMetric) else None
    return None if code is None else target.classes[code]


def get_min_precision(metric: Metric) -> float | None:
    """Return the precision at which `metric` measures recall, if it does."""
    return metric.precision if isinstance(metric, Recall) else None


def _compute_curve(metric: Metric, model: FittedModel, confidence_level: float) -> Curve | None:
    """Return the curve reached, and that curve with its shortfall scaled as in simulation."""
    if not isinstance(metric, RankingMetric):
        return None
    out_of_fold, x = model.out_of_fold, np.linspace(0, 1, CURVE_POINT_COUNT)
    reached = metric.compute_curve(out_of_fold.predictions, compute_class_mass(out_of_fold), x)
    simulator = PosteriorSimulator(out_of_fold.predictions, out_of_fold.weights)
    fraction = estimate_irreducible_fraction(model, confidence_level).lower
    before, after = (
        1 - metric.compute_curve(*simulator.simulate(each), x) for each in (1.0, fraction)
    )
    scale = np.where(before > 1e-9, np.clip(divide_or_zero(after, before), 0, 1), fraction)
    possible = 1 - (1 - reached) * scale
    # Each curve is monotone, but the ratio of two simulated ones need not be.
    rising = slice(None, None, 1 if metric.curve_kind == "roc" else -1)
    return Curve(metric.curve_kind, x, reached, np.maximum.accumulate(possible[rising])[rising])
