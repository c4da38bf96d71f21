"""One table gives one answer in every container and row order, for every per-row argument."""

import pickle
import threading
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit

import bayesfloor as bf
from bayesfloor._learners.crossfit import CrossFit

ROW_COUNT = 160
TABLE_CONTAINERS = [
    lambda frame: frame,
    lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    lambda frame: frame.to_numpy(object),
    lambda frame: frame.to_numpy(object).tolist(),
    lambda frame: frame.to_records(index=False),
    lambda frame: pl.from_pandas(frame),
    lambda frame: pl.from_pandas(frame).lazy(),
    lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
]
COLUMN_CONTAINERS = [
    lambda series: series,
    lambda series: series.to_frame(),
    lambda series: series.astype(object),
    lambda series: series.to_numpy(),
    lambda series: series.tolist(),
    lambda series: tuple(series),
    lambda series: pd.Index(series),
    lambda series: pl.from_pandas(series),
    lambda series: pa.array(series),
    lambda series: pa.chunked_array([pa.array(series)]),
]


@cache
def make_table(seed):
    """Return the features, and a column for each per-row argument."""
    rng = np.random.default_rng(seed)
    size, colour = rng.normal(size=ROW_COUNT), rng.choice(["red", "green", "blue"], ROW_COUNT)
    probability = expit(2 * size + (colour == "red"))
    weight = np.where(rng.random(ROW_COUNT) < 0.1, np.nan, rng.normal(size=ROW_COUNT))
    arguments = {
        "labels": np.where(rng.random(ROW_COUNT) < probability, "yes", "no"),
        "predictions": probability,
        "by": rng.choice(["north", "south"], ROW_COUNT),
        "groups": rng.integers(40, size=ROW_COUNT),
        "time": rng.permutation(ROW_COUNT) * 1.5,
    }
    return pd.DataFrame({"size": size, "colour": colour, "weight": weight}), pd.DataFrame(arguments)


def compute_figures(X, arguments):
    result = bf.headroom(X, metric="roc_auc", **arguments)
    parts = [result, *result.segments]
    return [value for part in parts for value in (part.score, part.ceiling, *part.interval)]


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2),
    dependence=st.sampled_from([(), ("groups",), ("time",)]),
    order=st.permutations(range(ROW_COUNT)),
    table_container=st.sampled_from(TABLE_CONTAINERS),
    data=st.data(),
)
def test_containers_and_row_order_do_not_change_the_answer(
    seed, dependence, order, table_container, data
):
    features, arguments = make_table(seed)
    names = "labels", "predictions", "by", *dependence
    expected = compute_figures(features, {name: arguments[name] for name in names})
    converted = {
        name: data.draw(st.sampled_from(COLUMN_CONTAINERS))(arguments[name].iloc[order])
        for name in names
    }
    actual = compute_figures(table_container(features.iloc[order]), converted)
    assert actual == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["labels", "predictions", "by", "groups", "time"])
@pytest.mark.parametrize("message", ["in another order", "different indexes"])
def test_a_series_with_another_index_is_rejected(name, message):
    features, arguments = (part.rename(lambda row: 2 * row) for part in make_table(0))
    series = arguments[name]
    series = (
        series.sort_values() if message == "in another order" else series.rename(lambda i: i + 2)
    )
    arguments = {key: arguments[key] for key in ("labels", "predictions")} | {name: series}
    for X in [features] if name == "labels" else [features, features.to_numpy(object)]:
        with pytest.raises(ValueError, match=f"^{name} .*{message}"):
            compute_figures(X, arguments)


@pytest.mark.parametrize(
    "to_categorical",
    [
        pd.Categorical,
        pd.CategoricalIndex,
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pa.array(values).dictionary_encode(),
        lambda values: pa.chunked_array([pa.array(values).dictionary_encode()]),
    ],
)
def test_categorical_numbers_are_classes(to_categorical):
    rng = np.random.default_rng(0)
    values = np.arange(300) % 30 + 0.5
    X = np.c_[values + rng.normal(size=300) / 10, rng.normal(size=300)]
    assert len(bf.Study(X, to_categorical(values)).classes) == 30
    for features in X, pd.DataFrame(X, columns=["signal", "noise"]):
        selector = bf.BayesFeatureSelector().fit(features, to_categorical(values))
        assert (selector.result_.metric, selector.support_.tolist()) == ("error", [True, False])


def test_select_features_names_the_columns_of_a_wide_sparse_frame():
    rng = np.random.default_rng(0)
    matrix = sparse.random(400, 1200, 0.01, rng=rng, format="lil")
    flag, size = rng.random(400) < 0.5, rng.normal(size=400)
    matrix[:, 700] = flag[:, None]
    frame = pd.DataFrame(
        {j: pd.arrays.SparseArray(c, fill_value=0) for j, c in enumerate(matrix.T.toarray())}
    )
    labels = 2 * flag + (size > 0)
    labelled = pd.concat([frame, pd.DataFrame({"size": size, "label": labels})], axis=1)
    assert set(bf.select_features(labelled, "label").features) == {700, "size"}
    assert bf.BayesFeatureSelector().fit(frame, flag).get_support(indices=True).tolist() == [700]


