"""Problems with real columns and a known ceiling.

A strong model, the teacher, is fitted on most of a real table. The other rows get new labels, drawn
from its probabilities or made of its predictions plus shuffled residuals. No model can predict
those labels better than the teacher does.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler

from populations import (
    MAX_ROWS,
    convert_dates,
    count_classes,
    create_study,
    load_population,
    predict_with,
    run_bagged_lightgbm,
)

POOL_FRACTION, MAX_POOL_ROWS = 0.4, 48_000


def run_boosted_teacher(train, y, test):
    return run_bagged_lightgbm(convert_dates(train), y, convert_dates(test), n_jobs=1)


def run_neural_teacher(train, y, test):
    """Average two networks with two hidden layers, each stopped early."""
    train, test = convert_dates(train), convert_dates(test)
    encoder = make_column_transformer(
        (
            OneHotEncoder(min_frequency=20, max_categories=64, handle_unknown="ignore"),
            list(train.select_dtypes("category")),
        ),
        remainder=make_pipeline(
            SimpleImputer(strategy="median", add_indicator=True),
            QuantileTransformer(random_state=0),
            StandardScaler(),
        ),
        sparse_threshold=0,
    )
    train = encoder.fit_transform(train).astype(np.float32)
    test, predictions = encoder.transform(test).astype(np.float32), []
    for seed in range(2):
        network = (MLPClassifier if count_classes(y) else MLPRegressor)(
            hidden_layer_sizes=(128, 64), alpha=0.02, early_stopping=True, random_state=seed
        )
        if not count_classes(y):
            network = TransformedTargetRegressor(network, transformer=StandardScaler())
        with warnings.catch_warnings(action="ignore"):
            predictions.append(predict_with(network.fit(train, y), test))
    return np.mean(predictions, axis=0, dtype=float)


def run_stacked_teacher(train, y, test):
    """Use this package's own ensemble, the most accurate of the three on most tables."""
    return predict_with(create_study(train, y).fit_model(), test)


TEACHERS = {
    "boosted": run_boosted_teacher,
    "neural": run_neural_teacher,
    "stacked": run_stacked_teacher,
}


@dataclass
class TeacherProblem:
    """A pool of rows, with their real labels and the teacher's predictions."""

    name: str
    frame: pd.DataFrame
    real_labels: np.ndarray
    optimal: np.ndarray

    @classmethod
    def load(cls, directory, table, teacher, cache_directory):
        frame, y = load_population(directory, table, MAX_ROWS + MAX_POOL_ROWS)
        cut = min(int(POOL_FRACTION * len(y)), MAX_POOL_ROWS)
        path = cache_directory / f"{table}, {teacher}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, TEACHERS[teacher](frame[cut:], y[cut:], frame[:cut]))
        return cls(path.stem, frame[:cut], y[:cut], np.load(path))

    @property
    def residuals(self):
        residuals = self.real_labels - self.optimal
        return residuals - residuals.mean()

    def sample(self, row_count, seed):
        """Return rows, their new labels, and their optimal predictions."""
        rng = np.random.default_rng([seed, row_count, *self.name.encode()])
        rows = rng.choice(len(self.frame), row_count, replace=False)
        optimal = self.optimal[rows]
        if optimal.ndim == 1:
            y = optimal + rng.choice(self.residuals, row_count, replace=False)
        else:
            y = (rng.random((row_count, 1)) > optimal.cumsum(axis=1)[:, :-1]).sum(axis=1)
        return self.frame.iloc[rows].reset_index(drop=True), y, optimal

    def compute_ceilings(self):
        """Return the teacher's expected score on its own labels, in each metric."""
        optimal = self.optimal
        if optimal.ndim == 1:
            return {"r2": optimal.var() / (optimal.var() + self.residuals.var())}
        aucs = list(map(compute_expected_auc, optimal.T))
        return {"accuracy": optimal.max(axis=1).mean(), "roc_auc": np.mean(aucs)}


def compute_expected_auc(p):
    """Count each row as positive and as negative, weighted by its true probability `p`."""
    is_positive = np.repeat([True, False], len(p))
    return roc_auc_score(is_positive, np.r_[p, p], sample_weight=np.r_[p, 1 - p].clip(0))
