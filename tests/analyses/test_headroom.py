import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

import bayesfloor as bf

ROWS = 3000
LABELS = np.arange(ROWS) % 2
X = np.random.default_rng(2).normal(size=(ROWS, 4)) + LABELS[:, None]
BEST, HALF = expit(X.sum(axis=1) - 2), expit(X[:, :2].sum(axis=1) - 1)


@pytest.fixture(scope="module")
def study():
    return bf.Study(X, LABELS)


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "f1", "log_loss"])
def test_the_true_probabilities_have_no_headroom(study, metric):
    result = study.headroom(BEST, metric)
    assert (result.interval.low, result.fitted) == (0, False)
    assert 0 <= result.estimate <= min(result.interval.high, 0.02)


def test_the_gap_of_a_model_without_some_columns_is_their_contribution(study):
    result = study.headroom(HALF, "roc_auc")
    assert result.score == pytest.approx(roc_auc_score(LABELS, HALF))
    assert result.ceiling - result.score == pytest.approx(result.estimate)
    assert 0.06 < result.interval.low < norm.cdf(2**0.5) - norm.cdf(1) < result.interval.high < 0.11


def test_segments_locate_the_gap(study):
    shop = np.array(["north", "south", None])[np.arange(ROWS) % 3]
    result = study.headroom(np.where(shop == "south", HALF, BEST), "brier", by=shop)
    assert {s.name: s.interval.low > 0 for s in result.segments} == {
        "north": False,
        "south": True,
        None: False,
    }
    assert "most headroom: 'south'" in result.summary()
    assert result.to_frame()["rows"].tolist() == [1000] * 3


def test_numbers_are_cut_and_a_segment_of_one_class_has_no_auc(study):
    assert [s.rows for s in study.headroom(BEST, "roc_auc", by=0).segments] == [600] * 5
    assert np.isnan(study.headroom(BEST, "roc_auc", by=LABELS).to_frame()["estimate"]).all()


def test_the_interval_of_a_one_row_segment_starts_at_zero(study):
    is_single_row = np.arange(ROWS) == 0
    given = np.where(is_single_row, 1 - BEST, BEST)
    assert study.headroom(given, by=is_single_row).segments[1].interval.low == 0


@pytest.mark.parametrize("leaf", [1, 10])
def test_in_sample_predictions_are_detected_and_do_not_change_the_ceiling(study, leaf):
    forest = RandomForestClassifier(20, min_samples_leaf=leaf, random_state=0)
    result = study.headroom(forest.fit(X, LABELS).predict_proba(X), "roc_auc")
    assert result.fitted
    assert result.ceiling == study.ceiling("roc_auc").estimate
    assert "appear to be in-sample" in result.summary().splitlines()[0]
    assert not study.headroom(cross_val_predict(forest, X, LABELS, cv=3), "roc_auc").fitted


def test_regression():
    targets = X.sum(axis=1) + np.random.default_rng(1).normal(size=ROWS)
    study = bf.Study(X, targets)
    assert study.headroom(X.sum(axis=1)).interval.low == 0
    low, high = study.headroom(X.sum(axis=1) + 1, "rmse").interval
    assert 0.3 < low < 2**0.5 - 1 < high < 0.55
    forest = RandomForestRegressor(10, random_state=0).fit(X, targets)
    assert study.headroom(forest.predict(X)).fitted


def test_every_form_of_predictions_is_read_as_meant():
    names = np.array(["fraud", "ok"])
    rows = np.flatnonzero((LABELS == 1) | (np.arange(ROWS) < 600))[:1000]
    y, p = names[LABELS[rows]], BEST[rows]
    study, predicted_labels = bf.Study(X[rows], y), names[(p > 0.5).astype(int)]
    by_name = pd.DataFrame({"ok": p, "fraud": 1 - p})
    for given in p, np.c_[1 - p, p], by_name, predicted_labels, predicted_labels.tolist():
        assert study.headroom(given).score == pytest.approx(accuracy_score(y, predicted_labels))
    assert study.headroom(1 - p, pos_label="fraud").score == pytest.approx(
        accuracy_score(y, predicted_labels)
    )
    assert study.headroom(predicted_labels, "f1").score == pytest.approx(
        f1_score(y, predicted_labels, pos_label="fraud")
    )
    assert study.headroom(40 * p - 7, "roc_auc").score == pytest.approx(roc_auc_score(y, p))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (BEST[1:], "X has 3,000 rows and predictions has 2,999"),
        (np.r_[BEST[1:], np.nan], "missing value in row 2999"),
        (100 * BEST, "needs classes or probabilities"),
        (np.c_[BEST, BEST], "sum to 1"),
        (np.c_[BEST, BEST, BEST], "has 3 columns"),
        (0, "which the study reads as a feature"),
        (["yes"] * ROWS, "holds 'yes', but the classes are 0, 1"),
    ],
)
def test_invalid_predictions_are_rejected(study, given, message):
    with pytest.raises(ValueError, match=message):
        study.headroom(given)


def test_headroom_interval_stays_within_the_range_of_accuracy():
    labels = np.arange(12) % 2
    features = np.random.default_rng(0).normal(size=(12, 2)) + labels[:, None]
    result = bf.Study(features, labels).headroom(np.where(np.arange(12) < 2, labels, 1 - labels))
    assert 0 <= result.interval.low <= result.interval.high <= 1
