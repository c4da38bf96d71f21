"""The cosine space, in which distance depends only on the directions of the rows."""

import numpy as np

from bayesfloor._runtime.arrays import Array, split_into_blocks


def normalise_rows(values: Array) -> Array:
    """Return the rows scaled to unit norm, with the same dtype. A row of zeros is unchanged."""
    normalised = np.zeros(values.shape, values.dtype)
    for block in split_into_blocks(*values.shape):
        # Dividing by the largest absolute value first prevents overflow and underflow.
        maxima = np.abs(values[block]).max(axis=1, keepdims=True).astype(float)
        rows = values[block] / np.where(maxima > 0, maxima, 1)
        normalised[block] = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return normalised
