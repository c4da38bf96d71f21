"""The `predictions` argument, checked against the dataset."""

from collections.abc import Hashable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._encoding.class_names import match_class_names
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import ColumnValues, Factor, as_factor, find_missing_rows
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._encoding.roles import is_name
from bayesfloor._formatting.values import format_list
from bayesfloor._metrics.base import Metric
from bayesfloor._metrics.decisions import Accuracy
from bayesfloor._metrics.probabilities import LogLoss
from bayesfloor._metrics.rankings import RankingMetric, RocAuc
from bayesfloor._runtime.arrays import Array

# The tolerance, for each class, on the sum of probabilities that were saved with two decimals.
ROUNDING_TOLERANCE = 0.005


class ModelPredictions(NamedTuple):
    """A model's output for every row: shape (n,) for a numeric target, or else (n, classes).

    Attributes
    ----------
    values : ndarray
        Numeric predictions, or probabilities that sum to 1. These join the stacking model.
    scores : ndarray
        The form on which `metric` equals scikit-learn's score of the caller's own predictions.
    metric : Metric
    scored_class : int or None
        The class whose probability a single column was read as.
    """

    values: Array
    scores: Array
    metric: Metric
    scored_class: int | None = None


def read_predictions(
    predictions: Any, data: Dataset, raw_table: RawTable, metric: Metric, pos_label: Hashable | None
) -> ModelPredictions:
    """Read numeric predictions, class labels, or one or all of the classes' probabilities."""
    first_row = next(iter(predictions), None) if isinstance(predictions, list | tuple) else None
    if (
        isinstance(first_row, tuple) and first_row not in data.target.classes
    ):  # rows of probabilities
        predictions = [list(row) for row in predictions]
    columns = raw_table.read_columns(predictions, "predictions")
    if is_name(predictions):
        _check_not_a_feature(next(iter(columns)), data)
    for column in columns.values():
        if len(missing := find_missing_rows(column)):
            rule, fix = "every row needs one", "predict it, or drop the row"
            raise InvalidValueError("predictions", "a missing value", int(missing[0]), rule, fix)
    column, *other_columns = columns.values()
    if isinstance(data.target, RegressionTarget):
        if other_columns:
            raise ValueError(
                f"predictions must be one number a row, but has {len(columns)} columns."
            )
        values = _read_numbers(column).astype(float)
        return ModelPredictions(values, values, metric)
    if other_columns:
        return _prepare_probabilities(
            _read_probabilities(columns, data.target.classes, _has_default_names(predictions)),
            metric,
            pos_label,
        )
    if (codes := _find_class_codes(column, data.target.classes)) is not None:
        one_hot = np.asarray(codes[:, None] == np.arange(len(data.target.classes)), float)
        return ModelPredictions(one_hot, one_hot, metric.for_hard_labels())
    scored_class = 1 if pos_label is None else data.target.classes.index(pos_label)
    return _prepare_binary_scores(_read_numbers(column), scored_class, metric)


def _has_default_names(predictions: Any) -> bool:
    """Return whether `predictions` is a plain array, a list, or a frame with a `RangeIndex`."""
    if isinstance(predictions, np.ndarray):
        return predictions.dtype.names is None
    names = getattr(predictions, "columns", None)
    return names is None or type(names).__name__ == "RangeIndex"


def _check_not_a_feature(name: Name, data: Dataset) -> None:
    if any(column.name == name and column.used for column in data.table.columns):
        raise ValueError(
            f"predictions names column {name!r}, which the study reads as a feature; "
            f"make the study with drop={name!r}."
        )


