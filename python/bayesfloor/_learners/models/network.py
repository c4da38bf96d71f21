"""A neural network with one hidden layer, trained by Adam.

It finds high-order interactions with no low-order effect, such as a parity. Its ReLU units have an
L1 penalty, which suits such functions; its tanh units are dense, which suits smooth ones.

scikit-learn's `MLPClassifier` takes twice as long, has neither the mixture of units nor the
penalty, and catches `KeyboardInterrupt`.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bayesfloor._learners.learner import Model
from bayesfloor._learners.models.adam import AveragedAdam
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import NumericResponse, Response
from bayesfloor._runtime.arrays import Array, split_into_blocks

TANH_UNITS = slice(PARAMETERS.network_tanh_units)
RELU_UNITS = slice(PARAMETERS.network_tanh_units, None)


def fit_network(train: Array, response: Response, levels: Sequence[int]) -> Iterator[Model]:
    """Yield the network after twice the steps at each level, averaged over the latest steps."""
    rng, design = np.random.default_rng(0), _append_intercept(train)
    input_count = design.shape[1]
    unit_count = PARAMETERS.network_tanh_units + PARAMETERS.network_relu_units
    # Both layers are views of one array, so that one Adam update covers them.
    weights = np.zeros((unit_count, input_count + response.output_count), np.float32)
    input_weights, output_weights = np.hsplit(weights, [input_count])
    input_weights[:] = rng.normal(size=input_weights.shape) / np.sqrt(input_count)
    output_weights[:] = rng.normal(size=output_weights.shape) / unit_count

    rate_factor = min(1, (PARAMETERS.network_full_rate_inputs / input_count) ** 0.5)
    learning_rate = PARAMETERS.network_learning_rate * rate_factor
    soft_threshold = learning_rate * np.full_like(weights, PARAMETERS.network_l1_penalty)
    soft_threshold[TANH_UNITS, :input_count] = 0
    optimiser = AveragedAdam(weights, learning_rate, PARAMETERS.network_weight_decay)
    for level in levels:
        while optimiser.step_count < PARAMETERS.network_base_steps << level:
            rows = rng.integers(len(design), size=min(PARAMETERS.network_batch_size, len(design)))
            gradient = _compute_gradient(input_weights, output_weights, design, response, rows)
            optimiser.apply_gradient(gradient)
            weights -= np.clip(weights, -soft_threshold, soft_threshold)
            optimiser.update_average()
        layers = [layer.copy() for layer in np.hsplit(optimiser.average, [input_count])]
        yield partial(_predict_scores, *layers)


def _compute_gradient(
    input_weights: Array, output_weights: Array, design: Array, response: Response, rows: Array
) -> Array:
    """Return the gradient of the log loss or Huber loss on `rows`, for both layers side by side."""
    batch = design[rows]
    activations = _compute_activations(input_weights, batch)
    errors = response.predict_centred(output_weights.T @ activations) - response.centred[:, rows]
    if isinstance(response, NumericResponse):
        limit = PARAMETERS.network_huber_threshold * np.abs(errors).mean()
        errors = np.clip(errors, -limit, limit)
    hidden_errors = output_weights @ errors
    hidden_errors[TANH_UNITS] *= 1 - np.square(activations[TANH_UNITS])
    hidden_errors[RELU_UNITS] *= activations[RELU_UNITS] > 0
    return np.hstack([hidden_errors @ batch, activations @ errors.T])


def _predict_scores(input_weights: Array, output_weights: Array, test: Array) -> list[Array]:
    parts = [
        output_weights.T @ _compute_activations(input_weights, _append_intercept(test[block]))
        for block in split_into_blocks(len(test), len(input_weights))
    ]
    return [np.hstack(parts)]


def _compute_activations(input_weights: Array, design: Array) -> Array:
    activations: Array = input_weights @ design.T
    np.tanh(activations[TANH_UNITS], out=activations[TANH_UNITS])
    np.maximum(activations[RELU_UNITS], 0, out=activations[RELU_UNITS])
    return activations


def _append_intercept(values: Array) -> Array:
    return np.hstack([values, np.ones((len(values), 1), values.dtype)])
