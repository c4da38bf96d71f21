"""The test under the declared dependence structure and, if that matters, under a detected one."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from bayesfloor._analyses.two_sample.parameters import PARAMETERS
from bayesfloor._analyses.two_sample.procedure import PermutationTestResult, run_permutation_test
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure, DoubtCause
from bayesfloor._dataset.splits import assign_time_blocks
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._dependence.detection import detect_from_layout, detect_from_neighbours
from bayesfloor._dependence.resolver import mark_duplicates, resolve_dependence
from bayesfloor._encoding.identifiers import is_identifier_name
from bayesfloor._runtime.context import ExecutionContext


class TwoSampleAnalysis(NamedTuple):
    """The conservative test of two samples, with the datasets behind it."""

    test: PermutationTestResult
    """The test of `adopted`."""
    declared: Dataset
    """The rows as given, without their duplicates."""
    adopted: Dataset
    """`declared` itself, unless a detected dependence structure weakened the result."""
    has_dependence: bool
    """Whether a structure was detected, even if it was not adopted."""


def analyse_samples(
    data: Dataset, space: str | None, context: ExecutionContext, *, detect: bool
) -> TwoSampleAnalysis:
    """Test the rows as declared and, if `detect`, under the dependence that they show."""
    declared = assign_time_blocks(drop_duplicates(mark_duplicates(data, context)))
    baseline = run_permutation_test(declared, space, context)
    tests = {declared: baseline}

    def weakens_result(candidate: Dataset, _: Dataset) -> bool:
        tests[candidate] = test = run_permutation_test(candidate, space, context)
        has_larger_pvalue = test.pvalue > max(baseline.pvalue, PARAMETERS.negligible_pvalue)
        return has_larger_pvalue or set(test.differing) < set(baseline.differing)

    # Dependence causes false positives, so it matters only if the test is close to rejecting.
    may_reject = baseline.pvalue <= PARAMETERS.max_significance_level or baseline.differing
    detectors = (
        [partial(detect_sample_dependence, context=context)] if detect and may_reject else []
    )
    adopted = resolve_dependence(declared, detectors, weakens_result)[-1]
    return TwoSampleAnalysis(tests[adopted], declared, adopted, has_dependence=len(tests) > 1)


def detect_sample_dependence(
    data: Dataset, context: ExecutionContext
) -> Iterator[DependenceStructure]:
    """Yield the first detected structure of groups or time, if there is one.

    A column that gives the groups is not a feature, so drift in it would be undetected. Therefore
    only an identifier can give them, and never a feature that merely behaves like one.
    """
    if data.dependence.groups is not None:
        return
    for structure in chain(detect_from_layout(data), detect_from_neighbours(data, context)):
        name = structure.column
        is_feature = not (
            name is None or name in data.table.keys_left_out or is_identifier_name(name)
        )
        if structure.representative_index is not None or is_feature:
            continue
        if structure.cause is DoubtCause.ORDER:  # the second sample follows the first in time
            structure = DependenceStructure(
                time=np.arange(data.row_count, dtype=float), cause=DoubtCause.ORDER
            )
        yield structure
        return
