"""The test of whether two samples come from one distribution."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column, Name
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_label, format_list, format_pvalue
from bayesfloor._results.base import Result, TableColumns
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._results.plotting import GREY, LITERAL_TEXT, MAX_BARS, ORANGE, SKY, prepare_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LISTED_COLUMNS = 5


@dataclass(frozen=True, repr=False, eq=False)
class TwoSampleResult(Result):
    """The result of `two_sample_test`.

    Attributes
    ----------
    statistic : float
        The strongest of the component statistics: minus the natural logarithm of its tail
        probability divided by its weight. A larger value is stronger evidence of a difference.
    pvalue : float
        The probability of so large a statistic if both samples came from one distribution.
    least_pvalue : float
        The smallest p-value attainable with this many independent rows, groups or periods.
    evidence : str
        The strongest component: "near neighbours", "neighbourhoods", "hubs", "location", "spread",
        "one column" or "relations".
    differing : tuple
        The columns whose scores exceed `chance_score`, the most significant first.
    column_scores : ndarray
        For each of `columns`, its largest difference, in standard errors.
    chance_score : float
        The critical value: under the null hypothesis, all scores are below it in 95% of samples.
    doubts : tuple of Doubt
        Why the rows were not treated as independent, if that changed the result.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    statistic: float
    pvalue: float
    least_pvalue: float = field(repr=False)
    evidence: str
    differing: tuple[Name, ...]
    column_scores: NDArray[np.float64] = field(repr=False)
    chance_score: float = field(repr=False)
    doubts: tuple[Doubt, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the scores of the columns that differ most, and return the axes."""
        indices = np.argsort(-self.column_scores, kind="stable")[:MAX_BARS][::-1]
        ax = prepare_axes(
            ax,
            f"Two-sample test: p-value {format_pvalue(self.pvalue)}",
            "largest difference, in standard errors",
            "column",
            height=max(2.4, 1.2 + 0.25 * len(indices)),
        )
        scores, ticks = self.column_scores[indices], range(len(indices))
        colours = [ORANGE if score > self.chance_score else SKY for score in scores]
        ax.barh(ticks, scores, color=colours)
        labels = [format_label(self.columns[index].name) for index in indices]
        ax.set_yticks(ticks, labels, **LITERAL_TEXT)
        ax.axvline(self.chance_score, color=GREY, linestyle="--", label="5% critical value")
        ax.set_xlim(0, 1.05 * max(scores.max(), 1.4 * self.chance_score))
        ax.legend(loc="lower right", edgecolor="none")
        return ax

    def _describe_findings(self, style: Style) -> Iterator[str]:
        yield self._describe_decision(style, PARAMETERS.significance_level)
        if self.pvalue <= PARAMETERS.significance_level:
            yield self._describe_differing_columns()

    def _describe_decision(self, style: Style, alpha: float) -> str:
        """State whether the samples differ at the significance level `alpha`."""
        samples = "files" if style == "shell" else "samples"
        if self.pvalue <= alpha:
            decision = f"The {samples} differ"
        elif self.least_pvalue > alpha:
            decision = (
                f"The {samples} have too few independent rows, groups or periods to detect a "
                "difference"
            )
        else:
            decision = f"No difference was found between the {samples}"
        return f"{decision} (p-value {format_pvalue(self.pvalue)}; significance level {alpha:g})."

    def _describe_differing_columns(self) -> str:
        if not self.differing:
            return "No single column differs significantly: the difference is multivariate."
        return f"The columns that differ most: {format_list(self.differing, MAX_LISTED_COLUMNS)}."

    def _build_table(self) -> TableColumns:
        return {
            "column": [column.name for column in self.columns],
            "score": self.column_scores,
            "differs": self.column_scores > self.chance_score,
        }
