"""Detection of duplicate rows, by the same grouping that a search starts with."""

import numpy as np
from numpy.typing import NDArray

from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext, create_runtime_settings
from bayesfloor._runtime.request import as_core_matrix


def find_first_identical(
    values: Array, context: ExecutionContext | None = None
) -> NDArray[np.int32]:
    """Return, for each row, the index of the first row that equals it."""
    # The core compares bits. Adding 0.0 converts -0.0 to 0.0.
    matrix = as_core_matrix(values + 0.0)
    return _core.find_representative_rows(matrix, create_runtime_settings(context))
