"""Format variants of a file give the same features as the clean file, or a specific error."""

import bz2
import csv
import datetime as dt
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from bayesfloor._dataset import limits
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._io.formats import read_table
from bayesfloor._io.parsed_file import ReadOptions

ROW_COUNT = 60
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "length": RNG.normal(5, 1, ROW_COUNT).round(2),
        "price": RNG.normal(0, 3000, ROW_COUNT).round(2),
        "count": np.where(np.arange(ROW_COUNT) % 7 == 3, np.nan, RNG.integers(0, 9, ROW_COUNT)),
        "town": RNG.choice(["Zürich", "São Paulo", "Lyon, Rhône", None], ROW_COUNT),
        "seen": [
            dt.datetime(2024, 1, 1) + dt.timedelta(int(k)) for k in RNG.integers(0, 300, ROW_COUNT)
        ],
        "kind": RNG.choice(["cat", "dog"], ROW_COUNT),
    }
)


def text(separator=",", number="{:.2f}".format, date="%Y-%m-%d", missing="", header=True):
    def spell(value):
        if pd.isna(value):
            return missing
        if isinstance(value, float):
            return number(value)
        return value.strftime(date) if isinstance(value, dt.datetime) else value

    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    writer.writerows([CLEAN.columns] * header + [map(spell, row) for row in CLEAN.to_numpy()])
    return out.getvalue()


def to_european_format(template):
    return lambda value: template.format(value).translate(str.maketrans(".,", ",."))


def insert_line(line, position):
    lines = text().splitlines()
    lines.insert(position, line)
    return "\n".join(lines)


@pytest.fixture
def read(tmp_path):
    def read(contents, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_table(path, ReadOptions(**{"label": "-1"} | options))

    return read


def assert_clean(parsed_file):
    actual, expected = (
        encode_labelled(parsed_file.frame, parsed_file.label),
        encode_labelled(CLEAN, "kind"),
    )
    assert_array_equal(actual.table.values, expected.table.values)
    assert_array_equal(actual.target.codes, expected.target.codes)
    assert actual.target.classes == expected.target.classes


FORMAT_VARIANTS = {
    "clean": text(),
    "tabs": text("\t"),
    "bars": text("|"),
    "decimal commas": text(";", to_european_format("{:.2f}")),
    "decimal commas, no header": text(";", to_european_format("{:.2f}"), header=False),
    "quoted decimal commas": text(",", to_european_format("{:.2f}")),
    "thousands points": text(";", to_european_format("{:,.2f}")),
    "thousands commas": text(number="{:,.2f}".format),
    "currency": text(number="${:,.2f}".format),
    "units": text(number="{:.2f} kg".format),
    "brackets": text(number=lambda v: f"({-v})" if v < 0 else str(v)),
    "exponents": text(number="{:.8e}".format),
    **{code: text().encode(code) for code in ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"]},
    "CR": text().replace("\n", "\r"),
    "CRLF": text().replace("\n", "\r\n"),
    "no header": text(header=False),
    "title": "Survey of pets, 2024\n\n" + text(),
    "title with a comma, no header": "Pets, 2024\n"
    + text(";", to_european_format("{:.2f}"), header=False),
    "padded title": "Survey,,,,,\n,,,,,\n" + text(),
    "padded title, CR": ("Survey,,,,,\n\n" + text()).replace("\n", "\r"),
    "title, no header": "Survey\n" + text(header=False),
    "export details": "Rows,60,,,,\nExported,2024-05-01,,,,\n" + text(),
    "group names": "size,size,size,place,place,\n" + text(),
    "empty rows": "\n" + insert_line("\n,,,,,", 9) + "\n\n",
    "line of spaces": insert_line("   ", 3),
    "two files joined": insert_line(text().splitlines()[0], 30),
    "totals": text() + "Total,12.5,200,,,\n",
    "trailing separator": text().replace("\n", ",\n"),
    "trailing separator in data": text().replace("\n", ",\n").replace("kind,", "kind"),
    "trailing separator in header": text().replace("kind", "kind,"),
    "trailing separator, no header": text(header=False).replace("\n", ",\n"),
    "spaces after separators": text("|").replace("|", ", ").replace("Lyon, Rhône", '"Lyon, Rhône"'),
    "spaces around separators": text("|", missing="NA").replace("|", " | "),
    **{word: text(missing=word) for word in ["NA", "?", "n/a", "NULL"]},
    **{
        date: text(date=date)
        for date in ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]
    },
    "dates with offsets": text(date="%Y-%m-%dT03:00:00+02:00"),
}


@pytest.mark.parametrize("spelling", FORMAT_VARIANTS)
def test_format_variants_give_the_clean_table(read, spelling):
    assert_clean(read(FORMAT_VARIANTS[spelling]))


def compress_zip(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", data)
    return out.getvalue()


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "ZIP": compress_zip,
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_text_is_read_up_to_the_limit(read, suffix, monkeypatch):
    packed = COMPRESSORS[suffix](text("\t").encode("utf-16"))
    assert_clean(read(packed, f"table.tsv.{suffix}"))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2 * len(packed))
    with pytest.raises(ValueError, match=r"over the limit of .* uncompressed"):
        read(packed, f"table.tsv.{suffix}")


def test_parquet(read):
    assert_clean(read(CLEAN.to_parquet(), "table.parquet"))


def test_excel_with_a_title_on_its_second_sheet(read):
    out = io.BytesIO()
    with pd.ExcelWriter(out, engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["Pets"]}).to_excel(book, sheet_name="cover", index=False)
        CLEAN.to_excel(book, sheet_name="pets", startrow=3, startcol=2, index=False)
        book.sheets["pets"]["A1"] = "Survey"
    parsed_file = read(out.getvalue(), "table.xlsx")
    assert_clean(parsed_file)
    assert parsed_file.frame.index[0] == 5
    with pytest.raises(ValueError, match="--sheet 'x' is not among 'cover', 'pets'"):
        read(out.getvalue(), "table.xlsx", sheet="x")


