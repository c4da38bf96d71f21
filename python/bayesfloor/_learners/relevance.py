"""A univariate test of each column's association with the response, for screening wide tables."""

import numpy as np

from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._runtime.arrays import Array


def compute_relevance(train: Array, response: Response) -> Array:
    """Return each column's chi-squared statistic for an effect on its location or its spread."""
    if isinstance(response, ClassResponse):
        normalisers = np.maximum(response.counts, 1)
    else:
        normalisers = np.square(response.centred).sum(axis=1) + 1e-9
    centred = train - train.mean(axis=0)
    deviations = np.abs(centred)
    deviations -= deviations.mean(axis=0)
    statistics = np.zeros(train.shape[1])
    for values in (centred, deviations):
        variances = np.einsum("ij,ij->j", values, values) / len(values)
        statistics += 1 / normalisers @ np.square(response.centred @ values) / (variances + 1e-9)
    return statistics


def rank_columns(train: Array, response: Response) -> Array:
    """Return the column indices in order of decreasing relevance."""
    return np.argsort(-compute_relevance(train, response), kind="stable")
