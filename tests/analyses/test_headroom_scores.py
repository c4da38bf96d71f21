"""`headroom.score` equals scikit-learn's score of the same predictions."""

from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

import bayesfloor as bf
from bayesfloor._metrics.registry import METRICS

CLASS_NAMES = [(0, 1), ("no", "yes"), ("fraud", "ok"), ("high", "low", "medium")]


@cache
def make_problem(classes, has_duplicates):
    """Return a study, its class codes (class 0 is the rarest) and the true log-odds."""
    rng = np.random.default_rng(len(classes))
    features = rng.normal(size=(300, 3))
    logits = 2 * features[:, : len(classes)] + np.arange(len(classes))
    codes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    rows = np.r_[np.arange(300), np.tile(np.arange(40), 4 * has_duplicates)]
    study = bf.Study(features[rows], np.array(classes)[codes[rows]])
    assert bool(study.bayes_error().repeats) == has_duplicates
    return study, codes[rows], logits[rows]


def compute_recall_at_precision(codes, decisions, positive):
    precision = metrics.precision_score(codes == positive, decisions == positive, zero_division=0)
    return metrics.recall_score(codes == positive, decisions == positive) * (precision >= 0.5)


@settings(max_examples=40)
@given(
    classes=st.sampled_from(CLASS_NAMES),
    has_duplicates=st.booleans(),
    scale=st.sampled_from([-1, 0, 1, 60]),
    dtype=st.sampled_from([np.float32, np.float64]),
    is_one_column=st.booleans(),
    seed=st.integers(0, 99),
)
def test_probabilities_score_as_in_scikit_learn(
    classes, has_duplicates, scale, dtype, is_one_column, seed
):
    study, codes, logits = make_problem(classes, has_duplicates)
    noise = np.random.default_rng(seed).normal(size=logits.shape)
    matrix = softmax(scale * (logits + noise), axis=1).astype(dtype)
    is_binary = len(classes) == 2
    predictions = matrix[:, 1] if is_binary and is_one_column else matrix
    one_hot, scores = np.eye(len(classes))[codes], matrix[:, 1] if is_binary else matrix
    expected = {
        "accuracy": metrics.accuracy_score(codes, matrix.argmax(axis=1)),
        "roc_auc": metrics.roc_auc_score(codes if is_binary else one_hot, scores),
        "average_precision": metrics.average_precision_score(
            codes if is_binary else one_hot, scores
        ),
        "log_loss": metrics.log_loss(codes, predictions),
        "brier": metrics.brier_score_loss(codes, predictions),
    }
    for metric, score in expected.items():
        options = {"pos_label": classes[1]} if is_binary and metric == "average_precision" else {}
        assert study.headroom(predictions, metric, **options).score == pytest.approx(
            score, abs=1e-5
        ), metric


@settings(max_examples=40)
@given(
    classes=st.sampled_from(CLASS_NAMES),
    has_duplicates=st.booleans(),
    bias=st.sampled_from([-99, 0, 2, 99]),
    seed=st.integers(0, 99),
)
def test_class_labels_score_as_in_scikit_learn(classes, has_duplicates, bias, seed):
    study, codes, logits = make_problem(classes, has_duplicates)
    rng, size = np.random.default_rng(seed), len(classes)
    decisions = (logits + rng.normal(size=logits.shape) + bias * np.eye(size)[0]).argmax(axis=1)
    costs = rng.integers(0, 4, (size, size))
    confusion = metrics.confusion_matrix(codes, decisions, normalize="all")
    f1_score = partial(metrics.f1_score, codes, decisions, zero_division=0)
    cases = [
        ("accuracy", {}, metrics.accuracy_score(codes, decisions)),
        ("balanced_accuracy", {}, metrics.balanced_accuracy_score(codes, decisions)),
        ("f1", {"pos_label": classes[0]}, f1_score(average=None)[0]),
        ("cost", {"costs": costs}, np.vdot(costs, confusion)),
        (
            "recall",
            {"pos_label": classes[0], "precision": 0.5},
            compute_recall_at_precision(codes, decisions, 0),
        ),
    ]
    cases += [("f1", {}, f1_score(average="macro"))] if size > 2 else []
    for metric, options, expected in cases:
        result = study.headroom(np.array(classes)[decisions], metric, **options)
        assert result.score == pytest.approx(expected), metric
        assert result.interval.low <= result.estimate <= result.interval.high


