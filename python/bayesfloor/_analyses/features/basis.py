"""A cosine basis of each feature's ranks, and the target's residuals on the selected columns."""

import math

import numpy as np

from bayesfloor._analyses.features.parameters import PARAMETERS
from bayesfloor._dataset import splits
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import RegressionTarget, Target
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.basis import compute_cosine_basis

# Indices among the usable columns, in the order of selection.
type Subset = tuple[int, ...]

# A narrow table gets more frequencies for each feature, up to this many basis functions in total.
MAX_BASIS_SIZE = 512
MAX_REGRESSORS = 1024
MAX_CONTRASTS = 16
MAX_CLASSES = 256


class CosineBasis:
    """The basis functions and the target of some rows.

    Parameters
    ----------
    data : Dataset
    columns : list of ndarray
        For each column, the indices of its features in `data`.

    Attributes
    ----------
    functions : ndarray of shape (features, frequencies, rows)
    column_indices : ndarray of shape (features,)
        The column that each feature encodes.
    targets : ndarray of shape (rows, outputs)
    """

    def __init__(self, data: Dataset, columns: list[Array]) -> None:
        affordable = MAX_BASIS_SIZE // data.table.values.shape[1]
        order = min(max(affordable, PARAMETERS.min_frequencies), PARAMETERS.max_frequencies)
        self.functions = compute_cosine_basis(data.table.values, order)
        self.column_indices = np.repeat(np.arange(len(columns)), list(map(len, columns)))
        self.column_count, self.clusters = len(columns), splits.find_clusters(data)
        self.targets = _encode_target(data.target)

    def reduce_by_column(self, feature_scores: Array) -> Array:
        """Return the maximum score of each column's features."""
        scores = np.zeros(self.column_count)
        np.maximum.at(scores, self.column_indices, feature_scores)
        return scores

    def compute_residuals(self, values: Array, selected: Subset) -> Array:
        """Return the residuals of `values`, of shape (rows, k), on the selected columns' basis."""
        design = self.functions[np.isin(self.column_indices, selected)].reshape(-1, len(values))
        design = design[:MAX_REGRESSORS]
        gram = (design @ design.T).astype(float) + np.eye(len(design))
        coefficients = np.linalg.solve(gram, design @ values).astype(np.float32)
        return np.asarray(values - design.T @ coefficients)

    def compute_contrasts(self, selected: Subset) -> Array:
        """Return the principal components of the target's residuals, the largest first."""
        residuals = self.compute_residuals(self.targets, selected)
        eigenvalues, eigenvectors = np.linalg.eigh((residuals.T @ residuals).astype(float))
        leading = np.flatnonzero(eigenvalues > 1e-4 * eigenvalues[-1])[::-1][:MAX_CONTRASTS]
        projection = eigenvectors[:, leading] / math.sqrt(max(eigenvalues[-1], 1e-9))
        return np.asarray(residuals @ projection, np.float32)


def _encode_target(target: Target) -> Array:
    """Return the standardised values, or centred indicators of the largest classes, as columns."""
    if isinstance(target, RegressionTarget):
        centred = target.values - target.values.mean()
        return np.asarray(centred[:, None] / (centred.std() or 1), np.float32)
    # The rows are shuffled, so first occurrence breaks ties independently of the class names.
    first_rows = np.unique(target.codes, return_index=True)[1]
    indicators = target.codes[:, None] == np.lexsort((first_rows, -target.counts))[:MAX_CLASSES]
    return np.asarray(indicators - indicators.mean(axis=0), np.float32)
