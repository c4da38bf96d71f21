"""Encoding of arrays, lists and labels."""

import pickle
import tracemalloc
from collections import deque
from decimal import Decimal
from enum import Enum

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from bayesfloor._dataset import limits
from bayesfloor._encoding.pipeline import encode_labelled, encode_two_samples

X = np.random.default_rng(0).integers(0, 9, (40, 3)).astype(float)
LABELS = np.arange(40) % 2
NANOSECONDS = 1_700_000_000_000_000_000


def get_treatments(data):
    return [column.treatment for column in data.table.columns]


def make_unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_contiguous_floats_are_not_copied(dtype):
    given = X.astype(dtype)
    given.flags.writeable = False
    assert encode_labelled(given, LABELS).table.values is given
    assert encode_two_samples(given[:9], given[9:]).table.values.dtype == dtype


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        np.ma.masked_invalid,
        scipy.sparse.csr_array,
        scipy.sparse.coo_matrix,
        make_unaligned,
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.rec.fromarrays(list(a.T)),
        lambda a: [[Decimal(v) for v in row] for row in a.tolist()],
        *(
            lambda a, dtype=dtype: a.astype(dtype)
            for dtype in ["u1", "i8", "f2", ">f8", ">f4", np.longdouble, object, str, bytes]
        ),
    ],
)
def test_every_array_layout_gives_the_same_features(form):
    for data in encode_labelled(form(X), LABELS), encode_two_samples(form(X[:9]), form(X[9:])):
        values = data.table.values
        assert_array_equal(values, X)
        assert values.dtype in (np.float32, np.float64)
        assert values.flags.c_contiguous
        assert values.flags.aligned


def test_memory_mapped_array_is_used_in_place(tmp_path):
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert np.shares_memory(encode_labelled(mapped, LABELS).table.values, mapped)


def test_one_dimension_is_one_feature():
    data = encode_two_samples([0, 1, 2], range(10, 12))
    assert_array_equal(data.table.values, [[0], [1], [2], [10], [11]])
    assert_array_equal(data.target.codes, [0, 0, 0, 1, 1])
    assert_array_equal(data.target.counts, [3, 2])


@pytest.mark.parametrize(
    "given",
    [
        np.array([1, np.nan, 5, 2]),
        np.ma.array([1, 99, 5, 2], mask=[0, 1, 0, 0]),
        np.ma.array([1, np.inf, 5, 2], mask=[0, 1, 0, 0]),
        [1, None, 5, 2],
        list(np.ma.array([[1], [99], [5], [2]], mask=[[0], [1], [0], [0]])),
        ["1", "NA", " 5", "2.0"],
    ],
)
def test_missing_number_is_imputed_with_an_indicator(given):
    before = pickle.dumps(given)
    table = encode_labelled(given, [0, 0, 1, 1]).table
    assert_array_equal(table.values, [[1, 0], [2, 1], [5, 0], [2, 0]])
    assert_array_equal(table.prescaled, [False, True])
    assert pickle.dumps(given) == before
    if not isinstance(given[0], str):
        with pytest.raises(ValueError, match=r"missing value \(NaN\) in row 1"):
            encode_labelled(given, [0, 0, 1, 1], is_classical=True)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.array([0, 1]) + NANOSECONDS, np.array([10, 11]) + NANOSECONDS),
        (np.array([0, 1]) + NANOSECONDS, np.array([10, 11], np.uint64) + NANOSECONDS),
        ([10**30, 10**30 + 1], [10**30 + 10, 10**30 + 11]),
        ([[NANOSECONDS, 0.5], [NANOSECONDS + 1, 0]], [[NANOSECONDS + k, 0] for k in (10, 11)]),
    ],
)
def test_large_integers_keep_their_differences(x, y):
    assert_array_equal(np.diff(encode_two_samples(x, y).table.values[:, 0]), [1, 9, 1])


def test_constants_and_row_numbers_are_left_out_unless_classical():
    padded = np.column_stack([np.arange(40), X, np.full(40, 1.7e9)])
    for data in encode_labelled(padded, LABELS), encode_two_samples(padded[:20], padded[20:]):
        assert_array_equal(data.table.values, X)
        assert get_treatments(data)[::4] == ["left out: counts the rows", "left out: constant"]
    assert encode_labelled(padded, LABELS, is_classical=True).table.values is padded


def test_counter_is_used_if_no_other_column_varies():
    assert_array_equal(encode_two_samples(range(50), range(50, 100)).table.values[:, 0], range(100))


def test_constants_alone_are_rejected():
    with pytest.raises(ValueError, match=r"no usable feature column \(0, 1, 2 left out: constant"):
        encode_two_samples(np.ones((9, 3)), np.ones((1, 3)))


class Colour(Enum):
    RED = 1
    BLUE = 2


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.array([7, -3, 7, 7]), (-3, 7)),
        (np.array([127, -128, 127, 127], np.int8), (-128, 127)),
        (np.array([2**64 - 1, 0, 2**64 - 1, 2**64 - 1], np.uint64), (0, 2**64 - 1)),
        (np.array([True, False, True, True]), (False, True)),
        (np.array([1.0, 0.0, 1.0, 1.0]), (0.0, 1.0)),
        (np.array([1.5, 0.5, 1.5, 1.5]), (0.5, 1.5)),
        (np.array([["b"], ["a"], ["b"], ["b"]]), ("a", "b")),
        ([[1], [0], [1], [1]], (0, 1)),
        ([(1, 2), (0, 5), (1, 2), (1, 2)], ((0, 5), (1, 2))),
        ([1, "1", 1, 1], ("1", 1)),
        ([Colour.RED, Colour.BLUE, Colour.RED, Colour.RED], (Colour.BLUE, Colour.RED)),
    ],
)
def test_labels_of_any_hashable_type(labels, classes):
    data = encode_labelled(X[:4], labels)
    assert data.target.classes == classes
    assert [type(label) for label in data.target.classes] == [type(label) for label in classes]
    assert_array_equal(data.target.codes, np.array([1, 0, 1, 1], np.uint32), strict=True)
    assert_array_equal(data.target.counts, np.array([1, 3], np.int64), strict=True)


