"""Detecting a column that identifies subjects, though it may look like any category or integer.

A real feature may be strongly associated with the label. An identifier is distinguished by its
name, by levels that can be recognised from the other columns, or by one label for each level.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesfloor._dataset.columns import Column, ColumnKind
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure, DoubtCause
from bayesfloor._dataset.target import compute_null_loss
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._dependence.signs import compare_distances, compute_z_score, sample_rows
from bayesfloor._encoding.identifiers import is_identifier_name
from bayesfloor._runtime.arrays import Array

MAX_PAIRS = 500
MAX_FEATURES = 100
# Each structure costs one more fit.
MAX_STRUCTURES = 2


class _Candidate(NamedTuple):
    score: float
    column: Column
    values: Array
    replaces_column: bool


class _MatchedRows(NamedTuple):
    """For each of `rows`, one row of the same key, one of the next key, and one of any key."""

    rows: Array
    same_key: Array
    next_key: Array
    random_key: Array


def detect_identifiers(data: Dataset) -> Iterator[DependenceStructure]:
    """Yield the groups of the columns that are most likely to identify subjects."""
    columns = list(_find_discrete_columns(data))
    if not columns:
        return
    # Enough rows to contain a hundred pairs, even if every subject has only two rows.
    rows = sample_rows(data.row_count, max(4 * MAX_PAIRS, 16 * math.isqrt(data.row_count)))
    candidates = filter(None, (_score_column(data, *each, rows) for each in columns))
    for candidate in sorted(candidates, key=lambda each: -each.score)[:MAX_STRUCTURES]:
        yield DependenceStructure(
            groups=np.unique(candidate.values, return_inverse=True)[1].astype(np.uint32),
            cause=DoubtCause.IDENTIFIER,
            column=candidate.column.name,
            replaces_column=candidate.replaces_column,
        )


def _find_discrete_columns(data: Dataset) -> Iterator[tuple[Column, Array]]:
    """Yield the left-out keys, and each category or integer column that is not the only feature."""
    table = data.table
    if data.dependence.groups is not None:
        return
    probes = table.values[[0, data.row_count // 2, -1]]
    is_integer = (probes == np.floor(probes)).all(axis=0)
    for column in table.columns:
        name, span = column.name, column.span
        if name in table.keys_left_out:
            yield column, table.keys_left_out[name]
        elif not 0 < span.stop - span.start < len(is_integer):
            continue
        elif name in table.categories:
            yield column, table.categories[name]
        elif column.kind is ColumnKind.NUMBER and is_integer[span.start]:
            yield column, table.values[:, span.start]


def _score_column(data: Dataset, column: Column, values: Array, rows: Array) -> _Candidate | None:
    """Test a column on the sampled `rows`, and return None if it is not an identifier."""
    _, levels, sizes = np.unique(values[rows], return_inverse=True, return_counts=True)
    is_named = column.name in data.table.keys_left_out or is_identifier_name(column.name)
    if (
        len(sizes) < (PARAMETERS.min_named_level_count if is_named else PARAMETERS.min_level_count)
        or sizes.max() > PARAMETERS.max_level_fraction * len(rows)
        or sizes @ (sizes - 1) < 2 * PARAMETERS.min_level_pair_count
    ):
        return None
    concordance = _compute_concordance(data, column, rows, levels)
    if concordance >= PARAMETERS.min_concordance:
        # The first row of a level cannot be recognised.
        concordance *= 1 - len(np.unique(values)) / data.row_count
    has_evidence = concordance >= PARAMETERS.min_concordance or _has_constant_labels(
        data, column, rows, levels
    )
    if not (is_named or has_evidence):
        return None
    # If the name is the only evidence, a number remains a feature: it may be a measurement.
    replaces_column = has_evidence or column.kind is not ColumnKind.NUMBER or not column.used
    return _Candidate(is_named + concordance, column, values, replaces_column)


def _compute_concordance(data: Dataset, column: Column, rows: Array, levels: Array) -> float:
    """Return how much more often the other features are closest within a level than in the next.

    The result is a mean sign, and 0 if it is not significant. Rows are matched within a stratum.
    """
    strata = data.target.strata[rows].astype(np.intp)
    matched = _match_rows(strata * (int(levels.max()) + 1) + levels, strata)
    features = np.delete(np.arange(data.table.values.shape[1]), column.span)
    features = features[:: len(features) // MAX_FEATURES + 1]
    values = data.table.values[np.ix_(rows, features)]
    # A feature that is constant within each level is an attribute of it, like a product's price.
    values = values[:, (values[matched.rows] != values[matched.same_key]).any(axis=0)]

    def compute_majority_signs(near_rows: Array, far_rows: Array) -> Array:
        signs = compare_distances(values, matched.rows, near_rows, far_rows)
        return np.asarray(np.sign(signs.sum(axis=1)))

    within_level = compute_majority_signs(matched.same_key, matched.next_key)
    if compute_z_score(within_level) < PARAMETERS.critical_z:
        return 0.0
    # For a measurement, the next level is also closer than a random one.
    adjacent_level = compute_majority_signs(matched.next_key, matched.random_key)
    return float(within_level.mean() - max(adjacent_level.mean(), 0))


def _has_constant_labels(data: Dataset, column: Column, rows: Array, levels: Array) -> bool:
    """Return whether many small levels have one label each, unrelated to that of the next level."""
    if int(levels.max() + 1) ** 2 < data.row_count:
        return False
    strata = data.target.strata[rows]
    matched = _match_rows(levels, np.zeros_like(levels))
    within_count, adjacent_count = (
        np.count_nonzero(strata[matched.rows] != strata[other_rows])
        for other_rows in (matched.same_key, matched.next_key)
    )
    expected = len(matched.rows) * compute_null_loss(data.target.stratum_sizes / data.row_count)
    is_unordered = (
        column.kind is not ColumnKind.NUMBER
        or adjacent_count > PARAMETERS.min_adjacent_disagreement * expected
    )
    return bool(
        is_unordered
        and expected > PARAMETERS.critical_z**2
        and within_count <= PARAMETERS.max_label_disagreement * expected
    )


def _match_rows(keys: Array, strata: Array) -> _MatchedRows:
    """Match up to `MAX_PAIRS` rows within their strata. Sorting by `keys` must sort `strata`."""
    order = np.argsort(keys, kind="stable")
    keys, strata = keys[order], strata[order]
    anchors = np.flatnonzero(keys[1:] == keys[:-1])
    anchors = anchors[:: len(anchors) // MAX_PAIRS + 1]
    # Each match has its anchor's offset within the next key, so that few pairs share a row.
    next_starts = np.minimum(np.searchsorted(keys, keys[anchors], "right"), len(keys) - 1)
    next_sizes = np.searchsorted(keys, keys[next_starts], "right") - next_starts
    next_key = next_starts + (anchors - np.searchsorted(keys, keys[anchors])) % next_sizes
    is_valid = (keys[next_key] != keys[anchors]) & (strata[next_key] == strata[anchors])
    anchors, next_key = anchors[is_valid], next_key[is_valid]
    starts, ends = (np.searchsorted(strata, strata[anchors], side) for side in ("left", "right"))
    random_key = np.random.default_rng(0).integers(starts, ends)
    return _MatchedRows(order[anchors], order[anchors + 1], order[next_key], order[random_key])
