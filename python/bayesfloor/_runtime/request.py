"""The arguments of the Rust extension, which reads their fields by name."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesfloor._runtime.arrays import Array


class RuntimeSettings(NamedTuple):
    """How a call into the extension runs. None means every core, the widest SIMD, no callback."""

    max_threads: int | None = None
    simd_level: str | None = None
    on_progress: Callable[[float], object] | None = None


class SearchRequest(NamedTuple):
    """The data and the options of a neighbour search."""

    values: Array
    class_codes: NDArray[np.uint32]
    passthrough: NDArray[np.bool_] | None
    """A mask of the columns that are not scaled; None to scale no column."""
    groups: NDArray[np.uint32] | None
    time_blocks: NDArray[np.uint32] | None
    query_mask: NDArray[np.bool_] | None
    """A mask of the rows to query. Duplicate rows take the value of the first of them."""
    engine: str | None
    settings: RuntimeSettings


class TreeOptions(NamedTuple):
    """The hyperparameters of boosted trees. A weight is a sum of second derivatives."""

    learning_rate: float
    leaf_count: int
    min_leaf_weight: float
    l2_penalty: float
    row_fraction: float
    column_fraction: float
    threshold_count: int


def as_core_matrix(values: Array) -> Array:
    """Return `values` as aligned, C-contiguous float32 or float64, copied only if necessary."""
    return np.require(values, np.float32 if values.dtype == np.float32 else float, ["C", "A"])
