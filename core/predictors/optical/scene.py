"""One scene as cloud-free reflectance, from a downloaded product or a stack of stored values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from ...catalog import find_key
from ...execution.runtime import info
from ...files import PathLike
from ...names import listing, name_key
from ...raster.folders import File
from ...raster.grid import Grid
from ...raster.source import Source, open_source, require_overlap
from ...records import require
from ..bands import Band, read_bands
from ..node import Predictor
from .clouds import settle_mask
from .image import Image, Optics, best_quality, image_of
from .metadata import Metadata, implied_metadata, products_among, read_metadata
from .naming import is_unnamed
from .product import band_files, is_product, lone_raster, product_files, read_product
from .scaling import USUAL_SCALES
from .sensors import CLEAR_CLASSES, QUALITY_BANDS, SENSORS, band_code, recognise_sensor


@dataclass(frozen=True)
class Stored:
    """A scene's bands as they are stored, with its quality band, and on any grids.

    Each is a `Band` with a code or a common name, and any scale and offset that are declared.
    """

    name: str
    grid: Grid  # where the values are looked at
    bands: Sequence[Predictor]
    metadata: Metadata | None = None
    sensor: str = "auto"  # if more is known than these bands show


def stored_scene(
    scene: Source | PathLike,
    optics: Optics | None = None,
    bands: Sequence[str] = (),
    resampling: str = "auto",
) -> Stored:
    """Open a product (its folder, archive or metadata file) or one raster, and read no pixel."""
    optics = optics or Optics()
    if not isinstance(scene, Source) and is_product(Path(scene)):
        if not (stack := lone_raster(Path(scene))):
            return _from_product(Path(scene), optics, bands, resampling)
        scene = stack
    source = open_source(scene)
    # A product's metadata counts if it lies beside the stack and the user gives no scale.
    beside = [File(str(path)) for path in sorted(Path(source.location).parent.glob("*"))]
    is_described = len(products_among(beside)) == 1 and optics.scale is None
    return Stored(source.name, *read_bands(source), read_metadata(beside) if is_described else None)


def clear_reflectance(
    scene: Stored,
    optics: Optics | None = None,
    *,
    bands: Sequence[str] = (),
    quality: Source | PathLike | None = None,
    mask_clouds: bool = True,
    keep_classes: Sequence[int] = CLEAR_CLASSES,
    trust_pixels: bool = False,
) -> Image:
    """Settle a scene's sensor, cloud mask, scale and offset, from a small sample of its pixels.

    Parameters
    ----------
    scene
        From `stored_scene`, or put together from a catalogue's assets.
    optics
        What the user states.
    bands
        Names, codes or roles of the bands to keep. Empty keeps all the optical ones.
    quality
        A raster to mask with, in place of the scene's own quality band.
    mask_clouds, keep_classes
        Whether to mask, and the classes of SCL that count as clear.
    trust_pixels
        Let the clear dark pixels settle an offset or a scale that the metadata leaves out,
        instead of stopping. For many scenes, which the user cannot describe one by one.

    Returns
    -------
    Image
        Its bands are masked reflectance, and can be computed on any grid.

    Raises
    ------
    NothingClearError
        If the mask leaves no pixel of `scene.grid`.
    InputError
        If the scale or the offset stays in doubt.
    """
    optics = _with_sensor(optics or Optics(), scene)
    own = best_quality(scene.bands)
    flags = _quality_band(quality, scene.grid) if quality else own
    mask = None
    if flags and mask_clouds:
        measured = next((band for band in scene.bands if band != own), flags)
        mask = settle_mask(
            cast(Band, flags.node), cast(Band, measured.node), scene.grid, keep_classes
        )
    else:
        info("Clouds are not masked.")
    image = image_of(
        scene.name,
        scene.grid,
        scene.bands,
        optics,
        is_optical=True,
        declared=scene.metadata.scaling if scene.metadata else lambda code: None,
        mask=mask,
        trust_pixels=trust_pixels,
    )
    require(not image.doubt, image.doubt)
    require(
        image.is_reflectance,
        f"No metadata gives the scale of '{image.name}'. Give SCALE and OFFSET, or the "
        f"product's whole folder. {USUAL_SCALES}",
    )
    chosen = _chosen(image, bands)
    return replace(
        image,
        bands=tuple(
            Predictor(new, mask.applied_to(image.node(old)) if mask else image.node(old))
            for old, new in chosen.items()
        ),
        codes={new: image.codes[old] for old, new in chosen.items()},
        roles={role: chosen[old] for role, old in image.roles.items() if old in chosen},
        optical=tuple(chosen.values()),
    )


def _from_product(path: Path, optics: Optics, wanted: Sequence[str], resampling: str) -> Stored:
    files = product_files(path)
    metadata, rasters = read_metadata(files), band_files(files)
    require(rasters, f"'{path.name}' holds no band files, such as …_B04_10m.jp2 or …_SR_B4.TIF.")
    metadata = metadata or implied_metadata(rasters[0])
    key = find_key(["auto", *SENSORS], metadata.sensor if metadata else optics.sensor, "sensor")
    if key == "auto":
        key = recognise_sensor(f"{path.name} {rasters[0].name}", [file.stem for file in rasters])
        is_coded = any(band_code(file.stem) not in ("", *QUALITY_BANDS) for file in rasters)
        require(key or not is_coded, f"'{path.name}' has no metadata file. Choose the SENSOR.")
    grid, bands = read_product(files, SENSORS.get(key), wanted, resampling)
    return Stored(path.name, grid, bands, metadata, key or "auto")


def _with_sensor(optics: Optics, scene: Stored) -> Optics:
    metadata = scene.metadata
    if not metadata:
        return replace(optics, sensor=scene.sensor) if optics.sensor == "auto" else optics
    info(f"Using the metadata of '{metadata.file_name}'.")
    require(
        name_key(optics.sensor) in ("auto", metadata.sensor),
        f"'{metadata.file_name}' describes {SENSORS[metadata.sensor].title}, but SENSOR is "
        f"{optics.sensor}. Set it to auto, or move that file away if it is another scene's.",
    )
    return replace(optics, sensor=metadata.sensor)


def _chosen(image: Image, wanted: Sequence[str]) -> dict[str, str]:
    """The wanted optical bands' new names. One with no name is called by its code or its role."""
    if others := [band.name for band in image.bands if band.name not in image.optical]:
        info(f"Left out, as they are not reflectance: {listing(others)}.")
    roles = {name: role for role, name in image.roles.items()}
    chosen = {}
    for asked in dict.fromkeys(map(image.own_name, wanted)) or image.optical:
        name = find_key(image.optical, asked, "optical band")
        is_bare = is_unnamed(cast(Band, image.node(name)))
        chosen[name] = (image.codes[name] or roles.get(name, name)) if is_bare else name
    return chosen


def _quality_band(raster: Source | PathLike, grid: Grid) -> Predictor:
    source = open_source(raster, zeros_are_data=True)
    require_overlap(source, grid)
    bands = read_bands(source)[1]
    return best_quality(bands) or bands[0]
