"""Describing, in the caller's units, how a column that the two-sample test reports has changed.

Each candidate description is a set of values whose frequency may have changed, such as those above
the reference's median. The candidates with the largest likelihood-ratio statistics are reported.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._analyses.drift.parameters import PARAMETERS
from bayesfloor._analyses.drift.summaries import NumericSummary, align_category_counts
from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.factor import Factor
from bayesfloor._results.changes import Change, ChangeKind
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.proportions import compute_g_statistic

MAX_REPORTED_CATEGORIES = 3


class _Candidate(NamedTuple):
    statistic: float
    """Approximately chi-square with one degree of freedom under the null hypothesis."""
    change: Change


def describe_numeric_changes(
    name: Name, reference: NumericSummary, batch: NumericSummary, decode: Callable[[float], Any]
) -> list[Change]:
    """Describe a column of numbers or times. `decode` converts a value to the caller's units."""
    samples = reference, batch
    statistic = compute_g_statistic(
        reference.missing_count, reference.row_count, batch.missing_count, batch.row_count
    )
    missing_fractions = (sample.missing_count / sample.row_count for sample in samples)
    candidates = [_Candidate(float(statistic), Change(name, ChangeKind.GAPS, *missing_fractions))]
    if reference.value_count and batch.value_count:
        value_candidates = _generate_value_candidates(name, reference, batch, decode)
        candidates.append(max(value_candidates, key=_compute_priority))
    best, *others = sorted(candidates, key=lambda candidate: -candidate.statistic)
    if best.statistic < PARAMETERS.min_primary_statistic:
        return [Change(name, ChangeKind.CONTENT)]
    threshold = PARAMETERS.min_secondary_statistic
    return [best.change, *(other.change for other in others if other.statistic > threshold)]


def describe_category_changes(name: Name, reference_counts: Array, batch: Factor) -> list[Change]:
    """Describe a categorical column, given the count of each category in the reference."""
    counts_before, counts_after = align_category_counts(reference_counts, batch)
    n, m = counts_before.sum(), counts_after.sum()
    statistics = compute_g_statistic(counts_before, n, counts_after, m)
    before, after = counts_before / n, counts_after / m
    # Frequencies sum to 1, so one category's increase is reported, not the others' decreases.
    has_increased = after > before
    priorities = statistics * np.where(has_increased, PARAMETERS.simplicity_factor, 1)
    best, *others = np.argsort(-priorities, kind="stable")[:MAX_REPORTED_CATEGORIES]
    threshold = PARAMETERS.min_secondary_statistic
    if statistics[best] < min(threshold, 2 * np.log(len(statistics))):
        return [Change(name, ChangeKind.CONTENT)]

    def describe_level(index: int) -> Change:
        if (level := batch.levels[index]) is None:
            kind = ChangeKind.GAPS
        else:
            kind = ChangeKind.SHARE if counts_before[index] else ChangeKind.NEW_CATEGORY
        return Change(name, kind, float(before[index]), float(after[index]), level)

    significant = (j for j in others if has_increased[j] and statistics[j] > threshold)
    return [describe_level(index) for index in (best, *significant)]


