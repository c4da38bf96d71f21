"""Which neighbour graphs a fit builds, and how many of their rows it queries."""

from dataclasses import replace

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import replace_features, take_rows
from bayesfloor._estimation import graph
from bayesfloor._estimation.divergence import DivergenceEstimate
from bayesfloor._estimation.graph import Method
from bayesfloor._model.ensemble import CrossFittedEnsemble
from bayesfloor._model.parameters import PARAMETERS
from bayesfloor._runtime.context import ExecutionContext

# A search in more dimensions is not linear in the rows, so it queries a sample of them.
MAX_FULL_SEARCH_DIMENSIONS = 3
MAX_DEFAULT_QUERIES = 10_000
# A search of this many multiplications takes under 20 ms.
MAX_OPTIONAL_SEARCH_COST = 400_000_000


def estimate_divergence(
    data: Dataset, method: Method, space: str, context: ExecutionContext
) -> DivergenceEstimate:
    """Estimate in one fixed space. Only the classical methods may take quadratic time."""
    row_count, column_count = data.table.values.shape
    is_expensive = column_count > MAX_FULL_SEARCH_DIMENSIONS and row_count > MAX_DEFAULT_QUERIES
    if is_expensive and context.max_queries is None and not method.is_classical:
        context = replace(context, max_queries=MAX_DEFAULT_QUERIES)
    return graph.estimate_divergence(data, method, space, context)


def estimate_divergence_with_learners(
    ensemble: CrossFittedEnsemble,
    method: Method,
    column_space: str | None,
    context: ExecutionContext,
) -> tuple[DivergenceEstimate, str]:
    """Return the estimate with the higher lower confidence bound, and the name of its space.

    The candidates are the graph of the predictions, and that of the columns if it is cheap, the
    only one, or requested through `column_space`.
    """
    data, estimates = ensemble.canonical.data, {}
    if (embedded := _embed_in_predictions(ensemble)) is not None:
        estimates["learned"] = estimate_divergence(embedded, method, "raw", context)
    row_count, column_count = data.table.values.shape
    is_cheap = (
        column_count <= MAX_FULL_SEARCH_DIMENSIONS
        or row_count**2 * column_count <= MAX_OPTIONAL_SEARCH_COST
    )
    if is_cheap or not estimates or method.is_classical or column_space:
        column_space = column_space or "scaled"
        estimates[column_space] = estimate_divergence(data, method, column_space, context)
    space = max(estimates, key=lambda name: estimates[name].lower_confidence_bound)
    return estimates[space], space


def _embed_in_predictions(ensemble: CrossFittedEnsemble) -> Dataset | None:
    """Return the scored rows with their predictions as features, if those make a usable space."""
    data, predictions = ensemble.canonical.data, ensemble.canonical_predictions
    points = predictions.reshape(len(predictions), -1)
    if points.shape[1] > PARAMETERS.max_prediction_space_classes:
        return None
    scored = data if len(points) == data.row_count else take_rows(data, np.arange(len(points)))
    if len(scored.target.stratum_sizes) < len(data.target.stratum_sizes):
        return None
    # Of two class probabilities, one determines the other.
    return replace_features(scored, points[:, 1:] if points.shape[1] == 2 else points)
