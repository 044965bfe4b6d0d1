import json
import os
import shutil
import socket
import zipfile

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from osgeo import gdal
from predictor_sets import CANOPY, CLASSES, DEM, NIR, RED, every_kind, project
from rasters import write_raster
from scipy.ndimage import gaussian_filter

from standwise.core.errors import InputError
from standwise.core.predictors.node import Node
from standwise.core.predictors.predictor_set import gather, load_predictors


@pytest.fixture
def stored(tmp_path):
    return project(tmp_path)[0]


def computed(predictors):
    return dict(
        zip(predictors.names, predictors.graph().stack(predictors.grid.window), strict=True)
    )


def changed(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    return path


def pointed_at(path, location):
    return changed(path, lambda d: d["nodes"][0]["source"].update(location=location))


def windows(values):
    return sliding_window_view(np.pad(values, 1), (3, 3))


def expected_values():
    cells = CANOPY.reshape(8, 2, 8, 2)
    zenith, azimuth = np.radians([40, 150])
    sun = np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), np.cos(zenith)
    mean, variance = windows(RED).mean((2, 3)), windows(RED).var((2, 3), ddof=1)
    coupling = CLASSES * (1 + 1j)
    matrices = np.array([[NIR, coupling], [coupling.conj(), RED]]).transpose(2, 3, 0, 1)
    return {
        "band": np.where(RED <= 11, np.nan, 2 * RED + 1),
        "own_grid": cells.mean((1, 3)),
        "reflectance": NIR / 100 - 0.1,
        "formula": (NIR - RED) / (NIR + RED),
        "indicator": CLASSES == 4,
        "cloud_masked": np.where(CLASSES == 3, np.nan, RED),
        "illumination": np.full((8, 8), np.dot(sun, [-0.3, 0.4, 1]) / 1.25**0.5),
        "smoothed": windows(NIR).mean((2, 3)),
        "context": gaussian_filter(NIR, 0.8, mode="constant", radius=2)
        / gaussian_filter(1 + 0 * NIR, 0.8, mode="constant", radius=2),
        "terrain": np.full((8, 8), np.degrees(np.arctan(0.5))),
        "canopy": cells.max((1, 3)),
        "grey_levels": np.digitize(RED, [12.5, 18.5]),
        "texture": (np.diff(windows((RED - 10) // 3)) ** 2).mean((2, 3)),
        "component": 0.6 * (RED - 15) - 0.8 * (NIR - 35),
        "power": 10 ** (RED / 10 - 1),
        "complex_product": ((RED + 1j * NIR) * (CLASSES - 1j * DEM)).imag,
        "despeckled": mean + np.maximum(1 - mean**2 / (50 * variance), 0) * (RED - mean),
        "radar_feature": 4 * RED / (NIR + RED),
        "decomposition": np.diff(np.linalg.eigvalsh(matrices))[..., 0] / (NIR + RED),
    }


def test_the_stored_sets_hold_every_kind_and_compute_what_they_always_did(tmp_path):
    expected, kinds = expected_values(), set()
    for path in project(tmp_path):
        predictors = load_predictors(path)
        kinds |= {predictor.node.kind() for predictor in predictors.predictors}
        for name, values in computed(predictors).items():
            inner = np.s_[1:-1, 1:-1]
            np.testing.assert_allclose(values[inner], expected[name][inner], 1e-5, 1e-6, True, name)
    assert kinds == set(Node.KINDS)


def test_a_set_is_read_as_it_was_saved(stored, tmp_path):
    predictors = every_kind(tmp_path)
    predictors.save(stored)
    assert load_predictors(stored) == predictors


def test_a_field_that_is_younger_than_the_file_takes_its_default(stored):
    before = load_predictors(stored)
    assert load_predictors(changed(stored, lambda d: d["nodes"][0].pop("imaginary"))) == before


def test_a_scale_that_overflows_gives_nodata(stored):
    changed(stored, lambda d: d["nodes"][0].update(scale=3e38))
    assert np.isnan(computed(load_predictors(stored))["band"]).all()


def test_a_set_loads_without_its_rasters_and_names_the_one_that_it_misses(stored, tmp_path):
    (tmp_path / "data/canopy.tif").unlink()
    predictors = load_predictors(stored)
    assert computed(predictors.select(["indicator"]))["indicator"].any()
    with pytest.raises(InputError, match=r"canopy\.tif"):
        computed(predictors)


@pytest.mark.parametrize(
    ("file", "form"),
    [
        ("лес 1.tif", "{}"),
        ("a.vrt", "{}"),
        ("a.tif", "GTIFF_DIR:1:{}"),
        ("a.nc", 'NETCDF:"{}":Band1'),
        ("a.gpkg", "GPKG:{}:a"),
        ("a.zip", "/vsizip/{}/image.tif"),
        ("a.zip", "/vsizip/{}/a.vrt"),
    ],
)
def test_a_moved_project_finds_its_rasters(file, form, tmp_path):
    old = tmp_path / "old"
    project(old)
    image, path = old / "data/image.tif", old / "data" / file
    if path.suffix == ".zip":
        gdal.Translate(str(old / "data/a.vrt"), str(image), bandList=[1])
        with zipfile.ZipFile(path, "w") as archive:
            for name in ("image.tif", "a.vrt"):
                archive.write(old / "data" / name, name)
    elif path.suffix == ".nc" and not gdal.GetDriverByName("netCDF"):
        pytest.skip("this GDAL has no NetCDF")
    else:
        gdal.Translate(str(path), str(image), bandList=[1])
    gather([form.format(path)])[0].save(old / "sets/set.json")
    shutil.copytree(old, tmp_path / "new")
    shutil.rmtree(old)
    values = computed(load_predictors(tmp_path / "new/sets/set.json"))
    np.testing.assert_array_equal(next(iter(values.values())), RED)


@pytest.fixture
def url():
    """Of a socket on this computer, which nobody may call."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def vrt(source, relative=0):
    return (
        '<VRTDataset rasterXSize="8" rasterYSize="8"><VRTRasterBand><SimpleSource>'
        f'<SourceFilename relativeToVRT="{relative}">{source}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "/vsicurl/{}",
        "../" * 30 + "vsicurl/{}",
        "/vsizip//vsicurl/{}",
        "/vsizip/vsicurl/{}",
        "/vsizip/{{/vsicurl/{}}}/a.tif",
        'NETCDF:"{}":agb',
        "GTIFF_DIR:1:/vsicurl/{}",
        "vrt://{}",
        "WMS:{}",
        vrt("{}"),
    ],
)
def test_a_location_that_is_not_a_local_file_is_refused(form, url, stored):
    with pytest.raises(InputError, match="not a local raster file"):
        load_predictors(pointed_at(stored, form.format(url)))


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("other.tif", vrt("/vsicurl/{}")),
        ("other.tif", vrt("{}", relative=1).replace("SourceFilename", "sourcefilename")),
        ("other.tif", vrt("inner.vrt", relative=1)),
        (
            "other.tif",
            '<GDAL_WMS><Service name="TMS"><ServerUrl>{}</ServerUrl></Service></GDAL_WMS>',
        ),
        ("other.tif.msk", vrt("/vsicurl/{}")),
    ],
)
def test_a_local_file_that_stands_for_a_remote_one_is_refused(file, content, url, stored, tmp_path):
    shutil.copy(tmp_path / "data/image.tif", tmp_path / "other.tif")
    (tmp_path / "inner.vrt").write_text(vrt(f"/vsicurl/{url}"))
    (tmp_path / file).write_text(content.format(url))
    with pytest.raises(InputError, match="not a local raster file"):
        load_predictors(pointed_at(stored, "other.tif"))


def test_saving_a_set_that_would_be_refused_gives_a_warning(log, tmp_path):
    in_memory = write_raster("/vsimem/image.tif", RED)
    gather([in_memory])[0].save(tmp_path / "set.json")
    gdal.Unlink(in_memory)
    assert "will not open again" in log.text


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused(stored, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a local raster file"):
        load_predictors(pointed_at(stored, "pipe"))


def chain(length, link):
    """Makes the first predictor the end of a chain of nodes."""

    def change(document):
        nodes = document["nodes"]
        for _ in range(length):
            nodes.append(link(len(nodes) - 1))
        document["set"]["predictors"][0]["node"] = len(nodes) - 1

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(version=2), "newer Standwise"),
        (lambda d: d.update(version=True), "no format version"),
        (lambda d: d["nodes"][0].update(kind="os.system"), "unknown part"),
        (lambda d: d["nodes"][0].update(colour="red"), "must have the fields"),
        (lambda d: d["nodes"][2].update(inner=2), "reference is broken"),
        (lambda d: d["set"]["predictors"][0].update(name="\ud800"), "garbled"),
        (lambda d: d["set"]["grid"].update(height=10**6, width=10**6), "as many cells"),
        (chain(9, lambda last: {"kind": "smoothed", "inner": last, "window": 99}), "reach past"),
        (chain(40, lambda last: {"kind": "own_grid", "inner": last}), "nested too deeply"),
        (chain(20, lambda n: {"kind": "formula", "text": "a+b", "operands": [n, n]}), "too large"),
    ],
)
def test_an_inconsistent_or_greedy_set_is_refused(change, cause, stored):
    with pytest.raises(InputError, match=cause):
        load_predictors(changed(stored, change))
