"""Each row's eligible neighbours: the rows outside its group and its adjacent time blocks."""

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._runtime.arrays import Array


def count_eligible(
    data: Dataset, weights: Array | None = None, matching: Array | None = None
) -> Array:
    """Count each row's eligible neighbours, or sum their `weights`.

    With `matching`, only neighbours with the same value of it as the row are included.
    """
    groups, time_blocks = data.dependence.groups, data.dependence.time_blocks
    keys = np.zeros(data.row_count, np.int64) if matching is None else matching.astype(np.int64)
    if not data.dependence.has_clusters:
        return np.asarray(_sum_by_key(keys, weights) - (1 if weights is None else weights))

    def sum_outside_adjacent_blocks(keys: Array) -> Array:
        if time_blocks is None:
            return _sum_by_key(keys, weights)
        excluded = _sum_by_key(_combine_keys(keys, time_blocks), weights, with_adjacent=True)
        return np.asarray(_sum_by_key(keys, weights) - excluded)

    totals = sum_outside_adjacent_blocks(keys)
    if groups is not None:
        totals = totals - sum_outside_adjacent_blocks(_combine_keys(keys, groups))
    return totals


def compute_max_rank(data: Dataset) -> int:
    """Return the largest rank at which every row has an eligible neighbour."""
    return int(count_eligible(data).min()) if data.dependence.has_clusters else data.row_count - 1


def _sum_by_key(keys: Array, weights: Array | None, *, with_adjacent: bool = False) -> Array:
    sums = np.bincount(keys, weights)
    return np.asarray((np.convolve(sums, [1, 1, 1])[1:-1] if with_adjacent else sums)[keys])


def _combine_keys(outer: Array, inner: Array) -> Array:
    """Return small keys that are equal, or adjacent, only where `outer` is equal and `inner` is."""
    keys = outer * (int(inner.max()) + 2) + inner
    if keys.max() < 4 * len(keys):
        return np.asarray(keys)
    distinct, inverse = np.unique(keys, return_inverse=True)
    return np.asarray(np.cumsum(np.minimum(np.diff(distinct, prepend=distinct[0]), 2))[inverse])
