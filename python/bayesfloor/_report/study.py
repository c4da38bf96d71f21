"""The report on a labelled table. Every score in it is in the headline's metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._dataset.columns import LeftOutReason, Name
from bayesfloor._formatting.divergence import format_divergence
from bayesfloor._formatting.options import Style
from bayesfloor._formatting.values import format_value, truncate_text
from bayesfloor._report.page import write_page
from bayesfloor._results.assessment import AssessmentResult
from bayesfloor._results.bayes_error import BayesErrorResult
from bayesfloor._results.features import FeaturesResult
from bayesfloor._results.learning_curve import LearningCurveResult
from bayesfloor._results.overlap import OverlapResult
from bayesfloor._results.suspects import SuspectsResult
from bayesfloor._runtime.arrays import Array

MAX_FEATURES = 8
MAX_SUSPECTS = 20
MAX_PAIRS = 5
MAX_IDENTIFIER_COLUMNS = 2
MAX_SUSPECT_COLUMNS = 5
MAX_VALUE_LENGTH = 80
# A heat map of more classes is unreadable.
MAX_OVERLAP_CLASSES = 100

_IDENTIFYING_REASONS = LeftOutReason.IDENTIFIER, LeftOutReason.GROUPS, LeftOutReason.TIME


class SuspectRow(NamedTuple):
    """A row of the table of suspects."""

    number: str
    given: str
    suggested: str
    score: float
    values: list[str]


@dataclass(frozen=True)
class StudyReport:
    """The results that the page shows, and the tables that its template derives from them.

    Attributes
    ----------
    assessment, features, suspects, overlap, learning_curve
        The results. A section whose result is None is omitted.
    target_std : float or None
        The standard deviation of a numeric target, which converts an RMSE to R².
    suspect_values : mapping
        Each input column's values in the first `MAX_SUSPECTS` suspect rows.
    suspect_numbers : sequence or None
        The numbers of those rows in their file. Without them, rows are identified by index.
    """

    assessment: AssessmentResult
    features: FeaturesResult | None
    suspects: SuspectsResult
    overlap: OverlapResult | None
    learning_curve: LearningCurveResult
    target_std: float | None
    suspect_values: Mapping[Name, Sequence[object]]
    suspect_numbers: Sequence[object] | None

    def write(
        self, path: str | PathLike[str], title: str, notes: Sequence[str], style: Style
    ) -> None:
        """Write the page to `path`."""
        write_page(
            path,
            "study.html",
            title=title,
            result=self.assessment,
            failed=self.assessment.verdict == "out of reach",
            columns=self.assessment.result.columns,
            notes=notes,
            style=style,
            report=self,
            metric_name=self.assessment.ceiling._metric_format.name,
        )

    @property
    def has_scores(self) -> bool:
        """Whether the analyses' errors can be converted to scores in the headline's metric."""
        result = self.assessment.result
        is_error = isinstance(result, BayesErrorResult) or result.metric in (
            "accuracy",
            "r2",
            "rmse",
        )
        return is_error and result.ranking is None

    def list_closest_pairs(self, overlap: OverlapResult) -> list[tuple[Any, ...]]:
        """Return the two classes and the divergence of each of the closest pairs."""
        table = overlap._build_table()
        columns = (table[name][:MAX_PAIRS] for name in ("first", "second", "divergence"))
        return list(zip(*columns, strict=True))

    def list_selection_steps(self, selection: FeaturesResult) -> list[tuple[Name, str]]:
        """Return each selected feature with the cumulative score, or else the divergence."""
        if self.has_scores:
            format_score = self.assessment.ceiling._metric_format.format_score
            figures = map(format_score, self._convert_to_scores(selection.estimate))
        else:
            figures = map(format_divergence, selection.divergence)
        return list(zip(selection.features, figures, strict=True))

    def select_suspect_columns(self) -> list[Name]:
        """Return the columns to show for each suspect: identifiers, and then the best features."""
        columns = [column for column in self.suspects.columns if column.name in self.suspect_values]
        identifiers = [column.name for column in columns if column.left_out in _IDENTIFYING_REASONS]
        names = dict.fromkeys(
            [
                *identifiers[:MAX_IDENTIFIER_COLUMNS],
                *(self.features.features if self.features else ()),
                *(column.name for column in columns if column.used),
            ]
        )
        return [name for name in names if name in self.suspect_values][:MAX_SUSPECT_COLUMNS]

    def list_suspect_rows(self, names: Sequence[Name]) -> list[SuspectRow]:
        """Return the most suspect rows, with their values in the columns `names`."""
        rows = self.suspects.suspects[:MAX_SUSPECTS].tolist()
        numbers = rows if self.suspect_numbers is None else self.suspect_numbers
        return [
            SuspectRow(
                _format_input_value(numbers[rank]),
                _format_input_value(self.suspects.given[row]),
                _format_input_value(self.suspects.suggested[row]),
                self.suspects.scores[row],
                [_format_input_value(self.suspect_values[name][rank]) for name in names],
            )
            for rank, row in enumerate(rows)
        ]

    def _convert_to_scores(self, errors: Array) -> Array:
        """Convert error rates, or RMSEs, to the headline's metric."""
        if self.target_std is None:
            return 1 - errors
        if self.assessment.ceiling.metric == "rmse":
            return errors
        return np.asarray(1 - np.square(errors / self.target_std))


def _format_input_value(value: object) -> str:
    """Format a value of the caller's table. A missing value is blank."""
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return ""
    return truncate_text(format_value(value, 6, grouped=False), MAX_VALUE_LENGTH)
