"""Running tasks that share one large argument, such as the parts of a search, on a Dask cluster.

The argument is embedded in tasks of its own. The scheduler can therefore resend it after a worker
dies or joins late, and an adaptive cluster has pending tasks to start workers for. With `scatter`,
both cases can hang.
"""

import pickle
import time
from collections.abc import Callable, Sequence
from functools import partial
from threading import Event, Lock
from types import SimpleNamespace
from typing import Any

from bayesfloor._runtime import _core
from bayesfloor._runtime.extras import require_extra

# Dask warns about a task that is larger than 10 MB.
MAX_CHUNK_BYTES = 4_000_000
WORKER_TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.1

_UNPICKLING_LOCK = Lock()


def check_client(client: object) -> Any:
    """Return `client` if it is a running, synchronous Dask client."""
    with require_extra("dask", "client="):
        import distributed
    if not isinstance(client, distributed.Client):
        raise TypeError(
            f"client must be a distributed.Client, got {type(client).__name__}; "
            "pass distributed.Client(address)."
        )
    if client.asynchronous or client.status != "running":
        state = "asynchronous" if client.asynchronous else client.status
        raise ValueError(f"client must be running and synchronous, but it is {state}.")
    return client


def run_tasks[T](
    client: Any,
    function: Callable[..., T],
    shared: object,
    tasks: Sequence[object],
    on_progress: Callable[[float], object] | None = None,
) -> list[T]:
    """Return ``[function(shared, task) for task in tasks]``, and report the completed fraction.

    The arguments and results must pickle. Each worker receives `shared` once, and its tasks must
    not mutate it.
    """
    call = _create_version_checked_call()
    shared_future = _send_shared(client, shared)
    # Pickled, a task is not mistaken for a part of Dask's own graph, as a tuple or a key would be.
    futures = [
        client.submit(
            call, pickle.dumps(partial(_run_task, function, task)), shared_future, pure=False
        )
        for task in tasks
    ]
    results: list[T] = []
    any_finished, last_worker_time = Event(), time.monotonic()
    try:
        for future in futures:
            future.add_done_callback(lambda _: any_finished.set())
        while len(results) < len(futures):
            if on_progress is not None:
                on_progress(sum(future.done() for future in futures) / len(futures))
            if futures[len(results)].done():
                results.append(futures[len(results)].result())
            elif any_finished.wait(POLL_INTERVAL_SECONDS):
                any_finished.clear()
            elif client.nthreads():
                last_worker_time = time.monotonic()
            elif time.monotonic() - last_worker_time > WORKER_TIMEOUT_SECONDS:
                raise RuntimeError(
                    f"client has had no worker for {WORKER_TIMEOUT_SECONDS} seconds; start one."
                )
        return results
    finally:
        client.cancel([*futures, shared_future])


def _create_version_checked_call() -> Callable[[bytes, Any], Any]:
    """Return a function that checks a worker's version, then calls a pickled function there.

    Dask pickles a closure by value, so the check runs whatever the worker has installed, before any
    of this package's objects are unpickled, and also on a worker that joins during the call.
    """
    expected = _core.VERSION

    def call_on_worker(pickled_function: bytes, argument: Any) -> Any:
        try:
            from bayesfloor._runtime._core import VERSION as actual
        except ImportError as error:
            problem = f"cannot import bayesfloor ({error})"
        else:
            if actual == expected:
                return pickle.loads(pickled_function)(argument)
            problem = f"has bayesfloor {actual}"
        raise RuntimeError(
            f"client has a worker that {problem}, but this process has bayesfloor {expected}; "
            f"install {expected} on every worker."
        )

    return call_on_worker


def _send_shared(client: Any, shared: object) -> Any:
    """Return the future of a namespace whose `content` is `shared`, pickled.

    Workers exchange only standard-library types, because Dask hangs on a dependency that fails to
    unpickle in a transfer. Its own serialisers can also leave arrays unaligned.
    """
    data = pickle.dumps(shared, protocol=pickle.HIGHEST_PROTOCOL)
    starts = range(0, len(data), MAX_CHUNK_BYTES)
    chunks = [client.submit(bytes, data[i : i + MAX_CHUNK_BYTES], pure=False) for i in starts]
    content = client.submit(bytes.join, b"", chunks, pure=False)
    return client.submit(SimpleNamespace, content=content, pure=False)


class _Unpickled:
    """A worker's cached copy of the shared value, which is transferred as its pickle."""

    def __init__(self, data: bytes) -> None:
        self.value = pickle.loads(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (pickle.dumps(self.value, protocol=pickle.HIGHEST_PROTOCOL),)


def _run_task[T](function: Callable[..., T], task: object, shared: SimpleNamespace) -> T:
    with _UNPICKLING_LOCK:
        if not isinstance(shared.content, _Unpickled):
            shared.content = _Unpickled(shared.content)
    return function(shared.content.value, task)
