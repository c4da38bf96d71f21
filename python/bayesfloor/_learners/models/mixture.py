"""Mixture discriminant analysis: each class is a few Gaussians, and all share one covariance.

Where classes have a few modes, it has far fewer parameters than a kernel or trees. The components
come from recursive bisection rather than from EM.

References
----------
Hastie and Tibshirani (1996), "Discriminant analysis by Gaussian mixtures", Journal of the Royal
Statistical Society B 58.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bayesfloor._learners.learner import Model
from bayesfloor._learners.models.discriminant import fit_lda
from bayesfloor._learners.response import MIN_LOG_RATIO, ClassResponse
from bayesfloor._runtime.arrays import Array


def fit_mixture(train: Array, response: ClassResponse, levels: Sequence[int]) -> Iterator[Model]:
    """Yield models in which each level bisects every component across its first principal axis."""
    components = response.values.copy()
    for level in range(levels[-1] + 1):
        components *= 2
        for component in np.unique(components):
            rows = np.flatnonzero(components == component)
            centred = train[rows] - train[rows].mean(axis=0)
            projections = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
            components[rows] += projections > 0
        if level in levels:
            nonempty, codes = np.unique(components, return_inverse=True)
            membership, classes = ClassResponse(codes, len(nonempty)), nonempty >> (level + 1)
            log_weights = np.log(membership.counts / response.counts[classes]).astype(np.float32)
            yield partial(_predict_scores, fit_lda(train, membership), log_weights, classes)


def _predict_scores(
    component_model: Model, log_weights: Array, component_classes: Array, test: Array
) -> list[Array]:
    [scores] = component_model(test)
    log_ratios = np.maximum(scores - scores.max(axis=0), MIN_LOG_RATIO)
    densities = np.exp(log_ratios + log_weights[:, None])
    class_starts = np.unique(component_classes, return_index=True)[1]
    return [np.log(np.add.reduceat(densities, class_starts))]
