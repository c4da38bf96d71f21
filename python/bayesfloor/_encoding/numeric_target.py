"""Numeric targets: distinguishing them from numbered classes, and binning them into strata."""

from dataclasses import replace
from itertools import product
from numbers import Real

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.limits import MAX_CLASSES
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._formatting.values import format_list
from bayesfloor._runtime.arrays import Array


def is_numeric_target(distinct: Array, counts: Array) -> bool:
    """Return whether sorted `distinct` numbers, with their row `counts`, are not class codes."""
    value_count, row_count, singleton_count = (
        len(distinct),
        counts.sum(),
        np.count_nonzero(counts == 1),
    )
    has_fractions = bool((np.floor(distinct) < distinct).any())
    if value_count <= PARAMETERS.max_grades:
        return bool(
            2 * singleton_count > row_count
            and value_count
            >= (
                PARAMETERS.min_fractional_values
                if has_fractions
                else PARAMETERS.min_identifier_labels
            )
        )
    if has_fractions or PARAMETERS.values_per_singleton * singleton_count > row_count:
        return True
    values = distinct.astype(np.float64)
    value_range = values[-1] - values[0]
    has_tails = PARAMETERS.values_per_singleton * singleton_count > value_count
    if has_tails and value_range > 2 * value_count:
        return True
    is_consecutive = value_range < value_count
    if is_consecutive or has_tails:  # any absent integer is then only too rare to be sampled
        if values[0] % PARAMETERS.class_code_block > 1 + np.diff(values).max():
            return True
        counts = np.bincount((distinct - distinct[0]).astype(np.intp), counts)
        values = values[0] + np.arange(len(counts))
    if _is_heaped(values, counts):
        return True
    if is_consecutive and values[0] in (0, 1):  # like class codes, perhaps in order of size
        return _is_smooth(counts) and not _is_monotonic(counts)
    return value_count > MAX_CLASSES or _is_smooth(counts)


def _is_smooth(counts: Array) -> bool:
    """Return whether nearby values have similar counts, by the autocorrelation of their ranks.

    Ranks limit the influence of heaps. Even lags alone cover heaping at even numbers.

    References
    ----------
    Spearman (1904), "The proof and measurement of association between two things", American
    Journal of Psychology 15(1), for the correction for attenuation.
    """
    from scipy.special import ndtr, ndtri

    _, indices, ties = np.unique(counts, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - ties / 2)[indices] - len(counts) / 2
    if not ranks.any():
        return False
    lags = range(1, PARAMETERS.max_count_lag + 1)
    correlations = np.array([ranks[lag:] @ ranks[:-lag] for lag in lags]) / (ranks @ ranks)
    # Poisson noise, whose standard deviation is 1/2 in sqrt(count), attenuates the correlations.
    low, high = np.quantile(np.sqrt(counts), ndtr([-1, 1]))
    min_correlation = PARAMETERS.min_count_correlation * (1 - 1 / max(high - low, 1) ** 2)
    z_score = -ndtri(PARAMETERS.count_test_alpha)
    return any(
        pooled.mean() > max(min_correlation, z_score / np.sqrt(len(pooled) * len(counts)))
        for pooled in (correlations, correlations[:2], correlations[1::2])
    )


def _is_monotonic(counts: Array) -> bool:
    """Return whether `counts` only decrease or only increase, within Poisson noise."""
    from scipy.optimize import isotonic_regression
    from scipy.special import chdtrc

    stabilised = 2 * np.sqrt(counts)  # of unit variance
    statistic = min(
        np.sum((ordered - isotonic_regression(ordered).x) ** 2)
        for ordered in (stabilised, stabilised[::-1])
    )
    return bool(chdtrc(len(counts) - 1, statistic) > PARAMETERS.count_test_alpha)


def _is_heaped(values: Array, counts: Array) -> bool:
    """Return whether round values are more frequent than their neighbours, by a sign test.

    A class's size does not depend on the last digits of its number. So among the k values that
    round to one multiple of a unit, that multiple is the mode with probability at most 1 / k.

    References
    ----------
    Hoeffding (1956), "On the distribution of the number of successes in independent trials",
    Annals of Mathematical Statistics 27(3).
    """
    from scipy.special import bdtrc

    steps = np.abs(np.diff(np.sqrt(counts)))
    for unit, offset in product(PARAMETERS.rounding_units, PARAMETERS.heap_offsets):
        windows, remainders = np.divmod(values + offset + unit // 2, unit)
        is_round = remainders == unit // 2
        _, starts, sizes = np.unique(windows, return_index=True, return_counts=True)
        round_count = np.maximum.reduceat(counts * is_round, starts)
        other_count = np.maximum.reduceat(counts * ~is_round, starts)
        # Rounding draws from both sides, whereas subclasses such as 101 and 102 only follow 100.
        is_inside = (remainders[starts] < unit // 2) & (remainders[starts + sizes - 1] > unit // 2)
        trials = (
            np.logical_or.reduceat(is_round, starts) & (round_count + other_count > 0) & is_inside
        )
        successes = np.count_nonzero(trials & (round_count > other_count))
        if not successes:
            continue
        # The binomial tail at the mean probability bounds that of unequal ones (Hoeffding, 1956).
        pvalue = bdtrc(successes - 1, trials.sum(), np.mean(1 / sizes[trials]))
        heap_steps = steps[is_round[1:] != is_round[:-1]]
        other_steps = np.abs(np.diff(np.sqrt(counts[~is_round])))
        if (
            pvalue < PARAMETERS.count_test_alpha
            and heap_steps.mean() > PARAMETERS.min_heap_step_ratio * other_steps.mean()
        ):
            return True
    return False


def make_regression_target(values: Array) -> RegressionTarget:
    """Return `values` as a regression target, stratified by quantile bins."""
    _, value_indices, counts = np.unique(values, return_inverse=True, return_counts=True)
    bin_count = np.clip(len(values) // PARAMETERS.min_rows_per_bin, 2, PARAMETERS.max_target_bins)
    mid_quantiles = (np.cumsum(counts) - counts / 2) / len(values)
    value_bins = np.unique(np.floor(mid_quantiles * bin_count), return_inverse=True)[1]
    codes = value_bins[value_indices].astype(np.uint32)
    return RegressionTarget(values, codes, np.bincount(codes).astype(np.int64))


def convert_to_regression(data: Dataset) -> Dataset:
    """Return the data with its classes, which must be numbers, read as a numeric target."""
    if isinstance(target := data.target, RegressionTarget):
        return data
    if not all(isinstance(label, Real) and abs(float(label)) < np.inf for label in target.classes):
        raise ValueError(
            f"labels must be finite numbers for this metric, but are "
            f"{format_list(target.classes, 5)}; choose a metric for classes, such as accuracy."
        )
    return replace(
        data, target=make_regression_target(np.array(target.classes, np.float64)[target.codes])
    )
