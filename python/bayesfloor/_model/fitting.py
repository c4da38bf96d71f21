"""Every stage of a fit, in order."""

from dataclasses import dataclass, field, replace

from bayesfloor._dataset.columns import list_text_columns
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._estimation.graph import Method
from bayesfloor._learners.options import LearnerOptions
from bayesfloor._model.ensemble import CrossFittedEnsemble
from bayesfloor._model.graphs import estimate_divergence, estimate_divergence_with_learners
from bayesfloor._model.parameters import PARAMETERS
from bayesfloor._model.risk_estimates import RiskEstimates
from bayesfloor._model.trend import measure_trend
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._stats.predictions import OutOfFoldPredictions


@dataclass(frozen=True, slots=True)
class FitOptions:
    """How to fit, under any assumption about the rows.

    Attributes
    ----------
    context : ExecutionContext
    use_learners : bool
    column_space : str or None
        The space of the graph of the columns. None is "scaled", and with learners, optional.
    method : Method
        The estimator of the divergence from a graph.
    learners : LearnerOptions
    """

    context: ExecutionContext
    use_learners: bool = True
    column_space: str | None = None
    method: Method = field(default_factory=Method)
    learners: LearnerOptions = field(default_factory=LearnerOptions)

    def needs_learners(self, row_count: int) -> bool:
        """Return whether a fit of this many distinct rows uses the learners."""
        return self.use_learners and row_count >= PARAMETERS.min_learner_rows


@dataclass(frozen=True, slots=True, eq=False)
class FittedModel:
    """A dataset, and everything that was fitted to it. Reading a field computes nothing.

    Attributes
    ----------
    data, distinct : Dataset
        The rows with their duplicates, and without.
    options : FitOptions
    risk : RiskEstimates
    ensemble : CrossFittedEnsemble or None
    half_size_predictions : OutOfFoldPredictions or None
        Predictions of some rows of `distinct`, from half the training rows.
    """

    data: Dataset
    distinct: Dataset
    options: FitOptions
    risk: RiskEstimates
    ensemble: CrossFittedEnsemble | None = None
    half_size_predictions: OutOfFoldPredictions | None = None

    @property
    def duplicate_count(self) -> int:
        """The number of rows that were not counted."""
        return self.data.row_count - self.distinct.row_count

    @property
    def class_priors(self) -> tuple[float, ...]:
        """The priors that the estimates refer to. Empty for a numeric target."""
        target = self.distinct.target
        return (
            tuple(target.class_priors.tolist()) if isinstance(target, ClassificationTarget) else ()
        )

    @property
    def out_of_fold(self) -> OutOfFoldPredictions:
        """The ensemble's predictions, with `rows` as indices into `data`."""
        assert self.ensemble is not None
        predictions = self.ensemble.out_of_fold
        return replace(predictions, rows=self.data.distinct_rows[predictions.rows])


def fit_model(
    data: Dataset,
    options: FitOptions,
    ensemble: CrossFittedEnsemble | None = None,
    half_size: OutOfFoldPredictions | None = None,
) -> FittedModel:
    """Fit one dataset, whose dependence structure is settled.

    `ensemble` and `half_size` are the results of stages 2 and 3, if the caller has them already.
    """
    context, method, space = options.context, options.method, options.column_space
    # 1. Count duplicate rows once.
    distinct = drop_duplicates(data)
    if not options.needs_learners(distinct.row_count):
        space = space or "scaled"
        divergence = estimate_divergence(distinct, method, space, context)
        risk = RiskEstimates.from_graph(
            distinct.target, distinct.table.values.shape[1], divergence, space
        )
        return FittedModel(data, distinct, options, _allow_for_text(risk, data), ensemble)
    # 2. Select the learners, cross-fit them, and stack their out-of-fold predictions.
    ensemble = ensemble or CrossFittedEnsemble.fit(distinct, options.learners, context)
    # 3. Refit on half the rows. The change in the predictions shows how much is left to learn.
    half_size = half_size or ensemble.predict_with_fewer_rows([0.5])[0]
    trend = measure_trend(ensemble.out_of_fold, half_size)
    # 4. Estimate the divergence from the neighbour graphs of the predictions and of the columns.
    divergence, space = estimate_divergence_with_learners(ensemble, method, space, context)
    # 5. Collect the measurements that `risk_bounds` turns into bounds and intervals.
    risk = RiskEstimates.from_learners(distinct, divergence, space, ensemble, trend)
    return FittedModel(data, distinct, options, _allow_for_text(risk, data), ensemble, half_size)


def _allow_for_text(risk: RiskEstimates, data: Dataset) -> RiskEstimates:
    """Remove the bound on the excess risk if there is text, which no learner here fully reads."""
    if not list_text_columns(data.table.columns):
        return risk
    return replace(risk, excess_risk=risk.excess_risk._replace(min_bound=risk.null_loss))


def refit_with_predictions(model: FittedModel, predictions: Array) -> FittedModel:
    """Return the model with held-out `predictions` of every row stacked onto its ensemble."""
    assert model.ensemble is not None
    ensemble = model.ensemble.stack_with(predictions[model.data.distinct_rows])
    return fit_model(model.data, model.options, ensemble, model.half_size_predictions)
