"""The metadata of Sentinel-2, Landsat and HLS products.

A few plain values are all that is needed, so no XML or JSON parser sees the files.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from ...errors import InputError
from ...names import listing
from ...raster.folders import File
from ...raster.source import Source, describe
from ...records import Location, require
from .scaling import Scaling
from .sensors import SENSORS, sensor_named

_METADATA_NAMES = re.compile(
    r"(MTD_MSIL(1C|2A)|product_metadata)\.xml|(.*_)?MTL\.(txt|xml|json)", re.IGNORECASE
)
_TILE_NAMES = ("MTD_TL.xml", "metadata.xml", "granule_metadata.xml")
_MAX_METADATA_BYTES = 5 * 2**20
# What stands between a key and its value in an MTL file of text, JSON or XML.
_IS = r'[\s"=:>]+'
# Sunlight above the air in W/m²/µm, by band, for Landsat products that state only radiance.
_IRRADIANCES = {
    "landsat4": (1958, 1826, 1554, 1033, 214.7, 80.7),
    "landsat5": (1958, 1827, 1551, 1036, 214.9, 80.65),
    "landsat7": (2036, 1856, 1525, 1071, 221.6, 81.36),
}


@dataclass(frozen=True)
class Metadata:
    file_name: str
    sensor: str
    is_surface: bool  # Level-2, as against reflectance at the top of the atmosphere
    scalings: Mapping[str, Scaling]  # by band code
    sun: tuple[float, float] | None  # zenith and azimuth, in degrees

    def scaling(self, code: str) -> Scaling | None:
        """That of a band; of one without a code too, if all bands share it."""
        shared = set(self.scalings.values())
        return shared.pop() if not code and len(shared) == 1 else self.scalings.get(code)


def is_metadata(name: str) -> bool:
    return bool(_METADATA_NAMES.fullmatch(name))


def products_among(files: Sequence[File]) -> list[File]:
    """One metadata file for each product: Landsat gives the same in three forms."""
    found = (file for file in files if is_metadata(file.name))
    return list({file.location.rpartition(".")[0]: file for file in found}.values())


def read_metadata(files: Sequence[File]) -> Metadata | None:
    """That of the one product among `files`, if there is any."""
    found = products_among(files)
    require(
        len(found) < 2,
        f"There are {len(found)} products here ({listing((f.location for f in found), 3)}). Put "
        "each in its own folder.",
    )
    if not found:
        return None
    file = found[0]
    try:
        return _landsat(file) if file.stem.upper().endswith("MTL") else _sentinel2(file, files)
    except (OSError, RuntimeError, ValueError, ArithmeticError, LookupError) as error:
        raise InputError(
            f"Cannot use the metadata '{file.name}': {str(error).rstrip('.')}. Download it again, "
            "or move it away and give SCALE and OFFSET."
        ) from error


def implied_metadata(band: File) -> Metadata | None:
    """What a band file's name says, for the products that all have one scale."""
    sensor, sun = sensor_named([band.name]), None
    if re.match(r"HLS\.[LS]30\.", band.name):
        scaling = 1e-4, 0.0
        tags = str(describe(Source(Location(band.location))).metadata)
        angles = [
            re.search(rf"MEAN_SUN_{angle}_ANGLE\W+(\d+\.?\d*)", tags)
            for angle in ("ZENITH", "AZIMUTH")
        ]
        sun = (float(angles[0][1]), float(angles[1][1])) if angles[0] and angles[1] else None
    elif re.match(r"L[CET]0\d_L2S[PR]_\d{6}_\d{8}_\d{8}_02_", band.name) and sensor:
        scaling = SENSORS[sensor].shifted
    else:
        return None
    return Metadata(
        band.name, sensor, True, dict.fromkeys(SENSORS[sensor].reflective, scaling), sun
    )


