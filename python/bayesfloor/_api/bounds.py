"""`bayes_bounds`: the bounds on the Bayes error that a divergence implies."""

from bayesfloor._estimation.hp_bounds import compute_hp_bounds
from bayesfloor._results.base import Bounds
from bayesfloor._runtime import checks


def bayes_bounds(divergence: float, p: float) -> Bounds:
    """Bound the Bayes error of two classes by their Henze-Penrose divergence.

    With ``u = 4 p q divergence + (p - q)**2`` and ``q = 1 - p``, the Bayes error lies between
    ``(1 - sqrt(u)) / 2`` and ``(1 - u) / 2``.

    Parameters
    ----------
    divergence : float
        The divergence, from 0 to 1, for classes with the priors `p` and `q`.
    p : float
        The prior of either class, strictly between 0 and 1.

    Returns
    -------
    Bounds
        With the fields `lower` and `upper`.

    References
    ----------
    V. Berisha, A. Wisler, A. O. Hero and A. Spanias (2016). Empirically estimable classification
    bounds based on a nonparametric divergence measure. IEEE Transactions on Signal Processing
    64(3).

    Examples
    --------
    >>> import bayesfloor as bf
    >>> bf.bayes_bounds(0.64, 0.5)
    Bounds(lower=0.1, upper=0.18)
    """
    divergence = checks.check_fraction("divergence", divergence, inclusive=True)
    p = checks.check_fraction("p", p)
    return Bounds(*map(float, compute_hp_bounds(2 * p * (1 - p) * (1 - divergence), class_count=2)))
