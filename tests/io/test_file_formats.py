"""Files whose values could be misread, in each format, and files that are typed together."""

import datetime as dt
import gzip
import json
import lzma
import zipfile
from unicodedata import normalize

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from bayesfloor._dataset import limits
from bayesfloor._dataset.columns import ColumnKind
from bayesfloor._encoding.pipeline import encode_labelled, encode_two_samples
from bayesfloor._io.formats import read_table
from bayesfloor._io.inputs import load_labelled, load_samples
from bayesfloor._io.parsed_file import ReadOptions

ROW_COUNT = 120
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "x": RNG.normal(size=ROW_COUNT).round(5),
        "town": RNG.choice(["p", "q"], ROW_COUNT),
        "y": ["a", "b"] * 60,
    }
)


@pytest.fixture
def read(tmp_path):
    def read(write, name="table.csv", **options):
        path = tmp_path / name
        if callable(write):
            write(path)
        else:
            path.write_bytes(write.encode() if isinstance(write, str) else write)
        return read_table(path, ReadOptions(**{"label": "-1"} | options))

    return read


def encode_features(parsed_file):
    return encode_labelled(parsed_file.frame, parsed_file.label).table.values


def write_json_lines(path):
    TABLE.to_json(path, orient="records", lines=True)


def write_parquet_directory(path):
    path.mkdir()
    TABLE[:50].to_parquet(path / "part-0.parquet")
    TABLE[50:].to_parquet(path / "part-1.parquet")
    (path / "_SUCCESS").touch()


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (write_json_lines, "a.jsonl"),
        (write_json_lines, "a.ndjson.gz"),
        (TABLE.to_feather, "a.feather"),
        (write_parquet_directory, "parts"),
        (TABLE.set_index(pd.date_range("2024", periods=ROW_COUNT)).to_parquet, "a.parquet"),
        (TABLE.set_index(pd.Index(["u", "v"] * 60, name="k")).to_parquet, "a.parquet"),
        (
            TABLE.set_index([np.arange(ROW_COUNT) * 0.5, np.arange(ROW_COUNT) % 2]).to_feather,
            "a.feather",
        ),
    ],
)
def test_other_formats_give_the_table_and_no_saved_index(read, write, name):
    assert_array_equal(encode_features(read(write, name)), encode_labelled(TABLE, "y").table.values)


def test_json_lines_may_hold_nan_and_numbers_as_text(read):
    parsed_file = read(
        '{"x": NaN, "y": "07"}\n{"x": "2.5", "y": "7"}\n{"x": 1, "y": "7"}\n', "a.jsonl"
    )
    assert_array_equal(encode_features(parsed_file), [[1, 1], [2.5, 0], [1, 0]])
    assert parsed_file.frame["y"].tolist() == ["07", "7", "7"]


def test_saved_index_can_be_kept(read):
    assert read(TABLE.set_index("y").to_parquet, "a.parquet", label="y").label == "y"


def test_parquet_parts_must_have_equal_columns(read):
    def write(path):
        write_parquet_directory(path)
        TABLE.assign(more=1).to_parquet(path / "part-2.parquet")

    with pytest.raises(ValueError, match="do not all have the same columns"):
        read(write, "parts")


@pytest.mark.parametrize("values", [("3.1", "3.10"), ("7", "07"), ("1", "1.0")])
def test_labels_written_differently_stay_different(read, values):
    parsed_file = read(TABLE.assign(y=values * 60).to_csv(index=False))
    assert set(encode_labelled(parsed_file.frame, "y").target.classes) == set(values)


def test_versions_stay_distinct_and_decimals_stay_numbers(read):
    table = TABLE.assign(x=["1.1", "1.10", "1.9"] * 40, town=["2", "2.0", "2.5"] * 40)
    parsed_file = read(table.to_csv(index=False))
    columns = encode_labelled(parsed_file.frame, "y").table.columns
    assert [(c.kind, c.levels) for c in columns] == [
        (ColumnKind.CATEGORY, 3),
        (ColumnKind.NUMBER, 0),
    ]


def test_typed_format_has_no_missing_tokens(read):
    parsed_file = read(TABLE.assign(y=["NA", "EU"] * 60).to_parquet, "a.parquet")
    assert encode_labelled(parsed_file.frame, "y").target.classes == ("EU", "NA")


