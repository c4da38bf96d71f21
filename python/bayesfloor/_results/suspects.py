"""The rows whose labels may be wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_count, format_percent
from bayesfloor._results.base import Interval, Result, TableColumns
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.plotting import ORANGE, SKY, prepare_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class SuspectsResult(Result):
    """The result of `suspect_labels`.

    Attributes
    ----------
    suspects : ndarray of int
        The indices of the rows to review, the most suspect first.
    estimated_wrong : int
        The estimated number of wrong labels, beyond what class overlap or noise explains.
    interval : Interval
        A 95% confidence interval for the number of wrong labels. It starts at 0 if overlap explains
        the unlikely labels. Overlap that extends everywhere is indistinguishable from label errors.
    scores : ndarray of shape (n,)
        From 0 to 1, higher being more suspect. The suspects are the rows above 0.5.
    suggested, given : ndarray of shape (n,)
        The most probable label of each suspect, or else the row's own; and the input labels.
    doubts : tuple of Doubt
        Alternative assumptions about the rows.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    suspects: NDArray[np.intp]
    estimated_wrong: int
    interval: Interval
    scores: NDArray[np.float64]
    suggested: NDArray[Any]
    given: NDArray[Any] = field(repr=False)
    doubts: tuple[Doubt, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot a histogram of the scores, and return the axes."""
        title = f"Suspect labels: {len(self.suspects):,} of {len(self.scores):,} rows"
        ax = prepare_axes(ax, title, "score", "rows")
        bins = np.linspace(0, 1, 41).tolist()
        ax.hist(np.delete(self.scores, self.suspects), bins, color=SKY, label="not suspect")
        ax.hist(self.scores[self.suspects], bins, color=ORANGE, label="suspect")
        ax.set(yscale="log", xlim=(0, 1), ylim=(0.7, 3 * len(self.scores)))
        ax.yaxis.set_major_formatter("{x:,.0f}")
        ax.yaxis.set_minor_formatter("")
        ax.legend(frameon=False, loc="upper right")
        return ax

    def _describe_findings(self, style: Style) -> Iterator[str]:
        row_count, suspect_count = len(self.scores), len(self.suspects)
        if not suspect_count:
            yield f"None of the {row_count:,} labels looks wrong."
            return
        verb = "is" if suspect_count == 1 else "are"
        yield f"Of {format_count(row_count, 'label')}, {suspect_count:,} {verb} flagged for review."
        low, high = self.interval
        if low > 0:
            yield (
                f"About {self.estimated_wrong:,} labels in all "
                f"({format_percent(self.estimated_wrong / row_count)}) are estimated to be wrong: "
                f"between {low:,} and {high:,}."
            )
        else:
            yield (
                f"Between 0 and {high:,} labels in all may be wrong: ordinary noise in the "
                "target could explain every flag."
            )
        yield "A correct label can also be improbable, so inspect each row before relabelling it."

    def _build_table(self) -> TableColumns:
        rows = self.suspects
        return {
            "row": rows,
            "given": self.given[rows],
            "suggested": self.suggested[rows],
            "score": self.scores[rows],
        }
