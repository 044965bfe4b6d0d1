"""Sentinel-2 and Landsat products as downloaded: a metadata file, and one file for each band."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import cast

from ...errors import InputError
from ...execution.runtime import check_cancelled
from ...names import listing, match_name
from ...raster.grid import Grid
from ...raster.source import Source, describe
from ...records import Location, require
from ..bands import Band, read_bands
from ..node import Predictor
from .sensors import QUALITY_BANDS, SENSORS, band_code

_METADATA_NAMES = re.compile(r"MTD_MSIL(1C|2A)\.xml|.*_MTL\.txt", re.I)
_MAX_METADATA_BYTES = 5 * 2**20
# A Sentinel-2 band lies at GRANULE/<tile>/IMG_DATA/R10m/, and its .SAFE may be wrapped in a folder.
_DEEPEST = 6
_BAND_SUFFIXES = (".jp2", ".tif", ".tiff")
# Sentinel-2's 60 m bands measure the atmosphere.
_ATMOSPHERIC = ("B1", "B9", "B10")
_UNMEASURED = ((1, 0.0, 0.0), (1, 65535.0, 65535.0))  # fill, and saturation


@dataclass(frozen=True)
class Metadata:
    file_name: str
    sensor: str
    is_surface: bool  # Level-2, as against reflectance at the top of the atmosphere
    scalings: Mapping[str, tuple[float, float]]  # scale and offset, by band code
    sun: tuple[float, float] | None  # zenith and azimuth, in degrees

    def applied_to(self, predictor: Predictor) -> Predictor:
        """The band with its scale and offset; an unnamed one too, if all bands share them."""
        shared = set(self.scalings.values())
        code, band = band_code(predictor.name), cast(Band, predictor.node)
        scaling = shared.pop() if not code and len(shared) == 1 else self.scalings.get(code)
        if not scaling or (band.scale, band.offset) != (1, 0):
            return predictor
        return replace(predictor, node=replace(band, scale=scaling[0], offset=scaling[1]))


def product_files(folder: Path) -> list[Path]:
    require(
        folder.is_dir(),
        f"'{folder}' is not a folder. If the product is an archive, unpack it first.",
    )
    patterns = ("*/" * depth + "*.*" for depth in range(_DEEPEST))
    files = []
    for path in chain.from_iterable(map(folder.glob, patterns)):
        check_cancelled()
        if not path.name.startswith("."):
            files.append(path)
    return sorted(files)


def read_metadata(files: Sequence[Path]) -> Metadata | None:
    """That of the one product among `files`, if there is any."""
    found = [path for path in files if is_metadata(path)]
    require(
        len(found) < 2,
        f"There are {len(found)} products here ({listing(found, 3)}). Put each in its own folder.",
    )
    if not found:
        return None
    path = found[0]
    try:
        return _sentinel2(path, files) if path.suffix.lower() == ".xml" else _landsat(path)
    except (OSError, ValueError, ArithmeticError, LookupError) as error:
        raise InputError(
            f"Cannot use the metadata '{path.name}': {str(error).rstrip('.')}. Download it again, "
            "or move it away and give SCALE and OFFSET."
        ) from error


def is_metadata(path: Path) -> bool:
    return bool(_METADATA_NAMES.fullmatch(path.name))


def read_product(
    files: Sequence[Path], sensor: str, wanted: Sequence[str], resampling: str
) -> tuple[Grid, list[Predictor]]:
    """The finest grid, and the finest copy of each wanted band and of the quality band."""
    paths = _finest_files(files)
    offered = [code for code in SENSORS[sensor].reflective if code in paths]
    require(offered, f"The folder holds no band of {SENSORS[sensor].title}. Check SENSOR.")
    usual = [code for code in offered if sensor != "sentinel2" or code not in _ATMOSPHERIC]
    codes = [offered[match_name(band_code(name) or name, offered, "band")] for name in wanted]
    grids, bands = [], []
    for code in dict.fromkeys([*(codes or usual), *(q for q in QUALITY_BANDS if q in paths)]):
        nodata = () if code in QUALITY_BANDS else _UNMEASURED
        source = Source(Location(str(paths[code].absolute())), nodata)
        grid, (band,) = read_bands(source, [1], resampling)
        grids.append(grid)
        # Landsat's own prefix tells later steps which of its sensors this is.
        bands.append(replace(band, name=f"SR_{code}" if "_SR_" in paths[code].name else code))
    return min(grids, key=lambda grid: grid.cell_size), bands


def band_files(files: Sequence[Path]) -> list[Path]:
    return [
        path
        for path in files
        if path.suffix.lower() in _BAND_SUFFIXES
        and band_code(path.stem)
        and not path.name.startswith("MSK_")
    ]


def _finest_files(files: Sequence[Path]) -> dict[str, Path]:
    copies: dict[str, dict[int, Path]] = {}
    for path in band_files(files):
        width = describe(Source(Location(str(path)))).grid.width
        other = copies.setdefault(band_code(path.stem), {}).setdefault(width, path)
        require(
            other == path,
            f"'{other.name}' and '{path.name}' are the same band. Give each scene a folder.",
        )
    return {code: by_width[max(by_width)] for code, by_width in copies.items()}


def _sentinel2(path: Path, files: Sequence[Path]) -> Metadata:
    """A few plain elements are all that is needed, so no XML parser sees the file."""
    text = _text(path)
    require("_User_Product>" in text[-200:], "it is cut short")
    divisor = _number(text, r"<(?:L2A_BOA_|BOA_)?QUANTIFICATION_VALUE[^<>]*>", "its scale")
    listed = re.findall(r'<(?:BOA|RADIO)_ADD_OFFSET band_id="(\d+)">([^<]*)<', text)
    shifts = {int(position): _finite(shift) for position, shift in listed}
    scalings = {
        code: (1 / divisor, shifts.get(position, 0) / divisor)
        for position, code in enumerate(SENSORS["sentinel2"].reflective)
    }
    require(len(shifts) in (0, len(scalings)), "some bands lack an offset")
    sun = None
    if tile := next((file for file in files if file.name == "MTD_TL.xml"), None):
        mean = _text(tile).partition("<Mean_Sun_Angle>")[2]
        zenith = _number(mean, "<ZENITH_ANGLE[^<>]*>", "the sun's zenith")
        sun = zenith, _number(mean, "<AZIMUTH_ANGLE[^<>]*>", "the sun's azimuth")
    return Metadata(path.name, "sentinel2", "2A" in path.name.upper(), scalings, sun)


def _landsat(path: Path) -> Metadata:
    text = _text(path)
    sensor = f"landsat{_number(text, 'SPACECRAFT_ID = .LANDSAT_', 'the spacecraft'):g}"
    require(sensor in SENSORS and '"MSS"' not in text, "it is not of TM, ETM+ or OLI")
    elevation = _number(text, "SUN_ELEVATION =", "the sun's elevation")
    azimuth = _number(text, "SUN_AZIMUTH =", "the sun's azimuth")
    # A Level-2 file repeats the same keys further on, with the values of Level-1.
    _, surface, rest = text.partition("GROUP = LEVEL2_SURFACE_REFLECTANCE_PARAMETERS")
    group = rest.partition("END_GROUP")[0] if surface else text
    sunlight = 1.0 if surface else math.sin(math.radians(elevation))
    require(sunlight > 0, "the scene was taken at night")
    scalings = {
        code: (
            _number(group, f"REFLECTANCE_MULT_BAND_{code[1:]} =", f"{code}'s scale") / sunlight,
            _number(group, f"REFLECTANCE_ADD_BAND_{code[1:]} =", f"{code}'s offset") / sunlight,
        )
        for code in SENSORS[sensor].reflective
    }
    return Metadata(path.name, sensor, bool(surface), scalings, (90 - elevation, azimuth % 360))


def _text(path: Path) -> str:
    require(path.stat().st_size <= _MAX_METADATA_BYTES, "it is far too large")
    return path.read_text(encoding="utf-8", errors="replace")


def _number(text: str, before: str, what: str) -> float:
    found = re.search(rf"{before}\s*([-+.0-9eE]+)", text)
    if not found:
        raise InputError(f"it does not state {what}")
    return _finite(found[1])


def _finite(text: str) -> float:
    require(math.isfinite(float(text)), f"{text} is not a number")
    return float(text)
