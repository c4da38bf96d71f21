"""The stacking model, on scores whose best combination is known."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.response import ClassResponse, NumericResponse
from bayesfloor._learners.stacking import MAX_Z_SCORE, bound_scores, fit_stacking

ROW_COUNT = 5000


def draw_inputs():
    rng = np.random.default_rng(0)
    return rng, rng.standard_normal((3, ROW_COUNT), np.float32)


def make_binary_scores(log_odds):
    return np.stack([np.zeros_like(log_odds), log_odds], axis=1)


def test_regression_matches_non_negative_least_squares():
    rng, inputs = draw_inputs()
    response = NumericResponse.standardise([0.7, 0.3, -0.4] @ inputs + rng.normal(size=ROW_COUNT))
    model = fit_stacking(inputs[:, None], response, response)
    expected = LinearRegression(positive=True).fit(inputs.T, response.values)
    assert model.coefficients[:3] == pytest.approx(expected.coef_, abs=0.01)
    assert model.coefficients[2] == 0
    [predictions] = model.predict(inputs[:, None], response)
    assert predictions == pytest.approx(expected.predict(inputs.T), abs=0.03)


def test_classification_matches_logistic_regression_without_label_noise():
    rng, inputs = draw_inputs()
    labels = rng.random(ROW_COUNT) < expit([3, 1, 0] @ inputs - 1)
    response, scores = ClassResponse(labels.astype(np.intp), 2), make_binary_scores(inputs)
    actual = fit_stacking(scores, response, response).predict(scores, response)
    expected = LogisticRegression().fit(inputs.T, labels).predict_proba(inputs.T)
    assert np.abs(actual.T - expected).mean() < 0.01


def test_the_noise_rate_is_recovered():
    rng, inputs = draw_inputs()
    labels = (inputs[0] > 0) ^ (rng.random(ROW_COUNT) < 0.1)
    response = ClassResponse(labels.astype(np.intp), 2)
    model = fit_stacking(make_binary_scores(10 * inputs), response, response)
    assert model.coefficients[-1] == pytest.approx(0.2, abs=0.03)  # half of random labels are right


def test_scores_that_oppose_the_labels_give_the_class_priors():
    _, inputs = draw_inputs()
    response = ClassResponse((inputs[0] < -0.5).astype(np.intp), 2)
    scores = make_binary_scores(inputs[:1])
    probabilities = fit_stacking(scores, response, response).predict(scores, response)
    assert probabilities[1] == pytest.approx(response.class_priors[1], abs=0.01)


@pytest.mark.parametrize("dropped_index", [1, 2])
def test_the_estimated_loss_without_a_score_set_matches_a_refit(dropped_index):
    rng, inputs = draw_inputs()
    response = NumericResponse.standardise([1, 0.1, 0] @ inputs + rng.normal(size=ROW_COUNT))
    scores, is_dropped = inputs[:, None], np.arange(3) == dropped_index
    estimate = fit_stacking(scores, response, response).estimate_loss_without(is_dropped)
    refit = fit_stacking(scores[~is_dropped], response, response)
    assert estimate == pytest.approx(refit.loss, abs=0.5)


def test_scores_are_bounded_and_finite():
    scores = np.array([[np.nan, 1e9, 0.5], [0, 0, 0]])
    bounded = bound_scores([scores], ClassResponse(np.array([0, 1]), 2))
    assert ((bounded >= -PARAMETERS.max_margin) & (bounded <= 0)).all()
    clipped = bound_scores([scores[:1]], NumericResponse(np.array([-1.0, 2.0])))
    assert clipped.tolist() == [[[0, MAX_Z_SCORE, 0.5]]]
