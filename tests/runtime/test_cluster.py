"""Searches distributed among the processes of a real cluster on loopback."""

import operator
import os
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import bayesfloor as bf
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._estimation import graph
from bayesfloor._learners import jobs
from bayesfloor._runtime import cluster
from bayesfloor._runtime.context import ExecutionContext
from strategies import GENERATORS, generate_labels


@contextmanager
def start_cluster(workers):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, processes=True, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with start_cluster(2) as client:
        yield client


@pytest.mark.parametrize("generate", GENERATORS)
@pytest.mark.parametrize(("n", "d"), [(3, 2), (900, 60)])
def test_counts_equal_the_local_ones(client, generate, n, d):
    rng = np.random.default_rng(0)
    X, labels = generate(rng, n, d), generate_labels(rng, n, 3)
    ranks = [1, n // 2, 2]
    remote = bf.cross_edge_counts(X, labels, ranks, client=client)
    assert_allclose(remote, bf.cross_edge_counts(X, labels, ranks), rtol=1e-14)


@pytest.mark.parametrize("options", [{}, {"max_queries": 300}, {"method": "knn"}])
def test_estimates_equal_the_local_ones(client, options):
    x, y = np.random.default_rng(1).normal(size=(2, 600, 5))
    remote = bf.hp_divergence(x, y + 0.5, client=client, **options)
    assert remote == bf.hp_divergence(x, y + 0.5, **options)


def test_the_learners_folds_run_on_the_cluster(client, monkeypatch):
    X = np.random.default_rng(0).normal(size=(600, 4))
    labels = X[:, 0] * X[:, 1] > 0
    expected = bf.Study(X, labels).predictions
    sent, run_tasks = [], jobs.cluster.run_tasks

    def record_tasks(client, function, shared, tasks, on_progress):
        sent.extend(task for task in tasks if isinstance(task, jobs.Job))
        return run_tasks(client, function, shared, tasks, on_progress)

    monkeypatch.setattr(jobs.cluster, "run_tasks", record_tasks)
    assert (bf.Study(X, labels, client=client).predictions == expected).all()
    assert len({tuple(job.test) for job in sent}) >= 4


def test_bayes_error_equals_the_local_one(client):
    X = np.random.default_rng(2).normal(size=(600, 3))
    labels = X[:, 0] + X[::-1, 1] > 0
    assert bf.bayes_error(X, labels, client=client) == bf.bayes_error(X, labels)


@pytest.mark.parametrize("workers", [1, 2])
def test_counts_are_unchanged_if_a_worker_is_killed(workers):
    rng = np.random.default_rng(3)
    X, labels = rng.normal(size=(20_000, 96)).astype(np.float32), generate_labels(rng, 20_000, 2)
    with start_cluster(workers) as client, ThreadPoolExecutor(1) as caller:
        processes = client.run(os.getpid)
        remote = caller.submit(bf.cross_edge_counts, X, labels, [1, 9], client=client)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            assert not remote.done()
            time.sleep(0.005)
        os.kill(processes[busy[0]], getattr(signal, "SIGKILL", signal.SIGTERM))
        assert_array_equal(remote.result(timeout=120), bf.cross_edge_counts(X, labels, [1, 9]))


@pytest.mark.parametrize("workers", [1, 2])
def test_results_are_unchanged_if_a_worker_exits_during_the_transfer(workers, tmp_path):
    class ExitOnUnpickle:
        def __reduce__(self):
            exit_once = (
                "import os\ntry: os.mkdir(path)\nexcept FileExistsError: pass\nelse: os._exit(1)"
            )
            return exec, (exit_once, {"path": str(tmp_path / "died")})

    large = {"values": np.arange(2_000_000.0), "exit_trigger": ExitOnUnpickle(), "small": 5}
    with start_cluster(workers) as client:
        actual = cluster.run_tasks(client, operator.getitem, large, ["small", "values"])
    assert (tmp_path / "died").exists()
    assert actual[0] == 5
    assert_array_equal(actual[1], large["values"])


def test_a_cluster_without_workers_is_an_error_unless_it_adapts(monkeypatch):
    X, labels = np.arange(50.0) ** 2, np.arange(50) % 2
    with start_cluster(0) as client:
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "WORKER_TIMEOUT_SECONDS", 0.2)
            with pytest.raises(RuntimeError, match="has had no worker"):
                bf.cross_edge_counts(X, labels, 1, client=client)
        client.cluster.adapt(minimum=0, maximum=1, interval="100ms")
        assert bf.cross_edge_counts(X, labels, 1, client=client) == 50


