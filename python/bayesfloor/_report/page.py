"""A self-contained HTML page: it has no script, and embeds every plot."""

import base64
import io
import threading
import warnings
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.divergence import DIVERGENCE_SCALE, format_divergence
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_percent
from bayesfloor._results.base import Result
from bayesfloor._results.plotting import FIGURE_WIDTH, MAX_BARS
from bayesfloor._runtime import _core

# matplotlib's settings and the warning filters are global, so only one thread renders at a time.
_RENDER_LOCK = threading.Lock()


def write_page(
    path: str | PathLike[str],
    template: str,
    *,
    title: str,
    result: Result,
    failed: bool,
    columns: Sequence[Column],
    notes: Sequence[str],
    style: Style,
    **sections: object,
) -> None:
    """Write `template` to `path`.

    Every page starts with the answer of `result`, highlighted if its check `failed`, and ends with
    its notes, the caller's `notes` and the `columns`. `sections` are the template's own variables.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_percent": format_percent,
        "format_divergence": format_divergence,
        "render_plot": _render_plot,
        "describe": lambda section: " ".join(section._describe_findings(style)),
    }
    html = environment.get_template(template).render(
        title=title,
        answer=result._describe_answer(style),
        failed=failed,
        notes=[*result._describe_notes(style), *([notes] if isinstance(notes, str) else notes)],
        columns=columns,
        version=_core.VERSION,
        DIVERGENCE_SCALE=DIVERGENCE_SCALE,
        MAX_BARS=MAX_BARS,
        **sections,
    )
    Path(path).write_text(html, encoding="utf-8", errors="backslashreplace")


def _render_plot(plot: Callable[[Axes], object], height: float = 3.6) -> str:
    """Return what `plot` draws on new axes of `height` inches, as the data URL of an SVG image."""
    figure = Figure((FIGURE_WIDTH, height), layout="constrained")
    image = io.BytesIO()
    with (
        _RENDER_LOCK,
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bayesfloor"}),
        warnings.catch_warnings(),
    ):
        # The browser renders the text, so glyphs that matplotlib's font lacks do not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        plot(figure.add_subplot())
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
