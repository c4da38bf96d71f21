"""From the fraction of cross edges to bounds on the Bayes error."""

from typing import Any

import numpy as np


def compute_hp_bounds(cross_fraction: Any, class_count: int) -> tuple[Any, Any]:
    """Return the lower and upper Henze-Penrose bounds, for a scalar or an array.

    `cross_fraction` is the limiting fraction of neighbour edges that join different classes, which
    equals the Brier score of the true class probabilities.

    References
    ----------
    Cover and Hart, "Nearest Neighbor Pattern Classification", IEEE Transactions on Information
    Theory, 1967.
    """
    max_error = (class_count - 1) / class_count
    upper = np.minimum(np.maximum(cross_fraction, 0.0), max_error)
    # Equal to max_error * (1 - sqrt(...)), without its cancellation at small fractions.
    return upper / (1 + np.sqrt(1 - upper / max_error)), upper
