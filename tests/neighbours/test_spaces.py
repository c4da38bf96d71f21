"""The scaled and the cosine space."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import bayesfloor as bf
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._estimation import graph
from bayesfloor._neighbours.cosine import normalise_rows
from bayesfloor._neighbours.scaling import ColumnScaler
from bayesfloor._neighbours.search import find_neighbours
from bayesfloor._runtime.context import ExecutionContext
from strategies import labelled_points


def encode_table(X):
    return encode_labelled(X, np.arange(len(X)) % 2, is_classical=True).table


def scale_columns(X):
    return ColumnScaler.fit(encode_table(X)).transform(X)


def test_ordinary_columns_are_standardised():
    rng = np.random.default_rng(0)
    X = np.c_[
        rng.normal(5, 3, 2000), rng.random(2000), rng.poisson(3, 2000), rng.random(2000) < 0.1
    ]
    assert_allclose(scale_columns(X), (X - X.mean(axis=0)) / X.std(axis=0), atol=1e-12)


@given(labelled_points())
def test_transform_is_monotone_and_invariant_to_sign_units_and_row_order(points):
    X = points[0].astype(float)
    Z, order = scale_columns(X), X.argsort(axis=0)
    assert (np.diff(np.take_along_axis(Z, order, axis=0), axis=0) >= -1e-12).all()
    assert_allclose(Z.mean(axis=0), 0, atol=1e-9)
    assert_allclose(scale_columns(-1e200 * X[::-1]), -Z[::-1], atol=1e-5)


@given(labelled_points())
def test_a_search_uses_the_same_space(points):
    data = encode_labelled(*points, is_classical=True)
    prescaled = replace(data, table=replace(data.table, values=scale_columns(data.table.values)))
    actual = find_neighbours(ExecutionContext(), data, "scaled", 1).distances
    assert_allclose(
        actual, find_neighbours(ExecutionContext(), prescaled, "raw", 1).distances, atol=1e-9
    )


@pytest.mark.parametrize("sentinel", [-999, 1e30])
@pytest.mark.parametrize("fraction", [0.001, 0.05, 0.14, 0.2, 0.6])
def test_sentinels_do_not_reduce_the_weight_of_a_column(sentinel, fraction):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 4000, 6))
    y[:, 0] += 3
    for sample in (x, y):
        sample[rng.permutation(4000) < fraction * 4000, 0] = sentinel
    actual = bf.hp_divergence(x, y, space="scaled", groups=None)
    assert actual.estimate == pytest.approx(0.803 * (1 - fraction), abs=0.03)


def test_estimate_is_continuous_in_the_value_of_a_sentinel():
    X, labels = np.random.default_rng(0).normal(size=(1000, 6)), np.arange(1000) % 2
    X[:, 0] += 2 * labels
    actual = []
    for distance in np.geomspace(2, 1e4, 150):
        X[:100, 0] = -distance
        actual.append(
            graph.estimate_divergence(
                encode_labelled(X, labels), graph.Method(), "scaled", ExecutionContext()
            )
        )
    assert np.abs(np.diff([r.unclipped for r in actual])).max() < actual[0].standard_error / 2


def test_transform_compresses_outliers_and_passes_prescaled_columns_through():
    table = encode_table(np.c_[np.arange(100.0), np.arange(100) % 2])
    scaler = pickle.loads(
        pickle.dumps(ColumnScaler.fit(replace(table, prescaled=np.array([False, True]))))
    )
    new = scaler.transform(np.array([[49.5, 7], [1e300, 0], [-1e300, 1]]))
    assert_array_equal(new[:, 1], [7, 0, 1])
    assert new[0, 0] == pytest.approx(0)
    assert 10 < new[1, 0] == pytest.approx(-new[2, 0])
    assert new[1, 0] < 300
    with pytest.raises(ValueError, match="fitted to 2 columns, got 1"):
        scaler.transform(np.ones((3, 1)))


def test_cosine_space_depends_only_on_direction():
    X = np.array([[3e200, 4e200], [0, 0], [-3e-200, 4e-200], [6, 8.1]])
    assert_allclose(normalise_rows(X)[:3], [[0.6, 0.8], [0, 0], [-0.6, 0.8]])
    neighbours = find_neighbours(ExecutionContext(), encode_labelled(X, [0, 1, 0, 1]), "cosine", 1)
    assert neighbours.rows[[0, 3], 0].tolist() == [3, 0]
