"""`ceiling` against scikit-learn's metrics and against problems whose answer is known."""

import json
import pickle

import numpy as np
import pytest
from scipy.stats import norm
from sklearn import metrics

import bayesfloor as bf
from bayesfloor._metrics.base import compute_class_mass
from bayesfloor._metrics.decisions import Accuracy, BalancedAccuracy
from bayesfloor._metrics.rankings import AveragePrecision, RocAuc
from bayesfloor._stats.predictions import OutOfFoldPredictions

OPTIONS = {"recall": {"precision": 0.5}, "cost": {"costs": {1: 10}}}
CLASSIFICATION_METRICS = [
    *("accuracy", "balanced_accuracy", "roc_auc", "average_precision", "f1", "recall"),
    *("log_loss", "brier", "cost"),
]


def make_gaussians(rows, prior, distance=2.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < prior).astype(int)
    return rng.normal(size=(rows, 4)) + labels[:, None] * distance / 2, labels


def compute_best_scores(prior):
    """Integrate over the one direction in which the classes of `make_gaussians` differ."""
    x = np.linspace(-7, 9, 20_001)
    mass = np.r_[(1 - prior) * norm.pdf(x), prior * norm.pdf(x - 2)]
    p = mass[len(x) :] / (mass[: len(x)] + mass[len(x) :])
    return compute_scores(np.repeat([0, 1], len(x)), np.tile(p, 2), mass)


def compute_scores(y, p, weights):
    weight_options = {"sample_weight": weights}
    precision, recall, _ = metrics.precision_recall_curve(y, p, **weight_options)
    prior = np.average(y, weights=weights)
    return {
        "accuracy": metrics.accuracy_score(y, p > 0.5, **weight_options),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, p > prior, **weight_options),
        "roc_auc": metrics.roc_auc_score(y, p, **weight_options),
        "average_precision": metrics.average_precision_score(y, p, **weight_options),
        "f1": np.max(2 * precision * recall / (precision + recall + 1e-300)),
        "recall": recall[precision >= 0.5].max(),
        "log_loss": metrics.log_loss(y, p, **weight_options),
        "brier": metrics.brier_score_loss(y, p, **weight_options),
        "cost": np.average(np.where(p > 1 / 11, 1 - y, 10 * y), weights=weights),
    }


@pytest.fixture(scope="module", params=[0.3, 0.02])
def known_problem(request):
    X, labels = make_gaussians(4000, request.param)
    return bf.Study(X, labels), labels, compute_best_scores(request.param)


@pytest.mark.parametrize("metric", CLASSIFICATION_METRICS)
def test_the_interval_covers_and_reached_is_the_out_of_fold_score(known_problem, metric):
    study, labels, true_value = known_problem
    result = study.ceiling(metric, **OPTIONS.get(metric, {}))
    assert result.interval.low <= true_value[metric] <= result.interval.high
    assert result.interval.low <= result.estimate <= result.interval.high
    # With a rare class, the gain in accuracy is within the baseline's own sampling error.
    is_certain = labels.mean() > 0.1 or metric != "accuracy"
    assert result.verdict(result.baseline) == ("reachable" if is_certain else "cannot tell")
    expected = compute_scores(labels, study.predictions[:, 1], None)[metric]
    if metric in ("f1", "recall"):  # scikit-learn's threshold is chosen on the same rows
        assert expected - 0.07 < result.reached <= expected + 1e-9
    else:
        assert result.reached == pytest.approx(expected)


def test_accuracy_is_the_bayes_error(known_problem):
    result, bayes_error = known_problem[0].ceiling("accuracy"), known_problem[0].bayes_error()
    assert (result.estimate, *result.interval) == (
        max(1 - bayes_error.estimate, result.reached),
        1 - bayes_error.interval.high,
        1 - bayes_error.interval.low,
    )
    assert all(
        result.verdict(value) == bayes_error.verdict(value) for value in np.linspace(0, 1, 201)
    )


def test_a_loss_is_out_of_reach_when_it_is_too_small(known_problem):
    result = known_problem[0].ceiling("log_loss")
    assert (result.verdict(0.001), result.verdict(0.7)) == ("out of reach", "reachable")


def test_the_band_lies_above_the_curve(known_problem):
    result = known_problem[0].ceiling("roc_auc")
    assert np.all(result.curve.possible >= result.curve.reached - 1e-12)
    assert np.trapezoid(result.curve.reached, result.curve.x) == pytest.approx(
        result.reached, abs=0.01
    )


def test_a_rare_class_that_the_columns_rank_leads_with_the_auc():
    result = bf.ceiling(*make_gaussians(4000, 0.02, distance=1.2), metric="accuracy")
    assert result.summary().startswith(
        "The features carry signal, but do not clearly improve accuracy. The best possible ROC AUC"
    )
    assert bf.ceiling(*make_gaussians(4000, 0.02, distance=0), metric="accuracy").ranking is None


def test_the_posterior_simulated_from_the_priors_matches_two_gaussians():
    out_of_fold = OutOfFoldPredictions(
        np.arange(2), np.tile([0.9, 0.1], (2, 1)), np.arange(2), np.array([0.9, 0.1]), None
    )
    true_value = compute_best_scores(0.1)
    [remaining] = RocAuc(1).convert_fractions(out_of_fold, [true_value["brier"] / 0.09])
    assert 1 - remaining / 2 == pytest.approx(true_value["roc_auc"], abs=0.002)


