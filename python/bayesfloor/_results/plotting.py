"""The colours and axis helpers that the plots share. matplotlib is imported on first use."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bayesfloor._formatting.metrics import MetricFormat
from bayesfloor._formatting.values import format_value
from bayesfloor._runtime.extras import require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# From Okabe and Ito's palette, which colour-blind readers can distinguish.
BLUE, SKY, ORANGE, GREY = "#0072B2", "#56B4E9", "#D55E00", "#777777"

# Text properties for names from the user's data, in which a dollar sign must not start mathtext.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
ROTATED_TEXT: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}

FIGURE_WIDTH = 6.4
MAX_BARS = 15
MAX_TICKS = 25
# The number of characters that fit side by side under the x axis.
MAX_AXIS_CHARACTERS = 50


def prepare_axes(
    ax: Axes | None, title: str, x_label: str = "", y_label: str = "", height: float = 4.0
) -> Axes:
    """Return `ax`, or the axes of a new figure of `height` inches, with a title and labels."""
    with require_extra("plot", "plot()"):
        import matplotlib.axes

        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=(FIGURE_WIDTH, height), layout="constrained")
    if not isinstance(ax, matplotlib.axes.Axes):
        raise TypeError(
            f"ax must be matplotlib Axes, got {type(ax).__name__}; omit it for a new figure."
        )
    ax.set_title(title, **LITERAL_TEXT)
    ax.set_xlabel(x_label, **LITERAL_TEXT)
    ax.set_ylabel(y_label, **LITERAL_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def select_ticks(count: int, max_ticks: int = MAX_TICKS) -> range:
    """Return at most `max_ticks` evenly spaced indices below `count`."""
    return range(0, count, math.ceil(count / max_ticks))


def set_x_labels(ax: Axes, ticks: range, labels: Sequence[str]) -> None:
    """Label the ticks of the x axis, rotating the labels if they do not fit side by side."""
    is_crowded = len(labels) * (max(map(len, labels)) + 1) > MAX_AXIS_CHARACTERS
    ax.set_xticks(ticks, labels, **LITERAL_TEXT, **(ROTATED_TEXT if is_crowded else {}))


def set_tick_format(axis: Axis, metric_format: MetricFormat) -> None:
    """Show the ticks of `axis` in the metric's notation."""
    if metric_format.notation == "percent":
        axis.set_major_formatter(lambda value, _: f"{format_value(100 * value)}%")