def test_a_numeric_target_may_have_a_currency(read):
    prices = RNG.integers(10**4, 10**6, ROW_COUNT)
    parsed_file = read(TABLE.assign(y=[f"${price:,}" for price in prices]).to_csv(index=False))
    assert_array_equal(encode_labelled(parsed_file.frame, "y").target.values, prices)


def test_a_point_in_a_semicolon_file_may_mark_thousands(read):
    contents = "x;y\n950;a\n1.020;b\n"
    with pytest.raises(ValueError, match=r"'1\.020' may mark decimals or thousands.*--decimal"):
        read(contents)
    assert read(contents, decimal=",").frame["x"].tolist() == [950, 1020]
    assert read(contents + "0.5;a\n").frame["x"].tolist() == [950, 1.02, 0.5]


@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize("closed_in", [11, 90, None])
def test_unbalanced_quote_loses_no_rows(read, column, closed_in):
    rows = [
        ["note", "x", "y"],
        *([f"n{k % 9}", f"w{k % 7}", "ab"[k % 2]] for k in range(ROW_COUNT)),
    ]
    rows[10][column] = '"big'
    if closed_in:
        rows[closed_in][column] = 'size 5"'
    assert len(read("".join("\t".join(row) + "\n" for row in rows), "a.tsv").frame) == ROW_COUNT
    if closed_in != 11:
        with pytest.raises(ValueError, match="quote opened in row 11"):
            read("".join(",".join(row) + "\n" for row in rows))


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(
    "cell", ["word " * 28_000, "a line, of text\n" * 9000, 'Dear "Al",\nhi'], ids=range(3)
)
def test_long_and_multiline_fields_are_read(read, separator, cell):
    table = TABLE.assign(town=["p", cell, *TABLE["town"][2:]])
    frame = read(table.to_csv(index=False, sep=separator)).frame
    assert (len(frame), frame["town"].iloc[1]) == (ROW_COUNT, cell.strip())


def make_workbook_writer(change):
    def write(path):
        book = openpyxl.Workbook()
        for row in [TABLE.columns.tolist(), *TABLE.to_numpy().tolist()]:
            book.active.append(row)
        change(book, book.active)
        book.save(path)

    return write


def add_hidden_sheet(book, _):
    hidden = book.create_sheet("old", 0)
    for row in range(200):
        hidden.append([row, row, row, row])
    hidden.sheet_state, book.active = "hidden", 1


@pytest.mark.parametrize("change", [add_hidden_sheet, lambda _, sheet: sheet.cell(500, 16384, "x")])
def test_a_workbook_gives_its_visible_table(read, change):
    assert_array_equal(
        encode_features(read(make_workbook_writer(change), "a.xlsx")),
        encode_labelled(TABLE, "y").table.values,
    )


@pytest.mark.parametrize("missing_value", [None, "NA"])
def test_durations_in_a_workbook_are_read(read, missing_value):
    minutes = RNG.permutation(ROW_COUNT) * 37

    def change(_, sheet):
        for row, length in enumerate(minutes.tolist(), 2):
            sheet.cell(row, 1, dt.timedelta(minutes=length))
        sheet.cell(ROW_COUNT + 1, 1).value = missing_value

    assert_array_equal(
        encode_features(read(make_workbook_writer(change), "a.xlsx"))[:-1, 0], minutes[:-1] * 60
    )


def test_a_far_date_in_an_old_parquet_type(read):
    table = pa.table({"d": [dt.datetime(9999, 12, 31), dt.datetime(2020, 1, 1)], "y": [0, 1]})
    parsed_file = read(
        lambda p: pq.write_table(table, p, use_deprecated_int96_timestamps=True), "a.pq"
    )
    assert parsed_file.frame["d"].dt.year.tolist() == [9999, 2020]


@pytest.mark.parametrize(
    ("pack", "name", "padding"), [(lzma.compress, "a.xz", 8), (gzip.compress, "a.gz", 0)]
)
def test_every_stream_of_a_compressed_file_is_read(read, pack, name, padding):
    parts = TABLE[:50].to_csv(index=False), TABLE[50:].to_csv(index=False, header=False)
    assert (
        len(read(b"".join(pack(part.encode()) + bytes(padding) for part in parts), name).frame)
        == ROW_COUNT
    )


