"""Naive Bayes, with each column's likelihood ratios estimated by kernel smoothing of a histogram.

It is the efficient model for conditionally independent columns of any distribution, where the
other learners add variance by fitting interactions that do not exist.

scikit-learn's `CategoricalNB` on bins has a 6% to 16% higher loss, in 8 to 11 times the time.
"""

from functools import partial

import numpy as np
from scipy.special import ndtri

from bayesfloor._learners.learner import Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse
from bayesfloor._runtime.arrays import Array


def fit_naive_bayes(train: Array, response: ClassResponse) -> Model:
    """Fit the sum of the columns' log-likelihood ratios. The columns must be standardised."""
    class_count = response.output_count
    shape = train.shape[1], PARAMETERS.naive_bayes_bin_count, class_count
    flat_indices = _assign_bins(train) * class_count + response.values[:, None]
    counts = np.bincount(flat_indices.ravel(), minlength=np.prod(shape)).reshape(shape)
    log_ratios = _estimate_log_ratios(counts.astype(np.float32), response.class_priors)
    table = log_ratios.reshape(-1, class_count).T.copy()
    return partial(_predict_scores, table)


def _predict_scores(table: Array, test: Array) -> list[Array]:
    return [table.take(_assign_bins(test).T, axis=1).sum(axis=1)]


def _assign_bins(values: Array) -> Array:
    """Return each value's bin, numbered consecutively across the columns."""
    bin_count = PARAMETERS.naive_bayes_bin_count
    positions = values * (bin_count / PARAMETERS.naive_bayes_range) + bin_count / 2
    bins = np.clip(positions, 0, bin_count - 1).astype(np.intp)
    bins += bin_count * np.arange(values.shape[1])
    return np.asarray(bins)


def _estimate_log_ratios(counts: Array, class_priors: Array) -> Array:
    """Return log-likelihood ratios in the shape of `counts`: (columns, bins, classes).

    Each column's are shrunk by the fraction of its chi-squared that is expected under the null.
    """
    sizes = counts.sum(axis=2, keepdims=True)
    row_count = float(sizes[0].sum())
    normal_scores = ndtri((np.cumsum(sizes, axis=1) - sizes / 2 + 0.5) / (row_count + 1))
    positions = normal_scores * (row_count**0.2 / PARAMETERS.naive_bayes_bandwidth)
    weights = np.exp(-0.5 * np.minimum(np.square(positions - positions.mT), 50))
    smoothed_sizes = weights @ sizes + 1
    ratios = (weights @ counts + class_priors) / smoothed_sizes / class_priors
    chi_squared = sizes.mT @ np.square(ratios - 1) @ class_priors[:, None]
    effective_bins = sizes.mT @ (weights**2 @ sizes / smoothed_sizes**2)
    degrees_of_freedom = (len(class_priors) - 1) * np.maximum(effective_bins - 1, 0)
    shrinkage = np.maximum(1 - degrees_of_freedom / (chi_squared + 1e-9), 0)
    return np.asarray(shrinkage * np.log(ratios))
