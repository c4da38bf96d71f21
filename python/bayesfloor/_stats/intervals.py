"""Normal critical values, and Wilson (score) confidence limits for scalars or arrays."""

from functools import lru_cache
from typing import Any

from bayesfloor._runtime.arrays import clip


@lru_cache(maxsize=16)
def compute_critical_value(level: float) -> float:
    """Return the z such that a standard normal variable is in [-z, z] with probability `level`."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - level) / 2)


def compute_tail_probability(level: float) -> float:
    """Return the probability beyond each end of an interval for a ceiling, about 1 - `level`.

    The near end can fail only if the learners are nearly optimal, and the far end only if they are
    not, so each may take the whole error rate. The result is below 1/2 at any level.
    """
    return (1 - level) / (2 - level)


def compute_one_sided_value(level: float) -> float:
    """Return the z that a standard normal variable exceeds with that probability."""
    return compute_critical_value(1 - 2 * compute_tail_probability(level))


def compute_score_limit(
    estimate: Any, z: Any, variance: Any, slope: Any, curvature: Any = 0.0
) -> Any:
    """Return the x that is `z` standard errors from `estimate`, with the variance evaluated at x.

    The variance at ``x = estimate + d`` is ``variance + slope * d - curvature * d**2``. A negative
    `z` gives the lower limit. The arguments are floats, or arrays that broadcast.

    References
    ----------
    E. B. Wilson (1927). Probable inference, the law of succession, and statistical inference.
    Journal of the American Statistical Association 22(158).
    """
    shift, denominator = z * slope / 2, 1 + z * z * curvature
    return estimate + z * (shift + (shift * shift + denominator * variance) ** 0.5) / denominator


def compute_wilson_limit(proportion: Any, z: Any, scale: Any, constant: Any = 0.0) -> Any:
    """Return the score limit in [0, 1] for a variance of ``scale * x * (1 - x) + constant``.

    With ``scale = 1 / n`` and no `constant`, this is Wilson's limit for a binomial proportion.
    """
    variance = scale * proportion * (1 - proportion) + constant
    limit = compute_score_limit(proportion, z, variance, scale * (1 - 2 * proportion), scale)
    return clip(limit, 0.0, 1.0)
