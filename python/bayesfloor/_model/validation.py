"""Datasets that encode without error, but to which no model can be fitted."""

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import ClassificationTarget, RegressionTarget, Target
from bayesfloor._formatting.values import format_list

# The variance of a squared error holds fourth powers of the target, which must fit in a float.
MAX_TARGET_MAGNITUDE = 1e60


def require_classes(target: Target, analysis: str) -> ClassificationTarget:
    """Return `target`, or raise if it is numeric."""
    if isinstance(target, RegressionTarget):
        raise ValueError(
            f"{analysis} needs classes, but the labels are numeric, with "
            f"{len(np.unique(target.values)):,} different values; for a numeric target use "
            "ceiling(X, labels, metric='r2'), or if they are classes pass target='classes'."
        )
    return target


def check_target_scale(target: Target) -> None:
    """Reject a numeric target whose moments would overflow or underflow."""
    if isinstance(target, ClassificationTarget):
        return
    magnitude = float(np.abs(target.values).max())
    if not 1 / MAX_TARGET_MAGNITUDE <= magnitude <= MAX_TARGET_MAGNITUDE:
        raise ValueError(
            f"labels reach {magnitude:.3g}, but a numeric target's magnitude must lie between "
            f"{1 / MAX_TARGET_MAGNITUDE:g} and {MAX_TARGET_MAGNITUDE:g}; change its unit."
        )


def check_classes_span_groups(data: Dataset) -> None:
    """Reject groups under which most rows have no training row of their own class."""
    target, groups = data.target, data.dependence.groups
    if groups is None or isinstance(target, RegressionTarget):
        return
    example_group = np.empty(len(target.classes), groups.dtype)
    example_group[target.codes] = groups
    is_confined = np.bincount(target.codes, groups != example_group[target.codes]) == 0
    if 2 * target.counts[is_confined].sum() > data.row_count:
        names = [target.classes[code] for code in np.flatnonzero(is_confined)]
        raise ValueError(
            f"groups puts all the rows of {format_list(names)} in one group each, so nothing can "
            "be learned of them from other groups; pass finer groups, or none."
        )
