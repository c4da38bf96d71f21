"""Encoding of each column type, in every data frame library."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

import bayesfloor as bf
from bayesfloor._encoding.pipeline import encode_labelled, encode_two_samples

ROW_COUNT = 200
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=ROW_COUNT)
SORTED_LABELS = np.arange(ROW_COUNT) // (ROW_COUNT // 2)
LIBRARIES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


def get_used_columns(data):
    return [column.name for column in data.table.columns if column.used]


def add_noise_column(name, values):
    n = len(values)
    return encode_labelled(pd.DataFrame({name: values, "noise": NOISE[:n]}), np.arange(n) % 2)


@LIBRARIES
def test_each_kind_of_column(frame):
    day, berlin = dt.timedelta(days=1), ZoneInfo("Europe/Berlin")
    noon = dt.datetime(2024, 3, 30, 12)
    data = encode_labelled(
        frame(
            {
                "number": [1, None, 5, 2],
                "flag": [True, False, None, True],
                "town": ["a", "b", "a", None],
                "day": [noon.date() + k * day for k in (0, 1, 2, 0)],
                "clock": [noon.replace(tzinfo=berlin) + k * day for k in (0, 1, 0, 0)],
                "wait": [day, 2 * day, None, day],
                "same": ["x"] * 4,
                "empty": [None] * 4,
                "label": ["u", "v", "u", "v"],
            }
        ),
        "label",
    )
    actual = {c.name: data.table.values[:, c.span].T.tolist() for c in data.table.columns}
    assert actual == {
        "number": [[1, 2, 5, 2], [0, 1, 0, 0]],
        "flag": [[1, 0, 1, 1], [0, 0, 1, 0]],
        "town": [[1, 0, 1, 0]],
        "day": [[0, 86400, 172800, 0]],
        "clock": [[0, 23 * 3600, 0, 0]],
        "wait": [[0, 86400, 0, 0], [0, 0, 1, 0]],
        "same": [],
        "empty": [],
    }
    assert_array_equal(data.table.prescaled, [0, 1, 0, 1, 1, 0, 0, 0, 1])
    assert data.table.columns[0].treatment == "number; 1 missing, set to the median and marked"
    assert data.target.classes == ("u", "v")


def test_pandas_extension_types():
    frame = pd.DataFrame(
        {
            "int": pd.array([1, None, 3, 3], "Int8"),
            "float": pd.array([1, None, 3, 3], "Float32"),
            "arrow": pd.array([1, None, 3, 3], "int64[pyarrow]"),
            "text": pd.array(["1", None, "3", "3"], "string"),
            "mixed": np.array(["1", pd.NA, 3, 3.0], object),
            "sparse": pd.arrays.SparseArray([1, np.nan, 3, 3]),
        }
    )
    values = encode_labelled(frame, [0, 0, 1, 1]).table.values
    assert_array_equal(values, np.tile([[1, 0], [3, 1], [3, 0], [3, 0]], 6))


@LIBRARIES
def test_large_integers_with_missing_values_stay_distinct(frame):
    stamps = [2**60, 2**60 + 1, None, 2**60 + 3]
    table = frame({"t": pd.array(stamps, "Int64") if frame is pd.DataFrame else stamps})
    assert_array_equal(encode_labelled(table, [0, 0, 1, 1]).table.values[:, 0], [0, 1, 1, 3])


@LIBRARIES
def test_vector_elements_become_features(frame):
    vectors = RNG.normal(size=(6, 3))
    data = encode_labelled(frame({"embedding": vectors.tolist(), "y": [0, 1] * 3}), "y")
    assert_array_equal(data.table.values, vectors)
    assert get_used_columns(data) == ["embedding"]


@LIBRARIES
def test_label_by_name_position_or_series(frame):
    table = frame({"x": NOISE, "y": SORTED_LABELS.astype(str).tolist()})
    for labels in "y", 1, -1, table.select(["y"]) if frame is pa.table else table["y"]:
        data = encode_labelled(table, labels)
        assert get_used_columns(data) == ["x"]
        assert_array_equal(data.target.codes, SORTED_LABELS)
    with pytest.raises(ValueError, match="'z' is not a column of X; choose one of 'x', 'y'"):
        encode_labelled(table, "z")


def test_lazy_frame_is_collected():
    assert get_used_columns(
        encode_labelled(pl.LazyFrame({"x": NOISE, "y": SORTED_LABELS}), "y")
    ) == ["x"]


def test_declared_categories_are_not_read_as_numbers():
    codes = ["1", "2", "30"] * 2
    for frame in (
        pd.DataFrame({"c": pd.Categorical(map(int, codes), [1, 2, 30, 99])}),
        pl.DataFrame({"c": codes}, {"c": pl.Categorical}),
        pa.table({"c": pa.array(codes).dictionary_encode()}),
    ):
        assert_array_equal(
            encode_labelled(frame, [0, 1] * 3).table.values, np.tile(np.eye(3), (2, 1))
        )


@LIBRARIES
def test_two_frames_are_matched_by_name(frame):
    x = frame({"a": [1.0, 2.0], "b": ["p", "q"]})
    y = pd.DataFrame({"b": ["q", "q"], "a": [3, 4]})
    assert_array_equal(encode_two_samples(x, y).table.values, [[1, 0], [2, 1], [3, 1], [4, 1]])
    with pytest.raises(ValueError, match="only x has 'b' and only y has 'c'"):
        encode_two_samples(x, y.rename(columns={"b": "c"}))
    with pytest.raises(TypeError, match=r"column 'b'.*text in the first and number in the second"):
        encode_two_samples(x, y.assign(b=[1, 2]))


@pytest.mark.parametrize("values", [["p", "p"], pd.to_datetime(["2024-01-01"] * 2), [1, 1]])
def test_column_empty_in_one_sample_separates_the_samples(values):
    x, y = pd.DataFrame({"a": values}), pd.DataFrame({"a": [np.nan] * 2})
    for data in encode_two_samples(x, y), encode_two_samples(y, x):
        assert_array_equal(pdist(data.table.values), [0, 1, 1, 1, 1, 0])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(ROW_COUNT)),
        ("n", np.arange(ROW_COUNT) + 5000.0),
        ("n", np.arange(12)),
        ("n", RNG.permutation(ROW_COUNT)),
        ("n", np.sort(RNG.choice(ROW_COUNT + 50, ROW_COUNT, replace=False))),
        ("n", np.r_[np.arange(ROW_COUNT - 4), 0, 1, 2, 3]),
        ("n", np.r_[np.arange(100), np.arange(100) + 10**6]),
        ("Unnamed: 0", np.arange(ROW_COUNT) % 20),
        ("", np.arange(4)),
        ("index", np.arange(ROW_COUNT) % 50),
        ("id", np.arange(6) * 7),
        ("customer_id", np.sort(RNG.choice(10**9, ROW_COUNT))),
        ("PassengerId", np.arange(ROW_COUNT) * 10),
        ("name", [f"row{i}" for i in range(ROW_COUNT)]),
        ("name", pd.Categorical(np.arange(ROW_COUNT))),
    ],
)
def test_identifiers_are_left_out(name, values):
    assert get_used_columns(add_noise_column(name, values)) == ["noise"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("height", np.sort(NOISE)),
        ("dose", np.linspace(0, 1, ROW_COUNT)),
        ("dose", np.arange(ROW_COUNT) * 5),
        ("income", np.sort(RNG.choice(10 * ROW_COUNT, ROW_COUNT, replace=False))),
        ("size", np.sort(RNG.integers(0, ROW_COUNT, ROW_COUNT))),
        ("size", np.arange(8)),
        ("birth_year", np.arange(ROW_COUNT) + 1800),
        ("paid", RNG.choice(10**6, ROW_COUNT)),
        ("index", NOISE),
        ("store_id", np.arange(ROW_COUNT) % 12),
        ("day", pd.date_range("2024-01-01", periods=ROW_COUNT)),
        ("day", pd.date_range("2024-01-01", periods=ROW_COUNT).astype(str)),
        ("month", pd.period_range("2000", periods=ROW_COUNT, freq="M")),
        ("town", [f"t{i % 60}" for i in range(ROW_COUNT)]),
        ("doors", ["2", "3", "4", "5more"] * 10),
    ],
)
def test_real_features_stay(name, values):
    assert get_used_columns(add_noise_column(name, values)) == [name, "noise"]


@pytest.mark.parametrize("start", [0, ROW_COUNT])
def test_identifiers_are_left_out_of_a_comparison(start):
    def sample(rows):
        return pl.DataFrame({"n": rows, "name": [f"r{i}" for i in rows], "x": NOISE[: len(rows)]})

    assert get_used_columns(
        encode_two_samples(sample(range(ROW_COUNT)), sample(range(start, start + 50)))
    ) == ["x"]


def test_categories_are_equidistant():
    values = encode_labelled(list("abcd") * 2, [0, 1] * 4).table.values
    assert_allclose(pdist(values[:4]), np.sqrt(2))


def test_thousands_of_categories_stay_distinct_in_few_features():
    towns = np.char.add("t", (np.arange(15_000) % 5000).astype(str))
    values = encode_labelled(towns, np.arange(15_000) % 2).table.values
    assert values.shape[1] == 13
    assert len(np.unique(values, axis=0)) == 5000


def test_encoding_ignores_the_order_of_rows():
    frame = pd.DataFrame(
        {
            "town": [f"t{k}" for k in RNG.zipf(1.2, ROW_COUNT) % 90],
            "size": np.where(NOISE > 1, np.nan, NOISE),
            "y": SORTED_LABELS,
        }
    )
    order = RNG.permutation(ROW_COUNT)
    before = frame.copy()
    assert_array_equal(
        encode_labelled(frame.iloc[order], "y").table.values,
        encode_labelled(frame, "y").table.values[order],
    )
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1.5", "2", "oops", "3"], "'oops' in row 2.*otherwise numbers"),
        ([*NOISE[:50], *["<LOD"] * 100], "'<LOD' in row 50.*otherwise numbers"),
        (["2024-01-01", "soon", "2024-01-03"], "'soon' in row 1.*otherwise dates"),
        ([f"{k},5" for k in range(ROW_COUNT)], "'0,5' in row 0.*numbers must be plain"),
        ([f"${k}" for k in range(ROW_COUNT)], r"'\$0' in row 0.*numbers must be plain"),
    ],
)
def test_numbers_never_become_categories_silently(values, message):
    with pytest.raises(ValueError, match=f"column 'size' has {message}"):
        add_noise_column("size", values)


def test_repeated_column_name_is_rejected():
    with pytest.raises(ValueError, match="X repeats a column name"):
        encode_labelled(pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), [0, 1])


def test_a_printed_result_names_the_columns_left_out():
    table = pd.DataFrame({"amount": np.arange(ROW_COUNT), "noise": NOISE, "same": 1})
    assert "left_out=['amount']," in repr(bf.bayes_error(table, SORTED_LABELS))
    assert "left_out" not in repr(bf.bayes_error(table[["noise", "same"]], SORTED_LABELS))


@LIBRARIES
@pytest.mark.parametrize("row", [0, 7])
@pytest.mark.parametrize(
    ("odd", "actual"),
    [(None, "no vector"), ([1.0], "a vector of length 1"), ([1.0, None], "a missing or infinite")],
)
def test_invalid_vector_is_reported_with_its_row(frame, row, odd, actual):
    vectors = [[value, 1.0] for value in NOISE.tolist()]
    spoiled = frame({"e": [*vectors[:row], odd, *vectors[row + 1 :]]})
    with pytest.raises(ValueError, match=f"column 'e' has {actual}.* in row {row} of y"):
        encode_two_samples(frame({"e": vectors}), spoiled)


@LIBRARIES
@pytest.mark.parametrize("spelling", ["1/{}/2020", "{}.01.2020", "{} Jan 2020"])
def test_dates_in_text_never_become_categories(frame, spelling):
    days = [spelling.format(row % 28 + 1) if row % 3 == 1 else None for row in range(ROW_COUNT)]
    with pytest.raises(ValueError, match=r"in row 1 .* written as 2020-01-31; convert"):
        encode_labelled(frame({"day": days}), SORTED_LABELS)


def test_argument_errors_name_their_cause():
    table = pd.DataFrame({"noise": NOISE, "y": SORTED_LABELS})
    with pytest.raises(ValueError, match="the arguments look swapped"):
        encode_labelled(SORTED_LABELS, table)
    with pytest.raises(ValueError, match="pass 'y' without the list"):
        encode_labelled(table, ["y"])
    with pytest.raises(TypeError, match=r"got a DivergenceResult; pass its \.estimate\.$"):
        bf.bayes_bounds(bf.hp_divergence(NOISE, NOISE + 1), 0.5)
