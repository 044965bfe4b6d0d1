"""A real Dask scheduler with worker processes, on loopback, and tasks for it to run."""

import os
import signal
import time
from pathlib import Path

from distributed import LocalCluster

from standwise.core.errors import InputError
from standwise.core.execution.runtime import check_cancelled


def local_cluster(workers=2):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        memory_limit=0,
        silence_logs=50,
    )


def process_id(_):
    time.sleep(0.05)
    return os.getpid()


def leave_mark(folder, item):
    Path(folder, str(item)).touch()
    return item


def refuse(item):
    raise InputError(f"Tile {item} is no good.")


def break_down(_):
    raise ModuleNotFoundError("No module named 'osgeo'")


def work_until_stopped(folder, _):
    leave_mark(folder, "started")
    try:
        for _ in range(3000):
            check_cancelled()
            time.sleep(0.01)
    finally:
        leave_mark(folder, "stopped")


def die_once(folder, function, item):
    """The first worker to get here after some work is done kills its own process."""
    leave_mark(folder, f"task {time.monotonic_ns()}")
    if len(list(Path(folder).iterdir())) > 3:
        try:
            Path(folder, "killed").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        except FileExistsError:
            pass
    return function(item)


class SlowToArrive:
    """Stands for a large result on a slow network."""

    def __init__(self, seconds):
        self.seconds = seconds

    def __getstate__(self):
        time.sleep(self.seconds)
        return vars(self)
