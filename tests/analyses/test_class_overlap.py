import itertools

import numpy as np
import pytest
from sklearn.datasets import load_wine

import bayesfloor as bf


@pytest.mark.parametrize("space", ["scaled", "raw"])
def test_agrees_with_the_two_main_functions_on_each_pair(space):
    X, labels = load_wine(return_X_y=True)
    result = bf.class_overlap(X, labels, space=space)
    for i, j in itertools.combinations(range(3), 2):
        pair = np.isin(labels, [i, j])
        divergence = bf.hp_divergence(X[labels == i], X[labels == j], space=space)
        error = bf.bayes_error(X[pair], labels[pair], space=space)
        assert result.divergence[i, j] == result.divergence[j, i]
        assert result.divergence[i, j] == pytest.approx(divergence.estimate)
        assert result.standard_error[i, j] == pytest.approx(divergence.standard_error)
        bounds = result.lower[i, j], result.estimate[i, j], result.upper[i, j]
        assert bounds == pytest.approx((error.lower, error.estimate, error.upper))


def test_one_set_of_predictions_gives_each_pairs_known_answer():
    labels = np.repeat([0, 1, 2], [2000, 2000, 1000])
    X = np.random.default_rng(0).normal(size=(len(labels), 20))
    X[:, 0] += np.array([0, 2, 20])[labels]
    result = bf.class_overlap(X, labels)
    assert result.divergence[0] == pytest.approx([0, 0.55, 1], abs=0.03)
    assert result.estimate[0] == pytest.approx([0.5, 0.159, 0], abs=0.012)
    assert result.lower[0, 1] < 0.159 < result.upper[0, 1] + 0.012
    assert result.standard_error[0, 1] == pytest.approx(0.013, abs=0.003)


def test_the_identical_pair_is_closest_among_a_hundred_classes():
    rng = np.random.default_rng(0)
    centres, labels = 10 * rng.normal(size=(100, 6)), np.arange(2000) % 100
    centres[71] = centres[17]
    result = bf.class_overlap(centres[labels] + rng.normal(size=(2000, 6)), labels)
    assert result.closest == (17, 71)
    assert result.divergence[17, 71] < 0.3 < 0.9 < np.median(result.divergence)
    assert not result.divergence.diagonal().any()


def test_too_many_classes_are_rejected():
    with pytest.raises(ValueError, match="1,001 classes, and class_overlap compares at most 1,000"):
        bf.class_overlap(np.arange(3003) % 7, np.arange(3003) % 1001)


def test_a_tiny_class_is_not_closest_through_noise():
    labels = np.repeat([0, 1, 2, 3], [1500, 1500, 1500, 4])
    centres = np.array([0, 0.7, 4, 5.5])[labels, None]
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(len(labels), 3)) + centres * [1, 0, 0]
        assert bf.class_overlap(X, labels).closest == (0, 1)
