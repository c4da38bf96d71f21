"""An encoder that is fitted to a reference sample once, and then transforms later batches."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bayesfloor._dataset.columns import Column, ColumnKind, LeftOutReason, Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._encoding.assembly import FittedColumn, assemble
from bayesfloor._encoding.column_encoders import GroupNumbering, NumberEncoder
from bayesfloor._encoding.column_values import SPARSE_NAME
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.inputs import check_names, check_widths, collect_columns, rename_columns
from bayesfloor._encoding.monitoring import IdentifierMonitor, MonitoredChange
from bayesfloor._encoding.pipeline import EncoderOptions, encode_inputs
from bayesfloor._encoding.precision import is_half
from bayesfloor._encoding.reference_columns import ReferenceColumn
from bayesfloor._encoding.roles import Names, RawInput, is_name, read_roles
from bayesfloor._encoding.sources import densify, get_shape, read_source
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, slots=True, eq=False)
class EncodedSample:
    """The reference or a batch, in the reference's feature space.

    Attributes
    ----------
    data : Dataset
        The rows, as one class. A batch's new groups are numbered after the reference's.
    column_values : dict
        Each compared column: float64 with NaN for missing values, a matrix of vectors, or a
        `Factor` whose levels are the reference's followed by any new ones. Text and a sparse matrix
        are unencoded.
    novel : dict
        For each column that has any, a mask of the values that are unlike all others in the
        reference: a new category, a missing value where there was none, a value of another type, or
        a change in a constant. In the reference itself these are the categories that occur once,
        whose rate equals that of new categories in a batch.
    half_precision : set
        The columns that have passed through float16.
    changed : dict
        For a batch, each left-out column whose unit, type or missingness is not the reference's.
    """

    data: Dataset
    column_values: Mapping[Name, Any]
    novel: Mapping[Name, Array]
    half_precision: Set[Name]
    changed: Mapping[Name, MonitoredChange] = field(default_factory=dict)

    @property
    def table(self) -> EncodedTable:
        """The encoded features."""
        return self.data.table

    @property
    def scalar_values(self) -> dict[Name, Any]:
        """The entries of `column_values` that hold one number, time or category in each row."""
        kinds = ColumnKind.NUMBER, ColumnKind.TIME, ColumnKind.CATEGORY
        names = {column.name for column in self.table.columns if column.kind in kinds}
        return {name: values for name, values in self.column_values.items() if name in names}


@dataclass(frozen=True, slots=True, eq=False)
class TableEncoder:
    """The result of the encoding pipeline on a reference. It is immutable and picklable."""

    columns: tuple[Column, ...]
    """The metadata of each column of the reference."""
    _reference_columns: Mapping[Name, ReferenceColumn]
    _input_width: int
    _has_column_names: bool
    _dtype: np.dtype[Any]
    _dropped: Set[Name]
    _option_columns: Mapping[str, Name]
    """The columns that the options groups and time named."""
    _group_numbering: GroupNumbering | None
    _key_numberings: Mapping[Name, GroupNumbering]
    _monitors: Mapping[Name, IdentifierMonitor]

    @classmethod
    def fit(
        cls, x: Any, *, keep: Names = (), drop: Names = (), groups: Any = None, time: Any = None
    ) -> tuple[Self, EncodedSample]:
        """Return the encoder fitted to the reference `x`, and `x` encoded."""
        options = EncoderOptions(keep, drop, groups, time)
        encoding = encode_inputs({"x": x}, options, needs_encoders=True)
        table, roles, source = encoding.data.table, encoding.roles, encoding.inputs[0].source
        raw_columns = {name: values for name, [values] in encoding.columns.items()}
        group_numbering = None
        if roles.groups is not None:
            group_numbering = GroupNumbering.fit(roles.group_values[0], roles.groups)
        encoder = cls(
            columns=table.columns,
            _reference_columns={
                fitted.column.name: ReferenceColumn.from_fitted(fitted)
                for fitted in encoding.fitted_columns
            },
            _input_width=get_shape(source)[1],
            _has_column_names=isinstance(source, dict),
            _dtype=table.values.dtype,
            _dropped=roles.dropped,
            _option_columns={k: v for k, v in (("groups", groups), ("time", time)) if is_name(v)},
            _group_numbering=group_numbering,
            _key_numberings={
                name: GroupNumbering.fit(raw_columns[name], codes)
                for name, codes in table.keys_left_out.items()
            },
            _monitors={
                column.name: monitor
                for column in table.columns
                if column.name not in roles.left_out
                and (monitor := IdentifierMonitor.fit(column, raw_columns[column.name]))
            },
        )
        singletons = {
            fitted.column.name: (fitted.values.count_levels() == 1)[fitted.values.codes]
            for fitted in encoding.fitted_columns
            if fitted.encoder and fitted.column.kind is ColumnKind.CATEGORY
        }
        copies = [_copy_values(fitted) for fitted in encoding.fitted_columns]
        return encoder, _make_sample(encoding.data, copies, raw_columns, singletons)

    def transform(self, y: Any, *, groups: Any = None, time: Any = None) -> EncodedSample:
        """Encode the batch `y`. Groups or times that the reference named are read from `y`."""
        groups = self._option_columns.get("groups") if groups is None else groups
        time = self._option_columns.get("time") if time is None else time
        try:
            batch = self._read_batch(y)
            roles = read_roles([batch], (), (), groups, time)
            parts = collect_columns([batch.source], (), self._dropped)
            raw_columns = {name: values for name, [values] in parts.items()}
            fitted_columns, novel = self._transform_columns(raw_columns, roles.left_out)
        except InvalidValueError as error:
            error.sample = "y"
            raise
        row_count = get_shape(batch.source)[0]
        table = assemble(fitted_columns, row_count)
        table.values = table.values.astype(self._dtype, copy=False)
        if self._group_numbering and roles.group_values:
            roles.groups = self._group_numbering.transform(roles.group_values[0])
        dependence = DependenceStructure(roles.groups, roles.time)
        data = Dataset(table, ClassificationTarget.for_samples(row_count), dependence)
        changed = {
            name: change
            for name, monitor in self._monitors.items()
            if name in raw_columns.keys() - roles.left_out.keys()
            and (change := monitor.compare(raw_columns[name]))
        }
        return replace(_make_sample(data, fitted_columns, raw_columns, novel), changed=changed)

    def decode_number(self, name: Name, number: float) -> Any:
        """Return the value, date or duration that `number` represents in the column `name`."""
        encoder = (self._monitors.get(name) or self._reference_columns[name]).encoder
        if not isinstance(encoder, NumberEncoder):
            raise KeyError(name)
        if encoder.unit == "number":
            return encoder.origin + float(number)
        time_type = np.datetime64 if encoder.unit == "date" else np.timedelta64
        fraction = np.timedelta64(round(number % 1 * 1000), "ms")
        seconds = time_type(encoder.origin + int(number // 1), "s")
        return seconds + fraction if fraction else seconds

    def _read_batch(self, y: Any) -> RawInput:
        """Read `y` in the reference's container type, under the reference's column names."""
        source = read_source(y, "y")
        width, is_named = get_shape(source)[1], self._has_column_names
        if not is_named and SPARSE_NAME in self._reference_columns:
            from bayesfloor._encoding.sparse import as_sparse

            check_widths(self._input_width, width)
            matrix = np.asarray(y) if isinstance(source, dict) else source
            return RawInput("y", y, as_sparse(matrix))
        source = densify(source, "y")
        if not (is_named and isinstance(source, dict) and max(self._input_width, width) > 1):
            check_widths(self._input_width, width)
            source = rename_columns(source, self._reference_columns)
        return RawInput("y", y, source)

    def _transform_columns(
        self, raw_columns: Mapping[Name, Any], left_out: Mapping[Name, LeftOutReason]
    ) -> tuple[list[FittedColumn], dict[Name, Array]]:
        """Return a batch's encoded columns, and the mask of novel rows of each compared one."""
        references = self._reference_columns
        uncompared = {name for name, reference in references.items() if reference.encoder is None}
        check_names(references, raw_columns, uncompared | left_out.keys())
        fitted_columns, novel = [], {}
        for name, reference in references.items():
            if name in uncompared:
                numbering = self._key_numberings.get(name) if name in raw_columns else None
                keys = numbering.transform(raw_columns[name]) if numbering else None
                fitted = FittedColumn(reference.column, keys=keys)
            else:
                fitted, novel[name] = reference.transform(raw_columns[name])
            fitted_columns.append(fitted)
        return fitted_columns, novel


def _copy_values(fitted: FittedColumn) -> FittedColumn:
    """Copy values that may be views of arrays that the caller can modify later."""
    if not isinstance(values := fitted.values, np.ndarray):
        return fitted
    return replace(fitted, values=values.astype(np.float64) if values.ndim == 1 else values.copy())


def _make_sample(
    data: Dataset,
    fitted_columns: Sequence[FittedColumn],
    raw_columns: Mapping[Name, Any],
    novel: Mapping[Name, Array],
) -> EncodedSample:
    compared = {fitted.column.name: fitted for fitted in fitted_columns if fitted.encoder}
    return EncodedSample(
        data,
        {name: fitted.values for name, fitted in compared.items()},
        {name: mask for name, mask in novel.items() if mask.any()},
        {name for name, fitted in compared.items() if _is_half(fitted, raw_columns[name])},
    )


def _is_half(fitted: FittedColumn, raw_values: Any) -> bool:
    """Return whether a column of numbers or vectors has passed through float16."""
    if not isinstance(fitted.values, np.ndarray) or fitted.column.kind is ColumnKind.TIME:
        return False
    return is_half(raw_values if isinstance(raw_values, np.ndarray) else fitted.values)
