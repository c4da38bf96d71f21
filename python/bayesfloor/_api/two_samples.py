"""The functions of two samples: `hp_divergence` and `two_sample_test`."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from bayesfloor._analyses.divergence import compute_divergence
from bayesfloor._api.options import Options, prepare_two_samples
from bayesfloor._encoding.roles import Names
from bayesfloor._estimation.graph import Method
from bayesfloor._results.divergence import DivergenceResult
from bayesfloor._results.two_sample import TwoSampleResult
from bayesfloor._runtime import checks


def hp_divergence(
    x: Any,
    y: Any,
    *,
    method: str = "ensemble",
    k: int | None = None,
    t: ArrayLike | None = None,
    exponents: ArrayLike | None = None,
    confidence_level: float = 0.95,
    engine: str = "auto",
    **options: Unpack[Options],
) -> DivergenceResult:
    """Estimate how different two samples are, from 0 (identical) to 1 (disjoint).

    The Henze-Penrose divergence of densities f and g, mixed in proportions p and q, is
    ``1 - integral of f g / (p f + q g)``.

    Parameters
    ----------
    x, y : array_like or data frame of shapes (n, d) and (m, d)
        One row for each observation. A 1-D array is one feature.
    method : {"ensemble", "wnn", "knn", "mst"}
        The default is the most accurate, and counts duplicate rows once. The others are the
        published estimators, unmodified: weighted neighbour ranks, one rank, and the minimum
        spanning tree. Their intervals ignore their bias, which is large in high dimensions.
    k : int, optional
        The rank for "knn"; 1 by default.
    t, exponents : array_like, optional
        For "wnn": the ranks are ``floor(t * sqrt(min(n, m)))``, and the weights cancel these
        powers of `t`. By default `t` is dense up to 5, and the powers run from 1 up to d.
    confidence_level : float
        The level of the interval.
    engine : {"auto", "kiddo", "line", "blocks", "dense", "products"}
        The neighbour search algorithm. All give the same result; "auto" selects the fastest.
    **options
        As for `Study`, with `priors` the proportions p and q. The default `space` is "scaled" for
        up to eight plain numeric columns and for the published methods, and otherwise "auto".

    Returns
    -------
    DivergenceResult

    References
    ----------
    Henze and Penrose, "On the multivariate runs test", Annals of Statistics 27(1), 1999.

    Noshad and Hero, "Rate-optimal Meta Learning of Classification Error", ICASSP 2018.

    Examples
    --------
    Unit Gaussians whose means are 2 apart have a divergence of 0.55.

    >>> import numpy as np
    >>> import bayesfloor as bf
    >>> x, y = np.random.default_rng(0).normal(size=(2, 2000, 4))
    >>> result = bf.hp_divergence(x, y + 1)
    >>> result.interval.low < 0.55 < result.interval.high
    True
    """
    estimator = Method(method, k, t, exponents)
    confidence_level = checks.check_fraction("confidence_level", confidence_level)
    cache = prepare_two_samples(x, y, options, engine)
    return compute_divergence(cache, estimator, confidence_level)


def two_sample_test(
    x: Any,
    y: Any,
    *,
    groups: Any = "auto",
    time: Any = None,
    keep: Names = (),
    drop: Names = (),
    space: str | None = None,
    n_jobs: int | None = None,
    rng: Any = None,
    progress: bool | None = None,
) -> TwoSampleResult:
    """Test whether two samples come from one distribution.

    A permutation test on the neighbour graph and on the columns' ranks. It detects changes of
    location, spread, shape and dependence, and holds its level with ties, with unequal sizes and
    with very few rows. Duplicate rows count once.

    Parameters
    ----------
    x, y : array_like or data frame of shapes (n, d) and (m, d)
        The samples. A 1-D array is one feature, and frames are matched by column name.
    groups, time : column name or one value per row, optional
        Rows of one group, or close in time, are permuted together. A group may be in both samples.
        By default, both are detected automatically; ``groups=None`` declares the rows independent.
    keep, drop : column names, optional
        Columns to use although they look like identifiers, and columns to leave out.
    space : {"scaled", "raw", "cosine"}, optional
        The space in which neighbours are searched; "scaled" by default.
    n_jobs : int, optional
        The maximum number of threads. By default, every core that the process may use.
    rng : int or numpy.random.Generator, optional
        The source of the random permutations. By default, a fixed seed.
    progress : bool, optional
        Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns
    -------
    TwoSampleResult
        With `statistic` and `pvalue`. A p-value below 0.001 is extrapolated from a fitted tail,
        and is only approximate.

    See Also
    --------
    hp_divergence : The size of the difference. With many rows, a negligible one is significant.
    Reference : The test, the divergence and the changed columns, for a series of batches.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> import numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 200, 5))
    >>> bf.two_sample_test(x, y).pvalue > 0.05
    True
    >>> bf.two_sample_test(x, 1.3 * y).pvalue < 0.001
    True
    """
    # Imported here because it loads SciPy.
    from bayesfloor._analyses.two_sample.result import build_test_result
    from bayesfloor._analyses.two_sample.sensitivity import analyse_samples

    options = Options(groups=groups, time=time, keep=keep, drop=drop, space=space)
    cache = prepare_two_samples(
        x, y, options | {"n_jobs": n_jobs, "rng": rng, "progress": progress}
    )
    analysis = analyse_samples(cache.data, cache.space, cache.context, detect=cache.detect)
    return build_test_result(analysis, cache.context)
