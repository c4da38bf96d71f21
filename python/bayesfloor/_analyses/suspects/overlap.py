"""The number of disagreements between labels and predictions that class overlap cannot explain.

The rows predicted to be of one class are ranked by confidence, from u = 0 at the decision boundary
to u = 1. Overlap decays along u and label noise does not, so the rate of disagreement is fitted as

    noise_rate + (1 - 2 * noise_rate) * expit(intercept - slope * u ** exponent).

Ranks are used because a calibrated probability absorbs the noise: it matches the rate either way.
"""

import numpy as np

from bayesfloor._analyses.suspects.counts import LikelihoodProfile
from bayesfloor._analyses.suspects.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

SLOPE_GRID_SIZE = 64
NOISE_RATE_GRID_SIZE = 64


def profile_noise_count(confidences: Array, disagrees: Array) -> LikelihoodProfile:
    """Return the likelihood of each number of wrong labels, for rows of decreasing confidence."""
    from scipy.special import expit

    row_count = len(confidences)
    first, last = (np.searchsorted(-confidences, -confidences, side) for side in ("left", "right"))
    ranks = 1 - (first + last) / (2 * row_count)
    _, bins = np.unique((ranks * PARAMETERS.rank_bin_count).astype(np.intp), return_inverse=True)
    sizes, disagreements = np.bincount(bins), np.bincount(bins, disagrees)
    margins = (np.bincount(bins, ranks) / sizes) ** np.array(PARAMETERS.overlap_exponents)[:, None]
    slopes = np.geomspace(*PARAMETERS.overlap_slope_range, SLOPE_GRID_SIZE)
    log_odds = np.subtract.outer(PARAMETERS.overlap_intercepts, np.multiply.outer(slopes, margins))
    overlaps = expit(log_odds).reshape(-1, len(sizes)).clip(1e-12)

    def compute_log_likelihood(noise_rate: float) -> float:
        rates = noise_rate + (1 - 2 * noise_rate) * overlaps
        terms = np.log(rates) * disagreements + np.log1p(-rates) * (sizes - disagreements)
        return float(terms.sum(axis=1).max())

    noise_rates = np.linspace(0, min(disagrees.mean(), 0.5), NOISE_RATE_GRID_SIZE)
    log_likelihoods = np.array([compute_log_likelihood(rate) for rate in noise_rates])
    tempering = min(PARAMETERS.max_effective_disagreements / disagrees.sum(), 1)
    return LikelihoodProfile(row_count * noise_rates, tempering * log_likelihoods)
