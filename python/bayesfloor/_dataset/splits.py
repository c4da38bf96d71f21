"""Cross-validation splits in which no test row depends on a training row.

The rows are assumed to be shuffled already. Their indices are therefore the only source of
randomness, and the group numbers have no effect.
"""

from typing import NamedTuple

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.parameters import PARAMETERS
from bayesfloor._dataset.target import Target
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._stats.ranks import (
    compute_dense_ranks,
    interleave_strata,
    rank_within_groups,
    renumber_by_first_row,
)

# Longer series are binned to this length before their autocorrelation is computed.
MAX_TIME_BINS = 8192

# The training mask and the test mask of each fold.
type _FoldMasks = list[tuple[Array, Array]]


class Fold(NamedTuple):
    """Training and test row indices. Any prefix of `train` is a stratified sample of clusters."""

    train: Array
    test: Array


def make_folds(data: Dataset, count: int) -> list[Fold]:
    """Return folds whose test rows partition `data`: `count` of them, given enough clusters.

    No training row shares a group with a test row, or lies in the same or an adjacent time block.
    """
    target, groups, blocks = data.target, data.dependence.groups, data.dependence.time_blocks
    if blocks is None:
        folds = _assign_folds(target, groups, count)
        masks = [(folds != fold, folds == fold) for fold in range(folds.max() + 1)]
    elif groups is None:
        masks = _split_by_time(target, blocks, count)
    else:
        masks = _split_by_groups_and_time(target, groups, blocks, count)
    if not all(train.any() for train, _ in masks):
        raise ValueError(_format_cluster_count_error(groups, blocks))
    order = _compute_stratified_order(data)
    return [Fold(order[train[order]], np.flatnonzero(test)) for train, test in masks]