LEVELS = ["low", "medium", "high"]
COSTS = pd.DataFrame([[0, 1, 2], [5, 0, 1], [20, 9, 0]], LEVELS, LEVELS)


@pytest.fixture(scope="module")
def graded_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    return X, np.array(LEVELS)[np.digitize(X[:, 0] + rng.normal(size=300), [-0.5, 1])]


def test_labelled_costs_are_matched_by_label(graded_table):
    study = bf.Study(*graded_table)
    expected = study.ceiling("cost", costs=COSTS.stack().to_dict())
    for costs in (
        COSTS,
        COSTS.iloc[::-1],
        COSTS.add_prefix("as "),
        COSTS.stack(),
        pl.DataFrame(COSTS),
    ):
        assert study.ceiling("cost", costs=costs) == expected
    by_class = {"medium": 3, "high": 9, "low": 1}
    assert study.ceiling("cost", costs=pd.Series(by_class)) == study.ceiling("cost", costs=by_class)
    with pytest.raises(ValueError, match="does not match the classes"):
        study.ceiling("cost", costs=COSTS.set_axis(["a", "b", "c"], axis=0))


@pytest.mark.parametrize(
    "to_ordered",
    [
        lambda labels: pd.Categorical(labels, LEVELS, ordered=True),
        lambda labels: pd.Series(pd.Categorical(labels, [*LEVELS, "unused"], ordered=True)),
        lambda labels: pl.Series(labels, dtype=pl.Enum(LEVELS)),
        lambda labels: pa.array(pd.Categorical(labels, LEVELS, ordered=True)),
        lambda labels: pd.Series(
            pd.arrays.ArrowExtensionArray(pa.array(pd.Categorical(labels, LEVELS, ordered=True)))
        ),
    ],
)
def test_an_unlabelled_cost_matrix_follows_ordered_categories(graded_table, to_ordered):
    X, labels = graded_table
    study = bf.Study(X, to_ordered(labels))
    assert study.ceiling("cost", costs=COSTS.to_numpy()) == study.ceiling("cost", costs=COSTS)


@pytest.mark.parametrize("options", [{}, {"groups": "ssn"}])
@pytest.mark.parametrize("container", TABLE_CONTAINERS[:1] + TABLE_CONTAINERS[4:])
def test_a_dropped_column_is_in_no_report_or_pickle(container, options, tmp_path):
    features, arguments = make_table(0)
    secrets = [f"SECRET-{row % 50}" for row in range(ROW_COUNT)]
    labels = arguments["labels"].to_numpy()
    study = bf.Study(container(features.assign(ssn=secrets)), labels, drop="ssn", **options)
    study.report(tmp_path / "report.html")
    assert len(study.suspect_labels().suspects)
    assert "SECRET" not in (tmp_path / "report.html").read_text("utf-8")
    pickled = pickle.dumps(study)
    assert b"SECRET" not in pickled
    restored = pickle.loads(pickled)
    assert restored.headroom(labels, by="colour") == study.headroom(labels, by="colour")
    assert len(study.headroom(labels, by="ssn").segments) == 50
    with pytest.raises(ValueError, match="dropped column 'ssn'"):
        restored.headroom(labels, by="ssn")


def test_a_dropped_column_is_not_pickled_as_the_index():
    features, arguments = make_table(0)
    frame = features.assign(ssn=[f"SECRET-{row}" for row in range(ROW_COUNT)])
    study = bf.Study(frame.set_index("ssn", drop=False), arguments["labels"], drop="ssn")
    assert b"SECRET" not in pickle.dumps(study)


def test_a_dropped_array_column_is_not_pickled():
    X = np.random.default_rng(0).normal(size=(100, 3))
    pickled = pickle.dumps(bf.Study(X, X[:, 0] > 0, drop=2))
    assert X[7, 1].tobytes() in pickled
    assert X[7, 2].tobytes() not in pickled


def test_concurrent_callers_share_one_fit(monkeypatch):
    fits, fit = [], CrossFit.__init__
    monkeypatch.setattr(CrossFit, "__init__", lambda *arguments: fits.append(fit(*arguments)))
    features, arguments = make_table(0)
    study, barrier, results = bf.Study(features, arguments["labels"]), threading.Barrier(8), []

    def run_analysis():
        barrier.wait()
        results.append(study.ceiling("roc_auc"))

    threads = [threading.Thread(target=run_analysis) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(fits), len(results), len(set(results))) == (1, 8, 1)


@pytest.mark.parametrize("space", [None, "scaled", "raw", "cosine"])
@pytest.mark.parametrize("shift", [0, 0.1])
def test_the_ceiling_estimate_is_never_worse_than_the_score_reached(space, shift):
    labels = np.arange(800) % 2
    embeddings = np.random.default_rng(1).normal(size=(800, 128)) + shift * labels[:, None]
    study = bf.Study(embeddings, labels, space=space)
    for metric in "accuracy", "roc_auc":
        result = study.ceiling(metric)
        assert result.reached <= result.estimate <= result.interval.high
    assert study.ceiling("accuracy").reached == pytest.approx(
        np.mean(study.predictions.argmax(axis=1) == labels)
    )
