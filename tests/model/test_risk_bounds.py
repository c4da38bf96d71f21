"""The path from measurements to bounds, on measurements whose answer is known."""

import numpy as np
import pytest
from scipy.stats import fisk

from bayesfloor._estimation.divergence import ValidationLoss
from bayesfloor._model.excess_risk import ExcessRisk, estimate_excess_risk
from bayesfloor._model.risk_bounds import bound_error_rate
from bayesfloor._model.risk_estimates import RiskEstimates, estimate_implied_divergence


def make_label_noise_estimates(error, row_count=1e6, prediction_change=0.0):
    """Return the measurements of the Bayes classifier when a fraction `error` of labels flip."""
    loss = ValidationLoss(error, 2 * error * (1 - error), row_count)
    return RiskEstimates(
        candidates=(estimate_implied_divergence(loss, 0.5, 2),),
        null_loss=0.5,
        null_error=0.5,
        class_count=2,
        validation_loss=loss,
        excess_risk=ExcessRisk(prediction_change, log_scale=0.4),
    )


@pytest.mark.parametrize("error", [0.01, 0.1, 0.3])
def test_pure_label_noise_is_recovered(error):
    bounds = bound_error_rate(make_label_noise_estimates(error), 0.95)
    assert (bounds.lower, bounds.estimate, bounds.upper) == pytest.approx([error] * 3, abs=1e-4)
    assert error - 0.003 < bounds.low < error < bounds.high < error + 0.003


def test_arrays_give_the_bounds_of_their_elements():
    errors = np.array([0.0, 0.05, 0.2, 0.49])
    together = bound_error_rate(make_label_noise_estimates(errors, 500, 0.01))
    for index, error in enumerate(errors.tolist()):
        alone = bound_error_rate(make_label_noise_estimates(error, 500, 0.01))
        for name in "lower", "estimate", "upper":
            assert getattr(together, name)[index] == pytest.approx(getattr(alone, name))


def test_changing_predictions_lower_the_bounds_but_not_the_error_reached():
    stable, changing = (
        bound_error_rate(make_label_noise_estimates(0.2, 5000, change), 0.95)
        for change in (0, 0.01)
    )
    assert changing.low < stable.low
    assert changing.lower < changing.estimate < stable.estimate
    assert changing.upper == pytest.approx(0.2)


def test_the_excess_risk_is_log_logistic():
    excess_risk = ExcessRisk(0.01, log_scale=0.4)
    for probability in 0.05, 0.5, 0.9:
        expected = fisk.ppf(probability, 1 / 0.4, scale=0.01)
        assert excess_risk.compute_quantile(probability) == pytest.approx(expected)
    bounds = [excess_risk.compute_bound(level) for level in (0.01, 0.5, 0.95, 0.999)]
    assert np.all(np.diff([0.01, *bounds]) > 0)


def test_the_excess_risk_is_positive_even_if_no_prediction_changed():
    medians = estimate_excess_risk(0.2, 0.0, np.array([100, 10_000])).median
    assert medians[0] == pytest.approx(10 * medians[1])
    assert medians[1] > 0


def test_the_estimate_follows_a_small_excess_risk_and_never_removes_the_whole_loss():
    assert ExcessRisk(1e-3).compute_estimate(0.2) == pytest.approx(1e-3, rel=0.01)
    assert ExcessRisk(10.0).compute_estimate(0.2) == pytest.approx(0.7 * 0.2, rel=0.01)
