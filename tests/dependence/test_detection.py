"""Dependent rows never make noise look separable, and nothing is detected in independent rows."""

import numpy as np
import pandas as pd
import pytest

import bayesfloor as bf
import dependence_problems as problems
from bayesfloor._dependence.detection import detect_from_layout, detect_from_neighbours
from bayesfloor._encoding.pipeline import encode_labelled, encode_two_samples
from bayesfloor._runtime.context import ExecutionContext


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def detect_causes(data):
    structures = [*detect_from_layout(data), *detect_from_neighbours(data, ExecutionContext())]
    return [structure.cause for structure in structures]


def build_frame(X, **columns):
    return pd.DataFrame(X).add_prefix("x").assign(**columns)


def draw_resampled_ratings(rng):
    rows = rng.integers(600, size=1200)
    return rng.integers(5, size=(600, 12))[rows], rng.integers(2, size=600)[rows]


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda rng: problems.draw_subjects(rng)[:2], "order"),
        (lambda rng: problems.draw_labelled_series(rng, 2000), "order"),
        (problems.draw_jittered_duplicates, "near_copies"),
        (problems.draw_float32_duplicates, "near_copies"),
        (problems.draw_smote, "interpolated"),
        (draw_resampled_ratings, "copies"),
    ],
)
@pytest.mark.parametrize("space", ["auto", "scaled"])
def test_dependent_noise_is_not_reported_as_separable(draw, cause, space, rng):
    X, labels = draw(rng)
    result = bf.bayes_error(X, labels, space=space)
    independent = bf.bayes_error(X, labels, space=space, groups=None)
    [doubt] = result.doubts
    assert (doubt.cause, doubt.error, independent.doubts) == (cause, independent.estimate, ())
    assert result.interval.low <= independent.interval.low
    assert result.interval.high >= 0.47
    assert (independent.verdict(0.6), result.verdict(0.6)) == ("reachable", "cannot tell")


@pytest.mark.parametrize(
    ("name", "format_key"), [("subject", int), ("k", int), ("mouse", "m{}".format)]
)
def test_detected_identifier_matches_declared_groups(name, format_key, rng):
    X, labels, subject = problems.draw_subjects(rng)
    order = rng.permutation(600)
    frame = build_frame(X[order], **{name: [format_key(key) for key in subject[order]]})
    result = bf.bayes_error(frame, labels[order])
    [doubt] = result.doubts
    assert (doubt.cause, doubt.column, doubt.units) == ("identifier", name, 40)
    assert result.upper == bf.bayes_error(frame, labels[order], groups=name).upper
    assert f"groups={name!r}" in str(doubt)


def test_measurement_named_like_an_identifier_remains_a_feature(rng):
    X, labels = problems.draw_noise(rng, 600, 1)
    result = bf.bayes_error(build_frame(X, NO=(100 * rng.normal(3.5 * labels)).round()), labels)
    assert result.doubts == ()
    assert result.upper < 0.07


def test_informative_left_out_column_widens_the_interval(rng):
    X, labels = problems.draw_noise(rng, 400, 2)
    frame, labels = build_frame(X, serial=np.cumsum(rng.integers(1, 9, 400))), np.sort(labels)
    result = bf.bayes_error(frame, labels)
    assert [(doubt.column, doubt.option) for doubt in result.doubts] == [("serial", "keep")]
    assert (result.interval.low, result.verdict(0.7)) == (0, "cannot tell")
    assert bf.bayes_error(frame, labels, drop="serial").doubts == ()
    assert bf.bayes_error(frame, labels, keep="serial").upper < 0.02


def test_regression_target_is_scored_on_new_subjects(rng):
    X, _, subject = problems.draw_subjects(rng)
    result = bf.ceiling(X, rng.normal(rng.normal(size=40)[subject], 0.1), metric="r2")
    assert result.reached < 0.3 < 0.9 < result.doubts[0].divergence


def test_learnable_rule_in_a_time_series_raises_no_doubt(rng):
    X = problems.draw_ar1_series(rng, 2000)
    assert detect_causes(encode_labelled(X, X[:, 0] > 0)) == ["order"]
    assert bf.bayes_error(X, X[:, 0] > 0) == bf.bayes_error(X, X[:, 0] > 0, groups=None)


@pytest.mark.parametrize("name", [0, "when"])
def test_timestamp_feature_does_not_mask_serial_dependence(name, rng):
    X, labels = problems.draw_labelled_series(rng)
    frame = pd.DataFrame(X, columns=range(1, 7))
    seconds = np.cumsum(rng.exponential(size=len(X)))
    frame[name] = pd.to_datetime(seconds, unit="s") if name else seconds
    assert detect_causes(encode_labelled(frame, labels))[0] == "order"


@pytest.mark.parametrize("kind", problems.KINDS)
def test_nothing_is_detected_in_sorted_independent_rows(kind, rng):
    X, labels = problems.draw_independent(rng, kind)
    for key in [np.arange(len(X)), labels, *X.T, -X[:, 0]]:
        order = np.argsort(key, kind="stable")
        assert detect_causes(encode_labelled(X[order], labels[order])) == []


def test_block_of_shifted_rows_is_not_serial_dependence(rng):
    x, y = rng.normal(size=(2, 1000, 4))
    y[:300] += 4
    assert detect_causes(encode_two_samples(x, y)) == []


def test_proportional_columns_are_not_interpolation(rng):
    price = rng.random(1000)
    total = price * rng.integers(1, 30, 1000)
    assert detect_causes(encode_labelled(np.c_[price, total], total > 8)) == []


@pytest.mark.parametrize(("column_count", "decimals"), [(2, 15), (5, 3), (30, 4)])
def test_only_original_rows_of_an_oversampled_class_count(column_count, decimals, rng):
    X, labels = problems.draw_smote(rng, column_count=column_count)
    result = bf.bayes_error(X.round(decimals), labels, space="scaled")
    assert result.rows == pytest.approx(1050, abs=3)
    assert result.priors == pytest.approx((0.5, 0.5), abs=0.005)


@pytest.mark.parametrize(
    ("name", "error"), [("parkinsons", 0.19), ("vowel", 0.29), ("vowel, with the speaker", 0.29)]
)
def test_interval_covers_the_error_on_public_tables_of_subjects(name, error, shared_table):
    directory = shared_table("vowel-context.data").parent
    result = bf.bayes_error(*problems.load_table(directory, name))
    assert result.doubts[0].error < 0.1
    assert result.interval.low < error < result.interval.high
