"""The effect of the last doubling of the training rows."""

from typing import NamedTuple

import numpy as np

from bayesfloor._stats.predictions import MeanEstimate, OutOfFoldPredictions


class Trend(NamedTuple):
    """The squared error with all the training rows, and the effect of their last doubling."""

    loss: float
    prediction_change: float
    loss_decrease: MeanEstimate


def measure_trend(full_size: OutOfFoldPredictions, half_size: OutOfFoldPredictions) -> Trend:
    """Compare predictions from all the training rows with those from half, on the same rows."""
    paired = full_size.restrict_to(half_size)
    changes = np.square(paired.predictions - half_size.predictions).reshape(len(paired.rows), -1)
    return Trend(
        loss=full_size.estimate_mean(full_size.squared_errors).value,
        prediction_change=half_size.estimate_mean(changes.sum(axis=1)).value,
        loss_decrease=half_size.estimate_mean(half_size.squared_errors - paired.squared_errors),
    )
