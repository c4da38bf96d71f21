"""Several batches' comparisons with one reference, as one result with a check and a report."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING

from bayesfloor._formatting.options import STYLES, Style
from bayesfloor._results.batches import BatchResults
from bayesfloor._results.drift import DriftResult
from bayesfloor._results.parameters import PARAMETERS
from bayesfloor._runtime import checks
from bayesfloor._runtime.extras import require_extra

if TYPE_CHECKING:
    from bayesfloor._api.reference import Reference


class DriftSeries(BatchResults):
    """One or more batches' results against one reference, as ``bayesfloor compare`` reports them.

    It checks each batch against `alpha` and `max_divergence`, and tests for a trend. Like any
    result, it has `summary`, `to_frame`, `to_dict` and `plot`.

    Parameters
    ----------
    reference : Reference
        The reference that the batches were compared with. Only its number of rows is stored.
    results : iterable of DriftResult
        The result of `Reference.compare` for each batch, in order.
    names : sequence of str, optional
        Each batch's name. The default is "batch 1", "batch 2" and so on.
    reference_name : str
        The reference's name.
    alpha : float
        The significance level: a batch differs if its p-value is at most this.
    max_divergence : float, optional
        If given, a batch that differs fails only if its divergence is above this.
    row_numbers : sequence of sequences of int, optional
        For each batch, each row's number in its file. By default, rows are identified by index.

    Attributes
    ----------
    failed : bool
        Whether any batch fails.
    trend : {"rising", "falling", "none"}
        The direction of the divergence over the batches, if its slope is significant.

    Examples
    --------
    >>> import numpy as np
    >>> import bayesfloor as bf
    >>> rng = np.random.default_rng(0)
    >>> reference = bf.Reference(rng.normal(size=(1000, 2)))
    >>> weeks = [rng.normal(shift, size=(300, 2)) for shift in (0, 0.5, 1)]
    >>> series = bf.DriftSeries(reference, map(reference.compare, weeks), max_divergence=0.2)
    >>> series.trend, series.failed
    ('rising', True)
    """

    def __init__(
        self,
        reference: Reference,
        results: Iterable[DriftResult],
        *,
        names: Sequence[str] | None = None,
        reference_name: str = "the reference",
        alpha: float = PARAMETERS.significance_level,
        max_divergence: float | None = None,
        row_numbers: Sequence[Sequence[int]] | None = None,
    ) -> None:
        alpha = checks.check_fraction("alpha", alpha, inclusive=True)
        if max_divergence is not None:
            max_divergence = checks.check_fraction("max_divergence", max_divergence, inclusive=True)
        results = _check_results(results)
        if names is None:
            names = [f"batch {index + 1}" for index in range(len(results))]
        elif isinstance(names, str) or len(names) != len(results):
            raise ValueError(f"names must have one name for each of the {len(results):,} results.")
        row_counts = [len(result.row_scores) for result in results]
        if row_numbers is not None and list(map(len, row_numbers)) != row_counts:
            raise ValueError("row_numbers must have one number for each row of each batch.")
        super().__init__(
            results=results,
            names=tuple(map(str, names)),
            reference_name=reference_name,
            reference_row_count=len(reference),
            alpha=alpha,
            max_divergence=max_divergence,
            row_numbers=None if row_numbers is None else tuple(map(tuple, row_numbers)),
        )

    def report(
        self, path: str | PathLike[str], *, notes: Sequence[str] = (), style: Style = "python"
    ) -> None:
        """Write the trend and the most divergent batch to one HTML file. It needs the `plot` extra.

        Parameters
        ----------
        path : str or path
            The file to write, which opens offline.
        notes : sequence of str
            Sentences to add to the notes on how the data was read.
        style : {"python", "shell"}
            The syntax of any option that the page suggests, as for `summary`.
        """
        checks.check_choice("style", style, STYLES)
        with require_extra("plot", "report()"):
            from bayesfloor._report.drift import write_drift_report
        write_drift_report(path, self, notes, style)


def _check_results(results: Iterable[DriftResult]) -> tuple[DriftResult, ...]:
    if not (results := tuple(results)):
        raise ValueError("results is empty; pass the result of Reference.compare for each batch.")
    for result in results:
        if not isinstance(result, DriftResult):
            raise TypeError(
                f"results must be results of Reference.compare, got {type(result).__name__}."
            )
    return results
