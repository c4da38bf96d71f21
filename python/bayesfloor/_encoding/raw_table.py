"""The caller's columns before encoding, for arguments and reports that name them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.column_values import SparseMatrix, check_readable
from bayesfloor._encoding.factor import ColumnValues
from bayesfloor._encoding.roles import find_name, is_name
from bayesfloor._encoding.row_axis import RowAxis
from bayesfloor._encoding.sources import Source, densify, split_columns


@dataclass(frozen=True, slots=True, eq=False)
class RawTable:
    """The columns of `X` as they were read, and the rows that later arguments must match.

    The values of a `dropped` column are available only to an argument that names it, and only in
    the process that read them: a pickle omits them.
    """

    source: Source
    row_axis: RowAxis
    dropped: Set[Name] = frozenset()
    class_order: tuple[Any, ...] = ()
    """The categories of an ordered categorical label, in their declared order."""
    kept: Set[Name] = frozenset()
    time_zones: Mapping[Name, str | None] = field(default_factory=dict)
    """Those of the datetime columns that give calendar parts."""
    omitted: Set[Name] = field(default=frozenset(), kw_only=True)
    """The dropped columns that pickling removed from `source`."""

    def __getstate__(self) -> list[Any]:
        source, row_axis = self.source, self.row_axis
        if row_axis.index is not None and not self.dropped.isdisjoint(row_axis.index.names):
            row_axis = replace(row_axis, index=None)
        if self.dropped:
            placeholder = np.empty(0)  # keeps the positions of the other columns
            source = {
                name: placeholder if name in self.dropped else values
                for name, values in split_columns(source).items()
            }
        dropped = self.dropped
        return [source, row_axis, dropped, self.class_order, self.kept, self.time_zones, dropped]

    def get_columns(self) -> dict[Name, ColumnValues]:
        """Return the columns that were not dropped. A sparse matrix contributes none."""
        return {
            name: values
            for name, values in split_columns(self.source).items()
            if name not in self.dropped and not isinstance(values, SparseMatrix)
        }

    def get_dense_columns(self) -> dict[Name, ColumnValues]:
        """Return the columns that were not dropped, with those of a sparse matrix made dense."""
        columns = self.get_columns()
        for part in self.source.values() if isinstance(self.source, dict) else [self.source]:
            if isinstance(part, SparseMatrix):
                values = split_columns(densify(part, "X"))
                columns |= zip(part.names or values, values.values(), strict=True)
        return columns

    def find_column(self, name: Name, argument: str) -> Name:
        """Return the column that has this name, or else this position."""
        return find_name(list(split_columns(self.source)), name, argument, "X")

    def read_columns(self, values: Any, argument: str) -> dict[Name, ColumnValues]:
        """Return the column that `values` names, or else its own columns, matched to the rows."""
        if not is_name(values):
            return self.row_axis.read_columns(values, argument)
        if (name := self.find_column(values, argument)) in self.omitted:
            raise ValueError(
                f"{argument} names the dropped column {name!r}, which a pickled study does not "
                "store; pass its values instead."
            )
        return {name: check_readable(split_columns(self.source)[name])}
