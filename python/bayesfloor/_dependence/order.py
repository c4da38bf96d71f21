"""Detecting serial dependence in the row order: a time series, or consecutive subjects.

The rows are sorted by stratum with a stable sort, `order`, and tested within runs of that order.
A set of runs is given either by their `starts`, or by a mask `in_same_run` of consecutive pairs.
"""

import re
from collections.abc import Iterator

import numpy as np

from bayesfloor._dataset.columns import ColumnKind
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure, DoubtCause
from bayesfloor._dataset.splits import estimate_decorrelation_lag
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._dependence.signs import compare_distances
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.ranks import compute_dense_ranks

MAX_PAIRS = 1000
MAX_FEATURES = 64
# The decorrelation lag is estimated in only this many of the largest strata.
MAX_STRATA = 30
_TIMESTAMP_NAME = re.compile(r"(?i)time|date|epoch")


def detect_serial_dependence(data: Dataset) -> Iterator[DependenceStructure]:
    """Yield time blocks if, within a stratum, the next row is more similar than a later one."""
    if data.row_count < PARAMETERS.min_row_count or data.dependence.has_clusters:
        return
    values, sizes = data.table.values, data.target.stratum_sizes
    order = np.argsort(data.target.strata.astype(np.min_scalar_type(len(sizes))), kind="stable")
    starts = np.cumsum(sizes) - sizes
    if not _is_serially_dependent(values, order, starts):
        return
    in_same_run = np.ones(len(order) - 1, bool)
    in_same_run[starts[1:] - 1] = False
    timestamps, trends = _find_time_features(data, order, in_same_run)
    if timestamps or trends:
        values = np.delete(values, [*timestamps, *trends], axis=1)
    # A linear trend may be a sorted uniform feature, but few others would then depend on the order.
    is_in_time_order = timestamps or (
        trends and _count_serial_features(values) >= PARAMETERS.min_serial_feature_count
    )
    run_starts = starts if is_in_time_order else _split_at_sort_keys(data, order, in_same_run)
    if _is_serially_dependent(values, order, run_starts):
        time_blocks = _assign_blocks_by_stratum(values, order, starts)
        yield DependenceStructure(time_blocks=time_blocks, cause=DoubtCause.ORDER)


