"""Preparing a reference sample once, and the stages of comparing a batch with it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from bayesfloor._analyses.divergence import compute_divergence
from bayesfloor._analyses.drift.changes import describe_category_changes, describe_numeric_changes
from bayesfloor._analyses.drift.duplicates import DuplicateCounter
from bayesfloor._analyses.drift.histograms import build_category_histogram, build_numeric_histogram
from bayesfloor._analyses.drift.outliers import OutlierScorer, count_novel_values
from bayesfloor._analyses.drift.parameters import PARAMETERS
from bayesfloor._analyses.drift.summaries import ColumnSummary, NumericSummary, summarise_column
from bayesfloor._analyses.two_sample.procedure import PermutationTestResult
from bayesfloor._analyses.two_sample.result import build_test_result
from bayesfloor._analyses.two_sample.sensitivity import analyse_samples, detect_sample_dependence
from bayesfloor._dataset.canonical import shuffle_rows
from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.priors import apply_priors
from bayesfloor._dataset.splits import assign_time_blocks, find_clusters
from bayesfloor._dataset.subsets import replace_features
from bayesfloor._dependence.resolver import resolve_dependence
from bayesfloor._encoding.pooling import pool_samples
from bayesfloor._encoding.table_encoder import EncodedSample, TableEncoder
from bayesfloor._estimation.graph import Method
from bayesfloor._model.cache import ModelCache
from bayesfloor._neighbours.scaling import ColumnScaler
from bayesfloor._results.changes import Change, ChangeKind, Histogram
from bayesfloor._results.drift import DriftResult
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._runtime.threads import limit_blas_threads

MAX_HISTOGRAMS = 12


class FittedReference:
    """An encoded reference sample, with its indexes and column summaries. It is immutable.

    Parameters
    ----------
    encoder : TableEncoder
        The encoder that was fitted to the reference.
    sample : EncodedSample
        The encoded reference.
    space : str or None
        The space in which neighbours are searched.
    context : ExecutionContext
    detect : bool
        Whether to search for dependent rows.
    """

    def __init__(
        self,
        encoder: TableEncoder,
        sample: EncodedSample,
        space: str | None,
        context: ExecutionContext,
        *,
        detect: bool,
    ) -> None:
        self.encoder, self.sample = encoder, sample
        self._space, self._context, self._detect = space, context, detect
        data = _build_dataset(sample, context, detect=detect)
        self._order, self._min_sample_size = _draw_sampling_order(data, context.seed)
        with limit_blas_threads():
            self._scaler = ColumnScaler.fit(sample.table, context)
            points = self._scaler.transform(sample.table.values, context)
            self._outliers = OutlierScorer(
                replace_features(data, points), count_novel_values(sample), self._order, context
            )
            self._duplicates = DuplicateCounter(points[self._order], context)
        self._summaries = {
            name: summarise_column(values) for name, values in sample.scalar_values.items()
        }

    def compare(self, batch: EncodedSample, confidence_level: float) -> DriftResult:
        """Test, describe and score an encoded batch. The divergence is computed on first access."""
        context, batch_size = self._context, len(batch.table.values)
        size = max(PARAMETERS.reference_rows_per_batch_row * batch_size, self._min_sample_size)
        data = pool_samples(self.sample, batch, np.sort(self._order[:size]))
        analysis = analyse_samples(data, self._space, context, detect=self._detect)
        test = build_test_result(analysis, context)
        with limit_blas_threads():
            points = self._scaler.transform(batch.table.values, context)
            row_scores = self._outliers.score_rows(points, count_novel_values(batch), context)
            rounding_errors = self._bound_rounding_errors(batch, points)
            duplicates = self._duplicates.count_duplicates(batch, points, rounding_errors, context)
        cache = ModelCache(
            apply_priors(data, "balanced"), context, self._space, detect=analysis.has_dependence
        )
        return DriftResult(
            pvalue=test.pvalue,
            differing=test.differing,
            changes=tuple(self._describe_changes(batch, analysis.test)),
            shared_rows=duplicates.exact,
            near_copies=duplicates.near,
            row_scores=row_scores,
            histograms=tuple(self._build_histograms(batch, test.differing[:MAX_HISTOGRAMS])),
            columns=test.columns,
            test=test,
            measure=partial(compute_divergence, cache, Method(), confidence_level),
        )

    def _bound_rounding_errors(self, batch: EncodedSample, points: Array) -> Array | None:
        """Return the distance by which float16 may have moved each row; None if it is not used."""
        if not (names := {*self.sample.half_precision, *batch.half_precision}):
            return None
        perturbed = batch.table.values.astype(np.float64)
        for span in (column.span for column in batch.table.columns if column.name in names):
            perturbed[:, span] *= 1 + float(np.finfo(np.float16).eps)
        perturbed = self._scaler.transform(
            perturbed.astype(batch.table.values.dtype), self._context
        )
        return np.asarray(np.linalg.norm(perturbed - points, axis=1))

    def _describe_changes(
        self, batch: EncodedSample, test: PermutationTestResult
    ) -> Iterator[Change]:
        relations = {relation.column: relation for relation in test.relations}
        for name in test.differing:
            summary, values = self._get_column_pair(batch, name)
            if relation := relations.get(name):
                yield Change(
                    name, ChangeKind.RELATION, relation.before, relation.after, relation.other
                )
            elif name not in test.marginally_differing:
                continue  # it is the other column of a relation
            elif isinstance(summary, NumericSummary):
                decode = partial(self.encoder.decode_number, name)
                yield from describe_numeric_changes(
                    name, summary, NumericSummary.from_values(values), decode
                )
            elif summary is not None:
                yield from describe_category_changes(name, summary, values)
            else:
                yield Change(name, ChangeKind.CONTENT)

    def _build_histograms(
        self, batch: EncodedSample, names: tuple[Name, ...]
    ) -> Iterator[Histogram]:
        for name in names:
            summary, values = self._get_column_pair(batch, name)
            if isinstance(summary, NumericSummary):
                decode = partial(self.encoder.decode_number, name)
                yield build_numeric_histogram(
                    name, summary, NumericSummary.from_values(values), decode
                )
            elif summary is not None:
                yield build_category_histogram(name, summary, values)

    def _get_column_pair(
        self, batch: EncodedSample, name: Name
    ) -> tuple[ColumnSummary | None, Any]:
        """Return the reference's summary of a column, if it has one, and the batch's values."""
        if comparison := batch.changed.get(name):
            return summarise_column(comparison.first), comparison.second
        return self._summaries.get(name), batch.column_values.get(name)


def _build_dataset(sample: EncodedSample, context: ExecutionContext, *, detect: bool) -> Dataset:
    """Return the reference as one class, with its declared or detected dependence structure."""
    detectors = [partial(detect_sample_dependence, context=context)] if detect else []
    return resolve_dependence(assign_time_blocks(sample.data), detectors, lambda *_: True)[-1]


def _draw_sampling_order(data: Dataset, seed: int) -> tuple[Array, int]:
    """Return a row order whose prefixes are random samples of clusters, and the shortest to use."""
    order = shuffle_rows(data, seed)
    if (clusters := find_clusters(data)) is None:
        return order, PARAMETERS.min_reference_rows
    cluster_ranks = np.random.default_rng(seed).permutation(clusters.max() + 1)[clusters]
    order = order[np.argsort(cluster_ranks[order], kind="stable")]
    row_count = int(np.count_nonzero(cluster_ranks < PARAMETERS.min_reference_clusters))
    return order, max(PARAMETERS.min_reference_rows, row_count)
