"""Behaviour inside a host process: forks, threads, interrupts, memory limits and many calls."""

import os
import pickle
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bayesfloor as bf
from command_line import PETS

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import bayesfloor as bf

# A shell's background job, which the tests may be, ignores SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)

def generate_table(n, d):
    X = np.random.default_rng(0).random((n, d), dtype=np.float32)
    return X, X[:, 0] + X[::-1, 0] > 1

def read_status(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line)
"""


def run_program(program):
    """Run in a fresh interpreter, where an abort or a hang fails one test only."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    process = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)
    assert process.returncode == 0, process.stderr
    return process.stdout.split()


@requires_linux
def test_forked_child_gets_the_same_results():
    program = """
    import multiprocessing
    X, labels = generate_table(3000, 4)
    def compute_results(_):
        return bf.bayes_error(X, labels), bf.hp_divergence(X[labels], X[~labels])
    before = compute_results(0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.map(compute_results, range(2)) == [before, before])
    """
    assert run_program(program) == ["True"]


def test_concurrent_calls_give_the_serial_results():
    def compute_results(seed):
        X = np.random.default_rng(seed).normal(size=(800, 2 + 5 * seed))
        labels = X[:, 0] + X[::-1, 0] > 0
        return bf.hp_divergence(X[labels], X[~labels]), bf.bayes_error(X[:200, :4], labels[:200])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(compute_results, range(8))) == [
            compute_results(seed) for seed in range(8)
        ]


@requires_linux
@pytest.mark.parametrize("call", ["bayes_error", "select_features", "suspect_labels"])
def test_one_job_uses_one_worker_thread(call):
    program = f"""
    X, labels = generate_table(6000, 5)
    bf.{call}(X[:300], labels[:300], n_jobs=1)
    time.sleep(0.3)
    idle, counts, workers, is_running = read_status("Threads"), [], 0, True
    def monitor_threads():
        global workers
        while is_running:
            counts.append(read_status("Threads") - 1)
            workers = max(workers, sum("bayesfloor_" in t.name for t in threading.enumerate()))
            time.sleep(0.0005)
    monitor = threading.Thread(target=monitor_threads)
    monitor.start()
    bf.{call}(X, labels, n_jobs=1)
    is_running = False
    monitor.join()
    # The system lists a thread for a moment after it has been joined.
    print(int(np.quantile(counts, 0.95)) - idle, workers)
    """
    # A learner's thread blocks while the search that it started runs on another thread.
    threads, workers = map(int, run_program(program))
    assert threads <= 2
    assert workers <= 1


@requires_linux
@pytest.mark.parametrize(
    ("shape", "call"),
    [
        ((2_000_000, 7), "cross_edge_counts(X, labels, [3000])"),
        ((300_000, 24), "cross_edge_counts(X, labels, [64], n_jobs=1)"),
        ((300_000, 100), "hp_divergence(X[::2], X[1::2])"),
        ((300_000, 12), "hp_divergence(X[::2], X[1::2], method='mst')"),
        ((300_000, 30), "bayes_error(X, labels)"),
        ((16_000_000, 1), "bayes_error(X, labels)"),
        ((300_000, 30), "two_sample_test(X[::2], X[1::2])"),
    ],
)
def test_ctrl_c_stops_a_long_call_and_the_next_one_works(shape, call):
    program = f"""
    X, labels = generate_table{shape}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    small = bf.bayes_error(X[:100, :3], labels[:100])
    def send_interrupt():
        global interrupt_time
        interrupt_time = time.process_time()
        os.kill(os.getpid(), signal.SIGINT)
    for delay in (0.05, 0.7):
        threading.Timer(delay, send_interrupt).start()
        try:
            bf.{call}
        except KeyboardInterrupt:
            print((time.process_time() - interrupt_time) / len(os.sched_getaffinity(0)))
    assert bf.bayes_error(X[:100, :3], labels[:100]) == small
    """
    # CPU time, unlike wall time, does not depend on the machine's load.
    early, late = map(float, run_program(program))
    assert max(early, late) < 0.5


