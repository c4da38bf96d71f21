"""The detectors of dependent rows, in the order in which their candidates are considered."""

from collections.abc import Iterator

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure
from bayesfloor._dependence.identifier import detect_identifiers
from bayesfloor._dependence.interpolated import detect_interpolation
from bayesfloor._dependence.near_duplicates import detect_near_duplicates
from bayesfloor._dependence.neighbourhood import sample_neighbourhoods
from bayesfloor._dependence.order import detect_serial_dependence
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._runtime.context import ExecutionContext


def detect_from_layout(data: Dataset) -> Iterator[DependenceStructure]:
    """Yield the groups or time blocks that a column, or the row order, indicates."""
    yield from detect_identifiers(data)
    yield from detect_serial_dependence(data)


def detect_from_neighbours(
    data: Dataset, context: ExecutionContext
) -> Iterator[DependenceStructure]:
    """Yield the structures of rows derived from other rows, which needs a neighbour search."""
    if data.row_count < PARAMETERS.min_row_count:
        return
    sample = sample_neighbourhoods(data, context)
    if not len(sample.rows):
        return
    yield from detect_interpolation(data, sample, context)
    for structure in detect_near_duplicates(data, sample, context):
        assert structure.groups is not None
        if np.bincount(structure.groups).max() <= PARAMETERS.max_group_fraction * data.row_count:
            yield structure
