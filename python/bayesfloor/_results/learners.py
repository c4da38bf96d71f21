"""One entry of `Study.learners`."""

from typing import NamedTuple


class LearnerResult(NamedTuple):
    """A learner that a study fitted. ``pandas.DataFrame(study.learners)`` tabulates them."""

    name: str
    """A default learner's name, or the class name or given name of the caller's estimator."""
    weight: float
    """Its stacking weight. The weights multiply log-odds or values, and need not sum to 1."""
    loss: float
    """Its out-of-fold Brier score, summed over the classes, or its mean squared error."""
    seconds: float
    """The time of its fits and predictions, summed over the folds."""
    selected: bool
    """Whether it was fitted on every fold. If not, it was eliminated on the first, which then
    gives its `loss`."""
