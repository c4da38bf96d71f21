"""Two samples get the same types, whether encoded jointly or by a fitted `TableEncoder`."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from bayesfloor._dataset.columns import LeftOutReason
from bayesfloor._encoding.pipeline import encode_two_samples
from bayesfloor._encoding.pooling import pool_samples
from bayesfloor._encoding.table_encoder import TableEncoder

ROW_COUNT = 400
RNG = np.random.default_rng(0)
REFERENCE = pd.DataFrame(
    {
        "id": np.arange(ROW_COUNT),
        "size": RNG.normal(size=ROW_COUNT),
        "age": np.where(RNG.random(ROW_COUNT) < 0.1, np.nan, RNG.integers(20, 60, ROW_COUNT)),
        "town": RNG.choice(["a", "b", "c"], ROW_COUNT),
        "paid": RNG.choice(["yes", "no"], ROW_COUNT),
        "day": np.datetime64("2024-01-01", "s") + RNG.integers(0, 99, ROW_COUNT).astype("m8[D]"),
        "stamp": 2**60 + RNG.integers(0, 99, ROW_COUNT),
        "vector": list(RNG.normal(size=(ROW_COUNT, 2))),
        "same": 1.5,
        "empty": np.nan,
    }
)


def test_transform_reproduces_the_reference_features():
    encoder, reference = TableEncoder.fit(REFERENCE)
    encoder = pickle.loads(pickle.dumps(encoder))
    part = REFERENCE.iloc[50:60, :0:-1]
    for batch in part, part.astype({"day": "M8[ns]"}), part.astype({"day": str, "age": str}):
        sample = encoder.transform(batch)
        assert_array_equal(sample.table.values, reference.table.values[50:60])
        assert not sample.novel
    assert encoder.decode_number("day", sample.column_values["day"][0]) == REFERENCE["day"][50]
    assert_array_equal(sample.column_values["age"], part["age"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("town", "d"),
        ("town", 7),
        ("town", None),
        ("paid", "maybe"),
        ("size", np.nan),
        ("size", np.inf),
        ("size", "oops"),
        ("day", "soon"),
        ("same", 2.5),
        ("empty", "word"),
    ],
)
def test_values_absent_from_the_reference_are_novel(name, value):
    encoder, reference = TableEncoder.fit(REFERENCE)
    batch = REFERENCE.astype({name: object})
    batch.loc[:39, name] = value
    sample = encoder.transform(batch)
    assert list(sample.novel) == [name]
    assert_array_equal(sample.novel[name], np.arange(ROW_COUNT) < 40)
    assert np.isfinite(sample.table.values).all()
    table = pool_samples(reference, sample).table
    moved = (table.values[:ROW_COUNT] != table.values[ROW_COUNT:]).any(axis=1)
    assert_array_equal(moved, np.arange(ROW_COUNT) < 40)


def test_pooling_equals_joint_encoding():
    x, y = (
        pd.DataFrame(
            {"c": [f"c{k}" for k in RNG.zipf(1.3, ROW_COUNT)], "x": RNG.normal(size=ROW_COUNT)}
        )
        for _ in "xy"
    )
    encoder, reference = TableEncoder.fit(x)
    together = pool_samples(reference, encoder.transform(y), np.arange(100))
    assert_array_equal(together.table.values, encode_two_samples(x[:100], y).table.values)


def test_group_codes_are_shared_with_the_reference():
    frame = pd.DataFrame(
        {"x": RNG.normal(size=ROW_COUNT), "visit_id": np.arange(ROW_COUNT) // 2 * 7}
    )
    frame["who"] = [f"s{row // 10:02}" for row in range(ROW_COUNT)]
    encoder, reference = TableEncoder.fit(frame[:305], groups="who")
    data = pool_samples(reference, encoder.transform(frame[305:]))
    assert_array_equal(data.dependence.groups, np.arange(ROW_COUNT) // 10)
    assert_array_equal(data.table.keys_left_out["visit_id"], np.arange(ROW_COUNT) // 2)


def test_a_batch_must_have_the_columns():
    encoder, _ = TableEncoder.fit(REFERENCE, groups="town")
    assert_array_equal(
        encoder.transform(REFERENCE).data.dependence.groups, pd.Categorical(REFERENCE["town"]).codes
    )
    with pytest.raises(ValueError, match="only x has 'size' and only y has 'Size'"):
        encoder.transform(REFERENCE.rename(columns={"size": "Size"}))


def test_increasing_numbers_and_dates_are_left_out():
    frame = pd.DataFrame(
        {
            "number": np.cumsum(RNG.integers(1, 40, ROW_COUNT)),
            "day": np.sort(REFERENCE["day"]),
            "income": np.sort(RNG.lognormal(10, 1, ROW_COUNT).round()),
        }
    )
    columns = TableEncoder.fit(frame)[1].table.columns
    assert [column.left_out for column in columns] == [
        LeftOutReason.ORDERED,
        LeftOutReason.ORDERED,
        None,
    ]


def make_print_round_trip(template):
    return lambda values: np.array([float(template.format(v)) for v in values.astype("f4")])


@pytest.mark.parametrize(
    "levels", [[0.1, 0.2, 0.3, 0.4], np.arange(1, 5) * 0.1, 1000 / np.arange(3, 9)]
)
@pytest.mark.parametrize(
    "narrow",
    [
        lambda values: values.astype("f4"),
        lambda values: values.astype("f4").astype("f8"),
        *map(make_print_round_trip, ["{!s}", "{:.8g}", "{:.9g}", "{:.15g}"]),
    ],
)
def test_float32_makes_no_difference(levels, narrow):
    fine = np.resize(levels, ROW_COUNT)
    for x, y in (fine, narrow(fine)), (narrow(fine), fine):
        for form in np.asarray, pd.Series, lambda v: pd.Series(v).shift():
            values = encode_two_samples(form(x), form(y)).table.values
            assert_array_equal(values[:ROW_COUNT], values[ROW_COUNT:])
            encoder, reference = TableEncoder.fit(form(x))
            assert_array_equal(encoder.transform(form(y)).table.values, reference.table.values)


def test_small_differences_between_float64_samples_stay():
    x, y = np.full(ROW_COUNT, 1.7e9), 1.7e9 + RNG.random(ROW_COUNT)
    for pair in (x, y), (y, y + 1), (x + 1, x + 2):
        assert_array_equal(encode_two_samples(*pair).table.values[:, 0], np.concatenate(pair))


def test_number_among_text_is_one_category_in_any_dtype():
    words = pd.Series(["7", "8", "many"] * 20)
    for other in pd.Series([7, 8.0, "many"] * 20), pd.Series([7, 8] * 30):
        values = encode_two_samples(words, other).table.values
        assert values.shape[1] == 3
        assert_array_equal(values[:2], values[60:62])
        assert not TableEncoder.fit(words)[0].transform(other).novel


def test_record_batches_are_matched_by_name():
    x = pa.record_batch({"a": [1.0, 2.0], "b": [5.0, 9.0]})
    assert_array_equal(
        encode_two_samples(x, x.select(["b", "a"])).table.values, [[1, 5], [2, 9]] * 2
    )
