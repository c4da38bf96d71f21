"""The stages of the permutation test, for one dependence structure."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from bayesfloor._analyses.two_sample.columns import ColumnStatistics
from bayesfloor._analyses.two_sample.combination import (
    Component,
    combine_components,
    transform_to_normal,
)
from bayesfloor._analyses.two_sample.edges import EdgeStatistics, compute_edge_statistics
from bayesfloor._analyses.two_sample.evidence import Evidence
from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._analyses.two_sample.permutations import Permutations
from bayesfloor._analyses.two_sample.relations import Relation, attribute_changes
from bayesfloor._analyses.two_sample.units import equalise_unit_sizes, limit_sample_ratio
from bayesfloor._dataset.canonical import shuffle_rows
from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._neighbours.cosine import normalise_rows
from bayesfloor._neighbours.scaling import ColumnScaler
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._runtime.threads import limit_blas_threads
from bayesfloor._stats.intervals import compute_critical_value

# The sample labels of this many shuffled rows are hashed into the seed.
MAX_HASHED_LABELS = 64


@dataclass(frozen=True, slots=True)
class PermutationTestResult:
    """The result of the test under one dependence structure."""

    statistic: float
    pvalue: float
    min_pvalue: float
    evidence: Evidence
    column_scores: Array
    critical_value: float
    """The column score that controls the family-wise error rate at `column_error_rate`."""
    differing: tuple[Name, ...]
    """The columns whose scores exceed `critical_value`, in descending order of score."""
    marginally_differing: frozenset[Name]
    """Those of `differing` whose marginal distribution changed. The others are in `relations`."""
    relations: tuple[Relation, ...]


def run_permutation_test(
    data: Dataset, space: str | None, context: ExecutionContext
) -> PermutationTestResult:
    """Test two stacked samples. The order of the rows and of the samples has no effect."""
    data = take_rows(data, shuffle_rows(data, context.seed))
    if not data.target.strata[0]:
        return _test_shuffled_rows(data, space, context)
    # The sample of the first shuffled row is always treated as the first sample.
    swapped = replace(data, target=data.target.reorder_strata(np.array([1, 0])))
    result = _test_shuffled_rows(swapped, space, context)
    relations = (each._replace(before=each.after, after=each.before) for each in result.relations)
    return replace(result, relations=tuple(relations))


def _test_shuffled_rows(
    data: Dataset, space: str | None, context: ExecutionContext
) -> PermutationTestResult:
    # With one seed for all inputs, all discrete samples of one size would get the same
    # permutations, whose Monte Carlo error would bias the type I error rate.
    salt = zlib.crc32(data.target.strata[:MAX_HASHED_LABELS].astype("<u4").tobytes())
    rng = np.random.default_rng([context.seed, salt])
    with limit_blas_threads():
        data = limit_sample_ratio(equalise_unit_sizes(data, rng), PARAMETERS.max_sample_ratio, rng)
        permutations = Permutations.draw(data, rng)
        columns = ColumnStatistics(data, permutations, context)
        subset = limit_sample_ratio(data, PARAMETERS.max_graph_sample_ratio, rng)
        subset_permutations = permutations if subset is data else Permutations.draw(subset, rng)
        points = _transform_features(subset.table, space, context)
        edges = compute_edge_statistics(subset, points, subset_permutations, context)
    combined = combine_components(_collect_components(edges, columns))
    critical_value = _compute_column_critical_value(columns)
    marginal, conditional = columns.marginal.by_column, columns.conditional.by_column
    scores, relations = attribute_changes(
        data, columns.normal_scores, marginal, conditional, critical_value
    )
    names = [column.name for column in data.table.columns]
    order = np.argsort(-scores, kind="stable")
    return PermutationTestResult(
        statistic=combined.statistic,
        pvalue=max(combined.pvalue, permutations.min_pvalue),
        min_pvalue=permutations.min_pvalue,
        evidence=combined.evidence,
        column_scores=scores,
        critical_value=critical_value,
        differing=tuple(names[j] for j in order[scores[order] > critical_value]),
        marginally_differing=frozenset(names[j] for j in np.flatnonzero(marginal > critical_value)),
        relations=relations,
    )


def _collect_components(
    edges: EdgeStatistics, columns: ColumnStatistics
) -> dict[Evidence, Component]:
    marginal, conditional = columns.marginal, columns.conditional
    return {
        Evidence.NEAR: Component(transform_to_normal(edges.near)),
        Evidence.WIDE: Component(transform_to_normal(edges.wide)),
        Evidence.HUBS: Component(np.abs(edges.hubs), tail_count=2),
        Evidence.LOCATION: Component(transform_to_normal(columns.location)),
        Evidence.SPREAD: Component(transform_to_normal(columns.spread)),
        Evidence.ONE_COLUMN: Component(marginal.by_permutation, 2 * marginal.count),
        Evidence.RELATIONS: Component(conditional.by_permutation, 2 * conditional.count),
    }


def _compute_column_critical_value(columns: ColumnStatistics) -> float:
    """Return the upper `column_error_rate` quantile of the largest score under the null."""
    error_rate = PARAMETERS.column_error_rate
    maxima = np.maximum(columns.marginal.by_permutation, columns.conditional.by_permutation)
    score_count = max(columns.marginal.count + columns.conditional.count, 1)
    # A very large difference inflates the permuted scores too. Bonferroni's bound is then lower.
    bonferroni_bound = compute_critical_value(1 - error_rate / score_count)
    quantile = float(np.quantile(maxima, 1 - error_rate))
    return min(quantile + PARAMETERS.tie_tolerance, bonferroni_bound)


def _transform_features(table: EncodedTable, space: str | None, context: ExecutionContext) -> Array:
    """Return the rows in the `space` in which neighbours are searched."""
    match space:
        case "raw":
            return table.values
        case "cosine":
            return normalise_rows(table.values)
        case _:
            return ColumnScaler.fit(table, context).transform(table.values, context)
