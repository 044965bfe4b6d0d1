"""GDAL 3.10 crashed when a coordinate transformation passed from an ended thread to a new one."""

import threading

from commands import python

from standwise.core.execution.runtime import running
from standwise.core.execution.tasks import map_tasks


def test_batches_reuse_their_threads():
    with running(threads=2):
        used = {
            thread
            for _ in range(5)
            for thread in map_tasks(lambda _: threading.current_thread(), range(4))
        }
    assert all(thread.is_alive() for thread in used) and len(used) <= 2


def test_short_lived_threads_can_transform_points(tmp_path):
    script = """
from concurrent.futures import ThreadPoolExecutor
from standwise.core.raster.crs import epsg, transform_points
systems = epsg(32633), epsg(4326)
for _ in range(100):
    with ThreadPoolExecutor(3) as pool:
        moved = list(pool.map(lambda y: transform_points([5e5, y], *systems), [0, 1, 2]))
print(*moved[0][0].round(6))
"""
    assert python(script, tmp_path) == "15.0 0.0\n"