def _is_serially_dependent(values: Array, order: Array, starts: Array) -> bool:
    """Run a sign test of lag 1 against a far lag, on all features together and on each one."""
    ends = np.append(starts[1:], len(order))
    # An odd stride does not alias with subjects that have an even number of rows.
    positions = np.arange(0, len(order), len(order) // MAX_PAIRS | 1)
    runs = np.searchsorted(starts, positions, "right") - 1
    lags = np.maximum((ends - starts)[runs] // PARAMETERS.far_lag_divisor, PARAMETERS.min_far_lag)
    in_run = positions + lags < ends[runs]
    positions, lags = positions[in_run], lags[in_run]
    signs = compare_distances(
        values, order[positions], order[positions + 1], order[positions + lags]
    )
    signs = np.column_stack([signs.sum(axis=1), signs])
    standard_errors = np.sqrt(np.einsum("ij,ij->j", signs, signs))
    margins = PARAMETERS.single_feature_z_margin * (np.arange(signs.shape[1]) > 0)
    is_significant = signs.sum(axis=0) > (PARAMETERS.critical_z + margins) * standard_errors
    if not is_significant.any():
        return False
    segments = np.array_split(signs[:, is_significant], PARAMETERS.segment_count)
    segment_sums = np.sort([segment.sum(axis=0) for segment in segments], axis=0)
    trimmed_sums = segment_sums[: -PARAMETERS.trimmed_segment_count].sum(axis=0)
    return bool((trimmed_sums > PARAMETERS.critical_z / 2 * standard_errors[is_significant]).any())


def _count_serial_features(values: Array) -> int:
    """Count the features that are serially dependent in the original order of all the rows."""
    rows, starts = np.arange(len(values)), np.zeros(1, np.intp)
    features = range(min(values.shape[1], MAX_FEATURES))
    return sum(_is_serially_dependent(values[:, [feature]], rows, starts) for feature in features)


def _find_time_features(
    data: Dataset, order: Array, in_same_run: Array
) -> tuple[list[int], list[int]]:
    """Return the sorted features that are timestamps, and the others that have a linear trend.

    A timestamp has the type or the name of one, or regular increments.
    """
    named_features = {
        column.span.start
        for column in data.table.columns
        if column.used
        and (column.kind is ColumnKind.TIME or _TIMESTAMP_NAME.search(str(column.name)))
    }
    timestamps, trends = [], []
    for feature, values in enumerate(data.table.values.T):
        step_count = _find_monotone_steps(values[order], in_same_run).sum()
        if step_count >= PARAMETERS.min_time_block_count and feature in named_features:
            timestamps.append(feature)
        elif step_count >= data.row_count / 2:
            scaled = values / np.abs(values).max()
            lower, upper = np.quantile(np.abs(np.diff(scaled)), [0.25, 0.75])
            if upper < PARAMETERS.max_step_quartile_ratio * lower:
                timestamps.append(feature)
                continue
            correlation = np.corrcoef(scaled, np.arange(data.row_count))[0, 1]
            if abs(correlation) > PARAMETERS.min_trend_correlation:
                trends.append(feature)
    return timestamps, trends


def _split_at_sort_keys(data: Dataset, order: Array, in_same_run: Array) -> Array:
    """Split the runs wherever a sort key changes, and return their starts.

    Sorting makes consecutive independent rows similar, except among rows whose keys are tied.
    """
    # A class code is constant within a run, so only a numeric target can split one.
    keys = [*data.table.values.T, data.target.values]
    categories = [codes[order] for codes in data.table.categories.values()]
    if len(data.target.stratum_sizes) == 2:  # of two samples, only one may be sorted
        for in_stratum in (data.target.strata[order[1:]] == stratum for stratum in range(2)):
            for key in keys:
                is_step = _find_monotone_steps(key[order], in_same_run & in_stratum)
                if 2 * is_step.sum() >= max(in_stratum.sum(), PARAMETERS.min_row_count):
                    in_same_run = in_same_run & ~is_step
    previous_count = -1
    while in_same_run.sum() != previous_count:
        previous_count = in_same_run.sum()
        for key in keys:
            in_same_run = in_same_run & ~_find_monotone_steps(key[order], in_same_run)
        for codes in categories:
            # A category is a sort key if each of its levels is contiguous within each run.
            in_same_level = in_same_run & (codes[1:] == codes[:-1])
            run_levels = np.append(0, np.cumsum(~in_same_run)) * (int(codes.max()) + 1) + codes
            if len(np.unique(run_levels)) == len(codes) - in_same_level.sum():
                in_same_run = in_same_level
    return np.append(0, np.flatnonzero(~in_same_run) + 1)


def _find_monotone_steps(values: Array, in_same_run: Array) -> Array:
    """Return a mask of the changes within runs; all False unless they have the same direction."""
    increases = (values[1:] > values[:-1]) & in_same_run
    decreases = (values[1:] < values[:-1]) & in_same_run
    if increases.any() and decreases.any():
        return np.zeros_like(in_same_run)
    return np.asarray(increases | decreases)


def _assign_blocks_by_stratum(values: Array, order: Array, starts: Array) -> Array:
    """Split each stratum into the same number of time blocks, so each block has every stratum."""
    rows_by_stratum, row_count = np.split(order, starts[1:]), len(order)
    sizes = np.diff(starts, append=row_count)
    stratum_starts, stratum_sizes = np.repeat(starts, sizes), np.repeat(sizes, sizes)
    positions = np.arange(row_count) + 0.5
    change_points = np.concatenate(
        [
            start + _find_change_points(values[rows])
            for start, rows in zip(starts, rows_by_stratum, strict=True)
        ]
    )
    # If the rows between change points are exchangeable, they are a subject and stay in one block.
    if not _is_serially_dependent(values, order, change_points):
        lengths = np.diff(change_points, append=row_count)
        in_subject = np.repeat(lengths, lengths) <= PARAMETERS.max_subject_fraction * stratum_sizes
        positions[in_subject] = np.repeat(change_points + lengths / 2, lengths)[in_subject]
    block_count = _choose_block_count(values, rows_by_stratum)
    time_blocks = np.empty(row_count, np.uint32)
    time_blocks[order] = (positions - stratum_starts) * block_count // stratum_sizes
    return time_blocks


def _choose_block_count(values: Array, rows_by_stratum: list[Array]) -> int:
    """Return the largest number of blocks that span the decorrelation lag of each large stratum."""
    block_counts: list[int] = []
    for rows in sorted(rows_by_stratum, key=len, reverse=True)[:MAX_STRATA]:
        max_lag = max(len(rows) // PARAMETERS.min_time_block_count, 1)
        lag = estimate_decorrelation_lag(
            values[rows], np.zeros_like(rows), np.arange(len(rows)), max_lag
        )
        if lag > 1 or not block_counts:
            block_counts.append(len(rows) // lag)
    return max(min(block_counts), PARAMETERS.min_time_block_count)


def _find_change_points(values: Array) -> Array:
    """Return row 0, and each row that is unusually far from the rows before it."""
    if len(values) < PARAMETERS.min_time_block_count:
        return np.zeros(1, np.intp)
    features = values[:, :: values.shape[1] // MAX_FEATURES + 1]
    ranks = compute_dense_ranks(features).astype(np.float32)
    ranks /= np.maximum(ranks.max(axis=1, keepdims=True), 1)
    lag_1, lag_2, lag_3 = (
        np.abs(ranks[:, lag:] - ranks[:, :-lag]).sum(axis=0) for lag in (1, 2, 3)
    )
    # The minimum over two rows on each side, so that a single outlier is not a change point.
    distances = np.minimum.reduce([lag_1[1:-1], lag_2[:-1], lag_2[1:], lag_3])
    lower, median, upper = np.quantile(distances, [0.1, 0.5, 0.7])
    is_jump = distances > median + PARAMETERS.jump_threshold * (upper - lower)
    return np.append(0, np.flatnonzero(is_jump) + 2)
