"""Kernel ridge regression with a Laplace kernel, in a metric learned from the fit's gradients.

The metric expands the directions along which the fit varies, as in a recursive feature machine.
That finds curved boundaries among many noise columns, even after a rotation. The kernel is
approximated on a subset of the rows, the landmarks.

scikit-learn's `Nystroem` takes 3 times as long. Its L1 kernel is better on an axis-aligned
boundary, but has up to 4 times the loss after a rotation.

References
----------
Radhakrishnan, Beaglehole, Pandit and Belkin (2024), "Mechanism for feature learning in neural
networks and backpropagation-free machine learning models", Science 383.
Williams and Seeger (2001), "Using the Nyström method to speed up kernel machines", NIPS 13.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bayesfloor._learners.learner import Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import Response, ScoreConverter
from bayesfloor._runtime.arrays import Array, split_into_blocks

MAX_METRIC_ROWS = 2000


def fit_kernel_ridge(train: Array, response: Response, levels: Sequence[int]) -> Iterator[Model]:
    """Yield models with twice the landmarks at each level, and a score set for each penalty."""
    transform = _learn_metric(train[:MAX_METRIC_ROWS], response[:MAX_METRIC_ROWS])
    for level in levels:
        row_budget = compute_row_budget(level, response.output_count)
        landmark_count = row_budget // PARAMETERS.kernel_rows_per_landmark
        yield _fit_model(train[:row_budget], response[:row_budget], transform, landmark_count)


def compute_row_budget(level: int, output_count: int) -> int:
    """Return the maximum number of training rows at a budget level."""
    landmark_count = max(PARAMETERS.kernel_base_landmarks << level, 4 * output_count)
    return landmark_count * PARAMETERS.kernel_rows_per_landmark


def _fit_model(train: Array, response: Response, transform: Array, landmark_count: int) -> Model:
    points, penalties = train @ transform, PARAMETERS.kernel_penalties
    basis = _LaplaceBasis(points[:landmark_count])
    coefficients = np.hstack(basis.solve_ridge(points, response, penalties))
    return partial(_predict_scores, basis, transform, coefficients, response.get_score_converter())


def _predict_scores(
    basis: _LaplaceBasis,
    transform: Array,
    coefficients: Array,
    convert: ScoreConverter,
    test: Array,
) -> list[Array]:
    fitted = np.hstack(
        [
            coefficients.T @ basis.compute_features(test[block] @ transform).T
            for block in split_into_blocks(len(test), len(coefficients))
        ]
    )
    return list(map(convert, np.vsplit(fitted, len(PARAMETERS.kernel_penalties))))


class _LaplaceBasis:
    """Laplace kernel functions centred on the landmarks."""

    def __init__(self, landmarks: Array) -> None:
        self.centre = landmarks.mean(axis=0)
        rms_distance = np.sqrt(2 * landmarks.var(axis=0).sum())
        self.scale = 1 / (PARAMETERS.kernel_bandwidth * rms_distance) if rms_distance > 1e-6 else 1
        self.landmarks = self.standardise(landmarks)
        self.landmark_kernel = np.exp(-self.compute_distances(landmarks)).astype(float)
        self.feature_means = self.landmark_kernel.mean(axis=0).astype(landmarks.dtype)

    def standardise(self, points: Array) -> Array:
        return np.asarray((points - self.centre) * self.scale)

    def compute_distances(self, points: Array) -> Array:
        points = self.standardise(points)
        squared: Array = points @ (-2 * self.landmarks.T)
        squared += np.vecdot(points, points)[:, None]
        # The constant smooths the kernel's cusp, where float32 leaves only rounding error.
        squared += np.vecdot(self.landmarks, self.landmarks) + 1e-4
        return np.sqrt(np.abs(squared, out=squared), out=squared)

    def compute_features(self, points: Array) -> Array:
        features = self.compute_distances(points)
        np.exp(np.negative(features, out=features), out=features)
        features -= self.feature_means
        return features

    def solve_ridge(
        self, points: Array, response: Response, penalties: tuple[float, ...]
    ) -> list[Array]:
        """Return, for each penalty, the coefficients of the response on the kernel features."""
        size = len(self.landmarks)
        gram, moments = np.zeros((size, size)), np.zeros((size, response.output_count))
        for block in split_into_blocks(len(points), size):
            features = self.compute_features(points[block])
            gram += features.T @ features
            moments += (response.centred[:, block] @ features).T
        gram += np.finfo(points.dtype).eps * (np.trace(gram) + 1) * np.eye(size)
        return [
            np.linalg.solve(gram + penalty * self.landmark_kernel, moments).astype(points.dtype)
            for penalty in penalties
        ]


def _learn_metric(train: Array, response: Response) -> Array:
    """Return the linear transform after which Euclidean distance is the learned metric."""
    transform = np.eye(train.shape[1], dtype=train.dtype)
    for _ in range(PARAMETERS.kernel_metric_iterations):
        transform = _update_metric(train, response, transform)
    return transform


def _update_metric(train: Array, response: Response, transform: Array) -> Array:
    """Return a power of the average outer product of each row's gradient for its own class."""
    points = train @ transform
    basis = _LaplaceBasis(points[: PARAMETERS.kernel_base_landmarks])
    [coefficients] = basis.solve_ridge(points, response, PARAMETERS.kernel_penalties[:1])
    distances = basis.compute_distances(points)
    row_coefficients = coefficients.T[response.centred.argmax(axis=0)]
    weights = np.exp(-distances) / np.maximum(distances, 0.05) * row_coefficients
    weight_sums = weights.sum(axis=1, keepdims=True)
    gradients = (weights @ basis.landmarks - weight_sums * basis.standardise(points)) @ transform.T
    eigenvalues, eigenvectors = np.linalg.eigh((gradients.T @ gradients).astype(float))
    if eigenvalues[-1] <= 0:
        return transform
    scales = np.maximum(eigenvalues / eigenvalues[-1], 1e-6) ** PARAMETERS.kernel_metric_exponent
    return np.asarray((eigenvectors * scales) @ eigenvectors.T, dtype=train.dtype)