def _generate_value_candidates(
    name: Name, reference: NumericSummary, batch: NumericSummary, decode: Callable[[float], Any]
) -> Iterator[_Candidate]:
    """Yield the candidate descriptions of the non-missing values."""
    n, m = reference.value_count, batch.value_count

    def find_largest_increase(
        kind: ChangeKind, count: Callable[[NumericSummary, Any], Any], values: Array
    ) -> _Candidate:
        before, after = count(reference, values), count(batch, values)
        statistics = compute_g_statistic(before, n, after, m) * (after / m > before / n)
        best = statistics.argmax()
        fractions = float(before[best] / reference.row_count), float(after[best] / batch.row_count)
        change = Change(name, kind, *fractions, decode(values[best]))
        return _Candidate(float(statistics[best]), change)

    values, counts = np.unique(batch.sorted_values, return_counts=True)
    if len(frequent := values[counts >= PARAMETERS.min_value_count]):
        yield find_largest_increase(ChangeKind.SHARE, NumericSummary.count_equal, frequent)

    # If a value that filled most of the reference becomes rarer, no single value need replace it.
    median = reference.get_quantile(0.5)
    before, after = (int(sample.count_equal(median)) for sample in (reference, batch))
    if 2 * before > n and after / m < before / n:
        fractions = before / reference.row_count, after / batch.row_count
        change = Change(name, ChangeKind.SHARE, *fractions, decode(median))
        yield _Candidate(float(compute_g_statistic(before, n, after, m)), change)

    # The Good-Turing estimate of the probability of an unseen value is the fraction of singletons.
    unseen_count = int(np.count_nonzero(reference.count_equal(batch.sorted_values) == 0))
    if unseen_count / m > reference.singleton_count / n:
        statistic = compute_g_statistic(reference.singleton_count, n, unseen_count, m)
        fractions = reference.singleton_count / reference.row_count, unseen_count / batch.row_count
        yield _Candidate(float(statistic), Change(name, ChangeKind.UNSEEN, *fractions))

    tails = 0, PARAMETERS.extreme_quantile, PARAMETERS.spread_quantile
    lower = np.array([reference.get_quantile(tail) for tail in tails])
    upper = np.array([reference.get_quantile(1 - tail) for tail in tails])
    yield find_largest_increase(ChangeKind.BELOW, NumericSummary.count_below, lower)
    yield find_largest_increase(ChangeKind.ABOVE, NumericSummary.count_above, upper)

    medians = median, batch.get_quantile(0.5)
    if medians[0] != medians[1]:
        change = Change(name, ChangeKind.MEDIAN, *map(decode, medians))
        yield _Candidate(_compute_rank_sum_statistic(reference, batch), change)

    ranges = [_get_central_range(sample) for sample in (reference, batch)]
    (low, high), (batch_low, batch_high) = ranges
    if np.sign(batch_low - low) * np.sign(batch_high - high) < 0:
        # A change of spread must be significant in both tails.
        statistic = min(
            compute_g_statistic(reference.count_below(low), n, batch.count_below(low), m),
            compute_g_statistic(reference.count_above(high), n, batch.count_above(high), m),
        )
        decoded_ranges = (tuple(map(decode, bounds)) for bounds in ranges)
        yield _Candidate(float(statistic), Change(name, ChangeKind.SPREAD, *decoded_ranges))


def _get_central_range(sample: NumericSummary) -> tuple[float, float]:
    tail = PARAMETERS.spread_quantile
    return sample.get_quantile(tail), sample.get_quantile(1 - tail)


def _compute_rank_sum_statistic(reference: NumericSummary, batch: NumericSummary) -> float:
    """Return the squared z-score of Wilcoxon's rank-sum test.

    It detects a shift even if the density at the median is so high that the median barely moves.

    References
    ----------
    Mann and Whitney, "On a test of whether one of two random variables is stochastically larger
    than the other", Annals of Mathematical Statistics 18(1), 1947.
    """
    n, m, values = reference.value_count, batch.value_count, batch.sorted_values
    rank_biserial = np.mean(reference.count_below(values) - reference.count_above(values)) / n
    return float(3 * rank_biserial**2 * n * m / (n + m))


def _compute_priority(candidate: _Candidate) -> float:
    """Weight the statistic in favour of a simple description, if that is significant."""
    statistic, factor = candidate.statistic, PARAMETERS.simplicity_factor
    match candidate.change.kind:
        case ChangeKind.UNSEEN:  # most changes also produce unseen values
            return statistic / factor**2
        case ChangeKind.MEDIAN | ChangeKind.SPREAD | ChangeKind.SHARE:
            return statistic * (factor if statistic > PARAMETERS.min_primary_statistic else 1)
        case _:
            return statistic
