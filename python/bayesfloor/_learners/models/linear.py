"""Logistic and ridge regression.

Logistic regression beats a linear discriminant where the boundary is sharp, and where the signal
lies in the difference of two nearly collinear columns.

scikit-learn's have the same loss. Its ridge takes 2 to 17 times as long. Its logistic regression is
faster at 100 columns and slower at 10, and replaces the process's warning filters.
"""

from functools import partial

import numpy as np
from scipy.optimize import minimize

from bayesfloor._learners.learner import Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse, Response, ScoreConverter
from bayesfloor._runtime.arrays import Array

MAX_EVALUATIONS = 25


def fit_logistic(train: Array, response: ClassResponse) -> Model:
    """Fit multinomial logistic regression on whitened columns, where L-BFGS needs few steps."""
    mean, eigenvalues, eigenvectors = _decompose_scatter(train)
    # A smaller variance than this constant is the rounding error of float32.
    whitening = (eigenvectors / np.sqrt(eigenvalues / len(train) + 1e-10)).astype(train.dtype)
    design = np.vstack([whitening.T @ (train - mean).T, np.ones(len(train), train.dtype)])
    penalty = PARAMETERS.logistic_penalty

    def compute_objective(flat: Array) -> tuple[float, Array]:
        scores = flat.reshape(response.output_count, -1).astype(train.dtype) @ design
        loss, score_gradient = response.compute_log_loss(scores)
        gradient = (score_gradient @ design.T).ravel() + penalty * flat
        return loss + penalty / 2 * float(flat @ flat), gradient

    initial = np.zeros(response.output_count * len(design))
    options = {"maxfun": MAX_EVALUATIONS, "ftol": PARAMETERS.logistic_tolerance}
    solution = minimize(compute_objective, initial, method="L-BFGS-B", jac=True, options=options)
    weights = solution.x.reshape(response.output_count, -1).astype(train.dtype)
    coefficients, intercepts = weights[:, :-1] @ whitening.T, weights[:, -1:]
    return partial(predict_linear, coefficients, intercepts, mean)


def predict_linear(
    coefficients: Array, intercepts: Array, mean: Array | None, test: Array
) -> list[Array]:
    """Return one score set that is linear in the columns, centred at `mean` if there is one."""
    return [coefficients @ (test if mean is None else test - mean).T + intercepts]


def fit_ridge(train: Array, response: Response) -> Model:
    """Fit ridge regression, with a score set for each penalty from one eigendecomposition."""
    mean, eigenvalues, eigenvectors = _decompose_scatter(train)
    moments = response.centred @ (train - mean).astype(float) @ eigenvectors
    path = [
        (moments / (eigenvalues + penalty) @ eigenvectors.T).astype(train.dtype)
        for penalty in PARAMETERS.ridge_penalties
    ]
    intercepts = response.centred.mean(axis=1, keepdims=True)
    return partial(_predict_ridge, path, intercepts, mean, response.get_score_converter())


def _predict_ridge(
    path: list[Array], intercepts: Array, mean: Array, convert: ScoreConverter, test: Array
) -> list[Array]:
    return [convert(*predict_linear(each, intercepts, mean, test)) for each in path]


def _decompose_scatter(train: Array) -> tuple[Array, Array, Array]:
    """Return the column means, and the eigenvalues and eigenvectors of the scatter matrix."""
    mean = train.mean(axis=0)
    centred = (train - mean).astype(float)
    eigenvalues, eigenvectors = np.linalg.eigh(centred.T @ centred)
    return mean, np.abs(eigenvalues), eigenvectors
