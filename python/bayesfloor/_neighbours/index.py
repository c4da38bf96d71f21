"""A search structure that is built once and then answers external queries."""

from typing import Any

import numpy as np

from bayesfloor._neighbours.search import Neighbours
from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext, create_runtime_settings
from bayesfloor._runtime.request import as_core_matrix


class NeighbourIndex:
    """An unscaled copy of some rows, with their search structure.

    It is immutable, so threads and forked processes can share it. A pickle contains only the rows.
    """

    def __init__(self, values: Array, context: ExecutionContext) -> None:
        self._shape = values.shape
        self._context = ExecutionContext(context.n_jobs, engine=context.engine)
        settings = create_runtime_settings(context)
        self._index = _core.Index(as_core_matrix(values), context.engine, settings)

    def __len__(self) -> int:
        return int(self._shape[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._index.copy_values().reshape(self._shape), self._context)

    def find_nearest(self, queries: Array, k: int, context: ExecutionContext) -> Neighbours:
        """Return the `k` nearest rows to each of `queries`."""
        if not len(queries):
            return Neighbours(np.empty((0, k), np.int32), np.empty((0, k)))
        settings = create_runtime_settings(context)
        return Neighbours(*self._index.find_nearest(as_core_matrix(queries), k, settings))
