"""A column that cannot be read is an error, unless `drop` names it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bayesfloor as bf
from bayesfloor._encoding.pipeline import encode_labelled, read_labelled_table

ROW_COUNT = 60
LABELS = np.arange(ROW_COUNT) % 2
FEATURE = np.random.default_rng(0).normal(LABELS)
DICTS = [{"key": row} for row in range(ROW_COUNT)]
RAGGED = [[0.5] * (1 + (row == 7)) for row in range(ROW_COUNT)]


def copy_by_pickle(value):
    return pickle.loads(pickle.dumps(value))


def make_object_array(columns):
    return pd.DataFrame(columns).to_numpy()


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table, make_object_array])
@pytest.mark.parametrize(
    ("values", "error", "message"),
    [(DICTS, TypeError, "holds the dict"), (RAGGED, ValueError, "length 2 in row 7")],
)
@pytest.mark.parametrize(
    "analyse",
    [
        lambda X, **options: copy_by_pickle(bf.Study(X, LABELS, **options)).bayes_error(),
        lambda X, **options: copy_by_pickle(bf.Reference(X, **options)).compare(X),
        lambda X, **options: bf.two_sample_test(X, X, **options),
    ],
    ids=["study", "reference", "two samples"],
)
def test_drop_skips_an_unreadable_column(container, values, error, message, analyse):
    X = container({"x": FEATURE, "invalid": values})
    with pytest.raises(error, match=message):
        analyse(X)
    assert [column.used for column in analyse(X, drop=1).columns] == [True, False]


def test_dropped_unreadable_column_cannot_have_another_role():
    frame = pd.DataFrame({"x": FEATURE, "invalid": DICTS})
    with pytest.raises(TypeError, match="holds the dict"):
        encode_labelled(frame, LABELS, drop="invalid", groups="invalid")
    with pytest.raises(TypeError, match="holds the dict"):
        encode_labelled(frame, "invalid", drop="invalid")
    _, raw_table = read_labelled_table(frame, LABELS, drop="invalid")
    with pytest.raises(TypeError, match="holds the dict"):
        raw_table.read_columns("invalid", "by")
