"""`Reference`: a sample that is prepared once, and then compared with any number of batches."""

from typing import Any

from bayesfloor._analyses.drift.comparison import FittedReference
from bayesfloor._encoding.roles import Names
from bayesfloor._encoding.table_encoder import TableEncoder
from bayesfloor._model.cache import SPACES
from bayesfloor._results.drift import DriftResult
from bayesfloor._runtime import checks
from bayesfloor._runtime.context import ExecutionContext


class Reference:
    """A sample to compare batches with, such as the rows that a model was trained on.

    It is encoded and indexed once, so the cost of a comparison is almost independent of its size.
    It is immutable: threads can share it, and it can be pickled for worker processes.

    Parameters
    ----------
    x : array_like or data frame of shape (n, d)
        The reference rows, which are copied.
    groups, time : column name or one value per row, optional
        Rows of one group, or close in time, are dependent. A column that is named here is also
        read from each batch. By default, both types of dependence are detected automatically;
        ``groups=None`` declares the rows independent.
    keep, drop : column names, optional
        Columns to use although they look like identifiers, and columns to leave out.
    space, max_queries, rng, n_jobs, progress, client
        As for `hp_divergence`.

    Examples
    --------
    >>> import numpy as np
    >>> import bayesfloor as bf
    >>> rng = np.random.default_rng(0)
    >>> reference = bf.Reference(rng.normal(size=(5000, 3)))
    >>> result = reference.compare(rng.normal([0, 1, 0], size=(300, 3)))
    >>> result.pvalue < 0.001, result.differing, result.changes[0].kind.value
    (True, (1,), 'median')
    """

    def __init__(
        self,
        x: Any,
        *,
        groups: Any = "auto",
        time: Any = None,
        keep: Names = (),
        drop: Names = (),
        space: str | None = None,
        max_queries: int | None = None,
        rng: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
        client: Any = None,
    ) -> None:
        context = ExecutionContext.from_options(
            n_jobs=n_jobs, progress=progress, rng=rng, max_queries=max_queries, client=client
        )
        space = space and checks.check_choice("space", space, SPACES)
        detect = checks.is_auto(groups)
        encoder, sample = TableEncoder.fit(
            x, keep=keep, drop=drop, groups=None if detect else groups, time=time
        )
        self._fitted = FittedReference(encoder, sample, space, context, detect=detect)

    def __len__(self) -> int:
        return len(self._fitted.sample.table.values)

    def __repr__(self) -> str:
        return f"Reference(rows={len(self):,}, columns={len(self._fitted.sample.table.columns):,})"

    def compare(
        self, batch: Any, *, groups: Any = None, time: Any = None, confidence_level: float = 0.95
    ) -> DriftResult:
        """Report whether a batch differs from the reference, by how much, and in which columns.

        Parameters
        ----------
        batch : array_like or data frame of shape (m, d)
            Frames are matched by column name.
        groups, time : one value per row, optional
            Those of the batch, if the reference's were given as values.
        confidence_level : float
            The level of the divergence's interval.

        Returns
        -------
        DriftResult
        """
        confidence_level = checks.check_fraction("confidence_level", confidence_level)
        sample = self._fitted.encoder.transform(batch, groups=groups, time=time)
        return self._fitted.compare(sample, confidence_level)
