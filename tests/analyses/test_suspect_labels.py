import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

import bayesfloor as bf
from bayesfloor._analyses.suspects import probabilities


def draw_two_clusters(row_count=100):
    true_labels = np.arange(row_count) % 2
    return np.random.default_rng(0).normal(size=(row_count, 2)) + 8 * true_labels[
        :, None
    ], true_labels


def test_finds_and_corrects_flipped_digits():
    rng = np.random.default_rng(0)
    X, true_labels = load_digits(return_X_y=True)
    flipped = rng.random(len(X)) < 0.05
    result = bf.suspect_labels(
        X, (true_labels + flipped * rng.integers(1, 10, len(X))) % 10, groups=None
    )
    assert roc_auc_score(flipped, result.scores) > 0.995
    assert np.mean(result.suggested[flipped] == true_labels[flipped]) > 0.9
    assert set(result.suspects) == set(np.flatnonzero(result.suggested != result.given))
    assert np.all(np.diff(result.scores[result.suspects]) <= 0)


def test_neighbours_vote_among_hundreds_of_classes():
    rng = np.random.default_rng(0)
    true_labels = np.arange(6000) % 500
    X = 3 * rng.normal(size=(500, 12))[true_labels] + rng.normal(size=(6000, 12))
    flipped = rng.random(6000) < 0.05
    result = bf.suspect_labels(X, (true_labels + flipped * rng.integers(1, 500, 6000)) % 500)
    assert roc_auc_score(flipped, result.scores) > 0.995
    assert np.mean(result.suggested == true_labels) > 0.98


@pytest.mark.parametrize("distance", [0, 1, 2])
def test_a_rare_class_is_not_suspect_for_being_rare(distance):
    labels = np.arange(2000) % 50 == 0
    X = np.random.default_rng(0).normal(size=(2000, 4)) + labels[:, None] * distance / 2
    result = bf.suspect_labels(X, labels)
    assert labels[result.suspects].sum() < labels.sum() / 4
    assert result.estimated_wrong < labels.sum() / 2


def test_the_overlap_of_many_small_classes_is_not_counted_as_label_noise():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 200
    X = 3 * rng.normal(size=(200, 6))[labels] + rng.normal(size=(2000, 6))
    assert bf.suspect_labels(X, labels).estimated_wrong < 60


def test_wrong_labels_that_outnumber_a_rare_class_are_found():
    rng = np.random.default_rng(0)
    true_labels, flipped = np.arange(3000) % 50 == 0, rng.random(3000) < 0.03
    X = rng.normal(size=(3000, 3)) + 3 * true_labels[:, None]
    result = bf.suspect_labels(X, true_labels ^ flipped, priors="balanced")
    assert flipped[result.suspects].mean() > 0.9
    assert flipped[result.suspects].sum() > 0.9 * flipped.sum()


@pytest.mark.parametrize(("distance", "noise_rate"), [(2, 0), (3, 0.1), (6, 0.3)])
def test_counts_the_wrong_labels_and_not_the_overlap(distance, noise_rate):
    rng = np.random.default_rng(0)
    true_labels, flipped = np.arange(4000) % 2, rng.random(4000) < noise_rate
    X = rng.normal(size=(4000, 4)) + true_labels[:, None] * distance / 2
    assert bf.suspect_labels(X, true_labels ^ flipped).estimated_wrong / 4000 == pytest.approx(
        noise_rate, abs=0.03
    )


def test_wrong_values_are_detected_under_multiplicative_noise():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 10, (1500, 2))
    true_values = X.prod(axis=1) * rng.normal(1, 0.05, 1500)
    assert len(bf.suspect_labels(X, true_values).suspects) <= 3
    values = np.r_[true_values[:10] * 10, true_values[10:]]
    assert set(np.argsort(-bf.suspect_labels(X, values).scores)[:10]) == set(range(10))
    # The smallest error, 15 for 1.5, scores 0.65 with this preset and 0.44 with the default.
    result = bf.suspect_labels(X, values, preset="fast")
    assert set(result.suspects[:10]) == set(range(10))
    assert np.median(result.suggested[:10] / true_values[:10]) == pytest.approx(1, abs=0.2)
    assert 8 <= result.estimated_wrong <= 20


def draw_target(kind, seed):
    rng = np.random.default_rng(seed)
    X, noise = rng.normal(size=(3000, 4)), rng.normal(size=3000)
    x = X[:, 0]
    targets = {
        "floor": np.maximum(x + 0.3 * noise, 0),
        "noisy floor": np.maximum(x + noise, 0),
        "floor and cap": np.clip(x + 0.3 * noise, -0.5, 0.5),
        "zero-inflated": (rng.random(3000) > 0.3) * (10 + x + 0.3 * noise),
        "mostly zero": (rng.random(3000) > 0.8) * np.exp(x / 2 + 0.3 * noise),
        "counts": rng.poisson(np.exp(x - 1)).astype(float),
        "rounded": np.round(2 * x + 0.1 * noise),
        "heteroscedastic": x + np.where(X[:, 1] > 0.5, 0.5, 0.05) * noise,
    }
    return X, targets[kind]


