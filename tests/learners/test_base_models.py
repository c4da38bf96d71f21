"""Each base learner alone, against scikit-learn where it has a counterpart."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from scipy.stats import norm
from sklearn.covariance import oas
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import euclidean_distances
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import TargetEncoder, normalize
from sklearn.svm import LinearSVC

from bayesfloor._learners.learner import Learner
from bayesfloor._learners.models import (
    boosting,
    discriminant,
    kernel,
    linear,
    mixture,
    naive_bayes,
    neighbours,
    network,
    pairs,
    screened,
    target_encoding,
)
from bayesfloor._learners.models.sparse import fit_sparse_linear
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.presets import FAST_BOOSTER
from bayesfloor._learners.response import ClassResponse, NumericResponse, compute_probabilities
from bayesfloor._runtime.threads import limit_blas_threads

FIT_BOOSTING = partial(boosting.fit_boosting_on_numbers, FAST_BOOSTER)


@pytest.fixture(autouse=True)
def _use_one_blas_thread():
    with limit_blas_threads():
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw_normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def make_classes(labels):
    return ClassResponse(labels.astype(np.intp), int(labels.max()) + 1)


def draw_gaussian_classes(rng, row_count, scales=(1, 1, 1)):
    labels = rng.choice(3, row_count, p=[0.5, 0.3, 0.2])
    X = draw_normal(rng, row_count, 4) * np.take(scales, labels)[:, None] + np.eye(4)[labels]
    return X.astype(np.float32), labels


def predict_probabilities(model, X, response):
    [scores] = model(X)
    return compute_probabilities(scores, response.class_priors).T


def compute_error(model, X, labels):
    """Return the lowest error rate of any score set, for balanced classes."""
    return min(np.mean(scores.argmax(axis=0) != labels) for scores in model(X))


@pytest.mark.parametrize(
    ("fit", "estimator", "scales", "tolerance"),
    [
        (discriminant.fit_lda, LinearDiscriminantAnalysis(), (1, 1, 1), 0.01),
        (discriminant.fit_qda, QuadraticDiscriminantAnalysis(), (1, 2, 0.5), 0.02),
        (linear.fit_logistic, LogisticRegression(alpha=1e-4), (1, 1, 1), 0.005),
        (naive_bayes.fit_naive_bayes, GaussianNB(), (1, 1.5, 0.7), 0.04),
    ],
    ids=["lda", "qda", "logistic", "naive_bayes"],
)
def test_probabilities_match_scikit_learn(rng, fit, estimator, scales, tolerance):
    X, labels = draw_gaussian_classes(rng, 4000, scales)
    response = make_classes(labels)
    actual = predict_probabilities(fit(X, response), X, response)
    assert np.abs(actual - estimator.fit(X, labels).predict_proba(X)).mean() < tolerance


def test_covariance_shrinkage_matches_scikit_learn(rng):
    X = rng.normal(size=(30, 10)) * np.arange(1, 11)
    actual = discriminant._shrink_covariance(np.cov(X.T, bias=True), len(X))
    assert actual == pytest.approx(oas(X)[0], abs=1e-5)


@pytest.mark.parametrize("fit", [discriminant.fit_lda, discriminant.fit_qda])
def test_discriminants_accept_a_class_of_one_row_and_more_columns_than_rows(rng, fit):
    X, labels = draw_normal(rng, 9, 20), np.array([0, 0, 0, 0, 1, 1, 1, 1, 2])
    [scores] = fit(X, make_classes(labels))(X)
    assert np.isfinite(scores).all()
    assert scores[:, -1].argmax() == 2


def test_logistic_regression_finds_the_difference_of_collinear_columns(rng):
    X = draw_normal(rng, 1000, 1) + 1e-3 * draw_normal(rng, 1000, 2)
    labels = X[:, 0] > X[:, 1]
    model = linear.fit_logistic(X[:500], make_classes(labels[:500]))
    assert compute_error(model, X[500:], labels[500:]) < 0.02


def test_ridge_matches_scikit_learn_at_each_penalty(rng):
    X, test = draw_normal(rng, 200, 5) + 1, draw_normal(rng, 50, 5)
    response = NumericResponse(X @ draw_normal(rng, 5) + draw_normal(rng, 200))
    score_sets = linear.fit_ridge(X, response)(test)
    for [actual], penalty in zip(score_sets, PARAMETERS.ridge_penalties, strict=True):
        expected = Ridge(penalty).fit(X, response.values).predict(test)
        assert actual == pytest.approx(expected, abs=1e-4)


def test_naive_bayes_fits_bimodal_columns_that_gaussian_naive_bayes_cannot(rng):
    labels, X = np.arange(4000) % 2, draw_normal(rng, 4000, 3)
    X[::2] = 0.95 * np.sign(X[::2]) + 0.3 * draw_normal(rng, 2000, 3)
    model = naive_bayes.fit_naive_bayes(X[:2000], make_classes(labels[:2000]))
    assert compute_error(model, X[2000:], labels[2000:]) < 0.2
    assert GaussianNB().fit(X[:2000], labels[:2000]).score(X[2000:], labels[2000:]) < 0.6


def test_mixture_approaches_the_true_posterior_of_bimodal_classes(rng):
    centres, components = np.array([-4.5, -1.5, 1.5, 4.5]), np.arange(2000) % 4
    X = draw_normal(rng, 2000, 2)
    X[:, 0] += centres[components]
    response = make_classes(components % 2)
    [model] = mixture.fit_mixture(X, response, [0])
    expected = softmax(norm.logpdf(X[:, :1], centres), axis=1)[:, 1::2].sum(axis=1)
    assert np.abs(predict_probabilities(model, X, response)[:, 1] - expected).mean() < 0.02


@pytest.mark.parametrize("target_type", ["binary", "continuous"])
def test_target_encoding_matches_scikit_learn_including_unseen_categories(rng, target_type):
    codes, test = rng.integers(40, size=(500, 1)), np.arange(45)[:, None]
    y = rng.normal(size=40)[codes[:, 0]] + rng.normal(size=500)
    response = make_classes(y > 0) if target_type == "binary" else NumericResponse.standardise(y)
    score_sets = target_encoding.fit_target_encoding(codes, response)(test)
    for scores, prior_rows in zip(score_sets, PARAMETERS.target_encoding_prior_rows, strict=True):
        encoder = TargetEncoder(smooth=prior_rows, target_type=target_type)
        expected = encoder.fit(codes, response.values).transform(test)[:, 0]
        actual = response.predict_centred(scores)[-1] + response.values.mean()
        assert actual == pytest.approx(expected, abs=1e-5)


def draw_sparse_rows(rng):
    """Return rows of unit norm, and a noisy linear function of them."""
    X = normalize(sparse.random_array((600, 80), density=0.2, format="csr", rng=rng))
    y = X @ rng.normal(size=80) + 0.2 * rng.normal(size=600)
    return X.astype(np.float32), y


def test_sparse_level_0_matches_scikit_learns_ridge(rng):
    X, y = draw_sparse_rows(rng)
    response, design = NumericResponse.standardise(y), np.c_[X.toarray(), np.ones(600)]
    [model] = fit_sparse_linear(X, response, [0])
    for [actual], penalty in zip(model(X), PARAMETERS.sparse_penalties, strict=True):
        ridge = Ridge(penalty, fit_intercept=False).fit(design, response.values)
        assert actual == pytest.approx(ridge.predict(design), abs=1e-3)


def test_sparse_newton_steps_converge_to_scikit_learns_svm(rng):
    X, y = draw_sparse_rows(rng)
    response = make_classes(y > np.median(y))
    [model] = fit_sparse_linear(X, response, [4])
    for actual, penalty in zip(model(X), PARAMETERS.sparse_penalties, strict=True):
        svm = LinearSVC(C=0.5 / penalty, tol=1e-8).fit(X.toarray().astype(float), response.values)
        fitted = np.outer([-0.5, 0.5], svm.decision_function(X))
        assert actual == pytest.approx(response.get_score_converter()(fitted), abs=0.05)


def predict_laplace_kernel_ridge(train, y, test, penalty):
    bandwidth = PARAMETERS.kernel_bandwidth * np.sqrt(2 * train.var(axis=0).sum())
    train_kernel, test_kernel = (
        np.exp(-euclidean_distances(rows, train) / bandwidth) for rows in (train, test)
    )
    return KernelRidge(penalty, kernel="precomputed").fit(train_kernel, y).predict(test_kernel)


def test_kernel_ridge_matches_scikit_learn_when_every_row_is_a_landmark(rng):
    X, test = draw_normal(rng, 120, 1), draw_normal(rng, 50, 1)  # one column has no metric to learn
    response = NumericResponse.standardise(np.sin(2 * X[:, 0]) + 0.1 * rng.normal(size=120))
    [model] = kernel.fit_kernel_ridge(X, response, [0])
    for [actual], penalty in zip(model(test), PARAMETERS.kernel_penalties, strict=True):
        expected = predict_laplace_kernel_ridge(X, response.values, test, penalty)
        assert np.abs(actual - expected).mean() < 0.03


def test_the_learned_metric_beats_an_isotropic_kernel_among_noise_columns(rng):
    X = draw_normal(rng, 1500, 12)
    response = NumericResponse.standardise(np.sin(X[:, 0] + X[:, 1]))
    train, test, y = X[:1000], X[1000:], response.values
    [model] = kernel.fit_kernel_ridge(train, response[:1000], [0])
    isotropic = predict_laplace_kernel_ridge(train, y[:1000], test, PARAMETERS.kernel_penalties[-1])
    mse, isotropic_mse = (np.mean((p - y[1000:]) ** 2) for p in (model(test)[-1][0], isotropic))
    assert mse < isotropic_mse / 2


def test_the_vote_matches_scikit_learn_with_inverse_fourth_power_weights(rng):
    X, test = draw_normal(rng, 300, 6), draw_normal(rng, 40, 6)
    response = NumericResponse.standardise(X.sum(axis=1))
    [model] = neighbours.fit_neighbours([300], X, response, [0])
    estimator = KNeighborsRegressor(PARAMETERS.base_neighbour_count, weights=lambda d: d**-4.0)
    expected = estimator.fit(X, response.values).predict(test)
    assert model(test)[0][0] == pytest.approx(expected, abs=0.01)


def test_kriging_matches_a_gaussian_process_with_an_unknown_mean(rng):
    X, test = draw_normal(rng, PARAMETERS.base_neighbour_count, 3), draw_normal(rng, 5, 3) / 2
    response = NumericResponse(draw_normal(rng, len(X)))
    [model] = neighbours.fit_neighbours([len(X)], X, response, [0])
    mean_squared_distance = euclidean_distances(X, squared=True).mean()
    length_scale = np.sqrt(PARAMETERS.kriging_squared_bandwidth * mean_squared_distance / 2)
    process = GaussianProcessRegressor(
        RBF(length_scale) + ConstantKernel(1e4), alpha=PARAMETERS.kriging_nugget, optimizer=None
    )
    expected = process.fit(X.astype(float), response.values).predict(test.astype(float))
    assert model(test)[1][0] == pytest.approx(expected, abs=0.01)


def test_neighbours_classify_many_separated_classes(rng):
    labels = np.arange(600) % 50
    X = 5 * draw_normal(rng, 50, 6)[labels] + 0.3 * draw_normal(rng, 600, 6)
    [model] = neighbours.fit_neighbours([300], X[:300], make_classes(labels[:300]), [0])
    for scores in model(X[300:]):
        assert (scores.argmax(axis=0) == labels[300:]).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_network_learns_a_parity_as_well_as_scikit_learns(rng):
    X = np.sign(draw_normal(rng, 2000, 12))
    labels = X[:, :4].prod(axis=1) > 0
    [model] = network.fit_network(X[:1000], make_classes(labels[:1000]), [3])
    estimator = MLPClassifier((128,), learning_rate_init=0.01, max_iter=80, random_state=0)
    expected = 1 - estimator.fit(X[:1000], labels[:1000]).score(X[1000:], labels[1000:])
    assert compute_error(model, X[1000:], labels[1000:]) <= min(expected, 0.01)


def test_network_regression_is_robust_to_outliers(rng):
    X = draw_normal(rng, 1000, 3)
    expected = np.tanh(2 * X[:, 0])
    response = NumericResponse(expected + np.float32(20) * (np.arange(1000) % 100 == 0))
    [model] = network.fit_network(X, response, [2])
    assert np.abs(model(X)[0][0] - expected).mean() < 0.1


def test_screening_matches_a_discriminant_on_only_the_informative_columns(rng):
    labels, X = np.arange(1300) % 2, draw_normal(rng, 1300, 300)
    X[:, 7] += labels
    X[:, 90] *= 1 + 2 * labels
    train, test = X[:300], X[300:]
    model = screened.fit_screened(train, make_classes(labels[:300]))
    oracle = QuadraticDiscriminantAnalysis().fit(train[:, [7, 90]], labels[:300])
    expected = 1 - oracle.score(test[:, [7, 90]], labels[300:])
    assert compute_error(model, test, labels[300:]) == pytest.approx(expected, abs=0.02)


def test_pair_detection_finds_an_interaction_and_nothing_in_noise(rng):
    X = draw_normal(rng, 1000, 30)
    for y, expected in [(np.sign(X[:, 4] * X[:, 21]), [[4, 21]]), (rng.normal(size=1000), [])]:
        response = NumericResponse.standardise(y)
        assert pairs.find_significant_pairs(X, response, response.values).tolist() == expected


def test_boosting_on_pairs_learns_an_xor_among_noise_columns(rng):
    X = draw_normal(rng, 2000, 50)
    labels = X[:, 4] * X[:, 21] > 0
    X, response = np.c_[X, labels - np.float32(0.5)], make_classes(labels)
    [model] = pairs.fit_on_pairs(FIT_BOOSTING, X[:1000], response[:1000], [0])
    X[1000:, -1] = 0  # a test row's residual must not be read
    assert compute_error(model, X[1000:], labels[1000:]) < 0.01


@pytest.mark.parametrize(
    "fit",
    [FIT_BOOSTING, kernel.fit_kernel_ridge, mixture.fit_mixture, network.fit_network],
)
def test_a_level_gives_the_same_model_whichever_other_levels_are_fitted(rng, fit):
    X, labels = draw_gaussian_classes(rng, 400)
    response = make_classes(labels)
    _, resumed, _ = fit(X, response, [0, 1, 2])
    [direct] = fit(X, response, [1])
    np.testing.assert_array_equal(resumed(X), direct(X))


@pytest.mark.parametrize("seen_classes", [[0, 2], [1]])
def test_a_class_absent_from_training_is_never_predicted(rng, seen_classes):
    X, labels = draw_gaussian_classes(rng, 300)
    learner = Learner("mixture", mixture.fit_mixture, "scaled", [300])
    train = np.flatnonzero(np.isin(labels, seen_classes))
    [model] = learner.fit_models(X, make_classes(labels), train, [0])
    [scores] = model.predict_scores(X, np.arange(300))
    assert scores.shape == (3, 300)
    assert set(scores.argmax(axis=0)) == set(seen_classes)
