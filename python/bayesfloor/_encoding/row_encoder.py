"""The encoding of a study's columns, applied to the new rows that its model predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesfloor._dataset.columns import Column, ColumnKind, Name
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._encoding.assembly import FittedColumn, assemble
from bayesfloor._encoding.column_encoders import CategoryEncoder, FeatureBlock, NumberEncoder
from bayesfloor._encoding.column_fitting import ColumnFitOptions, fit_columns
from bayesfloor._encoding.column_values import SPARSE_NAME, SparseMatrix, check_readable
from bayesfloor._encoding.dates import DateCode, decode_dates, infer_date_code, read_local_times
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import find_missing_rows
from bayesfloor._encoding.parsing import is_word
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._encoding.reference_columns import ReferenceColumn
from bayesfloor._encoding.sources import Source, densify, get_shape, read_source, split_columns
from bayesfloor._formatting.values import format_list, format_repr


@dataclass(frozen=True, slots=True, eq=False)
class RowEncoder:
    """The encoders of the columns that are features, or that give calendar parts."""

    references: Mapping[Name, ReferenceColumn]
    columns: Mapping[Name, Column]
    """Every column of the study but a named label, in order."""
    input_width: int
    has_column_names: bool
    time_zones: Mapping[Name, str | None]
    date_codes: Mapping[Name, DateCode | None]
    """Of each column that gives calendar parts. None for a column of a date type."""

    @classmethod
    def fit(
        cls, raw_table: RawTable, table: EncodedTable, sentence_encoder: Any
    ) -> tuple[Self, EncodedTable]:
        """Fit to the columns that `table` uses, and return all the rows encoded."""
        columns = {column.name: column for column in table.columns}
        needed = [name for name, column in columns.items() if column.used or name in table.dates]
        source, row_count = raw_table.source, raw_table.row_axis.row_count
        raw_columns = _split_source(source)
        # Keeping a category could turn it into text, so those keep the caller's choice.
        kept = {name for name in needed if columns[name].kind is not ColumnKind.CATEGORY}
        options = ColumnFitOptions(
            [row_count], None, kept | {*raw_table.kept}, sentence_encoder=sentence_encoder
        )
        fitted = fit_columns({name: [raw_columns[name]] for name in needed}, options)
        is_named = isinstance(source, dict)
        encoder = cls(
            {
                each.column.name: ReferenceColumn.from_fitted(each)
                for each in fitted
                if each.encoder
            },
            columns,
            len(columns) if is_named else get_shape(source)[1],
            is_named,
            raw_table.time_zones,
            {
                name: None if each.column.kind is ColumnKind.TIME else infer_date_code(each.values)
                for each in fitted
                if each.encoder and (name := each.column.name) in table.dates
            },
        )
        encoded = encoder._assemble([each for each in fitted if each.encoder], row_count)
        return encoder, replace(encoded, dates=table.dates)

    def transform(self, X: Any) -> EncodedTable:
        """Encode rows. A frame is matched by name, and needs only the columns that are used."""
        source = read_source(X, "X")
        raw_columns = self._match_columns(source)
        fitted = [self._transform_column(name, raw_columns[name]) for name in self.references]
        table = self._assemble(fitted, get_shape(source)[0])
        return replace(table, dates=table.dates | read_local_times(X, self.time_zones))

    def _match_columns(self, source: Source) -> Mapping[Name, Any]:
        if self.has_column_names and isinstance(source, dict):
            if missing := [name for name in self.references if name not in source]:
                raise ValueError(
                    f"X lacks {format_list(missing)}, which the model was fitted to; pass a data "
                    "frame with those columns, even for one row."
                )
            return source
        if (width := get_shape(source)[1]) != self.input_width:
            raise ValueError(
                f"X has {width:,} columns, but the model was fitted to {self.input_width:,}; "
                "pass the same columns in the same order."
            )
        if SPARSE_NAME in self.references and not self.has_column_names:
            from bayesfloor._encoding.sparse import as_sparse

            values: Any = source
            values = np.column_stack([*values.values()]) if isinstance(values, dict) else values
            return {SPARSE_NAME: as_sparse(values)}
        return dict(zip(self.columns, split_columns(densify(source, "X")).values(), strict=True))

    def _transform_column(self, name: Name, raw_values: Any) -> FittedColumn:
        """Encode a column. A new category or a missing value is valid, but a wrong type is not."""
        fitted, is_novel = self.references[name].transform(check_readable(raw_values))
        encoder = fitted.encoder
        is_numeric = isinstance(raw_values, np.ndarray)
        if isinstance(encoder, CategoryEncoder):
            is_invalid = is_novel & (is_numeric and all(map(is_word, filter(None, encoder.levels))))
        elif isinstance(encoder, NumberEncoder):
            is_invalid = is_novel & np.isnan(fitted.values)
        else:
            is_invalid = is_novel | (is_numeric and fitted.column.kind is ColumnKind.TEXT)
        if is_invalid.any():
            is_invalid[find_missing_rows(raw_values)] = False
        if is_invalid.any():
            raise InvalidValueError(
                f"column {format_repr(name)}",
                "an infinite value or one of another type",
                int(is_invalid.argmax()),
                f"the model was fitted to a column of type {fitted.column.kind.name.lower()}",
                "convert it, or replace it with a missing value",
            )
        if name not in self.date_codes:
            return fitted
        assert isinstance(encoder, NumberEncoder)
        values, code = fitted.values + encoder.origin, self.date_codes[name]
        return replace(fitted, dates=decode_dates(values, code) if code else values)

    def _assemble(self, fitted: Sequence[FittedColumn], row_count: int) -> EncodedTable:
        """Assemble the table. A date that the study left out contributes only calendar parts."""
        parts = [
            each if self.columns[each.column.name].used else replace(each, features=FeatureBlock())
            for each in fitted
        ]
        return assemble(parts, row_count)


def _split_source(source: Source) -> Mapping[Name, Any]:
    return {SPARSE_NAME: source} if isinstance(source, SparseMatrix) else split_columns(source)