@requires_linux
@pytest.mark.parametrize("method", ["ensemble", "mst"])
def test_too_little_memory_is_an_error_not_an_abort(method):
    program = f"""
    import resource
    X, _ = generate_table(1_500_000, 4)
    bf.hp_divergence(X[:5000], X[-5000:], method={method!r}, n_jobs=2)
    for megabytes in (8, 40, 56, 72, 100, 150):
        limit = read_status("VmData") * 1024 + megabytes * 10**6
        resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))
        try:
            bf.hp_divergence(X[::2], X[1::2], method={method!r}, n_jobs=2)
        except MemoryError as error:
            print("allocate" in str(error))
    """
    errors = run_program(program)
    assert len(errors) >= 3
    assert set(errors) == {"True"}


@requires_linux
def test_many_calls_leak_neither_memory_nor_threads():
    program = """
    X, labels = generate_table(3000, 3)
    def run_calls(count):
        for i in range(count):
            size = 1500 if i % 200 == 0 else 8
            bf.hp_divergence(X[:size], X[-size:])
        time.sleep(0.1)
        return read_status("VmRSS"), read_status("Threads")
    (memory, threads), (memory_after, threads_after) = run_calls(5_000), run_calls(100_000)
    print(memory_after - memory, threads_after - threads)
    """
    kilobytes, threads = map(int, run_program(program))
    assert kilobytes < 1500
    assert threads == 0


def test_results_pickle():
    X = np.random.default_rng(0).normal(size=(120, 2))
    x, y, labels = X[:60], X[60:], X[:, 0] > 0
    for result in (bf.hp_divergence(x, y), bf.bayes_error(X, labels), bf.bayes_bounds(0.5, 0.5)):
        assert pickle.loads(pickle.dumps(result)) == result


def test_import_and_the_default_divergence_load_no_heavy_package():
    program = """
    bf.hp_divergence(*np.random.default_rng(0).normal(size=(2, 50, 2)))
    heavy = {"distributed", "matplotlib", "narwhals", "pandas", "scipy", "sklearn", "tqdm"}
    print(*heavy & set(sys.modules))
    """
    assert run_program(program) == []


def test_a_host_may_run_lightgbm_on_another_thread():
    program = """
    X, labels = generate_table(3000, 8)
    X[:, 3:] *= np.random.default_rng(1).random((3000, 5)) < 0.1
    expected = bf.bayes_error(X, labels, n_jobs=1).estimate
    print("lightgbm" in sys.modules)
    from lightgbm import LGBMClassifier
    model, is_done = LGBMClassifier(n_jobs=2, verbosity=-1).fit(X, labels), threading.Event()
    def predict_until_done():
        while not is_done.is_set():
            model.predict_proba(X[:50])
    host = threading.Thread(target=predict_until_done)
    host.start()
    print(*{bf.bayes_error(X, labels, n_jobs=1).estimate == expected for _ in range(3)})
    is_done.set()
    host.join()
    """
    assert run_program(program) == ["False", "True"]


def test_overlapping_calls_restore_the_host_thread_limits():
    program = """
    from threadpoolctl import threadpool_info
    from bayesfloor._runtime.threads import limit_blas_threads
    bf.bayes_error(*generate_table(300, 3))
    def get_thread_limits():
        return [pool["num_threads"] for pool in threadpool_info()]
    before, entered, may_exit = get_thread_limits(), threading.Event(), threading.Event()
    def release_last():
        with limit_blas_threads():
            entered.set()
            may_exit.wait()
    other = threading.Thread(target=release_last)
    with limit_blas_threads():
        other.start()
        entered.wait()
    may_exit.set()
    other.join()
    print(get_thread_limits() == before)
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda rows: bf.bayes_error(*generate_table(rows, 4)), (200, 900, 2000)))
        print(get_thread_limits() == before)
    """
    assert run_program(program) == ["True", "True"]


