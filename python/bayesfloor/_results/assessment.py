"""The best possible score, together with the verdict on a target and the headroom of a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bayesfloor._formatting.options import Style
from bayesfloor._results.base import Result, TableColumns
from bayesfloor._results.bayes_error import BayesErrorResult
from bayesfloor._results.ceiling import CeilingResult, TargetVerdict
from bayesfloor._results.headroom import HeadroomResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class AssessmentResult(Result):
    """The result of `Study.assess`, which ``bayesfloor estimate`` prints and a report starts with.

    Attributes
    ----------
    result : BayesErrorResult or CeilingResult
        The Bayes error, for classes with no metric or metric option; otherwise the ceiling.
    target : float or None
        The target score, if one was given.
    headroom : HeadroomResult or None
        The gap between the given predictions and the ceiling, if there were predictions.
    """

    result: BayesErrorResult | CeilingResult
    target: float | None
    headroom: HeadroomResult | None

    @property
    def ceiling(self) -> CeilingResult:
        """`result` as a score: a Bayes error becomes the ceiling on accuracy."""
        result = self.result
        return result if isinstance(result, CeilingResult) else result._convert_to_ceiling()

    @property
    def verdict(self) -> TargetVerdict | None:
        """The verdict on `target`: "reachable", "out of reach", "cannot tell", or None."""
        return None if self.target is None else self.result.verdict(self.target)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields of `result`, with any ``target``, ``verdict`` and ``headroom``."""
        values = self.result.to_dict()
        if self.target is not None:
            values |= {"target": self.target, "verdict": self.verdict}
        if self.headroom is not None:
            values["headroom"] = self.headroom.to_dict()
        return values

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the interval of the best possible score with any target, and return the axes."""
        ceiling = self.ceiling
        if self.target is None and ceiling.ranking is not None:
            ceiling = ceiling.ranking
        return ceiling._plot_interval(ax, self.target)

    def _describe_findings(self, style: Style) -> Iterator[str]:
        if self.target is not None:
            yield self.ceiling._describe_verdict(self.target)
        if self.headroom is not None:
            yield from self.headroom._describe_findings(style)
        yield from self.result._describe_findings(style)

    def _describe_doubts(self, style: Style) -> Iterable[str]:
        return self.result._describe_doubts(style)

    def _describe_notes(self, style: Style) -> Iterator[str]:
        return self.result._describe_notes(style)

    def _build_table(self) -> TableColumns:
        table = self.ceiling._build_table()
        if self.target is not None:
            table |= {"target": [self.target], "verdict": [self.verdict]}
        if self.headroom is not None:
            table |= {"score": [self.headroom.score], "headroom": [self.headroom.estimate]}
        return table