def _find_class_codes(column: ColumnValues, classes: tuple[Hashable, ...]) -> Array | None:
    """Return each row's predicted class, or None if the column holds scores of two classes."""
    if not isinstance(column, Factor) and column.ndim > 1:
        return None
    factor, code_of = as_factor(column), {label: code for code, label in enumerate(classes)}
    unknown = [level for level in factor.levels if level not in code_of]
    if not unknown:
        return np.asarray(np.array([code_of[level] for level in factor.levels])[factor.codes])
    if len(classes) > 2 or not all(isinstance(level, Real) for level in factor.levels):
        raise ValueError(
            f"predictions holds {unknown[0]!r}, but the classes are {format_list(classes)}; "
            "pass one of them for each row, or a column of probabilities for each class."
        )
    return None


def _read_probabilities(
    columns: dict[Name, ColumnValues], classes: tuple[Hashable, ...], has_default_names: bool
) -> Array:
    """Return the columns in the order of `classes`, in their own floating-point precision."""
    indices = match_class_names(list(columns), classes, "predictions", is_default=has_default_names)
    probabilities = np.column_stack([_read_numbers(column) for column in columns.values()])
    probabilities = probabilities[:, indices or slice(None)]
    tolerance = min(ROUNDING_TOLERANCE * len(classes), 0.5)
    is_invalid = np.abs(probabilities.sum(axis=1, dtype=float) - 1) > tolerance
    if len(invalid := np.flatnonzero(is_invalid | (probabilities.min(axis=1) < 0))):
        row, rule = int(invalid[0]), "probabilities are positive and sum to 1"
        values = format_list(probabilities[row].tolist(), 4)
        raise InvalidValueError("predictions", values, row, rule, "pass those of predict_proba")
    return probabilities


def _prepare_probabilities(
    probabilities: Array, metric: Metric, pos_label: Hashable | None
) -> ModelPredictions:
    scores = probabilities.astype(float)
    values = scores / scores.sum(axis=1, keepdims=True)
    match metric:
        case LogLoss():
            epsilon = np.finfo(probabilities.dtype).eps
            scores = probabilities.clip(epsilon, 1 - epsilon).astype(float)
        case Accuracy():  # the first of equally probable classes, as in scikit-learn's `predict`
            scores = np.asarray(scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1]), float)
        case RocAuc() if scores.shape[1] == 2 and pos_label is None:
            scores = scores[:, 1:] * [-1, 1]
    return ModelPredictions(values, scores, metric)


def _prepare_binary_scores(scores: Array, scored_class: int, metric: Metric) -> ModelPredictions:
    """Expand one class's probabilities, or scores that only rank the rows, to both classes."""
    column_order = slice(None, None, 1 if scored_class else -1)
    probabilities = scores
    if scores.min() < 0 or scores.max() > 1:
        if not isinstance(metric, RankingMetric):
            raise ValueError(
                f"metric={metric.name!r} needs classes or probabilities, but predictions runs from "
                f"{scores.min():g} to {scores.max():g}; such scores can be judged by 'roc_auc'."
            )
        _, level, counts = np.unique(scores, return_inverse=True, return_counts=True)
        probabilities = (counts.cumsum() - counts / 2)[level] / len(scores)
    both = np.column_stack([1 - probabilities, probabilities])[:, column_order]
    prepared = _prepare_probabilities(both, metric, None)._replace(scored_class=scored_class)
    if isinstance(metric, RankingMetric):  # 1 - p would round small probabilities to one value
        return prepared._replace(scores=np.outer(scores, [-1.0, 1.0])[:, column_order])
    return prepared


def _read_numbers(column: ColumnValues) -> Array:
    """Return a column as floats, keeping the precision of float16 and float32."""
    if isinstance(column, Factor) and all(isinstance(level, Real) for level in column.levels):
        column = np.array(column.levels)[column.codes]
    if isinstance(column, Factor) or column.ndim > 1 or column.dtype.kind not in "biuf":
        raise ValueError("predictions must be numbers, one for each row; convert them first.")
    numbers = column if column.dtype.kind == "f" else column.astype(float)
    if len(infinite := np.flatnonzero(np.isinf(numbers))):
        row, rule = int(infinite[0]), "each must be finite"
        raise InvalidValueError("predictions", "an infinity", row, rule, "correct it")
    return numbers
