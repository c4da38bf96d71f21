"""The outlier score of each row of a batch: its k-NN distance, as a quantile of the reference's."""

import numpy as np

from bayesfloor._analyses.drift.parameters import PARAMETERS
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._encoding.table_encoder import EncodedSample
from bayesfloor._neighbours.index import NeighbourIndex
from bayesfloor._neighbours.search import find_neighbours
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext


class OutlierScorer:
    """An index of a sample of the reference, with the distribution of its own k-NN distances.

    Parameters
    ----------
    data : Dataset
        The scaled reference. Rows of one cluster are not each other's neighbours.
    novel_counts : ndarray
        The result of `count_novel_values` for the reference.
    order : ndarray
        A random order of the rows, a prefix of which is the sample.
    context : ExecutionContext
    """

    def __init__(
        self, data: Dataset, novel_counts: Array, order: Array, context: ExecutionContext
    ) -> None:
        rows = order[: PARAMETERS.outlier_sample_size]
        sample = take_rows(data, rows)
        self._index = NeighbourIndex(sample.table.values, context)
        self._neighbour_count = max(min(PARAMETERS.outlier_neighbour_count, len(rows) - 1), 1)
        _, distances = find_neighbours(context, sample, "raw", self._neighbour_count)
        self._null_distances = np.sort(_compute_rms_distances(distances, novel_counts[rows]))

    def score_rows(self, points: Array, novel_counts: Array, context: ExecutionContext) -> Array:
        """Return, for each scaled row, the fraction of reference rows with a smaller distance.

        Beyond the largest distance in the reference, the score keeps increasing towards 1.
        """
        _, neighbour_distances = self._index.find_nearest(points, self._neighbour_count, context)
        distances = _compute_rms_distances(neighbour_distances, novel_counts)
        null = self._null_distances
        ranks = (np.searchsorted(null, distances) + np.searchsorted(null, distances, "right")) / 2
        excess = np.maximum(distances - null[-1], 0)
        return np.asarray((ranks + excess / (1 + excess)) / (len(null) + 1))


def count_novel_values(sample: EncodedSample) -> Array:
    """Count, for each row, the values that are unlike any in the reference."""
    return np.asarray(sum(sample.novel.values(), np.zeros(len(sample.table.values))))


def _compute_rms_distances(distances: Array, novel_counts: Array) -> Array:
    """Return each row's root mean square distance, including that of its novel values."""
    is_finite = np.isfinite(distances)
    neighbour_counts = np.maximum(is_finite.sum(axis=1), 1)
    mean_squares = np.square(distances).sum(axis=1, where=is_finite) / neighbour_counts
    return np.asarray(np.sqrt(mean_squares + PARAMETERS.novel_value_distance**2 * novel_counts))
