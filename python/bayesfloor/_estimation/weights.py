"""The weights that cancel the bias of an ensemble."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesfloor._runtime import _core, checks
from bayesfloor._runtime.request import RuntimeSettings

MAX_EXPONENTS = 1_000
MAX_POWERS = 100_000_000


def ensemble_weights(t: ArrayLike, exponents: ArrayLike) -> NDArray[np.float64]:
    """Return the minimum-norm weights that sum to 1 and cancel the given powers of `t`.

    An ensemble's variance grows with the squared norm of its weights. The norm is small if `t` has
    many values and extends close to 0.

    Parameters
    ----------
    t : array_like of shape (T,)
        Positive index values, with more distinct ones than there are distinct exponents.
    exponents : array_like of shape (E,)
        For each exponent ``e``, ``sum(w * t**e)`` is made 0. None may be 0.

    Returns
    -------
    ndarray of shape (T,)

    Raises
    ------
    ValueError
        If no weights meet the constraints, or none that float64 can represent.

    References
    ----------
    M. Noshad and A. O. Hero (2018). Rate-optimal meta learning of classification error. ICASSP.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> bf.ensemble_weights([1, 2, 3], [1, 2])
    array([ 3., -3.,  1.])
    """
    t, exponents = checks.check_numbers("t", t), checks.check_numbers("exponents", exponents)
    if len(exponents) > MAX_EXPONENTS or len(t) * len(exponents) > MAX_POWERS:
        raise ValueError(
            f"exponents has {len(exponents):,} values and t has {len(t):,}, but the limits are "
            f"{MAX_EXPONENTS:,} exponents and {MAX_POWERS:,} for the product; pass fewer."
        )
    return _core.ensemble_weights(t, exponents, RuntimeSettings(max_threads=1))
