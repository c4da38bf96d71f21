"""The deep network's gradient, and the preset that uses it."""

import numpy as np
import pytest

import bayesfloor as bf
from bayesfloor._learners.models import deep_network
from bayesfloor._learners.response import ClassResponse, NumericResponse
from bayesfloor._runtime.threads import limit_blas_threads


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    train, response = rng.normal(size=(20, 3)), ClassResponse(np.arange(20) % 3, 3)
    network = deep_network._initialise(3, np.array([2, 0]), 3, rng)
    network = network.with_values(network.flat + 0.05 * rng.normal(size=network.flat.shape))
    gradient = network.with_values(np.zeros_like(network.flat))
    network.backpropagate(train.T, response, np.arange(20), gradient)

    def compute_loss(flat):
        return response.compute_log_loss(network.with_values(flat).run_forward(train.T)[-1][-1])[0]

    for part in range(len(network.shapes)):
        blocks = [(i == part) * rng.normal(size=s).ravel() for i, s in enumerate(network.shapes)]
        step = 1e-7 * np.concatenate(blocks)
        difference = compute_loss(network.flat + step) - compute_loss(network.flat - step)
        assert difference / 2 == pytest.approx(gradient.flat @ step, rel=1e-3)


def test_a_high_frequency_is_learned():
    X = np.random.default_rng(0).standard_normal((4000, 3), np.float32)
    y = np.sin(12 * X[:, 0]) * X[:, 1]
    with limit_blas_threads():
        [model] = deep_network.fit_deep_network(0, X[:3000], NumericResponse(y[:3000]), [5])
    assert np.square(model(X[3000:])[-1][0] - y[3000:]).mean() < 0.1 * y.var()


def test_the_thorough_preset_improves_on_the_fast_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = np.sin(5 * X[:, 0]) * X[:, 1] + 0.2 * rng.normal(size=600)
    fast, thorough = (bf.Study(X, y, preset=preset) for preset in ("fast", "thorough"))
    assert thorough.ceiling("rmse").reached < 0.9 * fast.ceiling("rmse").reached
    assert "deep network" in [learner.name for learner in thorough.learners]
