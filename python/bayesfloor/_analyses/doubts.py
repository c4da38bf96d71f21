"""The discrepancies of a sensitivity analysis, as results."""

from bayesfloor._model.sensitivity import SensitivityAnalysis
from bayesfloor._results.doubts import Doubt


def list_doubts(analysis: SensitivityAnalysis) -> tuple[Doubt, ...]:
    """Return a doubt for each assumption that would change the answer."""
    return tuple(Doubt(*discrepancy) for discrepancy in analysis.discrepancies)
