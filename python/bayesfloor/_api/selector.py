"""`select_features` as a scikit-learn transformer. Importing this module loads scikit-learn."""

from typing import Any, Self

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from bayesfloor._api.diagnostics import select_features
from bayesfloor._formatting.values import format_list


class BayesFeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the columns that `select_features` selects.

    Parameters
    ----------
    min_features : int, default 1
        Keep this many even if they do not lower the error, so that the next step has an input.
    max_features : int, optional
        Keep at most this many.
    n_jobs : int, optional
        The maximum number of threads. By default, every core that the process may use.
    random_state : int or numpy.random.Generator, optional
        Seeds the split of the rows into halves. By default, a fixed seed.

    Attributes
    ----------
    result_ : FeaturesResult
        The columns in the order of selection, and the bounds at each step.
    support_ : ndarray of bool
        The mask of the selected columns.

    Examples
    --------
    >>> import bayesfloor as bf
    >>> import numpy as np
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> X = np.random.default_rng(0).normal(size=(1000, 10))
    >>> model = make_pipeline(bf.BayesFeatureSelector(), KNeighborsClassifier())
    >>> model.fit(X, X[:, 3] * X[:, 8] > 0)[0].get_support(indices=True)
    array([3, 8])
    """

    def __init__(
        self,
        *,
        min_features: int = 1,
        max_features: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.min_features = min_features
        self.max_features = max_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = "auto", time: Any = None) -> Self:
        """Select columns of `X` for the target `y`. `groups` and `time` are as in `Study`."""
        if is_into_dataframe(X):  # not converted, since the encoder handles its text and dates
            names: list[Any] = nw.from_native(X, eager_only=True).columns
            validate_data(self, X, y, skip_check_array=True)
        else:
            X = validate_data(
                self, X, y, accept_sparse="csr", ensure_all_finite="allow-nan", ensure_min_samples=2
            )[0]
            names = list(range(X.shape[1]))
        # A series or a categorical keeps its index and its type, which an array would lose.
        if not (hasattr(y, "to_numpy") or is_into_dataframe(y)):
            y = column_or_1d(y, warn=True)
        self.result_ = select_features(
            X,
            y,
            min_features=self.min_features,
            max_features=self.max_features,
            groups=groups,
            time=time,
            n_jobs=self.n_jobs,
            rng=self.random_state,
        )
        selected = set(map(str, self.result_.features))
        self.support_ = np.array([str(name) in selected for name in names])
        return self

    def transform(self, X: Any) -> Any:
        """Return the selected columns: as an array, unless `set_output` requests a data frame."""
        if not is_into_dataframe(X):
            return super().transform(X)
        # scikit-learn would first force all the columns into one type, which dates do not allow.
        selected = self.get_support(indices=True).tolist()
        frame = nw.from_native(X, eager_only=True)
        fitted_names = list(getattr(self, "feature_names_in_", frame.columns))
        if len(frame.columns) != self.n_features_in_ or frame.columns != fitted_names:
            raise ValueError(
                f"X must have the {self.n_features_in_:,} columns that it had in fit, in the same "
                f"order, but has {format_list(frame.columns)}."
            )
        subset = frame[:, selected]
        output_config = getattr(self, "_sklearn_output_config", {})
        match output_config.get("transform", get_config()["transform_output"]):
            case "pandas":
                return subset.to_pandas()
            case "polars":
                return subset.to_polars()
        columns = [column.to_numpy() for column in subset.iter_columns()]
        if not all(column.ndim == 1 and column.dtype.kind in "biuf" for column in columns):
            columns = [np.fromiter(column.to_list(), object) for column in subset.iter_columns()]
        return np.column_stack(columns) if columns else np.empty((len(X), 0))

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
