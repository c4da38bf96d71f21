"""The comparison of one batch with a reference."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import InitVar, dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayesfloor._dataset.columns import Column, Name
from bayesfloor._formatting.divergence import DIVERGENCE_SCALE, format_divergence
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_count
from bayesfloor._results.base import Interval, Result, TableColumns
from bayesfloor._results.changes import Change, Histogram
from bayesfloor._results.columns import describe_encoding
from bayesfloor._results.divergence import DivergenceResult
from bayesfloor._results.doubts import Doubt
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._results.two_sample import TwoSampleResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LISTED_CHANGES = 8
# The smallest nonzero divergence that `format_divergence` can show.
MIN_DISPLAYED_DIVERGENCE = 0.001


@dataclass(frozen=True, repr=False, eq=False)
class DriftResult(Result):
    """The result of `Reference.compare`.

    Estimating the divergence may fit learners, and take several times as long as all the rest. So
    it is deferred until `divergence`, `interval`, `doubts` or `measurement` is first read, which
    `print`, `summary`, `to_dict` and pickling also do. The repr shows it only once it has been
    estimated. If the reference's Dask client has closed by then, it is estimated locally, with the
    same result.

    Attributes
    ----------
    pvalue : float
        The probability of so large a difference if the batch had the reference's distribution.
    divergence : float
        The size of the difference, from 0 (identical distributions) to 1 (no overlap). The two
        samples have equal weight, whatever their sizes.
    interval : Interval
        A confidence interval for `divergence`.
    differing : tuple
        The columns that differ at a family-wise level of 5%, the most significant first.
    changes : tuple of Change
        What changed in them.
    shared_rows, near_copies : int
        The numbers of the batch's rows that are duplicates, and near-duplicates, of a reference
        row, in excess of the numbers expected by chance.
    row_scores : ndarray
        An outlier score for each row of the batch: the fraction of reference rows that are less
        outlying.
    histograms : tuple of Histogram
        The first of the `differing` columns of numbers, times or categories, before and after.
    doubts : tuple of Doubt
        Why the rows were not treated as independent, if that changed the result.
    columns : tuple of Column
        How each column was encoded, or why it was left out.
    test, measurement : TwoSampleResult, DivergenceResult
        The full results behind `pvalue` and `divergence`.
    """

    pvalue: float
    divergence: float = field(init=False)
    interval: Interval = field(init=False)
    differing: tuple[Name, ...]
    changes: tuple[Change, ...] = field(repr=False)
    shared_rows: int
    near_copies: int
    row_scores: NDArray[np.float64] = field(repr=False)
    histograms: tuple[Histogram, ...] = field(repr=False)
    doubts: tuple[Doubt, ...] = field(init=False, repr=False)
    columns: tuple[Column, ...] = field(repr=False)
    test: TwoSampleResult = field(repr=False)
    measurement: DivergenceResult = field(init=False, repr=False)
    measure: InitVar[Callable[[], DivergenceResult]]

    def __post_init__(self, measure: Callable[[], DivergenceResult]) -> None:
        vars(self)["_measure"] = measure

    if not TYPE_CHECKING:  # a type checker would accept any misspelt attribute

        def __getattr__(self, name):
            if name not in ("divergence", "interval", "doubts", "measurement"):
                raise AttributeError(f"'DriftResult' object has no attribute {name!r}")
            if measure := vars(self).get("_measure"):
                vars(self).update(self._compute_deferred_fields(measure()), _measure=None)
            return vars(self)[name]

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __str__(self) -> str:
        _ = self.measurement  # unlike a debugger's repr, printing asks for the whole result
        return repr(self)

    def __hash__(self) -> int:
        # The base class hashes the repr, which changes once the divergence is estimated.
        return hash(self.test)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the scores of the columns that differ most, and return the axes."""
        return self.test.plot(ax)

    def _compute_deferred_fields(self, measurement: DivergenceResult) -> dict[str, object]:
        # The learners cannot fit a few anomalous rows, but their proportion bounds the divergence.
        changes = self.changes if self.pvalue <= PARAMETERS.change_significance_level else ()
        lower_bounds = [change._compute_min_divergence() for change in changes]
        divergence, (low, high) = max([measurement.estimate, *lower_bounds]), measurement.interval
        return {
            "divergence": divergence,
            "interval": Interval(low, max(high, divergence)),
            "doubts": measurement.doubts or self.test.doubts,
            "measurement": measurement,
        }

    def _get_repr_values(self) -> Mapping[str, Any]:
        return {"doubts": self.test.doubts} | vars(self)

    def _describe_findings(
        self,
        style: Style,
        alpha: float = PARAMETERS.significance_level,
        max_divergence: float | None = None,
    ) -> Iterator[str]:
        yield self.test._describe_decision(style, alpha)
        size = f"divergence is {self._format_divergence(alpha)}, {DIVERGENCE_SCALE}."
        if self._is_below_resolution(alpha):
            yield f"The difference is significant but too small to measure: their {size}"
        else:
            yield f"Their {size}"
        if self.pvalue <= alpha:
            if max_divergence is not None:
                side = "above" if self.divergence > max_divergence else "within"
                yield f"That is {side} the limit of {max_divergence:g}."
            yield self.test._describe_differing_columns()
            yield from self._describe_changes()
        yield from self._describe_duplicates()

    def _is_below_resolution(self, alpha: float) -> bool:
        """Return whether a significant difference would be shown as a divergence of zero."""
        return self.pvalue <= alpha and self.divergence < MIN_DISPLAYED_DIVERGENCE / 2

    def _format_divergence(self, alpha: float) -> str:
        if self._is_below_resolution(alpha):
            return f"at most {format_divergence(max(self.interval.high, MIN_DISPLAYED_DIVERGENCE))}"
        return format_divergence(self.divergence, self.interval)

    def _describe_changes(self) -> Iterator[str]:
        return map(str, self.changes[:MAX_LISTED_CHANGES])

    def _describe_duplicates(self) -> Iterator[str]:
        """Yield a sentence if the batch was derived from the reference's rows."""
        counts = {"duplicates": self.shared_rows, "near-duplicates": self.near_copies}
        if clauses := [f"{count:,} are {kind}" for kind, count in counts.items() if count]:
            yield (
                f"Of the batch's {format_count(len(self.row_scores), 'row')}, "
                f"{' and '.join(clauses)} of reference rows, beyond those expected by chance. It "
                "is not an independent sample."
            )

    def _describe_notes(self, style: Style) -> Iterator[str]:
        return describe_encoding(self.columns, self.measurement.repeats)

    def _build_table(self) -> TableColumns:
        return {
            "column": [str(change.column) for change in self.changes],
            "kind": [change.kind.value for change in self.changes],
            "change": [str(change) for change in self.changes],
        }
