"""The mean of several fits that differ only in their seeds."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayesfloor._learners.learner import FitFunction, Model
from bayesfloor._learners.response import Response
from bayesfloor._runtime.arrays import Array


def fit_bagged(
    fits: Sequence[FitFunction], train: Any, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield, for each level, the mean of the score sets of `fits`."""
    for models in zip(*(fit(train, response, levels) for fit in fits), strict=True):
        yield partial(_predict_scores, models)


def _predict_scores(models: Sequence[Model], test: Any) -> list[Array]:
    return list(np.mean([model(test) for model in models], axis=0))
