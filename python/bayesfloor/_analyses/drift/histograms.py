"""The histograms of one column in the reference and in a batch, with common bins."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from bayesfloor._analyses.drift.summaries import NumericSummary, align_category_counts
from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.factor import Factor
from bayesfloor._results.changes import Histogram
from bayesfloor._runtime.arrays import Array

MAX_BINS = 12


def build_numeric_histogram(
    name: Name, reference: NumericSummary, batch: NumericSummary, decode: Callable[[float], Any]
) -> Histogram:
    """Bin a column at the quantiles of both samples, or by value if it has few distinct values."""
    samples = reference, batch
    nonempty = [sample for sample in samples if sample.value_count]
    mixture = np.sort([sample.get_quantile(p / 100) for sample in nonempty for p in range(101)])
    quantiles = mixture[np.linspace(0, len(mixture) - 1, MAX_BINS - 1).round().astype(int)]
    # Values outside the range of the reference get their own bins.
    edges = np.unique([*quantiles, nonempty[0].get_quantile(0), nonempty[0].get_quantile(1)])
    bins: list[Any]
    if all(sample.count_equal(edges).sum() == sample.value_count for sample in nonempty):
        bins = list(map(decode, edges))
        counts = [sample.count_equal(edges) for sample in samples]
    else:
        bins = list(pairwise(map(decode, edges)))
        counts = [np.diff(sample.count_below([*edges[:-1], np.inf])) for sample in samples]
    if reference.missing_count or batch.missing_count:
        bins.append(None)
        counts = [
            np.append(count, sample.missing_count)
            for count, sample in zip(counts, samples, strict=True)
        ]
    before, after = (tuple((count / count.sum()).tolist()) for count in counts)
    return Histogram(name, tuple(bins), before, after)


def build_category_histogram(name: Name, reference_counts: Array, batch: Factor) -> Histogram:
    """Return the frequencies of the categories that changed most, the most frequent first."""
    before, after = (
        count / count.sum() for count in align_category_counts(reference_counts, batch)
    )
    levels = np.argsort(-np.abs(after - before), kind="stable")[:MAX_BINS]
    levels = levels[np.argsort(-before[levels], kind="stable")]
    bins = tuple(batch.levels[level] for level in levels)
    return Histogram(name, bins, tuple(before[levels].tolist()), tuple(after[levels].tolist()))
