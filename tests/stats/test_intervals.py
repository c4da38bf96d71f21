"""Score limits, against SciPy and against their defining equation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from bayesfloor._stats.intervals import (
    compute_critical_value,
    compute_score_limit,
    compute_wilson_limit,
)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
@pytest.mark.parametrize("n", [1, 7, 500])
def test_wilson_limits_equal_scipy_for_scalars_and_arrays(n, level):
    z, counts = compute_critical_value(level), [0, n // 3, n]
    expected = np.array([binomtest(k, n).proportion_ci(level, "wilson") for k in counts])
    scalars = [[compute_wilson_limit(k / n, side, 1 / n) for side in (-z, z)] for k in counts]
    arrays = compute_wilson_limit(np.c_[counts] / n, np.array([-z, z]), 1 / n)
    assert_allclose(scalars, expected, atol=1e-12)
    assert_allclose(arrays, expected, atol=1e-12)
    assert type(scalars[0][0]) is float


@pytest.mark.parametrize("z", [-2.0, 0.5, 3.0])
@pytest.mark.parametrize(("slope", "curvature"), [(0, 0), (0.1, 0), (-0.1, 0), (0.02, 0.05)])
def test_score_limit_is_z_standard_errors_from_the_estimate(z, slope, curvature):
    offset = compute_score_limit(5.0, z, 0.01, slope, curvature) - 5
    assert offset == pytest.approx(z * (0.01 + slope * offset - curvature * offset**2) ** 0.5)


def test_wilson_limits_are_clipped_when_the_variance_has_a_constant_term():
    assert compute_wilson_limit(0.01, -2, 0.01, 0.01) == 0
    assert compute_wilson_limit(0.99, 2, 0.01, 0.01) == 1
