"""The local scale of the noise in a numeric target, below and above each prediction."""

from collections.abc import Callable

import numpy as np

from bayesfloor._analyses.suspects.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

MIN_SCALE = 1e-9


def estimate_scales(
    predictions: Array, values: Array, distinct_rows: Array, cross_predict: Callable[[Array], Array]
) -> Array:
    """Return the median absolute residual around each row, as (below, above) of shape (2, n).

    It is measured along the predictions, and then along ``cross_predict(targets)``, the out-of-fold
    predictions of the scaled residuals' ranks, which finds noise that depends on any other column.
    """
    from scipy.stats import rankdata

    order = _sort_rows(predictions, values, distinct_rows)
    residuals = _impute_tied_residuals(predictions, values, order)
    scales = np.array([_smooth_medians(predictions, side, order) for side in residuals])
    relative = residuals.max(axis=0) / scales.max(axis=0)
    if (
        len(distinct_rows) >= 2 * PARAMETERS.min_scale_bin_size
        and np.ptp(relative[distinct_rows]) > 0
    ):
        dispersions = cross_predict(rankdata(relative) / len(relative))
        scales *= _smooth_medians(
            dispersions, relative, _sort_rows(dispersions, values, distinct_rows)
        )
    return np.maximum(scales, MIN_SCALE)


def _sort_rows(keys: Array, values: Array, rows: Array) -> Array:
    """Sort `rows` by `keys`, shuffling ties in a way that does not depend on the input order."""
    rows = np.random.default_rng(0).permutation(rows[np.lexsort((values[rows], keys[rows]))])
    return rows[np.argsort(keys[rows], kind="stable")]


def _smooth_medians(keys: Array, values: Array, order: Array) -> Array:
    """Interpolate, at every key, the medians of `values` in consecutive bins of `order`."""
    bin_count = len(order) // PARAMETERS.min_scale_bin_size
    bins = np.array_split(order, np.clip(bin_count, 1, PARAMETERS.max_scale_bin_count))
    centres, medians = ([np.median(array[rows]) for rows in bins] for array in (keys, values))
    return np.maximum(np.interp(keys, centres, medians), MIN_SCALE)


def _impute_tied_residuals(predictions: Array, values: Array, order: Array) -> Array:
    """Return the absolute residuals for each side, with a lower bound for those of tied values.

    A value that many rows share, such as a floor, a cap, a zero or a rounded number, masks the
    noise: its residuals can all be 0. It is taken as censored to an interval, and imputed at the
    midpoint. The width is the median residual of the untied rows with similar predictions, and at
    most the distance to the adjacent values on that side. A unique value is unchanged.
    """
    residuals = np.abs(values - predictions)
    widths = _compute_resolution(values, np.sort(values[order]))
    is_change = np.diff(values[order]) != 0
    untied = order[np.r_[True, is_change] & np.r_[is_change, True]]
    if len(untied):
        widths = np.minimum(widths, _smooth_medians(predictions, residuals, untied))
    return np.asarray(np.maximum(residuals, widths / 2))


def _compute_resolution(values: Array, sorted_values: Array) -> Array:
    """Return the distance from each value down and up to the quartiles of its adjacent values.

    For a value of multiplicity m, those are the m // 2 nearest on each side. So rounding gives its
    step, and a floor gives 0 below it, even with a few wrong values there.
    """
    first, stop = (np.searchsorted(sorted_values, values, side) for side in ("left", "right"))
    multiplicity = stop - first
    below = np.minimum(multiplicity // 2, first)
    above = np.minimum(multiplicity // 2, len(sorted_values) - stop)
    indices = first - below + np.outer([1, 3], below + above) // 4
    indices += multiplicity * (indices >= first)
    lower, upper = sorted_values.take(indices, mode="clip")
    return np.where(below + above > 0, np.maximum([values - lower, upper - values], 0), 0)
