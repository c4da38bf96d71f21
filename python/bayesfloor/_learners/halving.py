"""Selection of the learners and their budgets on one fold, by a variant of successive halving.

Every learner starts at budget level 0. Each round advances, by one level, those that could still
improve the stacking model. The boosters of the slower presets advance until they converge.

References
----------
Jamieson and Talwalkar (2016), "Non-stochastic best arm identification and hyperparameter
optimization", AISTATS.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesfloor._learners.features import FeatureViews
from bayesfloor._learners.learner import FittedLearner, Learner
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.presets import Preset
from bayesfloor._learners.response import ClassResponse, Response, compute_normalised_mse
from bayesfloor._learners.stacking import bound_scores, fit_stacking
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.threads import WorkerPool

# With more classes than the first limit, the validation rows are reduced, down to the second.
MAX_VALIDATION_OUTPUTS = 24
MIN_VALIDATION_ROWS = 200
# Up to this many feature values every simple model is kept: that costs less than a wrong selection.
MAX_ALWAYS_SELECTED_VALUES = 100_000


def compute_validation_size(response: Response, preset: Preset) -> int:
    """Return how many held-out rows suffice to select learners or fit stacking weights."""
    imbalance = 1.0
    if isinstance(response, ClassResponse):
        imbalance = max(PARAMETERS.imbalance_null_loss / max(response.null_loss, 1e-9), 1)
    max_size = preset.validation_rows * MAX_VALIDATION_OUTPUTS / response.output_count
    return int(min(preset.validation_rows * imbalance, max(max_size, MIN_VALIDATION_ROWS)))


@dataclass(slots=True, eq=False)
class Trial:
    """One learner's progress. `model`, `scores` and `mse` are those of `best_level`."""

    learner: Learner
    remaining_models: Iterator[FittedLearner]
    model: FittedLearner
    scores: Array
    mse: float
    """The validation squared error, divided by that of the null model."""
    best_level: int = 0
    last_level: int = 0
    mse_decrease: float | None = None
    """The decrease from the best earlier level to `last_level`. None at level 0."""
    seconds: float = 0.0


