"""From a downloaded product or a stack of stored values to cloud-free reflectance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from ...catalog import find_key
from ...errors import InputError
from ...execution.runtime import info, stage
from ...files import PathLike
from ...names import listing, name_key
from ...raster.source import Source, open_source, require_overlap
from ...records import require
from ..bands import Band, read_bands
from ..node import Predictor
from ..predictor_set import PredictorSet
from .clouds import without_clouds
from .haze import without_haze
from .image import Image, Optics, image_of, is_unnamed
from .product import Metadata, band_files, is_metadata, product_files, read_metadata, read_product
from .scaling import USUAL_SCALES
from .sensors import CLEAR_CLASSES, HAZE_MODELS, QUALITY_BANDS, SENSORS, band_code, recognise_sensor


def reflectance(
    scene: Source | PathLike,
    optics: Optics | None = None,
    *,
    bands: Sequence[str] = (),
    quality: Source | PathLike | None = None,
    mask_clouds: bool = True,
    keep_classes: Sequence[int] = CLEAR_CLASSES,
    haze: str = "none",
    sun_zenith: float | None = None,
    resampling: str = "auto",
) -> PredictorSet:
    """The optical bands of a `scene`: a product's folder, or one raster.

    Clouds are masked with `quality`, or else with the scene's own SCL or QA_PIXEL.
    """
    optics, haze = optics or Optics(), find_key(HAZE_MODELS, haze, "haze model")
    with stage("Reading the metadata", 0.0, 0.0):
        if not isinstance(scene, Source) and Path(scene).is_dir():
            image, metadata = _from_folder(Path(scene), optics, bands, resampling)
        else:
            image, metadata = _from_stack(open_source(scene), optics)
        require(
            image.is_reflectance,
            f"No metadata gives the scale of '{image.name}'. Give SCALE and OFFSET, or the "
            f"product's whole folder. {USUAL_SCALES}",
        )
        if metadata and metadata.sun:
            info("The sun's zenith is {:.2f}° and its azimuth {:.2f}°.".format(*metadata.sun))
        optical = _chosen(image, bands)
        flags = _quality_band(quality, image) if quality else image.quality
        if flags and mask_clouds:
            optical = without_clouds(optical, cast(Band, flags.node), image.grid, keep_classes)
        else:
            info("Clouds are not masked.")
        if haze != "none":
            optical = without_haze(optical, image.grid, _haze_zenith(haze, sun_zenith, metadata))
    return PredictorSet(image.grid, tuple(optical))


def _from_folder(
    folder: Path, optics: Optics, wanted: Sequence[str], resampling: str
) -> tuple[Image, Metadata | None]:
    files = product_files(folder)
    metadata, rasters = read_metadata(files), band_files(files)
    require(rasters, f"'{folder.name}' holds no band files, such as …_B04_10m.jp2 or …_SR_B4.TIF.")
    optics = _with_sensor(optics, metadata)
    if optics.sensor == "auto":
        sensor = recognise_sensor(rasters[0].name, [path.stem for path in rasters])
        require(sensor, f"'{folder.name}' has no metadata file. Choose the SENSOR.")
        optics = replace(optics, sensor=sensor)
    key = find_key(SENSORS, optics.sensor, "sensor")
    grid, bands = read_product(files, key, wanted, resampling)
    bands = list(map(metadata.applied_to, bands)) if metadata else bands
    return image_of(folder.name, grid, bands, optics), metadata


def _from_stack(source: Source, optics: Optics) -> tuple[Image, Metadata | None]:
    """A product's metadata counts if it lies beside the stack and the user gives no scale."""
    grid, bands = read_bands(source)
    beside = list(filter(is_metadata, Path(source.location).parent.glob("*")))
    metadata = read_metadata(beside) if len(beside) == 1 and optics.scale is None else None
    bands = list(map(metadata.applied_to, bands)) if metadata else bands
    optics = _with_sensor(optics, metadata)
    return image_of(source.name, grid, bands, optics, is_optical=True), metadata


def _with_sensor(optics: Optics, metadata: Metadata | None) -> Optics:
    if not metadata:
        return optics
    info(f"Using the metadata '{metadata.file_name}'.")
    require(
        name_key(optics.sensor) in ("auto", metadata.sensor),
        f"'{metadata.file_name}' describes {SENSORS[metadata.sensor].title}, but SENSOR is "
        f"{optics.sensor}. Set it to auto, or move that file away if it is another scene's.",
    )
    return replace(optics, sensor=metadata.sensor)


def _chosen(image: Image, wanted: Sequence[str]) -> list[Predictor]:
    """The wanted optical bands. One with no name is called by its code or its role."""
    offered = {band.name: band for band in image.bands if band.name in image.optical}
    if others := [band.name for band in image.bands if band.name not in offered]:
        info(f"Left out, as they are not reflectance: {listing(others)}.")
    roles = {name: role for role, name in image.roles.items()}
    chosen = []
    for name in dict.fromkeys(map(image.own_name, wanted)) or offered:
        band = offered[find_key(offered, name, "optical band")]
        stored = cast(Band, band.node)
        if is_unnamed(stored) and stored.name == band.name:
            band = replace(band, name=image.codes[band.name] or roles.get(band.name, band.name))
        chosen.append(band)
    return chosen


def _quality_band(raster: Source | PathLike, image: Image) -> Predictor:
    require_overlap(raster, image.grid)
    bands = read_bands(raster)[1]
    named = [band for band in bands if band_code(band.name) in QUALITY_BANDS]
    return (named or bands)[0]


def _haze_zenith(haze: str, sun_zenith: float | None, metadata: Metadata | None) -> float:
    require(
        not (metadata and metadata.is_surface),
        "This is a Level-2 product, from which the haze is already removed. Set HAZE to none.",
    )
    if haze == "dos":
        return 0.0
    if sun_zenith is not None:
        return sun_zenith
    if metadata and metadata.sun:
        return metadata.sun[0]
    raise InputError("The cost model needs the sun's zenith. Give SUN_ZENITH.")
