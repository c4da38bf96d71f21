"""Wrong values of a numeric target.

The values are modelled as a mixture: Student's t around the prediction for correct values, and for
wrong ones a Cauchy distribution that ignores it. The mixing weight is fitted by maximum likelihood.
"""

from collections.abc import Callable

import numpy as np

from bayesfloor._analyses.suspects.counts import LikelihoodProfile, WrongCount, estimate_count
from bayesfloor._analyses.suspects.noise import estimate_scales
from bayesfloor._analyses.suspects.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

GRID_SIZE = 512


def score_values(
    predictions: Array, values: Array, distinct_rows: Array, cross_predict: Callable[[Array], Array]
) -> tuple[Array, WrongCount]:
    """Return the probability that each value is wrong, and the number among `distinct_rows`.

    `cross_predict` returns out-of-fold predictions of any other target for the same rows.
    """
    from scipy.special import expit
    from scipy.stats import cauchy, t

    degrees_of_freedom = PARAMETERS.degrees_of_freedom
    centre = np.median(values[distinct_rows])
    deviations = np.abs(values - centre)
    spread = np.median(deviations[distinct_rows][deviations[distinct_rows] > 0])
    predictions, values = predictions / spread, values / spread
    below, above = estimate_scales(predictions, values, distinct_rows, cross_predict)
    scale = np.where(values < predictions, below, above) / t.ppf(0.75, degrees_of_freedom)
    # If the Cauchy were narrower than the noise, the central values would be classified as wrong.
    log_wrong = cauchy.logpdf(deviations / spread, scale=1 + scale)
    log_ratios = log_wrong - t.logpdf(values, degrees_of_freedom, predictions, scale)
    log_odds, count = _fit_mixture(log_ratios[distinct_rows])
    scores = expit(log_ratios + log_odds)
    # Wrong values near their prediction are counted by assumption, so the lower bound omits them.
    distinct_scores = scores[distinct_rows]
    detected_count = float(distinct_scores[distinct_scores > PARAMETERS.score_threshold].sum())
    return scores, count._replace(low=min(count.low, detected_count))


def _fit_mixture(log_ratios: Array) -> tuple[float, WrongCount]:
    """Return the log-odds that a value is wrong, and the number of wrong values."""
    from scipy.optimize import minimize_scalar
    from scipy.special import expit

    def compute_loss(log_odds: float) -> float:
        # A pseudo-count of 0.5 for each component keeps the mixing weight above 0.
        log_likelihood = np.logaddexp(0, log_odds + log_ratios).sum() + log_odds / 2
        return float((len(log_ratios) + 1) * np.logaddexp(0, log_odds) - log_likelihood)

    bounds = PARAMETERS.wrong_log_odds_range
    log_odds = minimize_scalar(compute_loss, bounds=bounds, method="bounded").x
    return log_odds, estimate_count([_profile_likelihood(log_ratios, expit(log_odds))])


def _profile_likelihood(log_ratios: Array, fitted_fraction: float) -> LikelihoodProfile:
    """Return the mixture's likelihood from a count of 0 to far beyond the fitted one."""
    row_count = len(log_ratios)
    # Rounding bounds the work for a long table.
    levels, sizes = np.unique(log_ratios.clip(-50, 50).round(2), return_counts=True)
    fractions = min(20 * fitted_fraction, 0.5) * np.linspace(0, 1, GRID_SIZE) ** 2
    log_likelihoods = (np.log1p(np.outer(fractions, np.expm1(levels))) * sizes).sum(axis=1)
    return LikelihoodProfile(row_count * fractions, log_likelihoods)
