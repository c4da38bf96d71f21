"""What `Reference.compare` reports about a batch."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import bayesfloor as bf


def draw_orders(seed, n):
    rng = np.random.default_rng(seed)
    items = rng.integers(1, 60, n).astype(float)
    return pd.DataFrame(
        {
            "price": rng.lognormal(3, 0.4, n),
            "items": items,
            "weight": items * rng.uniform(0.9, 1.1, n),
            "paid by": rng.choice(["card", "cash", "cheque"], n, p=[0.6, 0.3, 0.1]),
            "due": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(90, size=n), "D"),
        }
    )


@pytest.fixture(scope="module")
def reference():
    return bf.Reference(draw_orders(0, 2000), n_jobs=1)


def replace_first_rows(column, fraction, value):
    def apply_fault(batch):
        rows = batch.index < fraction * len(batch)
        return batch.assign(**{column: batch[column].mask(rows, value)})

    return apply_fault


FAULTS = {
    "new category": (replace_first_rows("paid by", 0.1, "voucher"), "paid by", "new_category", 0.1),
    "more frequent category": (
        replace_first_rows("paid by", 0.3, "cheque"),
        "paid by",
        "share",
        0.37,
    ),
    "missing values": (replace_first_rows("price", 0.2, np.nan), "price", "gaps", 0.2),
    "stuck value": (replace_first_rows("price", 0.1, 20.0), "price", "share", 0.1),
    "other unit": (
        replace_first_rows("price", 0.03, lambda values: 100 * values),
        "price",
        "above",
        0.03,
    ),
    "higher price": (lambda batch: batch.assign(price=1.5 * batch.price), "price", "median", 30),
}


@pytest.mark.parametrize("name", FAULTS)
def test_changes_describe_each_fault(reference, name):
    fault, column, kind, after = FAULTS[name]
    result = reference.compare(fault(draw_orders(1, 400)))
    assert result.pvalue < 0.001
    assert result.differing[0] == column
    change = result.changes[0]
    assert (change.column, change.kind, change.after) == (column, kind, pytest.approx(after, 0.1))
    assert str(change) in result.summary()
    assert sum(result.histograms[0].after) == pytest.approx(1)


def test_date_changes_are_reported_as_dates(reference):
    batch = draw_orders(1, 400)
    result = reference.compare(batch.assign(due=batch.due + pd.Timedelta(days=30)))
    assert "'due': the median went from 2024-02-1" in str(result.changes[0])
    json.dumps(result.to_dict(), allow_nan=False)


def test_reports_a_changed_relation(reference):
    batch = draw_orders(1, 400)
    [change] = reference.compare(batch.assign(weight=batch.weight.to_numpy()[::-1])).changes
    assert (change.kind, {change.column, change.value}) == ("relation", {"items", "weight"})
    assert change.before > 0.95 > 0.2 > abs(change.after)


def test_batch_without_drift_reports_nothing(reference):
    result = reference.compare(draw_orders(2, 400).iloc[:, ::-1])
    assert (result.pvalue > 0.01, result.interval.low) == (True, 0)
    assert (result.differing, result.changes, result.shared_rows, result.near_copies) == (
        (),
        (),
        0,
        0,
    )
    assert np.quantile(result.row_scores, [0.1, 0.5, 0.9]) == pytest.approx(
        [0.1, 0.5, 0.9], abs=0.07
    )


def test_divergence_uses_balanced_priors():
    rng = np.random.default_rng(0)
    reference = bf.Reference(rng.normal(size=(20_000, 3)))
    for row_count, draw_count in (50, 12), (2000, 1):
        batches = rng.normal([2, 0, 0], size=(draw_count, row_count, 3))
        mean = np.mean([reference.compare(batch).divergence for batch in batches])
        assert mean == pytest.approx(0.55, abs=0.06)


@pytest.mark.parametrize("row_count", [50, 400])
def test_divergence_includes_a_small_fraction_of_novel_rows(reference, row_count):
    result = reference.compare(
        replace_first_rows("paid by", 0.1, "voucher")(draw_orders(1, row_count))
    )
    assert result.divergence == pytest.approx(0.1 / 1.9, abs=0.015)


def test_outliers_have_the_highest_row_scores(reference):
    batch = draw_orders(1, 300)
    batch.loc[7, "price"], batch.loc[70, "paid by"] = 900, "voucher"
    batch.loc[170, ["items", "weight"]] = 2, 60
    assert set(np.argsort(-reference.compare(batch).row_scores)[:3]) == {7, 70, 170}


@pytest.mark.parametrize("column_count", [2, 30])
def test_counts_duplicates_and_near_duplicates(column_count):
    rng = np.random.default_rng(0)
    x, fresh = rng.normal(size=(3000, column_count)), rng.normal(size=(300, column_count))
    jittered = x[:100] + 1e-3 * rng.normal(size=(100, column_count))
    reference = bf.Reference(x)
    result = reference.compare(np.vstack([fresh, jittered, x[-3:]]))
    assert (result.shared_rows, result.near_copies) == (3, pytest.approx(100, abs=25))
    assert reference.compare(fresh).near_copies == 0


def test_coincidental_repeats_are_not_duplicates():
    x, y = np.random.default_rng(0).integers(6, size=(2, 1000, 4))
    reference = bf.Reference(x)
    assert reference.compare(y).shared_rows == 0
    assert reference.compare(x[:400]).shared_rows == 400


def test_rare_categories_are_not_drift():
    rng = np.random.default_rng(0)
    x, y = (
        pd.DataFrame({"city": pd.Categorical(rng.zipf(1.3, n) % 5000), "size": rng.normal(size=n)})
        for n in (6000, 500)
    )
    assert bf.Reference(x).compare(y).pvalue > 0.01


def test_stationary_series_is_not_drift():
    rows = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(22_000, 2)), axis=0)
    reference = bf.Reference(rows[:20_000])
    assert min(reference.compare(batch).pvalue for batch in np.split(rows[20_000:], 4)) > 0.005
    assert reference.compare(rows[20_000:21_000] + 4).pvalue < 0.01


def test_threads_and_pickles_give_the_same_result(reference):
    batches = [draw_orders(seed, 100) for seed in (1, 2)]
    expected = [reference.compare(batch) for batch in batches]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(reference.compare, batches)) == expected
    assert pickle.loads(pickle.dumps(reference)).compare(batches[0]) == expected[0]
    assert pickle.loads(pickle.dumps(reference.compare(batches[1]))) == expected[1]


def test_reference_copies_its_input():
    x, y = np.random.default_rng(0).normal(size=(2, 300, 2))
    reference = bf.Reference(x)
    expected = reference.compare(y)
    x += 5
    assert reference.compare(y) == expected


@pytest.mark.parametrize(("n", "m"), [(2, 1), (3, 50), (50, 1)])
def test_accepts_very_small_samples(n, m):
    rng = np.random.default_rng(0)
    result = bf.Reference(rng.normal(size=(n, 2))).compare(rng.normal(size=(m, 2)))
    assert result.pvalue > 0.01
    assert result.row_scores.shape == (m,)


def test_batch_with_a_missing_column_is_rejected(reference):
    with pytest.raises(ValueError, match="'price'"):
        reference.compare(draw_orders(1, 50).drop(columns="price"))


def compare_in_every_order(x, batch):
    """Return the results of a `Reference`, and of the test in both draw_orders."""
    results = [bf.Reference(x).compare(batch)]
    return [*results, bf.two_sample_test(x, batch), bf.two_sample_test(batch, x)]


def draw_prices(seed, row_count, *, is_sorted):
    rng = np.random.default_rng(seed)
    prices = rng.integers(100, 10_000, row_count)
    prices = np.sort(prices) if is_sorted else prices
    return pd.DataFrame({"price": prices, "noise": rng.normal(size=row_count)})


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("factor", [1, 100, 83.2, 1.5, 0.01])
def test_detects_a_change_of_scale_in_a_sorted_column(factor, is_sorted):
    x, batch = draw_prices(0, 2000, is_sorted=True), draw_prices(1, 300, is_sorted=is_sorted)
    batch["price"] = (factor * batch["price"]).round().astype(int)
    results = [
        *compare_in_every_order(x, batch),
        bf.two_sample_test(x.to_numpy(), batch.to_numpy()),
    ]
    assert [result.pvalue < 0.001 for result in results] == [factor != 1] * 4
    assert {change.column for change in results[0].changes} == ({"price"} if factor != 1 else set())


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("factor", [1, 2, 0.5, -1])
def test_detects_a_sorted_measurement_outside_its_range(factor, is_sorted):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"noise": rng.normal(size=1500), "price": rng.integers(10_000, 20_000, 1500)}
    )
    batch = table[1000:].assign(price=(factor * table["price"]).astype(int))
    batch = batch.sort_values("price") if is_sorted else batch
    result = bf.Reference(table[:1000].sort_values("price")).compare(batch)
    assert (result.pvalue < 0.001) == (factor != 1)
    assert "price" in [column.name for column in result.columns if column.used]


@pytest.mark.parametrize(
    ("name", "is_shuffled"), [("arrival", False), ("second", True), ("batch_no", True)]
)
def test_continued_numbers_with_random_ties_are_not_drift(name, is_shuffled):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {name: np.sort(rng.integers(3000, size=1500)), "noise": rng.normal(size=1500)}
    )
    batch = table[1000:].sample(frac=1, random_state=0) if is_shuffled else table[1000:]
    assert bf.Reference(table[:1000]).compare(batch).pvalue > 0.01


@pytest.mark.parametrize("as_dates", [False, True])
def test_one_later_period_is_not_a_placeholder(as_dates):
    days = np.append(np.arange(1000) * 3 // 5, [600] * 300)
    periods = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D") if as_dates else days
    table = pd.DataFrame({"period": periods, "noise": np.random.default_rng(0).normal(size=1300)})
    assert bf.Reference(table[:1000]).compare(table[1000:]).pvalue > 0.01


@pytest.fixture(scope="module")
def events():
    rng, rows = np.random.default_rng(0), np.arange(40_000)
    seconds = np.cumsum(rng.integers(1, 600, len(rows)))
    return pd.DataFrame(
        {
            "id": rows,
            "ticket": np.cumsum(rng.integers(1, 40, len(rows))),
            "email": np.where(
                rng.random(len(rows)) < 0.02, None, [f"u{r}@a.example" for r in rows]
            ),
            "created": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s"),
            "epoch": 1_700_000_000 + seconds,
            "noise": rng.normal(size=len(rows)),
        }
    )


@pytest.mark.parametrize(
    "select",
    [
        lambda events: events[2000:2080],
        lambda events: events[2000:9000],
        lambda events: events[30_000:30_300],
        lambda events: events[2000:].sample(300, random_state=0),
        lambda events: events[2000::100],
        lambda events: events[1800:2200],
        lambda events: events[2000:2300].assign(id=np.arange(300)),
    ],
    ids=["next", "many", "much later", "sampled", "every 100th", "overlapping", "restarted"],
)
def test_continued_counters_and_timestamps_are_not_drift(events, select):
    result = bf.Reference(events[:2000]).compare(select(events))
    assert [column.name for column in result.columns if column.used] == ["noise"]


@pytest.mark.parametrize(
    ("column", "fault", "kind"),
    [
        ("email", lambda values: None, "gaps"),
        ("email", lambda values: "", "gaps"),
        ("email", lambda values: values.mask(values.index % 3 == 0), "gaps"),
        ("email", lambda values: "redacted", "new_category"),
        ("id", lambda values: np.nan, "gaps"),
        ("id", lambda values: 0, "share"),
        ("id", lambda values: -1, "new_category"),
        ("id", lambda values: values.mask(values.index % 2 == 0, 9999), "new_category"),
        ("id", lambda values: 100 * values, "median"),
        ("created", lambda values: pd.NaT, "gaps"),
        ("created", lambda values: pd.to_datetime(values.index, unit="s"), "median"),
        ("epoch", lambda values: 1000 * values, "median"),
    ],
)
def test_detects_faults_in_a_left_out_column(events, column, fault, kind):
    batch = events[2000:2050]
    results = compare_in_every_order(events[:2000], batch.assign(**{column: fault(batch[column])}))
    assert [(each.pvalue < 0.001, each.differing) for each in results] == [(True, (column,))] * 3
    assert (results[0].changes[0].column, results[0].changes[0].kind) == (column, kind)
    assert results[0].divergence > 0.1


@pytest.mark.parametrize(("column", "source"), [("email", "id"), ("id", "email")])
def test_detects_a_change_of_type_in_a_left_out_column(events, column, source):
    batch = events[2000:2050]
    result = bf.Reference(events[:2000]).compare(batch.assign(**{column: batch[source]}))
    assert (result.pvalue < 0.001, result.differing) == (True, (column,))
    assert result.changes[0].value == "another type"


@pytest.mark.parametrize("missing_in_reference", [0, 4])
@pytest.mark.parametrize("present_in_batch", [0, 170])
def test_missing_values_are_drift_but_not_duplicates(missing_in_reference, present_in_batch):
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=2000), [np.nan] * missing_in_reference)
    result = bf.Reference(x).compare(np.append(rng.normal(size=present_in_batch), [np.nan] * 30))
    assert (result.pvalue < 0.001, result.changes[0].kind) == (True, "gaps")
    assert (result.shared_rows, result.near_copies) == (0, 0)


def test_empty_discrete_column_gives_no_near_duplicates():
    x, y = np.random.default_rng(0).integers(8, size=(2, 2000, 4)).astype(float)
    y[:, 0] = np.nan
    assert bf.Reference(x).compare(y).near_copies == 0


def test_stuck_reading_gives_no_near_duplicates():
    x = np.random.default_rng(0).normal(size=2000)
    assert bf.Reference(x).compare(np.full(30, x[0] + 1e-7)).near_copies == 0


@pytest.mark.parametrize(
    "convert",
    [np.asarray, pd.DataFrame, lambda rows: rows.astype(float), lambda rows: pd.Series(list(rows))],
    ids=["array", "frame", "widened", "vectors"],
)
def test_float16_rounding_is_not_drift(convert):
    x, fresh = np.random.default_rng(0).normal(size=(2, 1000, 5))
    copy, *tests = compare_in_every_order(convert(x), convert(x.astype(np.float16)))
    assert min(result.pvalue for result in (copy, *tests)) > 0.5
    assert (copy.shared_rows, copy.near_copies) == (1000, 0)
    for shift in 0, 0.3:
        results = compare_in_every_order(convert(x), convert((fresh + shift).astype(np.float16)))
        assert [result.pvalue < 0.01 for result in results] == [shift > 0] * 3


def test_rounding_to_integers_is_not_treated_as_float16():
    x, y = np.random.default_rng(0).normal(1500, 20, size=(2, 1000))
    assert all(result.pvalue < 0.001 for result in compare_in_every_order(x, y.round()))