def find_clusters(data: Dataset) -> Array | None:
    """Return each row's independent cluster, numbered from 0, or None for independent rows.

    A cluster is a group or a range of time blocks. If `data` has both, the coarser is used.
    """
    groups, blocks = data.dependence.groups, data.dependence.time_blocks
    candidates = [] if groups is None else [_renumber(groups)]
    if blocks is not None:
        length = (_renumber(blocks).max() + 1) // PARAMETERS.min_time_clusters
        length = np.clip(length, 1, PARAMETERS.time_blocks_per_cluster)
        candidates.append(_renumber(blocks // length))
    return min(candidates, key=np.max, default=None)


def assign_time_blocks(data: Dataset) -> Dataset:
    """Return `data` with its time divided into blocks as long as the decorrelation lag.

    Time is measured in rows, so its unit has no effect. Equal times share a block.
    """
    time = data.dependence.time
    if time is None or data.dependence.time_blocks is not None:
        return data
    _, time_codes, sizes = np.unique(time, return_inverse=True, return_counts=True)
    time_ranks = (np.cumsum(sizes) - sizes)[time_codes]
    max_lag = max(len(time) // PARAMETERS.min_time_blocks, 1)
    lag = estimate_decorrelation_lag(data.table.values, data.target.strata, time_ranks, max_lag)
    return data.replace_dependence(time_blocks=(time_ranks // lag).astype(np.uint32))


def estimate_decorrelation_lag(
    values: Array, strata: Array, time_ranks: Array, max_lag: int
) -> int:
    """Return the lag by which every column's within-stratum rank autocorrelation has decayed.

    `time_ranks` holds, for each row, the number of earlier rows. The lag is at most `max_lag`.
    """
    bin_width, stratum_sizes = -(-len(time_ranks) // MAX_TIME_BINS), np.bincount(strata)
    time_bins, lag_count = time_ranks // bin_width, max_lag // bin_width + 1

    def sum_lagged_products(weights: Array | None) -> Array:
        sums = np.bincount(time_bins, weights)
        length = 1 << (len(sums) + lag_count).bit_length()
        return np.fft.irfft(np.abs(np.fft.rfft(sums, length)) ** 2)[1:lag_count]

    pair_counts = sum_lagged_products(None).round()
    observed_lags = np.flatnonzero(pair_counts > 0)
    pair_counts = pair_counts[observed_lags]
    thresholds = np.maximum(
        PARAMETERS.max_autocorrelation, PARAMETERS.autocorrelation_z_score / np.sqrt(pair_counts)
    )
    lag = 1
    for block in split_into_blocks(*values.T.shape):
        for ranks in compute_dense_ranks(values[:, block]):
            centred = ranks - (np.bincount(strata, ranks) / stratum_sizes)[strata]
            products = sum_lagged_products(centred)[observed_lags]
            is_correlated = products > thresholds * pair_counts * centred.var()
            if is_correlated.all():
                return max_lag
            lag = max(lag, int(observed_lags[is_correlated.argmin()]) + 1)
    return min(lag * bin_width, max_lag)


def _assign_folds(target: Target, clusters: Array | None, fold_count: int) -> Array:
    """Return each row's fold. Clusters are assigned round-robin, by stratum and largest first."""
    if clusters is None:
        offsets = np.cumsum(target.stratum_sizes) - target.stratum_sizes
        return np.asarray((rank_within_groups(target.strata) + offsets[target.strata]) % fold_count)
    clusters = renumber_by_first_row(clusters)
    order = np.lexsort((-np.bincount(clusters), _find_cluster_strata(target, clusters)))
    return np.asarray(np.argsort(order)[clusters] % fold_count)


def _compute_stratified_order(data: Dataset) -> Array:
    clusters = find_clusters(data)
    if clusters is None:
        return interleave_strata(data.target.strata, data.target.stratum_sizes)
    clusters = renumber_by_first_row(clusters)
    strata = _find_cluster_strata(data.target, clusters)
    cluster_ranks = np.argsort(interleave_strata(strata, np.bincount(strata)))
    return np.argsort(cluster_ranks[clusters], kind="stable")


def _find_cluster_strata(target: Target, clusters: Array) -> Array:
    """Return, for each cluster, the stratum of which it holds the largest fraction."""
    stratum_count = len(target.stratum_sizes)
    pairs, sizes = np.unique(clusters * stratum_count + target.strata, return_counts=True)
    pair_clusters, pair_strata = np.divmod(pairs, stratum_count)
    order = np.lexsort((sizes / target.stratum_sizes[pair_strata], pair_clusters))
    return np.asarray(pair_strata[order[np.cumsum(np.bincount(pair_clusters)) - 1]])


def _assign_time_folds(target: Target, blocks: Array, fold_count: int) -> Array:
    """Return each row's fold, assigning equal ranges of time blocks, equally many to each fold."""
    blocks = _renumber(blocks)
    block_count = int(blocks.max()) + 1
    ranges_per_fold = block_count // (fold_count * PARAMETERS.min_time_blocks_per_range)
    ranges_per_fold = np.clip(ranges_per_fold, 1, PARAMETERS.max_ranges_per_fold)
    return _assign_folds(target, blocks * (fold_count * ranges_per_fold) // block_count, fold_count)


def _make_purged_masks(blocks: Array, folds: Array) -> _FoldMasks:
    """Return each fold's masks, excluding from training the time blocks adjacent to test rows."""
    masks = []
    for fold in range(folds.max() + 1):
        test = folds == fold
        test_counts = np.bincount(blocks[test], minlength=int(blocks.max()) + 1)
        is_purged = np.convolve(test_counts, [1, 1, 1])[1:-1] > 0
        masks.append((~is_purged[blocks], test))
    return masks


def _split_by_time(target: Target, blocks: Array, fold_count: int) -> _FoldMasks:
    """Split the whole time range, or each stratum's own range if the strata are consecutive."""
    whole_range = _make_purged_masks(blocks, _assign_time_folds(target, blocks, fold_count))
    block_codes = _renumber(blocks)
    strata = _find_cluster_strata(target, block_codes)
    folds = rank_within_groups(strata) * fold_count // np.bincount(strata)[strata]
    by_stratum = _make_purged_masks(blocks, _renumber(folds)[block_codes])
    return min(whole_range, by_stratum, key=lambda masks: _count_undertrained_rows(target, masks))


def _count_undertrained_rows(target: Target, masks: _FoldMasks) -> int:
    """Count the test rows whose stratum has too few training rows in their fold."""
    min_sizes, row_count = PARAMETERS.min_training_fraction * target.stratum_sizes, 0
    for train, test in masks:
        is_undertrained = np.bincount(target.strata[train], minlength=len(min_sizes)) < min_sizes
        row_count += int(is_undertrained[target.strata[test]].sum())
    return row_count


def _split_by_groups_and_time(
    target: Target, groups: Array, blocks: Array, fold_count: int
) -> _FoldMasks:
    """Split by each group's mean time block or on a grid, whichever leaves more training rows."""
    groups, grid_size = _renumber(groups), PARAMETERS.panel_grid_size
    mean_blocks = (np.bincount(groups, blocks) // np.bincount(groups))[groups]
    by_mean_block = _make_purged_masks(blocks, _assign_time_folds(target, mean_blocks, fold_count))
    group_folds = _assign_folds(target, groups, grid_size)
    by_grid = [
        (train & (group_folds != fold), test & (group_folds == fold))
        for train, test in _make_purged_masks(blocks, _assign_time_folds(target, blocks, grid_size))
        for fold in np.unique(group_folds[test])
    ]
    return max(by_mean_block, by_grid, key=lambda masks: min(train.sum() for train, _ in masks))


def _renumber(codes: Array) -> Array:
    return np.asarray(np.unique(codes, return_inverse=True)[1])


def _format_cluster_count_error(groups: Array | None, blocks: Array | None) -> str:
    counts = [
        f"{name}: {len(np.unique(codes))}"
        for name, codes in (("groups", groups), ("time blocks", blocks))
        if codes is not None
    ]
    return (
        f"Too few independent rows to hold any out ({', '.join(counts) or 'rows: 1'}); "
        "pass groups or time with more distinct values, or omit them."
    )
