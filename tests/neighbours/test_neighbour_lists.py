"""Neighbour lists of a table's own rows and of external queries, against the NumPy reference."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import reference
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._neighbours.identical import find_first_identical
from bayesfloor._neighbours.index import NeighbourIndex
from bayesfloor._neighbours.search import find_neighbours
from bayesfloor._runtime.context import ExecutionContext
from strategies import GENERATORS, dependence_arrays, iterate_contexts, labelled_points


def assert_same_lists(actual, expected):
    assert_array_equal(actual[0], expected[0])
    assert_allclose(actual[1], expected[1], rtol=1e-9)


@settings(max_examples=60)
@given(labelled_points(max_rows=300), st.integers(1, 45), st.data())
def test_lists_within_a_table_equal_the_reference(points, k, data):
    X, n = points[0], len(points[0])
    structure = data.draw(st.just({}) | dependence_arrays(X))
    table = encode_labelled(*points, is_classical=True).replace_dependence(**structure)
    expected = reference.find_nearest(X, X, k, reference.build_exclusion_mask(n, **structure))
    query_mask = np.arange(n) % 3 == 1
    for context in iterate_contexts(X, [None]):
        assert_same_lists(find_neighbours(context, table, "raw", k), expected)
        assert_same_lists(
            find_neighbours(context, table, "raw", k, query_mask), [e[query_mask] for e in expected]
        )


@settings(max_examples=60)
@given(labelled_points(), st.integers(1, 45), st.sampled_from([0, 1, 1e3]), st.integers(1, 9))
def test_lists_of_external_queries_equal_the_reference(points, k, shift, tenths):
    X = points[0][: max(1, len(points[0]) * tenths // 10)]
    queries = points[0][::-2] + shift
    expected = reference.find_nearest(X, queries, k)
    for engine in ("blocks", "products"):
        assert_same_lists(
            NeighbourIndex(X, ExecutionContext(engine=engine)).find_nearest(
                queries, k, ExecutionContext()
            ),
            expected,
        )


@pytest.mark.parametrize("generate", GENERATORS)
@pytest.mark.parametrize("d", [3, 30])
def test_a_deep_index_equals_the_reference(generate, d):
    X = generate(np.random.default_rng(d), 6200, d)
    actual = NeighbourIndex(X[100:], ExecutionContext()).find_nearest(
        X[:100], 5, ExecutionContext()
    )
    assert_same_lists(actual, reference.find_nearest(X[100:], X[:100], 5))


@pytest.mark.parametrize("factor", [2.0**-900, 1.0, 2.0**900])
def test_a_constant_column_counts_for_a_query_that_differs_in_it(factor):
    index = NeighbourIndex(np.array([[0.0, 7], [4, 7]]) * factor, ExecutionContext())
    rows, distances = index.find_nearest(np.array([[4.0, 10]]) * factor, 3, ExecutionContext())
    assert rows.tolist() == [[1, 0, -1]]
    assert_allclose(distances / factor, [[3, 5, np.inf]])


@pytest.mark.parametrize("d", [4, 40])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_index_copies_its_rows_and_supports_threads_pickling_and_fork(d):
    X, queries = np.random.default_rng(0).normal(size=(2, 3000, d)).astype(np.float32)
    index = NeighbourIndex(X, ExecutionContext())
    expected = index.find_nearest(queries, 4, ExecutionContext())
    X[:] = 0

    def assert_index_matches(copy):
        assert_array_equal(copy.find_nearest(queries, 4, ExecutionContext()), expected)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(assert_index_matches, [index, index, pickle.loads(pickle.dumps(index))]))
    if "fork" in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context("fork").Process(
            target=assert_index_matches, args=(index,)
        )
        child.start()
        child.join(60)
        assert child.exitcode == 0


@pytest.mark.parametrize(
    ("queries", "k", "message"),
    [([[1.0]], 1, "2 columns, got 1"), ([[1, np.nan]], 1, "finite"), ([[1, 2]], 0, "at least 1")],
)
def test_invalid_queries_raise(queries, k, message):
    with pytest.raises(ValueError, match=message):
        NeighbourIndex(np.eye(2), ExecutionContext()).find_nearest(
            np.array(queries), k, ExecutionContext()
        )


def test_duplicate_rows_map_to_their_first_occurrence():
    values = np.array([[0.0, 1], [2, 3], [-0.0, 1], [2, 4], [2, 3]])
    assert find_first_identical(values).tolist() == [0, 1, 0, 3, 1]
