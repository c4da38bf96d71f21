"""Time `cross_edge_counts` beside the fastest peer."""

import functools
from dataclasses import dataclass

import numpy as np

import peers
import shapes
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._neighbours.search import run_search
from bayesfloor._runtime import _core
from bayesfloor._runtime.context import ExecutionContext

RANKS = {"1": np.array([1]), "1..64": np.arange(1, 65), "poster": 158 * np.arange(1, 6)}
OTHER_KINDS = ["clustered", "heavy-tailed", "low-rank", "gridded"]


@dataclass(frozen=True)
class Case:
    ranks: str
    n: int
    d: int
    kind: str = "gaussian"
    dtype: str = "float64"


def make_cases(ranks, n, dimensions, varied_dimensions):
    """List Gaussian data in every dimension, and the other kinds and float32 in a few."""
    cases = [Case(ranks, n, d) for d in dimensions]
    cases += [Case(ranks, n, d, kind) for d in varied_dimensions for kind in OTHER_KINDS]
    return cases + [Case(ranks, n, d, dtype="float32") for d in varied_dimensions]


JOBS = {
    "main": [Case("1..64", 200_000, 4), Case("poster", 50_000, 4)],
    "low": make_cases("1..64", 50_000, range(1, 9), (2, 4, 8)),
    "large": [Case("1..64", 200_000, 6)] + [Case("1..64", 1_000_000, d) for d in (1, 2, 4, 8)],
    "poster": make_cases("poster", 50_000, (2, 3, 6, 8), (4,)),
    "nearest": make_cases("1", 200_000, (1, 2, 3, 4, 6), (2,))
    + make_cases("1", 50_000, (8,), (8,)),
    "middle": make_cases("1..64", 30_000, (9, 12, 16, 24, 32), (16,)),
    "few": [Case("1..64", n, d) for n in (200, 1_000) for d in (4, 100, 768)]
    + [Case("1..64", 3_000, 768), Case("1..64", 200, 10_000), Case("1", 1_000, 4)],
    "high": [
        *make_cases("1..64", 20_000, (64, 100, 384, 768), (100,)),
        Case("1..64", 20_000, 768, dtype="float32"),
    ],
}

# A processor with AVX-512 is also timed without it.
EXTRA_SIMD_LEVELS = ["avx2"] if _core.list_simd_levels()[0] == "avx512" else []
HEADER = "|".join(
    ["ranks|data|n|d|engine|seconds|fastest peer|seconds|ratio", *EXTRA_SIMD_LEVELS, "counts"]
)


def count_cross_edges(context, X, labels, ranks):
    """Run `cross_edge_counts` with the engine and the SIMD level of `context`."""
    data = encode_labelled(X, labels, is_classical=True)
    return run_search(context, _core.cross_edge_counts, data, "raw", ranks.astype(np.uintp))


def time_bayesfloor(X, labels, ranks, **overrides):
    context = ExecutionContext(progress=False, **overrides)
    return peers.repeat_and_keep_fastest(
        functools.partial(peers.time_call, count_cross_edges, context, X, labels, ranks), 0.4
    )


def get_planned_engine(X, labels, ranks):
    return run_search(
        ExecutionContext(),
        _core.plan_engine,
        encode_labelled(X, labels, is_classical=True),
        "raw",
        ranks[-1],
    )


def compare_with_peers(ranks_name, name, X, labels):
    ranks = RANKS[ranks_name]
    seconds, counts = time_bayesfloor(X, labels, ranks)
    extra_seconds = [
        time_bayesfloor(X, labels, ranks, simd_level=level)[0] for level in EXTRA_SIMD_LEVELS
    ]
    peer, peer_seconds, peer_counts = peers.find_fastest_peer(
        X, labels, ranks, python_only=ranks_name == "1"
    )
    # Peers break ties arbitrarily, and those that use float32 misorder a few near ties.
    max_difference = np.abs(counts - peer_counts).max()
    return (
        ranks_name,
        name + (", float32" if X.dtype == np.float32 else ""),
        f"{len(X):,}",
        X.shape[1],
        get_planned_engine(X, labels, ranks),
        f"{seconds:.3g}",
        peer,
        f"{peer_seconds:.3g}",
        *(f"{peer_seconds / own_seconds:.1f}x" for own_seconds in (seconds, *extra_seconds)),
        "equal" if max_difference == 0 else f"within {max_difference / len(X):.0e} n",
    )


def generate_case(case):
    return shapes.generate_dataset(case.kind, case.n, case.d, case.dtype)


def benchmark_cases(cases):
    for case in cases:
        yield compare_with_peers(case.ranks, case.kind, *generate_case(case))


def benchmark_tables(directory):
    for name in shapes.TABLES:
        for dtype in ("float64", "float32"):
            yield compare_with_peers("1..64", name, *shapes.load_table(directory / name, dtype))


PLANNER_HEADER = "ranks|data|n|d|choice|kiddo|line|blocks|dense|products|planned, over the best"
PLANNER_CASES = [
    *(Case(ranks, n, d) for ranks in ("1", "1..64") for n in (100, 50_000) for d in (1, 4, 8)),
    *(
        Case(ranks, n, d, kind)
        for ranks, n in (("1", 30_000), ("1..64", 3_000), ("1..64", 30_000))
        for kind in ["gaussian", *OTHER_KINDS]
        for d in (10, 14, 24, 100)
    ),
    *(Case(r, 20_000, 4, kind) for r in ("1", "1..64") for kind in ("tight-clusters", "sentinels")),
    *(Case("1..64", n, d) for n in (200, 1_000) for d in (16, 100, 768)),
]


def benchmark_planner():
    for case in PLANNER_CASES:
        (X, labels), ranks = generate_case(case), RANKS[case.ranks]
        has_high_intrinsic_dimension = case.d == 100 and case.kind in (
            "gaussian",
            "gridded",
            "heavy-tailed",
        )
        is_applicable = {
            "kiddo": case.d <= 8,
            "line": case.d == 1,
            "blocks": not has_high_intrinsic_dimension,
            "dense": case.n <= 3_000,
            "products": True,
        }
        times = {
            e: time_bayesfloor(X, labels, ranks, engine=e)[0]
            for e in is_applicable
            if is_applicable[e]
        }
        yield (
            *(case.ranks, case.kind, f"{case.n:,}", case.d, get_planned_engine(X, labels, ranks)),
            *(f"{times[engine]:.3g}" if engine in times else "" for engine in is_applicable),
            f"{time_bayesfloor(X, labels, ranks)[0] / min(times.values()):.2f}",
        )
