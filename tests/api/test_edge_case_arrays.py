"""Whatever array comes in, the outcome is a sane answer or a clear error."""

import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

import bayesfloor as bf

EXTREMES = [0.0, -0.0, 1.0, 5e-324, 1e-310, 1e-160, 1e160, 1e300, -1e300, 1.7e308, -1.7e308]

shapes = st.tuples(st.integers(0, 45), st.sampled_from([0, 1, 2, 5, 17, 50]))
edge_case_shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=6)


@st.composite
def ordinary_with_extremes(draw):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    X = rng.normal(size=draw(shapes)) * draw(st.sampled_from([1, 1, 1e-320, 1e-200, 1e300]))
    prior = draw(st.sampled_from([0.01, 0.3, 1]))
    return np.where(rng.random(X.shape) < prior, rng.choice(EXTREMES, X.shape), X)


@st.composite
def edge_case_arrays(draw):
    X = draw(
        ordinary_with_extremes() | arrays.arrays(arrays.scalar_dtypes(), shapes | edge_case_shapes)
    )
    match draw(st.sampled_from(["plain", "reversed", "fortran", "masked", "broadcast"])):
        case "reversed" if X.ndim:
            return X[::-1]
        case "fortran":
            return np.asfortranarray(X)
        case "masked":
            return np.ma.masked_array(X, np.arange(X.size).reshape(X.shape) % 7 == 3)
        case "broadcast" if X.ndim and len(X):
            return np.broadcast_to(X[:1], X.shape)
    return X


# Each test also runs on this array, so that it sees a valid input whatever is drawn.
VALID_ARRAY = np.r_[np.random.default_rng(0).normal(size=(30, 2)), [[5e-324, 1e300]]][::-1]


def is_invalid(X):
    """Return whether docs/tables.md rules `X` out: by its shape, or for an infinite value."""
    if X.ndim not in (1, 2) or len(X) < 2 or X.size == 0:
        return True
    return X.dtype.kind == "f" and np.isinf(np.ma.compressed(X)).any()


def is_valid(X, allow_missing):
    """Return whether `X` has 4 rows or more of exactly representable reals, and a column varies.

    An array that is neither valid nor invalid, such as a complex one, may be answered or refused.
    """
    if is_invalid(X) or len(X) < 4 or X.dtype.kind not in "biufmM":
        return False
    data = np.ma.getdata(X).reshape(len(X), -1)
    is_missing = np.ma.getmaskarray(X).reshape(data.shape) | np.isnan(data)
    if is_missing.any() and not allow_missing:
        return False
    values = data.astype(np.int64) if X.dtype.kind in "mM" else data
    # A time must fit in 64-bit seconds even if its unit is the year.
    limit = {"f": np.inf, "m": 2**37, "M": 2**37}.get(X.dtype.kind, 2**52)
    if (np.abs(values[~is_missing].astype(float)) >= limit).any():
        return False
    columns = zip(values.T, is_missing.T, strict=True)
    return any(len(np.unique(column[~missing])) > 1 for column, missing in columns)


def call_and_check(function, X, labelled, allow_missing=True, **options):
    """Return the result, or None for a clear error, which a valid `X` must not raise."""
    before, labels = np.ma.getdata(X).tobytes(), np.arange(len(X) if X.ndim else 0) % 2
    arguments = (X, labels) if labelled or not X.ndim else (X[::2], X[1::2])
    try:
        result = function(*arguments, **options)
    except (ValueError, TypeError) as error:
        if is_valid(X, allow_missing):
            raise
        message = str(error)
    else:
        assert not is_invalid(X)
        assert result is not None
        return result
    finally:
        assert np.ma.getdata(X).tobytes() == before
    assert message.startswith(("X", "x", "y", "labels", "ranks", "column", "Column")), message
    return None


def test_the_explicit_example_is_valid():
    assert is_valid(VALID_ARRAY, allow_missing=False)


@given(edge_case_arrays())
@example(VALID_ARRAY)
def test_counts(X):
    counts = call_and_check(bf.cross_edge_counts, X, True, allow_missing=False, ranks=[1, 2])
    assert counts is None or ((counts >= 0) & (counts <= len(X))).all()


@given(edge_case_arrays(), st.sampled_from(["ensemble", "wnn", "knn", "mst"]), st.booleans())
@example(VALID_ARRAY, "ensemble", False)
def test_divergence(X, method, raw):
    space = "raw" if raw else "scaled"
    result = call_and_check(bf.hp_divergence, X, False, method=method, space=space)
    assert (
        result is None or 0 <= result.interval.low <= result.estimate <= result.interval.high <= 1
    )


@given(edge_case_arrays())
@example(VALID_ARRAY)
def test_bayes_error(X):
    result = call_and_check(bf.bayes_error, X, True)
    assert result is None or 0 <= result.lower <= result.estimate <= result.upper <= result.baseline


@pytest.mark.parametrize(
    "function",
    [
        bf.two_sample_test,
        bf.class_overlap,
        bf.select_features,
        bf.suspect_labels,
        bf.learning_curve,
    ],
)
@settings(max_examples=settings().max_examples // 4)
@given(X=edge_case_arrays())
@example(X=VALID_ARRAY)
def test_analyses(function, X):
    result = call_and_check(function, X, function is not bf.two_sample_test)
    assert result is None or json.dumps(result.to_dict(), allow_nan=False)


def test_a_time_that_overflows_seconds_is_a_clear_error():
    X = np.array([0, 1, 2, 2**60], "datetime64[D]")
    with pytest.raises(ValueError, match="column 0 has a time that overflows 64-bit seconds"):
        bf.bayes_error(X, [0, 1, 0, 1])


def test_a_sparse_matrix_gives_the_dense_answer():
    X, labels = sparse.random(200, 30, 0.2, format="csr", random_state=0), np.arange(200) % 2
    dense = bf.cross_edge_counts(X.toarray(), labels, [1, 5])
    assert (bf.cross_edge_counts(X, labels, [1, 5]) == dense).all()
