"""A cosine basis of each column's ranks, which spans smooth effects in any unit."""

import math

import numpy as np

from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._stats.ranks import compute_dense_ranks, compute_doubled_midranks


def compute_cosine_basis(values: Array, frequency_count: int) -> Array:
    """Return centred basis functions of shape (columns, frequency_count, rows).

    They are not normalised, so those that distinguish only a rare value have a small norm.
    """
    row_count, column_count = values.shape
    angles = np.arange(1, 2 * row_count, dtype=np.float32) * (math.pi / (2 * row_count))
    cosines = np.cos(np.arange(1, frequency_count + 1, dtype=np.float32)[:, None] * angles)
    basis = np.zeros((column_count, frequency_count, row_count), np.float32)
    for block in split_into_blocks(column_count, row_count):
        for ranks, column_basis in zip(
            compute_dense_ranks(values[:, block]), basis[block], strict=True
        ):
            # A column of k distinct values has only k - 1 linearly independent functions.
            functions = column_basis[: ranks.max()]
            functions[:] = cosines[: len(functions)].take(compute_doubled_midranks(ranks), axis=1)
            functions -= functions.mean(axis=1, keepdims=True)
    return basis
