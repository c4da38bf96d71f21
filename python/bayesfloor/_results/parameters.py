"""The thresholds that decide what a result states."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ResultParameters:
    """Thresholds of the results' verdicts and summaries."""

    significance_level: float = 0.01
    """The p-value at or below which a summary says that two samples differ. Set by convention."""

    change_significance_level: float = 0.01
    """The p-value at or below which a changed proportion is a lower bound on the divergence.

    Above it, the largest changes may be selection effects. Set by convention.
    """

    trend_z_score: float = 2.5
    """The slope of the divergence, in standard errors, that is a trend. Set by convention."""

    max_boundary_fraction: float = 0.1
    """The fraction of rows that disjoint ranges may share in their one common histogram bin.

    Set by convention.
    """

    closest_pair_z_score: float = 2.0
    """The standard errors added to a pair's divergence, so that no tiny class is closest by noise.

    Set by convention.
    """

    max_useful_error_ratio: float = 0.95
    """The error, as a fraction of the baseline, below which selected features count as lowering it.

    Set by convention.
    """

    min_prior_shift: float = 0.05
    """The change in the class priors from deduplication that gets a note, in total variation.

    Set by convention.
    """


PARAMETERS = ResultParameters()
