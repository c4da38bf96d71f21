"""Labels from a deterministic function: no attainable accuracy is "out of reach"."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

import bayesfloor as bf
from accuracy_sharp import SHARP

RULES = {rule.name: rule for rule in SHARP}


@pytest.mark.parametrize(
    ("name", "max_upper"),
    [
        ("Friedman, halved", 0.06),
        ("Friedman, five bins", 0.25),
        ("sphere, d=20", 0.07),
        ("chessboard in 22", 0.1),
        ("chessboard in 22, 10% noise", 0.25),
        ("poker pairs", 0.03),
        ("parity, 5 of 20", 0.02),
        ("hyperplane, d=300", 0.11),
        ("fast sine in 12", 0.1),
    ],
)
def test_the_interval_covers_the_true_bayes_error(name, max_upper):
    result = bf.bayes_error(*RULES[name].sample(2000, seed=10))
    assert result.interval.low <= RULES[name].bayes_error
    assert result.upper < max_upper


@pytest.mark.parametrize("seed", range(11, 15))
def test_crosses_do_not_hide_an_equality_of_columns(seed):
    assert bf.bayes_error(*RULES["poker pairs"].sample(2000, seed)).upper < 0.03


def test_a_slowly_converging_problem_is_reported_as_still_falling():
    result = bf.bayes_error(*RULES["Friedman, five bins"].sample(2000, seed=0))
    assert result.still_falling
    assert result.lower == 0
    assert result.verdict(0.99) == "cannot tell"


def test_an_unattainable_accuracy_is_out_of_reach():
    labels = np.arange(4000) % 2
    X = np.random.default_rng(0).normal(size=(4000, 16)) + labels[:, None] / 2
    result = bf.bayes_error(X, labels)
    assert not result.still_falling
    assert result.verdict(1 - 0.159 + 0.08) == "out of reach"


def test_upper_in_a_fixed_space_is_the_knn_error():
    assert bf.bayes_error(*load_digits(return_X_y=True), space="scaled", groups=None).upper > 0.01


def test_the_interval_includes_the_sampling_error_of_the_class_priors():
    rng = np.random.default_rng(0)
    labels = np.arange(4000) < 435
    assert bf.bayes_error(rng.normal(size=(4000, 3)), labels).interval.low < 0.1
