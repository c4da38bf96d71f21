"""`bayes_error`: known answers, edge cases, and what it must not depend on."""

import itertools
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import datasets

import bayesfloor as bf
from bayesfloor._dataset import canonical
from bayesfloor._model import ensemble
from strategies import labelled_points

BAYES_ERROR = 0.1587  # unit Gaussians whose means are 2 apart


def make_shifted_gaussians(counts, d, seed=0, gap=2.0):
    labels = np.repeat(np.arange(len(counts)), counts)
    noise = np.random.default_rng(seed).normal(size=(len(labels), d))
    return noise + labels[:, None] * gap / np.sqrt(d), labels


def make_balance_scale():
    X = np.array(list(itertools.product(range(1, 6), repeat=4)), dtype=float)
    return X, np.sign(X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3])


def get_bounds(result):
    return [result.estimate, result.lower, result.upper, *result.interval, *result.hp_bounds]


def assert_ordered(result):
    assert 0 <= result.interval.low <= result.lower <= result.estimate <= result.upper
    assert result.upper <= min(result.baseline, result.interval.high)
    assert result.interval.high <= 1


@pytest.mark.parametrize("space", ["auto", "scaled", "raw"])
def test_gaussian_bounds_are_tighter_than_the_hp_bounds(space):
    result = bf.bayes_error(*make_shifted_gaussians([3000, 3000], 4), space=space)
    assert result.estimate == pytest.approx(BAYES_ERROR, abs=0.012)
    assert result.interval.low < result.lower < BAYES_ERROR < result.interval.high
    assert result.upper - result.lower < (result.hp_bounds.upper - result.hp_bounds.lower) / 2
    assert result.baseline == 0.5


def test_a_rotated_xor_is_found_among_noise():
    rng = np.random.default_rng(0)
    corners = rng.choice([-1.3, 1.3], size=(3000, 2))
    X = rng.normal(size=(3000, 10))
    X[:, :2] += corners
    rotation = np.linalg.qr(rng.normal(size=(10, 10)))[0]
    labels = corners.prod(axis=1) > 0
    best = np.mean((X[:, 0] * X[:, 1] > 0) != labels)
    assert bf.bayes_error(X @ rotation, labels).estimate == pytest.approx(best, abs=0.015)


def make_hard_boundaries():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(3000, 40)), np.arange(3000) % 2
    yield pytest.param(X[:, :8], X[:, :3].prod(axis=1) > 0, 0.04, id="xor of three")
    yield pytest.param(X, X.sum(axis=1) > 0, 0.02, id="sharp hyperplane")
    collinear = np.column_stack([X[:, 0], X[:, 0] + 1e-3 * (X[:, 1] + 2 * labels)])
    yield pytest.param(collinear, labels, 0.18, id="difference of nearly collinear columns")
    wide = rng.normal(size=(200, 2000))
    wide[:, :4] += 1.5 * labels[:200, None]
    yield pytest.param(wide, labels[:200], 0.12, id="four useful columns of 2,000")


@pytest.mark.parametrize(("X", "labels", "reached"), list(make_hard_boundaries()))
def test_boundaries_that_need_a_specific_learner_are_found(X, labels, reached):
    assert bf.bayes_error(X, labels).upper < reached


