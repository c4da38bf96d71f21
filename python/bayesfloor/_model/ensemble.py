"""The learners' out-of-fold predictions, in the caller's order of rows and classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from bayesfloor._dataset.canonical import CanonicalDataset, canonicalise, sort_features
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.splits import find_clusters
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._learners.options import LearnerOptions
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._stats.predictions import OutOfFoldPredictions

if TYPE_CHECKING:
    from bayesfloor._learners.crossfit import CrossFit

# The learners read a sample of the rows past the first two limits, and score a sample past the
# third. That bounds time and memory, and leaves a standard error of about 0.001.
MAX_TRAINING_ROWS = 1_000_000
MAX_TRAINING_VALUES = 40_000_000
MAX_SCORED_VALUES = 10_000_000
MAX_PREDICTED_VALUES = 100_000_000
MIN_SAMPLED_ROWS, MIN_SAMPLED_ROWS_PER_CLASS = 2000, 20


@dataclass(slots=True, eq=False)
class CrossFittedEnsemble:
    """The stacked learners of one dataset that has no duplicates.

    Attributes
    ----------
    canonical : CanonicalDataset
        The rows that were read: shuffled, with classes and columns in a canonical order.
    cross_fit : CrossFit
    class_priors : ndarray or None
        The priors that the probabilities refer to, in the caller's order. None for regression.
    canonical_predictions : ndarray
        For the first rows of `canonical`, in its order of classes.
    out_of_fold : OutOfFoldPredictions
        The same in the caller's order, beside their targets.
    """

    canonical: CanonicalDataset
    cross_fit: CrossFit
    class_priors: Array | None
    canonical_predictions: Array
    out_of_fold: OutOfFoldPredictions = field(init=False)

    def __post_init__(self) -> None:
        self.canonical_predictions = self._apply_priors(self.canonical_predictions)
        rows = np.arange(len(self.canonical_predictions))
        self.out_of_fold = self._restore_order(rows, self.canonical_predictions)

    @classmethod
    def fit(
        cls,
        data: Dataset,
        learners: LearnerOptions,
        context: ExecutionContext,
        *,
        all_rows: bool = False,
    ) -> Self:
        """Cross-fit the learners. Unless `all_rows`, a very large table is sampled."""
        from bayesfloor._learners.crossfit import CrossFit  # loads SciPy

        target = data.target
        read_count, scored_count = _choose_sample_sizes(data, all_rows=all_rows)
        canonical = canonicalise(data, context.seed, read_count, target.given_priors)
        cross_fit = CrossFit(canonical.data, scored_count, learners, context)
        priors = target.class_priors if isinstance(target, ClassificationTarget) else None
        return cls(canonical, cross_fit, priors, cross_fit.predictions)

    @property
    def stratum_sizes(self) -> Array:
        """The number of rows that were read from each of the caller's strata."""
        sizes = self.canonical.data.target.stratum_sizes
        return np.asarray(sizes[np.argsort(self.canonical.classes)])

    def predict_with_fewer_rows(self, fractions: Sequence[float]) -> list[OutOfFoldPredictions]:
        """Return predictions of some of the rows, from each fraction of the training rows."""
        refits = self.cross_fit.predict_with_fewer_rows(fractions)
        return [self._restore_order(rows, self._apply_priors(values)) for rows, values in refits]

    def refit_on_table(
        self, table: EncodedTable, learners: LearnerOptions, context: ExecutionContext
    ) -> Self:
        """Cross-fit on the same folds, with other columns for the rows of `canonical`."""
        data = replace(self.canonical.data, table=sort_features(table))
        cross_fit = type(self.cross_fit)(data, len(self.canonical_predictions), learners, context)
        canonical = replace(self.canonical, data=data)
        return type(self)(canonical, cross_fit, self.class_priors, cross_fit.predictions)

    def stack_with(self, predictions: Array) -> Self:
        """Return the stack of this ensemble and `predictions`, which are in the caller's order."""
        reordered = predictions[self.canonical.rows[: len(self.canonical_predictions)]]
        if self.class_priors is not None:
            reordered = reordered[:, self.canonical.classes]
        return replace(self, canonical_predictions=self.cross_fit.stack_with(reordered))

    def _apply_priors(self, predictions: Array) -> Array:
        """Reweight probabilities from the class frequencies of the rows read to `class_priors`."""
        if self.class_priors is None:
            return predictions
        counts = self.canonical.data.target.stratum_sizes
        weighted = predictions * (self.class_priors[self.canonical.classes] / counts)
        return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))

    def _restore_order(self, rows: Array, predictions: Array) -> OutOfFoldPredictions:
        """Map predictions of canonical `rows` to the caller's rows and classes."""
        canonical, data = self.canonical, self.canonical.data
        order = np.argsort(canonical.rows[rows])
        rows, predictions = rows[order], predictions[order]
        targets: Array = data.target.values[rows]
        weights = np.ones(len(rows))
        if self.class_priors is not None:
            targets = canonical.classes[data.target.strata[rows]]
            predictions = predictions.take(np.argsort(canonical.classes), axis=1)
            weights = self.class_priors[targets] / np.bincount(targets)[targets]
        clusters = _find_independent_clusters(data)
        clusters = None if clusters is None else clusters[rows]
        weights /= weights.sum()
        return OutOfFoldPredictions(canonical.rows[rows], predictions, targets, weights, clusters)


def predict_all_rows(
    data: Dataset,
    learners: LearnerOptions,
    context: ExecutionContext,
    ensemble: CrossFittedEnsemble | None = None,
) -> Array:
    """Return an out-of-fold prediction for every row. A duplicate gets its representative's.

    `ensemble` is reused if it scored all the distinct rows of `data`.
    """
    rows, representatives = data.distinct_rows, data.dependence.representative_index
    if ensemble is None or len(ensemble.out_of_fold.rows) < len(rows):
        ensemble = CrossFittedEnsemble.fit(drop_duplicates(data), learners, context, all_rows=True)
    predictions = ensemble.out_of_fold.predictions
    if representatives is None:
        return predictions
    return np.asarray(predictions[np.searchsorted(rows, representatives)])


def _find_independent_clusters(data: Dataset) -> Array | None:
    clusters, dependence = find_clusters(data), data.dependence
    if clusters is None or dependence.time_blocks is None or dependence.time is not None:
        return clusters
    # Detected time blocks are cut within each stratum, so one holds a separate range of each.
    return np.asarray(clusters * len(data.target.stratum_sizes) + data.target.strata)


def _choose_sample_sizes(data: Dataset, *, all_rows: bool) -> tuple[int, int]:
    """Return how many rows to read, and how many of those to score."""
    (row_count, column_count), output_count = data.table.values.shape, data.target.output_count
    if all_rows:
        if row_count * output_count > MAX_PREDICTED_VALUES:
            raise ValueError(
                f"predictions would hold {row_count:,} rows by {output_count:,} classes, past the "
                f"limit of {MAX_PREDICTED_VALUES:,} values; pass fewer rows or classes."
            )
        return row_count, row_count
    limit = min(MAX_TRAINING_ROWS, max(MAX_TRAINING_VALUES // column_count, MIN_SAMPLED_ROWS))
    read_count = min(row_count, max(limit, MIN_SAMPLED_ROWS_PER_CLASS * output_count))
    return read_count, min(read_count, MAX_SCORED_VALUES // output_count)
