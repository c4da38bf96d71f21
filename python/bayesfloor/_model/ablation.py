"""A model fitted again without some columns, on the same rows and folds."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._encoding.row_encoder import RowEncoder
from bayesfloor._model.fitting import FittedModel, fit_model


def refit_without_columns(
    model: FittedModel, names: Set[Name], raw_table: RawTable, sentence_encoder: Any
) -> FittedModel | None:
    """Return the fit without `names`, or None if no column would remain."""
    assert model.ensemble is not None
    table, learners = model.data.table, model.options.learners
    others = tuple(column for column in table.columns if column.name not in names)
    dates = {name: values for name, values in table.dates.items() if name not in names}
    if not any(column.used for column in others):
        if not dates:
            return None
        # The learners need one feature, and a date that was left out is the only candidate.
        others = tuple(replace(each, left_out=None) for each in others if each.name in dates)
    # Text columns share their projection, so the others must be encoded again.
    remaining = replace(table, columns=others, dates=dates)
    _, table = RowEncoder.fit(raw_table, remaining, sentence_encoder)
    rows = model.data.distinct_rows[model.ensemble.canonical.rows]
    if learners.selection is not None:
        permutation = np.arange(model.data.row_count)
        permutation[rows] = np.roll(rows, 1)  # those rows are shuffled
        frame = learners.selection.permute(learners.frame, names, permutation)
        learners = replace(learners, frame=frame)
    data, options = replace(model.data, table=table), replace(model.options, learners=learners)
    ensemble = model.ensemble.refit_on_table(take_rows(data, rows).table, learners, options.context)
    return replace(fit_model(data, options, ensemble), ensemble=ensemble)
