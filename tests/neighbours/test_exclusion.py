"""Exact exclusion of the neighbours in a row's group and adjacent time blocks."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bayesfloor as bf
import reference
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._neighbours.exclusion import count_eligible
from bayesfloor._neighbours.search import run_search
from bayesfloor._runtime import _core
from bayesfloor._runtime.context import ExecutionContext
from strategies import (
    GENERATORS,
    dependence_arrays,
    generate_labels,
    iterate_contexts,
    labelled_points,
    ranks_below,
)


@settings(max_examples=80)
@given(labelled_points(max_rows=300), st.data())
def test_counts_and_differences_equal_the_reference(points, data):
    X, labels = points
    structure = data.draw(dependence_arrays(X) | st.just({}))
    table = encode_labelled(X, labels, is_classical=True).replace_dependence(**structure)
    is_eligible = ~reference.build_exclusion_mask(len(X), **structure)
    assert_array_equal(count_eligible(table), is_eligible.sum(axis=1))
    assert_array_equal(
        count_eligible(table, matching=table.target.codes),
        (is_eligible & np.equal.outer(labels, labels)).sum(axis=1),
    )
    max_rank = is_eligible.sum(axis=1).min()
    assume(max_rank > 0)
    ranks = np.array(data.draw(ranks_below(max_rank + 1)), np.uintp)
    target = np.random.default_rng(0).random(len(X))
    counts = reference.count_cross_edges(X, labels, ranks, **structure)
    sums = reference.sum_edge_losses(
        X, np.subtract.outer(target, target) ** 2 / 2, ranks, **structure
    )
    for context in iterate_contexts(X):
        assert_allclose(
            run_search(context, _core.cross_edge_counts, table, "raw", ranks), counts, atol=1e-9
        )
        actual = run_search(context, _core.half_squared_differences, table, "raw", target, ranks)
        assert_allclose(actual, sums, atol=1e-6)
        if max_rank + 1 < len(X):
            with pytest.raises(ValueError, match="no more neighbours outside its group"):
                run_search(context, _core.cross_edge_counts, table, "raw", np.uintp([max_rank + 1]))


@pytest.mark.parametrize("generate", GENERATORS)
@pytest.mark.parametrize(("n", "d"), [(4200, 2), (700, 64)])
def test_every_engine_agrees_where_whole_nodes_are_excluded(generate, n, d):
    rng = np.random.default_rng(d)
    X, labels = generate(rng, n, d), generate_labels(rng, n, 3)
    ranks = X[:, 0].argsort().argsort().astype(np.uint32)
    groups, time_blocks = ranks * 5 // n, X[:, 1].argsort().argsort().astype(np.uint32) * 30 // n
    table = encode_labelled(X, labels, is_classical=True).replace_dependence(
        groups=groups, time_blocks=time_blocks
    )
    actual = [
        run_search(context, _core.cross_edge_counts, table, "raw", np.uintp([1, 9]))
        for context in iterate_contexts(X, [None])
        if context.engine != "kiddo"
    ]
    assert_array_equal(actual[0], actual[1])


def test_discrete_rows_in_many_groups_are_counted_by_formula():
    n = 200_000
    X, labels, groups = np.arange(n) // (n // 2), np.arange(n) % 2, np.arange(n) // 2
    assert bf.cross_edge_counts(X, labels, [1, 500], groups=groups).tolist() == [n / 2, n / 2]
    assert bf.cross_edge_counts(X, groups % 2, 1, groups=groups) == pytest.approx(
        n * (n / 4) / (n / 2 - 2)
    )


def test_spanning_tree_rejects_groups():
    table = encode_labelled(np.arange(8.0), [0, 1] * 4, groups=np.arange(8) // 2)
    with pytest.raises(ValueError, match="independent rows only"):
        run_search(ExecutionContext(), _core.spanning_tree_cross_edges, table, "raw")
