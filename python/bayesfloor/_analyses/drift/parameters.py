"""The constants that affect what `Reference.compare` reports."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class DriftParameters:
    """The tuning constants of `Reference`, grouped by the module that reads them."""

    # comparison.py
    reference_rows_per_batch_row: int = 4
    """Size of the reference sample, in multiples of the batch size. The standard error of a
    difference is then 12% above that with an infinite reference."""
    min_reference_rows: int = 4000
    """Lower limit of the reference sample, in rows. Set by convention."""
    min_reference_clusters: int = 40
    """Lower limit of the reference sample, in groups or time blocks. Set by convention."""

    # changes.py
    min_primary_statistic: float = 2.5**2
    """Likelihood-ratio statistic that a column's best description needs. Set by convention."""
    min_secondary_statistic: float = 4.0**2
    """Likelihood-ratio statistic that each further description needs. Set by convention."""
    simplicity_factor: float = 4.0
    """Factor by which another description's statistic must exceed that of a simple one, such as a
    changed median, to be preferred. Set by convention."""
    min_value_count: int = 5
    """Occurrences in the batch that a number needs for its frequency to be reported. Among many
    numbers, some repeat a few times at random. Set by convention."""
    spread_quantile: float = 0.1
    """Tail probability on each side of the range that measures spread. Set by convention."""
    extreme_quantile: float = 0.002
    """Tail probability in the reference beyond which a value is extreme. Set by convention."""

    # outliers.py
    outlier_neighbour_count: int = 5
    """Neighbours in the root mean square distance that scores a row. Set by convention."""
    outlier_sample_size: int = 4000
    """Reference rows among which those neighbours are searched. Set by convention."""
    novel_value_distance: float = 4.0
    """Distance assigned to a value unlike any in the reference, in standard deviations. Set by
    convention."""

    # duplicates.py
    projection_dimension: int = 6
    """Dimensions of the random projection in which duplicates are searched. In so few, the search
    time is almost independent of the number of reference rows."""
    candidate_count: int = 4
    """Neighbours in that projection whose full distance is computed. Set by convention."""
    calibration_sample_size: int = 4000
    """Reference rows from which the null rates of matches are estimated. Set by convention."""
    near_duplicate_ratios: tuple[float, ...] = (0.5, 0.05)
    """Ratios of the first to the second neighbour's distance below which a row is a near-duplicate.
    The first detects larger jitter. The second is for low dimensions, where independent rows often
    satisfy the first."""
    exact_match_tolerance: float = 1e-9
    """Distance attributed to rounding error, in standard deviations. Set by convention."""
    imputed_squared_distance: float = 2.0
    """Squared distance between an imputed value and any other, in variances. It is the expectation
    for two independent values."""
    duplicate_significance_level: float = 1e-3
    """Probability of reporting duplicates in a batch that has none. Set by convention."""


PARAMETERS = DriftParameters()
