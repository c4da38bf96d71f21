"""Any learner, fitted to the logarithm of a skewed numeric target.

Where errors grow with the target, as with prices, the logarithm gives every row its due weight, and
makes multiplicative effects additive.

References
----------
Duan (1983), "Smearing estimate: a nonparametric retransformation method", Journal of the American
Statistical Association 78.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._learners.learner import FitFunction, Model
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import NumericResponse, Response
from bayesfloor._runtime.arrays import Array

MAX_SAMPLED_ROWS = 4000


class LogTransform(NamedTuple):
    """Maps a value to ``log(sign * value - origin)``."""

    sign: float
    origin: float


def find_log_transform(response: Response) -> LogTransform | None:
    """Return the transform that leaves the least skewness, if a numeric target has much."""
    if not isinstance(response, NumericResponse):
        return None
    sample = response.values[:MAX_SAMPLED_ROWS].astype(float)
    if abs(skewness := _compute_skewness(sample)) < PARAMETERS.min_skewness:
        return None
    sign = float(np.sign(skewness))
    minimum = float((sign * response.values).min())
    origins = [minimum - offset for offset in PARAMETERS.log_offsets]
    # The plain logarithm, unless float32 cannot tell the smallest value from 0.
    zero = -sign * response.scaling.mean / response.scaling.scale
    if zero < minimum - 1e-6 * abs(zero):
        origins.append(zero)
    best = min(origins, key=lambda origin: abs(_compute_skewness(np.log(sign * sample - origin))))
    return LogTransform(sign, float(best))


def fit_transformed(
    transform: LogTransform, fit: FitFunction, train: Any, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield the models of `fit`, with their predictions rescaled to match the target's mean."""
    shifted = transform.sign * response.values.astype(float) - transform.origin
    logs = np.log(shifted)
    mean, scale = float(logs.mean()), float(logs.std()) or 1.0
    limits = float(logs.min()), float(logs.max()) + PARAMETERS.max_log_extrapolation * scale
    sample = slice(MAX_SAMPLED_ROWS)
    for model in fit(train, NumericResponse(((logs - mean) / scale).astype(np.float32)), levels):
        exponentiate = partial(_predict_shifted, model, mean, scale, limits)
        fitted = np.minimum(exponentiate(train[sample]), shifted.max())
        factors = shifted[sample].mean() / fitted.mean(axis=2, keepdims=True)
        yield partial(_predict_scores, exponentiate, factors, transform)


def _predict_shifted(
    model: Model, mean: float, scale: float, limits: tuple[float, float], test: Any
) -> Array:
    return np.asarray(np.exp(np.clip(mean + scale * np.array(model(test)), *limits)))


def _predict_scores(
    exponentiate: partial[Array], factors: Array, transform: LogTransform, test: Any
) -> list[Array]:
    return list(transform.sign * (factors * exponentiate(test) + transform.origin))


def _compute_skewness(values: Array) -> float:
    centred = values - values.mean()
    return float(np.mean(centred**3) / (np.mean(centred**2) ** 1.5 + 1e-30))
