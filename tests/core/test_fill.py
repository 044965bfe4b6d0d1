"""Fill that a raster does not declare is nodata wherever it lies, and measurements stay."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasters import write_raster

from standwise import core as sw
from standwise.core.predictors.bands import height_band, read_bands
from standwise.core.predictors.graph import Graph
from standwise.core.raster.source import open_source

SHAPE = (120, 120)
PATCH = np.zeros(SHAPE, bool)
PATCH[50:62, 70:82] = True
NAMES = ["B2", "B3", "B4", "B8"]


def between(low, high, shape=SHAPE, seed=0):
    return np.random.default_rng(seed).uniform(low, high, shape)


def image(shape=SHAPE):
    spans = (200, 300), (400, 600), (250, 500), (2500, 4000)
    return np.uint16([between(*span, shape, seed) for seed, span in enumerate(spans)])


def read(raster, numbers=()):
    grid, bands = read_bands(raster, numbers)
    return Graph([band.node for band in bands], grid).stack(grid.window)


@pytest.mark.parametrize("declared", [None, 7])
@pytest.mark.parametrize(
    ("kind", "low", "high", "code"),
    [
        ("u2", 100, 3000, 65535),
        ("u2", 7000, 55000, 65535),
        ("u2", 10, 500, 9999),
        ("i2", 10, 500, 32766),
        ("i2", 100, 5000, 20000),
        ("i2", 100, 4000, -32768),
        ("i2", -2000, 9000, -3000),
        ("i4", 10, 500, 2**31 - 1),
        ("u1", 10, 200, 255),
        ("u1", 10, 100, 254),
        ("u1", 10, 60, 101),
        ("f4", 10, 400, -999),
        ("f4", 10, 400, -99),
        ("f4", 0.01, 0.5, 6.5535),
        ("f4", 0.01, 0.5, -0.9999),
        ("f4", -25, -5, -9999),
        ("f8", -0.2, 0.9, -9),
    ],
)
def test_a_code_inside_a_raster_is_nodata(tmp_path, log, kind, low, high, code, declared):
    stored = np.where(PATCH, code, between(low, high)).astype(kind)
    stored[0, :9] = declared or stored[0, :9]
    found = read(write_raster(tmp_path / "a.tif", stored, nodata=declared))[0]
    expected = np.where(PATCH | (stored == declared), np.nan, stored).astype("f4")
    np.testing.assert_array_equal(found, expected)
    assert "fill, taken as nodata" in log.text


@pytest.mark.parametrize("options", [(), ("TILED=YES",)])
def test_one_pixel_of_a_large_raster_is_found_whichever_bands_are_read(tmp_path, options):
    stored = image((1500, 1500))
    stored[:, 1234, 777], stored[3, 40, 1300] = 0, 65535
    path = write_raster(tmp_path / "a.tif", stored, NAMES, options=options)
    assert np.argwhere(np.isnan(read(path, [4])[0])).tolist() == [[40, 1300], [1234, 777]]


def test_several_flags_and_whole_blocks_of_them(tmp_path):
    stored = between(0, 45, (600, 300)).astype("u1")
    stored[:300], stored[400:420, :20], stored[500:520, :20] = 103, 101, 102
    found = read(write_raster(tmp_path / "a.tif", stored))[0]
    np.testing.assert_array_equal(np.isnan(found), stored > 100)


def test_each_image_of_a_stack_has_its_own_clouds(tmp_path):
    stack = np.concatenate([image() * ~PATCH, image() * ~PATCH.T, image()[:1]])
    names = [f"{season}_{name}" for season in ("may", "july") for name in NAMES] + ["rain"]
    found = read(write_raster(tmp_path / "a.tif", stack, names))
    np.testing.assert_array_equal(np.isnan(found), stack == 0)


def with_patch(values, patch):
    values = np.array(values)
    values[..., PATCH] = np.array(patch)[..., None]
    return values


@pytest.mark.parametrize(
    ("stored", "names"),
    [
        (with_patch(image(), [9000, 9100, 9200, 8000]), NAMES),  # snow
        (with_patch(image(), [300, 250, 100, 0]), NAMES),  # water
        (image() + np.uint16(7000), NAMES),  # desert
        (np.uint8(np.minimum(between(200, 300), 255)), ()),  # saturated
        (np.uint8(between(60, 104)), ["height"]),
        (with_patch(between(15, 30), 0), ["height"]),
        (with_patch(between(100, 300), 0), ()),
        (with_patch([between(15, 30), between(60, 100)], [0, 0]), ["zmean", "cover"]),
        (with_patch(np.int16(between(1100, 1300)), 999), ["elevation"]),  # a lake
        (with_patch(np.int16(between(1, 80)), 0), ["elevation"]),  # the sea
        (np.int16(between(-6, 30)), ["elevation"]),
        (np.uint8(255 * PATCH), ()),
        (np.uint8(100 + 100 * PATCH), ()),
        (np.full(SHAPE, 999.0), ()),
    ],
)
def test_measurements_stay(tmp_path, stored, names):
    found = read(write_raster(tmp_path / "a.tif", stored, names))
    np.testing.assert_array_equal(found, np.float32(stored).reshape(found.shape))


@given(st.sampled_from([255, 999, 9999, -99, -1000, 32760]), st.integers(30, 3000), st.booleans())
def test_values_that_run_up_to_a_code_are_measurements(tmp_path_factory, code, span, downwards):
    stored = np.int32(code + (-1 if downwards else 1) * between(0, span).round())
    path = write_raster(tmp_path_factory.mktemp("ramp") / "a.tif", stored)
    assert not np.isnan(read(path)).any()


def test_masks_and_maps(tmp_path):
    def as_amounts(stored):
        return read(open_source(write_raster(tmp_path / "a.tif", stored), zeros_are_data=True))[0]

    mask = with_patch(np.uint8(between(0, 2)), 255)
    np.testing.assert_array_equal(np.isnan(as_amounts(mask)), PATCH)
    biomass = with_patch(np.maximum(between(-50, 400), 0), -1)
    np.testing.assert_array_equal(np.isnan(as_amounts(biomass)), PATCH)


def test_zeros_far_below_the_terrain_are_a_void(tmp_path):
    grid, band = height_band(write_raster(tmp_path / "a.tif", with_patch(between(300, 900), 0)))
    np.testing.assert_array_equal(np.isnan(Graph([band], grid).stack(grid.window)[0]), PATCH)


def test_what_the_user_states_wins(tmp_path):
    stored = with_patch(image()[0], 65535)
    path = write_raster(tmp_path / "a.tif", stored)
    np.testing.assert_array_equal(
        np.isnan(read(sw.open_raster(path, [250]))[0]), PATCH | (stored == 250)
    )
    np.testing.assert_array_equal(read(sw.open_raster(path, find_fill=False))[0], stored)


def test_a_set_keeps_looking_for_fill_only_if_it_did(tmp_path):
    path = write_raster(tmp_path / "a.tif", with_patch(image()[0], 65535))
    sw.define_predictors(sw.Inputs(rasters=[path])).save(stored := tmp_path / "set.json")
    for missing in (PATCH.sum(), 0):
        loaded = sw.load_predictors(stored)
        assert np.isnan(loaded.graph().stack(loaded.grid.window)).sum() == missing
        stored.write_text(stored.read_text().replace(',\n    "fill": "codes"', ""))


def test_real_rasters_lose_nothing_but_their_known_fill(shared_data):
    changed = {}
    for path in sorted(shared_data.rglob("*.[tT][iI][fF]")):
        if "colorado" not in str(path) or path.name.startswith("LE70350321999"):
            plain = read(sw.open_raster(path, find_fill=False))
            for found in (read(path), read(open_source(path, zeros_are_data=True))):
                if (lost := np.isnan(found) & ~np.isnan(plain)).any():
                    changed.setdefault(path.parent.name, set()).update(plain[lost].tolist())
    assert changed == {"bighorn": {0}}  # its elevations are 0 outside the forest
