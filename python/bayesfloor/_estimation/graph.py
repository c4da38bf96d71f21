"""The entry point of the estimators: the divergence from the neighbour graph of one space."""

from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from bayesfloor._dataset import priors
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.parameters import PARAMETERS as DATASET_PARAMETERS
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._estimation import classical, ensemble
from bayesfloor._estimation.divergence import DivergenceEstimate
from bayesfloor._estimation.summary import summarise_neighbours
from bayesfloor._runtime import checks
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext

METHODS = ("ensemble", *classical.METHODS)


@dataclass(slots=True)
class Method:
    """One of `METHODS`, with the options that only the classical ones take."""

    name: str = "ensemble"
    k: int | None = None
    t: ArrayLike | None = None
    exponents: ArrayLike | None = None

    def __post_init__(self) -> None:
        if checks.check_choice("method", self.name, METHODS) == "ensemble":
            checks.reject_unused_options(self.name, k=self.k, t=self.t, exponents=self.exponents)

    @property
    def is_classical(self) -> bool:
        """Whether it is a published estimator, which uses every row unmodified."""
        return self.name != "ensemble"


def estimate_divergence(
    data: Dataset, method: Method, space: str, context: ExecutionContext
) -> DivergenceEstimate:
    """Return the estimate in one of the search's `SPACES`, at the target's given priors if any."""
    if isinstance(target := data.target, RegressionTarget):
        data = replace(data, target=replace(target, values=_scale_to_unit_interval(target.values)))
    samples, reuse_factor = [data], 1.0
    if (class_priors := data.target.given_priors) is not None:
        is_single_sample = method.is_classical or context.max_queries is not None
        max_samples = 1 if is_single_sample else DATASET_PARAMETERS.max_prior_subsamples
        samples, reuse_factor = priors.draw_prior_subsamples(
            data, class_priors, context.seed, max_samples
        )
    if method.is_classical:
        options = method.k, method.t, method.exponents
        return classical.estimate_divergence(samples[0], method.name, space, context, *options)
    return ensemble.estimate_divergence(summarise_neighbours(samples, reuse_factor, space, context))


def _scale_to_unit_interval(values: Array) -> Array:
    """Return `values` in [0, 1], as the core requires. R² does not depend on their unit."""
    # Halving first prevents overflow.
    shifted: Array = values / 2 - values.min() / 2
    if not shifted.any():
        raise ValueError("the target is constant, so R² is undefined.")
    return shifted / float(shifted.max())
