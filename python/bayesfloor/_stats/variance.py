"""The variance of a sum over rows that are dependent within clusters."""

import numpy as np

from bayesfloor._runtime.arrays import Array


def compute_cluster_variance(
    influence: Array, clusters: Array, *, small_sample_correction: bool = True
) -> float:
    """Return the cluster-robust variance of the sum of `influence`.

    Parameters
    ----------
    influence : ndarray of shape (n,)
        Each row's term of the sum, with expectation 0.
    clusters : ndarray of shape (n,)
        Each row's cluster, as a non-negative integer. Unused integers are ignored.
    small_sample_correction : bool
        Whether to multiply by G / (G - 1) for G clusters.

    References
    ----------
    K.-Y. Liang and S. L. Zeger (1986). Longitudinal data analysis using generalized linear
    models. Biometrika 73(1).
    """
    cluster_sums = np.bincount(clusters, influence)
    variance = float(cluster_sums @ cluster_sums)
    if not small_sample_correction:
        return variance
    cluster_count = int(np.count_nonzero(np.bincount(clusters)))
    return variance * cluster_count / max(cluster_count - 1, 1)


def compute_design_effect(
    influence: Array, clusters: Array | None, min_variance: float = 0.0
) -> float:
    """Return the ratio of the cluster-robust variance to the variance for independent rows.

    The result is at least 1. It is 1 if `clusters` is None, or if the variance for independent
    rows does not exceed `min_variance`.

    References
    ----------
    L. Kish (1965). Survey Sampling. Wiley.
    """
    if clusters is None or (variance := float(influence @ influence)) <= min_variance:
        return 1.0
    return max(1.0, compute_cluster_variance(influence, clusters) / variance)
