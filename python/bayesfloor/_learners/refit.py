"""The selected learners fitted to all the rows, under the weights from cross-fitting."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._learners.crossfit import CrossFit
from bayesfloor._learners.features import ViewEncoder
from bayesfloor._learners.learner import FittedLearner
from bayesfloor._learners.response import Response
from bayesfloor._learners.stacking import StackingModel, bound_scores
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._runtime.threads import limit_blas_threads


@dataclass(frozen=True, slots=True, eq=False)
class FittedStack:
    """One model for new rows. Each member comes with the name of the view that it reads."""

    encoder: ViewEncoder
    members: list[tuple[str, FittedLearner]]
    stacking_model: StackingModel
    response: Response

    @classmethod
    def fit(cls, cross_fit: CrossFit, data: Dataset) -> Self:
        """Fit to `data`: the rows of `cross_fit`, in the encoding that new rows will get."""
        response, selected = cross_fit.response, cross_fit.selected
        train = cross_fit.prioritise_rare_classes(np.arange(data.row_count))
        with cross_fit.create_pool() as pool:
            encoder, views = pool.call(cross_fit.prepare_views, data)
            if any(member.learner.view == "paired" for member in selected):
                views = views._replace(paired=np.column_stack([views.scaled, cross_fit.residuals]))
            fits = [partial(member.fit, views, response, train) for member in selected]
            # The caller's estimators come first, and run on this thread.
            external_count = sum(member.is_external for member in selected)
            models = [*(fit() for fit in fits[:external_count]), *pool.run(fits[external_count:])]
        members = [(each.learner.view, model) for each, model in zip(selected, models, strict=True)]
        return cls(encoder, members, cross_fit.stacking_model, response)

    def predict(self, table: EncodedTable, original: Any, context: ExecutionContext) -> Array:
        """Return predictions like those of `CrossFit`. `original` is the view of that name."""
        response, rows = self.response, np.arange(len(table.values))
        with limit_blas_threads():
            views = self.encoder.transform(table, context)._replace(original=original)
            score_sets = [
                scores
                for view, model in self.members
                for scores in model.predict_scores(getattr(views, view), rows)
            ]
            stacked = self.stacking_model.predict(bound_scores(score_sets, response), response)
        return response.export_predictions(stacked)
