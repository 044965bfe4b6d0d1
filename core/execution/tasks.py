"""The one way to work in parallel: tiles, folds and trees all go through `map_tasks`."""

from __future__ import annotations

import os
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

import threadpoolctl
from threadpoolctl import ThreadpoolController

from .runtime import check_cancelled, current_run, report_progress, within

Item = TypeVar("Item")
Result = TypeVar("Result")
# Starts a task, and returns a call that waits for its result.
Submit = Callable[[Any], Callable[[], Any]]

_TASKS_IN_FLIGHT_PER_WORKER = 2
_BYTES_OF_ALL_TASKS = 224 * 2**20
# Pools by size. Their threads are kept, because GDAL 3.10 hands the coordinate transformations of
# a thread that has ended to new threads, and crashes.
_idle_pools: defaultdict[int, list[ThreadPoolExecutor]] = defaultdict(list)


def map_tasks(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    portable: bool = False,
    task_bytes: int = 1,
) -> Generator[Result, None, None]:
    """Yield `function(item)` for each item, in order, and report the current stage's progress.

    Only a few results are held at once, so memory is bounded however many items there are.
    Inside a task, `map_tasks` works serially, so nesting never oversubscribes the cores.
    A `portable` function (a module-level one, a `partial` or a method of a plain value) goes to
    the run's Dask cluster, if it has one. Tasks that each need `task_bytes` of memory get no more
    threads than fit a budget, however many cores there are.
    """
    run = current_run()
    if run.abandoned and run.threads == 1:
        for item in items:
            check_cancelled()
            yield function(item)
        return
    progress = _Progress(len(items))
    if portable and run.dask_client:
        from .dask_backend import dask_workers

        workers = dask_workers(function, run.dask_client)
    else:
        threads = min(run.threads, max(_BYTES_OF_ALL_TASKS // task_bytes, 2))
        workers = _thread_workers(function, len(items), threads, progress)
    with workers as (submit, count):
        waiting = iter(items)
        pending = deque(map(submit, islice(waiting, _TASKS_IN_FLIGHT_PER_WORKER * count + 1)))
        for done in range(1, len(items) + 1):
            result = pending.popleft()()
            pending.extend(map(submit, islice(waiting, 1)))
            progress.reach(done)
            yield result


class _Progress:
    """Of a batch: the tasks that have been handed back, or if more, the parts that are done."""

    def __init__(self, tasks: int) -> None:
        self._run, self._tasks, self._lock = current_run(), tasks, threading.Lock()
        self._whole, self._parts = 0, 0.0

    def reach(self, whole: int) -> None:
        self._whole = whole
        self.advance(0)

    def advance(self, share: float) -> None:
        with self._lock, within(self._run):
            self._parts += share
            report_progress(min(max(self._whole, self._parts) / self._tasks, 1))


@contextmanager
def _thread_workers(
    function: Callable[[Any], Any], tasks: int, threads: int, progress: _Progress
) -> Iterator[tuple[Submit, int]]:
    run = current_run()
    count = max(1, min(threads, tasks))
    given_up = threading.Event()
    # Threads that the batch cannot use are lent to its tasks.
    task_run = replace(
        run,
        threads=threads // count,
        dask_client=None,
        abandoned=given_up.is_set,
        advance=progress.advance,
    )

    def work(item: Any) -> Any:
        with within(task_run):
            check_cancelled()
            return function(item)

    with single_threaded_blas, _borrowed_pool(count) as submit:
        try:
            yield (lambda item: submit(work, item).result), count
        finally:
            given_up.set()


@contextmanager
def _borrowed_pool(count: int) -> Iterator[Callable[..., Future[Any]]]:
    """Leaving it waits for the tasks that were submitted."""
    try:
        pool = _idle_pools[count].pop()
    except IndexError:
        pool = ThreadPoolExecutor(count, "standwise")
    unfinished: set[Future[Any]] = set()

    def submit(*task: Any) -> Future[Any]:
        unfinished.add(future := pool.submit(*task))
        future.add_done_callback(unfinished.discard)
        return future

    try:
        yield submit
    finally:
        wait(unfinished.copy())
        _idle_pools[count].append(pool)


@lru_cache(maxsize=1)
def _loaded_libraries(modules: int) -> ThreadpoolController:
    """The search takes longer than many a batch, and only an import can change what it finds."""
    return ThreadpoolController()


def _free_openblas() -> None:
    """From 3.8, threadpoolctl heeds only the thread that first set a limit. QGIS's take turns."""
    controller = getattr(threadpoolctl, "OpenBLASController", None)
    if controller and hasattr(controller, "clear_controlling_thread"):
        controller.clear_controlling_thread(force=True)


class _SingleThreadedBlas:
    """Holds BLAS at one thread. That setting is the whole process's, so its users are counted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                _free_openblas()
                self._limits = _loaded_libraries(len(sys.modules)).limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                _free_openblas()
                self._limits.restore_original_limits()
                _free_openblas()


single_threaded_blas = _SingleThreadedBlas()
if hasattr(os, "register_at_fork"):  # a forked process has none of the pools' threads
    os.register_at_fork(after_in_child=_idle_pools.clear)
