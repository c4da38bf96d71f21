"""Linear and quadratic discriminant analysis, with shrinkage, for classes of any size.

scikit-learn's discriminants have the same loss, and take 1.4 to 8 times as long.

References
----------
Chen, Wiesel, Eldar and Hero (2010), "Shrinkage algorithms for MMSE covariance estimation", IEEE
Transactions on Signal Processing 58.
"""

from functools import partial

import numpy as np
from scipy import sparse

from bayesfloor._learners.learner import Model
from bayesfloor._learners.models.linear import predict_linear
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse
from bayesfloor._runtime.arrays import Array


def fit_lda(train: Array, response: ClassResponse) -> Model:
    """Fit a Gaussian to each class, with one shared covariance."""
    means, priors = _compute_class_means(train, response), response.class_priors
    within = _compute_covariance(train - means.astype(train.dtype)[response.values])
    # Shrinkage towards the identity would mask a column with little within-class variance, so the
    # covariance is shrunk in units that are smaller for such a column.
    between = priors @ np.square(means - priors @ means)
    within_fraction = within.diagonal() / (within.diagonal() + between + 1e-9) + 1 / len(train)
    column_scales = np.sqrt(
        np.minimum(within_fraction / PARAMETERS.separating_variance_fraction, 1)
    )
    scales = np.outer(column_scales, column_scales)
    covariance = _shrink_covariance(within / scales, len(train)) * scales
    coefficients = np.linalg.solve(covariance, means.T).T
    intercepts = -0.5 * np.sum(means * coefficients, axis=1, keepdims=True)
    coefficients, intercepts = coefficients.astype(train.dtype), intercepts.astype(train.dtype)
    return partial(predict_linear, coefficients, intercepts, None)


def fit_qda(train: Array, response: ClassResponse) -> Model:
    """Fit a Gaussian to each class, with its own covariance shrunk towards the pooled one."""
    means, column_count = _compute_class_means(train, response).astype(train.dtype), train.shape[1]
    covariances = [
        _compute_covariance(train[response.values == code] - mean)
        for code, mean in enumerate(means)
    ]
    pooled = _shrink_covariance(
        np.average(covariances, axis=0, weights=response.counts), len(train)
    )
    regularised = [
        (size * _shrink_covariance(covariance, size) + column_count * pooled)
        / (size + column_count)
        for covariance, size in zip(covariances, response.counts.tolist(), strict=True)
    ]
    factors = np.linalg.cholesky(regularised)
    whitenings = np.linalg.inv(factors).mT.astype(train.dtype)
    log_normalisers = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
    return partial(_predict_quadratic, means, whitenings, log_normalisers)


def _predict_quadratic(
    means: Array, whitenings: Array, log_normalisers: Array, test: Array
) -> list[Array]:
    whitened = ((test - mean) @ matrix for mean, matrix in zip(means, whitenings, strict=True))
    return [-0.5 * np.array([np.vecdot(rows, rows) for rows in whitened]) - log_normalisers]


def _compute_class_means(train: Array, response: ClassResponse) -> Array:
    row_count = len(train)
    indicators = (np.ones(row_count, train.dtype), response.values, np.arange(row_count + 1))
    sums = sparse.csc_array(indicators, (response.output_count, row_count)) @ train
    return np.asarray(sums / response.counts[:, None])


def _compute_covariance(residuals: Array) -> Array:
    residuals = residuals.astype(float)
    return np.asarray(residuals.T @ residuals / len(residuals))


def _shrink_covariance(covariance: Array, row_count: int) -> Array:
    """Shrink towards a multiple of the identity, by oracle approximating shrinkage."""
    dimension = len(covariance)
    mean_variance = covariance.trace() / dimension
    mean_square = np.vdot(covariance, covariance) / dimension**2
    numerator = mean_square + mean_variance**2
    denominator = (row_count + 1) * (mean_square - mean_variance**2 / dimension)
    shrinkage = numerator / denominator if denominator > numerator else 1.0
    diagonal = (shrinkage * mean_variance + 1e-6) * np.eye(dimension)
    return np.asarray((1 - shrinkage) * covariance + diagonal)
