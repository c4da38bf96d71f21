"""`Study.fit_model`: the model that backs "reachable", on new raw rows."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection import cross_val_score

import bayesfloor as bf

FILLER = ["the", "meal", "was", "soup", "and", "our", "table", "waiter", "came", "with", "tea"]


def generate_frame(row_count, seed):
    """Return a table in which every kind of column adds to the target."""
    rng = np.random.default_rng(seed)
    words = rng.choice(["great", "awful"], row_count)
    frame = pd.DataFrame(
        {
            "customer_id": [f"SECRET{seed}-{row}" for row in range(row_count)],
            "x": np.where(rng.random(row_count) < 0.2, np.nan, rng.normal(size=row_count)),
            "shop": rng.integers(50, size=row_count),
            "date": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(900, size=row_count), "D"),
            "review": [" ".join([word, *rng.choice(FILLER, 6)]) for word in words],
        }
    )
    effects = np.random.default_rng(0).normal(size=50)[frame.shop]
    y = frame.x.fillna(2) + effects + 2 * (frame.date.dt.day_of_week > 4) + 2 * (words == "great")
    return frame.assign(shop="shop " + frame.shop.astype(str), y=y + rng.normal(size=row_count))


TRAIN, TEST = generate_frame(1500, 1), generate_frame(1500, 2)


@pytest.fixture(scope="module")
def study():
    return bf.Study(TRAIN, "y", drop="customer_id")


@pytest.fixture(scope="module")
def model(study):
    return study.fit_model()


def test_new_rows_score_what_the_study_reached(study, model):
    assert is_regressor(model)
    assert model.score(TEST, TEST.y) == pytest.approx(study.ceiling("r2").reached, abs=0.03)
    assert model.score(TEST, TEST.y) > 0.72


def test_the_model_pickles_without_dropped_values(study, model):
    assert b"SECRET" not in (stored := pickle.dumps(model))
    assert np.array_equal(pickle.loads(stored).predict(TEST), model.predict(TEST))
    refitted = pickle.loads(pickle.dumps(study)).fit_model()
    assert np.array_equal(refitted.predict(TEST), model.predict(TEST))


def test_a_prediction_depends_only_on_its_row(model):
    expected, rows = model.predict(TEST)[:3], TEST[["review", "date", "shop", "x"]].head(3)
    assert [model.predict(rows.iloc[[i]])[0] for i in range(3)] == pytest.approx(expected, abs=1e-3)
    assert model.predict(pl.from_pandas(rows)) == pytest.approx(expected, abs=1e-3)
    assert model.predict(rows.astype({"date": str})) == pytest.approx(expected, abs=1e-3)


def test_new_categories_and_missing_values_are_predicted(model):
    rows = TEST.head(3).assign(shop=["new", None, "shop 1"], date=pd.NaT, review=None)
    assert np.all(np.abs(model.predict(rows)) < 10)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (TEST.drop(columns="shop"), "X lacks 'shop'"),
        (TEST.assign(x="high"), "column 'x'"),
        (TEST.assign(x=np.inf), "column 'x'"),
        (np.zeros((2, 9)), "X has 9 columns"),
    ],
)
def test_unsuitable_rows_are_errors(model, rows, message):
    with pytest.raises(ValueError, match=message):
        model.predict(rows)


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, sparse.csr_array])
def test_a_classifier_returns_the_callers_classes(convert):
    X = np.random.default_rng(0).normal(size=(900, 4))
    X[:, 3], labels = 7, np.array(["z", "a", "m"])[X[:, :3].argmax(axis=1)]
    model = bf.Study(convert(X[:600]), labels[:600]).fit_model()
    assert is_classifier(model)
    assert model.classes_.tolist() == ["a", "m", "z"]
    assert model.score(convert(X[600:]), labels[600:]) > 0.94
    assert model.predict_proba(convert(X[600:])).sum(axis=1) == pytest.approx(1)


def test_a_wide_sparse_matrix_is_predicted():
    X = sparse.random_array((900, 5000), density=0.004, rng=0, format="lil")
    X[:, 0] = (labels := np.arange(900) % 2)[:, None]
    X = X.tocsr()
    assert bf.Study(X[:600], labels[:600]).fit_model().score(X[600:], labels[600:]) > 0.95


def test_probabilities_follow_the_priors():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(1000, 2)), rng.random(1000) < 0.1
    model = bf.Study(X, labels, priors="balanced").fit_model()
    assert model.predict_proba(X).mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.06)


def test_an_interaction_of_a_pair_is_predicted():
    X = np.random.default_rng(0).uniform(0, 4, (4000, 12))
    labels = np.floor(X[:, [3, 8]]).sum(axis=1) % 2 == 1
    assert bf.Study(X[:3000], labels[:3000]).fit_model().score(X[3000:], labels[3000:]) > 0.9


def test_the_model_can_be_cross_validated():
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = bf.Study(X, X[:, 0] > 0, preset="fast").fit_model()
    assert model.options == {"preset": "fast"}
    assert cross_val_score(model, X, X[:, 1] > 0, cv=2).min() > 0.9


@pytest.mark.parametrize("column", ["colour", "review"])
def test_numbers_in_place_of_words_are_an_error(column):
    rng = np.random.default_rng(0)
    reviews = [" ".join(rng.choice(FILLER, 7)) for _ in range(200)]
    frame = pd.DataFrame({"colour": rng.choice(["red", "blue", "green"], 200), "review": reviews})
    model = bf.Study(frame, np.arange(200) % 2, preset="fast").fit_model()
    assert model.feature_names_in_.tolist() == ["colour", "review"]
    assert len(model.predict(frame.assign(**{column: np.nan}))) == 200
    with pytest.raises(ValueError, match=f"{column}.*another type"):
        model.predict(frame.assign(**{column: 5}))
