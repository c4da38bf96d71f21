"""The comparisons of a sequence of batches with one reference, and the check on each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from bayesfloor._formatting.options import STYLES, Style, format_option
from bayesfloor._formatting.values import format_label, format_list, format_pvalue
from bayesfloor._results.base import Result, TableColumns
from bayesfloor._results.columns import format_feature_count
from bayesfloor._results.drift import DriftResult
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._results.plotting import (
    BLUE,
    GREY,
    LITERAL_TEXT,
    ROTATED_TEXT,
    SKY,
    prepare_axes,
    select_ticks,
)
from bayesfloor._runtime import checks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LISTED_COLUMNS = 3
MAX_LISTED_OUTLIERS = 10
MAX_BATCH_TICKS = 20


@dataclass(frozen=True, repr=False, eq=False)
class BatchResults(Result):
    """The fields, text, table and plot of `DriftSeries`, which documents them."""

    results: tuple[DriftResult, ...] = field(repr=False)
    names: tuple[str, ...]
    reference_name: str
    reference_row_count: int = field(repr=False)
    alpha: float
    max_divergence: float | None
    row_numbers: tuple[Sequence[int], ...] | None = field(repr=False)

    @property
    def failed(self) -> bool:
        """Whether any batch differs, and by more than `max_divergence` if that is given."""
        return any(map(self._fails, self.results))

    @property
    def trend(self) -> Literal["rising", "falling", "none"]:
        """The direction of the divergence's slope over the batches, if it is significant."""
        if not any(map(self._differs, self.results)):
            return "none"
        centred_indices = np.arange(len(self.results)) - (len(self.results) - 1) / 2
        slope = centred_indices @ [result.divergence for result in self.results]
        standard_errors = [result.measurement.standard_error for result in self.results]
        slope_error = np.linalg.norm(centred_indices * standard_errors)
        if abs(slope) <= PARAMETERS.trend_z_score * slope_error:
            return "none"
        return "rising" if slope > 0 else "falling"

    def list_warnings(self, style: Style = "python") -> list[str]:
        """Return a sentence for each column whose range alone separates the two samples.

        They are about the most divergent batch. `summary` includes them, and `to_dict` does not.

        Parameters
        ----------
        style : {"python", "shell"}
            The syntax of the option that each sentence suggests.
        """
        checks.check_choice("style", style, STYLES)
        return [
            f"The ranges of column {histogram.column!r} do not overlap, which alone separates the "
            "batch from the reference. If that is expected, as for the dates of two periods, pass "
            f"{format_option('drop', histogram.column, style)}."
            for histogram in self.results[self._find_most_divergent()].histograms
            if histogram._has_disjoint_ranges()
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return what ``bayesfloor compare --json`` prints.

        One batch gives its fields and its check. Several give ``differ``, ``failed``, ``trend`` and
        a list of ``batches``, each with its name as ``file``.
        """
        if len(self.results) == 1:
            return self._convert_batch_to_dict(0)
        return {
            "differ": any(map(self._differs, self.results)),
            "failed": self.failed,
            "trend": self.trend,
            "batches": [
                {"file": name} | self._convert_batch_to_dict(index)
                for index, name in enumerate(self.names)
            ],
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot each batch's divergence in order, and return the axes."""
        ax = prepare_axes(ax, f"Divergence from {format_label(self.reference_name)}")
        ax.set_ylabel("divergence")
        indices = range(len(self.results))
        lows, highs = zip(*(result.interval for result in self.results), strict=True)
        ax.fill_between(indices, lows, highs, color=SKY, alpha=0.35, linewidth=0, label="interval")
        divergences = [result.divergence for result in self.results]
        ax.plot(indices, divergences, "o-", color=BLUE, label="estimate", clip_on=False)
        if self.max_divergence is not None:
            ax.axhline(self.max_divergence, color=GREY, linestyle="--", label="limit")
        ticks = select_ticks(len(indices), MAX_BATCH_TICKS)
        labels = [format_label(self.names[tick]) for tick in ticks]
        ax.set_xticks(ticks, labels, **ROTATED_TEXT, **LITERAL_TEXT)
        ax.set_ylim(0, 1.25 * max(*highs, self.max_divergence or 0.01))
        ax.legend(frameon=False, loc="upper left", ncols=3)
        return ax

    def _differs(self, result: DriftResult) -> bool:
        return result.pvalue <= self.alpha

    def _fails(self, result: DriftResult) -> bool:
        limit = self.max_divergence
        return self._differs(result) and (limit is None or result.divergence > limit)

    def _find_most_divergent(self) -> int:
        """Return the index of the most divergent batch, preferring those that differ."""
        keys = [(self._differs(result), result.divergence) for result in self.results]
        return keys.index(max(keys))

    def _find_outliers(self, index: int) -> list[tuple[int, float]]:
        """Return the number and the score of the most outlying rows of the batch at `index`."""
        scores = self.results[index].row_scores
        numbers = range(len(scores)) if self.row_numbers is None else self.row_numbers[index]
        rows = np.argsort(-scores, kind="stable")[:MAX_LISTED_OUTLIERS]
        return [(int(numbers[row]), float(scores[row])) for row in rows]

    def _convert_batch_to_dict(self, index: int) -> dict[str, Any]:
        """Return the fields of a batch's test, measurement and result, followed by its check."""
        result = self.results[index]
        values = result.to_dict()
        del values["row_scores"]
        check = {
            "estimate": values["divergence"],
            "alpha": self.alpha,
            "differ": self._differs(result),
            "max_divergence": self.max_divergence,
            "failed": self._fails(result),
            "responsible": values["differing"] if self._differs(result) else [],
            "oddest_rows": [number for number, _ in self._find_outliers(index)],
        }
        return {**values.pop("test"), **values.pop("measurement"), **values, **check}

    def _describe_findings(self, style: Style) -> Iterator[str]:
        if len(self.results) == 1:
            yield from self.results[0]._describe_findings(style, self.alpha, self.max_divergence)
            return
        yield self._describe_counts()
        trend = self.trend
        yield f"The divergence {'shows no clear trend' if trend == 'none' else f'is {trend}'}."
        for name, result in zip(self.names, self.results, strict=True):
            yield self._describe_batch(name, result)
            yield from result._describe_doubts(style)
            yield from result._describe_duplicates()
        result = self.results[index := self._find_most_divergent()]
        if self._differs(result) and result.changes:
            yield f"The changes in {self.names[index]}, the most divergent batch:"
            yield from result._describe_changes()

    def _describe_counts(self) -> str:
        differing_count = sum(map(self._differs, self.results))
        sentence = (
            f"Batches that differ from {self.reference_name}: {differing_count} of "
            f"{len(self.results)}"
        )
        if self.max_divergence is not None:
            failed_count = sum(map(self._fails, self.results))
            sentence += f", and by more than the limit of {self.max_divergence:g}: {failed_count}"
        return f"{sentence} (significance level {self.alpha:g})."

    def _describe_batch(self, name: str, result: DriftResult) -> str:
        decision = "differs" if self._differs(result) else "no difference found"
        if self._differs(result) and result.differing:
            decision += f" in {format_list(result.differing, MAX_LISTED_COLUMNS)}"
        return (
            f"{name}: {decision}; p-value {format_pvalue(result.pvalue)}, divergence "
            f"{result._format_divergence(self.alpha)}."
        )

    def _describe_doubts(self, style: Style) -> Iterable[str]:
        # With several batches, the findings give each batch's doubts under its own line.
        return self.results[0]._describe_doubts(style) if len(self.results) == 1 else ()

    def _describe_notes(self, style: Style) -> Iterator[str]:
        batch_row_count = sum(len(result.row_scores) for result in self.results)
        result = self.results[self._find_most_divergent()]
        yield (
            f"From {self.reference_row_count:,} and {batch_row_count:,} rows, and "
            f"{format_feature_count(result.columns)}."
        )
        yield from self.list_warnings(style)
        yield from result._describe_notes(style)

    def _build_table(self) -> TableColumns:
        return {
            "batch": self.names,
            "pvalue": [result.pvalue for result in self.results],
            "divergence": [result.divergence for result in self.results],
            "low": [result.interval.low for result in self.results],
            "high": [result.interval.high for result in self.results],
            "differ": [self._differs(result) for result in self.results],
            "failed": [self._fails(result) for result in self.results],
        }
