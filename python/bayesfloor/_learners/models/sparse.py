"""Ridge regression and a linear SVM on a sparse matrix, which is never made dense.

scikit-learn's `LinearSVC` has the same loss and is 1.2 to 2 times as fast, but it replaces the
process's warning filters, which is not thread-safe.

References
----------
Keerthi and DeCoste (2005), "A modified finite Newton method for fast solution of large scale linear
SVMs", Journal of Machine Learning Research 6.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from bayesfloor._learners.learner import Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse, Response, ScoreConverter
from bayesfloor._runtime.arrays import Array

MAX_CG_ITERATIONS = 20


def fit_sparse_linear(train: Any, response: Response, levels: Sequence[int]) -> Iterator[Model]:
    """Yield ridge regression at level 0, then two more Newton steps towards an SVM at each level.

    The SVM's squared hinge loss is the squared loss of the active rows: those inside the margin.
    """
    mean_squared_norm = float(np.square(train.data).sum(dtype=float)) / train.shape[0] or 1.0
    design = _append_intercept(train, mean_squared_norm)
    is_binary = response.output_count == 2
    outputs = response.centred[1:] if is_binary else response.centred
    relative_penalties = np.array(PARAMETERS.sparse_penalties, np.float32)
    penalties = np.repeat(mean_squared_norm * relative_penalties, len(outputs))
    targets = np.tile(outputs.T, len(relative_penalties))
    coefficients = np.zeros((design.shape[1], len(penalties)), np.float32)
    is_active, step_count = np.ones(targets.shape, np.float32), 0
    for level in levels:
        while step_count <= 2 * level:
            if step_count and isinstance(response, ClassResponse):
                is_active[:] = (targets - design @ coefficients) * targets > 0
            coefficients = _solve_ridge(design, targets, is_active, penalties, coefficients)
            step_count += 1
        convert = response.get_score_converter()
        yield partial(_predict_scores, coefficients, mean_squared_norm, convert, is_binary)


def _solve_ridge(
    design: Any, targets: Array, is_active: Array, penalties: Array, coefficients: Array
) -> Array:
    """Refine each column of `coefficients` by conjugate gradients with a Jacobi preconditioner."""
    diagonal = design.power(2).T @ is_active + penalties
    residual = design.T @ ((targets - design @ coefficients) * is_active) - penalties * coefficients
    direction, squared_norm = np.zeros_like(coefficients), np.ones_like(penalties)
    for _ in range(MAX_CG_ITERATIONS):
        preconditioned, previous_norm = residual / diagonal, squared_norm
        squared_norm = np.einsum("ij,ij->j", residual, preconditioned) + 1e-20
        direction = preconditioned + squared_norm / previous_norm * direction
        product = design.T @ (design @ direction * is_active) + penalties * direction
        step_size = squared_norm / (np.einsum("ij,ij->j", direction, product) + 1e-20)
        coefficients = coefficients + step_size * direction
        residual = residual - step_size * product
    return coefficients


def _predict_scores(
    coefficients: Array,
    mean_squared_norm: float,
    convert: ScoreConverter,
    is_binary: bool,
    test: Any,
) -> list[Array]:
    fitted = (_append_intercept(test, mean_squared_norm) @ coefficients).T
    fits = np.vsplit(fitted, len(PARAMETERS.sparse_penalties))
    if is_binary:
        fits = [np.vstack([-fit, fit]) for fit in fits]
    return list(map(convert, fits))


def _append_intercept(matrix: Any, mean_squared_norm: float) -> Any:
    constant = np.full((matrix.shape[0], 1), mean_squared_norm**0.5, np.float32)
    return sparse.hstack([matrix, sparse.csr_array(constant)], format="csr")
