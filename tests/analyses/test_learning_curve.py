import json
import math

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import bayesfloor as bf


def make_gaussians(rows):
    """Return two classes whose Bayes error is 0.227."""
    labels = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, 2)) + np.outer(labels, [1.5, 0]), labels


def test_gaussians_have_levelled_off():
    X, labels = make_gaussians(5000)
    result = bf.learning_curve(X, labels)
    assert (result.verdict, result.levelled_off) == ("levelled off", True)
    assert result.sizes == pytest.approx([312, 625, 1250, 2500, 5000], abs=2)
    assert result.errors == pytest.approx([0.227] * 5, abs=0.03)
    assert result.errors[-1] == pytest.approx(bf.bayes_error(X, labels).upper)


def test_digits_are_still_falling():
    X, labels = load_digits(return_X_y=True)
    result = bf.learning_curve(X[::6], labels[::6], groups=None)
    assert (result.verdict, result.levelled_off) == ("still falling", False)
    assert result.errors[0] > 2 * result.errors[-1]
    assert result.gain > 0.005


def test_twenty_rows_are_too_few_with_or_without_a_visible_signal():
    X, labels = make_gaussians(20)
    assert bf.learning_curve(X, labels).verdict == "still falling"
    assert bf.learning_curve(X[:, 1], labels).verdict == "cannot tell"


def test_duplicates_do_not_add_to_the_sample_size():
    X, labels = make_gaussians(60)
    assert bf.learning_curve(np.tile(X, (5, 1)), np.tile(labels, 5)).sizes[-1] == 60


def draw_many_weak_columns(row_count, seed):
    """Return a problem that is learned slowly, and whose best AUC is 0.921."""
    labels = np.arange(row_count) % 2
    X = np.random.default_rng(seed).normal(size=(row_count, 100))
    return X + labels[:, None] / 5, labels


@pytest.fixture(scope="module")
def study():
    return bf.Study(*draw_many_weak_columns(800, 0))


def test_the_forecast_predicts_the_score_of_a_larger_sample(study):
    curve = study.learning_curve("roc_auc")
    actual = bf.ceiling(*draw_many_weak_columns(8000, 1), metric="roc_auc").reached
    forecast = curve.predict_score(8000)
    assert forecast.interval.low < actual < forecast.interval.high
    assert forecast.estimate > curve.scores[-1] + 0.01


@pytest.mark.parametrize("metric", [name for name in bf.METRICS if name not in ("recall", "cost")])
def test_the_curve_runs_from_the_baseline_through_the_score_reached_to_the_ceiling(study, metric):
    curve, ceiling = study.learning_curve(metric), study.ceiling(metric)
    scores = [curve.predict_score(count).estimate for count in (1, 800, math.inf)]
    assert scores == pytest.approx([ceiling.baseline, ceiling.reached, ceiling.estimate])
    assert (curve.metric, curve.scores[-1]) == (metric, pytest.approx(ceiling.reached))
    forecasts = [curve.predict_score(count) for count in np.geomspace(1, 1e9, 40)]
    sign = np.sign(ceiling.estimate - ceiling.baseline)
    assert np.all(sign * np.diff([each.estimate for each in forecasts]) >= -1e-12)
    assert all(each.interval.low <= each.estimate <= each.interval.high for each in forecasts)


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss"])
@pytest.mark.parametrize("row_count", [300, 2000, 30_000])
def test_the_row_count_inverts_the_forecast(study, metric, row_count):
    curve = study.learning_curve(metric)
    required = curve.estimate_row_count(curve.predict_score(row_count).estimate)
    assert required.estimate == pytest.approx(row_count, abs=1)
    assert required.interval.low <= row_count <= required.interval.high


def test_no_number_of_rows_passes_the_ceiling(study):
    curve, ceiling = study.learning_curve("roc_auc"), study.ceiling("roc_auc")
    doubtful = curve.estimate_row_count(ceiling.estimate + 0.005)
    assert doubtful.interval.low < doubtful.estimate == math.inf
    impossible = curve.estimate_row_count(ceiling.interval.high + 1e-6)
    assert impossible.interval.low == math.inf
    assert "out of reach" in impossible.summary()
    assert json.loads(json.dumps(impossible.to_dict(), allow_nan=False))["estimate"] is None


def test_the_default_errors_of_a_numeric_target_are_mean_squared_errors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    study = bf.Study(X, 10 * X[:, 0] + rng.normal(0, 3, 1000))
    curve = study.learning_curve()
    assert curve.metric == "mse"
    assert curve.errors[-1] == pytest.approx(study.ceiling("rmse").reached ** 2)
    assert curve.scores[-1] == pytest.approx(study.ceiling("r2").reached)


@pytest.mark.parametrize("row_count", [0, -5, math.nan, "many", True])
def test_an_invalid_row_count_is_an_error(study, row_count):
    with pytest.raises((TypeError, ValueError), match="row_count must be"):
        study.learning_curve().predict_score(row_count)


def test_sizes_that_the_callers_estimator_cannot_fit_are_left_out():
    curve = bf.learning_curve(*make_gaussians(600), learners=[KNeighborsClassifier(50)])
    assert curve.sizes.tolist() == [75, 150, 300, 600]


def test_below_the_smallest_size_the_interval_includes_the_baseline(study):
    curve = study.learning_curve("roc_auc")
    assert curve.predict_score(curve.sizes[0] - 1).interval.low == pytest.approx(0.5)
