"""A study's dataset and options, with the fits that its analyses share."""

import threading
from dataclasses import replace
from typing import Any

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.priors import apply_priors
from bayesfloor._dataset.splits import assign_time_blocks
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._dependence.resolver import mark_duplicates
from bayesfloor._encoding.numeric_target import convert_to_regression
from bayesfloor._estimation.graph import Method
from bayesfloor._learners.options import LearnerOptions
from bayesfloor._model.ensemble import CrossFittedEnsemble, predict_all_rows
from bayesfloor._model.fitting import FitOptions, FittedModel, fit_model
from bayesfloor._model.parameters import PARAMETERS
from bayesfloor._model.sensitivity import SensitivityAnalysis, analyse_sensitivity
from bayesfloor._model.validation import check_classes_span_groups, check_target_scale
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext

SPACES = ("auto", "scaled", "raw", "cosine")


class ModelCache:
    """Runs each fit once, however many analyses and threads ask for it.

    Parameters
    ----------
    data : Dataset
        With the dependence that the caller declared.
    context : ExecutionContext
    space : str or None
        The caller's choice among `SPACES`, if any.
    detect : bool
        Whether to look for dependence that was not declared.
    learners : LearnerOptions, optional
        By default, the fast preset.
    """

    def __init__(
        self,
        data: Dataset,
        context: ExecutionContext,
        space: str | None,
        *,
        detect: bool,
        learners: LearnerOptions | None = None,
    ) -> None:
        check_target_scale(data.target)
        self.data, self.context, self.space, self.detect = data, context, space, detect
        self.learners = learners or LearnerOptions()
        self._declared: Dataset | None = None
        self._regression: ModelCache | None = None
        # The keys hold `use_learners` and `column_space`. Datasets are hashed by identity.
        self._analyses: dict[tuple[bool, str | None], SensitivityAnalysis] = {}
        self._models: dict[tuple[Dataset, bool, str | None], FittedModel] = {}
        self._ensembles: dict[Dataset, CrossFittedEnsemble] = {}
        self._predictions: dict[Dataset, Array] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    @property
    def fastest_space(self) -> str:
        """The caller's space; or else "scaled" where its graph is reliable, or else "auto".

        The graph alone cannot handle many columns, nor weigh a category or a missing value.
        """
        table = self.data.table
        is_plain = table.sparse is None and not table.prescaled.any()
        is_narrow = table.values.shape[1] <= PARAMETERS.max_graph_only_columns
        return self.space or ("scaled" if is_plain and is_narrow else "auto")

    def as_regression(self) -> ModelCache:
        """Return the cache of the same rows, with the classes read as numbers."""
        if isinstance(self.data.target, RegressionTarget):
            return self
        with self._lock:
            if self._regression is None:
                data = apply_priors(convert_to_regression(self.data), self.data.target.given_priors)
                self._regression = ModelCache(
                    data, self.context, self.space, detect=self.detect, learners=self.learners
                )
            return self._regression

    def analyse_sensitivity(
        self, space: str | None = None, method: Method | None = None
    ) -> SensitivityAnalysis:
        """Settle the assumptions in `space`: by default the caller's, or else "auto"."""
        check_classes_span_groups(self.data)
        options = self._get_options(space or self.space or "auto")
        if method is not None and method.is_classical:  # it takes every row as it comes
            return SensitivityAnalysis(
                replace(options, method=method), assign_time_blocks(self.data)
            )
        key = options.use_learners, options.column_space
        with self._lock:
            if key not in self._analyses:
                if self._declared is None:
                    self._declared = mark_duplicates(assign_time_blocks(self.data), self.context)
                self._analyses[key] = analyse_sensitivity(
                    self._declared,
                    options,
                    lambda data: self._fit(data, options),
                    detect=self.detect,
                )
                self._evict_rejected_fits()
            return self._analyses[key]

    def fit_models(self, analysis: SensitivityAnalysis) -> list[FittedModel]:
        """Return a model for each assumption of `analysis`, the conservative one first."""
        datasets = analysis.conservative, *analysis.alternatives
        if analysis.options.method.is_classical:
            return [fit_model(data, analysis.options) for data in datasets]
        with self._lock:
            return [self._fit(data, analysis.options) for data in datasets]

    def fit_models_with_learners(self) -> tuple[SensitivityAnalysis, list[FittedModel]]:
        """Return the analysis in the learned space, and its models, each with an ensemble."""
        analysis = self.analyse_sensitivity("auto")
        models = self.fit_models(analysis)
        # The risk estimates of a tiny table do not use the learners.
        return analysis, [replace(m, ensemble=self._fit_ensemble(m.data)) for m in models]

    def predict_out_of_fold(self, data: Dataset) -> Array:
        """Return a prediction for every row of `data`. A duplicate gets its representative's."""
        with self._lock:
            if data not in self._predictions:
                ensemble = self._fit_ensemble(data)
                self._predictions[data] = predict_all_rows(
                    data, self.learners, self.context, ensemble
                )
            return self._predictions[data]

    def _get_options(self, space: str) -> FitOptions:
        if space != "auto":
            return FitOptions(self.context, use_learners=False, column_space=space)
        column_space = None if self.space == "auto" else self.space
        return FitOptions(self.context, column_space=column_space, learners=self.learners)

    def _fit(self, data: Dataset, options: FitOptions) -> FittedModel:
        key = data, options.use_learners, options.column_space
        if key not in self._models:
            self._models[key] = model = fit_model(data, options, self._ensembles.get(data))
            if model.ensemble is not None:
                self._ensembles[data] = model.ensemble
        return self._models[key]

    def _fit_ensemble(self, data: Dataset) -> CrossFittedEnsemble:
        with self._lock:
            if data not in self._ensembles:
                self._ensembles[data] = CrossFittedEnsemble.fit(
                    drop_duplicates(data), self.learners, self.context
                )
            return self._ensembles[data]

    def _evict_rejected_fits(self) -> None:
        """Free the fits of the assumptions that were proposed but changed nothing."""
        analyses = self._analyses.values()
        used = {data for each in analyses for data in (each.conservative, *each.alternatives)}
        self._models = {key: model for key, model in self._models.items() if model.data in used}
        self._ensembles = {data: fit for data, fit in self._ensembles.items() if data in used}
