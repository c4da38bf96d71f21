"""`Study.report`: the collection of the results that the page shows. It needs the `plot` extra."""

from collections.abc import Sequence
from typing import Any

from bayesfloor._api.assessment import Analyses
from bayesfloor._dataset.columns import ColumnKind
from bayesfloor._encoding.factor import ColumnValues, Factor
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._metrics.registry import MetricOptions
from bayesfloor._report.study import MAX_FEATURES, MAX_OVERLAP_CLASSES, MAX_SUSPECTS, StudyReport
from bayesfloor._results.assessment import AssessmentResult


def collect_report(
    study: Analyses,
    assessment: AssessmentResult,
    raw_table: RawTable,
    row_numbers: ColumnValues | None,
    options: MetricOptions,
) -> StudyReport:
    """Run the analyses that a report shows below its `assessment`."""
    is_sparse = any(column.kind is ColumnKind.SPARSE for column in assessment.result.columns)
    features = None if is_sparse else study.select_features(max_features=MAX_FEATURES)
    suspects = study.suspect_labels()
    rows = suspects.suspects[:MAX_SUSPECTS].tolist()
    return StudyReport(
        assessment=assessment,
        features=features,
        suspects=suspects,
        overlap=study.class_overlap() if 2 < len(study.classes) <= MAX_OVERLAP_CLASSES else None,
        learning_curve=study.learning_curve(assessment.ceiling.metric, **options),
        # The RMSE of predicting the mean is the target's standard deviation.
        target_std=None if study.classes else study.ceiling("rmse").baseline,
        suspect_values={
            name: _take_values(values, rows) for name, values in raw_table.get_columns().items()
        },
        suspect_numbers=None if row_numbers is None else _take_values(row_numbers, rows),
    )


def read_row_numbers(row_numbers: Any, raw_table: RawTable) -> ColumnValues | None:
    """Return the one column that `row_numbers` names or holds, matched to the rows."""
    if row_numbers is None:
        return None
    first, *others = raw_table.read_columns(row_numbers, "row_numbers").values()
    if others:
        raise ValueError(f"row_numbers must be one column, got {1 + len(others):,}.")
    return first


def _take_values(column: ColumnValues, rows: Sequence[int]) -> list[object]:
    if isinstance(column, Factor):
        return [column.levels[column.codes[row]] for row in rows]
    return [column[row] for row in rows]
