"""The calibrated constants of the analyses that have no package of their own."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class AnalysisParameters:
    """All are set by convention, unless they name a benchmark."""

    max_leak_error_fraction: float = 0.05
    """Fraction of the null error. A column whose own error is below it may leak the label."""
    in_sample_z_score: float = 3.0
    """Standard errors of evidence before predictions are reported as in-sample. That should be
    rarer than an interval's failing to cover."""
    inversion_z_score: float = 3.0
    """Standard errors below an AUC of 0.5 at which predictions are reported as inverted."""
    max_excess_ratio: float = 1.6
    """The ratio between two fits' estimates of the same excess risk that noise can give: twice the
    standard deviation of its logarithm for a noise column, in benches/feature_values.py. The lower
    limit allows half of that, since a column that restates others also helps a real model."""
    max_unlearned_ratio: float = 2.0
    """The gain from some columns that remains to be learned, over the observed gain plus half its
    margin. Set by the categories and the interactions of that benchmark."""


PARAMETERS = AnalysisParameters()
