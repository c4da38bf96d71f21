"""The score of a subset of the columns: a lower bound on its divergence, from a neighbour graph."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bayesfloor._analyses.features.basis import Subset
from bayesfloor._analyses.features.parameters import PARAMETERS
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_columns, take_rows
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._estimation import graph
from bayesfloor._estimation.divergence import DivergenceEstimate
from bayesfloor._model.risk_estimates import RiskEstimates
from bayesfloor._neighbours.batches import map_searches
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext


class Gain(NamedTuple):
    """An increase in score."""

    value: float
    standard_error: float


class SubsetScorer:
    """Scores subsets of `columns`, each of which is an array of feature indices in `data`."""

    def __init__(self, data: Dataset, columns: list[Array], context: ExecutionContext) -> None:
        self.data, self._columns, self._context = data, columns, context
        if isinstance(target := data.target, ClassificationTarget):
            self._null_loss = target.null_loss
            self._effective_rows = float(np.min(target.counts / target.class_priors))
        else:  # the graph gives a squared error as a fraction of the variance
            self._null_loss, self._effective_rows = 1.0, data.row_count
        self._estimates: dict[Subset, DivergenceEstimate] = {}

    def take_prefix(self, row_count: int) -> Self:
        """Return a scorer on the first `row_count` rows, which are a stratified sample."""
        data = take_rows(self.data, np.arange(self.data.row_count)[:row_count])
        return type(self)(data, self._columns, self._context)

    def estimate_risk(self, subset: Subset) -> RiskEstimates:
        """Return the graph's measurements of the Bayes risk with these columns."""
        [estimate] = self._estimate_divergences([subset])
        return RiskEstimates.from_graph(self.data.target, len(subset), estimate, "scaled")

    def rank_subsets(self, subsets: list[Subset]) -> list[Subset]:
        """Return the subsets by decreasing score. Ties keep their order."""
        self._estimate_divergences(subsets)  # fills the cache in parallel
        return sorted(subsets, key=lambda subset: -round(self._compute_score(subset), 9))

    def estimate_gain(self, before: Subset, after: Subset) -> Gain:
        """Return the increase in score from `before` to `after`."""
        initial_score, [estimate] = self._compute_score(before), self._estimate_divergences([after])
        unexplained = 1 - initial_score + 2 / self.data.row_count
        information = self._null_loss * self._effective_rows
        variance = PARAMETERS.gain_variance_factor * unexplained / information
        standard_error = math.sqrt(variance * estimate.design_effect)
        return Gain(self._compute_score(after) - initial_score, standard_error)

    def _compute_score(self, subset: Subset) -> float:
        """Return a lower bound on the subset's divergence, and so an upper bound on its error.

        With well-separated classes the divergence estimate saturates at 1 and has a high variance,
        while the Brier score of the neighbours' vote still discriminates between subsets.
        """
        if not subset:
            return 0.0
        [estimate] = self._estimate_divergences([subset])
        vote = estimate.vote_loss
        vote_score = 1 - vote.brier / self._null_loss if vote else 0.0
        return max(vote_score, estimate.divergence - math.sqrt(estimate.pair_variance))

    def _estimate_divergences(self, subsets: Sequence[Subset]) -> list[DivergenceEstimate]:
        uncached = [subset for subset in subsets if subset not in self._estimates]
        widths = [sum(len(self._columns[index]) for index in subset) for subset in uncached]
        max_shape = self.data.row_count, max(widths, default=0)
        estimates = map_searches(self._search_graph, uncached, self._context, max_shape)
        self._estimates.update(zip(uncached, estimates, strict=True))
        return [self._estimates[subset] for subset in subsets]

    def _search_graph(self, subset: Subset, context: ExecutionContext) -> DivergenceEstimate:
        data = take_columns(self.data, np.concatenate([self._columns[index] for index in subset]))
        return graph.estimate_divergence(data, graph.Method(), "scaled", context)