@pytest.mark.parametrize(
    ("kind", "seed_count"),
    [
        ("floor", 10),
        ("noisy floor", 3),
        ("floor and cap", 2),
        ("zero-inflated", 2),
        ("mostly zero", 2),
        ("counts", 2),
        ("rounded", 2),
        ("heteroscedastic", 2),
    ],
)
def test_a_clean_numeric_target_has_almost_no_suspects(kind, seed_count):
    for seed in range(seed_count):
        result = bf.suspect_labels(*draw_target(kind, seed), target="numeric")
        assert len(result.suspects) <= 3
        assert result.interval.low == result.estimated_wrong == 0


@pytest.mark.parametrize("kind", ["floor", "floor and cap", "rounded", "heteroscedastic"])
def test_wrong_values_are_found_among_ties_and_heteroscedastic_noise(kind):
    X, y = draw_target(kind, 0)
    y[:30] += 8 * y.std() * (-1) ** np.arange(30)
    result = bf.suspect_labels(X, y, target="numeric")
    assert np.sum(result.suspects < 30) >= 27
    assert np.sum(result.suspects >= 30) <= 3
    assert 0 < result.interval.low <= 30 <= result.interval.high


def test_numeric_scores_do_not_depend_on_the_row_order():
    X, y = draw_target("floor", 0)
    order = np.random.default_rng(0).permutation(len(y))
    expected = bf.suspect_labels(X, y).scores[order]
    assert bf.suspect_labels(X[order], y[order]).scores == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("slope", "intercept"), [(0.5, 0), (1.5, 0), (4, 0), (1.5, -3)])
@pytest.mark.parametrize("seed", range(3))
def test_the_interval_starts_at_zero_for_logistic_labels(slope, intercept, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3000, 4))
    result = bf.suspect_labels(X, slope * X[:, 0] + intercept + rng.logistic(size=3000) > 0)
    assert result.interval.low == result.estimated_wrong == 0
    assert "About" not in result.summary()
    if len(result.suspects):
        assert f"Between 0 and {result.interval.high:,} labels" in result.summary()


@pytest.mark.parametrize("fractions", [(0.02, 0.02), (0.25, 0.25), (0.2, 0)])
@pytest.mark.parametrize("seed", range(2))
def test_the_interval_covers_the_flips_in_separable_classes(fractions, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3000, 4))
    true_labels = X[:, 0] + X[:, 1] > 0
    flipped = rng.random(3000) < np.where(true_labels, *fractions)
    result = bf.suspect_labels(X, true_labels ^ flipped)
    (low, high), expected = result.interval, flipped.sum()
    assert expected / 2 < low <= expected <= high < 2 * expected
    assert result.estimated_wrong == pytest.approx(expected, rel=0.15)
    assert f"between {low:,} and {high:,}" in result.summary()


def test_scores_do_not_depend_on_the_order_of_identically_distributed_columns():
    grid = np.indices((5,) * 4).reshape(4, -1).T + 1
    grid = grid[np.random.default_rng(0).random(len(grid)) < 0.9]  # so that no symmetry is left
    labels = np.sign(grid[:, 0] * grid[:, 1] - grid[:, 2] * grid[:, 3])
    result, reversed_result = (
        bf.suspect_labels(X, labels, groups=None) for X in (grid, grid[:, ::-1])
    )
    assert reversed_result.scores == pytest.approx(result.scores, abs=1e-6)


@pytest.mark.parametrize("max_classes", [250, 1])
def test_a_wrong_label_is_not_supported_by_its_own_duplicates(max_classes, monkeypatch):
    monkeypatch.setattr(probabilities, "MAX_CLASSES", max_classes)
    X, labels = draw_two_clusters()
    labels[0] = 1
    rows = np.r_[np.arange(100), np.zeros(6, int)]
    assert sorted(bf.suspect_labels(X[rows], labels[rows]).suspects) == [0, *range(100, 106)]


@pytest.mark.parametrize(
    "names", [("no", "yes"), (False, True), (1, "1"), ((0, 1), (1, 0)), (-1, 2**63), (0.5, 1.5)]
)
def test_suggests_labels_in_their_original_type(names):
    X, true_labels = draw_two_clusters()
    labels = [names[code] for code in true_labels]
    result = bf.suspect_labels(X, [names[1], *labels[1:]])
    assert [(type(label), label) for label in result.suggested.tolist()] == [
        (type(label), label) for label in labels
    ]
