"""`evaluate_features`, on Gaussian classes whose AUC is known for every subset of the columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import bayesfloor as bf

SHIFTS = {"strong": 1.5, "weak": 0.7, "other": 1.0, "noise": 0.0}
LABELS = np.arange(4000) % 2
FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(4000, 4)) + np.outer(LABELS, list(SHIFTS.values())),
    columns=list(SHIFTS),
)


def compute_true_gain(columns):
    def compute_auc(names):
        return norm.cdf(np.sqrt(sum(SHIFTS[name] ** 2 for name in names) / 2))

    return compute_auc(SHIFTS) - compute_auc(SHIFTS.keys() - columns)


@pytest.fixture(scope="module")
def study():
    return bf.Study(FRAME, LABELS)


@pytest.mark.parametrize("columns", [["strong"], ["weak"], ["weak", "other"], list(SHIFTS)])
def test_the_interval_covers_the_gain_of_useful_columns(study, columns):
    result, truth = study.evaluate_features(columns, "roc_auc"), compute_true_gain(columns)
    assert 0 < result.interval.low < truth < result.interval.high < truth + 0.03
    assert result.estimate == pytest.approx(truth, abs=0.015)
    assert result.score == study.ceiling("roc_auc").reached


def test_noise_and_a_copy_are_worth_almost_nothing():
    study = bf.Study(FRAME.assign(copy=2 * FRAME.strong, constant=1), LABELS)
    for column in "noise", "copy", "constant":
        result = study.evaluate_features(column, "roc_auc")
        assert 0 == result.interval.low <= result.estimate <= result.interval.high < 0.005
        assert "may add nothing" in result.summary()


def test_the_gain_is_positive_where_lower_scores_are_better():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    result = bf.evaluate_features(X, X @ [3, 4] + rng.normal(0, 3, 2000), 1, "rmse")
    assert result.interval.low < 5 - 3 < result.interval.high
    assert result.score < result.score_without


def test_the_result_does_not_depend_on_the_order_of_rows_or_columns(study):
    rows = np.random.default_rng(1).permutation(4000)
    shuffled = FRAME.iloc[rows, ::-1].reset_index(drop=True)
    result = bf.evaluate_features(shuffled, LABELS[rows], "weak", "roc_auc")
    assert result.estimate == pytest.approx(study.evaluate_features("weak", "roc_auc").estimate)


def test_a_date_is_removed_with_its_calendar_parts():
    dates, rng = pd.date_range("2020-01-01", periods=1500), np.random.default_rng(0)
    frame = pd.DataFrame({"date": dates, "x": rng.normal(size=1500)})
    study = bf.Study(frame, 4.0 * (dates.day_of_week > 4) + rng.normal(size=1500))
    assert study.evaluate_features("date").estimate == pytest.approx(0.765, abs=0.04)
    assert study.evaluate_features("x").interval.high < 0.02


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, np.array, csr_array])
def test_the_callers_estimator_keeps_the_column_but_not_its_information(convert):
    X, original = convert(FRAME), FRAME.copy()
    selector = make_column_transformer(("passthrough", [0, 1, 2]))
    learner = make_pipeline(selector, LogisticRegression())
    result = bf.evaluate_features(X, LABELS, 0, "roc_auc", learners=[learner])
    assert result.estimate == pytest.approx(compute_true_gain(["strong"]), abs=0.015)
    assert np.array_equal(X.toarray() if convert is csr_array else X, original)


def test_no_gain_from_text_is_ruled_out():
    rng = np.random.default_rng(0)
    words = ["the", "soup", "was", "served", "with", "tea", "and", "bread"]
    frame = FRAME[:400].assign(review=[" ".join(rng.choice(words, 8)) for _ in range(400)])
    result = bf.evaluate_features(frame, LABELS[:400], "review")
    assert result.interval.low == 0
    assert result.score_without + result.interval.high >= 1


@pytest.mark.parametrize(
    ("columns", "message"),
    [([], "is empty"), ("absent", "not a column"), ("label", "label"), ("weak", "features only")],
)
def test_a_column_that_is_no_feature_is_an_error(columns, message):
    with pytest.raises(ValueError, match=message):
        bf.evaluate_features(FRAME.assign(label=LABELS), "label", columns, drop="weak")
