"""Cross-fitting: each row is predicted by learners and stacking weights fitted without it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np

from bayesfloor._dataset import splits
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._learners import registry, stacking
from bayesfloor._learners.features import FeatureViews, ViewEncoder
from bayesfloor._learners.halving import SuccessiveHalving, Trial, compute_validation_size
from bayesfloor._learners.jobs import Job, JobResult, SelectedLearner, run_jobs
from bayesfloor._learners.models.pairs import find_significant_pairs
from bayesfloor._learners.options import LearnerOptions
from bayesfloor._learners.response import compute_normalised_mse, make_response
from bayesfloor._learners.stacking import StackingModel
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._runtime.threads import WorkerPool
from bayesfloor._stats.ranks import interleave_strata

# With fewer feature values for each thread, contention for the GIL outweighs the parallelism.
MIN_VALUES_PER_THREAD = 4000
# The fraction of the progress bar that the first fold takes.
SELECTION_PROGRESS = 0.3

type _Report = Callable[[float], object]


class LearnerRecord(NamedTuple):
    """A learner that was tried. Its MSE is divided by that of the null model on the same rows."""

    name: str
    weight: float
    normalised_mse: float
    seconds: float
    is_selected: bool


class _Member(NamedTuple):
    """A selected learner, its score sets for each fold's test rows, and the time of those fits."""

    selected: SelectedLearner
    scores_by_fold: list[Array]
    seconds: float


