"""One table gives one answer through the command line, whatever its file format."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

ROW_COUNT = 120


def generate_table(seed):
    """Return random columns of each type that every format stores, with missing values."""
    rng = np.random.default_rng(seed)
    label = rng.choice(["cat", "dog", "émeu"][: rng.integers(2, 4)], ROW_COUNT)
    table = pd.DataFrame(
        {
            "size": (rng.normal(size=ROW_COUNT) + 2 * (label == "dog")).round(rng.integers(2, 7)),
            "visits": rng.poisson(5 + 3 * (label == "cat")),
            "town": rng.choice(["Zürich", "São Paulo", "Lyon, Rhône", "L'Aquila"], ROW_COUNT),
        }
    )
    return table.mask(rng.random(table.shape) < 0.05).assign(kind=label)


def write_json_lines(table, path):
    table.to_json(path, orient="records", lines=True)


def write_zipped_json_lines(table, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.jsonl", table.to_json(orient="records", lines=True))


def write_parquet_parts(table, path):
    path.mkdir()
    table[:50].astype({"visits": "Int8"}).to_parquet(path / "0.parquet", index=False)
    table[50:].to_parquet(path / "1.parquet", index=False)


def write_arff(table, path):
    lines = ["@relation table"]
    for name, column in table.items():
        levels = ",".join(map(repr, column.dropna().unique()))
        lines.append(f"@attribute {name} {'real' if column.dtype == float else f'{{{levels}}}'}")
    rows = ("\t".join("?" if pd.isna(v) else repr(v) for v in row) for row in table.to_numpy())
    path.write_text("\n".join([*lines, "@data", *rows]), encoding="utf-8")


def make_csv_writer(**options):
    return lambda table, path: table.to_csv(path, index=False, **options)


WRITERS = {
    "table.tsv.gz": make_csv_writer(sep="\t", na_rep="NA"),
    "cp1252.csv": make_csv_writer(sep=";", decimal=",", encoding="cp1252"),
    "utf-16.csv": make_csv_writer(encoding="utf-16"),
    "table.jsonl": write_json_lines,
    "json-lines.txt": write_json_lines,
    "table.zip": write_zipped_json_lines,
    "table.parquet": pd.DataFrame.to_parquet,
    "polars.parquet": lambda table, path: pl.from_pandas(table).write_parquet(path),
    "parts": write_parquet_parts,
    "table.feather": pd.DataFrame.to_feather,
    "table.xlsx": lambda table, path: table.to_excel(path, index=False),
    "table.arff": write_arff,
    "table.sav": pyreadstat.write_sav,
    "table.dta": pyreadstat.write_dta,
}


@pytest.mark.parametrize("seed", range(3))
def test_estimate_is_equal_in_every_file_format(run, seed):
    def estimate_file(name, write):
        write(table, Path(name))
        exit_code, output, errors = run(f"estimate {name} --label kind --json")
        assert exit_code == 0, errors
        return json.loads(output)

    table = generate_table(seed)
    expected = estimate_file("table.csv", make_csv_writer())
    assert 0 < expected["estimate"] < expected["baseline"]
    for name, write in WRITERS.items():
        assert estimate_file(name, write) == expected, name
