"""`Study`: one fit under every answer."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import load_wine

import bayesfloor as bf
from bayesfloor._learners.crossfit import CrossFit
from bayesfloor._model import ensemble

X, LABELS = load_wine(return_X_y=True)
ANALYSES = ["bayes_error", "class_overlap", "learning_curve", "select_features", "suspect_labels"]


@pytest.mark.parametrize("analysis", ANALYSES)
def test_each_function_is_its_method_on_a_fresh_study(analysis):
    options = {"priors": "balanced", "drop": 3, "rng": 5}
    study = bf.Study(X, LABELS, **options)
    study.ceiling("log_loss")
    assert getattr(study, analysis)() == getattr(bf, analysis)(X, LABELS, **options)


def test_the_learners_are_fitted_once_and_only_when_asked(monkeypatch):
    fits, fit = [], CrossFit.__init__
    monkeypatch.setattr(CrossFit, "__init__", lambda *given: fits.append(fit(*given)))
    study = bf.Study(X, LABELS, groups=None)
    assert not fits
    for analysis in ANALYSES:
        getattr(study, analysis)()
    study.ceiling("roc_auc")
    assert study.predictions.shape == (178, 3)
    assert len(fits) == 1


@pytest.mark.parametrize("sampled", [False, True])
def test_predictions_follow_the_callers_rows_and_classes(sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(ensemble, "MAX_TRAINING_ROWS", 100)
    names = np.array(["red", "amber", "pale"])[LABELS]
    rows = np.random.default_rng(0).permutation(np.r_[np.arange(178), np.arange(20)])
    study = bf.Study(X[rows], names[rows])
    assert study.predictions.sum(axis=1) == pytest.approx(1)
    assert np.mean(np.array(study.classes)[study.predictions.argmax(axis=1)] == names[rows]) > 0.95
    first, copy = np.flatnonzero(rows == 7)
    assert (study.predictions[first] == study.predictions[copy]).all()


@pytest.mark.parametrize("seed", range(4))
def test_upper_is_never_below_the_error_of_the_predictions(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(600) % 3
    study = bf.Study(rng.normal(size=(600, 4)) + seed * labels[:, None] / 2, labels)
    result, error = study.bayes_error(), np.mean(study.predictions.argmax(axis=1) != labels)
    assert result.upper >= min(error, result.baseline) - 1e-12
    assert result.still_falling == (study.learning_curve().verdict == "still falling")


def test_a_numeric_target_has_one_prediction_a_row_and_no_bayes_error():
    features = np.random.default_rng(0).normal(size=(500, 3))
    targets = 1000 + 50 * features[:, 0] * features[:, 1]
    study = bf.Study(features, targets)
    assert study.classes == ()
    assert np.std(study.predictions - targets) < 0.3 * targets.std()
    with pytest.raises(ValueError, match=r"labels are numeric.*ceiling"):
        study.bayes_error()
    with pytest.raises(ValueError, match="change its unit"):
        bf.Study(features, targets * 1e200, target="numeric")


def test_a_fitted_study_pickles():
    study = bf.Study(X, LABELS)
    result = study.bayes_error()
    assert pickle.loads(pickle.dumps(study)).bayes_error() == result


def test_a_misspelt_option_is_named():
    with pytest.raises(TypeError, match="'group' is not an option"):
        bf.Study(X, LABELS, group=LABELS)


def test_a_random_state_is_accepted_as_the_seed():
    one, other = (bf.bayes_error(X, LABELS, rng=np.random.RandomState(3)) for _ in range(2))
    assert one == other


def test_one_target_outlier_does_not_affect_other_predictions():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1000, 3))
    clean = 30 + 10 * features[:, 0] + rng.normal(size=1000)
    study = bf.Study(features, np.r_[1e5, clean[1:]])
    assert np.std((study.predictions - clean)[1:]) < 2
    assert len(study.suspect_labels().suspects) < 20


def test_groups_equal_to_the_classes_are_rejected():
    with pytest.raises(ValueError, match="in one group each"):
        bf.bayes_error(X, LABELS, groups=LABELS)


def test_a_class_of_one_row_is_not_ranked_by_having_been_held_out():
    noise = np.random.default_rng(0).normal(size=(400, 3))
    assert bf.ceiling(noise, np.arange(400) < 1, metric="roc_auc").verdict(0.6) != "reachable"


def test_the_interval_of_a_time_series_reflects_its_few_blocks():
    rng = np.random.default_rng(0)
    walk = np.cumsum(rng.normal(size=(4000, 6)), axis=0)
    labels = np.arange(4000) // 100 % 5 < 2
    result = bf.bayes_error(walk[np.argsort(labels, kind="stable")], np.sort(labels))
    assert result.doubts
    assert result.interval.high > result.upper + 0.05
