"""The guarantees that all the analyses share."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import bayesfloor as bf
from bayesfloor._runtime import progress as _progress


def two_sample_test(X, labels, **options):
    first = np.asarray(labels) == labels[0]
    return bf.two_sample_test(X[first], X[~first], **options)


LABELLED_ANALYSES = [bf.class_overlap, bf.select_features, bf.suspect_labels, bf.learning_curve]
ANALYSES = [two_sample_test, *LABELLED_ANALYSES]


def make_clusters(rows=72, columns=3):
    labels = np.arange(rows) % 3
    return np.random.default_rng(0).normal(size=(rows, columns)) + labels[:, None], labels


def make_edge_case_tables():
    X, labels = make_clusters(24)
    return {
        "two rows": (X[:2], [0, 1]),
        "a class of one row": (X, [7, *labels[1:]]),
        "one row against the rest": (X, [1] + [0] * 23),
        "more columns than rows": make_clusters(12, 1100),
        "a constant column": (X * [0, 1, 1], labels),
        "one feature": (X[:, 0], labels),
        "huge and tiny": (X * [1e300, 1e-310, 1], labels),
        "missing": (np.where(X > 2, np.nan, X), labels),
        "separable": (np.c_[labels, labels].astype(np.float32), labels),
    }


@pytest.mark.parametrize("analysis", ANALYSES)
@pytest.mark.parametrize("name", make_edge_case_tables())
def test_edge_case_results_serialise(analysis, name):
    result = analysis(*make_edge_case_tables()[name])
    options = "pos_label", "precision"  # None unless the metric has them
    figures = {name: value for name, value in result.to_dict().items() if name not in options}
    assert "null" not in json.dumps(figures, allow_nan=False)
    assert pickle.loads(pickle.dumps(result)) == result
    assert repr(result).startswith(type(result).__name__)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_only_constant_columns_are_rejected(analysis):
    with pytest.raises(ValueError, match="no usable feature column"):
        analysis(np.ones((24, 2)), np.arange(24) % 2)


@pytest.mark.parametrize("analysis", LABELLED_ANALYSES)
def test_labels_may_name_a_column(analysis):
    X, labels = make_clusters(30)
    result = analysis(pd.DataFrame(X, columns=list("abc")).assign(kind=labels), "kind")
    assert [column.name for column in result.columns] == list("abc")


@pytest.mark.parametrize(
    ("analysis", "get_values"),
    [
        (bf.class_overlap, lambda result: np.sort(result.divergence, axis=None)),
        (bf.select_features, lambda result: result.upper),
        (bf.suspect_labels, lambda result: np.sort(result.scores)),
        (bf.learning_curve, lambda result: result.errors),
    ],
)
def test_row_order_class_names_and_threads_do_not_matter(analysis, get_values):
    X, labels = make_clusters()
    rows = np.random.default_rng(1).permutation(len(X))
    X.flags.writeable = False
    result = analysis(X, labels, n_jobs=1)
    other = analysis(X[rows], np.array(list("zab"))[labels[rows]], n_jobs=2)
    assert get_values(other) == pytest.approx(get_values(result), abs=1e-9)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_options_are_checked(analysis):
    with pytest.raises(ValueError, match="n_jobs must not be 0"):
        analysis(*make_clusters(), n_jobs=0)
    with pytest.raises(TypeError, match="rng must be a whole number or"):
        analysis(*make_clusters(), rng="seed")


@pytest.mark.parametrize("analysis", LABELLED_ANALYSES)
def test_the_progress_bar_shows_only_on_request(analysis, monkeypatch, capsys):
    monkeypatch.setattr(_progress, "DELAY_SECONDS", 0)
    analysis(*make_clusters(36))
    assert capsys.readouterr() == ("", "")
    analysis(*make_clusters(36), progress=True)
    assert "%|" in capsys.readouterr().err
