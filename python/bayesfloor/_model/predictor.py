"""The model that backs "reachable", from the caller's raw rows to predictions."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._encoding.row_encoder import RowEncoder
from bayesfloor._learners.models.external import OriginalRows
from bayesfloor._learners.refit import FittedStack
from bayesfloor._model.fitting import FittedModel
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext


@dataclass(frozen=True, slots=True, eq=False)
class Predictor:
    """An encoder and a stack of learners.

    Attributes
    ----------
    encoder : RowEncoder
    selection : ColumnSelection or None
        The columns that the caller's estimators read, if there are any.
    stack : FittedStack
    context : ExecutionContext
    classes : ndarray or None
        In the caller's order. None for a numeric target, like the next two.
    class_positions : ndarray or None
        The stack's output for each class.
    class_weights : ndarray or None
        Each class's prior, over its frequency in the rows that were fitted.
    """

    encoder: RowEncoder
    selection: Any
    stack: FittedStack
    context: ExecutionContext
    classes: Array | None = None
    class_positions: Array | None = None
    class_weights: Array | None = None

    @classmethod
    def fit(cls, model: FittedModel, raw_table: RawTable, sentence_encoder: Any) -> Self:
        """Refit the ensemble of `model` on all the rows that it read."""
        ensemble = model.ensemble
        assert ensemble is not None
        encoder, table = RowEncoder.fit(raw_table, model.data.table, sentence_encoder)
        canonical, target = ensemble.canonical, model.distinct.target
        rows = model.data.distinct_rows[canonical.rows]
        table = take_rows(replace(model.data, table=table), rows).table
        stack = FittedStack.fit(ensemble.cross_fit, replace(canonical.data, table=table))
        context = replace(model.options.context.without_progress(), client=None)
        predictor = cls(encoder, model.options.learners.selection, stack, context)
        if not isinstance(target, ClassificationTarget):
            return predictor
        return replace(
            predictor,
            classes=target.class_array,
            class_positions=np.argsort(canonical.classes),
            class_weights=target.class_priors / ensemble.stratum_sizes,
        )

    def predict(self, X: Any) -> Array:
        """Return class probabilities of shape (rows, classes), or values of shape (rows,)."""
        table, original = self.encoder.transform(X), None
        if self.selection is not None:
            original = OriginalRows(self.selection.transform(X), np.arange(len(table.values)))
        predictions = self.stack.predict(table, original, self.context)
        if self.classes is None:
            return predictions
        weighted = predictions[:, self.class_positions] * self.class_weights
        return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))
