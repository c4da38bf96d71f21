"""Columns that were left out as identifiers, but could be measurements or descriptive text."""

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import Target
from bayesfloor._dependence import text_signal
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array


def find_informative_columns(data: Dataset) -> list[Name]:
    """Return the left-out columns that are significantly associated with the target."""
    numbers, texts = data.table.numbers_left_out, data.table.texts_left_out
    return [
        *(name for name, values in numbers.items() if _is_associated(data.target, values)),
        *(name for name, values in texts.items() if text_signal.has_signal(data.target, values)),
    ]


def _is_associated(target: Target, values: Array) -> bool:
    """Run Pearson's chi-square test of the target's strata against quantile bins of `values`."""
    row_count, stratum_count = len(values), len(target.stratum_sizes)
    ranks = np.searchsorted(np.sort(values), values)
    for bin_count in PARAMETERS.bin_counts:
        keys = ranks * bin_count // row_count * stratum_count + target.strata
        observed = np.bincount(keys, minlength=bin_count * stratum_count).reshape(bin_count, -1)
        observed = observed[observed.any(axis=1)]
        expected = np.outer(observed.sum(axis=1), target.stratum_sizes / row_count)
        degrees_of_freedom = (len(observed) - 1) * (stratum_count - 1)
        threshold = degrees_of_freedom + PARAMETERS.critical_z * np.sqrt(2 * degrees_of_freedom)
        if np.sum((observed - expected) ** 2 / expected) > threshold:
            return len(observed) > 1
    return False
