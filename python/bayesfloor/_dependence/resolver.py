"""The one procedure that resolves a dataset's dependence structure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure
from bayesfloor._dataset.splits import assign_time_blocks
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._dependence.duplicates import find_representatives
from bayesfloor._encoding.table_edits import use_column_as_groups
from bayesfloor._runtime.context import ExecutionContext

type Detector = Callable[[Dataset], Iterable[DependenceStructure]]
"""Proposes structures for a dataset. Their arrays have a value for each of its distinct rows."""


def mark_duplicates(data: Dataset, context: ExecutionContext) -> Dataset:
    """Return `data` with the duplicate rows that coincidence cannot explain marked as such."""
    return data.replace_dependence(representative_index=find_representatives(data, context))


def resolve_dependence(
    data: Dataset,
    detectors: Sequence[Detector],
    changes_answer: Callable[[Dataset, Dataset], bool],
) -> list[Dataset]:
    """Return `data`, followed by each more conservative dataset that was adopted.

    Each detector in turn examines the latest dataset. Its first proposal for which
    ``changes_answer(candidate, latest)`` holds is adopted.
    """
    datasets = [data]
    for detect in detectors:
        latest = datasets[-1]
        for structure in detect(latest):
            if changes_answer(candidate := _apply_structure(latest, structure), latest):
                datasets.append(candidate)
                break
    return datasets


def _apply_structure(data: Dataset, structure: DependenceStructure) -> Dataset:
    """Extend a structure of the distinct rows to all rows, through their representatives."""
    distinct_rows, representatives = data.distinct_rows, data.dependence.representative_index
    index = np.searchsorted(
        distinct_rows, distinct_rows if representatives is None else representatives
    )
    expanded = structure.take(index)
    data = data.replace_dependence(cause=structure.cause, column=structure.column)
    if structure.representative_index is not None:
        # The question is still about the class priors that the derived rows were added to reach.
        target, distinct_target = data.target, drop_duplicates(data).target
        assert isinstance(target, ClassificationTarget)
        assert isinstance(distinct_target, ClassificationTarget)
        data = replace(data, target=replace(target, given_priors=distinct_target.class_priors))
        representatives = distinct_rows[structure.representative_index[index]]
        return data.replace_dependence(representative_index=representatives)
    if structure.column is not None and structure.replaces_column:
        return use_column_as_groups(data, structure.column)
    if expanded.groups is not None:
        return data.replace_dependence(groups=expanded.groups.astype(np.uint32))
    data = data.replace_dependence(time=expanded.time, time_blocks=expanded.time_blocks)
    return assign_time_blocks(data)
