"""Corrections for dependent rows: to the null cross-edge rate, and to the sample size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._dataset import splits
from bayesfloor._dataset.canonical import shuffle_rows
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._neighbours.exclusion import count_eligible
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.ranks import rank_within_groups
from bayesfloor._stats.variance import compute_design_effect


class ExclusionBias(NamedTuple):
    """How the targets of each row's eligible neighbours differ from those of all rows.

    Excluding a group leaves fewer rows of its class, so even uninformative features would appear to
    predict the other class.
    """

    max_rank: int
    """The largest rank at which every row has an eligible neighbour."""
    correction: Array
    """For each row, the weight of its own class, or the shift of a regression target, that makes
    its eligible neighbours match all the other rows."""
    null_rate_ratio: float
    """The cross-edge rate of random eligible pairs, over that of independently drawn pairs."""


def compute_exclusion_bias(data: Dataset) -> ExclusionBias:
    """Return the effect of excluding groups and time blocks on each row's eligible neighbours."""
    row_count, target, eligible = data.row_count, data.target, count_eligible(data)
    max_rank, eligible = int(eligible.min()), np.maximum(eligible, 1)
    if isinstance(target, RegressionTarget):
        centred = target.values - target.values.mean()
        means = count_eligible(data, centred) / eligible
        mean_squares = count_eligible(data, centred**2) / eligible
        pair_loss = np.mean((centred**2 + mean_squares) / 2 - centred * means)
        shifts = -centred / (row_count - 1) - means
        return ExclusionBias(max_rank, shifts, _divide_or_one(pair_loss, centred.var()))
    class_sizes = target.counts[target.codes]
    same_class = count_eligible(data, matching=target.codes)
    other_class = eligible - same_class
    weights = (
        (class_sizes - 1) * other_class / np.maximum((row_count - class_sizes) * same_class, 1)
    )
    ratio = _divide_or_one(np.mean(other_class / eligible), np.mean(1 - class_sizes / row_count))
    return ExclusionBias(max_rank, np.where(same_class * other_class > 0, weights, 1), ratio)


def compute_max_design_effect(samples: Sequence[Dataset], influence: Array) -> float:
    """Return the design effect by groups or by ranges of time blocks, whichever is larger.

    `influence` has one value, with expectation 0, for each row of each sample.
    """
    return max(compute_design_effect(influence, each) for each in _iterate_clusterings(samples))


def count_effective_clusters(samples: Sequence[Dataset]) -> float:
    """Return the number of equal-sized clusters that those of `samples` are equivalent to."""
    cluster_sizes = map(np.bincount, _iterate_clusterings(samples))
    return min(float(sizes.sum() ** 2 / (sizes @ sizes)) for sizes in cluster_sizes)


def thin_rows(data: Dataset, stride: int, offsets: Sequence[int], seed: int) -> list[Dataset]:
    """Return, for each offset, every `stride`-th row of each cluster, keeping every stratum."""
    order = shuffle_rows(data, seed)
    # Clusters are sorted by their first row in that order, so that their numbering has no effect.
    clusters = _label_clusters(data)[order]
    _, first_rows, inverse = np.unique(clusters, return_index=True, return_inverse=True)
    order = order[np.argsort(first_rows[inverse], kind="stable")]
    strata = data.target.strata[order]
    ranks = rank_within_groups(strata)
    strides = np.minimum(stride, data.target.stratum_sizes)[strata]
    return [take_rows(data, order[(ranks - offset) % strides == 0]) for offset in offsets]


def _divide_or_one(pair_loss: Any, null_loss: Any) -> float:
    return float(pair_loss / null_loss) if pair_loss > 0 and null_loss > 0 else 1.0


def _iterate_clusterings(samples: Sequence[Dataset]) -> Iterator[Array]:
    """Yield the cluster of each row of each sample: by groups, and by time blocks."""
    structures = [sample.dependence for sample in samples]
    if groups := [each.groups for each in structures if each.groups is not None]:
        yield np.concatenate(groups)
    if blocks := [each.time_blocks for each in structures if each.time_blocks is not None]:
        pooled = DependenceStructure(time_blocks=np.concatenate(blocks))
        yield _label_clusters(replace(samples[0], dependence=pooled))


def _label_clusters(data: Dataset) -> Array:
    clusters = splits.find_clusters(data)
    return np.arange(data.row_count) if clusters is None else clusters
