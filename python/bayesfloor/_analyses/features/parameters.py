"""The constants that affect which columns are selected. Resource limits are beside their code."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SelectionParameters:
    """Each docstring gives the unit, then the basis for the value.

    `benches/analyses.py features` measures the selection that they give together.
    """

    # Sampling
    half_rows: int = 4000
    """Rows in each half, for two balanced classes. With a rare class it grows to hold the same
    information. Set by convention."""
    min_rows_per_class: int = 10
    """Rows per class, below which no sample falls. Set by convention."""
    min_cluster_count: int = 4
    """Clusters that a split needs: a row's neighbours must be in another cluster of its half."""

    # Basis
    min_frequencies: int = 2
    """Cosines per feature. One detects a shift or an XOR, and two a change of spread."""
    max_frequencies: int = 6
    """Cosines per feature, in a narrow table. Six detect a chessboard."""

    # Score test
    significance_level: float = 0.02
    """The probability that one step selects any noise column. Set by convention."""
    min_relative_effect: float = 0.5
    """Fraction of the largest effect. The graph ranks the columns above it. Set by convention."""

    # Successive halving
    candidate_count: int = 24
    """Columns or pairs that the screen shortlists. Set by convention."""
    first_round_rows: int = 400
    """Rows in the first round, for two balanced classes. Set by convention."""
    reduction_factor: int = 3
    """Each round divides the candidates by this, and multiplies the rows. Set by convention."""
    min_row_ratio: float = 1.5
    """A round is run if the half has over this many times its rows. Set by convention."""
    exempt_count: int = 2
    """The screen's best candidates, which skip to the last round, since a column with a weak
    effect can lose an early round to sampling error."""

    # Confirmation
    confidence: float = 0.95
    """The level of the lower limit on a numeric target's error. Set by convention."""
    min_gain: float = 0.003
    """The increase in score, a divergence, that both halves must show. Set by convention."""
    critical_value: float = 2.4
    """Standard errors by which the validation half's gain must exceed 0. Set by convention."""
    gain_variance_factor: float = 0.09
    """A noise column changes a score S with a variance of this times (1 - S) / (null loss * rows).
    Measured on Gaussian, XOR, discrete, rare and five-class problems of 60 to 5,000 rows."""


PARAMETERS = SelectionParameters()
