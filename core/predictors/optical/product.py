"""A product as it is downloaded: a folder or an archive, with one file for each band."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from ...names import match_name
from ...raster.folders import File, files_in, is_archive
from ...raster.grid import Grid
from ...raster.source import Source, describe
from ...records import Location, require
from ..bands import Band, read_bands
from ..node import Predictor
from .metadata import is_metadata
from .sensors import QUALITY_BANDS, Sensor, band_code, common_name

_BAND_SUFFIXES = (".jp2", ".tif", ".tiff", ".img")
# Sentinel-2's 60 m bands measure the atmosphere.
_ATMOSPHERIC = ("B1", "B9", "B10", "coastal", "nir09")
_UNMEASURED = ((1, 0.0, 0.0), (1, 65535.0, 65535.0))  # fill, and saturation


def is_product(path: Path) -> bool:
    """Whether this is a product's folder, archive or metadata file, rather than one raster."""
    return path.is_dir() or is_archive(path) or is_metadata(path.name) or path.suffix == ".dim"


def product_files(path: Path) -> list[File]:
    if path.suffix == ".dim":  # SNAP's header, beside its folder
        return files_in(path.with_suffix(".data"))
    if is_metadata(path.name):
        # Landsat's files begin with the product's name, so several products may share a folder.
        prefix = path.stem[:-3] if path.stem.upper().endswith("MTL") else ""
        return [file for file in files_in(path.parent) if file.name.startswith(prefix)]
    files = files_in(path)
    archives = [file for file in files if is_archive(Path(file.name))]
    is_wrapper = path.is_dir() and len(archives) == 1 and not band_files(files)
    return files_in(Path(archives[0].location)) if is_wrapper else files


def band_files(files: Sequence[File]) -> list[File]:
    """Those named by a sensor's code or, if no optical band is, by a common name."""
    rasters = [file for file in files if file.name.lower().endswith(_BAND_SUFFIXES)]
    coded = [file for file in rasters if band_code(file.stem)]
    if any(band_code(file.stem) not in QUALITY_BANDS for file in coded):
        return coded
    return [file for file in rasters if _key(file.stem)]


def lone_raster(path: Path) -> str:
    """The location of the one raster in an archive, which is then a stack; else empty."""
    files = files_in(path) if is_archive(path) and path.is_file() else []
    rasters = [file.location for file in files if file.name.lower().endswith(_BAND_SUFFIXES)]
    return rasters[0] if len(rasters) == 1 else ""


def read_product(
    files: Sequence[File], sensor: Sensor | None, wanted: Sequence[str], resampling: str
) -> tuple[Grid, list[Predictor]]:
    """The finest grid, and the finest copy of each wanted band and of the quality band."""
    copies: dict[str, list[File]] = {}
    for file in band_files(files):
        copies.setdefault(_key(file.stem), []).append(file)
    offered = [code for code in (sensor.reflective if sensor else ()) if code in copies]
    offered = offered or list(filter(common_name, copies))
    require(offered, "The folder holds no band of that sensor. Check SENSOR.")
    has_air_bands = not sensor or "B8A" in sensor.reflective
    usual = [key for key in offered if not has_air_bands or key not in _ATMOSPHERIC]
    roles = sensor.roles if sensor and not common_name(offered[0]) else {}
    asked = (roles.get(_key(name), _key(name) or name) for name in wanted)
    keys = [offered[match_name(key, offered, "band")] for key in asked]
    quality = [code for code in QUALITY_BANDS if code in copies][:1]
    grids, bands = [], []
    for key in dict.fromkeys([*(keys or usual), *quality]):
        file = _finest(copies[key])
        source = Source(Location(file.location), () if key in quality else _UNMEASURED)
        grid, (band,) = read_bands(source, [1], resampling)
        grids.append(grid)
        # Landsat's own prefix tells later steps which of its sensors this is.
        name = f"SR_{key}" if "_SR_B" in file.name.upper() else key
        bands.append(Predictor(name, replace(cast(Band, band.node), name=name)))
    return min(grids, key=lambda grid: grid.cell_size), bands


def _key(name: str) -> str:
    return band_code(name) or common_name(name)


def _finest(copies: Sequence[File]) -> File:
    # Beside a band may lie SNAP's B_detector_footprint_B4, or the user's own B4_clipped.
    plain = [file for file in copies if file.name == f"{_key(file.stem)}.img"]
    plain = plain or [file for file in copies if re.search(r"(?i)B\d+A?(_\d+m)?$", file.stem)]
    by_width: dict[int, File] = {}
    for file in plain or copies:
        other = by_width.setdefault(describe(Source(Location(file.location))).grid.width, file)
        require(
            other == file,
            f"'{other.name}' and '{file.name}' are the same band. Give each scene a folder.",
        )
    return by_width[max(by_width)]
