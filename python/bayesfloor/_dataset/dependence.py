"""Which rows depend on which: groups, time blocks and duplicates."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Name
from bayesfloor._runtime.arrays import Array


class DoubtCause(StrEnum):
    """The evidence that suggests another assumption about the data."""

    IDENTIFIER = auto()
    ORDER = auto()
    COPIES = auto()
    NEAR_COPIES = auto()
    INTERPOLATED = auto()
    LEFT_OUT = auto()


@dataclass(frozen=True, slots=True, eq=False)
class DependenceStructure:
    """The dependence between rows. Each array has one value for each row; None means no dependence.

    Attributes
    ----------
    groups : ndarray or None
        Each row's subject, numbered from 0.
    time : ndarray or None
        Each row's time as the caller gave it. Dates are in seconds since 1970.
    time_blocks : ndarray or None
        Each row's block of time, in order. Rows of the same or of adjacent blocks are dependent.
    representative_index : ndarray or None
        The row that each row duplicates. Row i counts only if ``representative_index[i] == i``.
    cause : DoubtCause or None
        The evidence for this structure, if it was detected rather than declared.
    column : str, int or None
        The column in which the groups were detected.
    replaces_column : bool
        Whether `column` stops being a feature.
    """

    groups: NDArray[np.uint32] | None = None
    time: NDArray[np.float64] | None = None
    time_blocks: NDArray[np.uint32] | None = None
    representative_index: Array | None = None
    cause: DoubtCause | None = None
    column: Name | None = None
    replaces_column: bool = False

    @property
    def has_clusters(self) -> bool:
        """Whether any rows share a group or a time block."""
        return self.groups is not None or self.time_blocks is not None

    def take(self, rows: Array) -> Self:
        """Return the groups and times of these rows, each of which then counts as distinct."""
        arrays = self.groups, self.time, self.time_blocks
        taken: list[Any] = [None if array is None else array[rows] for array in arrays]
        groups, time, blocks = taken
        return type(self)(groups, time, blocks, None, self.cause, self.column)