class CrossFit:
    """Out-of-fold predictions for the first `scored_count` rows of a shuffled dataset.

    Attributes
    ----------
    predictions : ndarray of shape (scored_count, classes), or (scored_count,)
        Class probabilities under the dataset's class frequencies, or values of a numeric target.
    selected : list of SelectedLearner
        The members of the ensemble.
    stacking_model : StackingModel
        Their weights, fitted on all the folds.
    records : list of LearnerRecord
    residuals : ndarray
        Those in which the pairwise interactions were looked for.
    """

    def __init__(
        self, data: Dataset, scored_count: int, options: LearnerOptions, context: ExecutionContext
    ) -> None:
        self._data, self._scored_count, self._context = data, scored_count, context
        self.options, self.response = options, make_response(data.target)
        with self.create_pool() as pool, context.create_progress_bar("learning") as report:
            pending_folds = pool.run([self._make_folds])
            _, self._views = pool.call(self.prepare_views, data)
            [(self._ordered_folds, self._folds)] = pending_folds
            halving = SuccessiveHalving(self.response, *self._folds[0], options.preset, pool)
            members, stacked = self._fit_members(halving, pool, report)
            self.records = pool.call(self._list_records, members, halving.trials)
        self.selected = [member.selected for member in members]
        self.predictions = self.response.export_predictions(stacked)

    def predict_with_fewer_rows(self, fractions: Sequence[float]) -> list[tuple[Array, Array]]:
        """Refit on each fraction, at most 0.5, of a fold's training rows.

        Returns the indices of the test rows and their predictions, for each fraction.
        """
        response, halves = self.response, self._split_into_halves()

        def subsample_rows(member: SelectedLearner, train: Array, fraction: float) -> Array:
            """Take `fraction` of the rows that the learner used, which its budget may limit."""
            available = self.prioritise_rare_classes(train[: math.ceil(fraction * len(train))])
            return available[: math.ceil(fraction * member.learner.row_budgets[member.level])]

        refits = [
            Job(member.reduce_budget(), subsample_rows(member, train, fraction), test)
            for fraction in fractions
            for train, test in halves
            for member in self.selected
        ]
        rows, model = np.concatenate([half.test for half in halves]), self._first_stacking_model
        with self.create_pool() as pool:
            results = batched(self._run_jobs(refits, pool), len(self.selected), strict=True)
            score_sets = (np.concatenate([each.scores for each in batch]) for batch in results)
            return [
                (rows, response.export_predictions(model.predict(np.dstack(scores), response)))
                for scores in batched(score_sets, len(halves), strict=True)
            ]

    def stack_with(self, other_predictions: Array) -> Array:
        """Return the out-of-fold stacking of `predictions` with others for the same rows."""
        response = self.response
        both = map(response.convert_predictions_to_scores, (self.predictions, other_predictions))
        scores = stacking.bound_scores(list(both), response)
        with self.create_pool() as pool:
            _, stacked = self._stack_folds([scores[:, :, fold.test] for fold in self._folds], pool)
        return response.export_predictions(stacked)

    def create_pool(self) -> WorkerPool:
        """Return a pool with as many threads as the table and the preset can keep busy."""
        work = self._data.table.values.size / self.options.preset.cost_weight
        return WorkerPool(min(self._context.thread_count, 1 + int(work // MIN_VALUES_PER_THREAD)))

    def prepare_views(self, data: Dataset) -> tuple[ViewEncoder, FeatureViews]:
        """Return the views of this dataset, or of the same rows in another encoding."""
        with_factors = any(booster.uses_crosses for booster in self.options.preset.boosters)
        context = self._context.without_progress()
        encoder, views = ViewEncoder.fit(data.table, context, with_factors=with_factors)
        if self.options.estimators:
            from bayesfloor._learners.models.external import OriginalRows  # loads scikit-learn

            views = views._replace(original=OriginalRows.from_dataset(self.options.frame, data))
        return encoder, views

    def prioritise_rare_classes(self, train: Array) -> Array:
        """Order `train` so that rare classes are oversampled in any prefix that a learner reads."""
        target = self._data.target
        order = interleave_strata(target.strata[train], np.sqrt(target.stratum_sizes))
        return np.asarray(train[order])

    def _fit_members(
        self, halving: SuccessiveHalving, pool: WorkerPool, report: _Report
    ) -> tuple[list[_Member], Array]:
        """Return the members, and their stacked predictions."""
        response, preset = self.response, self.options.preset
        members, trials = self._fit_external_members(pool), []
        if self.options.use_defaults:
            learners = registry.list_default_learners(self._views, response, preset)
            trials = halving.select(
                learners, self._views, (), lambda x: report(SELECTION_PROGRESS * x)
            )
            members += self._score_folds(
                trials, halving, pool, lambda x: report(x + SELECTION_PROGRESS * (1 - x))
            )
        # An interaction that remains in the residuals would invalidate every bound. Crosses absorb
        # part of one, such as an equality of two columns, and so would hide the rest.
        uncrossed = [each for each in members if each.selected.learner.view != "factored"]
        stacked = self._stack_members(uncrossed or members, pool)
        self.residuals = residuals = np.zeros(self._data.row_count, np.float32)
        residuals[: self._scored_count] = response[: self._scored_count].compute_residuals(stacked)
        scaled = self._views.scaled
        if trials and len(pool.call(find_significant_pairs, scaled, response, residuals)):
            self._views = self._views._replace(paired=np.column_stack([scaled, residuals]))
            learners = registry.list_pair_learners(self._views, response, preset)
            reselected = halving.select(learners, self._views, trials)
            if added := [trial for trial in reselected if trial not in trials]:
                members += self._score_folds(added, halving, pool, lambda _: None)
        if 0 < len(uncrossed) < len(members) or members[-1].selected.learner.view == "paired":
            stacked = self._stack_members(members, pool)
        return members, stacked

    def _fit_external_members(self, pool: WorkerPool) -> list[_Member]:
        if not self.options.estimators:
            return []
        from bayesfloor._learners.models.external import list_external_learners

        members = []
        for learner in list_external_learners(self.options, self._data):
            selected = SelectedLearner(learner, 0)
            results = self._run_jobs([Job(selected, *fold) for fold in self._folds], pool)
            scores, seconds = zip(*results, strict=True)
            members.append(_Member(selected, list(scores), sum(seconds)))
        return members

    def _split_into_halves(self) -> list[splits.Fold]:
        """Return training rows from opposite ends, each with test rows outside its first half.

        A large table needs only one, since the choice of its rows has little effect.
        """
        preset, halves = self.options.preset, []
        max_rows = 2 * compute_validation_size(self.response, preset)
        is_tested = np.arange(self._data.row_count) >= self._scored_count
        count = preset.half_size_fit_count if self._scored_count < max_rows else 1
        for index, (train, test) in enumerate(self._ordered_folds[:count]):
            train = train[::-1] if index else train
            if splits.find_clusters(self._data) is None:
                test = np.r_[test, np.sort(train[math.ceil(len(train) / 2) :])]
            test = test[~is_tested[test]][:max_rows]
            is_tested[test] = True
            halves.append(splits.Fold(train, test))
        return [half for half in halves if len(half.test)]

    def _make_folds(self) -> tuple[list[splits.Fold], list[splits.Fold]]:
        """Return the first two folds in the splitter's order of rows, and all the folds."""
        data, scored_count, preset = self._data, self._scored_count, self.options.preset
        fold_count = preset.fold_count
        if splits.find_clusters(data) is None:
            rows_per_class = data.row_count / max(self.response.output_count, 2)
            fold_count -= int(np.searchsorted(preset.fold_count_thresholds, rows_per_class))
        folds = [
            fold for fold in splits.make_folds(data, fold_count) if fold.test[0] < scored_count
        ]
        return folds[:2], [
            splits.Fold(self.prioritise_rare_classes(train), test[test < scored_count])
            for train, test in folds
        ]

    def _run_jobs(
        self, jobs: list[Job], pool: WorkerPool, report: _Report = lambda _: None
    ) -> list[JobResult]:
        client = self._context.running_client
        return run_jobs(jobs, self._views, self.response, pool, client, report)

    def _score_folds(
        self, trials: list[Trial], halving: SuccessiveHalving, pool: WorkerPool, report: _Report
    ) -> list[_Member]:
        """Fit the trials' learners on the other folds. The first reuses the models of `halving`."""
        first_fold = pool.run([partial(halving.score_test_rows, trial) for trial in trials])
        selected = [SelectedLearner(trial.learner, trial.best_level) for trial in trials]
        jobs = [Job(member, *fold) for fold in self._folds[1:] for member in selected]
        results, members = self._run_jobs(jobs, pool, report), []
        for index, (trial, first_scores) in enumerate(zip(trials, first_fold, strict=True)):
            own = [JobResult(first_scores, trial.seconds), *results[index :: len(trials)]]
            scores, seconds = zip(*own, strict=True)
            members.append(_Member(selected[index], list(scores), sum(seconds)))
        return members

    def _stack_members(self, members: list[_Member], pool: WorkerPool) -> Array:
        by_fold = zip(*(member.scores_by_fold for member in members), strict=True)
        models, stacked = self._stack_folds(list(map(np.concatenate, by_fold)), pool)
        self.stacking_model, self._first_stacking_model = models
        return stacked

    def _stack_folds(
        self, scores: list[Array], pool: WorkerPool
    ) -> tuple[tuple[StackingModel, StackingModel], Array]:
        """Predict each fold by weights fitted on the others.

        Returns the model of all the folds and that for the first, and all the predictions.
        """
        response, fold_indices = self.response, range(len(scores))
        validation_size = compute_validation_size(response, self.options.preset)
        rows_per_fold = 2 * validation_size // len(scores) + 1
        stacked = np.empty((response.output_count, self._scored_count), np.float32)

        def fit_without(held_out: int | None, initial: StackingModel | None) -> StackingModel:
            folds = [fold for fold in fold_indices if fold != held_out] or [0]
            rows = np.concatenate([self._folds[fold].test[:rows_per_fold] for fold in folds])
            inputs = np.concatenate([scores[fold][..., :rows_per_fold] for fold in folds], axis=2)
            return stacking.fit_stacking(inputs, response[rows], response, initial)

        def predict_fold(fold: int, initial: StackingModel) -> StackingModel:
            model = fit_without(fold, initial)
            stacked[:, self._folds[fold].test] = model.predict(scores[fold], response)
            return model

        overall = pool.call(fit_without, None, None)
        first, *_ = pool.run([partial(predict_fold, fold, overall) for fold in fold_indices])
        return (overall, first), stacked

    def _list_records(self, members: list[_Member], trials: list[Trial]) -> list[LearnerRecord]:
        """Describe the members by all their folds, and the other trials by the first."""
        records, weights = {}, iter(self.stacking_model.coefficients.tolist())
        observed = self.response[np.concatenate([fold.test for fold in self._folds])]
        for trial in trials:
            name = trial.learner.name
            records[name] = LearnerRecord(name, 0.0, trial.mse, trial.seconds, False)
        for selected, scores_by_fold, seconds in members:
            name, score_sets = selected.learner.name, np.concatenate(scores_by_fold, axis=2)
            predictions = map(observed.predict_centred, score_sets)
            mse = min(compute_normalised_mse(each, observed) for each in predictions)
            weight = sum(next(weights) for _ in score_sets)
            records[name] = LearnerRecord(name, max(weight, 0.0), mse, seconds, True)
        return sorted(records.values(), key=lambda record: (-record.weight, record.normalised_mse))
