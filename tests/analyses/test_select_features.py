import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesfloor as bf


def draw_xor(seed, row_count, noise_count):
    """Return an XOR in the last two columns, whose Bayes error is 0.175."""
    rng = np.random.default_rng(seed)
    corners = rng.integers(2, size=(row_count, 2))
    X = rng.normal(size=(row_count, noise_count + 2))
    X[:, -2:] += 2.6 * corners - 1.3
    return X, corners[:, 0] ^ corners[:, 1]


def make_sales_columns(row_count=1500):
    rng = np.random.default_rng(0)
    region, price = rng.integers(6, size=row_count), rng.normal(size=row_count)
    return {
        "id": np.arange(row_count),
        "noise": rng.normal(size=row_count),
        "region": np.array(list("uvwxyz"))[region].tolist(),
        "colour": rng.choice(["red", "green", "blue"], row_count).tolist(),
        "price": price,
        "sold": 3 * (region % 2) + price > 1.5 + 0.3 * rng.normal(size=row_count),
    }


@pytest.mark.parametrize(
    ("row_count", "noise_count"), [(400, 20), (2000, 20), (1000, 600), (50_000, 5)]
)
def test_finds_both_columns_of_an_xor(row_count, noise_count):
    result = bf.select_features(*draw_xor(0, row_count, noise_count))
    assert sorted(result.features) == [noise_count, noise_count + 1]
    assert result.estimate[0] > 0.4
    assert result.estimate[1] == pytest.approx(0.175, abs=1.5 / np.sqrt(row_count / 2))


def test_finds_a_column_that_interacts_with_a_selected_one():
    X = np.random.default_rng(0).normal(size=(2000, 200))
    labels = np.where(X[:, 7] > 0.7, 2, X[:, 7] * X[:, 150] > 0)
    assert bf.select_features(X, labels).features == (7, 150)


def test_selects_the_robots_front_and_left_sensors(shared_table):
    table = pd.read_csv(shared_table("sensor_readings_4.data"), header=None)
    result = bf.select_features(table, 4)
    assert result.features == (0, 1)
    assert result.upper[-1] < 0.03


def test_continues_while_the_error_of_separable_classes_decreases():
    result = bf.select_features(*load_digits(return_X_y=True), max_features=12, groups=None)
    assert len(result.features) == 12
    assert 0.03 < result.upper[-1] < 0.12


def test_finds_a_few_shifted_columns_among_thousands():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    tables = rng.normal(size=(4, 200, 2000)) + np.outer(labels, np.arange(2000) < 5)
    selected = np.concatenate([bf.select_features(X, labels).features for X in tables])
    assert np.sum(selected < 5) >= 16
    assert np.sum(selected >= 5) <= 1


@pytest.mark.parametrize("priors", [None, "balanced"])
def test_finds_the_columns_that_rank_a_rare_class_and_no_redundant_one(priors):
    rng, labels = np.random.default_rng(0), np.arange(5000) % 50 == 0
    X = rng.normal(size=(5000, 12)) + np.outer(labels, np.arange(12) < 3)
    X[:, 3] = 2 * X[:, 0]
    result = bf.select_features(X, labels, priors=priors)
    assert sorted(column % 3 for column in result.features) == [0, 1, 2]
    assert result.baseline == pytest.approx(0.02 if priors is None else 0.5)


def test_finds_the_columns_of_a_numeric_target():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (2000, 15))
    result = bf.select_features(X, 3 * X[:, 2] * X[:, 9] + X[:, 5] + rng.normal(0, 0.3, 2000))
    assert (sorted(result.features), result.metric) == ([2, 5, 9], "rmse")
    assert result.lower[-1] < 0.3 < result.upper[-1] < 0.4


def test_columns_that_only_identify_subjects_are_not_selected():
    rng, subjects = np.random.default_rng(0), np.arange(900) % 60
    labels = subjects % 2
    X = rng.normal(size=(60, 6))[subjects] + rng.normal(0, 0.05, (900, 6))
    X[:, 4] = rng.normal(size=900) + 1.5 * labels
    assert bf.select_features(X, labels, groups=subjects).features == (4,)


