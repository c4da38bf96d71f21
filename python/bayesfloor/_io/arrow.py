"""Parquet files, directories of them, and Feather."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from bayesfloor._dataset.limits import check_shape
from bayesfloor._formatting.values import format_list
from bayesfloor._io.contents import check_size
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions, normalise_name

# These formats keep the files of deleted rows, and list the live ones in their metadata.
_TABLE_FORMAT_MARKERS = {
    "Delta Lake": "_delta_log",
    "Iceberg": "metadata/*.metadata.json",
    "Hudi": ".hoodie",
}
# By Parquet physical type. A BYTE_ARRAY takes an offset here; its contents are measured separately.
_VALUE_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4}
_MAX_BATCH_ROWS = 2048


def read_parquet(path: Path, options: ReadOptions) -> ParsedFile:
    """Read a file, or a directory whose `key=value` subdirectories give columns of text."""
    if path.is_dir():
        _check_directory(path)
    # In nanoseconds, as by default, 9999-12-31 would wrap around.
    file_format = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    dataset = ds.dataset(path, format=file_format)
    schemas = [fragment.physical_schema for fragment in dataset.get_fragments()]
    if len({frozenset(schema.names) for schema in schemas}) > 1:
        raise ValueError("the files in this directory do not all have the same columns.")
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    # Inferred types would merge the keys 007 and 7. polars also stores the keys in the files.
    parents = (part for file in dataset.files for part in Path(file).relative_to(path).parent.parts)
    names = dict.fromkeys(part.partition("=")[0] for part in parents if "=" in part)
    keys = pa.schema((name, pa.string()) for name in names if name not in schema.names)
    partitioning = ds.partitioning(keys, flavor="hive")
    dataset = ds.dataset(path, pa.unify_schemas([schema, keys]), file_format, None, partitioning)
    return _load_dataset(dataset, _measure_parquet(dataset.files), options)


def read_feather(path: Path, options: ReadOptions) -> ParsedFile:
    """Read a Feather file of version 2."""
    check_size(path)
    dataset = ds.dataset(path, format="feather")
    return _load_dataset(dataset, (batch.nbytes for batch in dataset.to_batches()), options)


def _check_directory(path: Path) -> None:
    for name, marker in _TABLE_FORMAT_MARKERS.items():
        if any(path.rglob(marker)) or any(any(p.glob(marker)) for p in path.resolve().parents):
            raise ValueError(
                f"{name} tables are not supported, as their files may hold deleted rows; "
                "export the current version as Parquet."
            )
    if not any(path.rglob("*.p*q*")):
        raise ValueError("this is a directory without Parquet files; pass one file.")


def _load_dataset(dataset: Any, byte_counts: Iterator[int], options: ReadOptions) -> ParsedFile:
    """Convert `dataset` to a frame, unless `byte_counts` sum to more than the size limit."""
    check_shape("the table", dataset.count_rows(), len(dataset.schema))
    total_bytes = 0
    for byte_count in byte_counts:
        check_size(total_bytes := total_bytes + byte_count)
    requested = (options.label, options.groups, options.time, *options.keep)
    kept = {normalise_name(name) for name in requested if name}
    saved_indexes = (dataset.schema.pandas_metadata or {}).get("index_columns", ())
    index = [
        name
        for name in dataset.schema.names
        if name in saved_indexes and normalise_name(name) not in kept
    ]
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # a float would round
    table = dataset.to_table().drop_columns(index)
    frame = table.to_pandas(ignore_metadata=True, types_mapper=nullable.get)
    notes = [f"Left out (a saved index): {format_list(index)}."] if index else []
    return ParsedFile.from_columns(frame, options, notes)


def _measure_parquet(paths: list[str]) -> Iterator[int]:
    """Yield byte counts that sum to the decoded size, without expanding runs or dictionaries."""
    for path in paths:
        metadata = pq.read_metadata(path)
        strings, delta_encoded = set(), set()
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for index, column in enumerate(metadata.schema):
                chunk = group.column(index)
                width = column.length or _VALUE_BYTES.get(column.physical_type, 8)
                yield chunk.num_values * width
                if column.physical_type == "BYTE_ARRAY":
                    strings.add(column.path)
                if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
                    delta_encoded.add(column.path)  # pyarrow cannot read these as dictionaries
        with pq.ParquetFile(path, read_dictionary=strings - delta_encoded) as file:
            for batch in file.iter_batches(_MAX_BATCH_ROWS, columns=strings) if strings else ():
                yield from map(_measure_array, batch.columns)


def _measure_array(array: Any) -> int:
    """Return the bytes that the values of `array` take once its dictionaries are decoded."""
    if isinstance(array, pa.DictionaryArray):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_measure_array, array.flatten()))
    return _measure_array(array.values) if hasattr(array, "values") else int(array.nbytes)
