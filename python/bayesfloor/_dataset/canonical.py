"""An arrangement of a dataset that is invariant to row and column order, class names and units.

Folds, row samples and ties between equally good splits all depend on row and column indices.
Sorting the rows by hashes of their ranks, and the columns and classes by those rows, removes that
dependence. The hashes come from colour refinement, as used in graph isomorphism tests: each row is
hashed from its columns and its class, each column and class from its rows, and so on until no two
different rows have the same hash.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_columns, take_rows
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._runtime.threads import interruptible
from bayesfloor._stats.hashing import mix_hashes
from bayesfloor._stats.ranks import compute_dense_ranks, interleave_strata

# Measured data needs one or two iterations, and a full grid two for each of its symmetries.
MAX_REFINEMENT_ITERATIONS = 40
# A larger table ranks MIN_RANKED_COLUMNS columns first, and the others only for rows that tie.
MAX_RANKED_VALUES = 10_000_000
MIN_RANKED_COLUMNS = 4


@dataclass(frozen=True, slots=True)
class CanonicalDataset:
    """A dataset whose row i is the caller's ``rows[i]`` and whose stratum c is ``classes[c]``."""

    data: Dataset
    rows: Array
    classes: Array


class _RowHashes(NamedTuple):
    features: Array
    """Equal for rows with identical features, whatever their targets."""
    features_and_target: Array


@interruptible
def canonicalise(
    data: Dataset, seed: int, max_rows: int | None = None, class_priors: Array | None = None
) -> CanonicalDataset:
    """Shuffle the rows from a canonical order, and sort the columns and strata by those rows.

    Beyond `max_rows`, the rows are a stratified sample, in proportions close to `class_priors`.
    """
    rows = shuffle_rows(data, seed)
    if max_rows is not None and max_rows < len(rows):
        weights = data.target.stratum_sizes if class_priors is None else class_priors
        rows = rows[np.sort(interleave_strata(data.target.strata[rows], weights)[:max_rows])]
    data = take_rows(data, rows)
    stratum_order = np.argsort(np.unique(data.target.strata, return_index=True)[1])
    target = data.target.reorder_strata(stratum_order)
    data = replace(data, table=sort_features(data.table), target=target)
    return CanonicalDataset(data, rows, stratum_order)


def sort_features(table: EncodedTable) -> EncodedTable:
    """Sort the features by their values, in rows that are in a canonical order already."""
    order = np.argsort(_hash_columns(table.values))
    return replace(
        table,
        values=table.values.take(order, axis=1),
        prescaled=table.prescaled[order],
        feature_positions=np.argsort(order),
    )


@interruptible
def shuffle_rows(data: Dataset, seed: int) -> Array:
    """Return the row indices in a random order that does not depend on the input order."""
    order = np.argsort(_hash_rows(data).features_and_target)
    return np.random.default_rng(seed).permutation(order)


@interruptible
def sample_points(data: Dataset, count: int, seed: int) -> Array:
    """Return a mask of the rows of `count` distinct points, drawn at random."""
    salt = np.random.default_rng(seed).bit_generator.random_raw()
    random_keys = mix_hashes(_hash_rows(data).features ^ salt)
    return np.asarray(random_keys <= np.unique(random_keys)[:count][-1])


def _hash_columns(values: Array) -> Array:
    """Hash each column by the rows at which it increases. The sums are integers, so exact."""
    row_keys = (mix_hashes(np.arange(len(values), dtype=np.uint64)) >> np.uint64(36)).astype(float)
    hashes = np.zeros(values.shape[1])
    for block in split_into_blocks(*values.shape):
        hashes += row_keys[block][1:] @ (values[block][1:] > values[block][:-1])
    return hashes


def _hash_rows(data: Dataset) -> _RowHashes:
    values = data.table.values
    if values.size <= MAX_RANKED_VALUES or values.shape[1] <= MIN_RANKED_COLUMNS:
        return _refine_colours(data)
    hashes = _refine_colours(take_columns(data, _find_centred_columns(values)))
    _, points, sizes = np.unique(hashes.features, return_inverse=True, return_counts=True)
    tied_rows = np.flatnonzero(sizes[points] > 1)
    if len(tied_rows):
        tie_breakers = _refine_colours(take_rows(data, tied_rows))
        hashes.features[tied_rows] += mix_hashes(tie_breakers.features)
        hashes.features_and_target[tied_rows] += mix_hashes(tie_breakers.features_and_target)
    return hashes


def _find_centred_columns(values: Array) -> Array:
    """Return the columns whose means are nearest their midranges, which are rarely sparse."""
    low, high = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
    with np.errstate(all="ignore"):
        offset = np.abs((values.mean(axis=0, dtype=float) - low) / (high - low) - 0.5)
    offset = np.nan_to_num(offset, nan=1.0)
    return np.flatnonzero(offset <= np.sort(offset)[MIN_RANKED_COLUMNS - 1] + 1e-9)


def _refine_colours(data: Dataset) -> _RowHashes:
    ranks, strata = compute_dense_ranks(data.table.values), data.target.strata
    column_count, stratum_count = len(ranks), len(data.target.stratum_sizes)
    rank_hashes = (mix_hashes(np.arange(1, ranks.max() + 2, dtype=np.uint64)) | np.uint64(1))[ranks]
    index_hashes = mix_hashes(np.arange(1, column_count + stratum_count + 1, dtype=np.uint64))
    distinct_row_count = _count_distinct(
        _hash_features(rank_hashes, index_hashes[:column_count])
        + index_hashes[column_count:][strata]
    )

    colours = np.repeat(index_hashes[:2], [column_count, stratum_count])
    column_colours, stratum_colours = colours[:column_count], colours[column_count:]
    hash_count = 0
    for _ in range(MAX_REFINEMENT_ITERATIONS):
        feature_hashes = _hash_features(rank_hashes, column_colours)
        row_hashes = mix_hashes(feature_hashes + mix_hashes(stratum_colours)[strata])
        column_sums = np.einsum("ij,j->i", rank_hashes, row_hashes)
        column_colours[:] = mix_hashes(column_colours + column_sums)
        np.add.at(stratum_colours, strata, row_hashes)
        previous_hash_count, hash_count = hash_count, _count_distinct(row_hashes)
        if hash_count >= distinct_row_count:
            break
        if hash_count == previous_hash_count:
            _break_symmetry(colours)
    return _RowHashes(feature_hashes, row_hashes + data.target.hash_within_strata())


def _hash_features(rank_hashes: Array, column_colours: Array) -> Array:
    return mix_hashes(np.einsum("ij,i->j", rank_hashes, column_colours))


def _break_symmetry(colours: Array) -> None:
    """Recolour one of a set of columns or strata that the data cannot distinguish."""
    _, first_indices, sizes = np.unique(colours, return_index=True, return_counts=True)
    selected = first_indices[sizes > 1][:1]
    colours[selected] = mix_hashes(colours[selected])


def _count_distinct(hashes: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(hashes))))
