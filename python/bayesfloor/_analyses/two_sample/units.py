"""The exchangeable units of two samples (rows, groups or time blocks), and subsampling them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.splits import find_clusters
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.ranks import rank_within_groups, renumber_by_first_row


class Membership(IntEnum):
    """The samples in which a unit has rows."""

    FIRST = 0
    SECOND = 1
    BOTH = 2


class Units(NamedTuple):
    """A partition of the rows into units that are exchangeable under the null hypothesis."""

    unit_of_row: Array
    second_fraction: Array
    """For each unit, the fraction of its rows that are in the second sample."""
    membership: Array
    """The `Membership` of each unit."""

    @property
    def are_single_rows(self) -> bool:
        """Whether every unit has one row."""
        return len(self.membership) == len(self.unit_of_row)

    def count_by_membership(self) -> Array:
        """Return the number of units of each `Membership`."""
        return np.bincount(self.membership, minlength=len(Membership))

    def draw_ranks(self, rng: np.random.Generator) -> Array:
        """Return each unit's index in a random order of the units with the same membership."""
        order = rng.permutation(len(self.membership))
        ranks = np.empty_like(order)
        ranks[order] = rank_within_groups(self.membership[order].astype(np.uint8))
        return ranks


def find_units(data: Dataset) -> Units:
    """Return the units of two stacked samples whose rows are already shuffled."""
    sample_of_row = data.target.strata
    if (clusters := find_permuted_clusters(data)) is None:
        return Units(np.arange(data.row_count), sample_of_row, sample_of_row.astype(np.intp))
    # The numbering follows the shuffled rows, so the result does not depend on the group labels.
    unit_of_row = renumber_by_first_row(clusters)
    fraction = np.bincount(unit_of_row, sample_of_row) / np.bincount(unit_of_row)
    membership = np.select(
        [fraction == 0, fraction == 1], [Membership.FIRST, Membership.SECOND], Membership.BOTH
    )
    return Units(unit_of_row, fraction, membership)


def find_permuted_clusters(data: Dataset) -> Array | None:
    """Return each row's group or time block, or None if the rows are independent."""
    time_blocks = data.dependence.time_blocks
    if time_blocks is None or not is_time_series(data):
        return find_clusters(data)
    blocks_by_sample = 2 * time_blocks.astype(np.intp) + data.target.strata
    shared_block_count = np.count_nonzero(np.diff(np.unique(blocks_by_sample) // 2) == 0)
    # If one sample follows the other, the time block at the boundary is split in two.
    return time_blocks if shared_block_count > 1 else blocks_by_sample


def is_time_series(data: Dataset) -> bool:
    """Return whether `data` has time blocks and no groups."""
    return data.dependence.time_blocks is not None and data.dependence.groups is None


def limit_sample_ratio(data: Dataset, max_ratio: int, rng: np.random.Generator) -> Dataset:
    """Drop random units of the larger sample until it has `max_ratio` times those of the other."""
    units = find_units(data)
    first, second, both = units.count_by_membership().tolist()
    max_unit_count = max(max_ratio * (min(first, second) + both), PARAMETERS.block_count)
    if max(first, second) <= max_unit_count:
        return data
    is_kept = units.draw_ranks(rng) < max_unit_count
    return take_rows(data, np.flatnonzero(is_kept[units.unit_of_row]))


def equalise_unit_sizes(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Drop shuffled rows from the sample with the larger units, so that units are exchangeable."""
    units = find_units(data)
    unit_counts = units.count_by_membership()[: Membership.BOTH]
    if units.are_single_rows or not unit_counts.all():
        return data
    sizes = np.bincount(units.unit_of_row)
    mean_sizes = np.bincount(units.membership, sizes)[: Membership.BOTH] / unit_counts
    new_sizes = sizes * np.append(mean_sizes.min() / mean_sizes, 1)[units.membership]
    new_sizes = np.maximum(np.floor(new_sizes + rng.random(len(new_sizes))), 1)
    is_kept = rank_within_groups(units.unit_of_row) < new_sizes[units.unit_of_row]
    return take_rows(data, np.flatnonzero(is_kept))
