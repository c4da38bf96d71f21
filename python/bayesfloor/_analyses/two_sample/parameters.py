"""The constants that affect the p-value of the two-sample test, or the columns that it reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from bayesfloor._analyses.two_sample.evidence import Evidence


@dataclass(frozen=True, slots=True)
class TwoSampleParameters:
    """The tuning constants of `two_sample_test`, grouped by the module that reads them."""

    # permutations.py and units.py
    permutation_count: int = 999
    """Random permutations. Set by convention: rank p-values are multiples of 0.001."""
    block_count: int = 256
    """Blocks into which the units are merged before they are permuted. Set by convention."""
    max_sample_ratio: int = 32
    """Units of the larger sample per unit of the smaller. At this ratio the smaller sample fills
    8 blocks, and the omitted units could reduce the variance of a difference by only 3%."""
    serial_design_effect: float = 1.64
    """Variance of a sum over consecutive time blocks, relative to one over permuted time blocks.
    A block ends at an autocorrelation of 0.1, so exponential decay gives 1 / (1 - 0.9 / ln 10)."""

    # edges.py
    near_neighbour_count: int = 4
    """Neighbours per point, with weights 1 / rank, in the graph that detects fine structure.
    In benches/two_sample.py either graph alone loses most of its power on the other's problems."""
    wide_neighbour_count: int = 24
    """Neighbours per point, with weights 1 / sqrt(rank), in the graph that detects coarse
    structure. Set with `near_neighbour_count`."""
    max_graph_sample_ratio: int = 4
    """Like `max_sample_ratio`, for the graphs. At a higher ratio, a row of the smaller sample has
    few neighbours in its own sample."""

    # columns.py
    tail_fraction: float = 0.02
    """Decay length of a tail score, in ranks per row of the smaller sample. Set by convention."""
    min_tail_length: int = 3
    """Lower limit of that decay length, in ranks. Set by convention."""
    min_value_count: int = 10
    """Occurrences that a number needs for its own frequency to be tested. Set by convention."""
    point_mass_multiple: int = 8
    """Multiplicity, relative to the mean multiplicity, above which identical rows are a point
    mass, such as a stuck reading. Resampling rows at random almost never reaches it."""

    # relations.py
    min_rows_per_feature: int = 4
    """Rows per feature that the regression of each column on the others needs. Set by
    convention."""
    ridge_penalty: float = 0.01
    """Added to the diagonal of the correlation matrix, so that the residual of a collinear column
    has a positive variance. Set by convention."""
    min_r_squared: float = 0.5
    """R^2 of a feature on the other columns below which its residual is not tested, because a
    shift in the residual is then only a marginal shift. Set by convention."""
    min_explaining_correlation: float = 0.3
    """Absolute correlation above which a marginal change in one column explains a changed
    relation of another. Set by convention."""

    # combination.py
    evidence_weights: Mapping[Evidence, float] = MappingProxyType(
        {
            Evidence.NEAR: 0.25,
            Evidence.WIDE: 0.1,
            Evidence.HUBS: 0.03,
            Evidence.LOCATION: 0.15,
            Evidence.SPREAD: 0.07,
            Evidence.ONE_COLUMN: 0.28,
            Evidence.RELATIONS: 0.12,
        }
    )
    """Each component's fraction of the significance level. The Friedman-Rafsky test uses only the
    near neighbours, whose weight suffices to match it in benches/two_sample.py. Most faults in
    real tables, as in benches/drift.py, affect one column."""
    min_skewness: float = 0.01
    """Lower limit of the skewness in the Wilson-Hilferty transform, which divides by it."""
    tie_tolerance: float = 1e-3
    """Difference below which two statistics are tied: relative above 1, and otherwise absolute.
    It exceeds the rounding error of float32."""

    # procedure.py and sensitivity.py
    column_error_rate: float = 0.05
    """Probability of reporting any column under the null hypothesis. Set by convention."""
    max_significance_level: float = 0.1
    """P-value above which dependence is not searched for, unless a column is reported. It is the
    largest conventional significance level."""
    negligible_pvalue: float = 0.001
    """P-value below which all p-values lead to the same decision. It is the resolution of the
    rank among the permutations."""


PARAMETERS = TwoSampleParameters()
