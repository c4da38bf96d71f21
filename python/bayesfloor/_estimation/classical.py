"""The published estimators: a single rank, a weighted sum of ranks, and the spanning tree.

References
----------
J. H. Friedman and L. C. Rafsky (1979). Multivariate generalizations of the Wald-Wolfowitz and
Smirnov two-sample tests. Annals of Statistics 7(4).

N. Henze and M. D. Penrose (1999). On the multivariate runs test. Annals of Statistics 27(1).

M. Noshad and A. O. Hero (2018). Rate-optimal meta learning of classification error. ICASSP.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import RegressionTarget, compute_null_loss
from bayesfloor._estimation import design, ensemble
from bayesfloor._estimation.divergence import DivergenceEstimate
from bayesfloor._estimation.parameters import PARAMETERS
from bayesfloor._estimation.summary import summarise_neighbours
from bayesfloor._estimation.weights import ensemble_weights
from bayesfloor._neighbours.exclusion import compute_max_rank
from bayesfloor._neighbours.search import run_search, sum_over_queries
from bayesfloor._runtime import _core, checks
from bayesfloor._runtime.context import ExecutionContext

METHODS = ("wnn", "knn", "mst")


def estimate_divergence(
    data: Dataset,
    method: str,
    space: str,
    context: ExecutionContext,
    k: int | None,
    t: ArrayLike | None,
    exponents: ArrayLike | None,
) -> DivergenceEstimate:
    """Estimate the divergence by one of `METHODS`. An option that it would ignore is an error."""
    checks.reject_unused_options(method, max_queries=context.max_queries)
    row_count, target, is_dependent = data.row_count, data.target, data.dependence.has_clusters
    if method == "mst":
        checks.reject_unused_options(method, k=k, t=t, exponents=exponents, client=context.client)
        if isinstance(target, RegressionTarget):
            raise ValueError(
                "method='mst' takes classes, not a numeric target; use another method."
            )
        ranks, weights = np.empty(0, np.uintp), np.ones(1)
    elif method == "knn":
        checks.reject_unused_options(method, t=t, exponents=exponents)
        rank = 1 if k is None else checks.check_integer("k", k)
        ranks, weights = checks.check_ranks("k", rank, row_count), np.ones(1)
    else:
        checks.reject_unused_options(method, k=k)
        ranks, weights = _compute_ranks_and_weights(data, t, exponents)

    if isinstance(target, RegressionTarget):
        function = _core.half_squared_differences
        edge_sums = sum_over_queries(context, function, data, space, target.values, ranks)
        # The variance formulas below treat a regression target as two balanced classes.
        null_loss, null_rate = target.null_loss, 0.5
    else:
        if method == "mst":
            edge_sums = np.array(
                [run_search(context, _core.spanning_tree_cross_edges, data, space)]
            )
        else:
            edge_sums = sum_over_queries(context, _core.cross_edge_counts, data, space, ranks)
        null_loss = null_rate = compute_null_loss(target.counts / row_count)
    null_rate_ratio = design.compute_exclusion_bias(data).null_rate_ratio if is_dependent else 1
    base_estimates = 1 - edge_sums / null_loss / row_count / null_rate_ratio

    row_variance, design_effect = PARAMETERS.default_dispersion / (2 * null_rate * row_count), 1.0
    if is_dependent or isinstance(target, RegressionTarget):
        # Dependence and heavy tails add variance with no closed form. The ensemble estimates it.
        default = ensemble.estimate_divergence(
            summarise_neighbours([data], 1.0, space, context.without_progress())
        )
        row_variance, design_effect = default.row_variance, default.design_effect
    # One rank's variance on identical samples is at most 2 / n from edges and their reverses. With
    # unequal classes, the rows' in-degrees add about 1 / (2 null_rate n) - 1 / n.
    # Within a cluster, all ranks may lead to the same other cluster, and so do not average out.
    weight_by_rank = np.bincount(ranks.astype(np.intp), weights) if len(ranks) else weights
    relative_loss = min(max(1 - float(base_estimates.mean()), 0.0), 1.0)
    variance_factor = float(weight_by_rank @ weight_by_rank) + (design_effect - 1)
    return DivergenceEstimate(
        float(weights @ base_estimates),
        row_variance,
        variance_factor * relative_loss * (1 + 0.5 / null_rate) / row_count,
        ranks.astype(np.int64),
        weights,
        base_estimates,
        design_effect=design_effect,
    )


def _compute_ranks_and_weights(
    data: Dataset, t: ArrayLike | None, exponents: ArrayLike | None
) -> tuple[NDArray[np.uintp], NDArray[np.float64]]:
    """Return the ranks floor(t sqrt(N)), for the smallest class size N, and their weights."""
    row_count, degree = data.table.values.shape
    min_class_size = int(data.target.stratum_sizes.min())
    rank_unit = math.sqrt(min_class_size)
    if t is None:
        # Every rank up to the largest t: the denser t is, the smaller the weights.
        max_rank = int(PARAMETERS.max_default_t * rank_unit)
        max_rank = max(min(max_rank, min_class_size, compute_max_rank(data)), 1)
        ranks = np.arange(1, max_rank + 1, dtype=np.uintp)
        t = ranks / rank_unit
        # Up to this degree the norm of the weights stays below 3; above it, it grows exponentially.
        degree = min(degree, math.isqrt(max_rank), max_rank - 1)
    else:
        t = checks.check_numbers("t", t)
        name = f"floor(t * sqrt({min_class_size}))"
        ranks = checks.check_ranks(name, np.floor(t * rank_unit), row_count)
    return ranks, ensemble_weights(t, np.arange(1, degree + 1) if exponents is None else exponents)
