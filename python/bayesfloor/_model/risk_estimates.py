"""The measurements of a fit that bear on the Bayes risk."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import ClassificationTarget, RegressionTarget, Target
from bayesfloor._estimation.divergence import DivergenceEstimate, ValidationLoss
from bayesfloor._estimation.parameters import PARAMETERS as ESTIMATION_PARAMETERS
from bayesfloor._model.ensemble import CrossFittedEnsemble
from bayesfloor._model.excess_risk import ExcessRisk, estimate_excess_risk
from bayesfloor._model.parameters import PARAMETERS
from bayesfloor._model.trend import Trend
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, slots=True, kw_only=True)
class RiskEstimates:
    """The input of `risk_bounds`. Each figure is a scalar, or an array over pairs of classes.

    A loss is a Brier score or a mean squared error. For regression, a divergence is the best R².
    """

    candidates: tuple[DivergenceEstimate, ...]
    """Estimates of the divergence: the graph's, then any that the learners' loss implies."""
    null_loss: Any
    """The loss of predicting without the columns."""
    null_error: Any = math.nan
    """The error rate of predicting without the columns."""
    class_count: int = 0
    validation_loss: ValidationLoss | None = None
    """The held-out loss of a real model, which backs "reachable". Classical methods have none."""
    plug_in_loss: ValidationLoss | None = None
    """The loss that the learners' own probabilities imply, which has less variance."""
    excess_risk: ExcessRisk = field(default_factory=ExcessRisk)
    """How far the Bayes risk lies below the estimated loss, for lack of training rows."""
    dimension_penalty: float = 0.0
    """Columns per row. A linear rule of divergence D shows the d = D^2 / (D + this (1 - d))."""
    null_loss_relative_error: float = 0.0
    """The relative standard error of `null_loss`, if the class priors come from the sample."""

    space: str = "learned"
    """Where the graph was built: a fixed space, or "learned"."""
    row_count: int = 0
    """The number of rows that were read."""
    trend: Trend | None = None

    @property
    def graph_divergence(self) -> DivergenceEstimate:
        """The estimate from the neighbour graph."""
        return self.candidates[0]

    @property
    def best_divergence(self) -> DivergenceEstimate:
        """The candidate with the highest lower confidence bound."""
        if len(self.candidates) == 1:
            return self.candidates[0]
        return max(self.candidates, key=lambda candidate: candidate.lower_confidence_bound)

    @classmethod
    def from_graph(
        cls, target: Target, column_count: int, divergence: DivergenceEstimate, space: str
    ) -> Self:
        """Collect the measurements of one graph, whose neighbours' vote is the real model."""
        vote = divergence.vote_loss
        risk = cls._from_target(target, column_count, target.stratum_sizes, divergence, space)
        if vote is None:
            return risk
        if isinstance(target, RegressionTarget):  # the vote's loss is a fraction of the variance
            vote = replace(vote, brier=vote.brier * risk.null_loss)
        # The graph has extrapolated from the vote's loss, and may have as far again to go.
        excess = max(vote.brier - risk.null_loss * (1 - divergence.divergence), 0.0)
        return replace(risk, validation_loss=vote, excess_risk=ExcessRisk(min_bound=excess))

    @classmethod
    def from_learners(
        cls,
        data: Dataset,
        divergence: DivergenceEstimate,
        space: str,
        ensemble: CrossFittedEnsemble,
        trend: Trend,
    ) -> Self:
        """Collect the measurements of a graph and of the ensemble, which is the real model."""
        column_count = data.table.values.shape[1]
        risk = cls._from_target(
            data.target, column_count, ensemble.stratum_sizes, divergence, space
        )
        if isinstance(data.target, RegressionTarget):
            risk = replace(risk, null_loss=ensemble.canonical.data.target.null_loss)
        validation, plug_in = _measure_ensemble_losses(data, ensemble, trend.loss)
        loss, rows = min(trend.loss, risk.null_loss), validation.effective_sample_size
        excess_risk = estimate_excess_risk(loss, trend.prediction_change, rows)
        risk = replace(risk, excess_risk=excess_risk, trend=trend)
        if divergence.vote_loss is None:  # a classical method rests on its graph alone
            return risk
        implied = replace(divergence, unclipped=1 - trend.loss / risk.null_loss)
        if risk.class_count:
            implied = estimate_implied_divergence(validation, risk.null_loss, risk.class_count)
        return replace(
            risk, candidates=(divergence, implied), validation_loss=validation, plug_in_loss=plug_in
        )

    @classmethod
    def _from_target(
        cls,
        target: Target,
        column_count: int,
        stratum_sizes: Array,
        divergence: DivergenceEstimate,
        space: str,
    ) -> Self:
        row_count = int(stratum_sizes.sum())
        priors = _get_stratum_priors(target)
        risk = cls(
            candidates=(divergence,),
            null_loss=target.null_loss,
            dimension_penalty=column_count * float(np.sum(priors**2 / stratum_sizes)),
            space=space,
            row_count=row_count,
        )
        if isinstance(target, RegressionTarget):
            return risk
        variance = priors @ np.square(priors - priors @ priors) / row_count
        relative_error = 2 * math.sqrt(variance) / risk.null_loss
        return replace(
            risk,
            null_error=target.null_error,
            class_count=len(priors),
            null_loss_relative_error=relative_error if target.given_priors is None else 0.0,
        )


def estimate_implied_divergence(
    validation: ValidationLoss, null_loss: Any, class_count: int
) -> DivergenceEstimate:
    """Return the divergence that a classifier's Brier score implies, for scalars or arrays."""
    return DivergenceEstimate(
        unclipped=1 - validation.brier / null_loss,
        row_variance=ESTIMATION_PARAMETERS.default_dispersion
        / (2 * null_loss * validation.effective_sample_size),
        pair_variance=(PARAMETERS.brier_noise_rows / validation.effective_sample_size) ** 2
        / (class_count - 1),
    )


def _get_stratum_priors(target: Target) -> Array:
    if isinstance(target, ClassificationTarget):
        return target.class_priors
    return target.stratum_sizes / len(target.strata)


def _measure_ensemble_losses(
    data: Dataset, ensemble: CrossFittedEnsemble, loss: float
) -> tuple[ValidationLoss, ValidationLoss | None]:
    """Return the out-of-fold loss, and for classification the plug-in loss."""
    out_of_fold = ensemble.out_of_fold
    if ensemble.class_priors is None:
        sample_size = out_of_fold.compute_effective_sample_size(out_of_fold.squared_errors)
        return ValidationLoss(loss, loss, sample_size), None
    probabilities, weights, errors = (
        out_of_fold.predictions,
        out_of_fold.weights,
        out_of_fold.errors,
    )
    clustered_values = [out_of_fold.squared_errors, errors]
    if data.dependence.groups is not None:
        # If labels go by subject, a new subject can be wholly misclassified though none here was.
        clustered_values.append(out_of_fold.targets == ensemble.class_priors.argmax())
    sample_size = out_of_fold.compute_effective_sample_size(*clustered_values)
    plug_in_error = 1 - weights @ probabilities.max(axis=1)
    plug_in_brier = 1 - weights @ np.vecdot(probabilities, probabilities)
    return (
        ValidationLoss(float(weights @ errors), loss, sample_size),
        ValidationLoss(plug_in_error, plug_in_brier, sample_size),
    )
