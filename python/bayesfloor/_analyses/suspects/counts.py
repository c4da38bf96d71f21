"""An estimate and a confidence interval for the number of wrong labels, by profile likelihood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesfloor._analyses.suspects.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.intervals import compute_critical_value


class WrongCount(NamedTuple):
    """A number of wrong labels, with ``low <= estimate <= high``."""

    low: float
    estimate: float
    high: float


class LikelihoodProfile(NamedTuple):
    """The log-likelihood of each of a grid of `counts`, which increases from 0."""

    counts: Array
    log_likelihoods: Array


def estimate_count(profiles: Sequence[LikelihoodProfile]) -> WrongCount:
    """Return the total count over disjoint sets of rows, with one profile for each.

    The interval sums Bonferroni-corrected likelihood-ratio intervals. The estimate is its lower
    limit unless a joint test rejects a total of 0. It then rises continuously to the
    maximum-likelihood total, which it reaches at twice the test's critical value.
    """
    from scipy.special import chdtri

    if not profiles:
        return WrongCount(0, 0, 0)
    significance_level = PARAMETERS.significance_level
    critical_value = compute_critical_value(1 - significance_level / len(profiles)) ** 2
    bounds, mle_total, null_deviance = np.zeros(2), 0.0, 0.0
    for counts, log_likelihoods in profiles:
        deviances = 2 * (log_likelihoods.max() - log_likelihoods)
        bounds += counts[deviances <= critical_value][[0, -1]]
        mle_total += counts[deviances.argmin()]
        null_deviance += deviances[0]
    weight = np.clip(null_deviance / chdtri(len(profiles), significance_level) - 1, 0, 1)
    low, high = bounds.tolist()
    return WrongCount(low, float(low + weight * (mle_total - low)), high)
