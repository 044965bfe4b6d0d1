"""Runs the tasks of `map_tasks` on the workers of a Dask scheduler."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import Cancelled, InputError, StandwiseError
from .runtime import Run, check_cancelled, info, warn, within
from .tasks import Submit, single_threaded_blas

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_SECONDS_BETWEEN_ROLL_CALLS = 10.0
_DOWNLOADS_AT_ONCE = 8


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`, which has workers."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A Dask scheduler needs the Python package 'distributed'. Install it, or leave the "
            "scheduler address empty to work on this computer."
        ) from error
    # In two steps, to close a half-made client now: left to the garbage collector, it can hang.
    client = Client.__new__(Client)
    try:
        client.__init__(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        with suppress(AttributeError, RuntimeError):
            client.close()
        raise InputError(
            f"No Dask scheduler answers at '{address}'. Check the address, or leave it empty to "
            "work on this computer."
        ) from error
    with client:
        threads = client.nthreads()
        if not threads:
            raise InputError(f"The Dask scheduler at '{address}' has no workers. Start one first.")
        info(f"Using {len(threads)} Dask worker(s), with {sum(threads.values())} thread(s) in all.")
        yield client


@contextmanager
def dask_workers(function: Callable[[Any], Any], client: Any) -> Iterator[tuple[Submit, int]]:
    with _failures_explained():
        threads = max(sum(client.nthreads().values()), 1)
        # Sent once, and as a task rather than scattered data, so that it outlives a lost worker.
        shared = client.submit(_Task, function, pure=False)
    unfinished = {shared}
    # Dask's own time limit would also cut off a slow download, so other threads do the waiting.
    downloads = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE, "standwise")

    def submit(item: Any) -> Callable[[], Any]:
        with _failures_explained():
            task = client.submit(_Task.__call__, shared, item, pure=False)
        unfinished.add(task)
        download = downloads.submit(task.result)

        def result() -> Any:
            with _failures_explained():
                _wait_for(download, client)
                unfinished.remove(task)
                return download.result()

        return result

    try:
        yield submit, threads
    finally:
        downloads.shutdown(wait=False, cancel_futures=True)
        if client.status == "running":
            client.cancel(list(unfinished))


class _Task:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __call__(self, item: Any) -> Any:
        from distributed import get_worker

        # Dask cannot interrupt a running task, but it marks one that nobody waits for.
        worker = get_worker()
        task = worker.state.tasks[worker.get_current_task()]
        run = Run(threads=1, abandoned=lambda: task.state == "cancelled")
        with single_threaded_blas, within(run):
            return self.function(item)


def _wait_for(download: Future[Any], client: Any) -> None:
    roll_call, warned = time.monotonic(), False
    while not wait([download], _POLL_SECONDS).done:
        check_cancelled()
        if not warned and time.monotonic() - roll_call > _SECONDS_BETWEEN_ROLL_CALLS:
            roll_call, warned = time.monotonic(), not client.nthreads()
            if warned:
                warn("The Dask scheduler has no workers left. Start one to go on, or cancel.")


@contextmanager
def _failures_explained() -> Iterator[None]:
    """Lost workers, a lost scheduler and missing packages each raise errors of their own."""
    try:
        yield
    except (StandwiseError, Cancelled):
        raise
    except Exception as error:
        raise StandwiseError(
            f"The Dask cluster failed ({type(error).__name__}: {error!s:.300}). Check that the "
            "scheduler and its workers are running, have enough memory, and have the same "
            "Standwise and Dask as this computer."
        ) from error