@pytest.mark.parametrize("has_duplicates", [False, True])
def test_numeric_predictions_score_as_in_scikit_learn(has_duplicates):
    rng = np.random.default_rng(0)
    rows = np.r_[np.arange(300), np.tile(np.arange(40), 4 * has_duplicates)]
    features = rng.normal(size=(300, 3))[rows]
    target = features[:, 0] + rng.normal(size=300)[rows]
    study, predictions = bf.Study(features, target), features[:, 0].astype(np.float32) / 2
    for metric, score in ("r2", metrics.r2_score), ("rmse", metrics.root_mean_squared_error):
        assert study.headroom(predictions, metric).score == pytest.approx(
            score(target, predictions)
        )


def test_the_tests_above_cover_every_metric():
    assert set(METRICS) == {
        *("accuracy", "roc_auc", "average_precision", "log_loss", "brier"),
        *("balanced_accuracy", "f1", "cost", "recall", "r2", "rmse"),
    }


def test_duplicate_rows_count_in_the_score_and_the_summary_gives_both():
    study, codes, logits = make_problem((0, 1), True)
    is_duplicated = np.r_[np.arange(300) < 40, np.ones(160, bool)]
    decisions = np.where(is_duplicated, 1 - codes, logits.argmax(axis=1))
    result = study.headroom(decisions, by=is_duplicated)
    assert result.score == pytest.approx(np.mean(decisions == codes))
    assert result.deduplicated_score == pytest.approx(np.mean((decisions == codes)[:300]))
    assert result.estimate == pytest.approx(result.ceiling - result.score)
    assert [segment.rows for segment in result.segments] == [260, 200]
    assert "duplicate rows counted once" in result.summary()


@pytest.mark.parametrize("classes", [("no", "yes"), ("fraud", "ok")])
def test_one_column_is_the_last_class_and_an_inverted_one_names_pos_label(classes):
    study, codes, logits = make_problem(classes, False)
    probabilities = softmax(logits, axis=1)
    auc = metrics.roc_auc_score(codes, probabilities[:, 1])
    upright, inverted = (study.headroom(probabilities[:, j], "roc_auc") for j in (1, 0))
    assert (upright.score, inverted.score) == pytest.approx((auc, 1 - auc))
    assert "pos_label" not in upright.summary()
    assert f"pos_label={classes[0]!r}" in inverted.summary().splitlines()[0]
    corrected = study.headroom(probabilities[:, 0], "roc_auc", pos_label=classes[0])
    assert corrected.score == pytest.approx(auc)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_unlabelled_columns_follow_classes_that_are_named_by_numerals(container):
    codes = np.arange(360) % 12
    features = 5 * codes[:, None] + np.random.default_rng(0).normal(size=(360, 2))
    study = bf.Study(features, codes.astype(str))
    expected = np.mean(
        np.array(study.classes)[study.predictions.argmax(axis=1)] == codes.astype(str)
    )
    assert study.headroom(container(study.predictions)).score == pytest.approx(expected)
    assert expected > 0.9


@pytest.mark.parametrize(
    "names", [[f"p{j}" for j in range(12)], list(map(str, range(12))), np.arange(12)]
)
def test_names_that_are_both_positions_and_classes_are_rejected(names):
    study = bf.Study(np.random.default_rng(0).normal(size=120), (np.arange(120) % 12).astype(str))
    with pytest.raises(ValueError, match="may be positions or the classes"):
        study.headroom(pd.DataFrame(np.full((120, 12), 1 / 12), columns=names))


@pytest.mark.parametrize("template", ["{}", "p_{}", "P({})", "{} probability"])
@pytest.mark.parametrize("frame_type", [pd.DataFrame, pl.DataFrame])
def test_probability_columns_are_matched_by_name(template, frame_type):
    study, codes, logits = make_problem(("high", "low", "medium"), False)
    high, low, medium = softmax(logits, axis=1).T
    columns = {"Low": low, "Medium": medium, "High": high}
    frame = frame_type({template.format(name): values for name, values in columns.items()})
    assert study.headroom(frame).score == pytest.approx(np.mean(logits.argmax(axis=1) == codes))


def test_probability_columns_that_name_no_class_are_rejected():
    study, _, logits = make_problem(("high", "low", "medium"), False)
    frame = pd.DataFrame(softmax(logits, axis=1), columns=["p_hi", "p_lo", "p_med"])
    with pytest.raises(ValueError, match="does not match the classes 'high', 'low', 'medium'"):
        study.headroom(frame)
    assert study.headroom(frame.set_axis(["p0", "p1", "p2"], axis=1)) == study.headroom(
        frame.values
    )
