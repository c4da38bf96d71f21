"""The option `learners`. Importing this module loads scikit-learn."""

from collections import Counter
from collections.abc import Mapping, Set
from copy import deepcopy
from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from bayesfloor._dataset.columns import Name
from bayesfloor._encoding.original_columns import ColumnSelection
from bayesfloor._formatting.values import format_repr
from bayesfloor._learners.options import LearnerOptions


def read_learners(
    learners: Any, X: Any, excluded: Set[Name], base: LearnerOptions
) -> LearnerOptions:
    """Add the caller's estimators to `base`, with the columns of `X` that are not `excluded`."""
    if isinstance(learners, Mapping):
        entries = list(learners.items())
    elif isinstance(learners, list | tuple) and not _is_named(learners):
        entries = list(learners)
    else:
        entries = [learners]
    if not entries:
        raise ValueError("learners is empty; list 'default', estimators, or both.")
    named = [_name_entry(entry) for entry in entries]
    counts: Counter[str] = Counter()
    estimators = []
    for name, estimator in named:
        if not _is_default(estimator):
            counts[name] += 1
            unique_name = name if counts[name] == 1 else f"{name} {counts[name]}"
            estimators.append((unique_name, _copy_estimator(estimator)))
    if not estimators:
        return base
    selection = ColumnSelection.fit(X, excluded)
    return replace(
        base,
        use_defaults=len(estimators) < len(entries),
        estimators=tuple(estimators),
        frame=selection.transform(X),
        selection=selection,
    )


def _is_default(entry: Any) -> bool:
    return isinstance(entry, str) and entry == "default"


def _name_entry(entry: Any) -> tuple[str, Any]:
    name, estimator = entry if _is_named(entry) else (type(entry).__name__, entry)
    return name, estimator


def _is_named(entry: Any) -> bool:
    match entry:
        case tuple((str(name), _)):
            return not _is_default(name)
        case _:
            return False


def _copy_estimator(estimator: Any) -> Any:
    """Return an unfitted copy, so that nothing that it has learned can leak into a fold."""
    is_predictor = hasattr(estimator, "fit") and hasattr(estimator, "predict")
    is_valid = is_predictor and hasattr(estimator, "get_params") and not isinstance(estimator, type)
    if not is_valid or (
        isinstance(estimator, BaseEstimator)
        and get_tags(estimator).estimator_type not in ("classifier", "regressor", None)
    ):
        raise TypeError(
            "learners must hold 'default' and instances of scikit-learn classifiers or regressors, "
            f"but holds {format_repr(estimator)}."
        )
    try:
        copy = clone(estimator)
    except RuntimeError:  # CatBoost fails scikit-learn's check if a parameter is a list
        copy = deepcopy(estimator)
    parameters = copy.get_params(deep=True)
    if copy is estimator or any(map(_is_frozen_predictor, parameters.values())):
        raise ValueError(
            f"learners holds {format_repr(estimator)}, which cannot be refitted on each fold; pass "
            "the unfitted estimator, or give its held-out predictions to headroom."
        )
    # A support vector machine must give a score for each class, not for each pair of them.
    shapes = {name: "ovr" for name in parameters if name.endswith("decision_function_shape")}
    return copy.set_params(**shapes) if shapes else copy


def _is_frozen_predictor(value: Any) -> bool:
    return isinstance(value, FrozenEstimator) and (is_classifier(value) or is_regressor(value))
