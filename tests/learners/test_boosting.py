"""The core's booster, against scikit-learn's and against sums that NumPy computes."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from bayesfloor._learners.binning import TreeFeatures, fit_bin_edges
from bayesfloor._learners.models.boosting import fit_boosting, fit_boosting_on_numbers
from bayesfloor._learners.presets import FAST_BOOSTER
from bayesfloor._learners.response import ClassResponse, NumericResponse, compute_probabilities
from bayesfloor._runtime import _core
from bayesfloor._runtime.request import RuntimeSettings, TreeOptions

BOOSTER = replace(FAST_BOOSTER, leaf_count=8, leaf_count_exponent=0, base_rounds=50)
OPTIONS = TreeOptions(1.0, 2, 1.0, 1e-6, 1.0, 1.0, 256)
SETTINGS = RuntimeSettings()


def draw_signal(row_count):
    X = np.random.default_rng(0).normal(size=(row_count, 5))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * (X[:, 2] > 0)


def fit_one_tree(bins, is_categorical, y, options=OPTIONS):
    """Return the scores of the training rows."""
    scores = np.zeros((len(y), 1), np.float32)
    problem = _core.BoostingProblem(bins, is_categorical, y.astype(np.float32), 1, SETTINGS)
    problem.fit_trees(scores, options, 1, 0, SETTINGS)
    return scores[:, 0]


def test_regression_agrees_with_scikit_learn():
    X, y = draw_signal(4000)
    [model] = fit_boosting_on_numbers(BOOSTER, X[:3000], NumericResponse(y[:3000]), [0])
    reference = HistGradientBoostingRegressor(
        learning_rate=0.2, max_iter=50, max_leaf_nodes=8, min_samples_leaf=5, l2_regularization=5
    ).fit(X[:3000], y[:3000])
    error, expected = (
        np.square(predictions - y[3000:]).mean()
        for predictions in (model(X[3000:])[0][0], reference.predict(X[3000:]))
    )
    assert error < min(1.2 * expected, 0.03 * y.var())


@pytest.mark.parametrize("class_count", [2, 3, 6, 12])
def test_classification_agrees_with_scikit_learn(class_count):
    X, y = draw_signal(3000)
    y += 0.3 * np.random.default_rng(1).normal(size=len(y))
    labels = np.argsort(np.argsort(y)) * class_count // len(y)
    response = ClassResponse(labels[:2000], class_count)
    [model] = fit_boosting_on_numbers(BOOSTER, X[:2000], response, [0])
    reference = HistGradientBoostingClassifier(max_iter=40, max_leaf_nodes=8)
    ours = compute_probabilities(model(X[2000:])[0], response.class_priors).T
    theirs = reference.fit(X[:2000], labels[:2000]).predict_proba(X[2000:])
    error, expected = (
        np.square(p - np.eye(class_count)[labels[2000:]]).sum() for p in (ours, theirs)
    )
    assert error < 1.05 * expected


@pytest.mark.parametrize("row_count", [7, 32, 33, 500])
def test_a_stump_makes_the_least_squares_split(row_count):
    rng = np.random.default_rng(row_count)
    bins, y = rng.integers(1, 256, (row_count, 6), np.uint8), rng.normal(size=row_count)
    masks = [column < threshold for column in bins.T for threshold in np.unique(column)[1:]]
    expected = min(m.sum() * y[m].var() + (~m).sum() * y[~m].var() for m in masks)
    residuals = y - fit_one_tree(bins, [False] * 6, y)
    assert residuals @ residuals == pytest.approx(expected, rel=1e-4)


def test_one_split_separates_any_set_of_categories():
    codes = np.arange(2000) % 200
    y = (np.random.default_rng(0).random(200) < 0.5)[codes] - 0.5
    assert fit_one_tree(codes[:, None].astype(np.uint8), [True], y) == pytest.approx(y, abs=1e-4)


@pytest.mark.parametrize("side", [1, -1])
def test_missing_values_go_to_the_better_side(side):
    bins = np.arange(1000) % 100
    y = np.where(bins == 0, side, np.sign(bins - 50.5))
    assert fit_one_tree(bins[:, None].astype(np.uint8), [False], y) == pytest.approx(y, abs=1e-4)


@pytest.mark.parametrize("class_count", [1, 2, 3, 9])
def test_predictions_equal_the_training_scores_at_every_simd_level(class_count):
    rng = np.random.default_rng(0)
    bins, options = (
        rng.integers(0, 256, (301, 7), np.uint8),
        TreeOptions(0.3, 9, 0.5, 1, 0.7, 0.6, 20),
    )
    targets, results = (bins[:, 0] % max(class_count, 2)).astype(np.float32), []
    for level in _core.list_simd_levels():
        settings = RuntimeSettings(simd_level=level)
        scores = np.zeros((301, class_count if class_count > 2 else 1), np.float32)
        problem = _core.BoostingProblem(
            bins, [True, True] + [False] * 5, targets, class_count, settings
        )
        trees = problem.fit_trees(scores, options, 10, 0, settings)
        results += [scores.ravel(), _core.predict_trees(bins, *trees, settings)]
    assert results[0].std() > 0.01
    assert all(np.array_equal(result, results[0]) for result in results)


def test_a_level_is_the_same_model_whether_or_not_earlier_ones_were_requested():
    X, y = draw_signal(500)
    features = TreeFeatures.from_numbers(X, fit_bin_edges(X))
    booster = replace(BOOSTER, base_rounds=5, row_fraction=0.5)
    *_, stepwise = fit_boosting(booster, features, NumericResponse(y), [0, 1, 2])
    [direct] = fit_boosting(booster, features, NumericResponse(y), [2])
    assert np.array_equal(stepwise(features), pickle.loads(pickle.dumps(direct))(features))


def test_a_mostly_constant_column_keeps_its_resolution():
    values = np.r_[np.zeros(9000), np.arange(1.0, 1001), np.nan][:, None]
    bins = TreeFeatures.from_numbers(values, fit_bin_edges(values)).bins[:, 0]
    assert bins[-1] == 0
    assert np.all(np.diff(bins[:-1].astype(int)) >= 0)
    assert bins[8999] < bins[9000]
    assert len(np.unique(bins)) > 200


def test_invalid_arguments_are_errors():
    bins, y = np.ones((4, 1), np.uint8), np.zeros(4)
    with pytest.raises(ValueError, match="leaf_count"):
        fit_one_tree(bins, [False], y, OPTIONS._replace(leaf_count=300))
    with pytest.raises(ValueError, match="as many targets"):
        fit_one_tree(bins, [False], y[:3])
    with pytest.raises(ValueError, match="trees must come from fit_trees"):
        _core.predict_trees(bins, np.zeros(0, np.uint8), np.ones((1, 2, 1), np.float32), SETTINGS)
