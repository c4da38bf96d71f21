"""The constants of this package that affect an estimate or a verdict."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class DatasetParameters:
    """No benchmark set these: each is a convention, or follows from the reasoning given."""

    max_indicators: int = 32
    """Categories. A column with more is not one-hot encoded in full. Set by convention."""
    max_prior_subsamples: int = 8
    """Subsamples. With two classes, the eighth lowers the variance by less than 2%."""

    min_time_blocks: int = 20
    """Time blocks, even if the autocorrelation never decays, as with a trend. Set by convention."""
    max_autocorrelation: float = 0.1
    """Rank correlation below which rows count as independent. Non-adjacent time blocks are on
    average twice as far apart, where an exponential decay has reached 0.01."""
    autocorrelation_z_score: float = 3
    """Standard errors by which an autocorrelation must exceed zero. Set by convention."""
    time_blocks_per_cluster: int = 4
    """Time blocks. A cluster of four shares about a tenth of its variance with its neighbours."""
    min_time_clusters: int = 10
    """Clusters. With few time blocks, clusters are shortened to leave this many. By convention."""

    max_ranges_per_fold: int = 4
    """Ranges of time blocks. More stratify a fold better, but each purges two adjacent blocks."""
    min_time_blocks_per_range: int = 8
    """Time blocks, which bounds the fraction that is purged. Set by convention."""
    panel_grid_size: int = 3
    """Partitions on each axis of the groups-by-time grid that splits a panel. Set by convention."""
    min_training_fraction: float = 0.25
    """Fraction of a class that a fold should train on. Below it, splitting each class's own time
    range is preferred. Set by convention."""


PARAMETERS = DatasetParameters()
