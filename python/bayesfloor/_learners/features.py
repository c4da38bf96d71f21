"""The views of the features that the learners read. None of them depends on the target."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.parameters import PARAMETERS as DATASET_PARAMETERS
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._learners.binning import TreeEncoder, TreeFeatures
from bayesfloor._neighbours.scaling import ColumnScaler
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._runtime.context import ExecutionContext

MAX_REDUCED_COLUMNS = 1024


class FeatureViews(NamedTuple):
    """Each view has one row for each row of the table, and is indexed like an array."""

    scaled: Array
    """The features in the scaled space."""
    reduced: Array
    """`scaled`, projected onto fewer axes if it has more columns than rows or than the limit."""
    category_codes: Array
    """The codes of the high-cardinality categorical columns."""
    sparse: Any
    """The table's sparse matrix, or None."""
    binned: TreeFeatures
    factored: TreeFeatures
    """`binned`, with the factors if they were requested and any column gives one."""
    paired: Array | None = None
    """`scaled`, and a last column of residuals that only fitting reads."""
    original: Any = None
    """The caller's own rows, if the caller gave learners."""


@dataclass(frozen=True, slots=True)
class ViewEncoder:
    """The conversion of an encoded table to its views."""

    scaler: ColumnScaler
    means: Array
    """The means of the indicators, which the scaler passes through."""
    projection: Array | None
    coded_columns: list[Name]
    tree_encoder: TreeEncoder
    with_factors: bool

    @classmethod
    def fit(
        cls, table: EncodedTable, context: ExecutionContext, *, with_factors: bool
    ) -> tuple[Self, FeatureViews]:
        """Return the encoder fitted to a table with shuffled rows, and that table's views."""
        scaler = ColumnScaler.fit(table, context)
        scaled = _scale_rows(scaler, table.values, context)
        means = (scaled.mean(axis=0, dtype=float) * table.prescaled).astype(np.float32)
        scaled -= means
        coded_columns = [
            name
            for name, codes in table.categories.items()
            if codes.max() >= DATASET_PARAMETERS.max_indicators
        ]
        tree_encoder = TreeEncoder.fit(table, with_factors=with_factors)
        projection = _fit_projection(scaled)
        encoder = cls(scaler, means, projection, coded_columns, tree_encoder, with_factors)
        return encoder, encoder._collect_views(table, scaled)

    def transform(self, table: EncodedTable, context: ExecutionContext) -> FeatureViews:
        """Return the views of other rows in the same encoding."""
        scaled = _scale_rows(self.scaler, table.values, context) - self.means
        return self._collect_views(table, scaled)._replace(paired=scaled)

    def _collect_views(self, table: EncodedTable, scaled: Array) -> FeatureViews:
        codes = [table.categories[name] for name in self.coded_columns]
        factored = self.tree_encoder.transform(table, with_factors=self.with_factors)
        return FeatureViews(
            scaled=scaled,
            reduced=scaled if self.projection is None else scaled @ self.projection,
            category_codes=np.array(codes, np.intp).reshape(-1, len(scaled)).T,
            sparse=table.sparse,
            binned=replace(factored, factors=None),
            factored=factored,
        )


def _scale_rows(scaler: ColumnScaler, values: Array, context: ExecutionContext) -> Array:
    scaled = np.empty(values.shape, np.float32)
    for block in split_into_blocks(*values.shape):
        scaled[block] = scaler.transform(values[block], context)
    return scaled


def _fit_projection(scaled: Array) -> Array | None:
    """Return a basis of a wide matrix's first rows, which is lossless if that is all of them.

    With more rows, one power iteration rotates that subspace towards the principal one.
    """
    rank = min(len(scaled), MAX_REDUCED_COLUMNS)
    if scaled.shape[1] <= rank:
        return None
    span = scaled[:rank].T
    if len(scaled) > rank:
        span = scaled.T @ (scaled @ span)
    return np.asarray(np.linalg.qr(span)[0])
