"""Duplicated rows count original, and rows that are equal by coincidence are kept."""

import numpy as np
import pytest

import bayesfloor as bf
import dependence_problems as problems


def draw_noise(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d)), np.arange(n) % 2


@pytest.mark.parametrize("space", ["auto", "scaled"])
@pytest.mark.parametrize(("d", "copy_count"), [(1, 2), (2, 5), (10, 2)])
def test_duplicated_noise_is_not_reported_as_separable(d, copy_count, space):
    X, labels = draw_noise(400, d)
    original = bf.bayes_error(X, labels, space=space)
    duplicated = bf.bayes_error(
        np.tile(X, (copy_count, 1)), np.tile(labels, copy_count), space=space
    )
    assert duplicated.repeats == 400 * (copy_count - 1)
    assert duplicated.estimate == pytest.approx(original.estimate, abs=1e-6)
    assert duplicated.estimate > 0.47


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_repeats_counts_single_bootstrapped_and_oversampled_duplicates(dtype):
    X, labels = draw_noise(600, 4)
    resampled = np.random.default_rng(1).integers(600, size=600)
    for rows in (np.r_[:600, 7], resampled, np.r_[0:600:2, np.repeat(np.r_[1:20:2], 30)]):
        result = bf.bayes_error(X[rows].astype(dtype), labels[rows], space="scaled")
        assert result.repeats == len(rows) - len(set(rows))


def test_duplicates_count_once_except_for_classical_methods():
    X, _ = draw_noise(1000, 3)
    x, y = np.repeat(X[:500], 2, axis=0), np.repeat(X[500:], 2, axis=0)
    for options in ({}, {"priors": "balanced"}, {"max_queries": 900}):
        result = bf.hp_divergence(x, y, **options)
        assert (result.repeats, result.interval.low) == (1000, 0)
    classical = bf.hp_divergence(x, y, method="knn")
    assert (classical.repeats, classical.estimate) == (0, 1)


def test_stacked_table_of_rounded_values_counts_once():
    X, labels = draw_noise(300, 3)
    X = (X + labels[:, None]).round(1)[np.r_[:300, :4]]
    labels = labels[np.r_[:300, :4]]
    original = bf.bayes_error(X, labels, space="scaled")
    stacked = bf.bayes_error(np.vstack([X, X]), np.r_[labels, labels], space="scaled")
    assert stacked.rows == original.rows


def generate_discrete_tables():
    rng = np.random.default_rng(0)
    for flip_rate in (0, 0.02, 0.2):
        flips = rng.random(2000) < flip_rate
        for levels, d in [(2, 2), (2, 10), (2, 16), (5, 4), (30, 2), (500, 1)]:
            X = rng.integers(levels, size=(2000, d))
            yield X, (X[:, :2].sum(axis=1) % 2 == 0) ^ flips
        categories = rng.integers(6, size=(2000, 4))
        yield np.eye(6)[categories].reshape(2000, -1), (categories[:, 0] < 3) ^ flips
    latent = rng.random(2000) < 0.5
    yield latent[:, None] ^ (rng.random((2000, 12)) < 0.1), latent ^ (rng.random(2000) < 0.1)
    prototypes = rng.integers(10, size=2000)
    yield rng.normal(size=(10, 8))[prototypes], (prototypes < 5) ^ (rng.random(2000) < 0.05)
    grid = np.indices((3, 3, 3)).reshape(3, -1).T.repeat(40, axis=0)
    yield grid, grid.sum(axis=1) % 2


@pytest.mark.parametrize("table", list(generate_discrete_tables()))
def test_repeats_in_discrete_data_are_not_duplicates(table):
    assert bf.bayes_error(*table, space="scaled").repeats == 0


@pytest.mark.parametrize("space", ["auto", "scaled"])
def test_estimate_on_discrete_data_equals_the_label_noise(space):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(4000, 3))
    flips = rng.random(4000) < 0.1
    result = bf.bayes_error(X, (X.sum(axis=1) % 2 == 0) ^ flips, space=space)
    assert result.estimate == pytest.approx(flips.mean(), abs=0.005)


@pytest.mark.parametrize("fill_value", [0, np.nan, 1.5])
def test_point_mass_is_kept_with_or_without_a_conflicting_label(fill_value):
    X, labels = problems.draw_inactive_customers(np.random.default_rng(0))
    X[::2] = fill_value
    result = bf.bayes_error(X, labels, space="scaled")
    labels[0] = 1
    flipped = bf.bayes_error(X, labels, space="scaled")
    assert (result.repeats, flipped.repeats) == (0, 0)
    assert result.estimate == pytest.approx(flipped.estimate, abs=0.003)
    assert result.estimate == pytest.approx(0.155, abs=0.03)


def test_divergence_includes_a_point_mass_at_zero():
    x, y = np.random.default_rng(0).lognormal(size=(2, 1000, 8))
    y[:300] = 0
    assert bf.hp_divergence(x, y).estimate == pytest.approx(0.176, abs=0.02)


def test_correlated_ratings_and_rounded_values_are_not_duplicates():
    rng = np.random.default_rng(0)
    result = bf.bayes_error(*problems.draw_survey(rng), space="scaled")
    assert (result.repeats, result.doubts) == (0, ())
    size = rng.normal(size=(3000, 1))
    X = np.round(10 * size + rng.normal(size=(3000, 3)))
    assert len(np.unique(X, axis=0)) < 1500
    assert bf.bayes_error(X, size[:, 0] > 0, space="scaled").repeats < 15


def test_duplicates_count_once_despite_a_few_conflicting_labels():
    X, labels = draw_noise(400, 3)
    labels = np.tile(labels, 3)
    labels[:20] = 1 - labels[:20]
    assert bf.bayes_error(np.tile(X, (3, 1)), labels, space="scaled").repeats == 800


@pytest.mark.parametrize(("name", "repeats"), [("vote", 0), ("wine quality", 937)])
def test_repeats_on_public_tables(name, repeats, shared_table):
    table = problems.load_table(shared_table("vote.arff").parent, name)
    assert bf.bayes_error(*table, space="scaled", groups=None).repeats == repeats