def test_estimates_with_groups_and_regression_targets_equal_the_local_ones(client):
    rng = np.random.default_rng(4)
    groups = np.arange(600) // 10
    X = (rng.normal(size=(60, 2))[groups] + rng.normal(size=(600, 2))).round()
    for target, target_kind in [(X[:, 0] + groups % 3, "numeric"), (groups % 2, "classes")]:
        data = encode_labelled(X, target, groups=groups, target=target_kind)
        remote, local = (
            graph.estimate_divergence(data, graph.Method(), "raw", ExecutionContext(client=c))
            for c in (client, None)
        )
        assert remote.unclipped == local.unclipped
        assert remote.design_effect == local.design_effect > 1


@pytest.mark.parametrize("column_count", [2, 12])  # the graph alone; the learners too
def test_deferred_results_are_computed_locally_after_the_client_closes(client, column_count):
    x, y = np.random.default_rng(5).normal(size=(2, 300, column_count))
    with Client(client.scheduler.address, set_as_default=False) as closing_client:
        drift = bf.Reference(x, client=closing_client).compare(y + 0.5)
        study = bf.Study(x, x[:, 0] > y[:, 0], client=closing_client)
    expected = bf.Reference(x).compare(y + 0.5)
    assert repr(drift) == repr(expected)
    assert drift == expected
    assert repr(drift) == repr(expected)  # now with the divergence
    assert study.bayes_error() == bf.bayes_error(x, x[:, 0] > y[:, 0])


def test_a_study_and_a_reference_pickle_without_their_client(client):
    x, y = np.random.default_rng(5).normal(size=(2, 100, 2))
    originals = bf.Study(x, y[:, 0] > 0, client=client), bf.Reference(x, client=client)
    study, reference = pickle.loads(pickle.dumps(originals))
    assert study.bayes_error() == bf.bayes_error(x, y[:, 0] > 0)
    assert reference.compare(y) == bf.Reference(x).compare(y)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("from bayesfloor._runtime import _core; _core.VERSION = '0.0.1'", "has bayesfloor 0.0.1"),
        ("import sys; sys.modules['bayesfloor'] = None", "cannot import bayesfloor"),
    ],
)
def test_a_worker_with_another_version_is_an_error(statement, problem):
    X, labels = np.arange(50.0) ** 2, np.arange(50) % 2
    with start_cluster(1) as client:
        client.run(exec, statement, {})
        with pytest.raises(RuntimeError, match=f"{problem}.*install {bf.__version__} on every"):
            bf.cross_edge_counts(X, labels, 1, client=client)


def test_one_mismatched_worker_among_two_is_an_error():
    with start_cluster(2) as client:
        for worker in client.nthreads():  # the shared value is first unpickled on one of them
            statement = "from bayesfloor._runtime import _core; _core.VERSION = {!r}"
            client.run(exec, statement.format(bf.__version__), {})
            client.run(exec, statement.format("0.0.1"), {}, workers=[worker])
            with pytest.raises(RuntimeError, match=r"has bayesfloor 0\.0\.1"):
                cluster.run_tasks(client, operator.call, time.sleep, [0.1] * 40)


def test_an_error_in_a_task_reaches_the_caller(client):
    with pytest.raises(KeyError, match="absent"):
        cluster.run_tasks(client, operator.getitem, {}, ["absent"])


def test_spanning_tree_rejects_a_client(client):
    with pytest.raises(ValueError, match="client has no effect with method='mst'"):
        bf.hp_divergence([0, 1], [2, 3], method="mst", client=client)


def test_an_address_is_not_a_client():
    with pytest.raises(TypeError, match=r"client must be a distributed\.Client, got str"):
        bf.hp_divergence([0, 1], [2, 3], client="tcp://127.0.0.1:8786")
