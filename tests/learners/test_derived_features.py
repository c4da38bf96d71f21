"""Signal that a practitioner would expose with a derived feature is found by default."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression

import bayesfloor as bf
from bayesfloor._learners.calendar import CalendarParts
from bayesfloor._runtime import _core
from bayesfloor._runtime.request import RuntimeSettings

DATES = pd.date_range("2015-01-01", periods=3000)
SALES = 100 + 40 * (DATES.day_of_week > 4) + np.random.default_rng(0).normal(0, 10, 3000)
NOISE = np.random.default_rng(1).normal(size=3000)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"date": DATES}, {}),
        ({"date": DATES}, {"preset": "fast"}),
        ({"date": DATES.astype(str), "x": NOISE}, {}),
        ({"date": DATES, "x": NOISE}, {"time": "date"}),
        ({"date": DATES.strftime("%Y%m%d").astype(int), "x": NOISE}, {}),
        ({"date": DATES.as_unit("s").astype(int), "x": NOISE}, {}),
        ({"date": DATES.tz_localize("Asia/Kolkata"), "x": NOISE}, {}),
    ],
)
def test_a_weekend_effect_is_found(columns, options):
    result = bf.ceiling(pd.DataFrame(columns), SALES, metric="r2", **options)
    assert [result.reached, result.estimate] == pytest.approx([0.765, 0.765], abs=0.02)
    assert result.interval.low < 0.765 < result.interval.high < 0.85


def test_a_dropped_time_column_gives_no_calendar_parts():
    frame = pd.DataFrame({"date": DATES, "x": NOISE})
    assert bf.ceiling(frame, SALES, metric="r2", time="date", drop="date").reached < 0.02


def test_calendar_parts_match_pandas():
    times = pd.to_datetime(np.random.default_rng(0).integers(-(10**9), 2 * 10**9, 200), unit="s")
    seconds = times.to_numpy().astype("M8[s]").astype(float)
    expected = [times.minute, times.hour, times.day_of_week]
    expected += [times.day - 1, times.month - 1, times.day_of_year - 1]
    assert np.array_equal(CalendarParts.fit(seconds).transform(seconds).T, expected)


def test_a_part_whose_cycle_does_not_repeat_is_omitted():
    days = np.r_[np.arange(20.0), np.nan] * 86_400
    parts = CalendarParts.fit(days).transform(days)
    assert parts.shape == (21, 1)
    assert np.isnan(parts[-1, 0])


@pytest.mark.parametrize("class_count", [2, 4])
def test_integer_postcodes_are_read_as_categories(class_count):
    rng = np.random.default_rng(0)
    postcodes, areas = rng.choice(90_000, 500, replace=False), rng.integers(500, size=10_000)
    is_flipped = rng.random(10_000) < 0.15
    labels = (rng.integers(class_count, size=500)[areas] + is_flipped) % class_count
    result = bf.ceiling(np.c_[postcodes[areas], rng.normal(size=10_000)], labels, metric="accuracy")
    assert result.reached > 0.83
    assert result.interval.low < 0.85 < result.interval.high


@pytest.mark.parametrize("sizes", [(25, 25), (9, 9, 9)])
def test_the_effects_of_a_cross_are_found(sizes):
    rng = np.random.default_rng(0)
    codes = rng.integers(sizes, size=(8000, len(sizes)))
    y = rng.normal(size=sizes)[tuple(codes.T)] + rng.normal(size=8000)
    # The oracle knows the cells and the variance of their effects.
    cells, folds = np.ravel_multi_index(codes.T, sizes), np.arange(8000) % 5
    oracle = np.empty(8000)
    for is_test in folds == np.arange(5)[:, None]:
        sums, counts = (np.bincount(cells, values * ~is_test) for values in (y, 1.0))
        oracle[is_test] = (sums / (counts + 1))[cells[is_test]]
    reached = bf.ceiling(np.c_[codes, rng.normal(size=(8000, 3))], y, metric="r2").reached
    assert reached == pytest.approx(1 - np.var(y - oracle) / y.var(), abs=0.02)


def test_categories_without_an_effect_are_no_signal():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers([5, 30, 300, 1000], size=(4000, 4))).astype("category")
    result = bf.ceiling(frame, rng.random(4000) < 0.5, metric="roc_auc")
    assert result.reached < 0.53
    assert result.interval.low == pytest.approx(0.5)


def test_the_cross_statistics_are_sums_over_pairs_of_rows():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(3, 60), dtype=np.uint32)
    residuals, weights = rng.normal(size=(2, 60)).astype(np.float32)
    is_pair = np.triu((codes[[0, 2], None] == codes[[0, 2], :, None]).all(axis=0), 1)
    expected = [values @ is_pair @ values for values in (residuals, residuals**2, weights)]
    statistics = _core.test_crosses(codes, [(0, 2)], residuals, weights, RuntimeSettings())
    assert statistics[:, 0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_target_is_also_fitted_on_its_logarithm(sign):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (2000, 6))
    y = sign * np.exp(0.6 * X.sum(axis=1) + 0.1 * rng.normal(size=2000))
    learners = {learner.name: learner for learner in bf.Study(X, y).learners}
    assert learners["ridge of the logarithm"].loss < 0.3 * learners["ridge"].loss
    assert not any("logarithm" in each.name for each in bf.Study(X, X.sum(axis=1)).learners)


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("code", ["s", "ms", "%Y%m%d"])
def test_a_model_decodes_dates_that_are_stored_as_numbers(code, as_array):
    numbers = (DATES.strftime(code) if "%" in code else DATES.as_unit(code)).astype(int)
    rows = np.random.default_rng(0).permutation(3000)
    frame, y = pd.DataFrame({"when": numbers, "x": NOISE}).iloc[rows], SALES[rows]
    X = frame.to_numpy() if as_array else frame
    assert bf.Study(X[:2000], y[:2000]).fit_model().score(X[2000:], y[2000:]) > 0.72


def test_calendar_parts_are_in_the_time_zone_of_the_column():
    rng = np.random.default_rng(0)
    times = pd.to_datetime(1.6e9 + rng.integers(10**8, size=3000), unit="s", utc=True)
    frame = pd.DataFrame({"when": times.tz_convert("America/New_York")})
    y = 10 * (frame["when"].dt.hour == 9) + rng.normal(0, 0.5, 3000)
    model = bf.Study(frame[:2000], y[:2000]).fit_model()
    assert model.score(frame[2000:], y[2000:]) > 0.92
    assert np.array_equal(model.predict(pd.DataFrame({"when": times})), model.predict(frame))
    with pytest.raises(ValueError, match="'when' has the time zone None"):
        model.predict(pd.DataFrame({"when": times.tz_localize(None)}))


@pytest.mark.parametrize("seed", range(3))
def test_a_log_normal_target_is_predicted_as_well_as_by_log_linear_regression(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(6000, 4))
    y = np.exp(2 * X[:, 0] + 0.5 * X[:, 1] + 0.3 * rng.normal(size=6000))
    peer = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp)
    expected = peer.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
    for learners in None, [peer]:
        model = bf.Study(X[:1000], y[:1000], learners=learners).fit_model()
        assert model.predict(X[1000:]).min() >= 0
        assert model.score(X[1000:], y[1000:]) > expected - 0.1
