"""Products as they are downloaded, and their quality bands."""

import math
import re
import shutil
from contextlib import suppress

import numpy as np
import pytest
from osgeo import gdal
from rasters import read_raster, write_raster
from scenes import computed, forest, stored, write_stack

from standwise.core.errors import InputError
from standwise.core.predictors.optical.clouds import NothingClearError
from standwise.core.predictors.optical.image import Optics
from standwise.core.predictors.optical.metadata import read_metadata
from standwise.core.predictors.optical.reflectance import reflectance
from standwise.core.predictors.optical.scene import clear_reflectance, stored_scene
from standwise.core.predictors.predictor_set import PredictorSet
from standwise.core.raster.folders import files_in

BANDS = forest()
SIX = [BANDS[code] for code in ("B2", "B3", "B4", "B8", "B11", "B12")]
# Published values of each quality band: those that are clear, and those that are not.
CODES = {
    "SCL": ([4, 5], [3, 8, 9, 10, 11]),
    "QA60": ([0], [1024, 2048]),
    "QA_PIXEL": ([21824, 21952, 5440], [22280, 23888, 30048, 54596, 5896]),
    "BQA": ([2720, 672, 2724], [2800, 2976, 3744, 6816, 752, 928]),
    "pixel_qa": ([322, 324, 66], [328, 336, 352, 480, 834, 224]),
    "Fmask": ([64, 96, 128], [66, 68, 72, 80, 194]),
    "cfmask": ([0, 1], [2, 3, 4]),
}


def flags(name):
    clear, unclear = CODES[name]
    codes = np.resize(clear + unclear, (48, 48)).astype(np.uint16)
    return codes, np.isin(codes, clear)


@pytest.mark.parametrize("name", CODES)
@pytest.mark.parametrize("given", ["named", "unnamed", "divided in the stack"])
def test_quality_bands_by_name_and_content(tmp_path, name, given):
    codes, clear = flags(name)
    if given == "divided in the stack":
        made = reflectance(write_stack(tmp_path / "a.tif", {**BANDS, name: codes / 10_000}))
    else:
        quality = write_raster(tmp_path / "q.tif", codes, [name] * (given == "named"))
        made = reflectance(write_stack(tmp_path / "a.tif", BANDS), quality=quality)
    np.testing.assert_allclose(computed(made)["B4"], np.where(clear, BANDS["B4"], np.nan), 1e-6)


def test_qa60_in_a_stack_whose_nodata_is_zero(tmp_path):
    codes, clear = flags("QA60")
    values = [*stored(list(BANDS.values()), 0), codes]
    path = write_raster(tmp_path / "a.tif", values, [*BANDS, "QA60"], nodata=0)
    found = computed(reflectance(path, Optics(scale=1e-4)))
    np.testing.assert_array_equal(np.isfinite(found["B4"]), clear)


def test_content_outranks_a_reused_name(tmp_path):
    codes, clear = flags("QA_PIXEL")
    found = computed(reflectance(write_stack(tmp_path / "a.tif", {**BANDS, "BQA": codes})))
    np.testing.assert_array_equal(np.isfinite(found["B4"]), clear)


@pytest.mark.parametrize(("name", "codes"), [("", [0, 1]), ("BQA", [20480]), ("SCL", [0, 50, 90])])
def test_codes_that_are_not_known_stop(tmp_path, name, codes):
    quality = write_raster(tmp_path / "q.tif", np.resize(codes, (48, 48)).astype(np.uint16), [name])
    with pytest.raises(InputError, match="neither"):
        reflectance(write_stack(tmp_path / "a.tif", BANDS), quality=quality)


def test_a_mask_that_leaves_nothing_is_named(tmp_path):
    with pytest.raises(NothingClearError, match="cloud mask"):
        reflectance(write_stack(tmp_path / "a.tif", {**BANDS, "SCL": np.full((48, 48), 9)}))


@pytest.mark.parametrize("form", ["txt", "xml", "json", "none", "zip", "tar", "gztar"])
def test_a_real_landsat_scene_in_every_form(shared_data, tmp_path, form):
    real = shared_data / "products" / "landsat-c2-l2" / "scene"
    scene = folder = tmp_path / "scene"
    folder.mkdir()
    is_packed = form in ("zip", "tar", "gztar")
    for file in real.iterdir():
        if re.search(rf"(B4|B5|PIXEL)\.TIF|MTL\.{'' if is_packed else form}", file.name):
            shutil.copyfile(file, folder / file.name)
    if is_packed:
        scene = shutil.make_archive(tmp_path / "download", form, folder)
    numbers, quality = (read_raster(next(real.glob(f"*{end}.TIF")))[1] for end in ("B5", "PIXEL"))
    expected = np.where(np.isin(quality, [21824, 21952, 22080]), numbers * 2.75e-5 - 0.2, np.nan)
    np.testing.assert_allclose(computed(reflectance(scene))["SR_B5"], expected, atol=1e-6)


def test_a_stack_in_an_archive(tmp_path):
    (tmp_path / "in").mkdir()
    write_stack(tmp_path / "in" / "a.tif", BANDS)
    found = computed(reflectance(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "in")))
    np.testing.assert_allclose(found["B8"], BANDS["B8"], atol=1e-6)


def test_a_band_outranks_what_was_made_from_it(tmp_path):
    for name, code in (("x_B04", "B4"), ("x_B08", "B8"), ("x_B04_clipped", "B2")):
        write_raster(tmp_path / f"{name}.tif", BANDS[code])
    np.testing.assert_allclose(computed(reflectance(tmp_path))["B4"], BANDS["B4"], atol=1e-6)


def test_a_cut_archive_stops(tmp_path):
    (tmp_path / "a.zip").write_bytes(b"PK\x03\x04" + bytes(99))
    with pytest.raises(InputError, match="download it again"):
        reflectance(tmp_path / "a.zip")


