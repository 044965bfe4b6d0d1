import json
import shutil
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from rasters import TEN_METRES, read_raster, write_raster
from scipy.ndimage import uniform_filter

from standwise.core.errors import Cancelled, InputError, OutputError
from standwise.core.predictors.bands import read_bands
from standwise.core.predictors.graph import Graph
from standwise.core.predictors.node import Node, Predictor
from standwise.core.predictors.own_grid import OnOwnGrid
from standwise.core.predictors.predictor_set import PredictorSet, gather, load_predictors
from standwise.core.raster import reading
from standwise.core.raster.grid import Window
from standwise.core.raster.reading import BandReader

RANDOM = np.random.default_rng(0)
SCENE = RANDOM.uniform(100, 200, (2, 300, 530)).astype(np.float32)
TILED = ["TILED=YES", "COMPRESS=DEFLATE"]


@dataclass(frozen=True)
class Blur(Node):
    source: Node
    radius: int

    @property
    def halo(self):
        return self.radius

    def compute(self, tile):
        inner = slice(self.radius, -self.radius)
        return blur(tile.read(self.source), self.radius)[inner, inner]


def blur(values, radius):
    return uniform_filter(np.nan_to_num(values).astype(float), 2 * radius + 1, mode="constant")


def whole(path, **options):
    grid, bands = read_bands(path, **options)
    return Graph([band.node for band in bands], grid).stack(grid.window)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "scene.tif"
    return write_raster(path, SCENE, ["red", "nir"], options=TILED)


@given(st.integers(-20, 290), st.integers(-20, 520), st.integers(1, 80), st.integers(1, 80))
def test_any_window_of_chained_halos_equals_the_whole(scene, row, column, height, width):
    grid, (red, _) = read_bands(scene)
    graph = Graph([Blur(Blur(red.node, 2), 3), Blur(red.node, 2), red.node], grid)
    expected = np.array([blur(blur(SCENE[0], 2), 3), blur(SCENE[0], 2), SCENE[0]])
    expected = np.pad(expected, [(0, 0), (100, 100), (100, 100)], constant_values=np.nan)
    window = Window(row, column, height, width)
    wanted = expected[(..., *window.within(grid.window.grown(100)))]
    np.testing.assert_allclose(graph.stack(window), wanted, rtol=1e-6)


@pytest.mark.parametrize("options", [TILED, ["COMPRESS=LZW"]], ids=["tiles", "strips"])
def test_each_block_is_decoded_once(tmp_path, monkeypatch, options):
    path = write_raster(tmp_path / "big.tif", np.ones((1100, 2300), np.uint8), options=options)
    decoded, decode = [], BandReader._decode
    monkeypatch.setattr(BandReader, "_decode", lambda r, w: decoded.append(w) or decode(r, w))
    grid, (band,) = read_bands(path)
    PredictorSet(grid, (Predictor("b", Blur(band.node, 9)),)).write(tmp_path / "out.tif")
    assert sum(window.size for window in decoded) == grid.window.size


def test_a_mosaic_does_not_fill_gdals_cache(tmp_path, scene, monkeypatch):
    monkeypatch.setattr(reading, "_BYTES_BETWEEN_REOPENINGS", 1)
    gdal.BuildVRT(str(tmp_path / "mosaic.vrt"), [scene]).FlushCache()
    grid, (red,) = read_bands(tmp_path / "mosaic.vrt", [1])
    graph, before = Graph([red.node], grid), gdal.GetCacheUsed()
    np.testing.assert_array_equal(graph.stack(grid.window)[0], SCENE[0])
    assert gdal.GetCacheUsed() <= before


@pytest.mark.parametrize("dtype", "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8".split())  # noqa: SIM905
def test_every_type_reads_with_its_nodata_scale_and_offset(tmp_path, dtype):
    path = write_raster(tmp_path / "a.tif", np.array([[1, 100, 7]], dtype), nodata=7)
    band = (dataset := gdal.Open(path, gdal.GA_Update)).GetRasterBand(1)
    band.SetScale(0.5)
    band.SetOffset(-1)
    del band, dataset
    np.testing.assert_array_equal(whole(path), [[[-0.5, 49, np.nan]]])


