"""Inputs on which neighbour searches commonly go wrong, through the public functions."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bayesfloor as bf

for_each_method = pytest.mark.parametrize("method", ["ensemble", "wnn", "knn", "mst"])


@for_each_method
def test_equal_rows_have_no_divergence(method):
    rows = np.repeat([[2.5, 0], [1, 1]], 50, axis=0)
    assert bf.hp_divergence(rows, rows, method=method).estimate == pytest.approx(0, abs=1e-9)


def test_counts_of_equal_rows_are_invariant_to_label_order():
    rows, labels = np.ones((200, 3)), np.arange(200) < 100
    for order in (labels, np.random.default_rng(0).permutation(labels)):
        assert bf.cross_edge_counts(rows, order, [1, 199]) == pytest.approx([200 * 100 / 199] * 2)


@for_each_method
@pytest.mark.parametrize(("n", "m"), [(90, 10), (10, 90)])
def test_unequal_classes_at_the_same_two_points(method, n, m):
    rows = np.arange(100) % 2
    actual = bf.hp_divergence(rows[:n], rows[n:], method=method)
    assert actual.estimate == pytest.approx(0, abs=1e-9)
    error = bf.bayes_error(rows, np.arange(100) < n, method=method)
    assert error.estimate == pytest.approx(0.1, abs=0.002)


@for_each_method
def test_a_uniform_grid_sorted_by_label(method):
    X = np.random.default_rng(0).integers(0, 3, (2000, 2))
    x, y = X[:1800], X[1800:]
    actual = bf.hp_divergence(x, y, method=method).unclipped
    assert abs(actual) < 0.02
    assert bf.hp_divergence(x[::-1], y[::-1], method=method).unclipped == actual


def test_counts_are_invariant_to_an_offset_or_a_large_constant_column():
    X, labels = np.array([[0.0], [1], [2], [10], [11], [12]]), list("aaabbb")
    for shifted in (X + 1e9, X + 1e15, np.c_[X, np.full(6, 1.7e9)]):
        assert_array_equal(bf.cross_edge_counts(shifted, labels, [1, 2, 3]), [0, 0, 6])


def test_thousands_of_rows_with_an_equal_feature_value():
    X, labels = np.random.default_rng(0).normal(size=(5000, 2)), np.arange(5000) % 2
    expected = bf.cross_edge_counts(X, labels, [1, 64])
    assert_array_equal(bf.cross_edge_counts(np.c_[np.ones(5000), X], labels, [1, 64]), expected)
    identical = bf.cross_edge_counts(np.ones((5000, 2)), labels, [1, 4999])
    assert identical == pytest.approx([5000 * 2500 / 4999] * 2)


@for_each_method
def test_a_full_grid_with_its_columns_permuted(method):
    X = np.array(list(itertools.product(range(1, 6), repeat=4)))
    labels = np.sign(X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3])
    results = [
        bf.bayes_error(X[:, order], labels, method=method, space="scaled")
        for order in ([0, 1, 2, 3], [2, 0, 3, 1])
    ]
    assert results[0].hp_bounds == results[1].hp_bounds
    assert results[0].estimate == results[1].estimate


@for_each_method
def test_a_class_smaller_than_the_largest_rank(method):
    X = np.random.default_rng(0).normal(size=(303, 2))
    assert 0 <= bf.hp_divergence(X[:3], X[3:], method=method).estimate <= 1
    assert bf.cross_edge_counts(X, np.arange(303) < 3, range(1, 303)).sum() == 2 * 3 * 300


@pytest.mark.parametrize(
    ("X", "labels", "ranks", "message"),
    [
        ([1, np.inf, 3], [0, 1, 1], [1], "inf"),
        (np.empty((0, 2)), [], [1], "no rows"),
        ([1, 2, 3], [0, 0, 0], [1], "one class"),
        ([1, 2, 3], [0, 1], [1], "3 rows"),
        ([1, 2, 3], [0, 1, 1], [3], "ranks must be below the number of rows, 3, got rank 3"),
        ([1, 2, 3], [0, 1, 1], [0], "ranks must be at least 1"),
        ([1, 2, 3], [0, 1, 1], [1.5], "ranks must be whole numbers, got 1.5"),
        ([1, 2, 3], [0, 1, 1], [], "ranks is empty"),
    ],
)
def test_errors_name_the_cause(X, labels, ranks, message):
    with pytest.raises(ValueError, match=message):
        bf.cross_edge_counts(X, labels, ranks)


def test_any_layout_gives_the_same_counts(tmp_path):
    rng = np.random.default_rng(0)
    X, labels = rng.integers(-99, 99, (200, 3)).astype(float), rng.integers(0, 2, 200)
    np.save(tmp_path / "X.npy", X)
    unaligned = np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape)
    layouts = [X.tolist(), X.astype(int), X.astype("f4"), X.astype(">f8"), np.asfortranarray(X)]
    layouts += [np.repeat(X, 2, axis=1)[:, ::2], np.load(tmp_path / "X.npy", "r"), unaligned]
    for layout in layouts:
        assert_array_equal(
            bf.cross_edge_counts(layout, labels, [1, 9]), bf.cross_edge_counts(X, labels, [1, 9])
        )


@pytest.mark.parametrize(
    ("name", "max_error"),
    [
        ("sensor_readings_4.data", 0.01),
        ("spambase.data", 0.07),
        ("data_banknote_authentication.txt", 0.01),
    ],
)
def test_public_tables_have_a_low_bayes_error(shared_table, name, max_error):
    values = np.loadtxt(shared_table(name), dtype=str, delimiter=",")
    result = bf.bayes_error(values[:, :-1].astype(float), values[:, -1])
    assert 0 <= result.lower <= result.estimate <= result.upper <= max_error
