"""The target as the learners read it, with one interface for classification and regression.

Scores have the shape (outputs, rows), and 0 is the null prediction. For classes they are
log-likelihood ratios, which are valid for any class priors. For a numeric target they are z-scores.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from bayesfloor._dataset.target import RegressionTarget, Target, compute_null_loss
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

# The floor on a log-likelihood ratio, which keeps its exponential above 0 in float32.
MIN_LOG_RATIO = -60

type ScoreConverter = Callable[[Array], Array]
"""Maps a least-squares fit of a response's `centred` to scores."""


class ClassResponse:
    """Class codes in ``range(output_count)``. A class may have no rows."""

    def __init__(self, codes: Array, output_count: int) -> None:
        self.values, self.output_count = codes, output_count
        self.counts = np.bincount(codes, minlength=output_count)
        self.class_priors = (self.counts / len(codes)).astype(np.float32)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.values[rows], self.output_count)

    @cached_property
    def centred(self) -> Array:
        """The class indicators minus their means, of shape (outputs, rows)."""
        indicators = np.arange(self.output_count)[:, None] == self.values
        return np.asarray(indicators - self.class_priors[:, None])

    @property
    def variance(self) -> float:
        """The largest variance of a class indicator."""
        return float(np.max(self.class_priors * (1 - self.class_priors)))

    @property
    def null_loss(self) -> float:
        """The Brier score of predicting the class priors."""
        return compute_null_loss(self.class_priors)

    def predict_centred(self, scores: Array) -> Array:
        """Return the expectation of `centred`: the class probabilities minus the priors."""
        return compute_probabilities(scores, self.class_priors) - self.class_priors[:, None]

    def compute_log_loss(self, scores: Array) -> tuple[float, Array]:
        """Return the summed log loss, and its gradient with respect to `scores`."""
        true_class = self.values, np.arange(len(self.values))
        gradient = compute_probabilities(scores, self.class_priors)
        loss = -np.log(gradient[true_class] + np.finfo(np.float32).tiny).sum(dtype=float)
        gradient[true_class] -= 1
        return float(loss), gradient

    def get_score_converter(self) -> ScoreConverter:
        """Return the conversion of a least-squares fit, whose probabilities can leave [0, 1]."""
        return partial(_convert_fit_to_log_ratios, self.class_priors[:, None])

    def compute_residuals(self, probabilities: Array) -> Array:
        """Return each row's residual for the indicator of the class with the largest error."""
        errors = 1 - probabilities[self.values, np.arange(len(self.values))]
        worst_class = np.argmax(np.bincount(self.values, errors))
        return np.asarray((self.values == worst_class) - probabilities[worst_class])

    def export_predictions(self, probabilities: Array) -> Array:
        """Return normalised float64 probabilities of shape (rows, classes)."""
        totals = probabilities.sum(axis=0, dtype=float)[:, None]
        return np.asarray(probabilities.T / totals, order="C")

    def convert_predictions_to_scores(self, predictions: Array) -> Array:
        """Convert probabilities of shape (rows, classes)."""
        return np.asarray(np.log(predictions / self.class_priors + 1e-9).T)


class TargetScaling(NamedTuple):
    """How a whole table's target was standardised, and the z-scores at which it was winsorised."""

    mean: float = 0.0
    scale: float = 1.0
    limits: tuple[float, float] = (-np.inf, np.inf)
    is_non_negative: bool = False


_IDENTITY = TargetScaling()


class NumericResponse:
    """A numeric target, standardised over the whole table."""

    output_count, variance = 1, 1.0

    def __init__(self, values: Array, scaling: TargetScaling = _IDENTITY) -> None:
        self.values, self.centred, self.scaling = values, values[None], scaling

    @classmethod
    def standardise(cls, values: Array) -> Self:
        """Standardise `values`, after winsorising the outliers that would dominate every fit."""
        low, high = np.quantile(values, PARAMETERS.winsorising_quantiles)
        margin = float(PARAMETERS.winsorising_margin * (high - low)) or np.inf
        limits = np.array([low - margin, high + margin])
        values = np.clip(values, *limits)
        mean, scale = float(values.mean()), float(values.std()) or 1.0
        min_z, max_z = ((limits - mean) / scale).astype(np.float32).tolist()
        scaling = TargetScaling(mean, scale, (min_z, max_z), bool(values.min() >= 0))
        return cls(((values - mean) / scale).astype(np.float32), scaling)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.values[rows], self.scaling)

    @property
    def null_loss(self) -> float:
        """The variance of the whole table's target, in its own units."""
        return self.scaling.scale**2

    def predict_centred(self, scores: Array) -> Array:
        """Return the expectation of `centred`: the scores, winsorised as the values are."""
        return np.asarray(scores.clip(*self.scaling.limits))

    def get_score_converter(self) -> ScoreConverter:
        """Return the identity, since a least-squares fit is already a score."""
        return np.asarray

    def compute_residuals(self, predictions: Array) -> Array:
        """Return each row's standardised residual."""
        return np.asarray(self.values - self.predict_centred(predictions[0]))

    def export_predictions(self, predictions: Array) -> Array:
        """Return float64 predictions of shape (rows,), in the target's units."""
        mean, scale, _, is_non_negative = self.scaling
        values = mean + scale * predictions[0].astype(float)
        return np.asarray(values.clip(0) if is_non_negative else values)

    def convert_predictions_to_scores(self, predictions: Array) -> Array:
        """Convert predictions of shape (rows,) in the target's units."""
        return np.asarray((predictions[None] - self.scaling.mean) / self.scaling.scale)


type Response = ClassResponse | NumericResponse


def make_response(target: Target) -> Response:
    """Convert a dataset's target."""
    if isinstance(target, RegressionTarget):
        return NumericResponse.standardise(target.values)
    return ClassResponse(target.codes.astype(np.intp), target.output_count)


def compute_normalised_mse(centred_predictions: Array, observed: Response) -> float:
    """Return the squared error, divided by that of the null model."""
    null_error = np.square(observed.centred).sum() + 1e-9
    return float(np.square(centred_predictions - observed.centred).sum() / null_error)


def _convert_fit_to_log_ratios(priors: Array, fitted: Array) -> Array:
    width = PARAMETERS.softplus_scale * np.clip(np.sqrt(priors), 1e-3, 0.5)

    def apply_softplus(probabilities: Array) -> Array:
        return np.asarray(np.log1p(np.exp(np.clip(probabilities / width, -30, 80))))

    return np.asarray(np.log(apply_softplus(fitted + priors) / apply_softplus(priors)))


def compute_probabilities(scores: Array, class_priors: Array) -> Array:
    """Return the posterior class probabilities, in the shape of `scores`."""
    probabilities: Array = np.exp(np.maximum(scores - scores.max(axis=0), MIN_LOG_RATIO))
    probabilities *= class_priors[:, None]
    probabilities /= probabilities.sum(axis=0)
    return probabilities