def test_real_sentinel_2_metadata(shared_data):
    for folder in (shared_data / "products" / "sentinel2-safe").glob("*/"):
        found = read_metadata(files_in(folder))
        # That file does state -7000, which the dark pixels then refuse.
        offset = -0.7 if folder.name == "aws" else -0.1 if re.search("N0[45]", folder.name) else 0
        assert set(found.scalings.values()) == {(1e-4, offset)}
        assert found.is_surface == ("L1C" not in folder.name)
        assert 0 < found.sun[0] < 90


@pytest.mark.parametrize("product", ["LT05_L1TP_047027", "LE07"])
def test_reflectance_from_radiance_equals_the_published_factors(shared_data, tmp_path, product):
    real = next((shared_data / "products" / "landsat-l1-mtl").glob(f"{product}*"))
    lines = real.read_text().splitlines()
    scalings = []
    for kept in (lines, [line for line in lines if "REFLECTANCE" not in line]):
        (tmp_path / real.name).write_text("\n".join(kept))
        scalings.append(list(read_metadata(files_in(tmp_path)).scalings.values()))
    np.testing.assert_allclose(*scalings, rtol=0.003)


def test_landsat_7_with_its_gap_masks(shared_data, tmp_path):
    real = next((shared_data / "products" / "landsat-l1-mtl").glob("LE07*"))
    shutil.copyfile(real, tmp_path / real.name)
    stem, measured = real.name[:-8], np.indices((48, 48))[0] % 8 > 0
    stated = dict(re.findall(r"(\w+) = (\S+)", real.read_text()))
    sunlight = math.sin(math.radians(float(stated["SUN_ELEVATION"])))
    (tmp_path / "gap_mask").mkdir()
    for n, band in zip("123457", SIX, strict=True):
        factor, added = (float(stated[f"REFLECTANCE_{key}_BAND_{n}"]) for key in ("MULT", "ADD"))
        numbers = np.round((band * sunlight - added) / factor) * measured
        write_raster(tmp_path / f"{stem}_B{n}.TIF", numbers.astype(np.uint8))
        write_raster(tmp_path / "gap_mask" / f"{stem}_GM_B{n}.TIF", measured.astype(np.uint8))
    for gain in (1, 2):
        write_raster(tmp_path / f"{stem}_B6_VCID_{gain}.TIF", measured.astype(np.uint8))
    codes, clear = flags("BQA")
    write_raster(tmp_path / f"{stem}_BQA.TIF", codes)
    expected = np.where(clear & measured, BANDS["B8"], np.nan)
    for scene in (tmp_path, tmp_path / real.name):
        np.testing.assert_allclose(computed(reflectance(scene))["B4"], expected, atol=0.002)


@pytest.mark.parametrize(
    ("kind", "codes"), [("L30", "02 03 04 05 06 07"), ("S30", "02 03 04 8A 11 12")]
)
def test_hls(tmp_path, kind, codes):
    stem = f"HLS.{kind}.T33UUP.2024150T100000.v2.0"
    for code, band in zip(codes.split(), SIX, strict=True):
        write_raster(
            tmp_path / f"{stem}.B{code}.tif", stored(band, 0).astype(np.int16), nodata=-9999
        )
    quality, clear = flags("Fmask")
    write_raster(tmp_path / f"{stem}.Fmask.tif", quality.astype(np.uint8), nodata=255)
    found = list(computed(reflectance(tmp_path)).values())
    np.testing.assert_allclose(found, np.where(clear, SIX, np.nan), atol=1e-6)


def test_snap(tmp_path):
    folder = tmp_path / "subset.data"
    folder.mkdir()
    classes, clear = flags("SCL")
    layers = {code: stored(BANDS[code]) for code in ("B4", "B8")}
    others = dict.fromkeys(["view_zenith_B4", "B_detector_footprint_B4"], classes)
    for name, values in {**layers, **others, "quality_scene_classification": classes}.items():
        gdal.Translate(
            folder / f"{name}.img", write_raster(tmp_path / "a.tif", values), format="ENVI"
        )
        with (folder / f"{name}.hdr").open("a") as header:
            header.write(
                "data gain values = {1.0E-4}\ndata offset values = {-0.1}\n" * (name in layers)
            )
    for scene in (folder, tmp_path / "subset.dim"):
        found = computed(reflectance(scene))
        np.testing.assert_allclose(found["B4"], np.where(clear, BANDS["B4"], np.nan), atol=1e-6)


def test_files_named_by_common_names(tmp_path):
    for name, code in (("red", "B4"), ("nir", "B8"), ("nir08", "B8A")):
        write_raster(tmp_path / f"{name}.tif", BANDS[code])
    classes, clear = flags("SCL")
    write_raster(tmp_path / "scl.tif", classes)
    found = computed(reflectance(tmp_path))
    assert set(found) == {"red", "nir", "nir08"}
    np.testing.assert_allclose(found["nir"], np.where(clear, BANDS["B8"], np.nan), atol=1e-6)


def test_real_scenes_are_masked_and_scaled_one_by_one(shared_data):
    looks = 0
    for path in (shared_data / "landsat_fmask_colorado").glob("L*.tif"):
        if 2008 <= int(path.name[9:13]) <= 2010 and 152 <= int(path.name[13:16]) <= 273:
            with suppress(NothingClearError):
                image = clear_reflectance(stored_scene(path), trust_pixels=True)
                red = computed(PredictorSet(image.grid, image.bands))["red"]
                clear = np.isfinite(red)
                np.testing.assert_allclose(red[clear], read_raster(path)[3][clear] / 1e4, 1e-6)
                looks += clear
    assert (looks.min(), looks.max()) == (0, 26)
