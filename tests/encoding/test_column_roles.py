"""Columns that are not features: the label, groups, times, identifiers, and those dropped."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from bayesfloor._dataset.columns import LeftOutReason
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._encoding.numeric_target import convert_to_regression
from bayesfloor._encoding.pipeline import encode_labelled, encode_two_samples
from bayesfloor._encoding.table_edits import restore_columns, use_column_as_groups

ROW_COUNT = 600
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=ROW_COUNT)
SORTED = np.arange(ROW_COUNT) // (ROW_COUNT // 2)
MIXED = RNG.permutation(SORTED)
SUBJECT = RNG.permutation(np.arange(ROW_COUNT) // 15)
INCREASING = np.cumsum(RNG.integers(1, 40, ROW_COUNT))
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROW_COUNT) // 5, "D")


def get_left_out(data):
    return {column.name: column.left_out for column in data.table.columns if not column.used}


def add_noise_column(**columns):
    return pd.DataFrame({"noise": NOISE, **columns})


def test_keep_and_drop_take_names_or_positions():
    frame = add_noise_column(id=np.arange(ROW_COUNT), size=NOISE**2)
    for options in {"keep": "id", "drop": "size"}, {"keep": [1], "drop": pd.Index(["size"])}:
        data = encode_labelled(frame, MIXED, **options)
        assert_array_equal(data.table.values, frame[["noise", "id"]])
        assert get_left_out(data) == {"size": LeftOutReason.DROPPED}
    assert_array_equal(
        encode_labelled(frame.to_numpy(), MIXED, keep=1, drop=-1).table.values, data.table.values
    )
    assert get_left_out(
        encode_two_samples(frame[["noise"]], frame, drop=["id", "size"])
    ).keys() == {
        "id",
        "size",
    }
    with pytest.raises(ValueError, match="keep='ID' is not a column of X; choose one of 'noise'"):
        encode_labelled(frame, MIXED, keep="ID")
    with pytest.raises(ValueError, match="keep and drop both name 'id'"):
        encode_labelled(frame, MIXED, keep="id", drop="id")


@pytest.mark.parametrize("spell", [int, "s{:02}".format])
def test_groups_by_name_or_by_value(spell):
    frame = add_noise_column(who=[*map(spell, SUBJECT)], weight=NOISE[SUBJECT])
    for groups in "who", frame["who"], frame["who"].tolist(), SUBJECT:
        data = encode_labelled(frame, MIXED, groups=groups)
        assert_array_equal(data.dependence.groups, SUBJECT.astype(np.uint32), strict=True)
        assert get_left_out(data) == {"who": LeftOutReason.GROUPS}


def test_a_subject_in_both_samples_is_one_group():
    x, y = add_noise_column(who=SUBJECT)[:400], add_noise_column(who=SUBJECT)[400:]
    for groups in "who", (x["who"], y["who"]), SUBJECT:
        data = encode_two_samples(x, y, groups=groups)
        assert_array_equal(data.dependence.groups, SUBJECT)
        assert get_left_out(data) == {"who": LeftOutReason.GROUPS}
    assert encode_two_samples(
        [1, 2], [3, 4], groups=([7, 8], ["7", "b"])
    ).dependence.groups.tolist() == [
        0,
        1,
        0,
        2,
    ]


@pytest.mark.parametrize("column", [DAYS, DAYS.astype(str), DAYS.tz_localize("UTC"), DAYS.date])
def test_time_is_in_seconds(column):
    frame = add_noise_column(when=column)
    for time in "when", frame["when"], DAYS.to_numpy():
        data = encode_labelled(frame, MIXED, time=time)
        assert_array_equal(
            data.dependence.time, 1704067200.0 + np.arange(ROW_COUNT) // 5 * 86400, strict=True
        )
        assert get_left_out(data) == {"when": LeftOutReason.TIME}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [None, *SUBJECT[1:]]}, "groups has a missing value in row 0"),
        ({"groups": SUBJECT[1:]}, "X has 600 rows and groups has 599"),
        ({"time": ["early", "late"] * 300}, "time must hold numbers or dates"),
        ({"time": "y"}, "'y' is the label"),
        ({"target": "amounts"}, "target must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        encode_labelled(add_noise_column(y=MIXED), "y", **options)


@pytest.mark.parametrize("name", ["y", 7])
@pytest.mark.parametrize(
    "spell",
    [
        lambda y: y.to_numpy(),
        lambda y: y == 0,
        lambda y: (y == 0).tolist(),
        lambda y: y.astype("category"),
        lambda y: y.map({0: "no", 1: "yes"}).to_numpy(),
        lambda y: pa.chunked_array([y.to_numpy()]),
        lambda y: pl.Series(y.to_numpy()),
    ],
)
def test_recoded_label_column_is_left_out(name, spell):
    frame = pd.DataFrame({"noise": NOISE, name: MIXED})
    assert get_left_out(encode_labelled(frame, spell(frame[name]))) == {name: LeftOutReason.LABEL}
    assert not get_left_out(encode_labelled(frame, spell(frame[name]), keep=name))


def test_a_label_made_from_a_column():
    frame = add_noise_column(grade=SUBJECT % 5, price=np.exp(NOISE[::-1]))
    assert get_left_out(encode_labelled(frame, frame["grade"] == 0)) == {
        "grade": LeftOutReason.LABEL
    }
    for prices in frame["price"].to_numpy(), np.log(frame["price"]):
        assert get_left_out(encode_labelled(frame, prices)) == {"price": LeftOutReason.LABEL}
    assert not get_left_out(encode_labelled(frame, frame["noise"] > 0))


def test_an_index_in_another_order_is_ambiguous():
    frame, labels = add_noise_column(), pd.Series(MIXED).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=r"labels\.loc\[X\.index\].*labels\.to_numpy\(\)"):
        encode_labelled(frame, labels)
    assert_array_equal(encode_labelled(frame, labels.loc[frame.index]).target.codes, MIXED)
    assert_array_equal(
        encode_labelled(frame.set_axis(INCREASING), pd.Series(MIXED)).target.codes, MIXED
    )


@pytest.mark.parametrize(
    "values",
    [
        INCREASING,
        -INCREASING,
        np.roll(INCREASING, ROW_COUNT // 2),
        DAYS,
        1.7e9 + INCREASING / 7,
        INCREASING + RNG.integers(0, 30, ROW_COUNT),
    ],
)
def test_monotonic_column_of_a_sorted_table_is_left_out(values):
    flipped = np.where(np.arange(ROW_COUNT) % 100 == 50, 1 - SORTED, SORTED)
    frame = add_noise_column(EmployeeNumber=values)
    for data in (
        encode_labelled(frame, SORTED),
        encode_labelled(frame, flipped),
        encode_two_samples(frame[:300], frame[300:]),
    ):
        assert get_left_out(data) == {"EmployeeNumber": LeftOutReason.ORDERED}
        assert list(data.table.numbers_left_out) == ["EmployeeNumber"]
    assert not get_left_out(encode_labelled(frame, MIXED))


def test_increasing_repeated_numbers_are_left_out_unless_they_have_tails():
    frame = add_noise_column(person=np.arange(ROW_COUNT) // 15)
    assert get_left_out(encode_labelled(frame, SORTED)) == {"person": LeftOutReason.ORDERED}
    assert get_left_out(encode_labelled(frame.to_numpy(), SORTED)) == {1: LeftOutReason.ORDERED}
    ages = np.sort(40 + 10 * NOISE).round()
    assert not get_left_out(encode_labelled(add_noise_column(years=ages), ages > 40))


def test_sorting_by_a_measurement_changes_nothing():
    frame = add_noise_column(income=(10**5 * (NOISE[::-1] + 3 * MIXED)).round(), y=MIXED)
    for columns in ["income"], ["y"], ["y", "income"]:
        assert not get_left_out(encode_labelled(frame.sort_values(columns), "y"))


@pytest.mark.parametrize("name", ["NO", "ID (mm)", "key"])
@pytest.mark.parametrize("spread", [10, 100, 400])
def test_a_measurement_with_the_name_of_an_identifier_is_used(name, spread):
    values = (spread * (NOISE[::-1] + 3.5 * MIXED)).round()
    assert not get_left_out(encode_labelled(add_noise_column(**{name: values}), MIXED))


def test_left_out_columns_can_be_restored():
    gapped = np.where(np.arange(ROW_COUNT) == 3, np.nan, INCREASING)
    frame = add_noise_column(
        case_id=gapped, id=np.arange(ROW_COUNT), visit_id=INCREASING[np.arange(ROW_COUNT) // 2]
    )
    data = encode_labelled(frame, MIXED)
    assert list(data.table.numbers_left_out) == ["case_id", "visit_id"]
    assert_array_equal(data.table.keys_left_out["visit_id"], np.arange(ROW_COUNT) // 2)
    both, kept = restore_columns(data, ["case_id"]), encode_labelled(frame, MIXED, keep="case_id")
    assert_array_equal(both.table.values, kept.table.values)
    assert_array_equal(both.table.prescaled, kept.table.prescaled)
    assert get_left_out(both) == get_left_out(kept)
    assert restore_columns(take_rows(data, np.arange(9, 99)), ["case_id"]).table.values.shape == (
        90,
        2,
    )


@pytest.mark.parametrize(
    "who", [SUBJECT, SUBJECT.astype(str).astype(object) + "s", INCREASING[::2].repeat(2)]
)
def test_a_column_can_be_made_the_groups_afterwards(who):
    frame = add_noise_column(subject=who, size=NOISE**2)
    after, before = (
        use_column_as_groups(encode_labelled(frame, MIXED), "subject"),
        encode_labelled(frame, MIXED, groups="subject"),
    )
    assert_array_equal(after.dependence.groups, before.dependence.groups, strict=True)
    assert_array_equal(after.table.values, before.table.values)
    assert [c.span for c in after.table.columns] == [c.span for c in before.table.columns]
    assert get_left_out(after) == get_left_out(before)


def test_pandas_index_in_an_arrow_table_is_not_a_feature():
    table = pa.Table.from_pandas(add_noise_column().set_index(DAYS.rename("day")))
    assert get_left_out(encode_labelled(table, MIXED)) == {"day": LeftOutReason.IDENTIFIER}


def test_no_usable_column_is_an_error():
    frame = pd.DataFrame(
        {"name": [f"r{i}" for i in range(ROW_COUNT)], "n": np.arange(ROW_COUNT), "same": 1}
    )
    with pytest.raises(ValueError, match=r"'name' left out: an index.*'same' left out: constant"):
        encode_labelled(frame, SORTED)


@pytest.mark.parametrize(
    ("labels", "numeric"),
    [
        (np.linspace(0, 1, 500), True),
        (np.linspace(0, 1, 500).tolist(), True),
        (RNG.lognormal(7.5, 0.5, 20_000).round() * 100, True),
        (RNG.normal(40, 12, 20_000).round(), True),
        (np.maximum(RNG.normal(-1.7, 1, 2000), 0), True),
        (RNG.binomial(30, 0.5, 9000).tolist() + list(range(31)), True),
        (np.arange(25, 65).repeat(12), True),
        (
            np.arange(105).repeat(
                5 + 300 // (1 + abs(np.arange(105) - 52)) + 150 * (np.arange(105) == 104)
            ),
            True,
        ),
        (np.arange(1, 41).repeat(12), False),
        (np.arange(101, 141).repeat(12), False),
        (np.arange(100).repeat(3000 // np.arange(1, 101)), False),
        (RNG.integers(3, 10, 5000), False),
        (RNG.integers(1, 11, 5000) / 2, False),
        (np.arange(10_000) // 10, False),
        (RNG.integers(0, 1000, 10_000), False),
        (RNG.choice(10**6, 1000).repeat(10), False),
        (pd.Categorical(RNG.normal(40, 12, 20_000).round()), False),
    ],
)
def test_numeric_target_is_distinguished_from_classes(labels, numeric):
    data = encode_labelled(np.arange(len(labels)), labels)
    assert isinstance(data.target, RegressionTarget) == numeric
    if numeric:
        assert_array_equal(data.target.values, labels)
        assert 2 <= len(data.target.stratum_sizes) <= 8
        order = np.lexsort((-data.target.strata.astype(int), data.target.values))
        assert (np.diff(data.target.strata[order].astype(int)) >= 0).all()  # bins are disjoint


@pytest.mark.parametrize(
    ("draw", "unit", "offset"),
    [
        (lambda rng: rng.normal(40, 11, 2000), 5, 0),
        (lambda rng: rng.uniform(0, 58, 2000), 5, 0),
        (lambda rng: rng.uniform(18, 90, 5000), 10, 0),
        (lambda rng: rng.exponential(60, 20_000), 15, 0),
        (lambda rng: rng.uniform(20, 300, 5000), 10, 1),
        *((lambda rng: rng.normal(100, 20, 2000), unit, 0) for unit in (2, 8, 25)),
        *((lambda rng: rng.uniform(0, 100, 2000), unit, 0) for unit in (2, 8, 25)),
    ],
)
def test_heaped_integers_are_a_numeric_target(draw, unit, offset):
    rng = np.random.default_rng(0)
    exact = draw(rng)
    rounded = np.round(exact / unit) * unit - offset
    labels = np.where(rng.random(len(exact)) < 0.6, rounded, exact.round()).astype(int)
    assert_array_equal(encode_labelled(exact, labels).target.values, labels)


@pytest.mark.parametrize("class_count", [26, 40, 58, 100])
@pytest.mark.parametrize("step", [1, 10])
def test_class_codes_of_uneven_sizes_stay_classes(class_count, step):
    rng = np.random.default_rng(class_count)
    sizes = rng.lognormal(3, 0.8, class_count).astype(int) + 2
    labels = np.repeat(step * np.arange(class_count), sizes)
    assert len(encode_labelled(rng.normal(size=len(labels)), labels).target.classes) == class_count


def test_hierarchical_class_codes_stay_classes():
    codes = (100 * np.arange(1, 21)[:, None] + np.arange(4)).ravel()
    labels = np.repeat(codes, np.where(codes % 100, 10, 50))
    assert len(encode_labelled(np.arange(len(labels)), labels).target.classes) == 80


def test_text_in_a_numeric_target_is_reported():
    with pytest.raises(ValueError, match="labels has 'unknown' in row 599"):
        encode_labelled(NOISE, [*NOISE[1:].round(2), "unknown"])


def test_the_kind_of_target_can_be_forced():
    grades = SUBJECT % 7
    for data in (
        encode_labelled(NOISE, grades, target="numeric"),
        convert_to_regression(encode_labelled(NOISE, grades)),
    ):
        assert_array_equal(data.target.values, grades.astype(float), strict=True)
    assert len(encode_labelled(NOISE, SUBJECT / 7, target="classes").target.classes) == 40
    with pytest.raises(ValueError, match=r"must be finite numbers.*'a', 'b'"):
        convert_to_regression(encode_labelled(NOISE, ["a", "b"] * 300))