def test_the_search_does_not_bias_the_bounds():
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    noise = rng.normal(size=(8, 300, 100))
    forced = [bf.select_features(X, labels, min_features=3, max_features=3) for X in noise]
    assert np.mean([result.estimate for result in forced]) > 0.48
    assert np.mean([result.upper for result in forced]) > 0.46


@pytest.mark.parametrize("multiplicity", [1, 3])
def test_selects_nothing_from_noise(multiplicity):
    X, labels = np.random.default_rng(0).normal(size=(500, 10)), np.arange(500) % 2
    result = bf.select_features(np.tile(X, (multiplicity, 1)), np.tile(labels, multiplicity))
    assert result.features == ()
    assert result.baseline == 0.5


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_selects_a_categorical_column_as_a_unit_and_by_name(frame):
    result = bf.select_features(frame(make_sales_columns()), "sold")
    assert result.features == ("region", "price")
    assert np.all((result.lower <= result.estimate) & (result.estimate <= result.upper))


def test_column_order_does_not_matter():
    X, labels = load_wine(return_X_y=True, as_frame=True)
    result, reversed_result = (
        bf.select_features(X, labels),
        bf.select_features(X.iloc[:, ::-1], labels),
    )
    assert result.features == reversed_result.features
    assert result.upper == pytest.approx(reversed_result.upper)


def test_respects_min_features_and_max_features():
    X, labels = draw_xor(0, 600, 3)
    assert len(bf.select_features(X, labels, min_features=4).features) == 4
    assert len(bf.select_features(X, labels, min_features=9).features) == 5
    assert len(bf.select_features(X, labels, max_features=1).features) <= 1
    with pytest.raises(ValueError, match="max_features must be at least 3, got 2"):
        bf.select_features(X, labels, min_features=3, max_features=2)


@parametrize_with_checks([bf.BayesFeatureSelector()])
def test_the_selector_passes_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_the_columns_of_a_wide_sparse_matrix_are_selected_individually():
    labels = np.arange(300) % 2
    X = sparse.random_array((300, 5000), density=0.01, format="lil", random_state=0)
    X[labels == 1, 7] = 1
    assert bf.BayesFeatureSelector().fit(X, labels).get_support(indices=True).tolist() == [7]


def test_the_selector_works_in_a_pipeline():
    model = make_pipeline(bf.BayesFeatureSelector(), KNeighborsClassifier(25))
    assert cross_val_score(model, *draw_xor(0, 900, 20), cv=3).mean() > 0.78


@pytest.mark.parametrize(("frame", "output"), [(pd.DataFrame, "pandas"), (pl.DataFrame, "polars")])
def test_the_selector_passes_text_columns_through(frame, output):
    columns = make_sales_columns()
    labels = columns.pop("sold")
    selector = bf.BayesFeatureSelector().set_output(transform=output)
    transformed = selector.fit_transform(frame(columns), labels)
    assert list(transformed.columns) == ["region", "price"]
    assert list(transformed["region"]) == columns["region"]
    assert selector.feature_names_in_.tolist() == list(columns)
    with pytest.raises(ValueError, match="in the same order"):
        selector.transform(frame(dict(reversed(columns.items()))))


def test_the_selector_loads_scikit_learn_only_on_first_access():
    code = (
        "import sys, bayesfloor as bf; bf.select_features([1, 2, 8, 9], [0, 0, 1, 1]);"
        "assert 'sklearn' not in sys.modules; bf.BayesFeatureSelector;"
        "assert 'sklearn' in sys.modules and not hasattr(bf, 'Selector')"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_the_selector_transforms_dates_text_and_missing_values(frame, output):
    rng = np.random.default_rng(0)
    days, size = rng.integers(100, size=300), rng.normal(size=300)
    dates = (np.datetime64("2024-01-01") + days.astype("m8[D]")).astype("M8[us]")
    table = frame({"day": dates, "size": size, "town": ["a", None, "b"] * 100})
    selector = bf.BayesFeatureSelector(min_features=3).set_output(transform=output)
    transformed = selector.fit_transform(table, days > 50)
    assert transformed.shape == (300, 3)
    assert list(transformed[:, 0] if output == "default" else transformed["day"]) == dates.tolist()
    numbers = bf.BayesFeatureSelector(max_features=1).fit_transform(table, size > 0)
    np.testing.assert_array_equal(numbers, size[:, None], strict=True)