class SuccessiveHalving:
    """Trials that are fitted on the rows `train` and validated on a prefix of the rows `test`."""

    def __init__(
        self, response: Response, train: Array, test: Array, preset: Preset, pool: WorkerPool
    ) -> None:
        self._response, self._train, self._preset, self._pool = response, train, preset, pool
        validation_size = compute_validation_size(response, preset)
        self._validation, self._other_test = np.split(test, [validation_size])
        self._observed = response[self._validation]
        self.trials: list[Trial] = []

    def select(
        self,
        learners: list[Learner],
        views: FeatureViews,
        earlier: Sequence[Trial] = (),
        report: Callable[[float], object] = lambda _: None,
    ) -> list[Trial]:
        """Try `learners` beside the `earlier` trials, and return the trials that are selected."""
        self._views = views
        active: list[Trial] = []
        # The most expensive learners start first, which balances the threads' finishing times.
        for trial in self._pool.run([partial(self._start_trial, each) for each in learners[::-1]]):
            active.insert(0, trial)
            report(len(active) / len(learners))
        self.trials += active
        trials = [*earlier, *active]
        while True:
            selected, stacked_mse = self._eliminate_redundant(trials)
            active = [
                trial
                for trial in active
                if self._should_advance(trial, stacked_mse, trial in selected)
            ]
            if not active:
                return selected
            list(self._pool.run([partial(self._advance_trial, trial) for trial in active[::-1]]))

    def score_test_rows(self, trial: Trial) -> Array:
        """Return a trial's scores for every test row, reusing those of the validation rows."""
        if not len(self._other_test):
            return trial.scores
        other_scores = self._score_rows(trial.learner, trial.model, self._other_test)
        return np.concatenate([trial.scores, other_scores], axis=2)

    def _start_trial(self, learner: Learner) -> Trial:
        start, levels = time.perf_counter(), range(len(learner.row_budgets))
        features = getattr(self._views, learner.view)
        models = learner.fit_models(features, self._response, self._train, levels)
        model = next(models)
        scores, errors = self._validate_model(learner, model)
        trial = Trial(learner, models, model, scores, min(errors))
        if learner.cost_growth:
            self._run_to_convergence(trial, errors[-1])
        trial.seconds = time.perf_counter() - start
        return trial

    def _run_to_convergence(self, trial: Trial, mse: float) -> None:
        """Stop at the first level whose last score set gains too little, and keep that level."""
        for model in trial.remaining_models:
            trial.scores, errors = self._validate_model(trial.learner, model)
            trial.model, trial.mse = model, min(errors)
            trial.best_level = trial.last_level = trial.last_level + 1
            decrease, mse = mse - errors[-1], errors[-1]
            cost = trial.learner.get_cost(trial.last_level) * self._preset.cost_weight
            if decrease < PARAMETERS.convergence_tolerance * cost * mse + PARAMETERS.negligible_mse:
                return

    def _advance_trial(self, trial: Trial) -> None:
        """Fit the next level, and accept it if its decrease in MSE justifies its cost."""
        start, model = time.perf_counter(), next(trial.remaining_models)
        scores, errors = self._validate_model(trial.learner, model)
        mse, trial.seconds = min(errors), trial.seconds + time.perf_counter() - start
        # The level of an abrupt decrease is random, so other folds may need one level more.
        follows_abrupt_decrease = (trial.mse_decrease or 0) > 2 * trial.mse
        trial.last_level += 1
        trial.mse_decrease = decrease = trial.mse - mse
        threshold = PARAMETERS.min_improvement * mse**0.5 + 0.5 / len(self._validation)
        if decrease > threshold * trial.learner.relative_cost * self._preset.cost_weight or (
            follows_abrupt_decrease and decrease > -threshold
        ):
            trial.model, trial.scores, trial.mse = model, scores, mse
            trial.best_level = trial.last_level

    def _validate_model(self, learner: Learner, model: FittedLearner) -> tuple[Array, list[float]]:
        """Return the validation score sets, and the normalised MSE of each."""
        score_sets = self._score_rows(learner, model, self._validation)
        predictions = map(self._observed.predict_centred, score_sets)
        return score_sets, [compute_normalised_mse(each, self._observed) for each in predictions]

    def _score_rows(self, learner: Learner, model: FittedLearner, rows: Array) -> Array:
        scores = model.predict_scores(getattr(self._views, learner.view), rows)
        return bound_scores(scores, self._response)

    def _should_advance(self, trial: Trial, stacked_mse: float, is_selected: bool) -> bool:
        next_level, learner = trial.last_level + 1, trial.learner
        if next_level == len(learner.row_budgets) or learner.cost_growth:
            return False
        if stacked_mse * len(self._validation) < 1:
            return False
        if next_level < learner.min_budget_level * stacked_mse**3 + 0.5:
            return True
        if trial.mse_decrease is None:
            required = PARAMETERS.min_explained_ratio * (1 - stacked_mse)
            return is_selected or 1 - trial.mse > required > PARAMETERS.min_explained_variance
        extrapolated_mse = trial.mse - PARAMETERS.extrapolated_levels * trial.mse_decrease
        return extrapolated_mse < stacked_mse and trial.best_level == trial.last_level

    def _eliminate_redundant(self, trials: list[Trial]) -> tuple[list[Trial], float]:
        """Run backward elimination, from the most expensive trial to the cheapest.

        Returns the remaining trials, and the normalised MSE of stacking all of `trials`.
        """
        observed, row_count = self._observed, len(self._validation)
        trial_indices = np.repeat(np.arange(len(trials)), [len(trial.scores) for trial in trials])
        scores = np.concatenate([trial.scores for trial in trials])
        model = fit_stacking(scores, observed, self._response)
        predictions = model.predict(scores, self._response)
        # In regression, a relative change in the squared error is half as many nats for each row.
        loss_scale, is_nearly_separable = row_count / 2, False
        if isinstance(observed, ClassResponse):
            predictions -= observed.class_priors[:, None]
            loss_scale = (model.loss * observed.compute_log_loss(0 * scores[0])[0]) ** 0.5
            is_nearly_separable = model.loss < PARAMETERS.min_informative_loss
        stacked_mse = compute_normalised_mse(predictions, observed)
        min_gain = PARAMETERS.min_absolute_gain + PARAMETERS.min_relative_gain * loss_scale
        min_gain *= self._preset.cost_weight

        is_dropped, loss = np.zeros(len(scores), bool), model.loss
        # The converged boosters go last, and the most accurate of them last of all.
        ranks = [trial.mse if trial.learner.cost_growth else np.inf for trial in trials]
        for index in np.argsort(ranks, kind="stable")[::-1].tolist():
            trial = trials[index]
            cost = trial.learner.get_cost(trial.best_level)
            proposal = is_dropped | (trial_indices == index)
            if self._is_always_selected(trial.learner, cost):
                continue
            if proposal.all() or (is_nearly_separable and trial.mse < stacked_mse + 2 / row_count):
                continue
            if (reduced_loss := model.estimate_loss_without(proposal)) - loss < min_gain * cost:
                is_dropped, loss = proposal, reduced_loss
        remaining = trial_indices[~is_dropped]
        return [trial for index, trial in enumerate(trials) if index in remaining], stacked_mse

    def _is_always_selected(self, learner: Learner, cost: float) -> bool:
        if learner.cost_growth:
            return cost * self._preset.cost_weight <= PARAMETERS.moderate_cost
        size = getattr(self._views, learner.view).size if cost == PARAMETERS.simple_cost else np.inf
        return bool(size <= MAX_ALWAYS_SELECTED_VALUES)
