"""Each row's held-out probability of its own class, and of the most probable other class."""

from typing import NamedTuple

import numpy as np

from bayesfloor._analyses.suspects.parameters import PARAMETERS
from bayesfloor._dataset import canonical
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import drop_duplicates, take_rows
from bayesfloor._model.cache import ModelCache
from bayesfloor._neighbours.search import find_neighbours
from bayesfloor._runtime.arrays import Array, split_into_blocks
from bayesfloor._runtime.context import ExecutionContext

# The learners take about 50 bytes for each row and class. Above these, neighbours vote instead.
MAX_CLASSES = 250
MAX_PROBABILITIES = 40_000_000


class LabelProbabilities(NamedTuple):
    """Arrays with one value for each row."""

    given: Array
    """The probability of the row's label."""
    top_other_class: Array
    top_other: Array
    """The probability of `top_other_class`."""


def estimate_label_probabilities(data: Dataset, cache: ModelCache) -> LabelProbabilities:
    """Return the probabilities under the table's class frequencies, whatever the given priors."""
    codes, class_count, priors = (
        data.target.strata,
        data.target.output_count,
        data.target.given_priors,
    )
    if class_count > MAX_CLASSES or class_count * data.row_count > MAX_PROBABILITIES:
        return _estimate_from_neighbours(data, cache.context)
    class_sizes = np.bincount(codes[data.distinct_rows], minlength=class_count)
    prior_correction = 1.0 if priors is None else class_sizes / priors
    probabilities = cache.predict_out_of_fold(data) * prior_correction
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    rows = np.arange(len(probabilities))
    given = probabilities[rows, codes]
    probabilities[rows, codes] = -1
    top_other_class = probabilities.argmax(axis=1)
    return LabelProbabilities(given, top_other_class, probabilities[rows, top_other_class])


def _estimate_from_neighbours(data: Dataset, context: ExecutionContext) -> LabelProbabilities:
    """Use a rank-weighted vote. A duplicate has the neighbours of its representative."""
    codes, class_count = data.target.strata.astype(np.intp), data.target.output_count
    rows = data.distinct_rows[canonical.shuffle_rows(drop_duplicates(data), context.seed)]
    # Far more neighbours than a class has rows would outvote it.
    neighbour_count = min(PARAMETERS.max_neighbour_count, max(len(rows) // class_count - 1, 1))
    neighbours, _ = find_neighbours(context, take_rows(data, rows), "scaled", neighbour_count)
    neighbour_labels = np.empty((len(codes), neighbour_count), np.intp)
    neighbour_labels[rows] = np.where(neighbours < 0, -1, codes[rows][neighbours])
    if data.dependence.representative_index is not None:
        neighbour_labels = neighbour_labels[data.dependence.representative_index]

    weights = np.arange(1, neighbour_count + 1) ** PARAMETERS.vote_rank_exponent
    given_votes = (neighbour_labels == codes[:, None]) @ weights
    other_votes, top_other_class = np.empty(len(codes)), codes.copy()
    for block in split_into_blocks(len(codes), neighbour_count**2):
        labels = neighbour_labels[block]
        totals = (labels[:, :, None] == labels[:, None]) @ weights
        totals[(labels == codes[block, None]) | (labels < 0)] = 0
        other_votes[block] = totals.max(axis=1)
        winners = labels[np.arange(len(labels)), totals.argmax(axis=1)]
        top_other_class[block] = np.where(other_votes[block] > 0, winners, codes[block])
    # Additive smoothing by one vote, divided among all classes, keeps every probability above 0.
    given, top_other = (
        (votes + 1 / class_count) / (weights.sum() + 1) for votes in (given_votes, other_votes)
    )
    return LabelProbabilities(given, top_other_class, top_other)
