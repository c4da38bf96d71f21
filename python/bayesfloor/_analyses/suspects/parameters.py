"""The constants that affect the suspects and their count. Resource limits are beside their code."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SuspectParameters:
    """Each docstring gives the unit, then the basis for the value.

    The `labels`, `counts` and `regression` jobs of `benches/analyses.py` measure them together.
    """

    score_threshold: float = 0.5
    """The score above which a row is a suspect: even odds."""
    significance_level: float = 0.05
    """One minus the coverage of the interval for the count. Set by convention."""

    # Classification
    review_threshold: float = 0.22
    """The fraction of its label's probability that noise must explain for a row to be a suspect.
    On spambase with 5% of labels flipped, 0.25 gives a precision of 70% and a recall of 85%, and
    0.2 gives 67% and 87%."""
    separable_purity: float = 0.65
    """A class is separable if this fraction of its most confident rows have its label, and at most
    the complement of another class's do. So up to 35% of the labels can be wrong."""
    min_separability: float = 0.1
    """The floor on a class's separability, from 0 to 1, in a row's score. Set by convention."""
    confident_fraction: float = 0.1
    """A class's most confident rows, and its minimum number of anchor points, as a fraction of its
    size. Set by convention."""
    min_unpooled_rows: int = 300
    """Rows. Smaller classes cannot show where their overlap ends, so they share one threshold."""
    prior_rows: int = 20
    """Pseudo-rows at the pooled noise rate, in each class's rate. Set by convention."""
    anchor_critical_value: float = 3.0
    """Standard errors in the upper limit on the noise rate that the anchor points minimise. With 2,
    a few rows were often selected by sampling error, and the count was too low."""
    max_neighbour_count: int = 20
    """Neighbours in the vote that replaces the learners. Set by convention."""
    vote_rank_exponent: float = -0.5
    """A neighbour's weight is its rank to this power. Set by convention."""

    # The overlap curve
    rank_bin_count: int = 32
    """Bins of the confidence rank. Set by convention."""
    overlap_intercepts: tuple[float, ...] = (0.0, 0.5, 1.0)
    """Log-odds of disagreement at the boundary: 0 between two classes, more where several meet."""
    overlap_exponents: tuple[float, ...] = (0.5, 0.75, 1.0)
    """Powers of the rank. The margin is linear in the rank if its density is uniform, and the
    square root of it if the density rises linearly from the boundary."""
    overlap_slope_range: tuple[float, float] = (0.1, 300)
    """Log-odds from the boundary to the most confident row. Set by convention."""
    max_effective_disagreements: int = 1000
    """Rows. The curve is an approximation, so more disagreements do not narrow the interval."""

    # Regression
    degrees_of_freedom: int = 4
    """Of Student's t for the residuals of correct values. Set by convention."""
    wrong_log_odds_range: tuple[float, float] = (-25, -1)
    """The prior log-odds that a value is wrong. Most values are assumed to be correct."""
    max_scale_bin_count: int = 20
    """Bins in which the median residual is measured. Set by convention."""
    min_scale_bin_size: int = 100
    """Rows in each of those bins. Set by convention."""


PARAMETERS = SuspectParameters()
