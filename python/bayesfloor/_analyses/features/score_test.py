"""A score test of each column's smooth effect, adjusted for those of the selected columns.

References
----------
White (1980), "A heteroskedasticity-consistent covariance matrix estimator and a direct test for
heteroskedasticity", Econometrica 48.
Liang and Zeger (1986), "Longitudinal data analysis using generalized linear models", Biometrika 73.
"""

import numpy as np

from bayesfloor._analyses.features.basis import CosineBasis, Subset
from bayesfloor._analyses.features.parameters import PARAMETERS
from bayesfloor._runtime import threads
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._stats.intervals import compute_critical_value
from bayesfloor._stats.variance import compute_cluster_variance

MAX_TESTED_COLUMNS = 4


class ScoreTest:
    """Finds the columns whose basis functions are significantly correlated with the residuals."""

    def __init__(self, basis: CosineBasis) -> None:
        self._basis, self._all_columns = basis, np.ones(basis.column_count, bool)
        with threads.limit_blas_threads():
            contrasts = basis.compute_contrasts(())
            z_scores = self._compute_unadjusted_z_scores(contrasts)
        critical_value = self._compute_family_critical_value(self._all_columns, contrasts)
        self._is_marginally_significant = z_scores > critical_value

    def find_significant_columns(self, selected: Subset) -> list[tuple[int, float]]:
        """Return each significant column, with the fraction of the variance that it adds.

        The Bonferroni correction is over all columns, except that the marginally significant
        columns form a family of their own.
        """
        basis, significant = self._basis, []
        with threads.limit_blas_threads():
            contrasts = basis.compute_contrasts(selected)
            residuals = basis.compute_residuals(basis.targets, selected)
            unadjusted = self._compute_unadjusted_z_scores(contrasts)
            unadjusted[list(selected)] = 0
            critical_values = np.where(
                self._is_marginally_significant,
                self._compute_family_critical_value(self._is_marginally_significant, contrasts),
                self._compute_family_critical_value(self._all_columns, contrasts),
            )
            ranked = np.argsort(critical_values - unadjusted, kind="stable")
            for column in ranked[:MAX_TESTED_COLUMNS].tolist():
                functions = basis.functions[basis.column_indices == column]
                if column in selected or not functions.any():
                    continue
                flat = functions.reshape(-1, functions.shape[2])
                adjusted = basis.compute_residuals(flat.T, selected).T
                [z_scores] = _compute_z_scores(adjusted[None], contrasts, basis.clusters)
                if z_scores.max() > critical_values[column]:
                    best = adjusted[z_scores.argmax()]
                    explained = np.square(best @ residuals).sum() / (best @ best)
                    significant.append((column, float(explained / np.square(basis.targets).sum())))
        return significant

    def _compute_unadjusted_z_scores(self, contrasts: Array) -> Array:
        """Return each column's largest z-score, with no adjustment for columns or clusters."""
        z_scores = _compute_z_scores(self._basis.functions, contrasts)
        return self._basis.reduce_by_column(z_scores.max(axis=1))

    def _compute_family_critical_value(self, is_member: Array, contrasts: Array) -> float:
        """Return the Bonferroni critical z-score for the columns in the mask `is_member`."""
        first_row = self._basis.functions[:, :, 0][is_member[self._basis.column_indices]]
        test_count = max(np.count_nonzero(first_row) * contrasts.shape[1], 1)
        return compute_critical_value(1 - PARAMETERS.significance_level / test_count)


def _compute_z_scores(functions: Array, contrasts: Array, clusters: Array | None = None) -> Array:
    """Return each function's largest absolute z-score, of shape (features, frequencies).

    The variance is the maximum of three estimators: the pooled one, which is valid for rare values,
    the heteroscedasticity-consistent one, and the cluster-robust one.
    """
    flat = functions.reshape(-1, len(contrasts))
    max_z_scores, squared_contrasts = np.zeros(len(flat)), np.square(contrasts)
    for block in split_into_blocks(*flat.shape):
        squares = np.square(flat[block])
        pooled = np.outer(squares.sum(axis=1), squared_contrasts.mean(axis=0))
        variances = np.maximum(pooled, squares @ squared_contrasts)
        if clusters is not None:
            clustered = [
                compute_cluster_variance(
                    function * contrast, clusters, small_sample_correction=False
                )
                for function in flat[block]
                for contrast in contrasts.T
            ]
            variances = np.maximum(variances, np.reshape(clustered, variances.shape))
        z_scores = np.abs(flat[block] @ contrasts) / np.sqrt(variances + 1e-12)
        max_z_scores[block] = z_scores.max(axis=1, initial=0)
    return max_z_scores.reshape(functions.shape[:2])
