"""The default estimate: the core's regression, the checks on it, and its variances.

A relative loss is a loss divided by the null loss, so it estimates 1 - D.
"""

import math
from functools import cache
from operator import mul

import numpy as np

from bayesfloor._estimation.divergence import DivergenceEstimate, ValidationLoss
from bayesfloor._estimation.parameters import PARAMETERS
from bayesfloor._estimation.summary import NeighbourSummary, RegressionResiduals
from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array


def estimate_divergence(summary: NeighbourSummary) -> DivergenceEstimate:
    """Fit the ensemble to the moments in `summary`."""
    fit = _core.fit_ensemble(summary.moments, summary.query_design_effect)
    effective_queries = max(fit.query_row_count, 1.0) / summary.query_design_effect
    effective_rows = _compute_effective_sample_size(summary, fit, effective_queries)
    # A sample of queries can contain only one class, and then has a null loss of 0.
    null_loss, is_informative = max(fit.null_loss, 1e-16), fit.null_loss > 0
    rates = fit.cross_edge_rates[: summary.max_rank] / (
        null_loss * (summary.null_rate_ratio or 1.0)
    )
    # The null loss is a plug-in variance, whose expectation is too small by this factor.
    null_loss_bias = 1 - 1 / max(effective_queries, 2)

    ball_losses = fit.ball_losses
    best_ball = ball_losses.index(min(ball_losses))
    ball_loss = max(ball_losses[best_ball], 0.0)
    loss_variance = (
        PARAMETERS.label_noise_factor * fit.label_noise_term
        + PARAMETERS.weight_fitting_factor * fit.weight_fitting_term / effective_queries
    ) / effective_queries
    if (regression := summary.regression) is None:
        # Every error appears in two classes, which doubles the variance of their sum.
        loss_variance, null_edges = 2 * loss_variance, effective_queries * null_loss
        is_tiny = null_edges <= PARAMETERS.min_null_cross_edges
        dispersion = _estimate_class_dispersion(
            fit.binned_loss / null_loss, fit.binned_variance, null_edges, effective_queries
        )
        row_variance = dispersion / (2 * null_loss * effective_rows)
        vote = ValidationLoss(fit.vote_errors[best_ball], ball_loss, effective_rows)
    else:
        null_edges = effective_queries / max(_compute_kurtosis(regression.residuals) - 1, 1)
        is_tiny = effective_queries / 2 <= PARAMETERS.min_null_cross_edges
        row_variance = _estimate_regression_dispersion(regression) / effective_rows
        vote = ValidationLoss(ball_loss / null_loss, ball_loss / null_loss, effective_rows)

    rank_losses = (rates if summary.null_rate_ratio is None else rates / null_loss_bias).tolist()
    if is_tiny:
        # Every ball then contains nearly all the other rows, which reveals the query's own label.
        relative_loss, pair_variance = rank_losses[0], rank_losses[0] / null_edges
    else:
        relative_loss, pair_variance = _apply_rank_checks(
            fit.loss / null_loss, loss_variance / null_loss**2, rank_losses, null_edges
        )
    variance_inflation = 1 + PARAMETERS.variance_doubling_clusters / summary.cluster_count
    return DivergenceEstimate(
        1 - relative_loss * null_loss_bias if is_informative else 0.0,
        row_variance * variance_inflation,
        pair_variance * variance_inflation if is_informative else 1.0,
        np.arange(1, summary.max_rank + 1, dtype=np.int64),
        np.empty(0),
        1 - rates if is_informative else np.zeros_like(rates),
        vote,
        summary.table_design_effect,
    )


def _compute_effective_sample_size(
    summary: NeighbourSummary, fit: _core.EnsembleFit, effective_queries: float
) -> float:
    """Return the number of independent rows with the variance of the table and its query sample."""
    query_count = max(fit.query_row_count, 1.0)
    # Queries are a sample of the table's distinct points, each drawn with all its duplicate rows.
    unsampled_fraction = max(1 - query_count / summary.row_count, 0)
    sampling_variance = unsampled_fraction * max(fit.squared_row_counts, 1) / query_count**2
    size = 1 / (1 / max(effective_queries, summary.row_count) + sampling_variance)
    return size if summary.null_rate_ratio is None else min(size, effective_queries)


