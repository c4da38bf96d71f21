"""Encoding of natural-language text, sparse matrices, and numerals that are codes."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier

from bayesfloor._dataset.columns import ColumnKind, LeftOutReason
from bayesfloor._encoding.pipeline import encode_labelled, encode_two_samples
from bayesfloor._encoding.pooling import pool_samples
from bayesfloor._encoding.table_encoder import TableEncoder

ROW_COUNT = 300
RNG = np.random.default_rng(0)
LABELS = np.arange(ROW_COUNT) % 2
WORDS = ["".join(RNG.choice(list("abcdefghij"), 6)) for _ in range(120)]
REVIEWS = [" ".join(RNG.choice(WORDS[40 * label :][:80], 12)) for label in LABELS]
WIDE = scipy.sparse.random_array((ROW_COUNT, 20_000), density=0.002, random_state=RNG, format="csr")


def get_column_kind(values, **options):
    frame = pd.DataFrame({"c": values, "noise": RNG.normal(size=ROW_COUNT)})
    column = encode_labelled(frame, RNG.permutation(LABELS), **options).table.columns[0]
    return column.left_out or column.kind


def test_text_with_other_columns_is_learnable():
    frame = pd.DataFrame({"review": REVIEWS, "noise": RNG.normal(size=ROW_COUNT)})
    table = encode_labelled(frame, LABELS).table
    assert (table.sparse.format, table.sparse.dtype) == ("csr", np.float32)
    assert table.columns[0].span == table.reduced
    assert_array_equal(table.values[:, table.columns[1].span].ravel(), frame["noise"])
    for form in table.sparse, table.values[:, table.reduced]:
        assert (
            RidgeClassifier().fit(form[:200], LABELS[:200]).score(form[200:], LABELS[200:]) > 0.95
        )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([None, "42", "\ud800", *REVIEWS[3:]], ColumnKind.TEXT),
        (
            ["".join(map(chr, RNG.integers(0x4E00, 0x4E40, 9))) for _ in range(ROW_COUNT)],
            ColumnKind.TEXT,
        ),
        (REVIEWS[:6] * 50, ColumnKind.CATEGORY),
        (pd.Categorical(REVIEWS), LeftOutReason.IDENTIFIER),
        ([f"the patient with number {row}" for row in range(ROW_COUNT)], LeftOutReason.IDENTIFIER),
        ([review[:13] for review in REVIEWS], LeftOutReason.IDENTIFIER),
    ],
    ids=["missing", "no spaces", "recurring", "declared", "numbered", "two words"],
)
def test_text_is_distinguished_from_categories_and_identifiers(values, expected):
    assert get_column_kind(pd.Series(values, dtype=getattr(values, "dtype", object))) == expected


def test_a_text_identifier_that_is_kept_is_read_by_its_characters():
    assert get_column_kind([review[:13] for review in REVIEWS], keep="c") == ColumnKind.TEXT


@pytest.mark.parametrize("given", [np.array(REVIEWS), WIDE], ids=["prose", "sparse"])
def test_projection_is_invariant_to_row_order(given):
    order = RNG.permutation(ROW_COUNT)
    shuffled = encode_labelled(given[order], LABELS[order]).table
    assert_array_equal(shuffled.values, encode_labelled(given, LABELS).table.values[order])


@pytest.mark.parametrize("given", [np.array(REVIEWS), WIDE], ids=["prose", "sparse"])
def test_batch_uses_the_reference_projection(given):
    encoder, reference = TableEncoder.fit(given)
    batch = pickle.loads(pickle.dumps(encoder)).transform(given[:20])
    assert_allclose(batch.table.values, reference.table.values[:20], atol=1e-6)
    assert_array_equal(
        pool_samples(reference, batch).table.values,
        encode_two_samples(given, given[:20]).table.values,
    )


@pytest.mark.parametrize("given", [np.array(REVIEWS), WIDE], ids=["prose", "sparse"])
def test_warning_filters_are_not_modified(given, monkeypatch):
    encode_labelled(given, LABELS)  # trigger the lazy imports
    with monkeypatch.context() as patch:
        patch.setattr(warnings, "catch_warnings", None)
        assert encode_labelled(given, LABELS).table.sparse.nnz


def test_a_wide_matrix_stays_sparse_and_unchanged():
    doubled = scipy.sparse.csr_array(
        (np.ones(2 * ROW_COUNT), np.arange(ROW_COUNT).repeat(2), 2 * np.arange(ROW_COUNT + 1)),
        WIDE.shape,
    )
    assert (encode_labelled(doubled, LABELS).table.sparse != doubled.copy()).nnz == 0
    assert doubled.nnz == 2 * ROW_COUNT
    for second in WIDE[100:].tocoo(), WIDE[100:].toarray():
        table = encode_two_samples(WIDE[:100], second).table
        assert (table.sparse != WIDE.astype(np.float32)).nnz == 0
        assert table.values.shape[1] <= 32


def test_empty_columns_of_a_hashed_matrix_use_no_memory():
    hashed = scipy.sparse.csr_array(
        (WIDE.data, WIDE.indices * np.int64(10**8), WIDE.indptr), (ROW_COUNT, 10**13)
    )
    assert encode_labelled(hashed, LABELS).table.sparse.nnz == WIDE.nnz


def test_a_frame_of_sparse_columns_is_one_matrix():
    block = WIDE[:, :1100].toarray()
    frame = pd.DataFrame(
        {f"c{j:04}": pd.arrays.SparseArray(c, fill_value=0) for j, c in enumerate(block.T)}
    )
    table = encode_labelled(frame.iloc[:, ::-1].assign(x=RNG.normal(size=ROW_COUNT)), LABELS).table
    assert [column.kind for column in table.columns] == [ColumnKind.NUMBER, ColumnKind.SPARSE]
    assert_allclose(table.sparse.toarray(), block, rtol=1e-6)


def test_missing_value_in_a_sparse_matrix_is_reported():
    spoiled = WIDE.copy()
    spoiled.data[spoiled.indptr[7]] = np.nan
    with pytest.raises(ValueError, match="missing or infinite value in row 7"):
        encode_labelled(spoiled, LABELS)


@pytest.mark.parametrize(
    "values", [["1.1", "1.10", "1.2"], ["7", "07", "8"], ["NA", "None", "null"]]
)
def test_values_written_differently_stay_different(values):
    points = encode_labelled(pd.Series(values * 100), LABELS).table.values
    assert len(np.unique(points, axis=0)) == 3


def test_vectors_may_be_tuples():
    vectors = RNG.normal(size=(ROW_COUNT, 3))
    assert_array_equal(
        encode_labelled(pd.Series([*map(tuple, vectors)]), LABELS).table.values, vectors
    )


def test_nulls_in_an_arrow_dictionary_are_a_category_of_their_own():
    column = pd.arrays.ArrowExtensionArray(pa.array(["a", None, "b"] * 100).dictionary_encode())
    assert_array_equal(
        encode_labelled(pd.Series(column), LABELS).table.values[:3].sum(axis=0), [1, 1, 1]
    )


def test_a_long_value_is_clipped_in_a_message():
    with pytest.raises(ValueError, match="otherwise numbers") as raised:
        encode_labelled(["x" * 10**5, *map(str, RNG.normal(size=ROW_COUNT - 1))], LABELS)
    assert len(str(raised.value)) < 300
