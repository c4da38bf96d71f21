"""What some columns add to the others: the difference between two ceilings, paired by row."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesfloor._analyses.ceiling import get_min_precision, get_pos_label
from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._analyses.parameters import PARAMETERS
from bayesfloor._dataset.columns import Column, LeftOutReason, Name, list_text_columns
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._encoding.roles import list_names
from bayesfloor._formatting.values import format_list
from bayesfloor._metrics.base import Metric
from bayesfloor._metrics.paired import compute_paired_margins
from bayesfloor._model.ablation import refit_without_columns
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.fitting import FittedModel
from bayesfloor._model.metric_bounds import bound_metric
from bayesfloor._results.base import Interval
from bayesfloor._results.feature_value import FeatureValueResult
from bayesfloor._stats.intervals import compute_critical_value

_UNINFORMATIVE = LeftOutReason.CONSTANT, LeftOutReason.EMPTY


def compute_feature_value(
    cache: ModelCache,
    raw_table: RawTable,
    sentence_encoder: Any,
    columns: Any,
    metric: Metric,
    confidence_level: float,
) -> FeatureValueResult:
    """Compare the fit under the conservative assumption with one that lacks `columns`."""
    names = list(dict.fromkeys(raw_table.find_column(x, "columns") for x in list_names(columns)))
    _select_features(cache.data.table.columns, names)  # fails before any fit
    analysis, (model, *_) = cache.fit_models_with_learners()
    evaluated = _select_features(model.data.table.columns, names)
    reduced = refit_without_columns(model, set(names), raw_table, sentence_encoder)

    z_score, out_of_fold = compute_critical_value(confidence_level), model.out_of_fold
    full = metric.evaluate(out_of_fold, z_score)
    if reduced is None:
        without = metric.evaluate_baseline(out_of_fold, z_score)
    else:
        without = metric.evaluate(reduced.out_of_fold, z_score)
    excess, excess_without = (
        0.0 if each is None else _estimate_excess_risk(metric, each, confidence_level)
        for each in (model, reduced)
    )
    parameter_cost = _compute_parameter_cost(model, evaluated)
    margins = compute_paired_margins(without, full, out_of_fold)
    low, gain, high = _allow_for_excess_risks(
        without.loss - full.loss, *margins, excess, excess_without, parameter_cost
    )
    if list_text_columns(evaluated):  # a language model may extract any amount from it
        high = without.upper

    def convert_gain(decrease: float) -> float:
        """Return a decrease of the loss without the columns as a difference in the metric."""
        start = max(without.loss, decrease)
        return abs(metric.convert_loss(start - max(decrease, 0.0)) - metric.convert_loss(start))

    return FeatureValueResult(
        features=tuple(names),
        metric=metric.name,
        estimate=convert_gain(gain),
        interval=Interval(convert_gain(low), convert_gain(high)),
        score=metric.convert_loss(full.loss),
        score_without=metric.convert_loss(without.loss),
        pos_label=get_pos_label(metric, cache.data.target),
        precision=get_min_precision(metric),
        confidence_level=confidence_level,
        doubts=list_doubts(analysis),
        columns=model.data.table.columns,
    )


def _select_features(columns: Sequence[Column], names: Sequence[Name]) -> list[Column]:
    """Return the columns called `names`, which must all be read by the learners, or constant."""
    if not names:
        raise ValueError("columns is empty; name one or more features of X.")
    by_name = {column.name: column for column in columns}
    for name in names:
        column = by_name.get(name)
        if column is None or not (
            column.used or column.calendar or column.left_out in _UNINFORMATIVE
        ):
            cause = "is the label" if column is None else f"is {column.treatment}"
            fix = "keep it first" if column and column.is_auto_excluded else "name features only"
            raise ValueError(f"{format_list([name])} cannot be evaluated, as it {cause}; {fix}.")
    return [by_name[name] for name in names]


def _estimate_excess_risk(metric: Metric, model: FittedModel, confidence_level: float) -> float:
    bounds = bound_metric(metric, model, confidence_level)
    return bounds.reached.loss - bounds.estimate


def _compute_parameter_cost(model: FittedModel, evaluated: Sequence[Column]) -> float:
    """Return the squared error of estimating an effect for each level or feature of the columns.

    It is relative to the excess risk. An effect of that size may leave no trace in the gain.
    """
    count = sum(max(each.levels, each.span.stop - each.span.start) for each in evaluated)
    loss = model.out_of_fold.estimate_mean(model.out_of_fold.squared_errors).value
    return float(loss * count / len(model.out_of_fold.rows) / (model.risk.excess_risk.median or 1))


def _allow_for_excess_risks(
    gain: float,
    lower_margin: float,
    upper_margin: float,
    excess: float,
    excess_without: float,
    parameter_cost: float,
) -> tuple[float, float, float]:
    """Return the limits and the estimate of the gain between two ceilings, from that of two fits.

    Columns whose effect is only partly learned raise the excess risk, and those that merely restate
    others lower it. Either change is noisy, so it counts only in proportion to the gain.
    """
    max_ratio, observed = PARAMETERS.max_excess_ratio, max(gain, 0.0)
    max_unlearned = PARAMETERS.max_unlearned_ratio * max(gain + upper_margin / 2, 0.0)
    max_unlearned += parameter_cost * excess
    unlearned = np.clip(max_ratio * excess - excess_without, 0, max_unlearned)
    restated = np.clip(math.sqrt(max_ratio) * excess_without - excess, 0, observed)
    estimate = observed + float(np.clip(excess - excess_without, 0, observed))
    high = observed + math.hypot(upper_margin, unlearned)
    return gain - math.hypot(lower_margin, restated), estimate, max(high, estimate)
