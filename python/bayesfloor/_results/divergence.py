"""The Henze-Penrose divergence between two samples."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.divergence import DIVERGENCE_SCALE, format_divergence
from bayesfloor._formatting.options import Style
from bayesfloor._results.base import Interval, Result
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.plotting import BLUE, ORANGE, prepare_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class DivergenceResult(Result):
    """The result of `hp_divergence`.

    Attributes
    ----------
    estimate : float
        The divergence, from 0 (identical distributions) to 1 (no overlap).
    unclipped : float
        The estimate before clipping to [0, 1], which sampling error can take it outside.
    standard_error : float
        The estimate's standard deviation over samples of these sizes.
    interval : Interval
        At `confidence_level`. It extends further up than down, because the estimate is biased low.
    repeats : int
        The number of duplicate rows, which were not counted.
    doubts : tuple of Doubt
        Alternative assumptions about the data that change the result. The interval spans them.
    confidence_level, method
        The values of those options.
    space : str
        The space of the neighbour graph: a fixed space, or "learned".
    priors : tuple of float
        The weights of `x` and `y` in the mixture that the divergence refers to.
    ranks, weights, base_estimates : ndarray
        The neighbour ranks used (none for "mst"), their weights, and the estimate from each alone.
        The default is a regression, not a weighted sum of ranks, so its `weights` is empty.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    estimate: float
    unclipped: float = field(repr=False)
    standard_error: float
    interval: Interval
    repeats: int
    doubts: tuple[Doubt, ...] = field(repr=False)
    confidence_level: float = field(repr=False)
    method: str = field(repr=False)
    space: str = field(repr=False)
    priors: tuple[float, ...] = field(repr=False)
    ranks: NDArray[np.int64] = field(repr=False)
    weights: NDArray[np.float64] = field(repr=False)
    base_estimates: NDArray[np.float64] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the estimate beside each rank's base estimate, and return the axes."""
        x_label = "neighbour rank" if len(self.ranks) else "minimum spanning tree"
        title = f"Divergence {format_divergence(self.estimate)}"
        ax = prepare_axes(ax, title, x_label, "divergence")
        low, high = self.interval
        ax.axhspan(low, high, color=ORANGE, alpha=0.12, linewidth=0, label="confidence interval")
        if len(self.ranks):
            order = np.argsort(self.ranks)
            ranks, estimates = self.ranks[order], self.base_estimates[order]
            ax.plot(ranks, estimates, ".-", color=BLUE, linewidth=0.8, label="single-rank estimate")
        ax.axhline(self.estimate, color=ORANGE, label="estimate")
        if len(self.ranks) <= 1:
            ax.set_xticks(self.ranks)
        ax.legend(frameon=False)
        return ax

    def _describe_findings(self, style: Style) -> Iterator[str]:
        divergence = format_divergence(self.estimate, self.interval)
        yield f"The divergence is {divergence}, {DIVERGENCE_SCALE}."
