"""The conversion of a `TwoSampleAnalysis` to the public result."""

from dataclasses import replace

import numpy as np

from bayesfloor._analyses.two_sample.sensitivity import TwoSampleAnalysis
from bayesfloor._analyses.two_sample.units import find_permuted_clusters
from bayesfloor._dataset.priors import apply_priors
from bayesfloor._model.fitting import FitOptions, fit_model
from bayesfloor._model.risk_bounds import bound_error_rate
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.two_sample import TwoSampleResult
from bayesfloor._runtime.context import ExecutionContext

# The divergence that a doubt reports needs no more precision than this many queries give.
MAX_DOUBT_QUERIES = 10_000


def build_test_result(analysis: TwoSampleAnalysis, context: ExecutionContext) -> TwoSampleResult:
    """Return the result of `two_sample_test`."""
    test = analysis.test
    is_declared = analysis.adopted is analysis.declared
    return TwoSampleResult(
        statistic=test.statistic,
        pvalue=test.pvalue,
        least_pvalue=test.min_pvalue,
        evidence=test.evidence.value,
        differing=test.differing,
        column_scores=test.column_scores,
        chance_score=test.critical_value,
        doubts=() if is_declared else (_build_doubt(analysis, context),),
        columns=analysis.adopted.table.columns,
    )


def _build_doubt(analysis: TwoSampleAnalysis, context: ExecutionContext) -> Doubt:
    """Describe the adopted structure, with the divergence and error rate of the declared one."""
    structure, clusters = analysis.adopted.dependence, find_permuted_clusters(analysis.adopted)
    assert structure.cause is not None
    assert clusters is not None
    options = FitOptions(replace(context, max_queries=MAX_DOUBT_QUERIES), use_learners=False)
    risk = fit_model(apply_priors(analysis.declared, "balanced"), options).risk
    divergence, error = risk.graph_divergence.divergence, bound_error_rate(risk).estimate
    cluster_count = len(np.unique(clusters))
    return Doubt(structure.cause, structure.column, cluster_count, float(divergence), float(error))
