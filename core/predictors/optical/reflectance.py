"""From a downloaded product or a stack of stored values to cloud-free reflectance."""

from __future__ import annotations

from collections.abc import Sequence

from ...catalog import find_key
from ...errors import InputError
from ...execution.runtime import info, stage
from ...files import PathLike
from ...raster.source import Source
from ...records import require
from ..node import Predictor
from ..predictor_set import PredictorSet
from .haze import without_haze
from .image import Image, Optics
from .metadata import Metadata
from .scene import clear_reflectance, stored_scene
from .sensors import CLEAR_CLASSES, HAZE_MODELS, ROLES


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
    """The optical bands of a `scene`: a product's folder or archive, or one raster.

    Clouds are masked with `quality`, or else with the scene's own quality band.
    """
    haze = find_key(HAZE_MODELS, haze, "haze model")
    with stage("Reading the metadata", 0.0, 0.0):
        stored = stored_scene(scene, optics, bands, resampling)
        image = clear_reflectance(
            stored,
            optics,
            bands=bands,
            quality=quality,
            mask_clouds=mask_clouds,
            keep_classes=keep_classes,
        )
        if stored.metadata and stored.metadata.sun:
            info(
                "The sun's zenith is {:.2f}° and its azimuth {:.2f}°.".format(*stored.metadata.sun)
            )
        if haze == "none":
            return PredictorSet(image.grid, image.bands)
        zenith = _haze_zenith(haze, sun_zenith, stored.metadata)
        cleared = without_haze(_by_wavelength(image), image.grid, zenith)
    return PredictorSet(image.grid, tuple(cleared)).select(image.optical)


def _by_wavelength(image: Image) -> list[Predictor]:
    if image.sensor and set(image.codes.values()) <= set(image.sensor.reflective):
        order = image.sensor.reflective
        return sorted(image.bands, key=lambda band: order.index(image.codes[band.name]))
    wavelengths = {name: ROLES[role][1] for role, name in image.roles.items()}
    if len(wavelengths) == len(image.bands):
        return sorted(image.bands, key=lambda band: wavelengths[band.name])
    return list(image.bands)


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
    raise InputError("The COST model needs the sun's zenith. Give SUN_ZENITH.")
