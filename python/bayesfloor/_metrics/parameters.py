"""The constants of `_metrics` that affect an estimate."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class MetricParameters:
    """Each field states its unit and how it was set."""

    posterior_draw_count: int = 4096
    """Draws of the simulated posterior. With this many, the AUC of two Gaussian classes is within
    0.002 of its closed form."""

    min_posterior_draw_count: int = 128
    """Draws, however many classes there are. Set by convention."""

    max_evidence_strength: float = 12.0
    """Standard deviation of the simulated log-odds evidence. At this strength, less than 1e-12 of
    the Brier score remains."""

    evidence_strength_tolerance: float = 1e-3
    """Absolute tolerance of the root search for that strength. Set by convention."""

    noise_floor_quantile: float = 0.02
    """The fraction of rows whose probabilities may lie below the floor. 0.1 gives the same coverage
    on the noisy rules of benches/accuracy_sharp.py."""

    max_noise_rate: float = 0.25
    """The highest floor, as a fraction of the priors. A higher one more often means that the signal
    is weak than that the labels are noisy, so it counts less, and not at all for constant
    predictions. Set by convention."""

    rmse_tail_factor: float = 4.0
    """The squared error of an unobserved row, over the largest observed. It is set by a log-normal
    target. R² needs none, since such a row raises the variance too."""

    threshold_fold_count: int = 10
    """Folds over which a decision threshold is cross-fitted. Set by convention."""

    macro_f1_iteration_count: int = 6
    """Frank-Wolfe iterations for the macro F1 decision rule. The rule depends on the F1 scores
    that it produces, and converges within a few iterations."""


PARAMETERS = MetricParameters()
