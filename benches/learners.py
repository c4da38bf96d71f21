"""CPU time and held-out loss of each base learner, beside its counterpart in scikit-learn.

python benches/learners.py [NAME ...]

A time is the minimum over the repeats, on one thread, of fitting and then predicting as many rows.
A loss is the held-out squared error divided by that of the null model. Stacking recalibrates every
learner, so both sides are scored after stacking their own score sets, fitted on other held-out
rows. Where a learner has a score set for each of several penalties, so does its counterpart.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy import sparse
from sklearn.covariance import OAS
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFwe
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, TargetEncoder, normalize
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from bayesfloor._learners.models import (
    discriminant,
    kernel,
    linear,
    naive_bayes,
    neighbours,
    network,
    screened,
    target_encoding,
)
from bayesfloor._learners.models import sparse as sparse_linear
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse, NumericResponse
from bayesfloor._learners.stacking import bound_scores, fit_stacking
from harness import print_header, print_row

SHAPES = [(500, 10), (6000, 10), (6000, 100)]
SEEDS = range(3)


def draw_linear(rng, row_count, column_count):
    """Return correlated columns and a noisy linear function of them."""
    X = rng.normal(size=(row_count, column_count))
    signal = X @ rng.normal(size=column_count)
    X += rng.normal(size=(row_count, 1))
    return X / np.sqrt(2), signal / signal.std() + 0.5 * rng.normal(size=row_count)


def draw_halfspace(rng, row_count, column_count):
    X, y = draw_linear(rng, row_count, column_count)
    return X, y > 0


def draw_scale_shift(rng, row_count, column_count):
    """Return two Gaussians that differ in the location and scale of four columns."""
    X, labels = rng.normal(size=(row_count, column_count)), rng.random(row_count) < 0.5
    X[labels, :4] = 1.7 * X[labels, :4] + 0.8
    return (X - X.mean(axis=0)) / X.std(axis=0), labels


def draw_sphere(rng, row_count, column_count):
    X = rng.normal(size=(row_count, column_count))
    return X, np.square(X[:, :4]).sum(axis=1) > 3.36


def draw_rotated_sphere(rng, row_count, column_count):
    X, labels = draw_sphere(rng, row_count, column_count)
    return X @ np.linalg.qr(rng.normal(size=(column_count, column_count)))[0], labels


def draw_categories(rng, row_count, column_count):
    codes = rng.integers(100, size=(row_count, column_count))
    log_odds = rng.normal(size=(100, 2))[codes[:, :2], [0, 1]].sum(axis=1)
    return codes, 2 * log_odds + rng.logistic(size=row_count) > 0


def draw_documents(rng, row_count, column_count):
    """Return unit rows of 30 words, from a Zipf vocabulary of 100 words for each column."""
    word_count = 100 * column_count
    words = (word_count ** rng.random(30 * row_count)).astype(np.int32)
    rows = np.repeat(np.arange(row_count, dtype=np.int32), 30)
    X = normalize(sparse.csr_array((np.log1p(words), (rows, words)), (row_count, word_count)))
    signal = X @ rng.normal(size=word_count)
    return X, signal + 0.2 * rng.normal(size=row_count) > np.median(signal)


def fit_at_level(fit, level, train, response):
    [model] = fit(train, response, [level])
    return model


def fit_estimators(make_estimators, train, response):
    """Return a `Model` with a score set for each scikit-learn estimator."""
    estimators = [estimator.fit(train, response.values) for estimator in make_estimators()]

    def predict_scores(estimator, test):
        if isinstance(response, NumericResponse):
            return estimator.predict(test)[None]
        if hasattr(estimator, "predict_proba"):
            return response.convert_predictions_to_scores(estimator.predict_proba(test))
        return np.outer([-1, 1], estimator.decision_function(test))

    return lambda test: [predict_scores(estimator, test) for estimator in estimators]


def fit_target_encoders(train, response):
    encoders = [
        TargetEncoder(smooth=rows, target_type="binary").fit(train, response.values)
        for rows in PARAMETERS.target_encoding_prior_rows
    ]

    def predict_scores(encoder, test):
        means = encoder.transform(test)
        ratios = np.array([1 - means, means]) / response.class_priors[:, None, None]
        return np.log(ratios).sum(axis=2)

    return lambda test: [predict_scores(encoder, test) for encoder in encoders]


def fit_nystroem(train, response):
    gamma = 1 / (PARAMETERS.kernel_bandwidth * train.shape[1])
    basis = Nystroem("laplacian", gamma=gamma, n_components=128, random_state=0)
    rows = slice(kernel.compute_row_budget(0, 2))
    features = basis.fit_transform(train[rows])
    ridges = [
        Ridge(penalty).fit(features, response.centred.T[rows])
        for penalty in PARAMETERS.kernel_penalties
    ]

    def predict_scores(test):
        features = basis.transform(test)
        return [response.get_score_converter()(ridge.predict(features).T) for ridge in ridges]

    return predict_scores


def fit_mlp(train, response):
    """Train for about as many steps as budget level 3 does."""
    epoch_count = round(400 / np.ceil(len(train) / 256))
    estimator = MLPClassifier(
        (128,), batch_size=256, learning_rate_init=0.01, max_iter=epoch_count, random_state=0
    )
    return fit_estimators(lambda: [estimator], train, response)


def make_lda():
    return LinearDiscriminantAnalysis("lsqr", covariance_estimator=OAS(store_precision=False))


def make_qda():
    estimator = OAS(store_precision=False)
    return QuadraticDiscriminantAnalysis(solver="eigen", covariance_estimator=estimator)


def make_binned_naive_bayes():
    bins = KBinsDiscretizer(10, encode="ordinal", strategy="uniform")
    return make_pipeline(bins, CategoricalNB(min_categories=10))


def make_screened():
    return [make_pipeline(SelectFwe(alpha=0.5), make()) for make in (make_lda, make_qda)]


class Comparison(NamedTuple):
    draw: Callable
    fit: Callable
    counterpart: str
    fit_counterpart: Callable


COMPARISONS = {
    "linear discriminant": Comparison(
        draw_halfspace,
        discriminant.fit_lda,
        "LinearDiscriminantAnalysis",
        partial(fit_estimators, lambda: [make_lda()]),
    ),
    "quadratic discriminant": Comparison(
        draw_scale_shift,
        discriminant.fit_qda,
        "QuadraticDiscriminantAnalysis",
        partial(fit_estimators, lambda: [make_qda()]),
    ),
    "logistic": Comparison(
        draw_halfspace,
        linear.fit_logistic,
        "LogisticRegression",
        partial(fit_estimators, lambda: [LogisticRegression()]),
    ),
    "ridge": Comparison(
        draw_linear,
        linear.fit_ridge,
        "Ridge",
        partial(fit_estimators, lambda: map(Ridge, PARAMETERS.ridge_penalties)),
    ),
    "naive Bayes": Comparison(
        draw_scale_shift,
        naive_bayes.fit_naive_bayes,
        "CategoricalNB",
        partial(fit_estimators, lambda: [make_binned_naive_bayes()]),
    ),
    "screened": Comparison(
        draw_scale_shift, screened.fit_screened, "SelectFwe", partial(fit_estimators, make_screened)
    ),
    "target encoding": Comparison(
        draw_categories, target_encoding.fit_target_encoding, "TargetEncoder", fit_target_encoders
    ),
    "sparse": Comparison(
        draw_documents,
        partial(fit_at_level, sparse_linear.fit_sparse_linear, 1),
        "LinearSVC",
        partial(fit_estimators, lambda: [LinearSVC(C=C, random_state=0) for C in (5, 0.5)]),
    ),
    "kernel": Comparison(
        draw_sphere, partial(fit_at_level, kernel.fit_kernel_ridge, 0), "Nystroem", fit_nystroem
    ),
    "kernel, rotated": Comparison(
        draw_rotated_sphere,
        partial(fit_at_level, kernel.fit_kernel_ridge, 0),
        "Nystroem",
        fit_nystroem,
    ),
    "neighbours": Comparison(
        draw_sphere,
        partial(fit_at_level, partial(neighbours.fit_neighbours, [8000]), 0),
        "KNeighborsClassifier",
        partial(fit_estimators, lambda: [KNeighborsClassifier(10, weights="distance")]),
    ),
    "network": Comparison(
        draw_sphere, partial(fit_at_level, network.fit_network, 3), "MLPClassifier", fit_mlp
    ),
}


def measure_fit(fit, X, y):
    """Return the CPU seconds and the normalised loss, training on the first half of the rows."""
    if y.dtype == bool:
        response = ClassResponse(y.astype(np.intp), 2)
    else:
        response = NumericResponse.standardise(y)
    X, half = X if X.dtype.kind == "i" else X.astype(np.float32), len(y) // 2
    train, train_response, test, observed = X[:half], response[:half], X[half:], response[half:]
    start = time.process_time()
    score_sets = fit(train, train_response)(test)
    seconds = time.process_time() - start

    scores = bound_scores(score_sets, response)
    stacking = fit_stacking(scores[..., ::2], observed[::2], response)
    predictions = stacking.predict(scores[..., 1::2], response)
    if isinstance(response, ClassResponse):
        predictions -= observed.class_priors[:, None]
    centred = observed.centred[:, 1::2]
    return seconds, np.square(predictions - centred).sum() / np.square(centred).sum()


def compare_fits(comparison, row_count, column_count):
    """Return the times and the losses, each as (ours, scikit-learn's)."""
    results = []
    for seed in SEEDS:
        X, y = comparison.draw(np.random.default_rng(seed), 2 * row_count, column_count)
        fits = comparison.fit, comparison.fit_counterpart
        results.append([measure_fit(fit, X, y) for fit in fits])
    seconds, losses = np.moveaxis(results, 2, 0)
    return seconds.min(axis=0), losses.mean(axis=0)


def count_filter_swaps(comparison):
    """Return how often each side enters `warnings.catch_warnings`, which is not thread-safe."""
    X, y = comparison.draw(np.random.default_rng(0), 1000, 10)
    counts, enter = [], warnings.catch_warnings.__enter__
    for fit in (comparison.fit, comparison.fit_counterpart):
        with patch.object(warnings.catch_warnings, "__enter__", autospec=True) as spy:
            spy.side_effect = enter
            measure_fit(fit, X, y)
        counts.append(spy.call_count)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=COMPARISONS, metavar="NAME")
    names = parser.parse_args().names or COMPARISONS
    warnings.simplefilter("ignore", ConvergenceWarning)
    shapes = [f"{row_count:,} x {column_count}" for row_count, column_count in SHAPES]
    titles = [f"{quantity}, {shape}" for quantity in ("ms", "loss") for shape in shapes]
    print_header("learner", "counterpart", *titles, "filter swaps")
    with threadpool_limits(1):
        for name in names:
            comparison = COMPARISONS[name]
            results = [compare_fits(comparison, *shape) for shape in SHAPES]
            print_row(
                name,
                f"`{comparison.counterpart}`",
                *(f"{1e3 * ours:.1f} / {1e3 * theirs:.1f}" for (ours, theirs), _ in results),
                *(f"{ours:.3f} / {theirs:.3f}" for _, (ours, theirs) in results),
                "{} / {}".format(*count_filter_swaps(comparison)),
            )


if __name__ == "__main__":
    main()
