"""The calibrated constants between a fit's measurements and the bounds on the Bayes risk."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ExcessRiskCoefficients:
    """The model of the excess risk. benches/calibrate.py fits every value."""

    change_factor: float = 1.61
    """The median's multiple of the prediction change."""
    undetected_factor: float = 0.26
    """Its multiple of loss / sqrt(rows), for effects too small to have changed a prediction."""
    log_scale: float = 0.39
    """The scale of the logistic distribution of its logarithm, where the median equals the loss."""
    scale_exponent: float = 0.07
    """The power of median / loss that multiplies that scale. Where much is still being learned, the
    rule may be a sharp one, which is learned slowly."""
    decay_exponent: float = 0.8
    """The power of the row count at which the excess risk decays."""


@dataclass(frozen=True, slots=True)
class ModelParameters:
    """Unless a field says otherwise, its problems are those of benches/accuracy.py."""

    max_graph_only_columns: int = 8
    """Columns. Up to this many plain numeric ones, the graph alone covers the standard problems."""
    max_prediction_space_classes: int = 64
    """Classes. With more, the predictions are no better a space than the columns. By convention."""
    min_learner_rows: int = 10
    """Rows. With fewer, only the graph of the scaled columns is used. By convention."""

    prior_interpolation_weight: float = 0.3
    """From the lower Henze-Penrose bound (0) to the upper (1). The standard problems lie near 0.3,
    and pure label noise at 0."""
    prior_interpolation_rows: float = 10
    """Rows: the strength of that prior, if each spanned the whole bounds. By convention."""
    shrinkage_z_score: float = 1.5
    """Standard errors. A smaller divergence is shrunk to 0. By convention."""
    brier_noise_rows: float = 5
    """Rows. On pure noise, the divergence that the learners' Brier score implies has a standard
    deviation of this over the row count."""
    selection_bias_z_score: float = 0.5
    """Standard errors. On pure noise, choosing among the learners lowers their loss this much."""
    outlier_rows: float = 2
    """Rows. So few errors are no evidence that the Bayes error is above 0. By convention."""
    clear_gain_z_score: float = 4.0
    """Standard errors. A gain over the baseline that noise does not give at twice the variance."""

    max_expected_decrease: float = 0.7
    """Fraction of the loss that the estimate may expect further rows to remove. A rule that is
    learned abruptly, such as a chessboard, changes the predictions much but leaves little. The
    errors in benches/ceilings.py are a tenth higher at 0.4, and a quarter at 0.25."""
    linear_efficiency: float = 0.5
    """Fraction of the rows with which the optimal linear rule would match the learners, who fit on
    part of them and must choose their penalty. Set by a dense signal in 500 columns of 100 rows."""
    verdict_row_ratio: float = 10
    """Multiple of the rows by whose effect the learning curve is judged. By convention."""
    negligible_decrease: float = 0.02
    """Fraction of the loss, or of the gain over the null loss if that is smaller. Learning has
    levelled off if those rows would remove less. By convention."""
    negligible_null_fraction: float = 0.004
    """The same as a fraction of the null loss, whichever is larger. By convention."""

    sensitivity_z_score: float = 2.0
    """Standard errors of a difference between independent samples, past which two assumptions give
    different answers. benches/dependence.py measures the false positives."""
    max_sensitivity_error: float = 0.075
    """Divergence: the cap on that standard error, so that few subjects cannot excuse a large
    decrease. Set by the occupancy table of benches/dependence.py, where one unusual day gives a
    decrease of 0.09 with a standard error as large."""
    max_pair_variance_ratio: float = 0.25
    """The cap on the pairs' variance in that comparison, over the rows'. By convention."""
    derived_rows_rank: int = 20
    """Neighbour rank. Derived rows raise the divergence at rank 1 above this one's.
    By convention."""


EXCESS_RISK, PARAMETERS = ExcessRiskCoefficients(), ModelParameters()
