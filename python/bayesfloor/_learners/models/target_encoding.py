"""The target's smoothed mean in each category, for columns with too many for one-hot encoding.

scikit-learn's `TargetEncoder` gives the same means, and takes at least 10 times as long.

References
----------
Micci-Barreca (2001), "A preprocessing scheme for high-cardinality categorical attributes in
classification and prediction problems", SIGKDD Explorations 3.
"""

from functools import partial

import numpy as np

from bayesfloor._learners.learner import Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._runtime.arrays import Array


def fit_target_encoding(train: Array, response: Response) -> Model:
    """Fit each column of category codes. Their scores are summed, as if they were independent."""
    tables = [_compute_category_scores(codes, response) for codes in train.T]
    return partial(_predict_scores, tables)


def _predict_scores(tables: list[Array], test: Array) -> list[Array]:
    column_scores = [
        table.take(codes, axis=2, mode="clip") for table, codes in zip(tables, test.T, strict=True)
    ]
    return list(np.sum(column_scores, axis=0))


def _compute_category_scores(codes: Array, response: Response) -> Array:
    """Return scores of shape (sets, outputs, categories). The last category is any unseen one."""
    sizes = np.bincount(codes, minlength=codes.max() + 2)
    sums = np.array([np.bincount(codes, output, len(sizes)) for output in response.centred])
    means = sums / (sizes + np.reshape(PARAMETERS.target_encoding_prior_rows, (-1, 1, 1)))
    if isinstance(response, ClassResponse):
        means = np.log(np.maximum(1 + means / response.class_priors[:, None], 1e-9))
    return np.asarray(means, np.float32)