def test_arff(read):
    parsed_file = read(
        "% It's a comment, with commas\n@RELATION pets\n@attribute 'body mass' real\n"
        "@attribute grade {1,2,3}\n@attribute\thome {'a, b', 'it\\'s 5%'}\n@attribute y{u,v}\n\n"
        "@DATA\n1.5,1,'a, b',u\n% a remark\n?, 3, 'it\\'s 5%', v % another\n2,?,\"a, b\",u\n",
        "a.arff",
    )
    frame = parsed_file.frame
    assert (frame.columns.tolist(), frame.index.tolist()) == (
        ["body mass", "grade", "home", "y"],
        [9, 11, 12],
    )
    assert_array_equal(frame["body mass"], [1.5, np.nan, 2])
    assert (frame["grade"].dtype, frame["grade"].count()) == ("category", 2)
    assert (frame["home"].tolist(), frame["y"].tolist()) == (["a, b", "it's 5%", "a, b"], [*"uvu"])


def test_libsvm(read):
    parsed_file = read("+1 1:0.5 3:2\n-1 2:1e-1\n-1\n+1 1:1 # a remark\n", "heart", label="label")
    assert parsed_file.frame.columns.tolist() == ["label", "feature 1", "feature 2", "feature 3"]
    assert_array_equal(
        encode_features(parsed_file), [[0.5, 0, 2], [0, 0.1, 0], [0, 0, 0], [1, 0, 0]]
    )


ARFF_HEADER = "@relation r\n@attribute x real\n@attribute y {NA,EU,'?'}\n@data\n"


@pytest.mark.parametrize("separator", [",", "\t", " ", ",\t"])
def test_arff_separators_and_declared_classes(read, separator):
    frame = read(ARFF_HEADER + "1,NA\n2,EU\n3,'?'\n4,?\n".replace(",", separator), "a.arff").frame
    assert frame["x"].tolist() == [1, 2, 3, 4]
    assert frame["y"].dropna().tolist() == ["NA", "EU", "?"]


@pytest.mark.parametrize(
    ("contents", "name", "message"),
    [
        (ARFF_HEADER + "1,EU,{5}\n2,NA,{1}\n", "a.arff", "row 5 has an instance weight"),
        (ARFF_HEADER + "1,EU\n2,NA {3}\n", "a.arff", "row 6 has an instance weight"),
        (ARFF_HEADER + "{0 1,1 EU}\n", "a.arff", "row 5 is sparse"),
        (ARFF_HEADER + "1,EU\n2\n", "a.arff", "row 6 has 1 values for 2 attributes"),
        (ARFF_HEADER + "1,EU\n2,AS\n", "a.arff", "'AS' in row 6, which it does not declare"),
        (ARFF_HEADER.replace("real", "relational"), "a.arff", "attribute in row 2 is not numeric"),
        (ARFF_HEADER, "a.arff", "has no rows"),
        ("", "a.jsonl", "has no rows"),
        ("\n\n", "a.jsonl", "has no rows"),
        ('{"y": 1}\n\n{"y": \n', "a.jsonl", "line 3 is not valid JSON"),
        ('[{"y": 1}]\n', "a.jsonl", "line 1 is not a JSON object"),
        ("x", "a.rds", r"\.rds files are not supported"),
        (gzip.compress(b"x"), "a.xlsx.gz", r"compressed \.xlsx file .* unpack it"),
        ("x,y\n1,2\n", "a.sav", r"a\.sav cannot be read"),
    ],
    ids=range(14),
)
def test_rejected_file_names_the_cause(read, contents, name, message):
    with pytest.raises(ValueError, match=message):
        read(contents, name, label="y")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("ascii_row_count", [0, 22_000, 100_000])
