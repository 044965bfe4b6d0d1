"""Sets and models on rasters that differ from their own: the right value, or a stop."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal, osr
from plot_tables import planted_table
from rasters import features, read_raster, write_raster
from scenes import cells

from models import trained
from standwise import core as sw
from standwise.core.predictors.bands import height_band
from standwise.core.predictors.predictor_set import gather

RANDOM = np.random.default_rng(0)
RED, NIR, HEIGHT = (
    RANDOM.normal(mean, spread, (60, 60)).astype("f4")
    for mean, spread in ((400, 60), (3300, 300), (18, 5))
)


def model_of(values, name, folder, offered=None):
    """The response is exactly twice the band."""
    offered = offered or gather([write_raster(folder / "training.tif", values, [name])])
    X = values.reshape(-1, 1)[:80].astype(float)
    table = replace(planted_table(80, 2), names=(name,), X=X, y=2 * X[:, 0])
    return trained(table, offered=offered).model


def mapped(model, values, folder, metres=10, mask=None, check_scale=True):
    path = write_raster(folder / "new.tif", values, model.names, transform=cells(metres))
    used = sw.match_predictors(model, [path], check_scale=check_scale)
    sw.predict_map(model, used, folder / "map.tif", mask=mask, check_scale=check_scale)
    return read_raster(folder / "map.tif")[model.response]


@pytest.mark.parametrize(
    ("values", "name", "factor", "offset"),
    [
        (RED, "B4", 1, 1000),
        (NIR, "B8", 1, 1000),
        (NIR, "B8", 1, -1000),
        (NIR / 1e4, "B8", 1, 0.1),
        (HEIGHT, "x", 1 / 0.3048, 0),
        (HEIGHT, "x", 0.3048, 0),
        (HEIGHT, "height", 2, 5),
    ],
)
def test_another_offset_or_unit_stops_the_run(tmp_path, values, name, factor, offset):
    model, other = model_of(values, name, tmp_path), values * factor + offset
    with pytest.raises(sw.InputError, match=f"{name} runs from.*CHECK_SCALE"):
        mapped(model, other, tmp_path)
    assert not (tmp_path / "map.tif").exists()
    np.testing.assert_allclose(mapped(model, other, tmp_path, check_scale=False), 2 * other, 1e-4)


@pytest.mark.parametrize(
    ("values", "name", "rest"),
    [(RED, "B4", 1400), (RED, "B4", 3500), (NIR, "B8", 100), (HEIGHT, "height", 0.5)],
    ids=["fields", "desert", "water", "open ground"],
)
def test_other_land_around_the_forest_is_mapped(tmp_path, values, name, rest):
    scene = values.copy()
    scene[12:] = rest * RANDOM.normal(1, 0.05, (48, 60))
    found = mapped(model_of(values, name, tmp_path), scene, tmp_path)
    np.testing.assert_allclose(found, 2 * scene, 1e-3)


def test_a_small_forest_inside_its_mask_is_mapped(tmp_path):
    scene = np.pad(RED[:4, :4], 28, constant_values=1400)
    mask = write_raster(tmp_path / "mask.tif", np.uint8(scene < 1400))
    found = mapped(model_of(RED, "B4", tmp_path), scene, tmp_path, mask=mask)
    assert np.nanmean(found) == pytest.approx(2 * RED[:4, :4].mean())


def test_finer_cells_are_averaged_and_coarser_ones_stop_the_run(tmp_path):
    model = model_of(NIR, "B8", tmp_path)
    means = NIR.reshape(15, 4, 15, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(mapped(model, NIR, tmp_path, 2.5), 2 * means, 1e-5)
    with pytest.raises(sw.InputError, match="cells of 10 m, and these are 30 m"):
        mapped(model, NIR, tmp_path, 30)
    assert mapped(model, NIR, tmp_path, 30, check_scale=False).shape == NIR.shape
    with pytest.raises(sw.InputError, match="which changes slope"):
        mapped(model_of(HEIGHT, "slope", tmp_path), HEIGHT, tmp_path, 2)


def test_textures_are_not_taken_to_a_coarser_raster(tmp_path):
    fine = write_raster(tmp_path / "a.tif", HEIGHT, ["x"])
    like = sw.define_predictors(sw.Inputs(rasters=[fine]), sw.Recipe(texture_of=["x"]))
    coarse = sw.Inputs(
        rasters=[write_raster(tmp_path / "b.tif", HEIGHT, ["x"], transform=cells(30))]
    )
    with pytest.raises(sw.InputError, match="too coarse"):
        sw.transfer_predictors(like, coarse)
    assert sw.transfer_predictors(like, replace(coarse, cell_size=10)).grid.width == 180


@pytest.mark.parametrize("is_older", [False, True])
def test_a_set_follows_its_bands_through_a_restack(tmp_path, is_older):
    path, stored = write_raster(tmp_path / "a.tif", [RED, NIR], ["x", "y"]), tmp_path / "set.json"
    sw.define_predictors(sw.Inputs(rasters=[path])).save(stored)
    if is_older:
        lines = stored.read_text().splitlines()
        stored.write_text("".join(line for line in lines if '"description"' not in line))

    def computed():
        loaded = sw.load_predictors(stored)
        return loaded.graph().stack(loaded.grid.window)

    write_raster(path, [HEIGHT, NIR, RED], ["z", "y", "x"])
    np.testing.assert_array_equal(computed(), [RED, NIR])
    write_raster(path, [RED, HEIGHT], ["x", "z"])
    with pytest.raises(sw.InputError, match=r"Band 2 of 'a\.tif' was y"):
        computed()


def test_each_scene_is_masked_by_its_own_quality_band(tmp_path, log):
    def scene(name, cloudy_rows):
        classes = np.where(np.indices(RED.shape)[0] < cloudy_rows, 9, 4 + 2 * (HEIGHT > 25))
        bands = [RED / 1e4, NIR / 1e4, classes][: 3 if cloudy_rows else 2]
        return sw.Inputs(write_raster(tmp_path / name, bands, ["B4", "B8", "SCL"]))

    def cloudy_rows(predictors):
        return (
            np.isnan(predictors.select(["NDVI"]).graph().stack(predictors.grid.window)).sum() / 60
        )

    scenes = {rows: scene(f"{rows}.tif", rows) for rows in (0, 10, 20)}
    for first in (0, 10):
        like = sw.define_predictors(scenes[first])
        assert cloudy_rows(like) == first
        assert [cloudy_rows(sw.transfer_predictors(like, s)) for s in scenes.values()] == [*scenes]
    assert "Still read" not in log.text


def test_a_mistyped_setting_is_refused(tmp_path):
    inputs = sw.Inputs(write_raster(tmp_path / "a.tif", NIR, ["VV"]))
    for call, meant in (
        (lambda: sw.Method("all", "forest", {"tres": 10}), "trees"),
        (lambda: sw.cross_methods(["all"], ["forest"], settings={"TREES": 10}), "trees"),
        (lambda: sw.define_predictors(inputs, sw.Recipe(textures={"window": [3]})), "windows"),
        (lambda: sw.define_predictors(inputs, sw.Recipe(radar={"look": 3})), "looks"),
    ):
        with pytest.raises(sw.InputError, match=f"Do you mean {meant}"):
            call()


STRIPES = np.tile(np.repeat([10, 40, 20], 20), (60, 1))


@pytest.mark.parametrize(("kind", "name"), [("u1", "a"), ("f4", "forest_type")])
def test_classes_among_the_rasters_are_not_averaged(tmp_path, kind, name):
    path = write_raster(tmp_path / "a.tif", STRIPES.astype(kind), [name])
    plots = features([(500_205, 4_999_700)])
    assert sw.sample_plots(plots, gather([path]), radius=30).table[name][0] == 40
    defined = sw.define_predictors(sw.Inputs(rasters=[path]))
    assert defined.names == [f"{name}_is_{code}" for code in (10, 20, 40)]


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (np.uint8(STRIPES), "height"),
        (np.float32(STRIPES), "a"),
        (np.uint8(STRIPES > 10), "type"),
        (np.uint8(HEIGHT), "a"),
        (np.uint8(np.indices((60, 60))[1] // 3), "a"),
    ],
)
def test_whole_measurements_are_no_classes(tmp_path, values, name):
    path = write_raster(tmp_path / "a.tif", values, [name])
    assert sw.define_predictors(sw.Inputs(rasters=[path])).names == [name]


@pytest.mark.parametrize(
    ("system", "unit", "name", "top", "metres"),
    [
        ("EPSG:32633", "", "dem_30_m", 500, 1),
        ("EPSG:32633", "ft", "dem", 500, 0.3048),
        ("EPSG:32633", "", "elevation_cm", 50_000, 0.01),
        ("EPSG:2264", "metre", "dem", 500, 1),
        ("EPSG:2264+6360", "", "dem", 500, 0.3048),
        ("EPSG:2264", "", "dem", 500, None),
        ("EPSG:32633", "ft", "elevation_m", 500, None),
        ("EPSG:32633", "", "dem", 12_000, None),
    ],
)
def test_the_unit_of_heights_needs_evidence(tmp_path, system, unit, name, top, metres):
    path = write_raster(tmp_path / "a.tif", top - HEIGHT, [name])
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.SetProjection(osr.GetUserInputAsWKT(system))
    if unit:
        dataset.GetRasterBand(1).SetUnitType(unit)
    del dataset
    if metres:
        assert height_band(path)[1].scale == pytest.approx(metres, rel=1e-5)
    else:
        with pytest.raises(sw.InputError, match="HEIGHT_UNIT"):
            height_band(path)
    assert height_band(path, "dm")[1].scale == 0.1
