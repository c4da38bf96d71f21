"""A model's predictions against the ceiling: overall, and in each segment."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesfloor._analyses.ceiling import get_min_precision, get_pos_label
from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._analyses.headroom.gap import Gap, measure_gap, shift_gap_to_score
from bayesfloor._analyses.headroom.in_sample import is_in_sample
from bayesfloor._analyses.headroom.predictions import ModelPredictions
from bayesfloor._analyses.headroom.segments import Segments
from bayesfloor._analyses.parameters import PARAMETERS
from bayesfloor._dataset.target import Target
from bayesfloor._metrics.base import Metric
from bayesfloor._metrics.rankings import RocAuc
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.fitting import FittedModel, refit_with_predictions
from bayesfloor._model.metric_bounds import (
    MetricBounds,
    bound_metric,
    bound_metric_on_rows,
    estimate_irreducible_fraction,
)
from bayesfloor._results.base import Interval
from bayesfloor._results.headroom import HeadroomResult, Segment
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.intervals import compute_critical_value
from bayesfloor._stats.predictions import OutOfFoldPredictions


def compute_headroom(
    cache: ModelCache,
    predictions: ModelPredictions,
    metric: Metric,
    segments: Segments | None,
    confidence_level: float,
) -> HeadroomResult:
    """Measure the gap under the conservative assumption. The interval spans all of them."""
    analysis, models = cache.fit_models_with_learners()
    target = cache.data.target
    all_rows = _pair_with_target(predictions.scores, target)
    conservative, *alternatives = (
        _Comparison.fit(model, predictions, all_rows, metric, confidence_level) for model in models
    )
    gap = conservative.measure_overall()
    # An assumption under which the predictions look in-sample says nothing of their gap.
    gaps = [gap, *(each.measure_overall() for each in alternatives if not each.is_in_sample)]
    return HeadroomResult(
        metric=metric.name,
        score=gap.score,
        ceiling=gap.ceiling,
        estimate=gap.estimate,
        interval=Interval(min(each.low for each in gaps), max(each.high for each in gaps)),
        fitted=conservative.is_in_sample,
        deduplicated_score=gap.paired_score,
        suggested_pos_label=_suggest_pos_label(predictions, all_rows, target),
        segments=() if segments is None else tuple(conservative.measure_segments(segments)),
        doubts=list_doubts(analysis),
        pos_label=get_pos_label(metric, target),
        precision=get_min_precision(metric),
        confidence_level=confidence_level,
        columns=analysis.conservative.table.columns,
    )


@dataclass(frozen=True, slots=True)
class _Comparison:
    """Predictions against one fitted model, whose stack they join unless they look in-sample."""

    model: FittedModel
    is_in_sample: bool
    predictions: ModelPredictions
    all_rows: OutOfFoldPredictions
    metric: Metric
    confidence_level: float

    @classmethod
    def fit(
        cls,
        model: FittedModel,
        predictions: ModelPredictions,
        all_rows: OutOfFoldPredictions,
        metric: Metric,
        confidence_level: float,
    ) -> Self:
        stacked = refit_with_predictions(model, predictions.values)
        in_sample = is_in_sample(predictions.values, model, stacked, confidence_level)
        model = model if in_sample else stacked
        return cls(model, in_sample, predictions, all_rows, metric, confidence_level)

    def measure_overall(self) -> Gap:
        bounds = bound_metric(self.metric, self.model, self.confidence_level)
        return self._measure(bounds, self.model.out_of_fold, self.all_rows)

    def measure_segments(self, segments: Segments) -> Iterator[Segment]:
        out_of_fold, level = self.model.out_of_fold, self.confidence_level
        irreducible = estimate_irreducible_fraction(self.model, level)
        losses = out_of_fold.weights * out_of_fold.squared_errors
        scored_codes = segments.codes[out_of_fold.rows]
        for code, name in enumerate(segments.names):
            scored, members = (np.flatnonzero(c == code) for c in (scored_codes, segments.codes))
            gap = Gap(*[math.nan] * len(Gap._fields))
            if self.metric.is_defined_on(out_of_fold.targets[scored]):
                # All the excess risk may lie in this one segment.
                loss_fraction = max(losses[scored].sum() / max(losses.sum(), 1e-100), 1e-100)
                lower = max(1 - (1 - irreducible.lower) / loss_fraction, 0.0)
                subset = _take_rows(out_of_fold, scored)
                fraction = irreducible._replace(lower=lower)
                bounds = bound_metric_on_rows(self.metric, subset, fraction, level)
                gap = self._measure(bounds, subset, _take_rows(self.all_rows, members))
            interval = Interval(gap.low, gap.high)
            yield Segment(name, len(members), gap.score, gap.ceiling, gap.estimate, interval)

    def _measure(
        self, bounds: MetricBounds, scored: OutOfFoldPredictions, all_rows: OutOfFoldPredictions
    ) -> Gap:
        """Pair the predictions with the learners' on the `scored` rows, and score `all_rows`."""
        metric, z_score = self.predictions.metric, compute_critical_value(self.confidence_level)
        paired = replace(scored, predictions=self.predictions.scores[scored.rows])
        # Either limit of a paired difference can fail, so both losses get two-sided limits.
        bounds = replace(bounds, reached=self.metric.evaluate(scored, z_score))
        gap = measure_gap(bounds, metric, paired, z_score, is_in_sample=self.is_in_sample)
        if len(scored.rows) == len(all_rows.rows):
            return gap
        score = metric.convert_loss(metric.evaluate(all_rows, z_score).loss)
        return shift_gap_to_score(gap, score, metric, is_in_sample=self.is_in_sample)


def _pair_with_target(scores: Array, target: Target) -> OutOfFoldPredictions:
    """Return the scores of every row, duplicates included, weighted by any given priors."""
    weights = np.full(len(scores), 1 / len(scores))
    if target.given_priors is not None:
        weights = (target.given_priors / target.stratum_sizes)[target.strata]
    return OutOfFoldPredictions(np.arange(len(scores)), scores, target.values, weights, None)


def _suggest_pos_label(
    predictions: ModelPredictions, all_rows: OutOfFoldPredictions, target: Target
) -> Hashable | None:
    """Return the other class if a single column's AUC is significantly below 0.5."""
    if (code := predictions.scored_class) is None:
        return None
    probabilities = replace(all_rows, predictions=predictions.values)
    min_loss = RocAuc(code).evaluate(probabilities, PARAMETERS.inversion_z_score).lower
    return target.classes[1 - code] if min_loss > 0.5 else None


def _take_rows(source: OutOfFoldPredictions, index: Array) -> OutOfFoldPredictions:
    rows, predictions, targets = (
        source.rows[index],
        source.predictions[index],
        source.targets[index],
    )
    weights, clusters = (
        source.weights[index],
        None if source.clusters is None else source.clusters[index],
    )
    return OutOfFoldPredictions(rows, predictions, targets, weights / weights.sum(), clusters)
