"""Dense ranks, midranks and ranks within strata."""

import numpy as np

from bayesfloor._runtime.arrays import Array, split_into_blocks


def compute_dense_ranks(values: Array) -> Array:
    """Return each value's number of smaller distinct values in its column, as (columns, rows)."""
    ranks = np.zeros(values.shape[::-1], dtype=np.uint32)
    for block in split_into_blocks(*values.T.shape):
        columns = np.ascontiguousarray(values[:, block].T)
        is_above_min = columns > columns.min(axis=1, keepdims=True)
        ranks[block] = is_above_min
        # A column with at most two distinct values needs no sort.
        needs_sort = (is_above_min & (columns < columns.max(axis=1, keepdims=True))).any(axis=1)
        indices = np.flatnonzero(needs_sort) + block.start
        for column, index in zip(columns[needs_sort], indices, strict=True):
            order = np.argsort(column)
            ascending = column[order]
            ranks[index, order[1:]] = np.cumsum(ascending[1:] != ascending[:-1], dtype=np.uint32)
    return ranks


def compute_doubled_midranks(ranks: Array) -> Array:
    """Return twice the zero-based midrank of each value, given one column's dense `ranks`."""
    counts = np.bincount(ranks)
    doubled: Array = (2 * np.cumsum(counts) - counts - 1)[ranks]
    return doubled


def rank_within_groups(codes: Array) -> Array:
    """Return, for each row, the number of earlier rows with the same code."""
    order = np.argsort(codes, kind="stable")
    counts = np.bincount(codes)
    ranks = np.empty(len(codes), dtype=np.intp)
    ranks[order] = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return ranks


def interleave_strata(strata: Array, fractions: Array) -> Array:
    """Return a row order whose prefixes contain every stratum, in proportion to `fractions`."""
    return np.argsort(rank_within_groups(strata) / fractions[strata], kind="stable")


def renumber_by_first_row(codes: Array) -> Array:
    """Return `codes` renumbered from 0, in order of first occurrence."""
    _, first_rows, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first_rows))[inverse])
