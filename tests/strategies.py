"""Generators of labelled points on which neighbour searches commonly fail."""

import numpy as np
from hypothesis import strategies as st

from bayesfloor._runtime import _core
from bayesfloor._runtime.context import ExecutionContext


def generate_continuous(rng, n, d):
    return rng.normal(size=(n, d))


def generate_integer_grid(rng, n, d):
    return rng.integers(0, rng.integers(2, 9), size=(n, d)).astype(float)


def generate_decimal_grid(rng, n, d):
    return generate_integer_grid(rng, n, d) * 0.1 + 0.7


def generate_duplicates(rng, n, d):
    return generate_continuous(rng, n, d)[rng.integers(0, max(1, n // rng.integers(1, 20)), n)]


def generate_heavy_tailed(rng, n, d):
    return rng.standard_cauchy(size=(n, d))


def generate_tight_clusters(rng, n, d):
    return 1e3 * rng.normal(size=(3, d))[rng.integers(0, 3, n)] + rng.normal(size=(n, d))


def generate_nested_scales(rng, n, d):
    """Return small clusters, some far narrower than one step of a 16-bit grid over the data."""
    clusters = rng.integers(0, n // 12 + 1, n)
    scales = 10.0 ** rng.integers(-6, 0, (n, 1))
    return generate_continuous(rng, n, d)[clusters] + scales[clusters] * generate_continuous(
        rng, n, d
    )


def generate_mixed_units(rng, n, d):
    return generate_continuous(rng, n, d) * 10.0 ** rng.integers(-2, 3, d)


def generate_sparse(rng, n, d):
    return (rng.random((n, d)) < 1.5 / d).astype(float)


def generate_float32(rng, n, d):
    return generate_continuous(rng, n, d).astype(np.float32)


GENERATORS = [
    generate_continuous,
    generate_integer_grid,
    generate_decimal_grid,
    generate_duplicates,
    generate_heavy_tailed,
    generate_tight_clusters,
    generate_nested_scales,
    generate_mixed_units,
    generate_sparse,
    generate_float32,
]


def generate_labels(rng, n, class_count):
    labels = rng.integers(0, class_count, n)
    labels[:2] = 0, 1
    return rng.permutation(labels)


@st.composite
def labelled_points(draw, max_rows=400, dimensions=(1, 2, 3, 4, 5, 8, 13, 33, 70)):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.integers(2, 40) | st.integers(max_rows // 4, max_rows))
    X = draw(st.sampled_from(GENERATORS))(rng, n, draw(st.sampled_from(dimensions)))
    return X, generate_labels(rng, n, draw(st.sampled_from([2, 3, 20])))


@st.composite
def dependence_arrays(draw, X):
    """Draw groups, time blocks or both, of any size: random, consecutive or spatially local."""
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), len(X)

    def draw_codes():
        count = draw(st.sampled_from([2, 5, n // 10 + 2, n, 3 * n]))
        order = draw(
            st.sampled_from([rng.permutation(n), np.arange(n), X[:, 0].argsort().argsort()])
        )
        return ((order / n) ** draw(st.sampled_from([1, 4])) * count).astype(np.uint32)

    fields = draw(st.sampled_from([["groups"], ["time_blocks"], ["groups", "time_blocks"]]))
    return {field: draw_codes() for field in fields}


def iterate_contexts(X, simd_levels=None):
    """Yield a context for each engine that accepts `X`, at each SIMD level."""
    engines = (
        ["blocks", "products", "dense"]
        + ["kiddo"] * (X.shape[1] <= 8)
        + ["line"] * (X.shape[1] == 1)
    )
    for level in simd_levels or _core.list_simd_levels():
        for engine in engines:
            yield ExecutionContext(engine=engine, simd_level=level)


def ranks_below(n):
    rank = st.integers(1, n - 1) | st.integers(1, min(n - 1, 12))
    return st.lists(rank, min_size=1, max_size=6) | rank.map(lambda k: list(range(1, k + 1)))
