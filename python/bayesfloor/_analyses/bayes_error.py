"""The lowest error that any classifier could reach."""

from bayesfloor._analyses.ceiling import compute_ranking_ceiling
from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._analyses.leaks import find_leaking_columns
from bayesfloor._estimation.graph import Method
from bayesfloor._estimation.hp_bounds import compute_hp_bounds
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.metric_bounds import bound_bayes_error
from bayesfloor._model.risk_bounds import classify_learning
from bayesfloor._model.validation import require_classes
from bayesfloor._results.base import Bounds, Interval
from bayesfloor._results.bayes_error import BayesErrorResult


def compute_bayes_error(
    cache: ModelCache, method: Method, confidence_level: float
) -> BayesErrorResult:
    """Bound the Bayes error under the conservative assumption. The interval spans all of them."""
    target = require_classes(cache.data.target, "bayes_error")
    analysis = cache.analyse_sensitivity(method=method)
    model, *_ = models = cache.fit_models(analysis)
    bounds, *_ = all_bounds = [bound_bayes_error(each, confidence_level) for each in models]

    risk = model.risk
    brier_score = risk.null_loss * (1 - risk.best_divergence.divergence)
    has_learners = risk.trend is not None and not method.is_classical
    return BayesErrorResult(
        estimate=float(bounds.estimate),
        lower=float(bounds.lower),
        upper=float(bounds.upper),
        interval=Interval(float(min(each.low for each in all_bounds)), float(bounds.high)),
        hp_bounds=Bounds(*map(float, compute_hp_bounds(brier_score, risk.class_count))),
        baseline=risk.null_error,
        still_falling=classify_learning(risk) == "still falling",
        repeats=model.duplicate_count,
        doubts=list_doubts(analysis),
        telling_columns=find_leaking_columns(model),
        ranking=compute_ranking_ceiling(cache, confidence_level) if has_learners else None,
        rows=risk.row_count,
        confidence_level=confidence_level,
        method=method.name,
        space=risk.space,
        classes=target.classes,
        priors=model.class_priors,
        given_shares=target.class_frequencies,
        columns=model.data.table.columns,
    )