def test_numpy_files(read):
    X, y = RNG.normal(size=(ROW_COUNT, 3)), np.arange(ROW_COUNT) % 2
    npy, npz = io.BytesIO(), io.BytesIO()
    np.save(npy, np.column_stack([X, y]))
    np.savez_compressed(npz, y=y, X=X, names=["a", "b", "c"])
    for parsed_file in read(npy.getvalue(), "a.npy"), read(npz.getvalue(), "a.npz", label="y"):
        data = encode_labelled(parsed_file.frame, parsed_file.label)
        assert_array_equal(data.table.values, X)
        assert_array_equal(data.target.codes, y)
    assert parsed_file.notes == ["Left out array 'names', which does not have 60 rows."]


@pytest.mark.parametrize("label", ["kind", "KIND", " Kind", "5", "-1", "last"])
def test_label_by_name_in_any_case_or_by_position(read, label):
    assert read(text(), label=label).label == "kind"


@pytest.mark.parametrize(
    ("contents", "names", "rows"),
    [
        ("colour,size\n" + "red,big\nblue,small\n" * 9, ["colour", "size"], 18),
        ("red,big\nblue,small\n" * 9, [0, 1], 18),
        ("0,1,2\n" + "0.5,1.5,1\n0.25,2.5,0\n" * 9, ["0", "1", "2"], 18),
        ("0,1,y\n" + "0.5,1.5,a\n0.25,2.5,b\n" * 9, ["0", "1", "y"], 18),
        ("400,410,420,y\n" + "1,2,3,a\n4,5,7,b\n" * 9, ["400", "410", "420", "y"], 18),
        ("0,1,2\n1,1,0\n0,2,2\n" * 9, [0, 1, 2], 27),
        ("1.5,2.5,rare\n" + "0.5,1.5,a\n0.25,2.5,b\n" * 9, [0, 1, 2], 19),
        ("1.5,rare\n" + "0.5,a\n0.25,b\n" * 9, [0, 1], 19),
        (",,,a\n" + "1,2,3,a\n4,5,7,b\n" * 9, [0, 1, 2, 3], 19),
        ("x,y\noops,a\n" + "1,a\n2,b\n" * 9, ["x", "y"], 19),
        ("a,b,c\n0,1,2\n3,4,5\n6,7,8\n", ["a", "b", "c"], 3),
        ("x,y\n1,a\n2,b\n", ["x", "y"], 2),
        (",y\n0,a\n1,b\n2,a\n", ["Unnamed: 0", "y"], 3),
        ("x,x,y\n1,2,a\n2,3,b\n", ["x", "x (1)", "y"], 2),
        ("x y\nr1 0.5 1\nr2 0.7 0\nr3 0.1 0\n", ["Unnamed: 0", "x", "y"], 3),
        ("  1.0   2.0 1\n 11.0  12.0 0\n" * 3, [0, 1, 2], 6),
        ("# x y\n1.5 0\n2.5 1\n3.5 0\n", ["x", "y"], 3),
        ("0,r0,1\n1,r1,1\n2,r2,0\n3,r3,0\n", [0, 1, 2], 4),
        ("x;z;y\n" + "1.234,5 €;2.345,6 €;a\n" * 9, ["x", "z", "y"], 9),
        ("x,tags,y\n" + "1.5,p;q,a\n" * 9, ["x", "tags", "y"], 9),
        ("when\n" + "2024-01-01 10:00\n" * 3, ["when"], 3),
        ("1.5\n2.5\n3.5\n", [0], 3),
    ],
)
def test_header_is_distinguished_from_data(read, contents, names, rows):
    frame = read(contents, label=None).frame
    assert (frame.columns.tolist(), len(frame)) == (names, rows)


