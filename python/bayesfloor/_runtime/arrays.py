"""The `Array` alias, blockwise iteration, and clipping of scalars or arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

MAX_BLOCK_VALUES = 2**19


def split_into_blocks(length: int, width: int) -> list[slice]:
    """Split `length` rows of `width` values into slices that keep temporary arrays small."""
    step = max(1, MAX_BLOCK_VALUES // width)
    return [slice(start, start + step) for start in range(0, length, step)]


def clip(values: Any, lower: float, upper: float) -> Any:
    """Clip a float or an array. On a float, `numpy.clip` would be over ten times slower."""
    if isinstance(values, float):
        return min(max(values, lower), upper)
    return np.clip(values, lower, upper)
