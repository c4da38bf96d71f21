"""Detecting predictions from a model that was fitted to the very rows that it predicts."""

from dataclasses import replace

import numpy as np

from bayesfloor._analyses.parameters import PARAMETERS
from bayesfloor._model.fitting import FittedModel
from bayesfloor._model.metric_bounds import estimate_irreducible_fraction
from bayesfloor._runtime.arrays import Array


def is_in_sample(
    predictions: Array, model: FittedModel, stacked: FittedModel, confidence_level: float
) -> bool:
    """Return whether `predictions` carry more information on the labels than held-out ones could.

    Alone or in the `stacked` model, they must improve significantly on `model`. They must also
    improve by more than its excess risk allows, or make no error at all, or be underconfident: a
    model that has seen a label moves towards it, and the label lies further in that direction
    still. Under any true conditional mean, the label lies as often on either side.
    """
    own, z_score = model.out_of_fold, PARAMETERS.in_sample_z_score
    given = replace(own, predictions=predictions[own.rows])
    gain, gain_error = max(
        own.estimate_mean(own.squared_errors - each.squared_errors)
        for each in (given, stacked.out_of_fold)
    )
    if (min_gain := gain - z_score * gain_error) <= 0:
        return False
    reducible_fraction = 1 - estimate_irreducible_fraction(model, confidence_level).lower
    max_gain = own.estimate_mean(own.squared_errors).value * reducible_fraction
    steps = np.square(given.predictions - own.predictions).reshape(len(own.rows), -1).sum(axis=1)
    underconfidence, error = own.estimate_mean(own.squared_errors - given.squared_errors - steps)
    is_perfect = given.squared_errors.max() < 1e-9
    return bool(min_gain > max_gain or is_perfect or underconfidence > z_score * error)
