"""Which assumptions about the rows and the columns change the answer.

A cheap detector proposes another assumption. It is fitted, and counts only if it changes the
divergence significantly. The assumption with the lower divergence is the conservative one.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure, DoubtCause
from bayesfloor._dataset.splits import find_clusters
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._dependence import left_out
from bayesfloor._dependence.detection import detect_from_layout, detect_from_neighbours
from bayesfloor._dependence.resolver import resolve_dependence
from bayesfloor._encoding.table_edits import restore_columns
from bayesfloor._model.fitting import FitOptions, FittedModel
from bayesfloor._model.parameters import PARAMETERS
from bayesfloor._model.risk_bounds import bound_error_rate


class Discrepancy(NamedTuple):
    """An assumption that was not adopted, with its answer. The fields are those of `Doubt`."""

    cause: DoubtCause
    column: Name | None
    cluster_count: int
    divergence: float
    error: float | None


@dataclass(frozen=True, slots=True)
class SensitivityAnalysis:
    """Estimates come from the `conservative` dataset, and intervals span the `alternatives` too."""

    options: FitOptions
    conservative: Dataset
    alternatives: tuple[Dataset, ...] = ()
    discrepancies: tuple[Discrepancy, ...] = ()


def analyse_sensitivity(
    data: Dataset, options: FitOptions, fit: Callable[[Dataset], FittedModel], *, detect: bool
) -> SensitivityAnalysis:
    """Return the assumptions that matter. `fit` runs only if a detector proposes one.

    Dependence between the rows is looked for only if `detect`.
    """

    def detect_derived_rows(current: Dataset) -> Iterable[DependenceStructure]:
        # Where the answer costs one search, the detector's own search must be justified.
        if options.use_learners or _shows_derived_rows(fit(current)):
            return detect_from_neighbours(drop_duplicates(current), options.context)
        return ()

    def lowers_divergence(candidate: Dataset, current: Dataset) -> bool:
        return _has_lower_divergence(fit(candidate), fit(current))

    # 1. Dependence that a column or the row order shows, then rows that were derived from others.
    detectors = [lambda current: detect_from_layout(drop_duplicates(current)), detect_derived_rows]
    datasets = resolve_dependence(data, detectors if detect else [], lowers_divergence)
    discrepancies = [
        _describe(after.dependence.cause, after.dependence.column, fit(after), fit(before))
        for before, after in pairwise(datasets)
    ]
    conservative, *alternatives = reversed(datasets)
    # 2. Columns that were left out as identifiers, but are associated with the target.
    if names := left_out.find_informative_columns(drop_duplicates(conservative)):
        restored = restore_columns(conservative, names)
        if lowers_divergence(conservative, restored):
            alternatives.append(restored)
            models = fit(conservative), fit(restored)
            discrepancies += [_describe(DoubtCause.LEFT_OUT, name, *models) for name in names]
    return SensitivityAnalysis(options, conservative, tuple(alternatives), tuple(discrepancies))


def _shows_derived_rows(model: FittedModel) -> bool:
    """Return whether nearest neighbours agree significantly more often than farther ones."""
    graph = model.risk.graph_divergence
    near, far = graph.base_estimates[0], graph.base_estimates[: PARAMETERS.derived_rows_rank][-1]
    standard_error = math.sqrt(graph.row_variance * max(1 - far, 0))  # of one rank's estimate
    return bool(near - far > PARAMETERS.sensitivity_z_score * standard_error)


def _has_lower_divergence(conservative: FittedModel, other: FittedModel) -> bool:
    low, high = conservative.risk.best_divergence, other.risk.best_divergence
    # Near-duplicates make the ranks disagree, which inflates this variance far beyond the null's.
    max_pair_variance = PARAMETERS.max_pair_variance_ratio * high.row_variance
    high = replace(high, pair_variance=min(high.pair_variance, max_pair_variance))
    error_under_other = replace(high, unclipped=low.unclipped).standard_error
    low_error = max(error_under_other, min(low.standard_error, PARAMETERS.max_sensitivity_error))
    threshold = PARAMETERS.sensitivity_z_score * math.hypot(high.standard_error, low_error)
    return bool(high.divergence - low.divergence > threshold)


def _describe(
    cause: DoubtCause | None, column: Name | None, conservative: FittedModel, other: FittedModel
) -> Discrepancy:
    assert cause is not None
    clusters = find_clusters(conservative.distinct)
    count = conservative.distinct.row_count if clusters is None else int(clusters.max()) + 1
    error = float(bound_error_rate(other.risk).estimate) if other.risk.class_count else None
    return Discrepancy(cause, column, count, float(other.risk.best_divergence.divergence), error)