def test_the_simulated_posterior_keeps_the_floor_of_label_noise():
    """Nine tenths of the rows are learned, up to 10% of flipped labels, and the rest not at all."""
    positive = np.repeat([0.1, 0.5, 0.9], [45, 10, 45])
    predictions = np.column_stack([1 - positive, positive])
    out_of_fold = OutOfFoldPredictions(
        np.arange(100), predictions, np.arange(100) % 2, np.full(100, 0.01), None
    )
    [remaining] = Accuracy().convert_fractions(out_of_fold, [0.18 / (0.9 * 0.18 + 0.1 * 0.5)])
    assert 0.14 * remaining == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize("metric", [RocAuc(None), AveragePrecision(None), BalancedAccuracy()])
def test_influences_are_derivatives(metric):
    rng = np.random.default_rng(0)
    scores, targets = rng.dirichlet([1, 1, 1], 40).round(1) + 0.01, np.arange(40) % 3
    scores *= [1, 1.03, 1.07]  # so that no decision is a tie
    mass = compute_class_mass(
        OutOfFoldPredictions(np.arange(40), scores, targets, np.full(40, 1 / 40), None)
    )
    losses, perturbed = metric.compute_losses(scores, mass), mass * (1 - 1e-6)
    perturbed[5, 1] += 1e-6
    change = np.vdot(perturbed, metric.compute_losses(scores, perturbed)) - np.vdot(mass, losses)
    assert change / 1e-6 == pytest.approx(losses[5, 1] - np.vdot(mass, losses), abs=1e-3)


def test_several_classes_are_averaged_or_singled_out_whatever_their_names_and_order():
    rng, labels = np.random.default_rng(0), np.arange(600) % 6 // 2 * (np.arange(600) % 5 > 0)
    X, rows = rng.normal(size=(600, 2)) + labels[:, None], rng.permutation(600)
    study, other = bf.Study(X, labels), bf.Study(X[rows], np.array(list("zab"))[labels[rows]])
    auc = metrics.roc_auc_score(labels, study.predictions, multi_class="ovr")
    assert study.ceiling("roc_auc").reached == pytest.approx(auc)
    f1 = metrics.f1_score(labels, study.predictions.argmax(axis=1), average="macro")
    assert study.ceiling("f1").reached == pytest.approx(f1, abs=0.03)
    for metric in "f1", "roc_auc", "log_loss":
        one, same = study.ceiling(metric, pos_label=2), other.ceiling(metric, pos_label="b")
        assert (one.estimate, *one.interval) == pytest.approx((same.estimate, *same.interval))


def test_regression():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 3))
    targets = 3 * X[:, 0] * X[:, 1] + rng.normal(0, 0.5, 3000)
    study = bf.Study(X, targets)
    r2, rmse = study.ceiling("r2"), study.ceiling("rmse")
    assert r2.reached == pytest.approx(metrics.r2_score(targets, study.predictions))
    assert rmse.reached == pytest.approx(
        metrics.root_mean_squared_error(targets, study.predictions)
    )
    assert 0.75 < r2.interval.low < 0.8 < r2.interval.high < 0.87
    assert 0.42 < rmse.interval.low < 0.5 < rmse.interval.high < 0.55
    with pytest.raises(ValueError, match="needs classes, but the target is numeric"):
        study.ceiling("f1")


def test_ceiling_interval_is_wide_with_few_groups():
    rng, subjects = np.random.default_rng(0), np.arange(1200) % 12
    X = rng.normal(size=(1200, 2)) + 10 * (subjects % 2)[:, None]
    assert bf.ceiling(X, subjects % 2, metric="f1", groups=subjects).verdict(0.97) == "cannot tell"
    assert bf.ceiling(X, subjects % 2, metric="f1", groups=None).verdict(0.97) == "reachable"


@pytest.mark.parametrize("labels", [[0, 1], [1] + [0] * 23, [0] * 12 + [1] * 12])
def test_results_of_tiny_and_separable_tables_serialise(labels):
    study = bf.Study(np.c_[labels] * 9 + np.random.default_rng(0).random((len(labels), 2)), labels)
    for metric in [*CLASSIFICATION_METRICS, "r2", "rmse"]:
        result = study.ceiling(metric, **OPTIONS.get(metric, {}))
        assert result.interval.low <= result.estimate <= result.interval.high
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["metric"] == metric
        assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("auc", {}, "metric must be one of 'accuracy'"),
        ("recall", {}, "precision is needed"),
        ("recall", {"precision": 0.5}, "pass one of 0, 1, 2 as pos_label"),
        ("f1", {"costs": {1: 2}}, "costs has an effect only with metric='cost'"),
        ("f1", {"pos_label": 7}, "pos_label names 7, but the classes are 0, 1, 2"),
        ("cost", {"costs": [[0, 1], [1, 0]]}, "3 x 3 matrix"),
        ("cost", {"costs": {1: -1}}, "not negative"),
    ],
)
def test_options_are_checked(metric, options, message):
    with pytest.raises(ValueError, match=message):
        bf.ceiling(np.random.default_rng(0).random(30), np.arange(30) % 3, metric=metric, **options)


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_signal_among_more_columns_than_rows_is_not_ruled_out(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 500))
    y = X.sum(axis=1) / 500**0.5 + rng.normal(size=100) / 3  # the best R² is 0.9
    assert bf.ceiling(X, y, metric="r2").verdict(0.85) == "cannot tell"
