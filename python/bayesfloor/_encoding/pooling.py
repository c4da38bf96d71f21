"""A reference and a batch as the two classes of one dataset."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import ColumnKind, Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._encoding.column_fitting import ColumnFitOptions, encode_columns
from bayesfloor._encoding.column_values import take_values
from bayesfloor._encoding.precision import round_to_half
from bayesfloor._encoding.table_encoder import EncodedSample
from bayesfloor._runtime.arrays import Array


def pool_samples(
    reference: EncodedSample, batch: EncodedSample, rows: Array | None = None
) -> Dataset:
    """Return `rows` of the reference (all by default) as class 0, and the batch as class 1.

    The column encoders are fitted again to both samples. A test needs that symmetry, whereas the
    reference's encoders represent its own rare categories and words better than the batch's. The
    columns are the same, with other spans.
    """
    selection = slice(None) if rows is None else rows
    sizes = [reference.data.row_count if rows is None else len(rows), batch.data.row_count]
    table = _encode_jointly(reference, batch, selection, sizes)

    def concatenate(first: Array | None, second: Array | None, option: str) -> Array | None:
        if (first is None) != (second is None):
            raise ValueError(f"{option} must be given for both the reference and the batch.")
        return None if first is None or second is None else np.append(first[selection], second)

    first, second = reference.data.dependence, batch.data.dependence
    groups = concatenate(first.groups, second.groups, "groups")
    time = concatenate(first.time, second.time, "time")
    for name, keys in batch.table.keys_left_out.items():
        reference_keys = reference.table.keys_left_out[name][selection]
        table.keys_left_out[name] = _renumber(np.append(reference_keys, keys))
    dependence = DependenceStructure(None if groups is None else _renumber(groups), time)
    return Dataset(table, ClassificationTarget.for_samples(*sizes), dependence)


def _encode_jointly(
    reference: EncodedSample, batch: EncodedSample, rows: Array | slice, sizes: list[int]
) -> EncodedTable:
    parts, left_out = dict[Name, tuple[Any, Any]](), dict[Name, Any]()
    kinds = {column.name: column.kind for column in reference.table.columns}
    for column in reference.table.columns:
        if (name := column.name) in reference.column_values:
            first = take_values(reference.column_values[name], rows)
            second = take_values(batch.column_values[name], slice(None))
            if name in reference.half_precision or name in batch.half_precision:
                first, second = round_to_half(first), round_to_half(second)
            parts[name] = first, second
        elif change := batch.changed.get(name):
            parts[name], kinds[name] = change.take_parts(rows), change.kind
        else:
            parts[name], left_out[name] = (None, None), column.left_out
    options = ColumnFitOptions(sizes, None, parts.keys(), left_out, has_inferred_types=True)
    table = encode_columns(parts, options)
    table.columns = tuple(
        replace(column, kind=kind)
        if kind in (ColumnKind.TIME, ColumnKind.FORMAT) or not column.used
        else column
        for column, kind in zip(table.columns, kinds.values(), strict=True)
    )
    return table


def _renumber(codes: Array) -> Array:
    return np.unique(codes, return_inverse=True)[1].astype(np.uint32)
