"""Against a real scheduler and two worker processes."""

import os
import socket
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from rasters import read_raster, write_raster

from standwise.algorithms.framework.feedback import ProcessingFeedback
from standwise.core.errors import Cancelled, InputError, StandwiseError
from standwise.core.execution.runtime import current_run, running
from standwise.core.execution.tasks import map_tasks
from standwise.core.predictors.predictor_set import gather
from standwise.core.raster.shapes import read_features

dask_clusters = pytest.importorskip("dask_clusters", reason="needs the package distributed")


@pytest.fixture(scope="module")
def cluster():
    with dask_clusters.local_cluster() as cluster:
        yield cluster


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


@pytest.fixture
def on_cluster(log, address):
    with running(log, scheduler=address):
        yield lambda function, items: map_tasks(function, items, portable=True)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_both_workers_get_the_portable_tasks_and_no_others(on_cluster):
    assert len(set(on_cluster(dask_clusters.process_id, range(12))) - {os.getpid()}) == 2
    assert set(map_tasks(dask_clusters.process_id, range(2))) == {os.getpid()}


def test_few_tasks_are_in_flight_and_none_is_left_behind(on_cluster, cluster, tmp_path):
    for done, item in enumerate(on_cluster(partial(dask_clusters.leave_mark, tmp_path), range(30))):
        assert item == done
        if done == 10:
            assert eventually(lambda: len(list(tmp_path.iterdir())) == 16)
            # The function, five tasks in flight, and one that is being let go.
            assert eventually(lambda: len(cluster.scheduler.tasks) <= 7)
        assert len(list(tmp_path.iterdir())) <= done + 6
    assert eventually(lambda: not cluster.scheduler.tasks)


def test_a_run_connects_once_and_hangs_up(address):
    with running(scheduler=f" {address} "):
        client = current_run().dask_client
        for _ in range(2):
            assert list(map_tasks(abs, [-1], portable=True)) == [1]
            assert client.status == "running"
    assert client.status == "closed"


def test_a_result_that_is_slow_to_download_arrives(on_cluster):
    assert next(on_cluster(dask_clusters.SlowToArrive, [0.5])).seconds == 0.5


def test_errors_on_a_worker_reach_the_user(on_cluster):
    with pytest.raises(InputError, match=r"^Tile 0 is no good\.$"):
        list(on_cluster(dask_clusters.refuse, range(9)))
    with pytest.raises(StandwiseError, match=r"cluster failed .*No module named 'osgeo'"):
        list(on_cluster(dask_clusters.break_down, range(9)))


def test_cancel_stops_the_task_on_the_worker(on_cluster, log, tmp_path):
    log.cancelled = (tmp_path / "started").exists
    with pytest.raises(Cancelled):
        list(on_cluster(partial(dask_clusters.work_until_stopped, tmp_path), range(9)))
    assert eventually((tmp_path / "stopped").exists)


def refused(address, cause):
    with pytest.raises(InputError, match=cause), running(scheduler=address):
        pass


