"""The searches of the default estimator: their moments, and the design effect of their rows."""

import math
import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np

from bayesfloor._dataset.canonical import sample_points
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._estimation import design
from bayesfloor._estimation.parameters import PARAMETERS
from bayesfloor._neighbours.exclusion import compute_max_rank
from bayesfloor._neighbours.search import sum_over_queries
from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext


class RegressionResiduals(NamedTuple):
    """Each query row's regression target, and that minus the mean of its neighbours' targets."""

    targets: Array
    residuals: Array

    def compute_r2_influence(self) -> tuple[float, Array]:
        """Return the R² of the neighbours' mean after recalibration, and each row's influence."""
        targets, predictions = map(_standardise, (self.targets, self.targets - self.residuals))
        correlation = float(targets @ predictions) / len(targets)
        r2 = correlation**2
        return r2, (1 - r2) * targets**2 - (targets - correlation * predictions) ** 2


@dataclass(frozen=True, slots=True)
class NeighbourSummary:
    """The core's moments, summed over one or several samples of the rows.

    Attributes
    ----------
    moments : NeighbourMoments
    row_count : int
        The size of one sample.
    max_rank : int
        The rank up to which every row was searched.
    query_design_effect : float
        The number of query rows that are equivalent to one independent row.
    table_design_effect : float
        The same for the rows of the whole table.
    cluster_count : float
        The effective number of clusters from which those effects were estimated.
    null_rate_ratio : float or None
        See `design.ExclusionBias`; None for independent rows.
    regression : RegressionResiduals or None
        None for classification.
    """

    moments: _core.NeighbourMoments
    row_count: int
    max_rank: int
    query_design_effect: float
    table_design_effect: float = 1.0
    cluster_count: float = math.inf
    null_rate_ratio: float | None = None
    regression: RegressionResiduals | None = None


def summarise_neighbours(
    samples: list[Dataset], reuse_factor: float, space: str, context: ExecutionContext
) -> NeighbourSummary:
    """Search overlapping `samples`, which in effect count each row `reuse_factor` times.

    The ensemble assumes that the labels in a ball are independent. With dependent rows, a ball may
    contain only one cluster. The search is then repeated on samples that are thinned until their
    rows are nearly independent.
    """
    summary = _summarise_samples(samples, reuse_factor, space, context)
    if summary.null_rate_ratio is None:
        return summary
    row_count = summary.row_count
    query_count = min(row_count, context.max_queries or row_count)
    design_effect = 1 + (summary.query_design_effect / reuse_factor - 1) * row_count / query_count
    summary = replace(summary, table_design_effect=max(design_effect, 1.0))
    stride = min(round(design_effect), row_count // PARAMETERS.min_thinned_rows)
    if stride < 2:
        return summary
    offsets = range(min(stride * len(samples), PARAMETERS.max_thinned_samples))
    thinned_samples = [
        thinned
        for i, sample in enumerate(samples)
        for thinned in design.thin_rows(sample, stride, offsets[i :: len(samples)], context.seed)
        if compute_max_rank(thinned) > 0
    ]
    if not thinned_samples:
        return summary
    # In total, the thinned samples get no more queries than the first search had.
    limited_context = replace(context.without_progress(), max_queries=query_count)
    sample_count = max(1, query_count * stride // row_count) * len(samples)
    summary = _summarise_samples(thinned_samples[:sample_count], 1.0, space, limited_context)
    return replace(summary, table_design_effect=design_effect)


def _summarise_samples(
    samples: list[Dataset], reuse_factor: float, space: str, context: ExecutionContext
) -> NeighbourSummary:
    row_count, is_dependent = samples[0].row_count, samples[0].dependence.has_clusters
    is_regression = isinstance(samples[0].target, RegressionTarget)
    biases = [design.compute_exclusion_bias(sample) for sample in samples] if is_dependent else []
    # A ball that contains nearly all the rows is uninformative. At 20 rows and a divergence of
    # 0.55, the bias is 0.01 with half of the rows, and 0.15 with all of them.
    max_rank = min([PARAMETERS.max_rank, row_count // 2, *(bias.max_rank for bias in biases)])
    if is_dependent and max_rank == 0:
        raise ValueError(
            "some rows have no neighbour outside their own group and time block; give groups or "
            "time more distinct values, or leave them out."
        )
    keep_residuals, results = is_dependent or is_regression, []
    for i, sample in enumerate(samples):
        query_mask = None
        if context.max_queries is not None and context.max_queries < row_count:
            query_mask = sample_points(sample, context.max_queries, context.seed)
        target = sample.target.values if is_regression else None
        arguments = max_rank, target, biases[i].correction if is_dependent else None, keep_residuals
        results.append(
            sum_over_queries(context, _search, sample, space, *arguments, queries=query_mask)
        )
    moments = reduce(operator.add, [result.moments for result in results])
    summary = NeighbourSummary(moments, row_count, max_rank, reuse_factor)
    if not keep_residuals:
        return summary

    residuals = np.concatenate([result.residuals for result in results])
    is_queried = ~np.isnan(residuals)
    residuals = residuals[is_queried]
    # The rounding errors of exact predictions are correlated, and would appear as a design effect.
    residuals[np.abs(residuals) <= np.finfo(float).eps] = 0
    targets = np.concatenate([sample.target.values for sample in samples])[is_queried]
    if is_regression:
        summary = replace(summary, regression=RegressionResiduals(targets, residuals))
    if not is_dependent:
        return summary

    row_influence, design_effect = np.zeros(len(is_queried)), reuse_factor
    for influence in _compute_influences(targets, residuals, is_regression):
        row_influence[is_queried] = influence
        design_effect = max(design_effect, design.compute_max_design_effect(samples, row_influence))
    return replace(
        summary,
        query_design_effect=min(design_effect, max(len(residuals) / 2, 1)),
        cluster_count=design.count_effective_clusters(samples),
        null_rate_ratio=float(np.mean([bias.null_rate_ratio for bias in biases])),
    )


@dataclass(slots=True)
class _SearchResult:
    """The result of `_core.compute_moments`. Those of disjoint queries combine with ``+``."""

    moments: _core.NeighbourMoments
    residuals: Array

    def __add__(self, other: Self) -> Self:
        # A residual is NaN in every result but the one that queried its row.
        return type(self)(self.moments + other.moments, np.fmax(self.residuals, other.residuals))


def _search(*arguments: Any) -> _SearchResult:
    return _SearchResult(*_core.compute_moments(*arguments))


def _compute_influences(targets: Array, residuals: Array, is_regression: bool) -> list[Array]:
    """Return the centred statistics of the query rows whose design effect is estimated."""
    if is_regression:
        _, r2_influence = RegressionResiduals(targets, residuals).compute_r2_influence()
        return [residuals - residuals.mean(), r2_influence]
    class_means = np.bincount(targets, residuals) / np.maximum(np.bincount(targets), 1)
    return [residuals - class_means[targets]]


def _standardise(values: Array) -> Array:
    return np.asarray((values - values.mean()) / (values.std() or 1))
