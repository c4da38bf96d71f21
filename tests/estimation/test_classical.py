"""The published estimators, against their equations."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import minimum_spanning_tree

import bayesfloor as bf
import reference
from strategies import (
    generate_continuous,
    generate_heavy_tailed,
    generate_tight_clusters,
    labelled_points,
)


def generate_samples(n, m, d, seed=0):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, d)), rng.normal(size=(m, d)) + 2 / d**0.5
    return x, y, np.vstack([x, y]), np.arange(n + m) < n


def compute_divergence(count, n, m):
    return 1 - count * (n + m) / (2 * n * m)


def test_knn_counts_only_the_kth_neighbour():
    x, y, X, labels = generate_samples(120, 80, 3)
    expected = compute_divergence(reference.count_cross_edges(X, labels, [7])[0], 120, 80)
    assert bf.hp_divergence(x, y, method="knn", k=7, space="raw").unclipped == pytest.approx(
        expected
    )


def test_wnn_ranks_scale_with_the_smaller_sample():
    x, y, X, labels = generate_samples(300, 110, 2)
    result = bf.hp_divergence(x, y, method="wnn", t=[1, 2, 3], space="raw")
    assert_array_equal(result.ranks, [10, 20, 31])
    assert_allclose(result.weights, [3, -3, 1])
    base = compute_divergence(reference.count_cross_edges(X, labels, result.ranks), 300, 110)
    assert_allclose(result.base_estimates, base)
    assert result.unclipped == pytest.approx(base @ [3, -3, 1])


@pytest.mark.parametrize("d", [1, 4, 16, 300])
@pytest.mark.parametrize("n", [1, 2, 5, 40, 1500])
def test_default_wnn_has_small_weights_at_any_size(n, d):
    result = bf.hp_divergence(*generate_samples(n, n + 3, d)[:2], method="wnn")
    assert np.linalg.norm(result.weights) < 3
    assert result.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "generate", [generate_continuous, generate_heavy_tailed, generate_tight_clusters]
)
@pytest.mark.parametrize("d", [1, 3, 20])
def test_mst_equals_scipy(generate, d):
    X = generate(np.random.default_rng(d), 1200, d)
    a, b = minimum_spanning_tree(np.sqrt(reference.compute_squared_distances(X))).nonzero()
    expected = compute_divergence(np.count_nonzero((a < 500) != (b < 500)), 500, 700)
    actual = bf.hp_divergence(X[:500], X[500:], method="mst", space="raw")
    assert actual.unclipped == pytest.approx(expected)


def test_mst_keeps_edges_of_length_zero():
    # At 0, two of three pairs cross, for two edges. From 0 to 5, two of three edges cross.
    actual = bf.hp_divergence([0, 0], [0, 5], method="mst")
    assert actual.unclipped == pytest.approx(compute_divergence(2 * 2 / 3 + 2 / 3, 2, 2))


@given(
    labelled_points(max_rows=200, dimensions=(1, 2, 4, 12)),
    st.sampled_from(["knn", "wnn", "mst", "ensemble"]),
    st.sampled_from(["raw", "scaled"]),
)
def test_estimates_ignore_the_order_of_rows_columns_and_arguments(points, method, space):
    X, labels = points
    assume(np.ptp(X, axis=0).any())
    x, y = X[labels == 0], X[labels != 0]
    original = bf.hp_divergence(x, y, method=method, space=space)
    permuted = bf.hp_divergence(y[::-1, ::-1], x[::-1, ::-1], method=method, space=space)
    assert permuted.unclipped == pytest.approx(
        original.unclipped, abs=1e-7 * (method == "ensemble") + 1e-12
    )


def test_scaled_space_is_invariant_to_units_and_robust_to_an_outlier():
    x, y, _, _ = generate_samples(500, 500, 3)
    expected = bf.hp_divergence(x, y, method="knn").estimate
    units = np.array([1e-200, 1, 1e200])
    assert bf.hp_divergence(x * units, y * units, method="knn").estimate == expected
    x[0, 0] = 1e300
    assert bf.hp_divergence(x, y, method="knn").estimate == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mst", "k": 2}, "k has no effect with method='mst'"),
        ({"method": "knn", "t": [1]}, "t has no effect with method='knn'"),
        ({"method": "wnn", "k": 2}, "k has no effect with method='wnn'"),
        ({"method": "knn", "k": 20}, "k must be below the number of rows, 20, got rank 20"),
        ({"method": "wnn", "t": [0.1, 1, 2]}, r"floor\(t \* sqrt\(10\)\) must be at least 1"),
        ({"method": "tree"}, "method must be one of"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
    ],
)
def test_inapplicable_options_raise(options, message):
    with pytest.raises(ValueError, match=message):
        bf.hp_divergence(*generate_samples(10, 10, 2)[:2], **options)


@pytest.mark.parametrize("sentinel", [1e30, -1e300])
def test_mst_edge_to_sentinel_rows_counts_as_the_mean_of_all_pairs(sentinel):
    rng = np.random.default_rng(0)
    regular, outliers = rng.normal(size=(40_000, 2)), rng.normal(size=(30_000, 2))
    outliers[:, 0] = sentinel

    def count_cross_edges(x, y):
        actual = bf.hp_divergence(x, y, method="mst", space="raw").unclipped
        return (1 - actual) * 2 * len(x) * len(y) / (len(x) + len(y))

    (a, b), (c, d) = np.split(regular, [10_000]), np.split(outliers, [27_000])
    connecting_edge = 0.25 * 0.1 + 0.75 * 0.9
    separate_count = count_cross_edges(a, b) + count_cross_edges(c[:, 1], d[:, 1])
    assert count_cross_edges(np.r_[a, c], np.r_[b, d]) == pytest.approx(
        separate_count + connecting_edge, abs=1e-6
    )
