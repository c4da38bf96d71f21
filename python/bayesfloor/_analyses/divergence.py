"""The Henze-Penrose divergence between two samples."""

from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._estimation.graph import Method
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.risk_bounds import bound_divergence
from bayesfloor._results.base import Interval
from bayesfloor._results.divergence import DivergenceResult


def compute_divergence(
    cache: ModelCache, method: Method, confidence_level: float
) -> DivergenceResult:
    """Estimate under the conservative assumption. The interval spans all of them."""
    space = "scaled" if method.is_classical and not cache.space else cache.fastest_space
    analysis = cache.analyse_sensitivity(space, method)
    model, *_ = models = cache.fit_models(analysis)
    intervals = [bound_divergence(each.risk, confidence_level) for each in models]
    graph = model.risk.graph_divergence
    return DivergenceResult(
        estimate=float(graph.divergence),
        unclipped=graph.unclipped,
        standard_error=float(graph.standard_error),
        interval=Interval(min(low for low, _ in intervals), max(high for _, high in intervals)),
        repeats=model.duplicate_count,
        doubts=list_doubts(analysis),
        confidence_level=confidence_level,
        method=method.name,
        space=model.risk.space,
        priors=model.class_priors,
        ranks=graph.ranks,
        weights=graph.weights,
        base_estimates=graph.base_estimates,
        columns=model.data.table.columns,
    )
