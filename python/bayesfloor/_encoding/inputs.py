"""Reading one or two samples, and matching their columns by name or by index."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import MAX_DENSIFIED_VALUES, check_shape
from bayesfloor._encoding.column_values import SPARSE_NAME, SparseMatrix, check_readable
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._encoding.roles import RawInput
from bayesfloor._encoding.sources import Source, densify, get_shape, read_source, split_columns
from bayesfloor._formatting.values import format_list


def read_inputs(arguments: Mapping[str, Any], *, always_dense: bool) -> list[RawInput]:
    """Read the samples of one table, by argument name. Either all stay sparse, or none."""
    inputs = [RawInput(name, data, read_source(data, name)) for name, data in arguments.items()]
    if not any(isinstance(sample.source, SparseMatrix) for sample in inputs):
        return inputs
    shapes = [get_shape(sample.source) for sample in inputs]
    size, width = sum(rows * columns for rows, columns in shapes), shapes[0][1]
    is_narrow = width <= PARAMETERS.max_narrow_columns and size <= MAX_DENSIFIED_VALUES
    is_small = width <= PARAMETERS.max_small_columns and size <= PARAMETERS.max_small_values
    has_frame = any(isinstance(sample.source, dict) for sample in inputs)
    if always_dense or is_narrow or is_small or has_frame:
        return [replace(each, source=densify(each.source, each.argument)) for each in inputs]
    from bayesfloor._encoding.sparse import as_sparse

    return [replace(sample, source=as_sparse(sample.source)) for sample in inputs]


def align_inputs(inputs: list[RawInput]) -> list[RawInput]:
    """Give two samples the same column names, unless both are frames with several columns."""
    if len(inputs) == 1:
        return inputs
    x, y = inputs[0].source, inputs[1].source
    (x_row_count, x_width), (y_row_count, y_width) = get_shape(x), get_shape(y)
    if not (isinstance(x, dict) and isinstance(y, dict) and max(x_width, y_width) > 1):
        check_widths(x_width, y_width)
        if isinstance(x, dict) or isinstance(y, dict):
            names = x if isinstance(x, dict) else split_columns(y)
            inputs = [replace(each, source=rename_columns(each.source, names)) for each in inputs]
    width = 1 if isinstance(x, SparseMatrix) else x_width
    check_shape("x with y", x_row_count + y_row_count, width)
    return inputs


def collect_columns(
    sources: Sequence[Source], optional: Collection[Name], dropped: Collection[Name]
) -> dict[Name, list[Any]]:
    """Return each column's values in each sample.

    An `optional` column may be absent from a sample, and a `dropped` one may be unreadable.
    """
    if isinstance(sources[0], SparseMatrix):
        return {SPARSE_NAME: list(sources)}
    tables = [split_columns(source) for source in sources]
    for sample, table in zip("xy" if len(tables) == 2 else [None], tables, strict=True):
        for name, values in table.items():
            if name not in dropped:
                check_readable(values, sample)
    check_names(tables[0], tables[-1], optional)
    names = dict.fromkeys(name for table in tables for name in table)
    return {name: [table[name] for table in tables if name in table] for name in names}


def rename_columns(source: Source, names: Collection[Name]) -> Source:
    """Return the columns of `source`, in order, under `names`."""
    return dict(zip(names, split_columns(source).values(), strict=True))


def check_widths(x_width: int, y_width: int) -> None:
    """Raise ValueError if two samples cannot be matched by column index."""
    if x_width != y_width:
        raise ValueError(
            f"x and y must have the same number of columns, but x has {x_width} and y has "
            f"{y_width}; pass the same features in both."
        )


def check_names(x: Collection[Name], y: Collection[Name], optional: Collection[Name]) -> None:
    """Raise ValueError if two samples cannot be matched by column name."""
    differences = [
        f"only {sample} has {format_list(unmatched)}"
        for sample, own, other in (("x", x, y), ("y", y, x))
        if (unmatched := [name for name in own if name not in other and name not in optional])
    ]
    if differences:
        raise ValueError(
            "x and y must have the same columns, matched by name, but "
            f"{' and '.join(differences)}; rename or drop those."
        )