@pytest.mark.parametrize("is_warm", [False, True])
def test_a_thread_that_outlives_the_main_thread_gets_the_same_results(is_warm):
    program = f"""
    X, labels = generate_table(400, 3)
    def print_results():
        print(bf.bayes_error(X, labels).estimate, bf.class_overlap(X, labels).divergence[0, 1])
        print(bf.suspect_labels(X, X[:, 0] + X[::-1, 1]).scores.sum())
        print(bf.select_features(X, labels).features[0], bf.Reference(X).compare(X**2).divergence)
    def print_after_main_thread():
        threading.main_thread().join()
        print_results()
    if {is_warm}:
        bf.bayes_error(X, labels)
    """
    expected = run_program(program + "print_results()")
    assert len(expected) == 5
    assert (
        run_program(program + "threading.Thread(target=print_after_main_thread).start()")
        == expected
    )


def test_an_unclosed_worker_pool_does_not_block_exit():
    program = """
    from bayesfloor._runtime.threads import run_all
    results = run_all([int, int, int], 2)
    print(next(results))
    """
    assert run_program(program) == ["0"]


def test_the_progress_bar_leaves_the_start_method_unset():
    program = """
    import io, multiprocessing
    from contextlib import redirect_stderr
    from bayesfloor._runtime import progress
    progress.DELAY_SECONDS = 0
    with redirect_stderr(io.StringIO()) as output:
        bf.bayes_error(*generate_table(600, 3), progress=True)
    print("%|" in output.getvalue(), multiprocessing.get_start_method(allow_none=True))
    """
    assert run_program(program) == ["True", "None"]


BLAS_PRELUDE = """
    from threadpoolctl import ThreadpoolController, threadpool_limits
    from bayesfloor._runtime.threads import limit_blas_threads
    blas = ThreadpoolController().select(internal_api="openblas", threading_layer="pthreads")
    def print_thread_count():
        print(*{library["num_threads"] for library in blas.info()})
    def join_other_threads():
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            thread.join()
    def set_limit_on_new_thread(count):
        threading.Thread(target=threadpool_limits, args=(count,)).start()
        join_other_threads()
    set_limit_on_new_thread(4)
"""


@requires_linux
@pytest.mark.parametrize("host_limit", [1, 2, 4])
@pytest.mark.parametrize("order", ["call host call host", "host call host call"])
def test_a_host_limit_that_overlaps_a_call_is_restored(order, host_limit):
    program = f"""
    factories = dict(call=limit_blas_threads, host=lambda: threadpool_limits({host_limit}))
    entered = dict()
    for name in {order!r}.split():
        if name in entered:
            if name == "host":
                print_thread_count()
            entered[name].__exit__(None, None, None)
        else:
            entered[name] = factories[name]()
            entered[name].__enter__()
    join_other_threads()
    print_thread_count()
    """
    assert run_program(BLAS_PRELUDE + program) == [str(host_limit), "4"]


@requires_linux
def test_a_permanent_host_limit_set_during_a_call_is_kept():
    program = """
    with limit_blas_threads():
        print_thread_count()
        set_limit_on_new_thread(3)
    join_other_threads()
    print_thread_count()
    """
    assert run_program(BLAS_PRELUDE + program) == ["1", "3"]


def test_a_panic_on_a_worker_thread_exits_the_command_line_with_2(tmp_path):
    PETS.to_csv(tmp_path / "pets.csv")
    program = f"""
    from bayesfloor._learners import stacking
    from bayesfloor.cli import main
    class PanicException(BaseException):  # as pyo3 defines it
        pass
    def raise_panic(*_):
        raise PanicException("index out of bounds")
    stacking.fit_stacking, sys.stderr = raise_panic, sys.stdout
    print(main(["estimate", {str(tmp_path / "pets.csv")!r}, "--label", "kind"]))
    """
    assert (
        " ".join(run_program(program))
        == "bayesfloor: error: PanicException('index out of bounds') 2"
    )


def test_the_learners_print_nothing():
    assert (
        run_program("X, _ = generate_table(3000, 6); bf.bayes_error(X, X[:, 0] > X[:, 1].round(1))")
        == []
    )