@pytest.mark.parametrize(("classes", "columns", "draws"), [(2, 5, 40), (4, 5, 40), (2, 450, 5)])
def test_learner_selection_does_not_bias_pure_noise(classes, columns, draws):
    true_value = 1 - 1 / classes
    samples = (
        make_shifted_gaussians([400 // classes] * classes, columns, seed, gap=0)
        for seed in range(draws)
    )
    results = [bf.bayes_error(*sample) for sample in samples]
    assert np.mean([result.interval.high == true_value for result in results]) >= 0.95
    assert np.mean([result.estimate for result in results]) > true_value - 0.015


@pytest.mark.parametrize("redrawn", [0.2, 0.6])
def test_the_estimate_follows_label_noise(redrawn):
    X, labels = make_shifted_gaussians([700] * 3, 3, gap=12)
    rng = np.random.default_rng(0)
    noisy = np.where(rng.random(len(X)) < redrawn, rng.integers(3, size=len(X)), labels)
    assert bf.bayes_error(X, noisy).estimate == pytest.approx(np.mean(noisy != labels), abs=0.015)


@pytest.mark.parametrize(
    ("name", "reached"), [("iris", 0.02), ("wine", 0.006), ("breast_cancer", 0.021)]
)
def test_small_real_tables_agree_with_the_best_classifier(name, reached):
    X, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    result = bf.bayes_error(X, labels)
    assert result.lower <= reached + 2 * np.sqrt(reached / len(X))
    assert result.upper == pytest.approx(reached, abs=0.02)


def test_the_robot_table_has_a_bayes_error_of_zero(shared_table):
    values = np.loadtxt(shared_table("sensor_readings_24.data"), delimiter=",", dtype=str)
    result = bf.bayes_error(values[:, :-1].astype(float), values[:, -1])
    assert result.upper <= 0.01
    assert result.interval.low == 0


@pytest.mark.parametrize("space", ["auto", "scaled"])
def test_balanced_priors_reweight_a_rare_class(space):
    X, labels = make_shifted_gaussians([9900, 100], 3)
    assert bf.bayes_error(X, labels, space=space).upper <= 0.01 + 1e-12
    result = bf.bayes_error(X, labels, space=space, priors="balanced")
    assert result.baseline == 0.5
    assert result.estimate == pytest.approx(BAYES_ERROR, abs=0.04)
    assert result.interval.low < BAYES_ERROR < result.interval.high


def test_priors_by_name_and_by_position_agree():
    X, codes = make_shifted_gaussians([1500, 1500], 2)
    labels = np.array(["rare", "usual"])[codes]
    named = bf.bayes_error(X, labels, priors={"usual": 0.9, "rare": 0.1})
    assert named == bf.bayes_error(X, labels, priors=[0.1, 0.9])
    assert named.estimate == pytest.approx(0.070, abs=0.012)
    assert named.baseline == pytest.approx(0.1)


def test_one_wrong_label_keeps_the_lower_bound_at_zero():
    X, labels = make_shifted_gaussians([300, 300], 2, gap=20)
    labels[0] = 1
    result = bf.bayes_error(X, labels)
    assert result.lower == 0 < result.upper


def test_verdicts():
    result = bf.bayes_error(*make_shifted_gaussians([1000, 1000], 2))
    verdicts = [result.verdict(accuracy) for accuracy in (0.5, 0.78, 0.85, 0.93, 1)]
    assert verdicts == ["reachable", "reachable", "cannot tell", "out of reach", "out of reach"]
    with pytest.raises(ValueError, match=r"write 95% as 0\.95"):
        result.verdict(95)


def test_the_baseline_is_reachable_only_with_given_priors():
    X, labels = np.arange(100) % 2, np.arange(100) < 10
    drawn = bf.bayes_error(X, labels)
    assert (drawn.verdict(0.8), drawn.verdict(0.9)) == ("reachable", "cannot tell")
    assert bf.bayes_error(X, labels, priors=[0.9, 0.1]).verdict(0.9) == "reachable"


@pytest.mark.parametrize(("counts", "columns"), [([10, 10], 3), ([15, 15, 1], 3), ([25, 25], 500)])
def test_a_small_sample_gets_a_wide_interval(counts, columns):
    result = bf.bayes_error(*make_shifted_gaussians(counts, columns))
    assert_ordered(result)
    assert result.interval.low < BAYES_ERROR < result.interval.high
    assert result.interval.high - result.interval.low > 0.25


@settings(max_examples=60)
@given(
    labelled_points(max_rows=120),
    st.sampled_from(["ensemble", "ensemble", "ensemble", "knn", "wnn", "mst"]),
    st.sampled_from(["auto", "auto", "scaled", "raw"]),
    st.sampled_from([None, "balanced"]),
)
def test_the_bounds_are_always_ordered(case, method, space, priors):
    assume(np.ptp(case[0], axis=0).any())
    assert_ordered(
        bf.bayes_error(*case, method=method, space=space, priors=priors, target="classes")
    )


@pytest.mark.parametrize("size", [1e-310, 1e300])
def test_extreme_values_change_nothing(size):
    X, labels = make_shifted_gaussians([100, 100], 3)
    expected = bf.bayes_error(X, labels).estimate
    assert bf.bayes_error(X * size, labels).estimate == pytest.approx(expected, abs=0.01)
    X[0, 0] = size
    assert bf.bayes_error(X, labels).estimate == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("capped", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        make_shifted_gaussians([80, 80, 80], 6),
        make_balance_scale(),
        (make_shifted_gaussians([150, 150], 6)[0] > 1, np.arange(300) < 150),
    ],
    ids=["continuous", "symmetric grid", "sparse"],
)
def test_order_names_units_and_threads_do_not_matter(table, capped, monkeypatch):
    if capped:
        monkeypatch.setattr(canonical, "MAX_RANKED_VALUES", 0)
        monkeypatch.setattr(ensemble, "MAX_TRAINING_ROWS", 200)
    X, labels = table
    expected = bf.bayes_error(X, labels)
    assert expected.rows == (200 if capped else len(X))
    rng = np.random.default_rng(1)
    for _ in range(3):
        rows, columns = rng.permutation(len(X)), rng.permutation(X.shape[1])
        perturbed = X[rows][:, columns] * 10.0 ** rng.integers(-3, 4, len(columns))
        result = bf.bayes_error(perturbed, -1.0 * labels[rows], n_jobs=1)
        assert get_bounds(result) == pytest.approx(get_bounds(expected), abs=1e-6)


def test_the_seed_is_fixed_unless_given():
    table = datasets.load_breast_cancer(return_X_y=True)
    assert bf.bayes_error(*table) == bf.bayes_error(*table) != bf.bayes_error(*table, rng=1)


def test_concurrent_calls_agree_and_leave_the_warning_filters_alone():
    table = make_shifted_gaussians([100, 100], 12)
    expected, filters = bf.bayes_error(*table), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: bf.bayes_error(*table), range(8))) == [expected] * 8
    assert warnings.filters == filters


@pytest.mark.parametrize("classes", [60, 300])
def test_many_classes(classes):
    rng = np.random.default_rng(0)
    labels = np.arange(8 * classes) % classes
    X = 5 * rng.normal(size=(classes, 16))[labels] + rng.normal(size=(len(labels), 16))
    assert bf.bayes_error(X, labels).upper < 0.01
