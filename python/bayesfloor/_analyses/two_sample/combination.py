"""Combining the component statistics, evaluated under each permutation, into one p-value.

Each component gets an approximate tail probability, and the smallest ratio of tail probability to
weight defines the test statistic. The p-value is its rank among the permutations, so the test is
valid even though the tail probabilities are approximate.

References
----------
Westfall and Young, "Resampling-Based Multiple Testing", 1993.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from bayesfloor._analyses.two_sample.evidence import Evidence
from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array


class Component(NamedTuple):
    """The maximum of `tail_count` one-sided z-scores, under each permutation."""

    z_scores: Array
    tail_count: int = 1


class CombinedTest(NamedTuple):
    """The test statistic, its p-value, and the component that attains it."""

    statistic: float
    pvalue: float
    evidence: Evidence


def combine_components(components: Mapping[Evidence, Component]) -> CombinedTest:
    """Return the weighted minimum-p test. Components with a `tail_count` of 0 are ignored.

    If the observed statistic exceeds every permuted one, the p-value is its Bonferroni bound.
    """
    active = {evidence: each for evidence, each in components.items() if each.tail_count}
    weights = np.array([PARAMETERS.evidence_weights[evidence] for evidence in active])
    weights /= weights.sum()
    log_tails = [
        log_ndtr(-z_scores.astype(float)) + math.log(tail_count)
        for z_scores, tail_count in active.values()
    ]
    log_ratios = np.log(weights)[:, None] - log_tails
    statistics = log_ratios.max(axis=0)
    observed = float(statistics[0])
    tolerance = PARAMETERS.tie_tolerance * max(observed, 1)
    extreme_count = int(np.count_nonzero(statistics >= observed - tolerance))
    pvalue = extreme_count / len(statistics)
    if extreme_count == 1:
        pvalue = min(pvalue, math.exp(-max(observed, 0)))
    return CombinedTest(observed, pvalue, list(active)[log_ratios[:, 0].argmax()])


def transform_to_normal(statistics: Array) -> Array:
    """Return z-scores for a right-skewed statistic, such as a sum of squares.

    A shifted gamma distribution is fitted to ``statistics[1:]``, the permuted values, by its first
    three moments, and the Wilson-Hilferty cube root makes it approximately normal.

    References
    ----------
    Wilson and Hilferty, "The distribution of chi-square", PNAS 17(12), 1931.
    """
    permuted = statistics[1:].astype(float)
    mean, deviation = permuted.mean(), permuted.std()
    if deviation <= PARAMETERS.tie_tolerance * 0.01 * max(abs(mean), 1):
        return np.zeros(len(statistics))
    standardised = (statistics.astype(float) - mean) / deviation
    third_moment = float(np.mean(np.square(standardised[1:]) * standardised[1:]))
    skewness = max(third_moment, PARAMETERS.min_skewness)
    return np.asarray((np.cbrt(1 + skewness * standardised / 2) - 1) * 6 / skewness + skewness / 6)
