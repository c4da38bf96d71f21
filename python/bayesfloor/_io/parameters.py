"""The thresholds that decide a file's layout and its column types, and so affect the results."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ReaderParameters:
    """No benchmark set these: each is set by convention."""

    layout_sample_rows: int = 300
    """Rows from which the separator, the header and the decimal mark are inferred."""
    separator_sample_columns: int = 100
    """Fields of each row that are examined to score a separator."""
    min_equal_length_fraction: float = 0.75
    """Fraction of rows that a separator must split into the modal number of fields."""
    max_preamble_rows: int = 100
    """Non-empty rows that may precede the table."""
    type_sample_size: int = 200
    """Distinct values from which a text column's type is inferred."""
    min_rows_per_category: int = 10
    """Mean rows per distinct value above which a column parsed as categorical stays so."""
    max_label_codes: int = 10_000
    """Distinct labels up to which numerals such as 1.1 and 1.10 are different classes."""
    max_numeric_names: int = 20
    """Distinct numbers up to which values such as 3G or 5% may be names of categories."""
    max_numbers_per_name: int = 10
    """Distinct suffixed numbers per other value, below which a column holds names such as 4G."""
    min_ambiguous_label_ratio: float = 0.5
    """Rows of the label NA or NULL per row of the median class, from which it may be a class."""
    min_multibyte_bytes: int = 8
    """Bytes of distinct words of several characters that distinguish the multibyte encodings."""
    min_confidence_ratio: float = 4
    """Ratio of chardet's confidence in a multibyte encoding to that in the next candidate."""


PARAMETERS = ReaderParameters()
