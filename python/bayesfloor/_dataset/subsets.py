"""Subsets of a dataset, taken without encoding it again."""

from dataclasses import replace

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._runtime.arrays import Array


def take_rows(data: Dataset, rows: Array) -> Dataset:
    """Return the given rows. Empty classes are removed, and the others keep their order."""
    full_table = data.table

    def take_from_each(columns: dict[Name, Array]) -> dict[Name, Array]:
        return {name: values[rows] for name, values in columns.items()}

    table = replace(
        full_table,
        values=full_table.values[rows],
        sparse=None if full_table.sparse is None else full_table.sparse[rows],
        numbers_left_out=take_from_each(full_table.numbers_left_out),
        texts_left_out=take_from_each(full_table.texts_left_out),
        keys_left_out=take_from_each(full_table.keys_left_out),
        categories=take_from_each(full_table.categories),
        dates=take_from_each(full_table.dates),
        source_rows=rows if full_table.source_rows is None else full_table.source_rows[rows],
    )
    return Dataset(table, data.target.take(rows), data.dependence.take(rows))


def drop_duplicates(data: Dataset) -> Dataset:
    """Return the rows that are not duplicates."""
    return (
        data
        if data.dependence.representative_index is None
        else take_rows(data, data.distinct_rows)
    )


def take_columns(data: Dataset, feature_indices: Array) -> Dataset:
    """Return the given features of every row, without the metadata of their source columns."""
    values = data.table.values.take(feature_indices, axis=1)
    table = EncodedTable(values, (), data.table.prescaled[feature_indices])
    return replace(data, table=table)


def replace_features(data: Dataset, values: Array) -> Dataset:
    """Return the same rows and target with `values` as features, marked as already scaled."""
    table = EncodedTable(np.ascontiguousarray(values), (), np.ones(values.shape[1], dtype=bool))
    return replace(data, table=table)
