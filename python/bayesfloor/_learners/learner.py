"""The interface between a base learner and the code that selects, runs and stacks it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._runtime.arrays import Array, split_into_blocks

type Model = Callable[[Any], list[Array]]
"""Maps rows to one or more score sets of shape (outputs, rows). Stacking weights each set.

It must be picklable, since `Study.fit_model` returns it.
"""

type FitFunction = Callable[[Any, Any, Sequence[int]], Iterator[Model]]
"""Maps training rows, their `Response` and increasing budget levels to a model for each level.

Every class of the response has a row. The function must be deterministic, picklable, and safe to
run on several threads at once.
"""


class FittedLearner(NamedTuple):
    """A model, and the classes that it was fitted to if those were not all."""

    model: Model
    seen_classes: Array | None
    output_count: int
    score_range: tuple[float, float] | None

    def predict_scores(self, features: Any, rows: Array) -> list[Array]:
        """Score in blocks of bounded size. A class absent from training gets the lowest score."""
        seen_classes, output_count = self.seen_classes, self.output_count
        width = max(min(features.shape[1], 512), output_count) // 8 + 1
        parts = [self.model(features[rows[block]]) for block in split_into_blocks(len(rows), width)]
        seen_scores = np.concatenate(parts, axis=2, dtype=np.float32)
        if self.score_range is not None:
            seen_scores.clip(*self.score_range, out=seen_scores)
        if seen_classes is None:
            return list(seen_scores)
        scores = np.repeat(seen_scores.min(axis=1, keepdims=True), output_count, axis=1)
        scores[:, seen_classes] = seen_scores
        if seen_classes[0] == seen_classes[-1]:
            scores[:, seen_classes[0]] += PARAMETERS.max_margin
        return list(scores)


class Learner(NamedTuple):
    """A fit function, its input and its budgets."""

    name: str
    fit: FitFunction
    view: str
    """The field of `FeatureViews` that it reads."""
    row_budgets: Sequence[int]
    """The maximum number of training rows at each budget level. Its length is the level count."""
    relative_cost: float = 1.0
    """Its fitting time relative to boosting, which scales the gain that is required of it."""
    min_budget_level: float = 0.0
    """The level that it is run to while no learner has detected any signal."""
    is_budget_limited: bool = False
    """Whether its steps or landmarks limit it as much as its rows do, and so shrink with them."""
    cost_growth: float | None = None
    """If given, its cost grows by this factor at each level, and its budget grows for as long as
    its loss decreases in proportion, whatever the other learners reach."""
    extrapolates: bool = False
    """Whether its numeric predictions may leave the target's range. Others are clipped to it, since
    one row with an outlying feature could otherwise dominate their error."""

    def get_cost(self, level: int) -> float:
        """Return the relative cost at a budget level."""
        return float(self.relative_cost * (self.cost_growth or 1) ** level)

    def fit_models(
        self, features: Any, response: Response, train: Array, levels: Sequence[int]
    ) -> Iterator[FittedLearner]:
        """Fit on the rows `train` of its view, `features`. Yield a model for each level."""
        train = train[: self.row_budgets[levels[-1]]]
        train_response, seen_classes = response[train], None
        if isinstance(train_response, ClassResponse) and not train_response.counts.all():
            seen_classes, codes = np.unique(train_response.values, return_inverse=True)
            train_response = ClassResponse(codes, len(seen_classes))
            if len(seen_classes) == 1:  # a fit needs two classes, so this one is duplicated
                train_response = ClassResponse(np.r_[codes, codes + 1], 2)
                seen_classes, train = seen_classes.repeat(2), np.r_[train, train]
        score_range = None
        if not (self.extrapolates or isinstance(response, ClassResponse)):
            score_range = float(response.values.min()), float(response.values.max())
        for model in self.fit(features[train], train_response, levels):
            yield FittedLearner(model, seen_classes, response.output_count, score_range)