def test_encoding_is_detected_after_an_ascii_prefix(read, encoding, ascii_row_count):
    contents = "x,town,y\n" + "1,Lyon,a\n" * ascii_row_count + "2,Zürich,b\n3,Genève €,a\n"
    parsed_file = read(contents.encode(encoding), label="y")
    assert parsed_file.frame["town"].tolist()[-2:] == ["Zürich", "Genève €"]
    assert any("cp1252" in note for note in parsed_file.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gb18030", ["这个产品非常好", "质量太差了"]),
        ("big5", ["這個產品非常好", "品質太差"]),
        ("cp932", ["東京", "とても良い"]),
        ("cp932", ["はい", "いいえ"]),
        ("cp949", ["서울", "부산"]),
        ("cp1252", ["it\N{RIGHT SINGLE QUOTATION MARK}s", "Málaga"]),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_legacy_encodings_give_the_same_text(read, encoding, words, name):
    table = TABLE.assign(town=words * 60)
    text = table.to_json(orient="records", lines=True, force_ascii=False)
    contents = (table.to_csv(index=False) if name == "a.csv" else text).encode(encoding)
    assert read(contents, name).frame["town"].tolist() == words * 60


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(
            (name, words)
            for name in ("gb18030", "big5", "cp932", "cp949")
            for words in ("男女", "是否")
        ),
        ("gb18030", "红绿蓝"),
        ("gb18030", "春夏秋冬"),
        ("cp949", "남여"),
    ],
)
def test_single_multibyte_characters_require_the_encoding(read, encoding, words):
    table = TABLE.assign(town=np.resize(list(words), ROW_COUNT))
    contents = table.to_csv(index=False).encode(encoding)
    with pytest.raises(ValueError, match=f"'{words[0]}' in {encoding}.*--encoding"):
        read(contents)
    assert read(contents, encoding=encoding).frame["town"].tolist() == table["town"].tolist()


@pytest.mark.parametrize("words", ["°C °F", "°C µg", "sí no", "Åre Öland", "£k €m", "ação não"])
def test_short_cp1252_words_need_no_option(read, words):
    contents = TABLE.assign(town=words.split() * 60).to_csv(index=False).encode("cp1252")
    assert read(contents).frame["town"].tolist() == normalize("NFKC", words).split() * 60


def test_an_undetected_code_page_keeps_words_distinct(read):
    table = TABLE.assign(town=["Piešťany", "Łódź", "Kraków"] * 40)
    assert read(table.to_csv(index=False).encode("cp1250")).frame["town"].nunique() == 3


def test_mixed_encodings_are_rejected(read):
    contents = ("x,town,y\n" + "1,Zürich,a\n" * 100_000).encode() + "2,Zürich,b\n".encode("cp1252")
    with pytest.raises(ValueError, match=r"Z\\xfcrich.* is not valid utf-8.*--encoding"):
        read(contents)


def test_parquet_parts_are_promoted_to_a_common_type(read):
    def write(path):
        path.mkdir()
        for index, values in enumerate([np.int8([1]), np.float32([0.5]), np.float64([1000.1])]):
            note = [None] if index == 0 else ["text"]
            pq.write_table(pa.table({"x": values, "note": note, "y": ["a"]}), path / f"{index}.pq")

    frame = read(write, "parts").frame
    assert (frame["x"].tolist(), frame["note"].count()) == ([1, 0.5, 1000.1], 2)


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_partition_keys_keep_their_values(read, library):
    table = TABLE.assign(year=[2024, 2025, 2026] * 40, y=["007", "7", "a b", "NA"] * 30)

    def write(path):
        if library == "polars":
            pl.from_pandas(table).write_parquet(path, partition_by=["year", "y"])
        else:
            table.to_parquet(path, partition_cols=["year", "y"])

    frame = read(write, "parts", label="y").frame
    assert sorted(frame[table.columns].to_numpy().tolist()) == sorted(table.to_numpy().tolist())


@pytest.mark.parametrize(
    ("marker", "name"),
    [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg")],
)
@pytest.mark.parametrize("directory", ["table", "table/data"])
def test_versioned_table_formats_are_rejected(tmp_path, marker, name, directory):
    (tmp_path / "table" / marker).parent.mkdir(parents=True)
    (tmp_path / "table" / marker).write_text("{}")
    write_parquet_directory(tmp_path / "table/data")
    with pytest.raises(ValueError, match=f"{name} tables are not supported"):
        read_table(tmp_path / directory, ReadOptions())


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ("a" * 2000, {}),
        ("a" * 2000, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
        (["a" * 1000] * 2, {}),
        ({"text": "a" * 2000}, {}),
        ([0.5] * 250, {}),
        ([0.5] * 250, None),
    ],
    ids=["dictionary", "delta", "list", "struct", "run-length", "feather"],
)
def test_size_limit_applies_to_decoded_arrow_data(read, monkeypatch, value, options):
    def write(path):
        if options is None:
            pd.DataFrame({"x": [value] * 1000}).to_feather(path)
        else:
            pq.write_table(pa.table({"x": [value] * 1000}), path, **options)

    name = "a.feather" if options is None else "a.parquet"
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2_100_000)
    assert len(read(write, name, label=None).frame) == 1000
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1_900_000)
    with pytest.raises(ValueError, match="over the limit"):
        read(write, name, label=None)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("first_value", [1234567890123456700, 9234567890123456700])
