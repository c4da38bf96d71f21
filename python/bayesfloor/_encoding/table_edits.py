"""Changing the role of one column of a dataset, without encoding the table again."""

from collections.abc import Container, Iterable
from dataclasses import replace

import numpy as np

from bayesfloor._dataset.columns import Column, ColumnKind, LeftOutReason, Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._encoding.column_encoders import compute_lower_median
from bayesfloor._encoding.factor import factorize
from bayesfloor._runtime.arrays import Array


def restore_columns(data: Dataset, names: Iterable[Name]) -> Dataset:
    """Return the data with these columns of `numbers_left_out` or `texts_left_out` as features."""
    table = data.table
    for name in names:
        add_column = _add_numbers if name in table.numbers_left_out else _add_text
        table = add_column(table, name)
    return replace(data, table=table)


def use_column_as_groups(data: Dataset, name: Name) -> Dataset:
    """Return the data with one of its columns, a feature or a key, giving the groups instead."""
    table, column = data.table, _get_column(data.table, name)
    span = column.span
    width = span.stop - span.start
    if width == table.values.shape[1]:
        raise ValueError(f"column {name!r} is the only feature, so it cannot give the groups.")
    keys = {**table.keys_left_out, **table.categories}.get(name)
    if keys is None:
        keys = table.values[:, span] if width > 1 else table.values[:, span.start]
    groups = np.unique(keys, return_inverse=True, axis=0 if keys.ndim > 1 else None)[1]
    table = _remove_column(table, replace(column, left_out=LeftOutReason.GROUPS, calendar=False))
    return replace(data, table=table).replace_dependence(groups=groups.ravel().astype(np.uint32))


def _add_numbers(table: EncodedTable, name: Name) -> EncodedTable:
    values = table.numbers_left_out[name]
    is_missing = np.isnan(values)
    imputed = np.where(
        is_missing, 0 if is_missing.all() else compute_lower_median(values[~is_missing]), values
    )
    block = np.column_stack([imputed, is_missing] if is_missing.any() else [imputed])
    column = replace(_get_column(table, name), left_out=None)
    table = _remove_column(table, column)
    return _insert_block(table, column, table.values.shape[1], block, np.arange(block.shape[1]) > 0)


def _add_text(table: EncodedTable, name: Name) -> EncodedTable:
    import scipy.sparse

    from bayesfloor._encoding.ngrams import TextEncoder

    factor = factorize(table.texts_left_out[name].tolist())
    *_, features = TextEncoder.fit(factor, lowercase=False)
    block, matrix = features.numeric, features.sparse
    if block is None:
        return table
    column = Column(name, _get_column(table, name).span, ColumnKind.TEXT, levels=matrix.shape[1])
    table = _remove_column(table, column)
    # The SVD projections of all sparse matrices must stay adjacent.
    start = index = table.values.shape[1]
    if table.sparse is not None:
        start, index = table.reduced.start, table.reduced.stop
        matrix = scipy.sparse.hstack([table.sparse, matrix], "csr")
    table = _insert_block(table, column, index, block, np.ones(block.shape[1], bool))
    return replace(table, sparse=matrix, reduced=slice(start, index + block.shape[1]))


def _get_column(table: EncodedTable, name: Name) -> Column:
    return next(column for column in table.columns if column.name == name)


def _remove_column(table: EncodedTable, column: Column) -> EncodedTable:
    """Delete a column's features and stored values, and record `column` as its description."""
    span, names = column.span, [column.name]
    width = span.stop - span.start

    def shift(other: slice) -> slice:
        return slice(*(i - width * (i >= span.stop) for i in (other.start, other.stop)))

    columns = (column if each.name == column.name else each for each in table.columns)
    values = np.delete(table.values, span, axis=1) if width else table.values
    return replace(
        table,
        values=np.ascontiguousarray(values),
        columns=tuple(replace(each, span=shift(each.span)) for each in columns),
        prescaled=np.delete(table.prescaled, span),
        numbers_left_out=_omit_keys(table.numbers_left_out, names),
        texts_left_out=_omit_keys(table.texts_left_out, names),
        keys_left_out=_omit_keys(table.keys_left_out, names),
        categories=_omit_keys(table.categories, names),
        dates=table.dates if column.used else _omit_keys(table.dates, names),
        reduced=shift(table.reduced),
    )


def _insert_block(
    table: EncodedTable, column: Column, index: int, block: Array, prescaled: Array
) -> EncodedTable:
    """Insert `block` before feature `index`, as the features of `column`."""
    width = block.shape[1]

    def update(other: Column) -> Column:
        if other.name == column.name:
            return replace(column, span=slice(index, index + width))
        shift = width * (other.span.start >= index)
        return replace(other, span=slice(other.span.start + shift, other.span.stop + shift))

    return replace(
        table,
        values=np.hstack([table.values[:, :index], block, table.values[:, index:]]),
        columns=tuple(map(update, table.columns)),
        prescaled=np.insert(table.prescaled, index, prescaled),
    )


def _omit_keys(arrays: dict[Name, Array], names: Container[Name]) -> dict[Name, Array]:
    return {name: values for name, values in arrays.items() if name not in names}
