"""The ensemble as a scikit-learn estimator. Importing this module loads scikit-learn."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from bayesfloor._api.options import Options, PreparedTable, prepare_labelled
from bayesfloor._encoding.labels import TargetKind
from bayesfloor._model.predictor import Predictor


class _StackedEstimator(BaseEstimator):  # type: ignore[misc]
    _target: ClassVar[TargetKind]

    def __init__(self, options: Options | None = None) -> None:
        self.options = options

    def fit(self, X: Any, y: Any) -> Self:
        """Run a new study of `X` and `y` with the same options, and refit its ensemble."""
        options: Options = (self.options or {}) | {"target": self._target}
        return self._adopt_study(prepare_labelled(X, y, options))

    def _adopt_study(self, prepared: PreparedTable) -> Self:
        _, (model, *_) = prepared.cache.fit_models_with_learners()
        self.predictor_ = Predictor.fit(model, prepared.raw_table, prepared.sentence_encoder)
        encoder = self.predictor_.encoder
        self.n_features_in_ = encoder.input_width
        if encoder.has_column_names:
            self.feature_names_in_ = np.array(list(encoder.columns), object)
        return self

    def _predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.predictor_.predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.categorical = inputs.string = True
        return tags


class StackedClassifier(ClassifierMixin, _StackedEstimator):  # type: ignore[misc]
    """The classifier that `Study.fit_model` returns. It takes rows as the study took them.

    Parameters
    ----------
    options : dict, optional
        The options of `Study` that `fit` uses.
    """

    _target = "classes"

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of the columns of `predict_proba`."""
        check_is_fitted(self)
        return np.asarray(self.predictor_.classes)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the class probabilities of each row, under the study's priors."""
        return self._predict(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's most probable class."""
        return np.asarray(self.classes_[self._predict(X).argmax(axis=1)])


class StackedRegressor(RegressorMixin, _StackedEstimator):  # type: ignore[misc]
    """The regressor that `Study.fit_model` returns. It takes rows as the study took them.

    Parameters
    ----------
    options : dict, optional
        The options of `Study` that `fit` uses.
    """

    _target = "numeric"

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return each row's expected target."""
        return self._predict(X)


def fit_estimator(prepared: PreparedTable) -> StackedClassifier | StackedRegressor:
    """Return the estimator of a study, which reuses its selection of learners and their weights."""
    estimator_type = StackedClassifier if prepared.cache.data.target.classes else StackedRegressor
    return estimator_type(prepared.reusable_options.copy())._adopt_study(prepared)
