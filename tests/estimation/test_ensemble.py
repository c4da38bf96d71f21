"""The default estimator: against its NumPy reference, with numeric targets, and with groups."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from numpy.testing import assert_allclose, assert_array_equal

import reference_ensemble
from bayesfloor._dataset.priors import apply_priors
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._estimation import graph
from bayesfloor._neighbours.search import run_search
from bayesfloor._runtime import _core
from bayesfloor._runtime.context import ExecutionContext
from strategies import labelled_points

GAUSSIAN_DIVERGENCE = 0.5504  # unit Gaussians whose means are 2 apart


def estimate_divergence(data, space="scaled", method="ensemble", priors=None, **options):
    return graph.estimate_divergence(
        apply_priors(data, priors), graph.Method(method), space, ExecutionContext(1, **options)
    )


def compute_coverage(results, truth):
    return np.mean(
        [low <= truth <= high for low, high in (r.compute_interval(0.95) for r in results)]
    )


def set_regression_target(data, values):
    target = RegressionTarget(values, data.target.strata, data.target.stratum_sizes)
    return replace(data, target=target)


def add_signal(X, labels):
    """Return `labels` with about half replaced by a function of the first column."""
    is_replaced = np.random.default_rng(0).random(len(X)) < 0.5
    return np.where(is_replaced, X[:, 0] > np.median(X[:, 0]), labels)


@settings(max_examples=80)
@given(labelled_points(max_rows=200))
def test_classification_estimate_and_variances_equal_the_reference(points):
    X, labels = points[0], add_signal(*points)
    assume(len(set(labels)) > 1)
    data = encode_labelled(X, labels, is_classical=True)
    actual = estimate_divergence(data, "raw")
    expected, votes = reference_ensemble.estimate_classification(X, data.target.codes)
    assert_allclose(
        [actual.unclipped, actual.row_variance, actual.pair_variance], expected, 1e-3, 1e-6
    )
    assert actual.vote_loss.brier == pytest.approx(votes[:, 0].min(), abs=1e-9)
    assert np.isclose(votes, [actual.vote_loss.brier, actual.vote_loss.error]).all(axis=1).any()


@settings(max_examples=50)
@given(labelled_points(max_rows=200))
def test_regression_estimate_and_variance_equal_the_reference(points):
    X, labels = points
    assume(len(X) > 10)
    values = add_signal(X, labels) + np.random.default_rng(1).standard_t(3, len(X)) / 4
    actual = estimate_divergence(
        set_regression_target(encode_labelled(X, labels, is_classical=True), values), "raw"
    )
    statistics = actual.unclipped, actual.pair_variance, actual.vote_loss.brier
    assert_allclose(statistics, reference_ensemble.estimate_regression(X, values), 1e-4, 1e-6)


def compute_moments(data, query_mask=None):
    arguments = 1 + data.row_count // 3, None, None, True
    return run_search(
        ExecutionContext(), _core.compute_moments, data, "scaled", *arguments, queries=query_mask
    )


def get_fit_fields(moments):
    fit = _core.fit_ensemble(moments, 1)
    return {name: getattr(fit, name) for name in dir(fit) if not name.startswith("_")}


@settings(max_examples=30)
@given(labelled_points())
def test_moments_of_disjoint_queries_pickle_and_add_exactly(points):
    data = encode_labelled(*points, is_classical=True)
    query_mask = np.arange(data.row_count) % 3 == 0
    moments, residuals = zip(
        *(compute_moments(data, mask) for mask in (query_mask, ~query_mask, None)), strict=True
    )
    total = pickle.loads(pickle.dumps(moments[0])) + moments[1]
    np.testing.assert_equal(get_fit_fields(total), get_fit_fields(moments[2]))
    assert_array_equal(np.isnan(residuals[0]), ~np.isnan(residuals[1]))
    assert_array_equal(np.fmax(residuals[0], residuals[1]), residuals[2])


def test_adding_moments_with_different_class_counts_raises():
    (two, _), (three, _) = (
        compute_moments(encode_labelled(np.arange(30.0), np.arange(30) % count, is_classical=True))
        for count in (2, 3)
    )
    with pytest.raises(ValueError, match="same number of classes"):
        two + three


def test_the_default_reports_no_weights():
    actual = estimate_divergence(encode_labelled(np.arange(200.0) ** 1.1, np.arange(200) % 2))
    assert len(actual.weights) == 0
    assert_array_equal(actual.ranks, np.arange(1, len(actual.base_estimates) + 1))


@pytest.mark.parametrize(
    ("d", "noise", "variance", "min_ratio"),
    [
        (2, lambda rng, x: rng.normal(size=len(x)), 1, 1),
        (8, lambda rng, x: rng.normal(size=len(x)), 1, 4),
        (4, lambda rng, x: rng.normal(size=len(x)) * np.exp(x[:, 1] / 2), np.exp(0.5), 1),
        (4, lambda rng, x: rng.standard_t(5, len(x)), 5 / 3, 1),
    ],
)
def test_r2_has_lower_error_than_the_delta_test_and_a_calibrated_interval(
    d, noise, variance, min_ratio
):
    truth, tables = 1 / (1 + variance), []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(600, d))
        tables.append(encode_labelled(x, x[:, 0] + noise(rng, x), target="numeric"))
    default, delta = (
        [estimate_divergence(t, method=method) for t in tables] for method in ("ensemble", "knn")
    )
    errors = [np.mean([(r.divergence - truth) ** 2 for r in actual]) for actual in (default, delta)]
    assert errors[1] > min_ratio * errors[0]
    assert compute_coverage(default, truth) >= 0.9


def test_delta_test_equals_its_formula_in_any_unit():
    x, y = np.array([0.0, 1, 3, 7]), np.array([1.0, 2, 4, 3])
    data = encode_labelled(x, [0, 0, 1, 1])
    for unit in (1, 1e300, -1e-300):
        actual = estimate_divergence(set_regression_target(data, y * unit), method="knn")
        assert actual.unclipped == pytest.approx(1 - (1 + 1 + 4 + 1) / 8 / y.var())
    with pytest.raises(ValueError, match="target is constant"):
        estimate_divergence(set_regression_target(data, np.ones(4)))


def generate_groups(seed, group_count, group_size, correlation, shift, labels_by):
    """Return grouped rows with unit variance and the intraclass correlation `correlation`."""
    rng, group = np.random.default_rng(seed), np.arange(group_count * group_size) // group_size
    x = rng.normal(size=(group_count, 4))[group] * correlation**0.5
    x += rng.normal(size=x.shape) * (1 - correlation) ** 0.5
    group_labels = np.r_[0, 1, rng.integers(0, 2, group_count - 2)][group]
    x[:, 0] += shift * (group_labels - 0.5)
    row_labels = rng.random(len(x)) < 1 / (1 + np.exp(-shift * x[:, 0]))
    return encode_labelled(x, group_labels if labels_by == "group" else row_labels, groups=group)


@pytest.mark.parametrize("method", ["ensemble", "knn"])
@pytest.mark.parametrize("correlation", [0, 0.99])
def test_random_group_labels_give_no_positive_bias(correlation, method):
    actual = [
        estimate_divergence(generate_groups(s, 24, 15, correlation, 0, "group"), method=method)
        for s in range(60)
    ]
    values = [r.unclipped for r in actual]
    assert -0.08 < np.mean(values) < 2 * np.std(values) / 60**0.5
    assert compute_coverage(actual, 0) >= 0.9


@pytest.mark.parametrize("labels_by", ["group", "row"])
@pytest.mark.parametrize(("group_count", "correlation"), [(40, 0.5), (200, 0.99)])
def test_interval_accounts_for_the_number_of_groups(group_count, correlation, labels_by):
    actual = [
        estimate_divergence(generate_groups(s, group_count, 8, correlation, 2, labels_by))
        for s in range(40)
    ]
    assert compute_coverage(actual, GAUSSIAN_DIVERGENCE) >= 0.9
    assert np.mean([r.standard_error for r in actual]) < 2 * np.std([r.unclipped for r in actual])
    assert np.mean([r.design_effect for r in actual]) > 2


def test_groups_of_one_row_are_independent_rows():
    data = generate_groups(0, 500, 1, 0, 2, "row")
    independent = estimate_divergence(data.replace_dependence(groups=None))
    assert estimate_divergence(data).unclipped == pytest.approx(independent.unclipped, abs=1e-3)
    assert estimate_divergence(data).standard_error == pytest.approx(
        independent.standard_error, rel=0.02
    )


@pytest.mark.parametrize("options", [{"max_queries": 300}, {"priors": np.array([0.2, 0.8])}])
def test_interval_accounts_for_groups_with_priors_and_sampled_queries(options):
    actual = [
        estimate_divergence(generate_groups(s, 60, 20, 0.99, 0, "group"), **options)
        for s in range(30)
    ]
    assert compute_coverage(actual, 0) >= 0.9


def test_one_group_is_an_error():
    data = generate_groups(0, 4, 5, 0, 0, "group").replace_dependence(
        groups=np.zeros(20, np.uint32)
    )
    with pytest.raises(ValueError, match="no neighbour outside their own group"):
        estimate_divergence(data)
