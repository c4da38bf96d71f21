"""Forward selection: the search half of the rows proposes, and the validation half confirms."""

import math
from dataclasses import replace

import numpy as np

from bayesfloor._analyses.features.basis import CosineBasis, Subset
from bayesfloor._analyses.features.parameters import PARAMETERS
from bayesfloor._analyses.features.score_test import ScoreTest
from bayesfloor._analyses.features.scoring import SubsetScorer
from bayesfloor._analyses.features.screen import shortlist_columns, shortlist_pairs
from bayesfloor._dataset import canonical, splits
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.target import compute_null_loss
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._stats.ranks import interleave_strata

# The limit on the factor by which a rare class enlarges a sample.
MAX_SAMPLE_INFLATION = 10


class ForwardSearch:
    """One selection among `columns`, each of which is an array of feature indices in `data`.

    Attributes
    ----------
    validation : SubsetScorer
        The scorer on the half of the rows that proposes no candidates.
    """

    def __init__(self, data: Dataset, columns: list[Array], context: ExecutionContext) -> None:
        context = replace(context, client=None)  # the searches are too small to distribute
        self._column_count, self._context = len(columns), context
        stratum_sizes = data.target.stratum_sizes
        # 1 for two balanced classes, and near 0 with a rare class.
        self._balance = min(2 * compute_null_loss(stratum_sizes / data.row_count), 1)
        self._min_rows = PARAMETERS.min_rows_per_class * len(stratum_sizes)
        self._data = take_rows(data, canonical.shuffle_rows(data, context.seed))
        self._search, self.validation = (
            SubsetScorer(self._sample_rows(half, PARAMETERS.half_rows), columns, context)
            for half in _split_in_half(self._data)
        )
        self._search_basis = CosineBasis(self._search.data, columns)
        both_halves = self._sample_rows(np.arange(data.row_count), 2 * PARAMETERS.half_rows)
        self._score_test = ScoreTest(CosineBasis(both_halves, columns))

    def select_columns(self, min_count: int, max_count: int | None) -> Subset:
        """Return the indices of the selected columns, in the order of selection."""
        max_count = min(max_count or self._column_count, self._column_count)
        selected: Subset = ()
        with self._context.create_progress_bar("choosing columns") as report:
            while len(selected) < max_count:
                selected, previous = self._extend_subset(selected, min_count, max_count), selected
                # The number of remaining steps is unknown, so the progress bar assumes five.
                report(len(selected) / min(len(selected) + 5, max_count))
                if selected == previous:
                    break
        return selected

    def _extend_subset(self, selected: Subset, min_count: int, max_count: int) -> Subset:
        """Return `selected` with one or two more columns, or unchanged if none improves it."""
        if extended := self._add_smooth_effect(selected):
            return extended
        shortlist = shortlist_columns(self._search_basis, selected)
        extended = self._find_best([(*selected, column) for column in shortlist])
        if self._is_confirmed(selected, extended):
            return extended
        fallback = extended if len(selected) < min_count else selected
        return self._add_pair(selected, max_count) or fallback

    def _add_smooth_effect(self, selected: Subset) -> Subset | None:
        """Add a column whose smooth effect is significant on both halves together.

        With few rows or a rare class, the score test has far more power than the graph. So the
        graph need only be consistent with the effect, which it is not for a redundant column.
        """
        effects = {
            (*selected, column): effect
            for column, effect in self._score_test.find_significant_columns(selected)
            if effect > PARAMETERS.min_gain * self._balance
        }
        min_effect = PARAMETERS.min_relative_effect * max(effects.values(), default=0)
        candidates = [subset for subset, effect in effects.items() if effect >= min_effect]
        for extended in self._search.rank_subsets(candidates):
            first = self._search.estimate_gain(selected, extended)
            second = self.validation.estimate_gain(selected, extended)
            error = math.hypot(first.standard_error, second.standard_error)
            max_gain = (first.value + second.value) / 2 + PARAMETERS.critical_value * error
            if effects[extended] < max_gain:
                return extended
        return None

    def _add_pair(self, selected: Subset, max_count: int) -> Subset | None:
        """Add columns that have an interaction but no marginal effect, as in an XOR."""
        candidates = [selected + added for added in shortlist_pairs(self._search_basis, selected)]
        candidates = [subset for subset in candidates if len(subset) <= max_count]
        if not candidates or not self._is_confirmed(selected, best := self._find_best(candidates)):
            return None
        with_one = self._find_best([(*selected, column) for column in best[len(selected) :]])
        with_both = (*with_one, *(column for column in best if column not in with_one))
        return with_both if self._is_confirmed(with_one, with_both) else with_one

    def _find_best(self, candidates: list[Subset]) -> Subset:
        """Return the highest-scoring candidate, by successive halving. They are in screen order."""
        exempt_count, factor = PARAMETERS.exempt_count, PARAMETERS.reduction_factor
        exempt, remaining = candidates[:exempt_count], candidates[exempt_count:]
        row_count = self._compute_sample_size(PARAMETERS.first_round_rows)
        while (
            PARAMETERS.min_row_ratio * row_count < self._search.data.row_count
            and len(remaining) > exempt_count
        ):
            ranked = self._search.take_prefix(row_count).rank_subsets(remaining)
            remaining = ranked[: max(len(remaining) // factor, exempt_count)]
            row_count *= factor
        return self._search.rank_subsets(exempt + remaining)[0]

    def _is_confirmed(self, before: Subset, after: Subset) -> bool:
        """Return whether `after` beats `before` on both halves, significantly on the second."""
        search_gain = self._search.estimate_gain(before, after)
        gain = self.validation.estimate_gain(before, after)
        is_significant = gain.value > PARAMETERS.critical_value * gain.standard_error
        return is_significant and min(search_gain.value, gain.value) > PARAMETERS.min_gain

    def _sample_rows(self, rows: Array, balanced_size: int) -> Dataset:
        """Return a sample of `rows` of which every prefix is stratified."""
        target = self._data.target
        order = interleave_strata(target.strata[rows], target.stratum_sizes)
        return take_rows(self._data, rows[order[: self._compute_sample_size(balanced_size)]])

    def _compute_sample_size(self, balanced_size: int) -> int:
        """Return the number of rows as informative as `balanced_size` from two balanced classes."""
        inflation = min(1 / self._balance, MAX_SAMPLE_INFLATION)
        return max(int(balanced_size * inflation), self._min_rows)


def _split_in_half(data: Dataset) -> list[Array]:
    """Return two independent sets of rows, or all the rows twice if there are too few clusters."""
    clusters, all_rows = splits.find_clusters(data), np.arange(data.row_count)
    if clusters is not None and int(clusters.max()) + 1 < PARAMETERS.min_cluster_count:
        return [all_rows, all_rows]
    strata, stratum_count = data.target.strata, len(data.target.stratum_sizes)
    halves = []
    for rows in splits.make_folds(data, 2)[0]:
        # A class absent from one half goes into both: it cannot be learned, so nothing leaks.
        is_absent = np.bincount(strata[rows], minlength=stratum_count) == 0
        halves.append(np.union1d(rows, all_rows[is_absent[strata]]))
    return halves
