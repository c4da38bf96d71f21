"""Encoding of sparse matrices. Imported on first use, because SciPy is slow to load.

The learners read the matrix itself, and the neighbour graph reads its truncated SVD.

References
----------
Halko, Martinsson and Tropp (2011), "Finding structure with randomness", SIAM Review 53(2).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.column_encoders import FeatureBlock
from bayesfloor._encoding.column_values import SparseMatrix
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._formatting.values import format_list
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.threads import limit_blas_threads


@dataclass(frozen=True, slots=True)
class SvdProjection:
    """The leading singular vectors of a matrix, as in latent semantic analysis."""

    columns: Array
    components: Array

    @classmethod
    def fit(cls, matrix: Any) -> Self | None:
        """Fit to rows that are sampled and ordered by their contents; None if all are equal."""
        keys = matrix @ np.random.default_rng(0).random(matrix.shape[1])
        rows = np.unique(keys, return_index=True)[1]
        if len(rows) == 1:
            return None
        fitted = matrix[rows[:: -(-len(rows) // PARAMETERS.max_svd_rows)]]
        counts = np.bincount(fitted.indices, minlength=1)
        columns = np.sort(np.argsort(-counts, kind="stable")[: PARAMETERS.max_svd_columns])
        fitted = fitted[:, columns]
        fitted /= (max_magnitude := float(abs(fitted).max()) or 1)  # squares must not overflow
        components = _compute_components(fitted.astype(np.float64))
        # Scale the features to a total variance of 1, that of one standardised column.
        total_sd = np.sqrt((fitted @ components).var(axis=0).sum()) * max_magnitude
        return cls(columns, components / (total_sd or max_magnitude))

    def transform(self, matrix: Any) -> FeatureBlock:
        """Return `matrix` with its projection."""
        reduced = matrix[:, self.columns] @ self.components
        return FeatureBlock(reduced.clip(-1e30, 1e30).astype(np.float32), sparse=matrix)


@dataclass(frozen=True, slots=True)
class SparseEncoder:
    """The encoder of a sparse matrix that the caller passed."""

    names: tuple[Name, ...]
    used: Array | None
    """The columns with nonzero values, if most have none, as after feature hashing."""
    projection: SvdProjection | None

    @classmethod
    def fit(cls, parts: Sequence[SparseMatrix]) -> tuple[Self, SparseMatrix, FeatureBlock]:
        """Fit to the samples of one matrix, and return them stacked and encoded."""
        _check_names(parts[0].names, parts[-1])
        matrices = [scipy.sparse.csr_array(part.matrix) for part in parts]
        values = SparseMatrix(
            _validate_matrix(scipy.sparse.vstack(matrices, "csr") if parts[1:] else matrices[0])
        )
        matrix = values.matrix
        used = np.unique(matrix.indices) if matrix.shape[1] > max(matrix.nnz, 2**20) else None
        encoder = cls(
            parts[0].names,
            used,
            SvdProjection.fit(_select_columns(matrix, used)) if matrix.nnz else None,
        )
        return encoder, values, encoder.transform(values)

    def transform(self, values: SparseMatrix) -> FeatureBlock:
        """Encode a matrix."""
        if self.projection is None:
            return FeatureBlock()
        return self.projection.transform(_select_columns(values.matrix, self.used))

    def conform(self, values: SparseMatrix, subject: str) -> tuple[SparseMatrix, Array]:
        """Validate a later sample of the matrix. No row is novel."""
        _check_names(self.names, values)
        return SparseMatrix(_validate_matrix(scipy.sparse.csr_array(values.matrix))), np.zeros(
            len(values), bool
        )


def as_sparse(values: Any) -> SparseMatrix:
    """Convert a dense sample to a sparse matrix, to match the other sample."""
    return (
        values if isinstance(values, SparseMatrix) else SparseMatrix(scipy.sparse.csr_array(values))
    )


def _compute_components(matrix: Any) -> Array:
    """Return right singular vectors by subspace iteration (Halko, Martinsson and Tropp, 2011).

    scikit-learn's version swaps the process's warning filters, which threads cannot share.
    """
    components = np.random.default_rng(0).standard_normal(
        (matrix.shape[1], PARAMETERS.svd_components + PARAMETERS.svd_oversamples)
    )
    with limit_blas_threads():
        for _ in range(PARAMETERS.svd_iterations):
            basis = np.linalg.qr(matrix @ components)[0]
            components = matrix.T @ basis
        return np.ascontiguousarray(
            np.linalg.svd(components, full_matrices=False)[0][:, : PARAMETERS.svd_components]
        )


def _check_names(names: tuple[Name, ...], other: SparseMatrix) -> None:
    if names and other.names and (unmatched := sorted({*names} ^ {*other.names}, key=str)):
        raise ValueError(
            f"x and y must have the same columns, but only one has {format_list(unmatched)}."
        )


def _validate_matrix(matrix: Any) -> Any:
    """Return a matrix in float32 and in canonical form, leaving the caller's as it is."""
    if matrix.dtype.kind == "c":
        raise TypeError("X holds complex numbers, but must be real; pass the two parts as columns.")
    with np.errstate(over="ignore"):
        matrix = matrix.astype(np.float32, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if len(invalid := np.flatnonzero(~np.isfinite(matrix.data))):
        raise InvalidValueError(
            f"column {matrix.indices[invalid[0]]}",
            "a missing or infinite value",
            int(np.searchsorted(matrix.indptr, invalid[0], "right") - 1),
            "a sparse matrix must hold finite numbers within the range of float32",
            "replace it",
        )
    return _make_csr(matrix.data, matrix.indices, matrix.indptr, matrix.shape)


def _select_columns(matrix: Any, used: Array | None) -> Any:
    if used is None:
        return matrix
    # SciPy's own indexing takes memory in proportion to the width.
    indices = np.searchsorted(used, matrix.indices).clip(max=len(used) - 1)
    data = matrix.data * (used[indices] == matrix.indices)
    selected = _make_csr(data, indices, matrix.indptr.copy(), (matrix.shape[0], len(used)))
    selected.eliminate_zeros()
    return selected


def _make_csr(data: Array, indices: Array, indptr: Array, shape: tuple[int, int]) -> Any:
    """Return a matrix with 32-bit indices if they suffice."""
    index_dtype = np.int32 if max(len(data), *shape) < 2**31 else np.int64
    arrays = data, indices.astype(index_dtype, copy=False), indptr.astype(index_dtype, copy=False)
    return scipy.sparse.csr_array(arrays, shape=shape)
