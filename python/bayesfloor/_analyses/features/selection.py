"""The result of `select_features`: the selected columns, and bounds on the error at each step."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._analyses.features.forward import ForwardSearch
from bayesfloor._analyses.features.parameters import PARAMETERS
from bayesfloor._dataset.columns import Column, ColumnKind
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._encoding.column_fitting import ColumnFitOptions, encode_columns
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.risk_bounds import bound_error_rate, bound_squared_error
from bayesfloor._model.risk_estimates import RiskEstimates
from bayesfloor._results.features import FeaturesResult
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.checks import check_integer


def compute_feature_selection(
    cache: ModelCache, raw_table: RawTable, min_features: int = 0, max_features: int | None = None
) -> FeaturesResult:
    """Select columns under the conservative assumption about dependence."""
    min_features = check_integer("min_features", min_features, minimum=0)
    if max_features is not None:
        max_features = check_integer("max_features", max_features, minimum=max(min_features, 1))
    analysis = cache.analyse_sensitivity()
    data = analysis.conservative
    if any(column.kind is ColumnKind.SPARSE for column in data.table.columns):
        # The encoded table has only a low-rank projection of a wide sparse matrix.
        table = _encode_dense_columns(raw_table, cache.data.target.strata, data.table.columns)
        data = replace(data, table=table)
    data = drop_duplicates(data)
    columns = [column for column in data.table.columns if column.used]
    search = ForwardSearch(data, [np.r_[column.span] for column in columns], cache.context)
    selected = search.select_columns(min_features, max_features)

    metric: Literal["error", "rmse"]
    if isinstance(data.target, ClassificationTarget):
        metric, baseline = "error", data.target.null_error
    else:
        metric, baseline = "rmse", math.sqrt(data.target.null_loss)
    steps = np.zeros((4, len(selected)))
    for index in range(len(selected)):
        risk = search.validation.estimate_risk(selected[: index + 1])
        steps[:, index] = *_bound_error(risk, baseline), risk.graph_divergence.divergence
    estimate, lower, upper, divergence = steps
    return FeaturesResult(
        features=tuple(columns[index].name for index in selected),
        estimate=estimate,
        lower=lower,
        upper=upper,
        baseline=baseline,
        metric=metric,
        divergence=divergence,
        doubts=list_doubts(analysis),
        columns=data.table.columns,
    )


def _encode_dense_columns(
    raw_table: RawTable, strata: Array, encoded: tuple[Column, ...]
) -> EncodedTable:
    """Encode each column of the sparse matrix separately, beside the table's other columns."""
    raw_columns = raw_table.get_dense_columns()
    left_out = {column.name: column.left_out for column in encoded if column.left_out}
    kept = {column.name for column in encoded if column.used}
    non_features = set(raw_table.get_columns()) - kept - left_out.keys()
    parts = {name: [values] for name, values in raw_columns.items() if name not in non_features}
    return encode_columns(parts, ColumnFitOptions([len(strata)], strata, kept, left_out))


def _bound_error(risk: RiskEstimates, baseline: float) -> list[float]:
    """Return the estimate, lower bound and upper bound of the lowest error rate or RMSE."""
    if risk.class_count:
        bounds = bound_error_rate(risk)
        errors = [bounds.estimate, bounds.lower, bounds.upper]
    else:
        bounds = bound_squared_error(risk, PARAMETERS.confidence)
        losses = bounds.estimate, bounds.low, bounds.upper
        errors = [baseline * math.sqrt(loss / risk.null_loss) for loss in losses]
    return [min(error, baseline) for error in errors]
