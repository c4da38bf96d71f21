"""Reading pandas, polars and pyarrow objects through narwhals. Imported on first use."""

from typing import Any

import narwhals as nw
import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import check_shape
from bayesfloor._encoding.column_values import (
    SPARSE_NAME,
    SparseMatrix,
    read_column_values,
    read_factor,
    read_or_defer,
)
from bayesfloor._encoding.factor import ColumnValues
from bayesfloor._encoding.numbers import MAX_EXACT_INTEGER
from bayesfloor._encoding.parameters import PARAMETERS


def read_frame(data: Any, argument: str) -> dict[Name, ColumnValues] | None:
    """Return the columns of a frame or series, or None if `data` is neither."""
    if type(data).__name__ == "RecordBatch":  # narwhals knows only Arrow's tables
        import pyarrow

        data = pyarrow.table(data)
    elif type(data).__name__ == "DictionaryArray":  # as a NumPy array it would lose its type
        import pyarrow

        data = pyarrow.chunked_array([data])
    elif hasattr(data, "categories") and not hasattr(data, "iloc"):  # so would a Categorical
        import pandas

        data = pandas.Series(data)
    if (
        hasattr(data, "iloc")
        and data.ndim == 2
        and data.shape[1] > PARAMETERS.max_separate_sparse_columns
    ):
        sparse = np.array([getattr(dtype, "fill_value", None) == 0 for dtype in data.dtypes])
        if sparse.sum() > PARAMETERS.max_separate_sparse_columns:
            others = None if sparse.all() else read_frame(data.loc[:, ~sparse], argument)
            block = data.loc[:, sparse].sort_index(axis=1, key=lambda names: names.map(str))
            matrix: Any = SparseMatrix(
                block.sparse.to_coo(), tuple(map(convert_name, block.columns))
            )
            return {**(others or {}), SPARSE_NAME: matrix}
    try:
        frame = nw.from_native(data, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        repeated = " ".join(str(error).split())
        raise ValueError(f"{argument} repeats a column name; rename one. {repeated}") from None
    if isinstance(frame, nw.Series):
        check_shape(argument, len(frame), 1)
        return {convert_name(frame.name or 0): read_or_defer(_read_series, frame, argument)}
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    check_shape(argument, *frame.shape)
    return {
        convert_name(series.name): read_or_defer(_read_series, series, f"column {series.name!r}")
        for series in frame.iter_columns()
    }


def convert_name(name: object) -> Name:
    """Return a frame's column name as an int or a str."""
    return int(name) if isinstance(name, int | np.integer) else str(name)


def _read_series(series: nw.Series[Any], subject: str) -> ColumnValues:
    dtype, native = series.dtype, getattr(series.to_native(), "dtype", None)
    if hasattr(native, "fill_value"):  # pandas' sparse type, which narwhals does not know
        return read_column_values(np.asarray(series.to_native()), subject)
    if dtype.is_float():
        return series.to_numpy()
    if dtype.is_integer() or dtype == nw.Boolean:
        if not series.null_count() and dtype not in (nw.Int128, nw.UInt128):
            return series.to_numpy()
        if dtype != nw.Boolean and _fits_float64(series.drop_nulls()):
            return series.cast(nw.Float64).to_numpy()
    elif isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
    elif dtype in (nw.Datetime, nw.Duration, nw.List, nw.Array, nw.Object):
        return read_column_values(series.to_numpy(), subject)
    is_categorical = dtype in (nw.Categorical, nw.Enum)
    if series.implementation.is_pandas() and (is_categorical or dtype == nw.String):
        codes, distinct = series.to_native().factorize(use_na_sentinel=False)
        factor = read_factor(distinct.tolist(), subject)
        factor.codes = factor.codes[codes]
    else:
        factor = read_factor(series.to_list(), subject)
    factor.categorical = is_categorical
    arrow_type = getattr(native, "pyarrow_dtype", getattr(series.to_native(), "type", None))
    if isinstance(dtype, nw.Enum):  # which an ordered pandas categorical is too
        factor.declared_order = tuple(dtype.categories)
    elif is_categorical and getattr(arrow_type, "ordered", False):
        factor.declared_order = tuple(series.to_arrow().dictionary.to_pylist())
    return factor


def _fits_float64(integers: nw.Series[Any]) -> bool:
    return (
        integers.is_empty() or max(-int(integers.min()), int(integers.max())) <= MAX_EXACT_INTEGER
    )