def _sentinel2(file: File, files: Sequence[File]) -> Metadata:
    text = file.text(_MAX_METADATA_BYTES)
    require("_User_Product>" in text[-200:], "it is cut short")
    divisor = _number(text, r"<(?:L2A_BOA_|BOA_)?QUANTIFICATION_VALUE[^<>]*>", "its scale")
    listed = re.findall(r'<(?:BOA|RADIO)_ADD_OFFSET band_id="(\d+)">([^<]*)<', text)
    shifts = {int(position): _finite(shift) for position, shift in listed}
    scalings = {
        code: (1 / divisor, shifts.get(position, 0) / divisor)
        for position, code in enumerate(SENSORS["sentinel2"].reflective)
    }
    require(len(shifts) in (0, len(scalings)), "some bands lack an offset")
    tiles = (other.text(_MAX_METADATA_BYTES) for other in files if other.name in _TILE_NAMES)
    sun = None
    if mean := next(tiles, "").partition("<Mean_Sun_Angle>")[2]:
        zenith = _number(mean, "<ZENITH_ANGLE[^<>]*>", "the sun's zenith")
        sun = zenith, _number(mean, "<AZIMUTH_ANGLE[^<>]*>", "the sun's azimuth")
    return Metadata(file.name, "sentinel2", "Level-2A" in text[-200:], scalings, sun)


def _landsat(file: File) -> Metadata:
    text = file.text(_MAX_METADATA_BYTES)
    sensor = f"landsat{_number(text, f'SPACECRAFT_ID{_IS}LANDSAT_', 'the spacecraft'):g}"
    is_scanner = re.search(f"SENSOR_ID{_IS}MSS", text)
    require(sensor in SENSORS and not is_scanner, "it is not of TM, ETM+ or OLI")
    elevation = _number(text, f"SUN_ELEVATION{_IS}", "the sun's elevation")
    azimuth = _number(text, f"SUN_AZIMUTH{_IS}", "the sun's azimuth")
    # A Level-2 file repeats the same keys elsewhere, with the values of Level-1.
    _, surface, rest = text.partition("LEVEL2_SURFACE_REFLECTANCE_PARAMETERS")
    group = rest.partition("LEVEL1_")[0] if surface else text
    sunlight = 1.0 if surface else math.sin(math.radians(elevation))
    require(sunlight > 0, "the scene was taken at night")
    codes = SENSORS[sensor].reflective
    quantity, divisors = "REFLECTANCE", [sunlight] * len(codes)
    if not surface and "REFLECTANCE_MULT" not in text and sensor in _IRRADIANCES:
        share = sunlight / (math.pi * _distance_to_sun(text) ** 2)
        quantity, divisors = "RADIANCE", [share * light for light in _IRRADIANCES[sensor]]
    scalings = {
        code: (
            _number(group, f"{quantity}_MULT_BAND_{code[1:]}{_IS}", f"{code}'s scale") / divisor,
            _number(group, f"{quantity}_ADD_BAND_{code[1:]}{_IS}", f"{code}'s offset") / divisor,
        )
        for code, divisor in zip(codes, divisors, strict=True)
    }
    return Metadata(file.name, sensor, bool(surface), scalings, (90 - elevation, azimuth % 360))


def _distance_to_sun(text: str) -> float:
    """In astronomical units, on the day of the scene. It is least on 4 January."""
    found = re.search(rf"DATE_ACQUIRED{_IS}([\d-]{{10}})", text)
    if not found:
        raise InputError("it does not state the date")
    day = date.fromisoformat(found[1]).timetuple().tm_yday
    return 1 - 0.01672 * math.cos(2 * math.pi * (day - 4) / 365.256)


def _number(text: str, before: str, what: str) -> float:
    found = re.search(rf"{before}\s*([-+.0-9eE]+)", text)
    if not found:
        raise InputError(f"it does not state {what}")
    return _finite(found[1])


def _finite(text: str) -> float:
    require(math.isfinite(float(text)), f"{text} is not a number")
    return float(text)
