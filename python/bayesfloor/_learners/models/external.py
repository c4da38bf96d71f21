"""The caller's scikit-learn estimators, fitted to the caller's own rows and labels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import _safe_indexing

from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import ClassificationTarget
from bayesfloor._learners.learner import Learner, Model
from bayesfloor._learners.options import LearnerOptions
from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._runtime.arrays import Array

SCORE_METHODS = "predict_proba", "decision_function"


@dataclass(frozen=True, slots=True)
class OriginalRows:
    """Some rows of the caller's container, which are copied only when an estimator reads them."""

    frame: Any
    indices: Array
    labels: Array | None = None

    @classmethod
    def from_dataset(cls, frame: Any, data: Dataset) -> Self:
        """Return the rows that `data` encodes, with their labels as the caller gave them."""
        target, rows = data.target, data.table.source_rows
        labels: Array = target.values
        if isinstance(target, ClassificationTarget):
            labels = target.class_array[target.codes]
        return cls(frame, np.arange(data.row_count) if rows is None else rows, labels)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, each of which counts as one value."""
        return len(self.indices), 1

    def __getitem__(self, rows: Array) -> Self:
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, indices=self.indices[rows], labels=labels)

    def copy_rows(self) -> Any:
        """Return the rows in a new container of the caller's type."""
        return _safe_indexing(self.frame, self.indices)


def list_external_learners(options: LearnerOptions, data: Dataset) -> list[Learner]:
    """Return a learner for each estimator, which must suit the kind of target."""
    has_classes = isinstance(data.target, ClassificationTarget)
    for name, estimator in options.estimators:
        if is_regressor(estimator) if has_classes else is_classifier(estimator):
            kind, reading, other = (
                ("regressor", "classes", "numeric")
                if has_classes
                else ("classifier", "numbers", "classes")
            )
            raise TypeError(
                f"learners has the {kind} {name}, but the labels are read as {reading} here; pass "
                f"an estimator of the other kind, or target={other!r}."
            )
        if has_classes and not any(hasattr(estimator, each) for each in SCORE_METHODS):
            raise TypeError(
                f"learners has {name}, but a classifier needs {' or '.join(SCORE_METHODS)}."
            )
    budgets = [data.row_count]
    return [
        Learner(name, partial(_fit_estimator, name, each), "original", budgets, extrapolates=True)
        for name, each in options.estimators
    ]


def _fit_estimator(
    name: str, estimator: Any, train: OriginalRows, response: Response, _: Sequence[int]
) -> Iterator[Model]:
    assert train.labels is not None
    if not isinstance(response, ClassResponse):
        with _annotate_errors(name):
            (fitted := deepcopy(estimator)).fit(train.copy_rows(), train.labels)
        yield partial(_predict_numbers, name, fitted, response[:0])
        return
    classes = train.labels[np.unique(response.values, return_index=True)[1]].tolist()
    if classes[0] == classes[-1]:  # the training rows have one class
        yield _predict_null
        return
    with _annotate_errors(name):
        (fitted := deepcopy(estimator)).fit(train.copy_rows(), train.labels)
        columns = list(map(np.asarray(fitted.classes_).tolist().index, classes))
    yield partial(_predict_classes, name, fitted, columns, response.class_priors)


def _predict_numbers(name: str, fitted: Any, response: Response, test: OriginalRows) -> list[Array]:
    predictions = _call_method(name, fitted.predict, test).reshape(len(test.indices))
    return [response.convert_predictions_to_scores(predictions)]


def _predict_classes(
    name: str, fitted: Any, columns: list[int], class_priors: Array, test: OriginalRows
) -> list[Array]:
    if hasattr(fitted, "predict_proba"):
        probabilities = _call_method(name, fitted.predict_proba, test)[:, columns]
        return [np.log(probabilities / class_priors + 1e-9).T]
    margins = _call_method(name, fitted.decision_function, test).T
    return [(np.array([-margins, margins]) if margins.ndim == 1 else margins)[columns]]


def _predict_null(test: OriginalRows) -> list[Array]:
    return [np.zeros((2, len(test.indices)))]


def _call_method(name: str, method: Any, test: OriginalRows) -> Array:
    with _annotate_errors(name):
        values = np.asarray(method(test.copy_rows()), float)
    if not np.isfinite(values).all():
        raise ValueError(f"the learner {name} predicted NaN or infinity; fix or remove it.")
    return values


@contextmanager
def _annotate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(
            f"Raised by {name}, in learners. It gets the rows of X as they are, without the label, "
            "the groups and the dropped columns, so it must encode categories and missing values."
        )
        raise
