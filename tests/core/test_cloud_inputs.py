"""Point clouds as they come: each gives the clean cloud's heights, or a stop."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from clouds import BOTTOM, LEFT, forest, on_slope, write_cloud
from rasters import features, read_raster, write_raster

from standwise.core.errors import InputError
from standwise.core.execution.runtime import running
from standwise.core.plots.cloud_metrics import cloud_metrics
from standwise.core.plots.height_table import HeightPlots
from standwise.core.predictors.lidar.height_metrics import HeightMetrics
from standwise.core.predictors.lidar.survey import open_survey
from standwise.core.raster.crs import epsg, same_crs, transform_points

RETURNS = forest(60, 2)
X, TOP = RETURNS[:, 0] - LEFT, RETURNS[:, 2].max()
UTM, US_FOOT = epsg(32633), 1200 / 3937


def changed(z=RETURNS[:, 2], classes=RETURNS[:, 3]):
    return np.column_stack([RETURNS[:, :2], z, classes + 0 * X, RETURNS[:, 4]])


IN_FEET = changed(on_slope(RETURNS)[:, 2] / US_FOOT)
UNCLASSIFIED = changed(classes=1)


@pytest.fixture
def measure(tmp_path):
    def measure(returns, header=None, survey=None, **settings):
        if isinstance(returns, np.ndarray):
            returns = write_cloud(tmp_path / "cloud.las", returns, **header or {})
        out = tmp_path / "metrics.tif"
        cloud_metrics(open_survey(returns, **survey or {}), HeightMetrics(), out, **settings)
        return read_raster(out)

    return measure


@pytest.fixture
def level_model(tmp_path):
    def write(z, **place):
        transform = (LEFT - 10, 10, 0, BOTTOM + 70, 0, -10)
        return write_raster(tmp_path / "dem.tif", np.full((8, 8), z), transform=transform, **place)

    return write


def vertical(unit):
    return f'VERT_CS["height",VERT_DATUM["d",2005],UNIT[{unit}]]'


@pytest.mark.parametrize(
    ("header", "survey"),
    [
        ({"keys": {1024: 1, 3072: 26917, 4096: 6360}}, {}),
        ({"keys": {1024: 1, 3072: 26917, 4096: 5703, 4099: 9003}}, {}),
        ({"keys": {3072: 26917, 4096: 5103, 4099: 9002}}, {}),
        ({"keys": {1024: 1, 3072: 26917, 3076: 9003}}, {}),
        ({"crs": f'COMPD_CS["a",{UTM},' + vertical('"US survey foot",1.0') + "]"}, {}),
        ({"crs": f"{UTM[:-1]}," + vertical('"foot",0.3048') + "]"}, {}),
        ({"crs": f'{UTM},VERTCS["h",VDATUM["d"],UNIT["Foot_US",0.3048006]]'}, {}),
        ({"crs": 'COMPD_CS["a",PROJCS["?"],' + vertical('"foot",0.3048') + "]"}, {"crs": UTM}),
        ({"crs": None}, {"crs": epsg(2227)}),
        ({"crs": None}, {"plots_crs": epsg(2227)}),
        ({"crs": 4326}, {"crs": f'COMPD_CS["a",{UTM},{epsg(6360)}]'}),
        ({"keys": {3072: 26917, 4099: 9001}}, {"height_unit": "ft"}),
    ],
)
def test_heights_in_feet_are_found(measure, header, survey):
    assert np.nanmax(measure(IN_FEET, header, survey)["zmax"]) == pytest.approx(TOP, abs=0.03)


@pytest.mark.parametrize(
    "header",
    [
        {"crs": f'COMPD_CS["site",{UTM}]'},
        {"crs": f'COMPD_CS["site",{UTM},VERT_CS["unknown"]]'},
        {"keys": {1024: 1, 3072: 32633, 4096: 32767}},
        {"keys": {1024: 1, 2048: 4326, 3072: 32767, 3074: 16033, 3076: 9001}},
    ],
)
def test_the_readable_part_of_a_system_is_used(tmp_path, header):
    survey = open_survey(write_cloud(tmp_path / "a.las", RETURNS, **header))
    place = transform_points(RETURNS[:1, :2], survey.crs, epsg(4326))
    np.testing.assert_allclose(place, transform_points(RETURNS[:1, :2], UTM, epsg(4326)))
    assert survey.metres_up == (1,)


@pytest.mark.parametrize(
    ("returns", "header", "message"),
    [
        (RETURNS, {"crs": 2227}, "feet or metres.*HEIGHT_UNIT"),
        (IN_FEET, {"keys": {3072: 26917, 4096: 6360, 4099: 9001}}, "disagree.*HEIGHT_UNIT"),
        (IN_FEET, {"crs": None}, "look like feet"),
        (IN_FEET, {"keys": {4099: 9002}}, "State it in CRS"),
        (changed(RETURNS[:, 2] * 7), {}, "HEIGHT_UNIT"),
        (RETURNS, {"crs": 'PROJCS["?"]'}, "cannot be read"),
        (RETURNS, {"keys": {1024: 1, 3072: 1234}}, "cannot be read"),
        (changed(RETURNS[:, 2] + 0.1 * X, 1), {}, "not at zero"),
        (changed(RETURNS[:, 2] - 5, 1), {}, "not at zero"),
    ],
)
def test_a_doubt_stops_the_run(measure, tmp_path, returns, header, message):
    with pytest.raises(InputError, match=message):
        measure(returns, header)
    assert not (tmp_path / "metrics.tif").exists()


@pytest.mark.parametrize(
    ("returns", "header", "top"),
    [
        (changed(RETURNS[:, 2] * 115 / TOP), {}, 115),
        (changed(0 * X), {}, 0),
        (UNCLASSIFIED, {}, TOP),
        (RETURNS, {"crs": None}, TOP),
        (RETURNS, {"keys": {3072: 2227, 4099: 9001}}, TOP),
        (np.vstack([RETURNS, [LEFT + 9, BOTTOM + 9, 180, 1, 1]]), {}, TOP),
        (changed(RETURNS[:, 2] + np.maximum(X - 56, 0)), {}, TOP),
    ],
    ids=["redwoods", "desert", "unclassified", "local", "metres over feet", "bird", "shore"],
)
def test_unusual_clouds_go_on(measure, returns, header, top):
    assert np.nanmax(measure(returns, header)["zmax"]) == pytest.approx(top, abs=0.05)


@pytest.mark.parametrize("classes", [RETURNS[:, 3], 1])
@pytest.mark.parametrize("error", [-47, -4, 4, 47])
def test_a_model_on_another_datum_is_refused(measure, level_model, classes, error):
    raised = changed(RETURNS[:, 2] + 300, classes)
    assert np.nanmax(measure(raised, dem=level_model(300.0))["zmax"]) == pytest.approx(TOP)
    with pytest.raises(InputError, match=r"not at zero.*datum"):
        measure(raised, dem=level_model(300.0 + error))


def test_a_closed_canopy_from_photographs_needs_the_users_word(measure, level_model):
    surface, dem = changed(315 + X / 10, 1), level_model(300.0)
    with pytest.raises(InputError, match="set GROUND to dem"):
        measure(surface, dem=dem)
    assert np.nanmax(measure(surface, dem=dem, ground="dem")["zmax"]) == pytest.approx(21, abs=0.02)


def test_a_model_in_feet(measure, level_model):
    returns = changed(RETURNS[:, 2] / US_FOOT + 1000)
    cells = measure(returns, {"crs": 2227}, dem=level_model(1000.0, crs=2227))
    assert np.nanmax(cells["zmax"]) == pytest.approx(TOP, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_overlapping_tiles_give_the_whole_cloud(measure, tmp_path, seed):
    rng = np.random.default_rng(seed)
    # A file's own twins are two returns.
    returns = on_slope(np.vstack([RETURNS, RETURNS[:50]]))
    whole = measure(returns)
    (folder := tmp_path / "tiles").mkdir()
    for tile, (east, north) in enumerate([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        inward = (returns[:, :2] - (LEFT + 30, BOTTOM + 30)) * (east, north)
        write_cloud(folder / f"{tile}.las", returns[(inward >= -rng.uniform(0, 35, 2)).all(axis=1)])
    tiled = measure(folder)
    np.testing.assert_array_equal(tiled["n"], whole["n"])
    np.testing.assert_allclose(tiled["zmean"], whole["zmean"], atol=1e-3)


def test_tiles_keep_their_own_unit(measure, tmp_path):
    (folder := tmp_path / "tiles").mkdir()
    write_cloud(folder / "a.las", on_slope(RETURNS)[X < 30], keys={3072: 26917, 4099: 9001})
    write_cloud(folder / "b.las", IN_FEET[X >= 30], keys={3072: 26917, 4099: 9003})
    np.testing.assert_allclose(measure(folder)["zmean"], measure(RETURNS)["zmean"], atol=0.02)


def test_ground_that_is_left_out_is_still_the_ground(measure):
    cells = measure(on_slope(RETURNS), survey={"exclude_classes": [2]}, cell_size=1000)
    assert np.nanmax(cells["zmean"]) == pytest.approx(
        RETURNS[RETURNS[:, 3] == 1, 2].mean(), abs=0.01
    )
    with pytest.raises(InputError, match="not a class"):
        measure(RETURNS, survey={"exclude_classes": ["roof"]})


def test_a_header_with_too_small_an_extent_loses_no_return(measure, tmp_path):
    path = Path(write_cloud(tmp_path / "stale.las", RETURNS))
    content = bytearray(path.read_bytes())
    struct.pack_into("<d", content, 179, LEFT + 30)  # the largest x
    path.write_bytes(content)
    np.testing.assert_array_equal(measure(path)["n"], measure(RETURNS)["n"])


def test_a_sliver_does_not_describe_a_plot(tmp_path):
    plots = HeightPlots(features([(LEFT + 30, BOTTOM + 30), (LEFT - 8, BOTTOM + 30)]), 10)
    survey = open_survey(write_cloud(tmp_path / "a.las", RETURNS))
    table = cloud_metrics(survey, HeightMetrics(), plots=plots).table
    assert table.n[1] > 0
    assert table.zmax.isna().tolist() == [False, True]


def test_a_virtual_point_cloud_gives_the_files_that_it_lists(measure, tmp_path):
    for name, part in (("a", X < 30), ("b", X >= 30), ("other", X < 9)):
        write_cloud(tmp_path / f"{name}.laz", changed(RETURNS[:, 2] + (name == "other"))[part])
    items = [{"assets": {"data": {"href": f"./{name}.laz"}}} for name in "ab"]
    (index := tmp_path / "survey.vpc").write_text(json.dumps({"features": items}))
    assert measure(index)["n"].sum() == len(RETURNS)
    index.write_text("[]")
    with pytest.raises(InputError, match="as a virtual point cloud"):
        measure(index)


def test_real_headers(measure, shared_data):
    folder = shared_data / "products" / "las-pdal"
    autzen, mvk = (open_survey(folder / f"{name}.las") for name in ("autzen-thin-srs", "mvk-thin"))
    # The stadium in Eugene, Oregon; and ESRI's Mississippi West in feet, which is EPSG:2255.
    centre = transform_points(autzen.boxes.reshape(2, 2).mean(axis=0), autzen.crs, epsg(4326))
    np.testing.assert_allclose(centre, [[-123.069, 44.056]], atol=0.003)
    corner = mvk.boxes[:, :2]
    np.testing.assert_allclose(transform_points(corner, mvk.crs, epsg(2255)), corner, atol=0.01)
    assert not same_crs(mvk.crs, epsg(26995))
    assert mvk.metres_up == pytest.approx([US_FOOT])
    assert np.nanmax(measure(folder / "interesting.las")["zmax"]) == pytest.approx(45, abs=0.1)
    with pytest.raises(InputError, match=r"autzen_trim\.laz', which is not a file"):
        open_survey(folder / "wrench.vpc")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_decoders_panic_is_a_message(measure, shared_data, threads):
    file = shared_data / "products" / "las-pdal" / "simple-laszip-compressor-version-1.2r0.laz"
    with running(threads=threads), pytest.raises(InputError, match="Cannot read the point cloud"):
        measure(file)
