"""A result's sentences and table as the HTML output of a notebook cell."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from bayesfloor._formatting.values import format_value
from bayesfloor._runtime.arrays import Array

MAX_TABLE_ROWS = 10


def render_notebook_html(
    answer: Sequence[str], table: Mapping[str, Sequence[Any] | Array], notes: Sequence[str]
) -> str:
    """Return the answer, the first rows of the table and the notes, in the notebook's styles."""
    headline, *details = answer
    rows = zip(*(values[:MAX_TABLE_ROWS] for values in table.values()), strict=True)
    body = "".join(f"<tr>{_render_elements('td', row)}</tr>" for row in rows)
    if (row_count := len(next(iter(table.values()), ()))) > MAX_TABLE_ROWS:
        notes = [f"to_frame() has all {row_count:,} rows.", *notes]
    return (
        f"<div><p>{_render_elements('strong', [headline])}</p>{_render_elements('p', details)}"
        f"<table><tr>{_render_elements('th', table)}</tr>{body}</table>"
        f"{''.join(_render_elements('small', [note]) + '<br>' for note in notes)}</div>"
    )


def _render_elements(tag: str, values: Iterable[object]) -> str:
    texts = (escape(format_value(value, grouped=False)) for value in values)
    # Notebooks typeset the text between two dollar signs in one element as mathematics.
    return "".join(f"<{tag}>{text.replace('$', '<span>$</span>')}</{tag}>" for text in texts)
