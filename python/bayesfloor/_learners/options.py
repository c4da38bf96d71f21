"""The caller's choice of learners. This module loads no library."""

from dataclasses import dataclass
from typing import Any

from bayesfloor._learners.presets import PRESETS, Preset


@dataclass(frozen=True, slots=True, eq=False)
class LearnerOptions:
    """A preset, and the caller's own estimators.

    Attributes
    ----------
    preset : Preset
    use_defaults : bool
        Whether the preset's learners take part.
    estimators : tuple of (str, estimator)
        Unfitted scikit-learn estimators, each with a distinct name.
    frame : object
        The caller's rows for those, in the caller's container. None if there are no estimators.
    selection : ColumnSelection or None
        The columns of `X` that `frame` has.
    """

    preset: Preset = PRESETS["fast"]
    use_defaults: bool = True
    estimators: tuple[tuple[str, Any], ...] = ()
    frame: Any = None
    selection: Any = None
