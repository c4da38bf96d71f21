"""A divergence estimate and its uncertainty, common to all methods."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesfloor._estimation.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array, clip
from bayesfloor._stats.intervals import compute_critical_value, compute_wilson_limit


@dataclass(slots=True)
class ValidationLoss:
    """The losses of a classifier on held-out rows: scalars, or arrays over pairs of classes."""

    error: Any
    brier: Any
    effective_sample_size: Any


@dataclass(slots=True)
class DivergenceEstimate:
    """A divergence D, which implies a cross-edge rate of (1 - D) (1 - sum of squared priors).

    Its variance is ``row_variance * D * (1 - D) + pair_variance``: the first term from the sampling
    of rows, the second from the noise in their neighbours' labels. For regression, D is the highest
    achievable R², and the losses in `vote_loss` are fractions of the variance. The first three
    fields are scalars, or arrays over pairs of classes.
    """

    unclipped: Any
    row_variance: Any
    pair_variance: Any
    ranks: Array = field(default_factory=lambda: np.empty(0, np.int64))
    weights: Array = field(default_factory=lambda: np.empty(0))
    """Empty for the default method, which is not a weighted sum of its base estimates."""
    base_estimates: Array = field(default_factory=lambda: np.empty(0))
    vote_loss: ValidationLoss | None = None
    """The leave-one-out losses of the best nearest-neighbour vote; None for a classical method."""
    design_effect: float = 1.0
    """The number of rows equivalent to one independent row. The variances already include it."""

    @property
    def divergence(self) -> Any:
        """The estimate, clipped to [0, 1]."""
        return clip(self.unclipped, 0.0, 1.0)

    @property
    def standard_error(self) -> Any:
        """The standard error at D shrunk slightly towards 1/2, so it is positive at 0 and at 1."""
        shrunk = (self.divergence + self.row_variance / 2) / (1 + self.row_variance)
        variance = self.row_variance * shrunk * (1 - shrunk) + self.pair_variance
        return clip(variance**0.5, 0.0, 0.5)

    @property
    def lower_confidence_bound(self) -> float:
        """The estimate minus its noise, so that selection among spaces does not favour variance."""
        margin = PARAMETERS.selection_z * self.standard_error
        return float(self.divergence - margin - math.sqrt(self.pair_variance))

    def compute_interval(self, confidence_level: float) -> tuple[float, float]:
        """Return the Wilson interval for a scalar estimate, extended upwards to allow for bias."""
        divergence, z = self.divergence, compute_critical_value(confidence_level)
        variances = self.row_variance, self.pair_variance
        precision_ratio = PARAMETERS.bias_reference_variance / self.row_variance
        bias_z = precision_ratio**PARAMETERS.bias_growth_exponent
        # The bias is a fraction of the divergence, and so vanishes at 0.
        bias_z *= min(divergence / (PARAMETERS.bias_onset_z * self.standard_error), 1.0)
        return (
            compute_wilson_limit(divergence, -z, *variances),
            compute_wilson_limit(divergence, z + bias_z, *variances),
        )
