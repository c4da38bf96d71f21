"""Out-of-fold predictions, and weighted means of their losses."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.variance import compute_design_effect


class MeanEstimate(NamedTuple):
    """A mean over rows, with its standard error."""

    value: float
    standard_error: float


@dataclass(frozen=True, slots=True)
class OutOfFoldPredictions:
    """Out-of-fold predictions, with the targets that they predict.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        The indices of the caller's rows that were predicted. Duplicates are absent, as are rows
        that subsampling omitted.
    predictions : ndarray of shape (n, classes), or (n,) for regression
    targets : ndarray of shape (n,)
        Class codes, or the values of a regression target.
    weights : ndarray of shape (n,)
        They sum to 1, and those of each class sum to its prior.
    clusters : ndarray of shape (n,), or None
        Each row's group or range of time blocks; None for independent rows.
    """

    rows: Array
    predictions: Array
    targets: Array
    weights: Array
    clusters: Array | None

    @property
    def squared_errors(self) -> Array:
        """Each row's Brier score, summed over the classes, or its squared residual."""
        if self.predictions.ndim == 1:
            return np.asarray(np.square(self.predictions - self.targets))
        squared_norms = np.einsum("ij,ij->i", self.predictions, self.predictions)
        return np.asarray(1 - 2 * self._true_class_probabilities + squared_norms)

    @property
    def errors(self) -> Array:
        """Each row's probability of misclassification, with ties broken at random."""
        maxima = self.predictions.max(axis=1)
        tie_counts = np.count_nonzero(self.predictions == maxima[:, None], axis=1)
        return np.asarray(1 - (self._true_class_probabilities == maxima) / tie_counts)

    def restrict_to(self, subset: Self) -> Self:
        """Return `subset` with its predictions replaced by these predictions of the same rows."""
        indices = np.searchsorted(self.rows, subset.rows)
        return replace(subset, predictions=self.predictions[indices])

    def estimate_mean(self, values: Array) -> MeanEstimate:
        """Return the weighted mean of one value per row, with a cluster-robust standard error."""
        influence = self.compute_influence(values)
        variance = float(influence @ influence) * compute_design_effect(influence, self.clusters)
        return MeanEstimate(float(self.weights @ values), math.sqrt(variance))

    def compute_influence(self, values: Array) -> Array:
        """Return each row's term in the error of the weighted mean of `values`."""
        return np.asarray(self.weights * (values - self.weights @ values))

    def compute_design_effect(self, *variables: Array, min_variance: float = 0.0) -> float:
        """Return the largest design effect among the weighted means of `variables`."""
        if self.clusters is None:
            return 1.0
        influences = map(self.compute_influence, variables)
        effects = (compute_design_effect(each, self.clusters, min_variance) for each in influences)
        return max(effects, default=1.0)

    def compute_effective_sample_size(self, *variables: Array) -> float:
        """Return Kish's effective sample size, divided by the design effect of `variables`."""
        return 1 / float(self.weights @ self.weights) / self.compute_design_effect(*variables)

    @property
    def _true_class_probabilities(self) -> Array:
        return np.asarray(self.predictions[np.arange(len(self.targets)), self.targets])
