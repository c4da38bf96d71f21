"""The score with fewer rows, and its forecast for more."""

import numpy as np

from bayesfloor._analyses.ceiling import get_min_precision, get_pos_label
from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._metrics.base import Metric
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.excess_risk import TINY
from bayesfloor._model.fitting import FittedModel
from bayesfloor._model.forecast import ROW_RATIOS, forecast_losses
from bayesfloor._model.metric_bounds import bound_metric
from bayesfloor._model.risk_bounds import bound_error_rate, classify_learning
from bayesfloor._model.trend import Trend
from bayesfloor._results.forecast import ScoreCurve
from bayesfloor._results.learning_curve import LearningCurveResult
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.intervals import compute_critical_value
from bayesfloor._stats.predictions import OutOfFoldPredictions

MAX_HALVINGS = 4
MIN_ROWS, MIN_ROWS_PER_STRATUM = 16, 3


def compute_learning_curve(
    cache: ModelCache, metric: Metric, confidence_level: float, *, is_default_metric: bool
) -> LearningCurveResult:
    """Extend the one halving of the training rows that every fit makes, in both directions."""
    analysis, (model, *_) = cache.fit_models_with_learners()
    risk, verdict = model.risk, classify_learning(model.risk)
    fractions, refits = _refit_on_fewer_rows(model)
    sizes = np.array([int(risk.row_count * fraction) for fraction in (*fractions, 1)])
    bounds = bound_metric(metric, model, confidence_level)
    forecast = forecast_losses(metric, model, bounds, confidence_level)
    losses, standard_errors = _measure_losses(metric, model, refits)
    losses = losses.clip(0, bounds.null_loss)

    # With fewer rows, the curve follows the measurements, made monotone, down to the baseline.
    margins = compute_critical_value(confidence_level) * standard_errors[:-1]
    measured = [(losses[:-1] + sign * margins).clip(0, metric.max_loss) for sign in (-1, 0, 1)]
    low, middle, high = (np.r_[pair] for pair in zip(measured, forecast, strict=True))
    # Below the smallest size, the loss may be anywhere between that size's and the baseline.
    null_loss, convert = bounds.null_loss, np.vectorize(metric.convert_loss, [float])
    paths = [low[0], low[0], *low], [null_loss, middle[0], *middle], [null_loss, null_loss, *high]
    best, estimate, worst = convert(np.maximum.accumulate(np.fliplr(paths), axis=1)[:, ::-1])
    row_counts = np.r_[1, sizes[0] - 0.5, sizes[:-1], sizes[-1] * ROW_RATIOS]

    name, errors = metric.name, losses.copy()
    if is_default_metric and risk.class_count:
        name, errors[-1] = "error", bound_error_rate(risk).upper
    elif is_default_metric:
        variance = np.cov(model.out_of_fold.targets, aweights=model.out_of_fold.weights, ddof=0)
        name, errors, standard_errors = "mse", errors * variance, standard_errors * variance
    return LearningCurveResult(
        verdict=verdict,
        levelled_off=verdict == "levelled off",
        gain=_compute_relative_decrease(risk.trend) * float(errors[-2:].mean()),
        sizes=sizes,
        scores=convert(losses),
        errors=errors,
        standard_errors=standard_errors,
        metric=name,
        curve=ScoreCurve(metric.name, row_counts, estimate, *np.sort([best, worst], axis=0)),
        pos_label=get_pos_label(metric, cache.data.target),
        precision=get_min_precision(metric),
        confidence_level=confidence_level,
        doubts=list_doubts(analysis),
        columns=model.data.table.columns,
    )


def _measure_losses(
    metric: Metric, model: FittedModel, refits: list[OutOfFoldPredictions]
) -> tuple[Array, Array]:
    """Return the loss of each refit and of the full fit, and their standard errors."""
    assert model.ensemble is not None
    full_size = model.ensemble.out_of_fold

    def compute_row_losses(predictions: OutOfFoldPredictions) -> Array:
        return metric.evaluate(predictions, 0.0).row_losses

    loss, standard_error = full_size.estimate_mean(compute_row_losses(full_size))
    # Paired differences cancel the variation in which rows are hard.
    increases = [
        refit.estimate_mean(
            compute_row_losses(refit) - compute_row_losses(full_size.restrict_to(refit))
        )
        for refit in refits
    ]
    values, errors = np.array([*increases, (0.0, 0.0)]).T
    return loss + values, np.hypot(errors, standard_error)


def _refit_on_fewer_rows(model: FittedModel) -> tuple[list[float], list[OutOfFoldPredictions]]:
    """Return rising fractions of the training rows, up to a half, and the predictions from each."""
    min_rows = max(MIN_ROWS, MIN_ROWS_PER_STRATUM * len(model.data.target.stratum_sizes))
    halvings = range(MAX_HALVINGS, 0, -1)
    fractions = [0.5**count for count in halvings if model.risk.row_count >> count >= min_rows]
    if not fractions:
        return [], []
    assert model.ensemble is not None
    assert model.half_size_predictions is not None
    while True:
        try:
            refits = model.ensemble.predict_with_fewer_rows(fractions[:-1])
        except ValueError:  # one of the caller's estimators needs more rows
            if len(fractions) == 1 or not model.options.learners.estimators:
                raise
            del fractions[0]
        else:
            return fractions, [*refits, model.half_size_predictions]


def _compute_relative_decrease(trend: Trend | None) -> float:
    """Return the last doubling's decrease in squared error, over its value midway."""
    if trend is None:
        return 0.0
    decrease = float(np.clip(trend.loss_decrease.value, 0, trend.prediction_change))
    return decrease / (trend.loss + trend.prediction_change / 2 + TINY)
