"""Each metric's loss and confidence limits, on given predictions."""

import numpy as np
import pytest
from sklearn import metrics

from bayesfloor._formatting.metrics import _METRIC_FORMATS
from bayesfloor._metrics.decisions import Accuracy
from bayesfloor._metrics.posterior import PosteriorSimulator
from bayesfloor._metrics.probabilities import Brier, LogLoss
from bayesfloor._metrics.rankings import AveragePrecision, RocAuc
from bayesfloor._metrics.registry import METRICS
from bayesfloor._metrics.regression import R2, Rmse
from bayesfloor._stats.predictions import OutOfFoldPredictions

ROW_COUNT = 400
WEIGHTS = np.full(ROW_COUNT, 1 / ROW_COUNT)
SCORES, UNIFORM = np.random.default_rng(0).uniform(0.01, 0.99, (2, ROW_COUNT))
PROBABILITIES, LABELS = np.c_[1 - SCORES, SCORES], np.less(UNIFORM, SCORES).astype(int)


def evaluate_metric(metric, predictions, targets, clusters=None):
    rows = np.arange(ROW_COUNT)
    return metric.evaluate(OutOfFoldPredictions(rows, predictions, targets, WEIGHTS, clusters), 2)


@pytest.mark.parametrize(
    ("metric", "predictions", "expected"),
    [
        (Accuracy(), PROBABILITIES, metrics.accuracy_score(LABELS, SCORES > 0.5)),
        (RocAuc(1), PROBABILITIES, metrics.roc_auc_score(LABELS, SCORES)),
        (AveragePrecision(1), PROBABILITIES, metrics.average_precision_score(LABELS, SCORES)),
        (LogLoss(), PROBABILITIES, metrics.log_loss(LABELS, SCORES)),
        (Brier(), PROBABILITIES, metrics.brier_score_loss(LABELS, SCORES)),
        (R2(), SCORES, metrics.r2_score(LABELS, SCORES)),
        (Rmse(), SCORES, metrics.root_mean_squared_error(LABELS, SCORES)),
    ],
)
def test_loss_equals_scikit_learn_and_is_inside_its_limits(metric, predictions, expected):
    estimate = evaluate_metric(metric, predictions, LABELS)
    assert metric.convert_loss(estimate.loss) == pytest.approx(expected)
    assert estimate.lower < estimate.loss < estimate.upper


def test_upper_limit_without_errors_is_positive_and_increases_with_clustering():
    labels = np.arange(ROW_COUNT) // 20 % 2
    independent = evaluate_metric(Accuracy(), np.eye(2)[labels], labels)
    clustered = evaluate_metric(Accuracy(), np.eye(2)[labels], labels, np.arange(ROW_COUNT) // 20)
    assert independent.loss == independent.lower == 0
    assert independent.upper == pytest.approx(2**2 / ROW_COUNT)
    assert clustered.upper == pytest.approx(2**2 / 19)


@pytest.mark.parametrize("fraction", [0.2, 0.9])
def test_simulated_posterior_has_the_requested_fraction_of_the_brier_score(fraction):
    simulator = PosteriorSimulator(PROBABILITIES, WEIGHTS)
    before, after = (
        np.vdot(mass, Brier().compute_losses(scores, mass))
        for scores, mass in map(simulator.simulate, (1.0, fraction))
    )
    assert after / before == pytest.approx(fraction, abs=1e-3)


def test_every_metric_has_a_display_format():
    assert METRICS.keys() <= _METRIC_FORMATS.keys()
