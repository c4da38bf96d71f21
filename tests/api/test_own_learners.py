"""The options `preset` and `learners`, and `Study.learners`."""

import pickle
import threading
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC

import bayesfloor as bf

RNG = np.random.default_rng(0)
# The label is the parity of a number, which only a learner that knows the rule can find.
FRAME = pd.DataFrame(
    {
        "number": RNG.choice(10**6, 600, replace=False),
        "colour": RNG.choice(["red", "green", "blue"], 600),
        "secret": [f"SECRET{index}" for index in range(600)],
        "subject": np.arange(600) % 60,
    }
)
FRAME["label"] = np.where((FRAME.number % 2 == 1) ^ (RNG.random(600) < 0.1), "odd", "even")


def compute_parity(frame):
    return frame % 2


PARITY = make_pipeline(
    make_column_transformer((FunctionTransformer(compute_parity), ["number"])), LogisticRegression()
)


class SpyClassifier(ClassifierMixin, BaseEstimator):
    calls: ClassVar[list] = []

    def fit(self, X, y):
        self.train_, self.labels_, self.classes_ = X, y, np.unique(y)
        return self

    def predict_proba(self, X):
        self.calls.append((self.train_, self.labels_, X, threading.current_thread()))
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def test_a_pipeline_raises_the_ceiling_and_wins():
    assert bf.Study(FRAME, "label", drop="secret").ceiling("accuracy").reached < 0.6
    study = bf.Study(FRAME, "label", drop="secret", learners=["default", ("parity", PARITY)])
    assert study.ceiling("accuracy").reached == pytest.approx(0.9, abs=0.03)
    best, *others = study.learners
    assert (best.name, best.selected) == ("parity", True)
    assert best.loss == pytest.approx(0.18, abs=0.04)
    assert best.seconds > 0
    assert "fine boosting" in [other.name for other in others]
    assert not hasattr(PARITY[-1], "coef_")
    assert b"SECRET" not in pickle.dumps(study)
    model = pickle.loads(pickle.dumps(study.fit_model()))
    new_rows = FRAME.head(4).assign(number=[10, 11, 12, 13]).iloc[:, ::-1]
    assert model.predict(new_rows).tolist() == ["even", "odd", "even", "odd"]


def test_catboost_reads_the_original_categories():
    labels = (FRAME.colour == "red") ^ (np.random.default_rng(1).random(600) < 0.1)
    booster = CatBoostClassifier(30, cat_features=["colour"], verbose=0, allow_writing_files=False)
    study = bf.Study(FRAME[["number", "colour"]], labels, learners=[booster])
    assert study.ceiling("accuracy").reached == pytest.approx(0.9, abs=0.03)
    assert [learner.name for learner in study.learners] == ["CatBoostClassifier"]


@pytest.mark.parametrize("frame", [FRAME, pl.DataFrame(FRAME.to_dict("list"))])
def test_an_estimator_gets_the_callers_rows_on_the_studys_folds(frame):
    SpyClassifier.calls.clear()
    study = bf.Study(frame, "label", drop="secret", groups="subject", learners=[SpyClassifier()])
    study.bayes_error()
    assert [len(train) for train, *_ in SpyClassifier.calls] == [480] * 5 + [240] * 2
    label_by_number = dict(zip(FRAME.number, FRAME.label, strict=True))
    subject_by_number = dict(zip(FRAME.number, FRAME.subject, strict=True))
    for train, labels, test, thread in SpyClassifier.calls:
        assert type(train) is type(frame)
        assert list(train.columns) == ["number", "colour"]
        assert list(labels) == [label_by_number[number] for number in train["number"]]
        train_subjects = {subject_by_number[number] for number in train["number"]}
        assert train_subjects.isdisjoint(subject_by_number[number] for number in test["number"])
        assert thread is threading.current_thread()


def test_rows_stay_aligned_when_duplicates_are_removed():
    frame = pd.concat([FRAME, FRAME.head(300)]).sample(frac=1, random_state=0)
    study = bf.Study(frame, "label", drop="secret", learners=[PARITY])
    assert study.bayes_error().repeats > 290
    assert np.array_equal(study.predictions.argmax(axis=1), frame.number % 2)


def test_regressors_and_classifiers_without_probabilities_are_stacked():
    X = np.random.default_rng(0).normal(size=(300, 3))
    study = bf.Study(X, 1000 + 5 * X[:, 0], learners=[LinearRegression(), LinearRegression()])
    assert study.ceiling("rmse").reached < 0.01
    assert {each.name for each in study.learners} == {"LinearRegression", "LinearRegression 2"}
    labels = np.array(["z", "a", "m"])[X.argmax(axis=1)]
    assert bf.bayes_error(X, labels, learners=[LinearSVC()]).upper < 0.06


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"preset": "best"}, ValueError, "preset must be"),
        ({"learners": []}, ValueError, "learners is empty"),
        ({"learners": ["catboost"]}, TypeError, "but holds 'catboost'"),
        ({"learners": [LogisticRegression]}, TypeError, "instances"),
        ({"learners": [LinearRegression()]}, TypeError, "the regressor LinearRegression"),
        ({"learners": [LogisticRegression()]}, ValueError, "Raised by LogisticRegression"),
        (
            {"learners": [FrozenEstimator(DummyClassifier().fit([[0]], [0]))]},
            ValueError,
            "cannot be refitted",
        ),
    ],
)
def test_invalid_options_are_errors(options, error, message):
    with pytest.raises(error, match=message):
        bf.bayes_error(FRAME, "label", **options)


def test_two_samples_take_a_preset_but_no_learners():
    x, y = np.random.default_rng(0).normal(size=(2, 200, 10))
    assert bf.hp_divergence(x, y + 1, preset="standard").estimate == pytest.approx(0.83, abs=0.1)
    with pytest.raises(TypeError, match="'learners' is not an option"):
        bf.hp_divergence(x, y, learners=[LogisticRegression()])


NOISE, NOISE_LABELS = RNG.normal(size=(200, 3)), np.arange(200) % 4


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (make_pipeline(FrozenEstimator(SVC().fit(NOISE, NOISE_LABELS))), "cannot be refitted"),
        (KMeans(), "classifiers or regressors"),
        (OutputCodeClassifier(LinearSVC()), "needs predict_proba or decision_function"),
    ],
)
def test_an_estimator_that_cannot_be_cross_fitted_is_an_error(estimator, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bf.bayes_error(NOISE, NOISE_LABELS, learners=[estimator])


def test_pairwise_decision_values_are_read_by_class():
    X = NOISE + 2 * np.eye(4)[NOISE_LABELS, :3]
    pairwise, default = (
        bf.Study(X, NOISE_LABELS, learners=("svm", SVC(decision_function_shape=shape))).predictions
        for shape in ("ovo", "ovr")
    )
    assert np.array_equal(pairwise, default)


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series])
def test_a_text_pipeline_gets_one_dimensional_text(container):
    rng = np.random.default_rng(0)
    words = ["the", "soup", "was", "served", "with", "tea", "and", "bread"]
    texts = [" ".join([word, *rng.choice(words, 6)]) for word in ["great", "awful"] * 100]
    pipeline = make_pipeline(TfidfVectorizer(), LinearSVC())
    study = bf.Study(container(texts), np.arange(200) % 2, learners=[pipeline])
    assert study.fit_model().predict(container(texts[:4])).tolist() == [0, 1, 0, 1]
