"""Time complete calls: the spanning tree, the default estimator, threads, memory and scale."""

import functools
import subprocess
import sys
import time

import numpy as np
import quitefastmst
from scipy.spatial import cKDTree

import bayesfloor as bf
import counts
import shapes
from peers import repeat_and_keep_fastest, time_call

estimate_without_learners = functools.partial(bf.hp_divergence, space="scaled", groups=None)

HEADER = "job|measured|baseline|result"


def measure_seconds(function, *arguments, budget=1.0, **options):
    return repeat_and_keep_fastest(
        functools.partial(time_call, function, *arguments, **options), budget
    )[0]


def measure_cpu_seconds(function, *arguments, **options):
    """Return the minimum CPU time of a few calls on one thread."""
    times = []
    while sum(times) < 0.5:
        started = time.process_time()
        function(*arguments, n_jobs=1, **options)
        times.append(time.process_time() - started)
    return min(times)


def generate_samples(n, d, kind="gaussian", dtype="float64"):
    X, _ = shapes.generate_dataset(kind, n, d, dtype)
    return X[: n // 2], X[n // 2 :] + 0.3


def count_peer_mst_edges(x, y):
    is_from_x = quitefastmst.mst_euclid(np.vstack([x, y]))[1] < len(x)
    return np.count_nonzero(is_from_x[:, 0] != is_from_x[:, 1])


def benchmark_mst():
    cases = [("gaussian", 200_000, d) for d in (2, 3, 4)] + [("gaussian", 50_000, 8)]
    cases += [(kind, 50_000, d) for kind in counts.OTHER_KINDS for d in (2, 6)]
    for kind, n, d in cases:
        x, y = generate_samples(n, d, kind)
        own_seconds = measure_seconds(
            bf.hp_divergence, x, y, method="mst", space="raw", groups=None, budget=0.3
        )
        peer_seconds = measure_seconds(count_peer_mst_edges, x, y, budget=0.3)
        job = f"spanning tree, {kind}, {n:,} x {d}"
        yield (
            job,
            f"{own_seconds:.3g} s",
            f"quitefastmst, {peer_seconds:.3g} s",
            f"{peer_seconds / own_seconds:.1f}x faster",
        )


def benchmark_default_call():
    for n, d in ((200_000, 2), (200_000, 4), (30_000, 16), (10_000, 384)):
        x, y = generate_samples(n, d)
        X, labels = np.vstack([x, y]), np.arange(n) < len(x)
        own_seconds, count_seconds = (
            measure_cpu_seconds(bf.hp_divergence, x, y),
            measure_cpu_seconds(bf.cross_edge_counts, X, labels, range(1, 65)),
        )
        job = f"default `hp_divergence`, {n:,} x {d}"
        yield (
            job,
            f"{own_seconds:.3g} s",
            f"`cross_edge_counts`, {count_seconds:.3g} s",
            f"{own_seconds / count_seconds:.2f}x the time",
        )


def benchmark_small_calls():
    pairs = np.random.default_rng(0).normal(size=(10_000, 2, 100, 4))
    labels = np.arange(200) < 100

    def count_with_scipy(x, y):
        X = np.concatenate([x, y])
        neighbours = cKDTree(X).query(X, k=65)[1]
        return (labels[neighbours[:, 1:]] != labels[:, None]).sum(axis=0)

    def time_loop(function):
        return time_call(lambda: [function(x, y) for x, y in pairs])[0]

    own_seconds, peer_seconds = time_loop(bf.hp_divergence), time_loop(count_with_scipy)
    job = "10,000 default calls, 100 + 100 x 4"
    yield (
        job,
        f"{own_seconds:.3g} s",
        f"scipy loop, {peer_seconds:.3g} s",
        f"{peer_seconds / own_seconds:.1f}x faster",
    )


def benchmark_groups():
    """Time the exclusion of groups of 100 rows, both scattered and clustered."""
    for n, d in ((100_000, 1), (100_000, 2), (100_000, 4), (20_000, 8), (10_000, 100)):
        (X, labels), subject = shapes.generate_dataset("gaussian", n, d), np.arange(n) // 100
        for name, rows in (("scattered", X), ("clustered", X[subject] + X[::-1] / 5)):
            job = functools.partial(
                measure_cpu_seconds, bf.cross_edge_counts, rows, labels, range(1, 65)
            )
            baseline_seconds, own_seconds = job(), job(groups=subject)
            cells = (
                f"{own_seconds:.3g} s",
                f"no groups, {baseline_seconds:.3g} s",
                f"{own_seconds / baseline_seconds:.2f}x the time",
            )
            yield f"{name} groups, {n:,} x {d}", *cells


def benchmark_degenerate_data():
    for n, d in ((20_000, 2), (20_000, 4), (10_000, 16), (5_000, 100)):
        baseline_seconds, *others = (
            measure_cpu_seconds(
                bf.cross_edge_counts, *shapes.generate_dataset(kind, n, d), range(1, 65)
            )
            for kind in ("gaussian", "gridded", "tight-clusters", "two-clusters", "sentinels")
        )
        ratios = ", ".join(f"{other / baseline_seconds:.1f}x" for other in others)
        yield (
            f"{n:,} x {d}",
            "grid, tight clusters, two clusters, sentinels",
            f"Gaussian, {baseline_seconds:.3g} s",
            ratios,
        )


def benchmark_threads():
    for n, d in ((100_000, 2), (100_000, 4), (1_000_000, 4), (100_000, 16)):
        x, y = generate_samples(n, d)
        serial_seconds, parallel_seconds = (
            measure_seconds(estimate_without_learners, x, y, n_jobs=jobs, budget=2)
            for jobs in (1, 2)
        )
        # With two threads, the serial time is twice the wall time minus the CPU time.
        started = time.process_time()
        wall_seconds = sum(
            time_call(estimate_without_learners, x, y, n_jobs=2)[0] for _ in range(3)
        )
        cpu_seconds = time.process_time() - started
        serial_fraction = (2 * wall_seconds - cpu_seconds) / cpu_seconds
        result = f"{serial_seconds / parallel_seconds:.2f}x; serial fraction {serial_fraction:.1%}"
        yield (
            f"two threads, {n:,} x {d}",
            f"{parallel_seconds:.3g} s",
            f"one thread, {serial_seconds:.3g} s",
            result,
        )


PEAK_MEMORY_SCRIPT = """
import numpy as np, bayesfloor as bf
def read_status_kb(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line)
x, y = np.random.default_rng(0).normal(size=(2, 500_000, 4))
before = read_status_kb("VmRSS")
bf.hp_divergence(x, y, space="scaled", groups=None)
print((read_status_kb("VmHWM") - before) * 1024 / 1e6)
"""


def benchmark_scale():
    peak = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_SCRIPT]))
    yield "peak memory, 1,000,000 x 4", f"{peak:.0f} MB", "", "above the input"
    small_seconds, large_seconds = (
        measure_seconds(estimate_without_learners, *generate_samples(n, 4))
        for n in (1_000_000, 10_000_000)
    )
    yield (
        "10,000,000 x 4",
        f"{large_seconds:.3g} s",
        f"a million, {small_seconds:.3g} s",
        f"{large_seconds / small_seconds:.1f}x",
    )
    sampled_seconds = measure_seconds(
        estimate_without_learners,
        *generate_samples(1_000_000, 128, dtype="float32"),
        max_queries=20_000,
    )
    yield "1,000,000 x 128, 20,000 queries", f"{sampled_seconds:.3g} s", "", ""


