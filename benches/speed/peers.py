"""Other tools, each counting the cross edges of the first `query_count` rows, on every core.

None of them averages over ties, which saves them some work on gridded data.
"""

import functools
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
import pykdtree.kdtree
import quitefastmst
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from bayesfloor._runtime import _core

CORE_COUNT = _core.count_available_cores()


def time_call(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def repeat_and_keep_fastest(function, budget=0.6):
    """Repeat a function that returns (seconds, result) for about `budget` seconds, or 20 times."""
    runs = [function()]
    while sum(seconds for seconds, _ in runs) < budget and len(runs) < 20:
        runs.append(function())
    return min(runs, key=lambda run: run[0])


def count_cross_edges(labels, rows, neighbours, columns):
    if len(columns) < columns[-1]:
        return (labels[neighbours[:, columns]] != labels[rows, None]).sum(axis=0)
    neighbours = neighbours[:, columns[0] : columns[-1] + 1]
    return (labels[neighbours] != labels[rows, None]).sum(axis=0)


def run_scipy(X, labels, ranks, query_count):
    tree = cKDTree(X, leafsize=32, balanced_tree=False)
    rows = tree.indices[tree.indices < query_count]
    neighbours = tree.query(X[rows], k=ranks + 1, workers=CORE_COUNT)[1]
    return count_cross_edges(labels, rows, neighbours, np.arange(len(ranks)))


def run_pykdtree(X, labels, ranks, query_count):
    tree = pykdtree.kdtree.KDTree(X)
    # pykdtree does not expose its point order, so sort the queries by a coarse grid for locality.
    rows = np.lexsort(np.floor(X[:query_count, :4] * 2).astype(np.int8).T)
    neighbours = tree.query(X[rows], k=int(ranks[-1]) + 1, sqr_dists=True)[1]
    return count_cross_edges(labels, rows, neighbours, ranks)


def run_quitefastmst(X, labels, ranks, query_count):
    if query_count == len(X):
        neighbours = quitefastmst.knn_euclid(X, int(ranks[-1]), squared=True)[1]
        return count_cross_edges(labels, slice(None), neighbours, ranks - 1)
    neighbours = quitefastmst.knn_euclid(X, int(ranks[-1]) + 1, X[:query_count], squared=True)[1]
    return count_cross_edges(labels, slice(query_count), neighbours, ranks)


def run_scikit_learn(X, labels, ranks, query_count):
    index = NearestNeighbors(n_neighbors=int(ranks[-1]) + 1, n_jobs=CORE_COUNT).fit(X)
    neighbours = index.kneighbors(X[:query_count], return_distance=False)
    return count_cross_edges(labels, slice(query_count), neighbours, ranks)


def run_faiss(X, labels, ranks, query_count):
    X = X.astype(np.float32, copy=False)
    neighbours = faiss.knn(X[:query_count], X, int(ranks[-1]) + 1)[1]
    return count_cross_edges(labels, slice(query_count), neighbours, ranks)


def run_numpy(X, labels, ranks, query_count):
    """Score in float32, in blocks that the threads share, since `argpartition` uses only one."""
    X = X.astype(np.float32, copy=False)
    half_squared_norms = 0.5 * np.einsum("ij,ij->i", X, X)

    def count_block(start):
        rows = slice(start, min(start + 256, query_count))
        scores = X[rows] @ X.T
        np.subtract(half_squared_norms, scores, out=scores)
        nearest = np.argpartition(scores, ranks[-1], axis=1)[:, : ranks[-1] + 1]
        order = np.argsort(np.take_along_axis(scores, nearest, axis=1), axis=1)
        return count_cross_edges(labels, rows, np.take_along_axis(nearest, order, axis=1), ranks)

    with threadpool_limits(1), ThreadPoolExecutor(CORE_COUNT) as pool:
        return sum(pool.map(count_block, range(0, query_count, 256)))


@functools.cache
def build_plain_kiddo():
    command = ["cargo", "build", "-q", "--release", "-p", "plain-kiddo", "--message-format=json"]
    process = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True)
    return next(
        filter(None, (json.loads(x).get("executable") for x in process.stdout.splitlines()))
    )


def run_plain_kiddo(X, labels, ranks, query_count):
    """Return the program's own time, which excludes process startup and the copy of the data."""
    command = [build_plain_kiddo(), *map(str, (X.shape[1], query_count, *ranks))]
    data = X.astype(float).tobytes() + labels.tobytes()
    seconds, *counts = subprocess.run(command, input=data, capture_output=True).stdout.split()
    return float(seconds), np.array(counts, dtype=int)


def select_peers(n, d, *, python_only):
    """Return the applicable peers, the likely fastest first. Each returns (seconds, counts)."""
    trees = {"quitefastmst": run_quitefastmst} if 2 <= d <= 20 else {}
    trees |= {"pykdtree": run_pykdtree, "scipy": run_scipy} if d < 128 else {}
    products = {"NumPy": run_numpy, "faiss": run_faiss, "scikit-learn": run_scikit_learn}
    if d > 8:
        peers = products | trees
    else:
        # Above 50,000 rows in low dimensions, brute force is never the fastest.
        peers = trees | ({"scikit-learn": run_scikit_learn} if n > 50_000 else products)
    kiddo = {"kiddo": run_plain_kiddo} if d <= 8 and not python_only else {}
    return kiddo | {name: functools.partial(time_call, peer) for name, peer in peers.items()}


def is_much_slower(peer, n, best_seconds):
    """Return whether a sample of the `n` queries predicts over twice `best_seconds` for `peer`."""
    build_seconds = peer(1)[0]
    for query_count in (n // 64, n // 8):
        trial_seconds = peer(query_count)[0]
        # The margins allow for noise in the build time, and for better cache reuse in a full run.
        if (trial_seconds - 1.5 * build_seconds) * n / query_count > 2 * best_seconds:
            return True
    return False


def find_fastest_peer(X, labels, ranks, *, python_only=False):
    """Return the name, seconds and counts of the fastest peer, which always runs in full."""
    runs = {}
    for name, peer in select_peers(*X.shape, python_only=python_only).items():
        run_peer = functools.partial(peer, X, labels, ranks)
        best_seconds = min((seconds for seconds, _ in runs.values()), default=None)
        if best_seconds is None or not is_much_slower(run_peer, len(X), best_seconds):
            runs[name] = repeat_and_keep_fastest(functools.partial(run_peer, len(X)), budget=0.25)
    name = min(runs, key=lambda name: runs[name][0])
    return name, *runs[name]
