"""The report on batches that were compared with a reference."""

from collections.abc import Sequence
from os import PathLike

from bayesfloor._formatting.options import Style
from bayesfloor._report.page import write_page
from bayesfloor._results.batches import BatchResults


def write_drift_report(
    path: str | PathLike[str], series: BatchResults, notes: Sequence[str], style: Style
) -> None:
    """Write the trend of `series`, and the details of its most divergent batch."""
    index = series._find_most_divergent()
    batch, batch_count = series.results[index], len(series.results)
    subject = series.names[0] if batch_count == 1 else f"{batch_count} batches"
    write_page(
        path,
        "drift.html",
        title=f"{series.reference_name} against {subject}",
        result=series,
        failed=series.failed,
        columns=batch.columns,
        notes=notes,
        style=style,
        series=series,
        batch=batch,
        batch_name=series.names[index],
        batch_differs=series._differs(batch),
        outliers=series._find_outliers(index),
        has_row_numbers=series.row_numbers is not None,
    )
