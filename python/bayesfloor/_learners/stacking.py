"""Stacking of the learners' scores into calibrated predictions.

A numeric prediction is a weighted sum of the scores. For classes that sum gives the log-odds, and a
fitted fraction of the labels is modelled as random, so that label noise does not flatten a sharp
decision boundary.

The weights are non-negative: on pure noise, out-of-fold scores are negatively correlated with the
labels, and a negative weight would turn that into signal.

References
----------
Wolpert (1992), "Stacked generalization", Neural Networks 5.
Breiman (1996), "Stacked regressions", Machine Learning 24.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import NumericResponse, Response, compute_probabilities
from bayesfloor._runtime.arrays import Array

MAX_ITERATIONS = 25
# Keeps the sums of squares of numeric scores within the precision of the solver.
MAX_Z_SCORE = 1e4


def bound_scores(score_sets: list[Array], response: Response) -> Array:
    """Return finite, bounded scores of shape (sets, outputs, rows): the input of stacking."""
    scores = np.nan_to_num(np.array(score_sets, np.float32), copy=False)
    if isinstance(response, NumericResponse):
        return np.asarray(scores.clip(-MAX_Z_SCORE, MAX_Z_SCORE))
    scores -= scores.max(axis=1, keepdims=True)
    return np.asarray(PARAMETERS.max_margin * np.tanh(scores / PARAMETERS.max_margin))


@dataclass(frozen=True, slots=True)
class StackingModel:
    """Coefficients, with the second-order expansion of the penalised loss around them, in nats.

    The coefficients are a weight for each score set, an intercept for the first output, and the
    fraction of random labels, which regression ignores.
    """

    coefficients: Array
    loss: float
    gradient: Array
    information: Array

    def predict(self, scores: Array, full_response: Response) -> Array:
        """Return z-scores, or class probabilities under the priors of `full_response`."""
        combined = _combine_scores(self.coefficients, scores)
        if isinstance(full_response, NumericResponse):
            return combined
        noise_rate, priors = np.float32(self.coefficients[-1]), full_response.class_priors
        probabilities = compute_probabilities(combined, priors)
        return np.asarray((1 - noise_rate) * probabilities + noise_rate * priors[:, None])

    def estimate_loss_without(self, is_dropped: Array) -> float:
        """Approximate the minimum loss when the score sets in the mask have weight 0."""
        return self.loss - _compute_newton_step(self, np.flatnonzero(is_dropped))[1]


def fit_stacking(
    scores: Array,
    response: Response,
    full_response: Response,
    initial: StackingModel | None = None,
) -> StackingModel:
    """Fit by damped Fisher scoring, with a standard normal prior on each coefficient.

    `response` has the rows of `scores`, and `full_response` gives the table's class priors.
    """
    weights = np.full(len(scores), PARAMETERS.initial_weight_sum / len(scores))
    default = np.r_[weights, 0.0, PARAMETERS.initial_noise_rate]
    coefficients = default if initial is None else initial.coefficients
    model = _expand_loss(coefficients, scores, response, full_response)
    # Small weights and a high noise rate are nearly confounded, so the noise rate starts damped.
    damping = np.zeros(len(default))
    damping[-1] = model.information[-1, -1] if initial is None else 0.0
    tolerance = PARAMETERS.stacking_tolerance
    for _ in range(MAX_ITERATIONS):
        step, predicted_gain = _compute_newton_step(model, damping=damping)
        if predicted_gain < tolerance and _compute_newton_step(model)[1] < tolerance:
            break
        candidate = _expand_loss(model.coefficients + step, scores, response, full_response)
        if candidate.loss < model.loss:
            model, damping = candidate, damping / 8
        else:
            damping = 4 * damping + 0.05 * model.information.diagonal()
    return model


def _combine_scores(coefficients: Array, scores: Array) -> Array:
    weights = coefficients[: len(scores)].astype(np.float32)
    combined = (weights @ scores.reshape(len(scores), -1)).reshape(scores.shape[1:])
    combined[0] += coefficients[-2]
    return np.asarray(combined)


def _expand_loss(
    coefficients: Array, scores: Array, response: Response, full_response: Response
) -> StackingModel:
    """Return the model at `coefficients`, with the prior added to the loss and its derivatives."""
    coefficients = np.r_[coefficients[:-1], min(coefficients[-1], PARAMETERS.max_noise_rate)]
    combined = _combine_scores(coefficients, scores)
    if isinstance(full_response, NumericResponse):
        loss, gradient, information = _expand_gaussian_loss(
            combined, scores, response.values, full_response.scaling.limits
        )
    else:
        loss, gradient, information = _expand_log_loss(
            combined, scores, response.values, full_response.class_priors, coefficients[-1]
        )
    return StackingModel(
        coefficients,
        loss + coefficients @ coefficients / 2,
        gradient + coefficients,
        information + np.eye(len(coefficients)),
    )


def _expand_log_loss(
    combined: Array, scores: Array, codes: Array, class_priors: Array, noise_rate: float
) -> tuple[float, Array, Array]:
    """Return the log loss, its gradient and the Fisher information."""
    rows = np.arange(len(codes))
    probabilities = compute_probabilities(combined, class_priors)
    # The derivative of each probability with respect to each coefficient.
    jacobian = np.empty((len(scores) + 2, *probabilities.shape), np.float32)
    jacobian[:-2] = scores - np.einsum("sor,or->sr", scores, probabilities)[:, None]
    jacobian[-2] = -probabilities[0]
    jacobian[-2, 0] += 1
    jacobian[-1] = class_priors[:, None] - probabilities
    probabilities *= 1 - noise_rate
    jacobian[:-1] *= probabilities
    probabilities += np.float32(noise_rate + 0.1 / len(rows)) * class_priors[:, None]
    likelihoods = probabilities[codes, rows]
    gradient = -jacobian[:, codes, rows] @ (1 / likelihoods)
    jacobian /= np.sqrt(probabilities)
    flat = jacobian.reshape(len(jacobian), -1)
    return -float(np.log(likelihoods).sum(dtype=float)), gradient, (flat @ flat.T).astype(float)


def _expand_gaussian_loss(
    combined: Array, scores: Array, values: Array, limits: tuple[float, float]
) -> tuple[float, Array, Array]:
    """Return the Gaussian loss with its variance profiled out, its gradient and the information.

    A value at one of the `limits` is censored, so a prediction beyond it has no error.
    """
    is_counted = (combined[0].clip(*limits) != values) | (combined[0] == values)
    residuals = (combined[0] - values).astype(float) * is_counted
    jacobian = np.vstack([scores[:, 0], np.ones_like(residuals), np.zeros_like(residuals)])
    jacobian *= is_counted
    variance = residuals @ residuals / len(residuals) + 1e-10
    loss = len(residuals) / 2 * float(np.log(variance))
    return loss, jacobian @ residuals / variance, jacobian @ jacobian.T / variance


def _compute_newton_step(
    model: StackingModel, zeroed: Array | None = None, damping: Array | float = 0.0
) -> tuple[Array, float]:
    """Return the best step within the lower bounds, and the gain that the expansion predicts.

    The coefficients at the indices `zeroed` are moved to 0.
    """
    # Start from the lower bounds, so that the remainder is a non-negative least-squares problem.
    step = -model.coefficients
    step[-2] = -PARAMETERS.max_margin
    is_free = np.ones(len(step), bool)
    if zeroed is not None:
        is_free[zeroed] = False
    # Rounding in float32 can leave the information short of positive definite.
    information = model.information + np.diag(1e-5 * model.information.diagonal() + damping)
    factor = np.linalg.cholesky(information)
    right_side = -np.linalg.solve(factor, model.gradient) - factor.T @ step
    step[is_free] += nnls(factor.T[:, is_free], right_side, maxiter=100 * len(step))[0]
    return step, -float(model.gradient @ step + step @ information @ step / 2)
