"""The constants of `_estimation` that affect an estimate or its interval.

"The accuracy benchmark" is the standard and the varied problems of benches/accuracy.py, at 200 to
4,000 rows.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class EstimationParameters:
    """Each field states its unit and how it was set."""

    # The search.

    max_rank: int = 64
    """Neighbours in the widest ball. It is the largest rank for which the core keeps moments."""

    max_thinned_samples: int = 16
    """Thinned samples of dependent rows. Each has about the effective sample size of the whole
    table, so a few recover nearly all the information."""

    min_thinned_rows: int = 16
    """Rows in a thinned sample. Set by convention."""

    # The checks on the regression.

    min_null_cross_edges: float = 5.0
    """Cross edges expected for identical classes, up to which the estimate uses rank 1 alone. It
    corresponds to 10 rows in two equal classes. Set by convention."""

    pairing_rank_count: int = 20
    """Ranks whose mean cross-edge rate is compared with that of rank 1, to detect paired rows. Set
    together with `pairing_z`."""

    pairing_z: float = 2.5
    """Standard errors by which rank 1 must exceed that mean. This never happens on the accuracy
    benchmark. Without the check, 39% of samples that share rows appear to differ."""

    periodicity_z: float = 5.0
    """Standard errors by which rank 1 must exceed the lowest cross-edge rate of any rank. Set by
    convention, to allow for the choice among 64 ranks."""

    extrapolation_rank_counts: tuple[int, ...] = (3, 6, 12)
    """Ranks from which the cross-edge rate is extrapolated to rank 0. The check adds 1.5% to the
    squared error on the accuracy benchmark, and removes 40% of that for heavy tails. Any one of
    the three alone more than doubles the error on some problem."""

    min_extrapolation_z: float = 0.5
    """Standard errors by which the extrapolation must be below the regression, for separable
    classes. Applied to identical samples too, it multiplies their squared error by up to 22."""

    max_extrapolation_z: float = 4.0
    """The same margin for identical classes, which prevents that increase."""

    extrapolation_z_exponent: int = 6
    """The power of the relative loss that interpolates between those two margins. It is high so
    that the margin stays small unless the classes are nearly identical."""

    # The variance.

    label_noise_factor: float = 3.5
    """Multiplier of the variance due to the neighbours' labels. With `weight_fitting_factor`, it is
    matched to the variance on identical samples, where 2.2% of intervals then exclude 0."""

    weight_fitting_factor: float = 5.0
    """Multiplier of the variance due to fitting the weights. Set with `label_noise_factor`."""

    default_dispersion: float = 2.75
    """The variance of a row's influence, in units of D (1 - D). It is at most 4, and this is its
    value for two Gaussians."""

    dispersion_prior_rows: float = 12.0
    """The weight of `default_dispersion`, in ambiguous rows. It dominates where D is 0 or 1. Under
    label noise, estimating the dispersion raises the coverage from 94% to 96%."""

    heavy_tail_factor: float = 3.0
    """Multiplier of sqrt(kurtosis / rows) in the variance of R². With it, the coverage is above 90%
    under t(3) and lognormal noise."""

    variance_doubling_clusters: float = 8.0
    """Clusters at which the estimated variance is doubled. Student's t alone would give 2.5; 8
    raises the coverage to 90% for 20 groups of nearly identical rows."""

    # The interval.

    bias_reference_variance: float = 2.5e-4
    """The row variance, that of 10,000 rows, at which the worst bias on the standard problems of
    benches/accuracy.py reaches one standard error. The remaining bias is always negative, and
    allowing for it raises the coverage from 91.5% to 96%."""

    bias_growth_exponent: float = 0.2
    """The bias, in standard errors, grows as this power of 1 / row variance, because it decreases
    more slowly than the standard error. Set with `bias_reference_variance`."""

    bias_onset_z: float = 2.0
    """Standard errors above 0 at which a divergence gets the whole allowance for bias. Set by
    convention."""

    selection_z: float = 2.0
    """Standard errors subtracted from a divergence when spaces are compared. Set by convention."""

    # The classical estimators.

    max_default_t: int = 5
    """The largest default rank of "wnn", in units of sqrt(smallest class size). Set by
    convention."""


PARAMETERS = EstimationParameters()