def test_infinity_and_mask_bands_are_nodata(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.array([[1, np.inf, np.nan, 4, -1e300]]))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.array([[255, 255, 255, 0, 255]]))
    del dataset
    np.testing.assert_array_equal(whole(path), [[[1, *[np.nan] * 4]]])


def test_a_border_of_zeros_is_nodata_but_open_ground_is_not(tmp_path, log):
    image, heights = SCENE.astype(np.uint16), SCENE[0] - 100
    image[:, :, :40] = heights[:, :40] = 0
    assert np.isnan(whole(write_raster(tmp_path / "a.tif", image))).sum() == 2 * 300 * 40
    assert "The value 0 in 'a.tif': fill" in log.text
    assert not np.isnan(whole(write_raster(tmp_path / "b.tif", heights))).any()


@pytest.mark.parametrize("method", ["nearest", "bilinear", "cubic"])
def test_alignment_equals_gdalwarp_and_ignores_the_tiling(tmp_path, scene, method):
    other = str(tmp_path / "other.tif")
    gdal.Warp(other, scene, dstSRS="EPSG:32632", xRes=23, yRes=23, dstNodata=-1)
    grid, _ = read_bands(scene)
    graph = Graph([read_bands(other, [1], method)[1][0].node], grid)
    untiled = graph.stack(grid.window)[0]
    for window in grid.window.split(97, 211):
        np.testing.assert_allclose(
            graph.stack(window)[0], untiled[window.within(grid.window)], 1e-6
        )
    reference = gdal.Translate("", scene, format="MEM")
    gdal.Warp(reference, other, resampleAlg=method.replace("est", ""), errorThreshold=0)
    inner = np.s_[10:-10, 10:-10]
    np.testing.assert_allclose(untiled[inner], reference.ReadAsArray()[0][inner], rtol=1e-5)


def test_a_coarser_grid_gets_means_and_own_grid_computes_first(scene):
    grid, (red, _) = read_bands(scene)
    coarse = grid.with_cell_size(50)
    found = Graph([red.node, OnOwnGrid(Blur(red.node, 1))], coarse).stack(coarse.window)
    expected = np.array([SCENE[0], blur(SCENE[0], 1)]).reshape(2, 60, 5, 106, 5).mean(axis=(2, 4))
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("suffix", [".tif", ".img", ".dat", ".pix"])
def test_written_rasters_keep_values_names_and_place(tmp_path, scene, suffix):
    path = tmp_path / f"лес 1{suffix}"
    gather([scene])[0].select(["NIR", "red"]).write(path)
    written = read_raster(path)
    assert list(written) == ["nir", "red"]
    np.testing.assert_array_equal(list(written.values()), SCENE[::-1])
    assert read_bands(path)[0].transform == pytest.approx(TEN_METRES)


def test_failed_and_cancelled_writes_leave_the_earlier_file(tmp_path, scene, log):
    target = tmp_path / "out.tif"
    target.write_text("earlier")
    with pytest.raises(OutputError, match="GeoTIFF"):
        gather([scene])[0].write(tmp_path / "out.png")
    log.progress = lambda fraction, status: setattr(log, "stop", fraction > 0)
    with pytest.raises(Cancelled):
        gather([scene])[0].write(target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_unnamed_and_repeated_bands_get_distinct_names(tmp_path):
    path = write_raster(tmp_path / "s2.tif", np.ones((3, 2, 2)), ["", "a", "A"])
    assert gather([path])[0].names == ["s2_1", "a_2", "A_3"]


def test_a_set_moves_with_its_folder_and_a_newer_one_is_refused(tmp_path, scene):
    (tmp_path / "old/data").mkdir(parents=True)
    gather([shutil.copy(scene, tmp_path / "old/data")])[0].save(tmp_path / "old/set.json")
    path = (tmp_path / "old").rename(tmp_path / "new") / "set.json"
    moved = load_predictors(path)
    np.testing.assert_array_equal(moved.graph().stack(moved.grid.window), SCENE)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match="newer"):
        load_predictors(path)
