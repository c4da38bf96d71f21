"""The constants of this package that affect an estimate or a verdict."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class EncodingParameters:
    """No benchmark set these: each is a convention, or follows from the reasoning given."""

    # The target
    max_grades: int = 20
    """Distinct values up to which repeated numbers, such as the grades 0.5 to 5.0, are classes. Set
    by convention."""
    min_fractional_values: int = 3
    """Distinct values from which mostly unrepeated fractions are a numeric target. Two values are
    always classes."""
    min_identifier_labels: int = 10
    """Distinct values from which mostly unrepeated labels cannot be classes. Set by convention."""
    values_per_singleton: int = 10
    """Rows, or distinct values, per value that occurs once. With fewer, integers are evidence of a
    numeric target. Set by convention."""
    class_code_block: int = 100
    """Class codes start at a multiple of this, such as 0 or 100, or just after it. Consecutive
    integers that start elsewhere are numeric. Set by convention."""
    max_count_lag: int = 4
    """Distance, in distinct values, up to which a numeric target has similar counts. Set by
    convention."""
    min_count_correlation: float = 0.5
    """Autocorrelation of those counts, corrected for sampling noise. It is not 0 because related
    classes have adjacent codes and somewhat similar sizes. Set by convention."""
    rounding_units: tuple[int, ...] = (
        *(4, 5, 10, 20, 25, 50, 100, 500, 1000),
        *(3, 6, 7, 8, 12, 15, 24, 30, 60),
    )
    """Multiples at which values heap: decimal ones, and those of the clock and the calendar."""
    heap_offsets: tuple[int, ...] = (0, 1)
    """Distances below a multiple at which values heap. Prices that end in 9 have offset 1."""
    count_test_alpha: float = 1e-3
    """Significance level of each test for heaped, smooth or monotonic counts. Set by convention."""
    min_heap_step_ratio: float = 2
    """Ratio of the steps in sqrt(count) at heaps to those between heaps, where counts are smooth.
    Set by convention."""
    max_target_bins: int = 8
    """Quantile bins that stratify a numeric target. Set by convention."""
    min_rows_per_bin: int = 20
    """Rows in each quantile bin, if there are more than two bins. Set by convention."""
    min_label_match_rows: int = 10
    """Rows. With fewer, a feature may well match the classes at random."""
    max_merged_label_values: int = 20
    """Distinct values. A label that merges more is a function of a feature, such as ``frame.x >
    0``, and not a recoding. Set by convention."""
    label_match_tolerance: float = 1e-7
    """Relative difference within which a column equals a numeric target: about the precision of
    float32."""

    # Identifiers
    min_counter_length: int = 10
    """Rows. Ten independent draws are consecutive integers with probability at most 10! / 10^10, or
    4 in 10,000."""
    min_distinct_fraction: float = 0.95
    """Fraction of distinct values in an identifier. It is below 1 because duplicated rows repeat
    their identifier."""
    min_named_distinct_fraction: float = 0.5
    """The same fraction for a column that is named like an identifier. Set by convention."""
    min_row_number_distinct_fraction: float = 0.1
    """The same fraction for a column that is named like a row number. Stacked tables repeat their
    row numbers, once for each table."""
    max_class_change_fraction: float = 0.05
    """Class changes along a column that sorts the classes, as a fraction of those in random order.
    One flipped label in a hundred gives 0.04."""
    max_reversal_fraction: float = 0.25
    """Fraction of the steps of a nearly monotonic column that may go the other way. Set by
    convention."""
    max_uniform_deviation: float = 0.1
    """Fraction of a column's range by which its sorted values may deviate from a line, if it is
    uniform. Set by convention."""
    tie_z_score: float = 4
    """Standard errors within which the number of ties agrees with independent draws. Set by
    convention."""
    unix_time_range: tuple[float, float] = (1e9, 2e9)
    """Seconds since 1970 within which a number may be a timestamp: the years 2001 to 2033."""

    # Monitoring of left-out columns
    min_format_g_statistic: float = 4.0**2
    """G statistic. Four standard errors, so that selecting columns by it barely raises a test's
    false positive rate."""
    min_monitored_values: int = 10
    """Values. Fewer show neither a scale nor a placeholder. Set by convention."""
    min_monitored_fraction: float = 0.1
    """Fraction of a sample that a placeholder fills, or that falls between the other sample's
    values. Set by convention."""
    max_numbering_rate_ratio: float = 3
    """Factor by which the rate of assigning numbers, or the rows that share one, may vary between
    samples. Set by convention."""
    monitor_type_sample_size: int = 100
    """Distinct values that are checked for text. Set by convention."""

    # Parsing
    max_numeric_categories: int = 10
    """Distinct numbers that may be names of categories, if they occur among text. Set by
    convention."""
    max_numeric_codes: int = 100
    """Distinct values up to which numerals such as 1.1 and 1.10 are different codes. Set by
    convention."""
    parse_sample_size: int = 1000
    """Distinct values that are parsed before the whole column is. Set by convention."""
    min_text_fraction: float = 0.9
    """Fraction of that sample that must be text for the column to stay unparsed. Set by
    convention."""
    numbers_per_typo: int = 100
    """Numeric rows per row of text from which the text is always a typo. Set by convention."""
    integers_per_typo: int = 10
    """The same ratio in a column with many distinct integers. Set by convention."""
    max_distinct_typos: int = 3
    """Distinct texts that are typos at any frequency, among many distinct numbers. Set by
    convention."""
    vector_sample_size: int = 32
    """Distinct values that are checked for serialised vectors. Set by convention."""
    precision_sample_size: int = 256
    """Rows that are checked for float32 or float16 rounding. Set by convention."""
    precision_screening_rows: int = 16
    """Leading rows that are checked first, to rule out such rounding cheaply. Set by convention."""

    # Text
    text_sample_size: int = 300
    """Distinct texts that are checked for sentences or tag lists. Set by convention."""
    text_sample_length: int = 1000
    """Characters that are checked in each of them. Set by convention."""
    min_mean_words: float = 2.5
    """Mean words per text in natural language: more than a first name and a surname."""
    max_rows_per_text: int = 5
    """Mean rows per distinct text. Texts that recur this often are encoded as categories. Set by
    convention."""
    hash_buckets: int = 2**20
    """Hash buckets for n-grams: the default of scikit-learn's HashingVectorizer."""
    word_ngram_range: tuple[int, int] = (1, 2)
    """Words in an n-gram. Set by convention."""
    character_ngram_range: tuple[int, int] = (2, 5)
    """Characters in an n-gram. Set by convention."""
    large_corpus_ngram_range: tuple[int, int] = (3, 3)
    """Characters in an n-gram, beyond `max_characters_for_all_ngrams`. Set by convention."""
    max_characters_for_all_ngrams: int = 5_000_000
    """Characters of distinct text. Each n-gram length takes about 8 bytes per character."""

    # Sparse matrices
    max_narrow_columns: int = 256
    """Columns up to which a sparse matrix is cheap to search exactly, and so is made dense. Set by
    convention."""
    max_small_values: int = 1_000_000
    """Rows times columns up to which a wider matrix is also made dense. Set by convention."""
    max_small_columns: int = 10_000
    """Columns that such a small matrix may have. Set by convention."""
    max_separate_sparse_columns: int = 1000
    """Sparse columns of a frame. More, as from one-hot encoding or a LIBSVM file, are read as one
    matrix. Set by convention."""
    svd_components: int = 24
    """Components of the truncated SVD that the neighbour graph reads. Set by convention."""
    svd_oversamples: int = 8
    """Additional random vectors in the randomised SVD. Set by convention."""
    svd_iterations: int = 3
    """Subspace iterations of the randomised SVD. Set by convention."""
    max_svd_rows: int = 4000
    """Rows to which the SVD is fitted. The leading components barely change with more."""
    max_svd_columns: int = 20_000
    """Columns to which the SVD is fitted. The leading components barely change with more."""

    # Dates that are stored as numbers.

    timestamp_range: tuple[float, float] = (6e8, 2.5e9)
    """Seconds since 1970, from 1989 to 2049, within which numbers may be Unix timestamps."""
    min_timestamp_days: float = 14
    """Days that those must span, which consecutive identifiers do not. Set by convention."""


PARAMETERS = EncodingParameters()
