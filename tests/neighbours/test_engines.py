"""Every engine, at every SIMD level, against the NumPy reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import reference
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._neighbours.search import run_search
from bayesfloor._runtime import _core
from bayesfloor._runtime.context import ExecutionContext
from strategies import GENERATORS, generate_labels, iterate_contexts, labelled_points, ranks_below


def count_cross_edges(context, X, labels, ranks, space="raw", queries=None):
    data, ranks = encode_labelled(X, labels, is_classical=True), np.asarray(ranks, np.uintp)
    return run_search(context, _core.cross_edge_counts, data, space, ranks, queries=queries)


def assert_all_match(X, labels, ranks, expected, simd_levels=None):
    for context in iterate_contexts(X, simd_levels):
        actual = count_cross_edges(context, X, labels, ranks)
        assert_allclose(actual, expected, rtol=1e-12, atol=1e-9, err_msg=str(context))


@given(labelled_points(), st.data())
def test_counts_equal_the_reference(points, data):
    X, labels = points
    ranks = data.draw(ranks_below(len(X)))
    assert_all_match(X, labels, ranks, reference.count_cross_edges(X, labels, ranks))


@pytest.mark.parametrize("generate", GENERATORS)
@pytest.mark.parametrize(("n", "d"), [(4200, 2), (1300, 1), (1200, 6), (1200, 64), (150, 1100)])
def test_counts_equal_the_reference_in_deep_trees_and_many_tiles(generate, n, d):
    rng = np.random.default_rng(d)
    X, labels = generate(rng, n, d), generate_labels(rng, n, 3)
    expected = reference.count_cross_edges(X, labels, np.arange(1, n))
    for ranks in ([1], np.arange(1, 65), [5, n // 4]):
        assert_all_match(
            X, labels, ranks, expected[np.subtract(ranks, 1)], _core.list_simd_levels()[:2]
        )


@given(labelled_points(max_rows=120))
def test_spanning_tree_equals_the_reference(points):
    X, labels = points
    expected = reference.count_spanning_tree_cross_edges(X, labels)
    for context in iterate_contexts(X):
        actual = run_search(
            context,
            _core.spanning_tree_cross_edges,
            encode_labelled(X, labels, is_classical=True),
            "raw",
        )
        assert actual == pytest.approx(expected, abs=1e-9), context


@given(labelled_points(), st.data())
def test_counts_of_disjoint_queries_add_up(points, data):
    X, labels = points
    ranks = data.draw(ranks_below(len(X)))
    is_queried = np.random.default_rng(0).random(len(X)) < 0.3
    for context in iterate_contexts(X, [None]):
        parts = [
            count_cross_edges(context, X, labels, ranks, queries=query_mask)
            for query_mask in (is_queried, ~is_queried)
        ]
        assert_allclose(sum(parts), count_cross_edges(context, X, labels, ranks), rtol=1e-13)


@given(labelled_points(), st.sampled_from(["raw", "scaled"]), st.data())
def test_counts_ignore_row_order_column_order_and_class_names(points, space, data):
    X, labels = points
    ranks = data.draw(ranks_below(len(X)))
    rng = np.random.default_rng(1)
    rows, columns, names = rng.permutation(len(X)), rng.permutation(X.shape[1]), rng.permutation(20)
    assert_array_equal(
        count_cross_edges(
            ExecutionContext(), X[rows][:, columns], names[labels[rows]], ranks, space
        ),
        count_cross_edges(ExecutionContext(), X, labels, ranks, space),
    )


@pytest.mark.parametrize("generate", GENERATORS)
def test_counts_are_bitwise_equal_on_any_number_of_threads(generate):
    rng = np.random.default_rng(2)
    X, labels = generate(rng, 70_000, 3), generate_labels(rng, 70_000, 4)
    serial, *threaded = (
        count_cross_edges(ExecutionContext(n_jobs=n), X, labels, range(1, 9)) for n in (1, 2, 5)
    )
    assert_array_equal(threaded, [serial, serial])
    assert_array_equal(
        count_cross_edges(ExecutionContext(engine="kiddo"), X, labels, range(1, 9)), serial
    )


@pytest.mark.parametrize("d", [1, 2, 50])
@pytest.mark.parametrize("factor", [2.0**1000, 2.0**-1000, 2.0**-1060])
def test_counts_are_invariant_to_extreme_magnitudes(factor, d):
    rng = np.random.default_rng(3)
    X, labels = rng.integers(-500, 500, (300, d)).astype(float), generate_labels(rng, 300, 2)
    assert_all_match(X * factor, labels, [1, 7], reference.count_cross_edges(X, labels, [1, 7]))


@pytest.mark.parametrize("d", [1, 2, 50])
@pytest.mark.parametrize("outlier", [1e20, 1e150, -1e300, 1.7e308])
def test_a_huge_outlier_leaves_the_other_rows_exact(outlier, d):
    rng = np.random.default_rng(4)
    X, labels = rng.normal(size=(300, d)), generate_labels(rng, 300, 2)
    # At this distance, all other rows tie.
    outlier_edge = np.mean(labels[1:] != labels[0])
    expected = reference.count_cross_edges(X[1:], labels[1:], [1, 7]) + outlier_edge
    X[0, 0] = outlier
    assert_all_match(X, labels, [1, 7], expected)


def test_negative_zero_ties_with_zero():
    X, labels = np.array([[0.0], [-0.0], [0.0], [1.0], [-0.0]]), [0, 1, 1, 0, 0]
    assert_all_match(X, labels, [1, 3, 4], reference.count_cross_edges(X, labels, [1, 3, 4]))
