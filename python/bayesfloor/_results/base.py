"""The base class of every result, and the two pair types `Interval` and `Bounds`."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from textwrap import indent
from typing import Any, ClassVar, Literal

import numpy as np

from bayesfloor._dataset.columns import Column
from bayesfloor._formatting.options import STYLES, Style
from bayesfloor._formatting.values import format_field
from bayesfloor._results.columns import describe_encoding
from bayesfloor._results.notebook import render_notebook_html
from bayesfloor._runtime import checks
from bayesfloor._runtime.arrays import Array

type TableColumns = dict[str, Sequence[Any] | Array]
type DoubtQuantity = Literal["error", "divergence"]

MAX_REPR_WIDTH = 88


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The base of every result. Subclasses use ``@dataclass(frozen=True, repr=False, eq=False)``.

    A subclass overrides `_describe_findings`, `_describe_notes` and `_build_table`, and defines
    `plot`. Fields declared with ``repr=False`` are omitted from the repr, but not from `to_dict`.
    """

    # The quantity that each doubt quotes under its alternative assumption.
    _doubt_quantity: ClassVar[DoubtQuantity] = "divergence"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain Python values that are valid in strict JSON."""
        return {field.name: _convert_to_json(getattr(self, field.name)) for field in fields(self)}

    def summary(self, style: Style = "python") -> str:
        """Return the result in sentences: the findings, and then notes on the data.

        Parameters
        ----------
        style : {"python", "shell"}
            The syntax of any option that a sentence suggests: a keyword argument such as
            ``groups=None``, or a flag of the command line such as ``--independent``.
        """
        checks.check_choice("style", style, STYLES)
        paragraphs = self._describe_answer(style), list(self._describe_notes(style))
        return "\n\n".join("\n".join(sentences) for sentences in paragraphs if sentences)

    def to_frame(self, backend: Literal["pandas", "polars", "pyarrow"] = "pandas") -> Any:
        """Return the main figures as a data frame.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}
            The library of the data frame.
        """
        import narwhals as nw

        checks.check_choice("backend", backend, ("pandas", "polars", "pyarrow"))
        table = {
            name: values.tolist()
            if isinstance(values, np.ndarray) and values.dtype == object
            else values
            for name, values in self._build_table().items()
        }
        return nw.from_dict(table, backend=backend).to_native()

    def _describe_findings(self, style: Style) -> Iterator[str]:
        """Yield the findings, the most important sentence first."""
        yield str(self)

    def _describe_doubts(self, style: Style) -> Iterable[str]:
        """Return a sentence for each doubt."""
        doubts = getattr(self, "doubts", ())
        return [doubt._describe(style, self._doubt_quantity) for doubt in doubts]

    def _describe_answer(self, style: Style) -> list[str]:
        """Return the findings, with the doubts directly after the first."""
        headline, *details = self._describe_findings(style)
        return [headline, *self._describe_doubts(style), *details]

    def _describe_notes(self, style: Style) -> Iterator[str]:
        """Yield notes on the data that the findings are based on."""
        return describe_encoding(getattr(self, "columns", ()), getattr(self, "repeats", 0))

    def _build_table(self) -> TableColumns:
        """Return the main figures by column. The default is one row of the repr's scalars."""
        table: TableColumns = {}
        for name in (field.name for field in fields(self) if field.repr):
            match getattr(self, name):
                case Interval(low, high):
                    table |= {"low": [low], "high": [high]}
                case int() | float() | str() as value:
                    table[name] = [value]
        return table

    def _get_repr_values(self) -> Mapping[str, Any]:
        """Return the fields that are already set, so that a repr starts no computation."""
        return vars(self)

    def _repr_html_(self) -> str:
        notes = list(self._describe_notes("python"))
        return render_notebook_html(self._describe_answer("python"), self._build_table(), notes)

    def __repr__(self) -> str:
        values = self._get_repr_values()
        names = [field.name for field in fields(self) if field.repr and field.name in values]
        items = [f"doubt={str(doubt)!r}" for doubt in values.get("doubts", ())]
        items += [f"{name}={format_field(values[name])}" for name in names]
        columns: Sequence[Column] = values.get("columns", ())
        if left_out := [column.name for column in columns if column.is_auto_excluded]:
            items.append(f"left_out={format_field(left_out)}")
        line = f"{type(self).__name__}({', '.join(items)})"
        if len(line) <= MAX_REPR_WIDTH:
            return line
        body = indent("".join(f"{item},\n" for item in items), "    ")
        return f"{type(self).__name__}(\n{body})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Result) or type(other) is not type(self):
            return NotImplemented
        return self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(repr(self))


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Result):
    """A confidence interval, which unpacks as a pair.

    Attributes
    ----------
    low, high : float
        Its limits.
    """

    low: float
    high: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.low, self.high))


@dataclass(frozen=True, repr=False, eq=False)
class Bounds(Result):
    """Bounds on the Bayes error, which unpack as a pair.

    Attributes
    ----------
    lower, upper : float
        The bounds.
    """

    lower: float
    upper: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.lower, self.upper))


def _convert_to_json(value: object) -> Any:
    match value:
        case Result():
            return value.to_dict()
        case Column():
            return {"name": value.name, "treatment": value.treatment}
        case np.datetime64() | np.timedelta64():
            return str(value)
        case np.ndarray() | np.generic():
            return _convert_to_json(value.tolist())
        case Enum():
            return _convert_to_json(value.value)
        case float():
            return value if math.isfinite(value) else None
        case None | bool() | int() | str():
            return value
        case Mapping():
            return {str(key): _convert_to_json(item) for key, item in value.items()}
        case list() | tuple():
            return [_convert_to_json(item) for item in value]
        case _:
            return str(value)
