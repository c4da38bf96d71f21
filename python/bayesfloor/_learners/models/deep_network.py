"""A multilayer perceptron on periodic embeddings of the numbers, for the thorough preset.

A plain network is slow to learn a function that varies sharply with one column, which is where
trees beat it. Learned cosines of each number remove that weakness. The first layer is preceded by a
learned scale for each input, which acts as a soft selection of columns.

References
----------
Gorishniy, Rubachev and Babenko (2022), "On embeddings for numerical features in tabular deep
learning", NeurIPS.
Holzmüller, Grinsztajn and Steinwart (2024), "Better by default: strong pre-tuned MLPs and boosted
trees on tabular data", NeurIPS.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from bayesfloor._learners.learner import Model
from bayesfloor._learners.models.adam import AveragedAdam
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import Response
from bayesfloor._runtime.arrays import Array, split_into_blocks

MAX_EMBEDDED_COLUMNS = 64
MAX_QUANTILE_ROWS = 2000


class _Quantiles(NamedTuple):
    """The columns with more than two values, and each one's knots of value and normal score.

    A skewed column's normal score is close to its logarithm, which makes a ratio linear.
    """

    columns: Array
    knots: list[tuple[Array, Array]]

    @classmethod
    def fit(cls, train: Array) -> Self:
        distinct = [np.unique(column, return_counts=True) for column in train[:MAX_QUANTILE_ROWS].T]
        sizes = np.array([len(values) for values, _ in distinct])
        columns = np.argsort(-sizes, kind="stable")[: min(MAX_EMBEDDED_COLUMNS, sum(sizes > 2))]
        knots = [
            (values, ndtri((np.cumsum(counts) - counts / 2) / counts.sum()))
            for values, counts in map(distinct.__getitem__, columns)
        ]
        return cls(columns, knots)

    def append_normal_scores(self, rows: Array) -> Array:
        pairs = zip(self.columns, self.knots, strict=True)
        scores = [np.interp(rows[:, column], *knots) for column, knots in pairs]
        return np.column_stack([rows, *scores]).astype(np.float32)


class _Network:
    """Named views of one flat array, so that one optimiser step updates them all."""

    def __init__(self, flat: Array, shapes: list[tuple[int, ...]], embedded: Array) -> None:
        self.flat, self.shapes, self.embedded = flat, shapes, embedded
        parts = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
        views = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
        self.frequencies, self.phases, self.projections, self.scales, *layers = views
        self.weights, self.biases = layers[::2], layers[1::2]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Network, (self.flat, self.shapes, self.embedded)

    def with_values(self, flat: Array) -> _Network:
        return _Network(flat, self.shapes, self.embedded)

    def run_forward(self, inputs: Array) -> tuple[Array, Array, Array, list[Array]]:
        """Return the angles, their cosines, the unscaled inputs and every layer's activations."""
        angles = self.frequencies * inputs[self.embedded, None] + self.phases
        cosines = np.cos(angles)
        unscaled = np.vstack([inputs, (self.projections @ cosines).reshape(-1, inputs.shape[1])])
        activations = [unscaled * self.scales]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            activations.append(outputs := weights @ activations[-1])
            outputs += biases
            if weights is not self.weights[-1]:
                np.maximum(outputs, 0, out=outputs)
        return angles, cosines, unscaled, activations

    def backpropagate(self, inputs: Array, response: Response, rows: Array, into: _Network) -> None:
        """Write the gradient of the log loss or squared error on `rows` to `into`."""
        angles, cosines, unscaled, activations = self.run_forward(inputs)
        errors = response.predict_centred(activations.pop()) - response.centred[:, rows]
        for layer in reversed(range(len(self.weights))):
            np.matmul(errors, activations[layer].T, out=into.weights[layer])
            errors.sum(axis=1, keepdims=True, out=into.biases[layer])
            errors = self.weights[layer].T @ errors
            if layer:
                errors *= activations[layer] > 0
        into.scales[:, 0] = np.vecdot(errors, unscaled)
        errors = (errors * self.scales)[len(inputs) :].reshape(
            *self.projections.shape[:2], len(rows)
        )
        np.matmul(errors, cosines.mT, out=into.projections)
        errors = -(self.projections.mT @ errors) * np.sin(angles)
        np.matmul(errors, inputs[self.embedded, :, None], out=into.frequencies)
        errors.sum(axis=2, keepdims=True, out=into.phases)


def fit_deep_network(
    seed: int, train: Array, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield the averaged network after more epochs at each level.

    The score sets are those of the previous level and of this one.
    """
    rng = np.random.default_rng(seed)
    quantiles = _Quantiles.fit(train)
    train = quantiles.append_normal_scores(train)
    network = _initialise(train.shape[1], quantiles.columns, response.output_count, rng)
    gradient, rates, decays = (network.with_values(np.zeros_like(network.flat)) for _ in range(3))
    rates.flat[:] = PARAMETERS.deep_learning_rates[seed % len(PARAMETERS.deep_learning_rates)]
    for each in (rates.scales, rates.frequencies, rates.phases, rates.projections):
        each *= PARAMETERS.deep_input_rate_factor
    for weights in decays.weights:
        weights[:] = PARAMETERS.deep_weight_decay
    optimiser, snapshots = AveragedAdam(network.flat, rates.flat, decays.flat), []
    batch_size = PARAMETERS.network_batch_size
    base_steps = PARAMETERS.deep_base_steps * (len(train) / PARAMETERS.reference_rows) ** 0.75
    for level in range(levels[-1] + 1):
        while optimiser.step_count < base_steps * PARAMETERS.deep_step_growth**level:
            rows = rng.integers(len(train), size=batch_size)
            network.backpropagate(np.ascontiguousarray(train[rows].T), response, rows, gradient)
            optimiser.apply_gradient(gradient.flat)
            optimiser.update_average()
        snapshots.append(network.with_values(optimiser.average.copy()))
        if level in levels:
            yield partial(
                _predict_scores, quantiles, [snapshots[max(level - 1, 0)], snapshots[level]]
            )


def _initialise(
    input_count: int, embedded: Array, output_count: int, rng: np.random.Generator
) -> _Network:
    count, frequency_count = len(embedded), PARAMETERS.deep_frequency_count
    size, hidden = PARAMETERS.deep_embedding_size, [PARAMETERS.deep_width] * PARAMETERS.deep_depth
    widths = [input_count + count * size, *hidden, output_count]
    shapes: list[tuple[int, ...]] = [(count, frequency_count, 1)] * 2
    shapes += [(count, size, frequency_count), (widths[0], 1)]
    for inputs, outputs in pairwise(widths):
        shapes += [(outputs, inputs), (outputs, 1)]
    network = _Network(np.zeros(sum(map(np.prod, shapes)), np.float32), shapes, embedded)
    network.frequencies[:] = np.geomspace(*PARAMETERS.deep_frequency_range, frequency_count)[
        :, None
    ]
    network.phases[:] = rng.uniform(-np.pi, np.pi, network.phases.shape)
    network.projections[:] = rng.normal(size=network.projections.shape) / frequency_count
    network.scales[:] = 1
    for weights in network.weights[:-1]:
        weights[:] = rng.normal(size=weights.shape) / np.sqrt(weights.shape[1])
    return network


def _predict_scores(quantiles: _Quantiles, networks: list[_Network], test: Array) -> list[Array]:
    test = quantiles.append_normal_scores(test)
    blocks = split_into_blocks(len(test), networks[0].frequencies.size + PARAMETERS.deep_width)
    return [
        np.hstack([network.run_forward(test[block].T)[-1][-1] for block in blocks])
        for network in networks
    ]
