"""`ensemble_weights`, against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bayesfloor as bf


def compute_exact_weights(t, exponents):
    """Project the powers out of the all-ones vector, in rational arithmetic."""
    basis = []
    for exponent in [*exponents, 0]:
        vector = np.array([Fraction(value) ** exponent for value in t])
        for earlier in basis:
            vector = vector - earlier * (earlier @ vector) / (earlier @ earlier)
        basis.append(vector)
    return (vector / vector.sum()).astype(float)


@pytest.mark.parametrize(
    ("t", "exponents"),
    [
        (range(1, 6), range(1, 5)),
        (range(1, 14), range(1, 13)),
        (range(1, 61), range(1, 31)),
        (range(1, 41), [2, 4, 6, 8]),
        (range(1, 21), [-1, 1, 2, 5]),
        ([1, 1, 2, 3, 3], [1, 2]),
        ([7], []),
    ],
)
def test_weights_equal_those_of_exact_arithmetic(t, exponents):
    expected = compute_exact_weights(t, exponents)
    actual = bf.ensemble_weights(list(t), list(exponents))
    assert_allclose(actual, expected, atol=1e-10 * np.linalg.norm(expected))


def test_fractional_exponents_equal_integer_exponents_of_a_root():
    roots = np.arange(4, 30)
    actual = bf.ensemble_weights(roots**8.0, np.arange(1, 9) / 8)
    assert_allclose(actual, compute_exact_weights(roots.tolist(), range(1, 9)), atol=1e-9)


@given(st.integers(0, 2**32), st.integers(1, 4), st.sampled_from([1e-30, 1, 1e30]))
def test_constraints_hold_in_any_unit(seed, count, unit):
    rng = np.random.default_rng(seed)
    t, exponents = rng.uniform(0.1, 5, 30), rng.uniform(0.2, 6, count)
    weights = bf.ensemble_weights(t * unit, exponents)
    assert weights.sum() == pytest.approx(1)
    assert_allclose((t / 5) ** exponents[:, None] @ weights, 0, atol=1e-13 * np.abs(weights).sum())


def test_a_repeated_exponent_counts_once():
    assert_allclose(bf.ensemble_weights([1, 2], [1, 1]), [2, -1])


@pytest.mark.parametrize(
    ("t", "exponents", "message"),
    [
        ([1, 2], [1, 2], "2 exponents need at least 3 distinct values of t, got 2"),
        ([2, 2, 2], [1], "at least 2 distinct values of t, got 1"),
        ([], [], "at least 1 distinct values of t, got 0"),
        ([1, 2, 3], [0], "exponents must be finite and not 0"),
        ([0, 1, 2], [1], "t must be positive and finite, got 0"),
        ([1, np.nan], [1], "t must be positive and finite, got NaN"),
        (np.linspace(1, 1.01, 40), range(1, 12), "cannot be met in float64"),
        ([[1, 2]], [1], "t must be a number or a flat sequence"),
    ],
)
def test_infeasible_constraints_raise(t, exponents, message):
    with pytest.raises(ValueError, match=message):
        bf.ensemble_weights(t, exponents)
