"""`cross_edge_counts`: the number of cross edges at each rank."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesfloor._dataset import splits
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._encoding.roles import Names
from bayesfloor._neighbours.search import sum_over_queries
from bayesfloor._runtime import _core, checks
from bayesfloor._runtime.context import ExecutionContext


def cross_edge_counts(
    X: Any,
    labels: Any,
    ranks: ArrayLike,
    *,
    groups: Any = None,
    time: Any = None,
    keep: Names = (),
    drop: Names = (),
    engine: str = "auto",
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> NDArray[np.float64]:
    """Count, for each rank k, the rows whose k-th nearest neighbour is of another class.

    The counts are exact, for Euclidean distance on the unscaled features. Where rank k falls
    among g equally distant rows, c of them of another class, the row counts c / g.

    Parameters
    ----------
    X : array_like or data frame of shape (n, d)
        One row for each observation. A 1-D array is one feature.
    labels : array_like of shape (n,), or the name of a column of `X`
        Two or more classes, of any hashable type.
    ranks : int or array_like of int
        From 1, the nearest other row, to n - 1, in any order.
    groups, time : array_like of shape (n,), or the name of a column of `X`, optional
        Each row's group, and its time. Rows of one group, or close in time, are never each other's
        neighbours, and ranks count only the remaining rows.
    keep, drop : sequence of column names, optional
        Columns to use although they look like identifiers, and columns to leave out.
    engine : {"auto", "kiddo", "line", "blocks", "products", "dense"}
        The search algorithm. All give the same counts, and "auto" selects the fastest. "kiddo"
        accepts up to 8 columns, and "line" one.
    n_jobs : int, optional
        The maximum number of threads. By default, every core that the process may use.
    progress : bool, optional
        Whether a long call shows a progress bar. By default it does on a terminal or in a notebook.
    client : distributed.Client, optional
        A Dask cluster whose workers share the search.

    Returns
    -------
    ndarray of float64
        One count for each rank.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> bf.cross_edge_counts([0, 1, 2, 10, 11, 12], list("aaabbb"), [1, 2, 3])
    array([0., 0., 6.])
    """
    context = ExecutionContext.from_options(
        n_jobs=n_jobs, progress=progress, client=client, engine=engine
    )
    data = encode_labelled(
        X, labels, is_classical=True, keep=keep, drop=drop, groups=groups, time=time
    )
    rank_array = checks.check_ranks("ranks", ranks, data.row_count)
    return sum_over_queries(
        context, _core.cross_edge_counts, splits.assign_time_blocks(data), "raw", rank_array
    )
