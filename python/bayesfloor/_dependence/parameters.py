"""The constants that decide which dependence structures are detected."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class DependenceParameters:
    """The tuning constants of the detectors, grouped by the module that reads them.

    benches/dependence.py measures the detection rate (`hidden`) and the false positive rate
    (`independent`) of the whole set.
    """

    # All detectors
    critical_z: float = 4.0
    """Critical value of every test, in standard errors. Its tail probability of 1 in 30,000 leaves
    a margin for the correlation between pairs that have a row in common."""
    min_row_count: int = 40
    """Rows below which neither row order nor neighbours are tested. Set by convention."""
    max_group_fraction: float = 0.5
    """Fraction of the rows in one group of near-duplicates above which too few are left to train
    on. Set by convention."""

    # duplicates.py
    min_distinct_values: int = 12
    """Distinct values that a column needs to prove a duplicate. Correlated answers on a rating
    scale, up to 0 to 10, repeat together in independent rows."""
    min_continuous_values: int = 50
    """Distinct values from which a column is treated as continuous. Set by convention."""
    max_value_frequency: float = 2 / 3
    """Frequency above which a value, such as the 0 of a one-hot column, is no evidence, because
    the other columns mostly imply it. Set by convention."""
    duplicate_excess_ratio: int = 10
    """Ratio of observed to expected repeated rows above which they are duplicates. The margin
    allows for dependence between columns."""
    full_evidence_row_count: int = 8
    """Repeated rows below which that ratio must be higher, by the cube of the shortfall. Set by
    convention."""
    negligible_match_count: float = 1e-12
    """Expected number of identical rows that is treated as zero. Set by convention."""
    max_conflict_fraction: float = 0.25
    """Fraction of the repeated points with several labels above which each row may be an
    independent draw. Set by convention."""
    min_stacked_points: int = 20
    """Distinct labelled points that are needed to detect a table stacked on itself. So many counts
    have a common factor at random with a probability of about one in a million."""
    point_mass_size_ratio: int = 4
    """Ratio of multiplicities within which two points are comparable. Set by convention."""
    adjacent_step_ratio: float = 1.5
    """Difference between two values, in multiples of the column's smallest, below which they are
    adjacent on its grid. It is midway between one step and two."""

    # neighbourhood.py
    neighbour_count: int = 48
    """Neighbours listed for each sampled row, which limits the size of a detectable group of
    near-duplicates. Set by convention."""
    query_count: int = 500
    """Sampled rows. It suffices to detect duplicates of a tenth of the rows."""

    # near_duplicates.py
    gap_ratio: float = 2.0
    """Ratio of consecutive neighbour distances that separates one near-duplicate. k of them need k
    times this ratio, because a larger group is more likely to be a real cluster."""
    min_loss_decrease: float = 0.02
    """Loss decrease due to near-duplicates, as a fraction of the loss of a random prediction,
    below which they cannot change a result much. Set by convention."""
    near_duplicate_radius: float = 2.5
    """Distance within which a nearest neighbour is a near-duplicate even without a gap, in
    multiples of the median distance between near-duplicates. Set by convention."""

    # identifier.py
    min_level_count: int = 10
    """Levels that a column needs to be read as groups. Set by convention."""
    min_named_level_count: int = 4
    """The same for a column that is named like an identifier. Set by convention."""
    max_level_fraction: float = 1 / 3
    """Fraction of the rows that one level may have. Set by convention."""
    min_level_pair_count: int = 20
    """Pairs of sampled rows with the same level that the tests need. Set by convention."""
    min_concordance: float = 0.4
    """Mean sign of the comparison of a row of the same level with one of another level, from which
    a level is recognisable. 0.4 means 70% to 30%. Set by convention."""
    max_label_disagreement: float = 0.1
    """Rate at which labels differ within a level, relative to that of random pairs, up to which
    the label counts as constant within levels. Set by convention."""
    min_adjacent_disagreement: float = 0.5
    """The same rate between adjacent levels of a number, above which its order is unrelated to the
    label. Set by convention."""

    # order.py
    far_lag_divisor: int = 10
    """The far lag is the length of the run divided by this: short enough that a slow trend does not
    separate the two rows yet."""
    min_far_lag: int = 3
    """Lower limit of the far lag, in rows. Set by convention."""
    single_feature_z_margin: int = 1
    """Added to `critical_z` for a single feature, since many are tested. Set by convention."""
    segment_count: int = 20
    """Segments into which the serial test is split. Set by convention."""
    trimmed_segment_count: int = 5
    """Highest-scoring segments without which the statistic must still exceed half of `critical_z`.
    One or two change points, as where faulty rows were inserted, are not dependence."""
    min_time_block_count: int = 15
    """Time blocks: three per fold, so that two thirds of the rows are left to train on after the
    two adjacent blocks are purged."""
    min_trend_correlation: float = 0.995
    """Correlation with the row index above which a sorted feature may be a timestamp. That of a
    sorted Gaussian sample is 0.977."""
    min_serial_feature_count: int = 3
    """Other features that must be serially dependent for such a feature to be a timestamp. Set by
    convention."""
    max_step_quartile_ratio: float = 1.5
    """Ratio of the upper to the lower quartile of a sorted feature's increments below which it is
    a regular timestamp. Any sorted random sample has 4.8 or more."""
    jump_threshold: float = 2.0
    """Excess over the median distance between consecutive rows that marks a change point, in ranges
    from the 0.1 to the 0.7 quantile (about 1.8 standard deviations). Set by convention."""
    max_subject_fraction: float = 0.5
    """Fraction of a class without a change point above which the run is a time series, which must
    be split, and not one subject. Set by convention."""

    # interpolated.py
    min_segment_count: int = 6
    """Distinct line segments that are evidence of interpolation. Set by convention."""
    majority_size_ratio: float = 0.8
    """Size, relative to the largest class, that a class without interpolated rows must have, since
    oversampling grows the others to its size. Set by convention."""
    near_endpoint_count: int = 8
    """Nearest neighbours among which one endpoint of a row's segment is searched. Set by
    convention."""
    far_endpoint_counts: tuple[int, ...] = (16, 16, 32, 64, 128, 128)
    """The same for the other endpoint, in each round. It may lie beyond the rows of many segments
    that have the first endpoint in common, so the count grows."""
    angle_tolerances: tuple[float, ...] = tuple(1e-6 * 2.0**power for power in range(19))
    """Candidate limits on the deviation from a straight line, in radians: from the rounding error
    of float64 to that of three decimals."""
    max_collinear_cosine: float = -0.9
    """Cosine above which an angle is ignored as far from straight. Set by convention."""
    spike_ratio: int = 4
    """Ratio of the number of deviations below b to that between b and 2b that indicates
    interpolation. For independent rows it is at most 1."""
    max_grid_denominator: int = 12
    """Largest denominator of a ratio in which a point of a grid divides a segment. Such points are
    collinear without being interpolated. Set by convention."""
    min_off_line_angle: float = 0.3
    """Angle, in radians, by which some neighbour must be off the line. On a smooth curve, whose
    points are also nearly collinear, none is. Set by convention."""
    endpoint_radius: float = 0.05
    """Distance within which a row is a near-duplicate of an endpoint, as a fraction of the median
    distance between original rows. Set by convention."""

    # left_out.py and text_signal.py
    bin_counts: tuple[int, ...] = (4, 32)
    """Quantile bins of a numeric column. Few bins detect a weak trend, and many a rule that changes
    often. Set by convention."""
    min_text_sample_size: int = 2000
    """Lower limit of the number of distinct texts that are sampled. Set by convention."""
    max_ngram_length: int = 5
    """Length of the longest n-gram, in characters. Set by convention."""
    text_permutation_count: int = 24
    """Permutations from which the null mean and deviation are estimated. Set by convention."""


PARAMETERS = DependenceParameters()