@pytest.mark.parametrize(
    "labels", [np.arange(400) // 2, np.arange(400) % 10 / 2, [*[0, 1] * 199, 2, 3]]
)
def test_many_classes_and_grades_are_classes(labels):
    assert len(encode_labelled(np.arange(400), labels).target.classes) == len(set(labels))


@pytest.mark.parametrize(
    ("given", "labels", "error", "message"),
    [
        ([0, np.inf], [0, 1], ValueError, "infinite value in row 1"),
        (np.empty((0, 3)), [], ValueError, "X has no rows"),
        (np.empty((2, 0)), [0, 1], ValueError, "X has no feature columns"),
        (np.zeros((2, 2, 2)), [0, 1], ValueError, r"1 or 2 dimensions.*\(2, 2, 2\)"),
        ([[1, 2], [3]], [0, 1], ValueError, "rows differ in length"),
        ([1j, 2j], [0, 1], TypeError, "complex"),
        ([{}, {}], [0, 1], TypeError, "in each row one plain value"),
        ("table.csv", [0, 1], TypeError, "X must be an array.*type str"),
        (None, [0, 1], TypeError, "X must be an array.*NoneType"),
        ([0, 2**62, 2**62 + 1], [0, 1, 1], ValueError, "too far apart for float64"),
        ([0, 10**400], [0, 1], ValueError, "too far apart for float64"),
        (X, LABELS[1:], ValueError, "X has 40 rows and labels has 39"),
        (X, np.zeros(40), ValueError, "only one class"),
        (X, "species", TypeError, "name a column when X is a data frame"),
        (X, np.eye(2)[LABELS], ValueError, "one-hot"),
        ([1, 2, 3], [0, None, 1], ValueError, "missing value in row 1"),
        ([1, 2, 3], np.array([0, 1, np.nan]), ValueError, "missing value in row 2"),
        ([1, 2, 3], np.ma.array([0, 1, 1], mask=[0, 0, 1]), ValueError, "missing value in row 2"),
        (X, [f"r{i}" for i in range(40)], ValueError, "identifier"),
        (np.zeros(30_000), np.arange(30_000) // 2, ValueError, "limit is 10,000 classes"),
    ],
)
def test_bad_input_names_its_cause(given, labels, error, message):
    with pytest.raises(error, match=message) as raised:
        encode_labelled(given, labels)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_error_names_the_invalid_sample():
    with pytest.raises(ValueError, match="x has 3 and y has 2"):
        encode_two_samples(X, X[:, :2])
    with pytest.raises(ValueError, match="infinite value in row 1 of y"):
        encode_two_samples([1, 2, 3], [4, -np.inf])


@pytest.mark.parametrize(
    ("huge", "message"),
    [
        (np.broadcast_to(0.0, (limits.MAX_ROWS + 1, 1)), "limit is 100,000,000"),
        (np.broadcast_to(0.0, (2, limits.MAX_COLUMNS + 1)), "limit is 100,000"),
        (np.broadcast_to(0.0, (limits.MAX_ROWS, 100)), "limit is 4,000,000,000"),
        (range(10**12), "limit is 100,000,000"),
        (scipy.sparse.coo_array((100_000, 20_000)), "sparse matrix.*TruncatedSVD"),
    ],
)
def test_input_past_a_limit_is_rejected_before_it_is_copied(huge, message):
    with pytest.raises(ValueError, match=message):
        encode_labelled(huge, [0, 1], is_classical=True)


@pytest.mark.parametrize("container", [list, tuple, deque])
def test_one_long_string_does_not_pad_the_others(container):
    texts = ["x" * 100_000, *"ab" * 500]
    rows = container([index / 7, text] for index, text in enumerate(texts))
    labels = container([text] for text in texts)
    encode_labelled([[0.5, "a"], [1.5, "b"]], ["a", "b"])  # trigger the lazy imports
    tracemalloc.start()
    try:
        data = encode_labelled(rows, labels, groups=container(texts))
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 40_000_000  # a fixed-width array of one column takes 400 MB
    assert data.target.counts.tolist() == [500, 500, 1]
    assert_array_equal(data.dependence.groups, data.target.codes)


def test_rows_of_text_must_have_equal_lengths():
    with pytest.raises(ValueError, match="rows differ in length"):
        encode_labelled([[1, "a"], [2]], [0, 1])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ({"a": 1}, r"the dict \{'a': 1\} in row 2 .*json_normalize"),
        ({"a"}, r"the set \{'a'\} in row 2"),
    ],
)
def test_container_value_is_reported_with_its_row(cell, message):
    with pytest.raises(TypeError, match=f"column 1 .*{message}"):
        encode_labelled([[0.5, None], [1.5, "b"], [2.5, cell]], [0, 1, 0])