@pytest.mark.parametrize("null_count", [1, 400])
def test_large_integers_beside_nulls_stay_distinct(read, name, first_value, null_count):
    values = [None] * null_count + list(range(first_value, first_value + 40))
    if name == "a.csv":
        contents = "x,y\n" + "".join(f"{value or ''},a\n" for value in values)
    else:
        contents = "".join(json.dumps({"x": value, "y": "a"}) + "\n" for value in values)
    assert read(contents, name, label="y").frame["x"].dropna().tolist() == values[null_count:]


def test_missing_option_does_not_round_large_integers(read):
    contents = "".join(f'{{"x": {x}, "y": "a"}}\n' for x in (-1, 2**62 + 1, 2**62 + 2))
    column = read(contents, "a.jsonl", missing=["-1"]).frame["x"]
    assert column.dropna().tolist() == [2**62 + 1, 2**62 + 2]


@pytest.mark.parametrize("label", ["y", "-1"])
def test_merged_cells_take_the_value_of_their_range(read, label):
    def write(path):
        book = openpyxl.Workbook()
        header = [["Survey"], ["id", "size", None, "y"], [None, "low", "high"]]
        for row in header + [[k, k / 2, k * 2, "ab"[k // 4 % 2]] for k in range(40)]:
            book.active.append(row)
        for cell_range in "A1:F1", "A2:A3", "B2:C2", "D2:D3", "B5:C5":
            book.active.merge_cells(cell_range)
        for row in range(4, 44, 4):
            book.active.merge_cells(f"D{row}:D{row + 3}")
        book.save(path)

    frame = read(write, "a.xlsx", label=label).frame
    assert frame.columns.tolist() == ["id", "low", "high", "y"]
    assert frame["y"].tolist() == [*"aaaabbbb"] * 5
    assert frame["high"].tolist()[:3] == [0, 0.5, 4]


def test_ods_is_read_unless_it_has_merged_rows(read):
    def write(path, row_span):
        cell = '<table:table-cell office:value-type="float" office:value="{}" {}/>'
        span = f'table:number-rows-spanned="{row_span}"'
        row = f"<table:table-row>{cell.format(1.5, span)}{cell.format(7, '')}</table:table-row>"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr("content.xml", f'<table:table table:name="s">{row * 3}</table:table>')

    assert read(lambda path: write(path, 1), "a.ods").frame[0].tolist() == [1.5] * 3
    with pytest.raises(ValueError, match=r"merged cells .* save the workbook as \.xlsx"):
        read(lambda path: write(path, 2), "a.ods")


@pytest.mark.parametrize("values", [["10²", "10³", "102"], ["1½", "2½", "3½"], ["2²", "3²", "4²"]])
def test_superscripts_and_fractions_are_not_digits_or_units(read, values):
    assert read(TABLE.assign(x=values * 40).to_csv(index=False)).frame["x"].tolist() == values * 40


def test_a_unit_may_end_in_a_superscript(read):
    table = TABLE.assign(x=[f"{area} m²" for area in range(ROW_COUNT)])
    assert read(table.to_csv(index=False)).frame["x"].tolist() == list(range(ROW_COUNT))


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    "classes",
    [
        ["NA", "EU", "AS"],
        ["na", "de", "fr"],
        ["Na", "Cl", "K"],
        ["NA", "Europe", "Asia"],
        ["NULL", "FULL", "HALF"],
    ],
)
def test_na_among_similar_classes_is_ambiguous(read, name, classes):
    table = pd.DataFrame({"x": np.arange(1200) / 7, "y": np.repeat(classes, 400)})

    def write(path):
        (table.to_csv if name == "a.csv" else table.to_excel)(path, index=False)

    with pytest.raises(ValueError, match=f"--categorical y .* --missing {classes[0]}"):
        read(write, name)
    assert read(write, name, categorical=["y"]).frame["y"].tolist() == table["y"].tolist()
    assert read(write, name, missing=classes[:1]).frame["y"].count() == 800


@pytest.mark.parametrize(
    ("classes", "token", "missing_count"),
    [
        (["male", "female"], "NA", 10),
        (["M", "F"], "NA", 10),
        (["YES", "NO"], "NULL", 10),
        (["0", "1"], "NA", 40),
        *((["EU", "AS"], token, 40) for token in ("?", "N/A", "NaN", "#N/A")),
    ],
)
def test_a_token_unlike_the_classes_is_missing_and_named(tmp_path, classes, token, missing_count):
    labels = classes * ((ROW_COUNT - missing_count) // 2) + [token] * missing_count
    TABLE.assign(y=labels).to_csv(tmp_path / "a.csv", index=False)
    parsed_file = load_labelled(tmp_path / "a.csv", ReadOptions(label="y"))
    assert len(parsed_file.frame) == ROW_COUNT - missing_count
    assert parsed_file.notes[-1].endswith(
        f"(no label: {token!r} read as missing; for a class, pass --categorical y)."
    )


@pytest.mark.parametrize(
    ("write", "name"), [(pyreadstat.write_sav, "a.sav"), (pyreadstat.write_dta, "a.dta")]
)
def test_value_labels_apply_to_fully_labelled_variables(read, write, name):
    table = pd.DataFrame({"age": [30, 41, 99], "y": [1, 2, 1]})
    labels = {"age": {99: "99 or older"}, "y": {1: "yes", 2: "no"}}
    frame = read(lambda path: write(table, path, variable_value_labels=labels), name).frame
    assert frame.to_dict("list") == {"age": [30, 41, 99], "y": ["yes", "no", "yes"]}


def test_libsvm_files_of_unequal_width_are_padded_with_zeros(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    paths[0].write_text("1 1:2 2:3\n0 1:4\n")
    paths[1].write_text("1 1:5 7:6\n")
    first, second = (parsed_file.frame for parsed_file in load_samples(paths, ReadOptions()))
    assert list(first) == list(second) == ["label", "feature 1", "feature 2", "feature 7"]
    assert_array_equal(first, [[1, 2, 3, 0], [0, 4, 0, 0]])
    assert_array_equal(second, [[1, 5, 0, 6]])


@pytest.fixture
def together(tmp_path):
    def together(*columns):
        paths = [tmp_path / f"{k}.csv" for k in range(len(columns))]
        for path, column in zip(paths, columns, strict=True):
            TABLE.assign(c=np.resize(column, ROW_COUNT)).to_csv(path, index=False)
        return [parsed_file.frame for parsed_file in load_samples(paths, ReadOptions())]

    return together


WEIGHTS = RNG.normal(70, 9, ROW_COUNT).round(1)


@pytest.mark.parametrize(
    ("first", "second", "fraction"),
    [
        ([f"{w} kg" for w in WEIGHTS], [f"{w} lb" for w in WEIGHTS], 1),
        ([f"{w}kg" for w in WEIGHTS], [f"{w}lb" for w in WEIGHTS], 1),
        ([f"${w}" for w in WEIGHTS], [f"€{w}" for w in WEIGHTS], 1),
        ([f"{k}A" for k in range(1, 6)], [f"{k}B" for k in range(1, 6)], 1),
        (["3G", "4G"], ["3G", "4G", "WiFi", "4G"], 0.25),
        (["1", "2"], ["1", "2", "more", "2"], 0.25),
        (["01", "02"], ["01", "02", "x", "02"], 0.25),
        ([f"{w} kg" for w in WEIGHTS], WEIGHTS, 0),
        (["13/02/2024", "01/02/2024"], ["01/02/2024"], 0),
    ],
)
def test_column_types_are_inferred_across_files(together, first, second, fraction):
    table = encode_two_samples(*together(first, second)).table
    values = table.values[:, next(column.span for column in table.columns if column.name == "c")]
    known = (values[ROW_COUNT:, None] == values[:ROW_COUNT]).all(axis=2).any(axis=1)
    assert 1 - known.mean() == fraction


def test_one_reference_serves_several_batches(together):
    frames = together(*([f"{w} {unit}" for w in WEIGHTS] for unit in ("kg", "kg", "lb")))
    assert [frame["c"].iloc[0] for frame in frames] == ["kg", "kg", "lb"]
    assert_array_equal(frames[2]["c (number)"], WEIGHTS)