def test_a_missing_scheduler_or_one_without_workers_is_explained(monkeypatch):
    with dask_clusters.local_cluster(workers=0) as idle:
        refused(idle.scheduler_address, "has no workers")
    monkeypatch.setattr("standwise.core.execution.dask_backend._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        refused(f"127.0.0.1:{deaf.getsockname()[1]}", "No Dask scheduler answers")


@pytest.mark.parametrize("mistyped", ["127.0.0.1:port", "tpc://127.0.0.1"])
def test_a_mistyped_address_is_explained_and_leaves_no_thread(mistyped):
    before = set(threading.enumerate())
    refused(mistyped, "No Dask scheduler answers")
    assert "IO loop" not in {thread.name for thread in set(threading.enumerate()) - before}


def test_every_step_gives_the_same_files_as_on_threads(run, cluster, tmp_path, monkeypatch):
    bar = []
    monkeypatch.setattr(ProcessingFeedback, "progress", lambda _, done, status: bar.append(done))
    example = run("exampledata", SIZE=270, PLOT_COUNT=50, OUTPUT=str(tmp_path / "example"))
    scene = {"IMAGE": example["IMAGE"], "DEM": example["DEM"], "COMPONENTS": 1}
    scene |= {"INDICES": "NDVI", "TEXTURE_OF": "PC1", "WINDOWS": "5", "MEASURES": "entropy"}
    given = {"PREDICTOR_SET": run("definepredictors", **scene, OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]}

    def chain(folder, **where):
        def step(algorithm, outputs, **inputs):
            before = cluster.scheduler.n_tasks
            paths = {name: str(folder / file) for name, file in outputs.items()}
            bar.clear()
            results = run(algorithm, **inputs, **paths, **where)
            assert np.diff(bar).min() > -1e-9, f"the progress of {algorithm} went backwards"
            assert (cluster.scheduler.n_tasks > before) == ("SCHEDULER" in where), algorithm
            return results

        step("principalcomponents", {"OUTPUT": "pcs.tif"}, INPUT=example["IMAGE"], COMPONENTS=2)
        step("writepredictors", {"OUTPUT": "all.tif"}, **given)
        table = step(
            "sampleplots", {"OUTPUT": "t.gpkg"}, PLOTS=example["PLOTS"], RADIUS=14, **given
        )
        method = {"TABLE": table["OUTPUT"], "RESPONSE": "agb_mg_ha", "FOLDS": 3, "REPEATS": 1}
        method |= {"SELECTOR": "all", "LEARNER": "forest", "TREES": 20}
        trained = step("trainmodel", {"MODEL": "m.swm", "PREDICTIONS": "p.gpkg"}, **method)
        rasters = {"OUTPUT": "map.tif", "INTERVAL": "bounds.tif", "APPLICABILITY": "inside.tif"}
        mapped = step("applymodel", rasters, MODEL=trained["MODEL"], MASK=example["MASK"], **given)
        zones = {"MAP": mapped["OUTPUT"], "ZONES": example["ZONES"], "ZONE_FIELD": "name"}
        step("estimatearea", {"OUTPUT": "estimates.csv"}, PLOTS=trained["PREDICTIONS"], **zones)
        readers = {".tif": read_raster, ".gpkg": lambda f: read_features(f).table.to_dict("list")}
        return {f.name: readers.get(f.suffix, Path.read_bytes)(f) for f in folder.iterdir()}

    threaded = chain(tmp_path / "threads", THREADS=2)
    assert len(threaded) >= 9
    np.testing.assert_equal(chain(tmp_path / "dask", SCHEDULER=cluster.scheduler_address), threaded)


def test_a_raster_that_workers_cannot_read_is_named(run, address, tmp_path):
    raster = write_raster(tmp_path / "gone.tif", np.ones((9, 9)))
    gather([raster])[0].save(tmp_path / "set.json")
    Path(raster).write_bytes(Path(raster).read_bytes()[:-300])
    paths = {"PREDICTOR_SET": str(tmp_path / "set.json"), "OUTPUT": str(tmp_path / "out.tif")}
    with pytest.raises(QgsProcessingException, match=r"^Cannot read the raster .*gone\.tif"):
        run("writepredictors", **paths, SCHEDULER=address)
    assert not (tmp_path / "out.tif").exists()


def test_a_killed_worker_changes_nothing(on_cluster, tmp_path_factory, tmp_path):
    scene = np.random.default_rng(0).random((40, 40), np.float32)
    graph = gather([write_raster(tmp_path_factory.mktemp("in") / "in.tif", scene)])[0].graph()
    task = partial(dask_clusters.die_once, tmp_path, graph.stack)
    strips = list(on_cluster(task, graph.grid.window.split(2, 40)))
    assert (tmp_path / "killed").exists()
    np.testing.assert_array_equal(np.hstack(strips)[0], scene)
