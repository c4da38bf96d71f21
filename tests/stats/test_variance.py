"""The cluster-robust variance, and the design effects that derive from it."""

import numpy as np
import pytest

from bayesfloor._stats.predictions import OutOfFoldPredictions
from bayesfloor._stats.variance import compute_cluster_variance, compute_design_effect

CLUSTER_VALUES = np.random.default_rng(0).normal(size=30)
CLUSTERS = np.repeat(np.arange(30), 5)


def test_cluster_variance_ignores_unused_cluster_numbers():
    influence, clusters = np.array([1.0, 2, -4, 1]), np.array([0, 0, 5, 9])
    assert compute_cluster_variance(influence, clusters, small_sample_correction=False) == 26
    assert compute_cluster_variance(influence, clusters) == 26 * 3 / 2


def test_design_effect_of_identical_rows_is_the_corrected_cluster_size():
    influence = (CLUSTER_VALUES - CLUSTER_VALUES.mean())[CLUSTERS]
    assert compute_design_effect(influence, CLUSTERS) == pytest.approx(5 * 30 / 29)
    assert compute_design_effect(influence, None) == 1
    assert compute_design_effect(1e-15 * influence, CLUSTERS, min_variance=1e-24) == 1


@pytest.mark.parametrize("influence", [[0.0, 0, 0, 0], [1.0, -1, 2, -2]])
def test_design_effect_is_at_least_one(influence):
    assert compute_design_effect(np.array(influence), np.array([0, 0, 1, 1])) == 1


def test_mean_of_identical_rows_has_the_standard_error_of_its_clusters():
    values, weights = CLUSTER_VALUES[CLUSTERS], np.full(150, 1 / 150)
    out_of_fold = OutOfFoldPredictions(np.arange(150), values, values, weights, CLUSTERS)
    expected = CLUSTER_VALUES.mean(), CLUSTER_VALUES.std(ddof=1) / 30**0.5
    assert out_of_fold.estimate_mean(values) == pytest.approx(expected)
    assert out_of_fold.compute_effective_sample_size(values) == pytest.approx(29)
    assert out_of_fold.compute_effective_sample_size() == pytest.approx(150)
