"""The Bayes-optimal probabilities, simulated as calibrated ones updated with more evidence.

Calibrated probabilities p are conditional means of the optimal ones, eta, so the two differ only
by evidence that the learners missed. Many small pieces of evidence sum to a Gaussian in the
log-odds:

    eta_k is proportional to p_k exp(s Z_k + s^2 [k is the true class]),   Z standard normal.

Label noise keeps every probability above a floor, which no evidence could lower. So the evidence
applies to the probabilities with that floor removed, and the floor is then restored.

The strength s is set so that the Brier score decreases to a given fraction of its value. Any metric
can then be computed from the distribution of eta, represented by a few thousand fixed draws.
"""

import numpy as np

from bayesfloor._metrics.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

# The size of an array of shape (classes, draws), which limits the draws if there are many classes.
MAX_SIMULATED_VALUES = 2**19


class PosteriorSimulator:
    """Quasi-random draws from rows of class probabilities, to which `simulate` adds evidence."""

    def __init__(self, probabilities: Array, weights: Array) -> None:
        from scipy.special import ndtri

        class_count = probabilities.shape[1]
        self._priors = np.maximum(weights @ probabilities, 1e-100)
        floors = (probabilities / self._priors).min(axis=1)
        floor, peak = (
            np.quantile(floors, PARAMETERS.noise_floor_quantile),
            PARAMETERS.max_noise_rate,
        )
        self._noise_rate = noise_rate = float(np.interp(floor, [0, peak, 1], [0, peak, 0]))
        probabilities = np.maximum(probabilities - noise_rate * self._priors, 0)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        max_draws = max(MAX_SIMULATED_VALUES // class_count, PARAMETERS.min_posterior_draw_count)
        pair_count = min(PARAMETERS.posterior_draw_count, max_draws) // 2
        # These orders make the draws independent of the class names and of the row order.
        class_order = np.argsort(self._priors, kind="stable")
        row_order = np.argsort(probabilities[:, class_order[0]], kind="stable")
        # Systematic sampling, with equally many draws for each class whatever its prior.
        positions = (np.arange(pair_count) + 0.5) * (class_count / pair_count)
        true_classes, rows = class_order[positions.astype(int)], np.empty(pair_count, np.intp)
        for code in np.unique(true_classes):
            cumulative_mass = np.cumsum((weights * probabilities[:, code])[row_order])
            in_class = true_classes == code
            quantiles = positions[in_class] % 1 * cumulative_mass[-1]
            rows[in_class] = row_order[np.searchsorted(cumulative_mass, quantiles)]

        # A Kronecker sequence has a far lower discrepancy than random draws. Its steps are
        # irrational, because no 4 k + 2 is a square. Each draw has an antithetic partner.
        steps = np.sqrt(4 * np.argsort(class_order) + 2)
        noise = ndtri(np.outer(steps, np.arange(1, pair_count + 1)) % 1)
        self._noise = np.hstack([noise, -noise])
        self._is_true_class = np.tile(np.arange(class_count)[:, None] == true_classes, 2)
        self._log_odds = np.tile(np.log(np.maximum(probabilities[rows].T, 1e-30)), 2)

    def simulate(self, brier_fraction: float) -> tuple[Array, Array]:
        """Return probabilities with this fraction of the Brier score, and their class mass.

        Both arrays have the shape (draws, classes).
        """
        scores, weights = self._compute_posterior(*self._find_evidence(brier_fraction))
        return scores.T, (scores * weights).T

    def _find_evidence(self, brier_fraction: float) -> tuple[float, float]:
        """Return the strength and the noise rate that leave this fraction of the Brier score."""
        from scipy.optimize import brentq

        if not brier_fraction < 1:
            return 0.0, self._noise_rate
        requested_score = brier_fraction * self._compute_brier_score(0.0)
        max_strength = PARAMETERS.max_evidence_strength

        def compute_excess(strength: float) -> float:
            return self._compute_brier_score(strength) - requested_score

        if compute_excess(max_strength) >= 0:  # the floor itself must be lower
            null_loss = max(1 - float(self._priors @ self._priors), requested_score, 1e-100)
            return max_strength, min(1 - (1 - requested_score / null_loss) ** 0.5, self._noise_rate)
        tolerance = PARAMETERS.evidence_strength_tolerance
        return float(brentq(compute_excess, 0, max_strength, xtol=tolerance)), self._noise_rate

    def _compute_posterior(self, strength: float, noise_rate: float) -> tuple[Array, Array]:
        """Return probabilities of shape (classes, draws), and the draws' importance weights."""
        log_odds = self._log_odds + strength * (self._noise + strength * self._is_true_class)
        scores = np.exp(log_odds - log_odds.max(axis=0))
        scores /= scores.sum(axis=0)
        weights = 1 / (scores / self._priors[:, None]).sum(axis=0)
        scores += noise_rate * (self._priors[:, None] - scores)
        return scores, weights / weights.sum()

    def _compute_brier_score(self, strength: float) -> float:
        scores, weights = self._compute_posterior(strength, self._noise_rate)
        return float((scores * (1 - scores)).sum(axis=0) @ weights)
