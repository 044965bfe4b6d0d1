import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from standwise.core.errors import Cancelled, InputError
from standwise.core.execution.runtime import (
    check_cancelled,
    current_run,
    report_progress,
    running,
    stage,
)
from standwise.core.execution.tasks import map_tasks


def until_stopped():
    for _ in range(2000):
        check_cancelled()
        time.sleep(0.005)
    raise AssertionError("the task was never stopped")


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 20])
def test_results_come_in_order(threads, count):
    delays = np.random.default_rng(0).uniform(0, 0.004, count).tolist()
    with running(threads=threads):
        assert list(map_tasks(lambda delay: time.sleep(delay) or delay, delays)) == delays


def test_tasks_run_together_but_never_far_ahead_of_their_reader():
    started, meeting = [], threading.Barrier(3, timeout=20)
    with running(threads=3):
        for done, _ in enumerate(
            map_tasks(lambda i: (started.append(i), meeting.wait()), range(30))
        ):
            time.sleep(0.002)
            assert len(started) <= done + 2 * 3 + 2
    assert sorted(started) == list(range(30))


def test_nested_tasks_share_the_threads():
    def outer(_):
        inner = set(map_tasks(lambda _: threading.get_ident(), range(4)))
        return current_run().threads, inner == {threading.get_ident()}

    with running(threads=4):
        assert set(map_tasks(outer, range(8))) == {(1, True)}
        assert set(map_tasks(outer, range(2))) == {(2, False)}


def test_cancel_stops_running_tasks_and_starts_no_more(log):
    started = []

    def task(item):
        started.append(item)
        log.stop = True
        until_stopped()

    with running(log, threads=2), pytest.raises(Cancelled):
        list(map_tasks(task, range(100)))
    assert len(started) <= 2


def test_an_error_stops_the_other_tasks():
    meeting, stopped = threading.Barrier(2, timeout=20), []

    def task(item):
        meeting.wait()
        if not item:
            raise InputError("No good.")
        with pytest.raises(Cancelled):
            until_stopped()
        stopped.append(item)

    with running(threads=2), pytest.raises(InputError, match="No good"):
        list(map_tasks(task, range(2)))
    assert stopped == [1]


def test_stages_divide_the_bar_and_tasks_leave_it_alone(log):
    with stage("First", 0, 0.2):
        list(map_tasks(report_progress, [0.9, 0.1]))
    with stage("Second", 0.2, 1), stage("Its end", 0.5, 1):
        list(map_tasks(lambda _: list(map_tasks(abs, range(3))), range(4)))
    assert log.fractions == pytest.approx([0, 0.1, 0.2, 0.2, 0.6, 0.7, 0.8, 0.9, 1])


def test_blas_has_one_thread_until_the_last_batch_ends():
    def blas(_=None):
        return {lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        if blas() != {2}:
            pytest.skip("this BLAS has no threads")
        with closing(map_tasks(blas, range(2))) as first:
            assert next(first) == {1}
            second = map_tasks(blas, range(2))
            assert next(second) == {1}
        assert blas() == {1}
        assert list(second) == [{1}]
        assert blas() == {2}


def test_blas_has_one_thread_whichever_thread_starts_the_run():
    """QGIS runs each algorithm on some thread of its pool, and those threads live on."""

    def blas(_=None):
        return {lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"}

    before = blas()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        for host in (one, other):
            assert host.submit(lambda: list(map_tasks(blas, range(2)))).result() == [{1}, {1}]
            assert blas() == before


@pytest.mark.parametrize(("megabytes", "threads"), [(1, 8), (70, 3), (5000, 2)])
def test_large_tasks_get_fewer_threads(megabytes, threads):
    together = threading.Barrier(threads, timeout=30)

    def work(_):
        together.wait()
        return threading.get_ident()

    with running(threads=8):
        assert len(set(map_tasks(work, range(24), task_bytes=megabytes * 2**20))) == threads
