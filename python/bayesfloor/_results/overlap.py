"""The overlap of each pair of classes."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.divergence import DIVERGENCE_SCALE, format_divergence
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_label, format_percent
from bayesfloor._results.base import Result, TableColumns
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._results.plotting import LITERAL_TEXT, prepare_axes, select_ticks, set_x_labels
from bayesfloor._runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ANNOTATED_CLASSES = 10


@dataclass(frozen=True, repr=False, eq=False)
class OverlapResult(Result):
    """The result of `class_overlap`.

    Each array is symmetric, with a row for each class. The diagonal compares a class with itself:
    a divergence of 0 and an error of 0.5.

    Attributes
    ----------
    classes : tuple
        The labels, in the order of the arrays' rows.
    closest : tuple
        The two classes with the lowest divergence plus two standard errors, so that a class with
        few rows is not chosen by chance.
    divergence, standard_error : ndarray of shape (m, m)
        The divergence between the rows of the two classes, as `hp_divergence` defines it.
    estimate, lower, upper : ndarray of shape (m, m)
        The Bayes error of those two classes alone, at their relative priors, and its bounds.
    doubts : tuple of Doubt
        Alternative assumptions about the data that change the result.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    """

    classes: tuple[Hashable, ...]
    closest: tuple[Hashable, Hashable]
    divergence: NDArray[np.float64]
    standard_error: NDArray[np.float64] = field(repr=False)
    estimate: NDArray[np.float64] = field(repr=False)
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    doubts: tuple[Doubt, ...] = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot a heat map of the divergences, darkest for the most overlap, and return the axes."""
        ax = prepare_axes(ax, "Class overlap", height=5.2)
        class_count = len(self.classes)
        values = np.ma.masked_array(self.divergence, np.eye(class_count, dtype=bool))
        # Well separated classes all lie near 1, and would be indistinguishable on the full scale.
        minimum = min(math.floor(float(values.min()) * 10) / 10, 0.9)
        image = ax.imshow(values, cmap="Blues_r", vmin=minimum, vmax=1, interpolation="nearest")
        ax.figure.colorbar(image, ax=ax, label="divergence (1: no overlap)", shrink=0.85)
        ax.set_facecolor("#DDDDDD")
        ax.spines[:].set_visible(False)
        ticks = select_ticks(class_count)
        labels = [format_label(self.classes[tick]) for tick in ticks]
        set_x_labels(ax, ticks, labels)
        ax.set_yticks(ticks, labels, **LITERAL_TEXT)
        if class_count <= MAX_ANNOTATED_CLASSES:
            for row, column in np.argwhere(~values.mask).tolist():
                value = values[row, column]
                colour = "white" if value < (minimum + 1) / 2 else "black"
                ax.text(column, row, f"{value:.2f}", color=colour, size=8, ha="center", va="center")
        return ax

    def _describe_findings(self, style: Style) -> Iterator[str]:
        first, second = self.closest
        pair = self.classes.index(first), self.classes.index(second)
        names = f"{first!r} and {second!r}"
        subject = f"classes {names}" if len(self.classes) == 2 else f"closest classes, {names},"
        divergence = format_divergence(self.divergence[pair])
        yield f"The {subject} have a divergence of {divergence}, {DIVERGENCE_SCALE}."
        yield f"A model separates them with an accuracy of {format_percent(1 - self.upper[pair])}."

    def _build_table(self) -> TableColumns:
        first, second = rank_class_pairs(self.divergence, self.standard_error)
        names = "divergence", "standard_error", "estimate", "lower", "upper"
        return {
            "first": [self.classes[index] for index in first],
            "second": [self.classes[index] for index in second],
            **{name: getattr(self, name)[first, second] for name in names},
        }


def rank_class_pairs(divergence: Array, standard_error: Array) -> tuple[Array, Array]:
    """Return the class indices of each pair, by increasing upper confidence limit of divergence."""
    first, second = np.triu_indices(len(divergence), 1)
    upper_limits = divergence + PARAMETERS.closest_pair_z_score * standard_error
    order = np.argsort(upper_limits[first, second], kind="stable")
    return first[order], second[order]
