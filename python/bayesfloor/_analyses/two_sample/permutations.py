"""Random permutations of the sample labels, and sums of scores under each.

The exchangeable units are merged at random into a few hundred blocks of equal size, and the blocks
are permuted. That is as valid as permuting the units, and it makes every statistic a product of
small matrices, whatever the number of rows.

In every array that has an axis of permutations, index 0 holds the observed labels.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._analyses.two_sample.units import Membership, find_units, is_time_series
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._runtime.arrays import Array

# A score is constant if the variance of its sum is below this multiple of its own variance.
MIN_RELATIVE_VARIANCE = 1e-6
# exp(-690) is about 1e-300, so the smallest p-value does not underflow.
MAX_LOG_ARRANGEMENT_COUNT = 690


@dataclass(frozen=True, slots=True)
class Permutations:
    """Under permutation b, row i has the centred label ``(labels @ block_weights)[b, i]``.

    Blocks that lie within one sample exchange labels. A unit that is in both samples is a paired
    comparison, and its block flips the sign of that comparison.
    """

    block_weights: Any
    """Sparse, of shape (blocks, rows): the weight of each row in its block."""
    labels: Array
    """Of shape (1 + permutation_count, blocks)."""
    sample_sizes: Array
    has_independent_rows: bool
    design_effect: float
    """The null variance of an observed statistic divided by its variance over the permutations."""
    min_pvalue: float
    """The probability of the most extreme arrangement of the units, or of its mirror image."""

    @classmethod
    def draw(cls, data: Dataset, rng: np.random.Generator) -> Self:
        """Assign the units of `data` to blocks, and draw the permutations of the blocks."""
        units = find_units(data)
        unit_of_row, second_fraction, membership = units
        unit_counts = units.count_by_membership()
        blocks_per_unit = min(PARAMETERS.block_count / len(membership), 1)
        block_counts = np.rint(unit_counts * blocks_per_unit).astype(np.intp)
        block_counts = np.maximum(block_counts, unit_counts > 0)
        first_block = (np.cumsum(block_counts) - block_counts)[membership]
        block_of_row = (first_block + units.draw_ranks(rng) % block_counts[membership])[unit_of_row]

        is_paired = membership[unit_of_row] == Membership.BOTH
        weights = np.where(is_paired, data.target.strata - second_fraction[unit_of_row], 1)
        block_weights = sparse.csc_array(
            (weights.astype(np.float32), block_of_row, np.arange(data.row_count + 1)),
            shape=(block_counts.sum(), data.row_count),
        )
        block_membership = np.repeat(np.arange(len(Membership)), block_counts)
        is_serial = is_time_series(data) and not units.are_single_rows
        return cls(
            block_weights=block_weights,
            labels=_draw_labels(block_membership, np.bincount(block_of_row), rng),
            sample_sizes=data.target.stratum_sizes,
            has_independent_rows=units.are_single_rows,
            design_effect=PARAMETERS.serial_design_effect if is_serial else 1.0,
            min_pvalue=_compute_min_pvalue(*unit_counts),
        )

    def compute_z_scores(self, scores: Any) -> Array:
        """Standardise the second sample's sum of each score, under each permutation.

        Parameters
        ----------
        scores : ndarray or sparse array of shape (rows, scores)
            A sparse array must hold only zeros and ones.

        Returns
        -------
        ndarray of shape (1 + permutation_count, scores)
            Z-scores, corrected for skewness. They are 0 for a sum that no permutation changes.
        """
        if sparse.issparse(scores):
            block_sums = (self.block_weights @ scores).toarray()
            mean = scores.sum(axis=0) / scores.shape[0]
            second_moment = mean * (1 - mean)
            third_moment = second_moment * (1 - 2 * mean)
        else:
            scores = scores - scores[0]  # so that a constant score is exactly 0
            scores -= np.full(len(scores), 1 / len(scores), scores.dtype) @ scores
            block_sums, squares = self.block_weights @ scores, np.square(scores)
            second_moment = squares.mean(axis=0, dtype=float)
            third_moment = (squares * scores).mean(axis=0, dtype=float)
        sums = self.labels @ block_sums
        if self.has_independent_rows:
            # The exact moments of the sum of m values drawn from n without replacement.
            n, m = self.sample_sizes.sum().item(), self.sample_sizes[1].item()
            variance = second_moment * (m * (n - m) / (n - 1))
            third_cumulant = third_moment * (m * (n - m) / (n - 1) * (n - 2 * m) / max(n - 2, 1))
        else:
            squares = np.square(sums)
            variance, third_cumulant = squares.mean(axis=0), (squares * sums).mean(axis=0)
        sums[0] /= math.sqrt(self.design_effect)
        varies = (second_moment > 0) & (variance > MIN_RELATIVE_VARIANCE * second_moment)
        scale = np.divide(1, np.sqrt(variance), np.zeros(len(varies), np.float32), where=varies)
        skewness = (third_cumulant * scale * scale * scale).astype(np.float32)
        return _correct_skewness(sums * scale, skewness)

    def compute_quadratic_forms(self, pair_weights: Array) -> Array:
        """Return, for each permutation, the weighted sum of label products over pairs of blocks.

        `pair_weights` has shape (blocks, blocks), and its diagonal is ignored.
        """
        pair_weights = (pair_weights + pair_weights.T).astype(np.float32)
        np.fill_diagonal(pair_weights, 0)
        sums: Array = np.einsum("bi,bi->b", self.labels @ pair_weights, self.labels)
        sums[0] -= (sums[0] - sums[1:].mean()) * (1 - 1 / self.design_effect)
        return sums


def _draw_labels(membership: Array, block_sizes: Array, rng: np.random.Generator) -> Array:
    """Return centred sample labels for the unpaired blocks, and random signs for the paired ones.

    `membership` is sorted, so the paired blocks come last.
    """
    permutation_count = PARAMETERS.permutation_count
    labels = np.ones((1 + permutation_count, len(membership)), np.float32)
    unpaired_count = np.count_nonzero(membership != Membership.BOTH)
    unpaired, paired = labels[:, :unpaired_count], labels[:, unpaired_count:]
    unpaired[:] = membership[:unpaired_count]
    if second_count := np.count_nonzero(membership == Membership.SECOND):
        keys = rng.random((permutation_count, unpaired_count))
        unpaired[1:] = keys <= np.partition(keys, second_count - 1)[:, second_count - 1, None]
        sizes = block_sizes[:unpaired_count]
        unpaired -= (unpaired @ (sizes / sizes.sum()).astype(np.float32))[:, None]
    paired[1:] -= 2 * rng.integers(2, size=paired[1:].shape)
    return labels


def _compute_min_pvalue(first_count: int, second_count: int, paired_count: int) -> float:
    """Return the smallest p-value that these numbers of units allow."""
    smaller, larger = sorted((first_count, second_count))
    log_combination_count = (
        math.lgamma(smaller + larger + 1) - math.lgamma(smaller + 1) - math.lgamma(larger + 1)
    )
    log_count = min(log_combination_count + paired_count * math.log(2), MAX_LOG_ARRANGEMENT_COUNT)
    has_mirror_image = first_count == second_count or not smaller
    return min((2 if has_mirror_image else 1) * math.exp(-log_count), 1.0)


def _correct_skewness(z_scores: Array, skewness: Array) -> Array:
    """Shrink z-scores in the long tail to the deviance residual of an equally skewed Poisson count.

    References
    ----------
    McCullagh and Nelder, "Generalized Linear Models", 2nd edition, 1989.
    """
    # (count - mean) / mean. Its lower limit leaves the short tail almost unchanged.
    relative_excess = np.maximum(z_scores * skewness, 0.01)
    deviance = 2 * ((1 + relative_excess) * np.log1p(relative_excess) - relative_excess)
    return np.asarray(z_scores * np.sqrt(deviance) / relative_excess)
