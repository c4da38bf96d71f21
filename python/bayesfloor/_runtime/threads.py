"""A pool that runs tasks concurrently, each with single-threaded BLAS and OpenMP.

Single-threaded OpenMP and BLAS are safe in a forked child, give bitwise equal results on any number
of cores, and leave `n_jobs` as the only source of threads.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache, partial, wraps
from typing import Any, Self

from threadpoolctl import LibController, ThreadpoolController

# Sorting this many rows takes about a tenth of a second.
MAX_UNINTERRUPTIBLE_ROWS = 2_000_000
# The packages that load a thread pool of their own.
THREADED_PACKAGES = ("scipy.linalg", "sklearn")
RESTORE_RETRY_SECONDS = 0.1

# SciPy and scikit-learn load on first use and import these modules. Each module registers
# an exit handler, which raises RuntimeError once the main thread has ended, so they load now.
with suppress(RuntimeError):
    import concurrent.futures.process
    import concurrent.futures.thread  # noqa: F401


class _ThreadLimit:
    """The process-wide limit of one native thread, which the last caller to release it removes.

    threadpoolctl ignores a change to OpenBLAS while another live thread owns its limit, so changes
    are made on threads that end at once, and are read back. A host that enters `threadpool_limits`
    during a call becomes the owner, and writes back 1 when it exits. Restoring the original count
    is therefore retried in the background until it takes effect.
    """

    def __init__(self) -> None:
        self._originals: dict[str, tuple[LibController, int]] = {}
        self.reset_callers()

    def reset_callers(self) -> None:
        self._lock, self._caller_count, self._is_retrying = threading.Lock(), 0, False
        self._limited_pools: ThreadpoolController | None = None

    def acquire(self) -> None:
        with self._lock:
            self._caller_count += 1
            if (pools := _get_native_pools()) is not self._limited_pools:
                self._limited_pools = pools
                _run_on_new_thread(partial(self._apply_limit, pools))

    def release(self) -> None:
        with self._lock:
            self._caller_count -= 1
            if self._caller_count == 0:
                self._limited_pools = None
                if not self._try_restore() and not self._is_retrying:
                    name = "bayesfloor-restore"
                    threading.Thread(target=self._retry_restore, name=name, daemon=True).start()
                    self._is_retrying = True

    def _apply_limit(self, pools: ThreadpoolController) -> None:
        for library in pools.lib_controllers:
            if (original := library.num_threads) != 1 and _try_set_thread_count(library, 1):
                self._originals[library.filepath] = library, original

    def _restore_originals(self) -> None:
        for path, (library, original) in list(self._originals.items()):
            # A count other than 1 is the host's and is kept. Setting 1 first detects an owner.
            count = original if library.num_threads == 1 else library.num_threads
            if _try_set_thread_count(library, 1) and _try_set_thread_count(library, count):
                del self._originals[path]

    def _try_restore(self) -> bool:
        if self._originals:
            _run_on_new_thread(self._restore_originals)
        return not self._originals

    def _retry_restore(self) -> None:
        while True:
            time.sleep(RESTORE_RETRY_SECONDS)
            with self._lock:
                # A call in progress restores the counts when it releases the limit.
                if self._caller_count > 0 or self._try_restore():
                    self._is_retrying = False
                    return


_limit = _ThreadLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit.reset_callers)


def _try_set_thread_count(library: LibController, count: int) -> bool:
    library.set_num_threads(count)
    return bool(library.num_threads == count)


def _run_on_new_thread(task: Callable[[], object]) -> None:
    thread = threading.Thread(target=task, name="bayesfloor")
    thread.start()
    thread.join()


def _get_native_pools() -> ThreadpoolController:
    return _scan_native_pools(*(name in sys.modules for name in THREADED_PACKAGES))


@cache
def _scan_native_pools(*is_loaded: bool) -> ThreadpoolController:
    """Scan the loaded libraries, which is slow: once, and again when a package adds its own."""
    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread within the ``with`` block."""
    try:
        _limit.acquire()
        yield
    finally:
        _limit.release()


class WorkerPool:
    """A thread pool for one ``with`` block, within which BLAS and OpenMP use one thread each.

    `ThreadPoolExecutor` refuses tasks once the main thread has ended. These threads need no exit
    handler: each ends when the queue is empty, so an idle pool never blocks interpreter shutdown.
    """

    def __init__(self, thread_count: int) -> None:
        # These two keep a limit for each thread, which ends with the thread.
        self._thread_local_pools = _get_native_pools().select(internal_api=["openmp", "mkl"])
        self._limit = limit_blas_threads()
        self._lock = threading.Lock()
        self._queue: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._idle_slots = list(range(thread_count))
        self._threads: dict[int, threading.Thread] = {}

    def __enter__(self) -> Self:
        self._limit.__enter__()
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        try:
            with self._lock:
                while self._queue:
                    self._queue.pop()[1].cancel()
            if exception_type is None:
                for thread in self._threads.values():
                    thread.join()
        finally:
            self._limit.__exit__(None, None, None)

    def run[T](self, tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
        """Yield the results in order. The caller only waits, so Ctrl-C interrupts it at once."""
        futures = deque(Future[T]() for _ in tasks)
        with self._lock:
            self._queue.extend(zip(tasks, futures, strict=True))
            for _ in range(min(len(tasks), len(self._idle_slots))):
                self._start_thread(self._idle_slots.pop())
        return (futures.popleft().result() for _ in tasks)

    def call[**P, T](self, task: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """Return the result of one task."""
        [result] = self.run([partial(task, *arguments, **options)])
        return result

    def _start_thread(self, slot: int) -> None:
        if slot in self._threads:
            self._threads[slot].join()
        # Not a daemon, so that the interpreter does not unload a library that is still running.
        thread = threading.Thread(
            target=self._drain_queue, args=(slot,), name=f"bayesfloor_{slot}", daemon=False
        )
        thread.start()
        self._threads[slot] = thread

    def _drain_queue(self, slot: int) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._idle_slots.append(slot)
                    return
                task, future = self._queue.popleft()
            try:
                self._thread_local_pools.limit(limits=1)
                future.set_result(task())
            except BaseException as error:  # a Rust panic is not an Exception
                future.set_exception(error)


def run_all[T](tasks: Sequence[Callable[[], T]], thread_count: int) -> Iterator[T]:
    """Yield the tasks' results in order, computed by a new `WorkerPool`."""
    with WorkerPool(thread_count) as workers:
        yield from workers.run(tasks)


def interruptible[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Run `function` on another thread for a large table, because NumPy's sorts ignore Ctrl-C."""

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        if not any(getattr(x, "row_count", 0) > MAX_UNINTERRUPTIBLE_ROWS for x in arguments):
            return function(*arguments, **options)
        with WorkerPool(1) as worker:
            return worker.call(function, *arguments, **options)

    return call
