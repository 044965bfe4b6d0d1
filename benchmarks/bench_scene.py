"""A whole simulated Sentinel-2 tile: sampling 180 candidates, mapping, threads and memory."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal

from standwise.core.execution.runtime import running
from standwise.core.mapping.prediction import predict_map
from standwise.core.mapping.training import train
from standwise.core.plots.sampling import sample_plots
from standwise.core.predictors.definition import Inputs, Recipe, define_predictors
from standwise.core.predictors.predictor_set import PredictorSet
from standwise.core.raster.shapes import polygon_geometry
from standwise.core.raster.source import Source
from standwise.core.tables.features import Features
from standwise.core.tables.plot_table import prepare_table
from standwise.core.validation.comparison import compare, cross_methods, validate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation
from standwise.core.workflows.example import RESPONSE, simulate_landscape

from .bench_sampling import random_plots
from .canopy_images import canopy, grass_seconds, write_image
from .harness import Case

BANDS = ("B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B11", "B12")
INDICES = ("NDVI", "GNDVI", "SR", "GCI", "RENDVI", "RECI", "NDMI", "NBR", "RGVI", "ARVI")
WINDOWS = (5, 11)
SELECTED = (
    "B5",
    "B11",
    "NDVI",
    "NDMI",
    "B8_w5_mean",
    "B8_w5_contrast",
    "B11_w11_mean",
    "B4_w5_entropy",
    "B5_w11_variance",
)
_PATCH = 1098


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    side, subset = (300, 40) if quick else (10_980, 400)
    scene = write_scene(folder / "scene.tif", side, ["TILED=YES", "COMPRESS=ZSTD", "ZSTD_LEVEL=1"])
    candidates, plots = scene_candidates(scene), random_plots(side, 800)
    yield Case(
        f"Sampling {len(candidates.names)} candidates at 800 plots",
        f"{side}²",
        lambda: sample_plots(plots, scene_candidates(scene), radius=12),
        {f"GRASS (extrapolated from {subset}²)": partial(_grass, folder, subset, side)},
        target=100,
    )

    sampled = sample_plots(plots, candidates, radius=12).table
    signal = sampled[list(SELECTED)].rank(pct=True).sum(axis=1)
    sampled[RESPONSE] = 40 * signal + np.random.default_rng(0).normal(0, 25, len(signal))
    table = prepare_table(sampled.head(200), RESPONSE, SELECTED)
    plan = Validation(repeats=1).design(table)
    model = train(table, plan, validate(table, Method("all", "forest"), plan)).model
    out = folder / "map.tif"

    def mapping(predictors: PredictorSet) -> Callable[..., object]:
        return partial(predict_map, model, predictors, out)

    work = "Mapping 9 of 180 predictors, forest of 500 trees"
    yield Case(work, f"{side}²", mapping(candidates))
    part = round(side / 10**0.5)
    small = _cropped(candidates, part)
    one_thread = {"one thread": _alone(mapping(small))}
    yield Case(work, f"{part}²", mapping(small), one_thread, 1.8, tenfold=mapping(candidates))
    # A linear model, because the memory is the tiles' and a forest would take six minutes.
    linear = train(table, plan, validate(table, Method("all", "linear"), plan)).model
    whole, tenfold = (
        partial(predict_map, linear, each, out)
        for each in (candidates, scene_candidates(_mosaic(scene)))
    )
    yield Case("Mapping 9 of 180 predictors, linear", f"{side}²", whole, tenfold=tenfold)
    corner = Features(
        plots.table.head(1),
        (polygon_geometry(small.grid.outline(points=2)[[0, 1, 3, 2]]),),
        plots.crs,
    )
    yield Case(f"{work}, a tenth unmasked", f"{side}²", partial(mapping(candidates), mask=corner))
    for layout, path in _layouts(folder, part).items():
        yield Case(f"{work}, from {layout}", f"{part}²", mapping(scene_candidates(path)))

    wide = prepare_table(sampled.head(200), RESPONSE, candidates.names[:60])
    methods = cross_methods(["all", "lasso", "stepwise"], ["linear", "forest"])
    comparing = partial(compare, wide, methods, Validation(repeats=1 if quick else 5).design(wide))
    yield Case("Comparing 6 methods", "200 × 60", comparing, {"one thread": _alone(comparing)}, 1.8)


def write_scene(path: Path, side: int, options: list[str]) -> Path:
    """One simulated landscape, repeated, as 16-bit integers."""
    landscape = simulate_landscape(min(side, _PATCH))
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path),
        side,
        side,
        len(BANDS),
        gdal.GDT_UInt16,
        [*options, "INTERLEAVE=BAND", "BIGTIFF=YES"],
    )
    dataset.SetGeoTransform((500_000, 10, 0, 5_000_000, 0, -10))
    dataset.SetProjection(landscape.grid.crs)
    for number, name in enumerate(BANDS, start=1):
        patch = (10_000 * landscape.rasters["image"][name]).astype(np.uint16)
        band = dataset.GetRasterBand(number)
        band.SetDescription(name)
        band.SetScale(1e-4)
        band.WriteArray(np.pad(patch, (0, side - len(patch)), "wrap"))
        band.FlushCache()
    return path


def _mosaic(scene: Path) -> Path:
    """Ten copies of the scene, five across."""
    side, copies = gdal.Open(str(scene)).RasterXSize * 10, []
    for row, column in np.ndindex(2, 5):
        copies.append(str(shutil.copy(scene, scene.with_name(f"copy{row}{column}.tif"))))
        place = 500_000 + column * side, 10, 0, 5_000_000 - row * side, 0, -10
        gdal.Open(copies[-1], gdal.GA_Update).SetGeoTransform(place)
    return _named_vrt(scene.with_name("ten.vrt"), copies)


def _named_vrt(path: Path, parts: list[str]) -> Path:
    mosaic = gdal.BuildVRT(str(path), parts)
    for number, name in enumerate(BANDS, start=1):
        mosaic.GetRasterBand(number).SetDescription(name)
    mosaic.FlushCache()
    return path


def _layouts(folder: Path, side: int) -> dict[str, Path]:
    strips = write_scene(folder / "strips.tif", side, ["COMPRESS=DEFLATE", "ZLEVEL=1"])
    lossless = ["QUALITY=100", "REVERSIBLE=YES"]
    gdal.Translate(
        str(folder / "scene.jp2"), str(strips), format="JP2OpenJPEG", creationOptions=lossless
    )
    half = side // 2
    parts = [str(folder / f"part{number}.tif") for number in range(2)]
    for path, window in zip(parts, ([0, 0, half, side], [half, 0, side - half, side]), strict=True):
        gdal.Translate(
            path, str(strips), srcWin=window, creationOptions=["COMPRESS=DEFLATE", "ZLEVEL=1"]
        )
    return {
        "strips": strips,
        "JPEG 2000": folder / "scene.jp2",
        "a VRT mosaic": _named_vrt(folder / "mosaic.vrt", parts),
    }


def scene_candidates(scene: Path | Source) -> PredictorSet:
    recipe = Recipe(indices=INDICES, texture_of=BANDS, textures={"windows": WINDOWS})
    return define_predictors(Inputs(scene), recipe)


def _cropped(predictors: PredictorSet, side: int) -> PredictorSet:
    return replace(predictors, grid=replace(predictors.grid, height=side, width=side))


def _alone(work: Callable[[], object]) -> Callable[[], None]:
    def on_one_thread() -> None:
        with running(threads=1):
            work()

    return on_one_thread


def _grass(folder: Path, subset: int, side: int) -> float:
    """Only the textures, of one band on a subset, scaled to ten bands of the scene."""
    levels = np.clip((canopy(subset) + 3) / 6 * 64, 1, 63).astype(np.uint8)
    image = write_image(folder / "subset.tif", [levels])
    measures = "asm,contrast,corr,var,idm,entr,sa,dv"
    command = "; ".join(
        f"r.texture input=image output=t{w} size={w} method={measures}" for w in WINDOWS
    )
    return grass_seconds(image, f"{{ {command}; }}") * len(BANDS) * (side / subset) ** 2
