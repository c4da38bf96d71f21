"""How one column differs between a reference and a batch: `Change` and `Histogram`."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._formatting.values import format_label, format_percent, format_repr, format_value
from bayesfloor._results.base import Result
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._results.plotting import LITERAL_TEXT, ORANGE, SKY, prepare_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ChangeKind(StrEnum):
    """The statistic that a `Change` reports. `Change` describes each member."""

    GAPS = auto()
    NEW_CATEGORY = auto()
    SHARE = auto()
    MEDIAN = auto()
    SPREAD = auto()
    ABOVE = auto()
    BELOW = auto()
    UNSEEN = auto()
    RELATION = auto()
    CONTENT = auto()


# The kinds that report the proportion of one fixed set of values in both samples.
_PROPORTION_KINDS = frozenset(
    {ChangeKind.GAPS, ChangeKind.NEW_CATEGORY, ChangeKind.SHARE, ChangeKind.ABOVE, ChangeKind.BELOW}
)
_SUBJECT_TEMPLATES = {
    ChangeKind.GAPS: "missing values",
    ChangeKind.UNSEEN: "values that the reference does not otherwise have",
    ChangeKind.SHARE: "the value {}",
    ChangeKind.ABOVE: "values above {}",
    ChangeKind.BELOW: "values below {}",
}


@dataclass(frozen=True, repr=False, eq=False)
class Change(Result):
    """One difference between the reference and a batch. ``str(change)`` is a sentence.

    Attributes
    ----------
    column : str or int
        The column that changed.
    kind : ChangeKind
        The statistic that changed:

        - "gaps": the fraction of missing values.
        - "new_category": the fraction of rows in the category `value`, which the reference lacks.
        - "share": the fraction of rows that equal the category or number `value`.
        - "median": the median.
        - "spread": the 10th and 90th percentiles.
        - "above", "below": the fraction of rows above, or below, `value`.
        - "unseen": the fraction of numbers that no other row of the reference has.
        - "relation": the rank correlation with the column named by `value`.
        - "content": none, for text and vectors, or if no single statistic explains the change.
    before, after
        That statistic in the reference and in the batch.
    value
        The category, threshold or column that `kind` refers to, or None.
    """

    column: Name
    kind: ChangeKind
    before: Any = None
    after: Any = None
    value: Any = None

    def __str__(self) -> str:
        column, before, after = f"Column {format_repr(self.column)}", self.before, self.after
        match self.kind:
            case ChangeKind.CONTENT:
                return f"{column}: the distribution of its values changed."
            case ChangeKind.MEDIAN:
                return f"{column}: the median went from {_format_transition(before, after)}."
            case ChangeKind.SPREAD:
                old, new = (" to ".join(map(format_value, limits)) for limits in (before, after))
                return f"{column}: the middle 80% ran from {old}, and now runs from {new}."
            case ChangeKind.RELATION:
                sentence = f"{column}: its association with {format_repr(self.value)} changed"
                if round(before, 2) != round(after, 2):
                    sentence += f"; their rank correlation went from {before:.2f} to {after:.2f}"
                return f"{sentence}."
            case ChangeKind.NEW_CATEGORY:
                category = format_repr(self.value)
                return f"{column}: {category} is new, in {format_percent(after)} of rows."
        value = format_repr(self.value) if isinstance(self.value, str) else format_value(self.value)
        return (
            f"{column}: {_SUBJECT_TEMPLATES[self.kind].format(value)} went from "
            f"{format_percent(before)} to {format_percent(after)} of rows."
        )

    def _compute_min_divergence(self) -> float:
        """Return the divergence of a changed proportion: a lower bound on that of whole rows."""
        if self.kind not in _PROPORTION_KINDS:
            return 0.0
        total = self.before + self.after
        return float((self.after - self.before) ** 2 / max(total * (2 - total), 1e-12))


@dataclass(frozen=True, repr=False, eq=False)
class Histogram(Result):
    """The distribution of a column in the reference and in a batch.

    Attributes
    ----------
    column : str or int
        The column.
    bins : tuple
        Each is a category, a number, a pair of limits, or None for missing values.
    before, after : tuple of float
        The fraction of the reference's rows, and of the batch's, in each bin.
    """

    column: Name
    bins: tuple[Any, ...]
    before: tuple[float, ...]
    after: tuple[float, ...]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the two distributions side by side, and return the axes."""
        ax = prepare_axes(ax, format_label(self.column), "fraction of rows")
        ticks = np.arange(len(self.bins))
        ax.barh(ticks - 0.2, self.before, 0.4, color=SKY, label="reference")
        ax.barh(ticks + 0.2, self.after, 0.4, color=ORANGE, label="batch")
        ax.set_yticks(ticks, [_format_bin(value) for value in self.bins], **LITERAL_TEXT)
        ax.invert_yaxis()
        ax.set_xlim(0, 1.45 * max(*self.before, *self.after))
        ax.xaxis.set_major_formatter("{x:.0%}")
        ax.legend(frameon=False, loc="upper right")
        return ax

    def _has_disjoint_ranges(self) -> bool:
        """Return whether the two ranges at most touch, as consecutive periods do on one day."""
        is_range = np.array([isinstance(limits, tuple) for limits in self.bins], bool)
        fractions = np.array([self.before, self.after])[:, is_range]
        if is_range.sum() <= 2 or not fractions.any(axis=1).all():
            return False
        lower, upper = sorted(np.flatnonzero(sample).tolist() for sample in fractions)
        # The only common bin may be the last of one sample and the first of the other.
        return bool(
            lower[0] < upper[0] >= lower[-1]
            and lower[-1] < upper[-1]
            and fractions.min(axis=0).max() < PARAMETERS.max_boundary_fraction
        )


def _format_transition(before: object, after: object) -> str:
    """Format two values with enough digits to distinguish them."""
    pairs = [(format_value(before, digits), format_value(after, digits)) for digits in range(4, 17)]
    return " to ".join(next(((old, new) for old, new in pairs if old != new), pairs[0]))


def _format_bin(value: object) -> str:
    if isinstance(value, tuple):
        return " to ".join(map(format_label, value))
    return "(missing)" if value is None else format_label(value)