def _apply_rank_checks(
    fitted_loss: float, variance: float, rank_losses: list[float], null_edges: float
) -> tuple[float, float]:
    """Return the regression's relative loss and pair variance, unless single ranks contradict it.

    `rank_losses` are the relative losses of each rank, and `null_edges` is the number of cross
    edges at one rank that is expected for identical classes.
    """

    def compute_standard_error(loss: float) -> float:
        return math.sqrt(max(loss, 0.0) / null_edges)

    # With independent rows, rank 1 has the lowest cross-edge rate. If it has the highest, rows come
    # in pairs of different classes, as in overlapping samples, and the regression would learn to
    # predict the opposite of a row's duplicate. An unweighted mean over ranks does not.
    leading_losses = rank_losses[: PARAMETERS.pairing_rank_count]
    mean_loss = sum(leading_losses) / len(leading_losses)
    if rank_losses[0] - mean_loss > PARAMETERS.pairing_z * compute_standard_error(mean_loss):
        pairing_bias = (rank_losses[0] - mean_loss) / PARAMETERS.pairing_rank_count
        return mean_loss, compute_standard_error(mean_loss) ** 2 / 4 + pairing_bias**2

    # If a far rank has a much lower rate than rank 1, the target is periodic on a regular grid, as
    # with weekends on daily dates. No bias is then left to cancel at that rank.
    min_loss = min(rank_losses)
    is_periodic = rank_losses[0] - min_loss > PARAMETERS.periodicity_z * compute_standard_error(
        rank_losses[0]
    )
    if is_periodic and fitted_loss < min_loss:
        return min_loss, max(variance, compute_standard_error(min_loss) ** 2)

    # With heavy tails, or separable classes in a poor metric, a few rows have only neighbours of
    # another class. They dominate a squared error, while the cross-edge rate decreases steeply
    # towards rank 0. Taking the largest extrapolation requires a steep slope at the lowest ranks.
    rank_counts = PARAMETERS.extrapolation_rank_counts
    intercept = max(_extrapolate_to_rank_zero(rank_losses, count) for count in rank_counts)
    extrapolated_loss = min(intercept, rank_losses[0])
    min_z, max_z = PARAMETERS.min_extrapolation_z, PARAMETERS.max_extrapolation_z
    similarity = min(max(fitted_loss, 0.0), 1.0) ** PARAMETERS.extrapolation_z_exponent
    margin = (min_z + (max_z - min_z) * similarity) * compute_standard_error(fitted_loss)
    correction = max(fitted_loss - extrapolated_loss - margin, 0.0)
    # Where the two estimates disagree, their difference is added to the uncertainty.
    return fitted_loss - correction, variance + correction**2


def _extrapolate_to_rank_zero(rank_losses: list[float], rank_count: int) -> float:
    """Return the intercept of a least-squares line in sqrt(rank), over the first `rank_count`."""
    if len(rank_losses) < rank_count:
        return rank_losses[0]
    return float(sum(map(mul, _compute_intercept_weights(rank_count), rank_losses, strict=False)))


@cache
def _compute_intercept_weights(rank_count: int) -> list[float]:
    roots = np.sqrt(np.arange(1, rank_count + 1))
    weights = 1 / rank_count - roots.mean() * (roots - roots.mean()) / (rank_count * roots.var())
    return list(map(float, weights))


def _estimate_class_dispersion(
    relative_loss: float, loss_variance: float, null_edges: float, row_count: float
) -> float:
    """Return the variance of a row's influence, in units of D (1 - D).

    It is 4 if every row is equally ambiguous, as under label noise, and decreases as the ambiguity
    concentrates in fewer rows.
    """
    relative_loss, prior_rows = min(max(relative_loss, 0.0), 1.0), PARAMETERS.dispersion_prior_rows
    ambiguous_rows = 2 * null_edges * relative_loss * (1 - relative_loss)
    total = 8 * loss_variance * row_count + PARAMETERS.default_dispersion * prior_rows
    return max(total / (ambiguous_rows + prior_rows), 1.0)


def _estimate_regression_dispersion(regression: RegressionResiduals) -> float:
    """Return the same variance for a regression target. With Gaussian noise it is 4 (1 - D)."""
    r2, influence = regression.compute_r2_influence()
    row_count, prior_rows = len(influence), PARAMETERS.dispersion_prior_rows
    total = float(influence @ influence) + PARAMETERS.default_dispersion * prior_rows * r2 * (
        1 - r2
    )
    dispersion = total / max((row_count + prior_rows) * r2 * (1 - r2), 1e-12)
    # Under heavy tails, a sample usually lacks the rows that contribute most of the variance. The
    # fewer rows dominate the sample variance, the more it underestimates.
    inflation = PARAMETERS.heavy_tail_factor * math.sqrt(_compute_kurtosis(influence) / row_count)
    return max(dispersion, 1e-3) * (1 + inflation)


def _compute_kurtosis(values: Array) -> float:
    squares = np.square(values)
    return float(squares @ squares) * len(values) / max(float(squares.sum()) ** 2, 1e-300)
