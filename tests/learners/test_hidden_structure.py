"""Signal that a neighbour graph of the scaled columns misses, and that a learner must find."""

import numpy as np
import pandas as pd
import pytest

import bayesfloor as bf


@pytest.mark.parametrize("category_count", [300, 1000])
def test_finds_a_label_determined_by_a_high_cardinality_column(category_count):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, category_count, 10 * category_count)
    frame = pd.DataFrame(rng.normal(size=(len(codes), 5))).add_prefix("x")
    frame["zip"] = [f"z{i}" for i in codes]
    result = bf.bayes_error(frame, rng.integers(0, 2, category_count)[codes], groups=None)
    assert result.upper < 0.01
    assert result.interval.low == 0
    assert bf.bayes_error(frame, rng.integers(0, 2, len(codes))).interval.high >= 0.48


@pytest.mark.parametrize("class_count", [251, 1500])
def test_separates_hundreds_of_classes_among_noise_columns(class_count):
    rng = np.random.default_rng(0)
    labels = np.arange(12 * class_count) % class_count
    X = rng.normal(size=(len(labels), 22))
    assert bf.bayes_error(X, labels).estimate > 0.99
    X[:, :3] = rng.normal(size=(class_count, 3))[labels] + 0.005 * X[:, :3]
    assert bf.bayes_error(X, labels).upper < 0.01


@pytest.mark.parametrize("column_count", [100, 400])
def test_finds_a_pairwise_interaction_among_hundreds_of_columns(column_count):
    X = np.random.default_rng(0).normal(size=(2000, column_count))
    result = bf.bayes_error(X, X[:, 7] * X[:, 31] > 0)
    assert result.upper < 0.04
    assert result.verdict(0.99) != "out of reach"


@pytest.mark.parametrize(("multiplicity", "flip_count"), [(2, 60), (3, 60), (3, 200)])
def test_duplicates_count_once_when_some_labels_conflict(multiplicity, flip_count):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(1000, 5)), np.tile(rng.integers(0, 2, 1000), multiplicity)
    labels[:flip_count] ^= 1
    result = bf.bayes_error(np.tile(X, (multiplicity, 1)), labels)
    assert result.repeats >= (multiplicity - 1) * (1000 - flip_count)
    assert result.estimate > 0.44


@pytest.mark.parametrize(("class_count", "rows_per_class"), [(250, 12), (250, 48), (1000, 12)])
def test_noise_with_many_classes_gives_the_baseline_error(class_count, rows_per_class):
    labels = np.arange(class_count * rows_per_class) % class_count
    X = np.random.default_rng(0).normal(size=(len(labels), 4))
    result = bf.bayes_error(X, labels, space="scaled")
    assert result.hp_bounds.upper == pytest.approx(result.baseline, abs=0.001)
    assert result.interval.high == pytest.approx(result.baseline)