def test_options_override_the_inferred_layout(read):
    assert read("1,2\n3,4\n5,6\n", header=True).frame.columns.tolist() == ["1", "2"]
    assert len(read("a,b\nc,d\ne,f\n", header=False).frame) == 3
    assert read("1,2\nx,y\n3,4\n", skip=1).frame.index.tolist() == [3]
    assert read("x:y\n1:a\n", separator=":").label == "y"
    assert read("x,имя\n1,a\n".encode("cp1251"), encoding="cp1251").label == "имя"
    assert read("x,y\n1,a\n-999,b\n", missing=["-999"]).frame["x"].isna().tolist() == [False, True]
    assert read("x,y\n1,NA\n2,01\n", categorical=["y"]).frame["y"].tolist() == ["NA", "01"]
    assert read("x,y,z\n1,2,3\n", drop=["X", "1"], label=None).frame.columns.tolist() == ["z"]


def test_late_values_keep_their_type(read):
    rows = "1,Lyon,a\n" * 300_000
    parsed_file = read(f"x,town,y\n{rows}1.6,Zürich,b\n2,Zärich,b\n".encode("cp1252"))
    assert parsed_file.frame["x"].iloc[-2] == 1.6
    assert parsed_file.frame["town"].nunique() == 3


def test_oversized_line_is_rejected(read):
    with pytest.raises(ValueError, match="first rows take over 32 MiB"):
        read(gzip.compress(b"1," * 2**20) * 20, "a.csv.gz")


def test_dashes_are_missing_among_numbers_alone(read):
    frame = read("x,y\n0.1,+\n-,-\n0.30000000000000004,-\n").frame
    assert_array_equal(frame["x"], [0.1, np.nan, 0.1 + 0.2])
    assert frame["y"].tolist() == ["+", "-", "-"]


def test_large_integers_with_missing_values_stay_distinct(read):
    parsed_file = read(f"t,y\n{2**60},a\n\n{2**60 + 1},b\n")
    assert_array_equal(encode_labelled(parsed_file.frame, "y").table.values[:, 0], [0, 1])


def test_short_row_is_padded_and_rows_keep_their_numbers(read):
    frame = read('Title\n\nx,y,z\n1,2,"a\nb"\n\n3,4\n5,6,c\n').frame
    assert frame.index.tolist() == [4, 6, 7]
    assert frame["z"].isna().tolist() == [False, True, False]


def test_ambiguity_names_the_option_that_resolves_it(read):
    dates = "d,y\n01/02/2024,a\n03/02/2024,b\n"
    with pytest.raises(ValueError, match=r"'01/02/2024' in column 'd'.*--dates dmy"):
        read(dates)
    assert [read(dates, dates=order).frame["d"].dt.month.iloc[0] for order in ("dmy", "mdy")] == [
        2,
        1,
    ]
    numbers = "x;y\n1,234;a\n5,678;b\n"
    with pytest.raises(ValueError, match=r"'1,234' may mark decimals or thousands.*--decimal"):
        read(numbers)
    assert [read(numbers, decimal=mark).frame["x"].iloc[0] for mark in ",."] == [1.234, 1234]


@pytest.mark.parametrize(
    ("contents", "name", "message"),
    [
        ("", "a.csv", "there are no rows"),
        ("x,y\n", "a.csv", "has no rows"),
        (insert_line("1,2,3,4,5,6,7", 9), "a.csv", "row 10 has more than 6 fields"),
        ("Title\n" + insert_line("1,2,3,4,5,6,7", 9), "a.csv", "row 11 has more than 6 fields"),
        (insert_line("1,2,3,4,5,6,7", 1), "a.csv", "row 2 has more than 6 fields"),
        ('x,y\n1,a\n2,b\n3,"c\n4,d\n', "a.csv", "quote opened in row 4 is never closed"),
        (RNG.bytes(5000), "a.csv", "not text"),
        *((b"x,y\n1,2\n", f"a.{s}", rf"a\.{s}") for s in ["xlsx", "parquet", "npy", "npz", "xz"]),
        (gzip.compress(text().encode())[:-20], "a.csv.gz", "Truncated"),
    ],
    ids=range(13),
)
def test_damaged_files_name_the_cause(read, contents, name, message):
    with pytest.raises(ValueError, match=message):
        read(contents, name)


@pytest.mark.parametrize(
    ("name", "label", "shape", "classes"),
    [
        ("sensor_readings_24.data", "-1", (5456, 24), 4),
        ("sensor_readings_4.data", "-1", (5456, 4), 4),
        ("spambase.data", "-1", (4601, 57), 2),
        ("adult.data", "-1", (32561, 14), 2),
        ("HTRU_2.csv", "-1", (17898, 8), 2),
        ("winequality-white.csv", "quality", (4898, 11), 7),
        ("data_banknote_authentication.txt", "-1", (1372, 4), 2),
        ("haberman.data", "-1", (306, 3), 2),
        ("balance-scale.data", "0", (625, 4), 3),
        ("penguins.csv", "species", (344, 7), 3),
    ],
)
def test_public_tables_lose_no_row_or_column(shared_table, name, label, shape, classes):
    parsed_file = read_table(shared_table(name), ReadOptions(label=label))
    data = encode_labelled(parsed_file.frame, parsed_file.label)
    assert (len(data.target.codes), sum(column.used for column in data.table.columns)) == shape
    assert len(data.target.classes) == classes
