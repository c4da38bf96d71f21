"""Encoded features, a target, and the dependence between the rows."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bayesfloor._dataset.dependence import DependenceStructure
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._dataset.target import Target
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    """The input of every estimator. Its three parts have the same rows."""

    table: EncodedTable
    target: Target
    dependence: DependenceStructure = field(default_factory=DependenceStructure)

    @property
    def row_count(self) -> int:
        """The number of rows, duplicates included."""
        return len(self.target.strata)

    @property
    def distinct_rows(self) -> Array:
        """The indices of the rows that are not duplicates."""
        rows, representatives = np.arange(self.row_count), self.dependence.representative_index
        return rows if representatives is None else np.flatnonzero(representatives == rows)

    def replace_dependence(self, **changes: Any) -> Self:
        """Return the same rows with these fields of `dependence` replaced."""
        return replace(self, dependence=replace(self.dependence, **changes))
