"""The sign test that the detectors share, and the sample of rows on which they run it."""

import math

import numpy as np

from bayesfloor._runtime.arrays import Array


def compare_distances(values: Array, rows: Array, near_rows: Array, far_rows: Array) -> Array:
    """Return 1 where a value is closer to that in `near_rows` than in `far_rows`, else -1 or 0."""
    # Halving prevents an overflow in the differences.
    halves = values[rows] / 2
    near, far = (np.abs(values[others] / 2 - halves) for others in (near_rows, far_rows))
    return np.asarray(np.sign(far - near))


def compute_z_score(signs: Array) -> float:
    """Return the self-normalised sum of `signs`, whose mean is 0 under the null hypothesis."""
    return float(signs.sum()) / math.sqrt(float(signs @ signs) or 1)


def sample_rows(row_count: int, max_count: int) -> Array:
    """Return at most `max_count` row indices in a random order, with a fixed seed."""
    return np.random.default_rng(0).choice(row_count, min(row_count, max_count), replace=False)
