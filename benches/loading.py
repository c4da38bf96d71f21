"""Measure the CPU time of loading and encoding a CSV file, beside `pandas.read_csv` alone.

Usage: python benches/loading.py [--rows 1000000]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._io.formats import read_table
from bayesfloor._io.parsed_file import ReadOptions
from harness import measure_seconds, print_row

measure_cpu_seconds = partial(measure_seconds, timer=time.process_time)


def generate_tables(row_count):
    """Yield ten-column tables, each with its name and its options for writing and reading."""
    rng = np.random.default_rng(0)
    numbers = pl.DataFrame(rng.normal(size=(row_count, 9)))
    label = pl.Series("label", ["cat", "dog"])[rng.integers(0, 2, row_count)]
    numeric = numbers.with_columns(label)
    yield "floats, 17 digits", numeric, {}, {}
    yield "floats, 6 decimals", numeric, {"float_precision": 6}, {}
    yield "small integers", (numbers * 30).cast(pl.Int64).with_columns(label), {}, {}
    yield (
        "decimal commas",
        numeric,
        {"float_precision": 6, "separator": ";", "decimal_comma": True},
        {"sep": ";", "decimal": ","},
    )
    mixed = numeric.with_columns(
        column_0=pl.int_range(row_count),
        column_1=pl.Series(list("abcde"))[rng.integers(0, 5, row_count)],
        column_2=pl.Series(rng.integers(18_000, 20_000, row_count)).cast(pl.Date),
        column_3=pl.when(pl.col("column_3") < 1).then("column_3"),
    )
    yield "index, text, date, missing values", mixed, {"float_precision": 6}, {}


def load_and_encode(path):
    loaded = read_table(path, ReadOptions(label="label"))
    return encode_labelled(loaded.frame, loaded.label)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    row_count = parser.parse_args().rows
    print("| table | `read_csv` | loaded and encoded | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for name, table, write_options, read_options in generate_tables(row_count):
            table.write_csv(path, **write_options)
            pandas_seconds, bayesfloor_seconds = (
                measure_cpu_seconds(pd.read_csv, path, **read_options),
                measure_cpu_seconds(load_and_encode, path),
            )
            ratio = bayesfloor_seconds / pandas_seconds
            print_row(
                name, f"{pandas_seconds:.2f} s", f"{bayesfloor_seconds:.2f} s", f"{ratio:.1f}x"
            )


if __name__ == "__main__":
    main()
