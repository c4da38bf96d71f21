"""`bayes_bounds`, against its formula."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesfloor as bf


@given(st.floats(0, 1), st.floats(0.001, 0.999))
def test_bounds_follow_the_formula(divergence, p):
    u = 4 * p * (1 - p) * divergence + (2 * p - 1) ** 2
    lower, upper = bf.bayes_bounds(divergence, p)
    assert lower == pytest.approx((1 - u**0.5) / 2, abs=1e-7)
    assert upper == pytest.approx((1 - u) / 2, abs=1e-15)


def test_lower_bound_of_identical_classes_is_the_smaller_prior():
    assert bf.bayes_bounds(0, 0.1).lower == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("divergence", "p", "message"),
    [
        (-0.1, 0.5, "divergence must lie between 0 and 1, got -0.1"),
        (float("nan"), 0.5, "divergence must lie between 0 and 1, got nan"),
        (0.5, 1, "p must lie strictly between 0 and 1, got 1"),
        (0.5, 30, "write 30% as 0.3"),
    ],
)
def test_out_of_range_arguments_raise(divergence, p, message):
    with pytest.raises(ValueError, match=message):
        bf.bayes_bounds(divergence, p)