def benchmark_product_rate():
    square = np.ones((4096, 4096), np.float32)
    peak = 2 * 4096**3 / measure_seconds(np.matmul, square, square) / 1e9
    for d in (100, 384, 768):
        X, labels = shapes.generate_dataset("gaussian", 20_000, d, "float32")
        rate = (
            len(X) ** 2 * d / measure_seconds(bf.cross_edge_counts, X, labels, range(1, 65)) / 1e9
        )
        job = f"products of each pair once, 20,000 x {d}"
        yield job, f"{rate:.0f} GFLOP/s", f"float32 BLAS, {peak:.0f} GFLOP/s", f"{rate / peak:.0%}"


def benchmark_cluster():
    from distributed import Client, LocalCluster

    X, labels = shapes.generate_dataset("gaussian", 40_000, 384, "float32")
    job, times = functools.partial(bf.cross_edge_counts, X, labels, range(1, 65)), []
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=workers, **options) as local, Client(local) as client:
            times.append(measure_seconds(job, client=client, budget=6))
    local_seconds = measure_seconds(job, n_jobs=1)
    one_worker_seconds, two_worker_seconds = times
    name = "two one-thread workers, 40,000 x 384"
    yield (
        name,
        f"{two_worker_seconds:.3g} s",
        f"one worker, {one_worker_seconds:.3g} s",
        f"{one_worker_seconds / two_worker_seconds:.2f}x",
    )
    yield (
        name,
        f"{two_worker_seconds:.3g} s",
        f"one local thread, {local_seconds:.3g} s",
        f"{local_seconds / two_worker_seconds:.2f}x",
    )


JOBS = {
    "mst": benchmark_mst,
    "default": benchmark_default_call,
    "small": benchmark_small_calls,
    "groups": benchmark_groups,
    "degenerate": benchmark_degenerate_data,
    "threads": benchmark_threads,
    "scale": benchmark_scale,
    "product_rate": benchmark_product_rate,
    "cluster": benchmark_cluster,
}
