"""Optical sensors, and the part that each band plays in an index. Loads nothing heavy."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

# Each role, and the wavelengths in nanometres that can play it: the least, the best and the most.
ROLES = {
    "blue": (450, 485, 515),
    "green": (530, 560, 590),
    "red": (630, 660, 690),
    "rededge1": (695, 705, 725),
    "rededge2": (730, 740, 755),
    "nir": (770, 840, 900),
    "swir1": (1550, 1610, 1750),
    "swir2": (2080, 2200, 2350),
}
# The roles and the other common names of optical bands, by how they are spelled without spaces.
_COMMON_NAMES = {
    "coastal": "coastal(aerosol)?",
    "blue": "blue",
    "green": "green",
    "red": "red",
    "rededge1": "re1|rededge(1|070)?",
    "rededge2": "re2|rededge(2|074)",
    "rededge3": "re3|rededge(3|078)",
    "nir": "(broad)?(nir1?|nearinfrared|nearir)(broad)?",
    "nir08": "nir08|nirnarrow|narrownir|rededge4",
    "nir09": "nir09|nir2",
    "swir1": "(swir|shortwaveinfrared)16?",
    "swir2": "(swir|shortwaveinfrared)22?",
}
# By preference, where an image has several.
QUALITY_BANDS = ("SCL", "QA_PIXEL", "FMASK", "PIXEL_QA", "BQA", "QA60")
# The classes of Sentinel-2's SCL band, by code.
SCENE_CLASSES = (
    *("nodata", "defective", "dark", "cloud_shadow", "vegetation", "bare"),
    *("water", "unclassified", "probable_cloud", "cloud", "cirrus", "snow"),
)
CLEAR_CLASSES = (4, 5)
HAZE_MODELS = {
    "none": "Leave the values as they are",
    "dos": "Subtract each band's darkest values",
    "cost": "Also make up for sunlight lost on the way down",
}


@dataclass(frozen=True)
class Sensor:
    title: str
    reflective: tuple[str, ...]  # the bands that measure reflected sunlight
    roles: Mapping[str, str]
    # The usual orders of a stack whose bands have no names; one for each number of bands.
    stacks: tuple[str, ...]
    # Weights of blue, green, red, nir, swir1 and swir2 in brightness, greenness and wetness.
    tasseled_cap: tuple[tuple[float, ...], ...]
    product: str  # what marks the names of its products, as a pattern
    unreflective: tuple[str, ...]  # its thermal, panchromatic and cirrus bands
    # The scale and offset of its surface reflectance, in the products that have an offset.
    shifted: tuple[float, float]

    @property
    def codes(self) -> set[str]:
        return {*self.reflective, *self.unreflective, *QUALITY_BANDS, ""}


_COLLECTION_2 = 2.75e-5, -0.2


def _thematic_mapper(title: str, product: str) -> Sensor:
    return Sensor(
        title,
        ("B1", "B2", "B3", "B4", "B5", "B7"),
        {"blue": "B1", "green": "B2", "red": "B3", "nir": "B4", "swir1": "B5", "swir2": "B7"},
        ("B1 B2 B3 B4 B5 B7", "B1 B2 B3 B4 B5 B6 B7"),
        (  # Crist (1985)
            (0.2043, 0.4158, 0.5524, 0.5741, 0.3124, 0.2303),
            (-0.1603, -0.2819, -0.4934, 0.7940, -0.0002, -0.1446),
            (0.0315, 0.2021, 0.3102, 0.1594, -0.6806, -0.6109),
        ),
        product,
        ("B6", "B8"),
        _COLLECTION_2,
    )


def _land_imager(title: str, product: str) -> Sensor:
    return Sensor(
        title,
        ("B1", "B2", "B3", "B4", "B5", "B6", "B7"),
        {"blue": "B2", "green": "B3", "red": "B4", "nir": "B5", "swir1": "B6", "swir2": "B7"},
        ("B2 B3 B4 B5 B6 B7", "B1 B2 B3 B4 B5 B6 B7"),
        (  # Baig et al. (2014)
            (0.3029, 0.2786, 0.4733, 0.5599, 0.5080, 0.1872),
            (-0.2941, -0.2430, -0.5424, 0.7276, 0.0713, -0.1608),
            (0.1511, 0.1973, 0.3283, 0.3407, -0.7117, -0.4559),
        ),
        product,
        ("B8", "B9", "B10", "B11"),
        _COLLECTION_2,
    )


SENSORS = {
    "sentinel2": Sensor(
        "Sentinel-2",
        ("B1", "B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B10", "B11", "B12"),
        dict(zip(ROLES, ("B2", "B3", "B4", "B5", "B6", "B8", "B11", "B12"), strict=True)),
        (
            "B2 B3 B4 B8",
            "B2 B3 B4 B8 B11 B12",
            "B2 B3 B4 B5 B6 B7 B8 B8A B11 B12",
            "B1 B2 B3 B4 B5 B6 B7 B8 B8A B9 B11 B12",
            "B1 B2 B3 B4 B5 B6 B7 B8 B8A B9 B10 B11 B12",
        ),
        (  # Shi and Xu (2019)
            (0.3510, 0.3813, 0.3437, 0.7196, 0.2396, 0.1949),
            (-0.3599, -0.3533, -0.4734, 0.6633, 0.0087, -0.2856),
            (0.2578, 0.2305, 0.0883, 0.1071, -0.7611, -0.5308),
        ),
        r"S2[A-D]_|SENTINEL.?2(?!\d)|HLS.S30|T\d\d[A-Z]{3}_\d{8}T",
        (),
        (1e-4, -0.1),
    ),
    "landsat4": _thematic_mapper("Landsat 4 TM", r"LT0?4|LANDSAT.?4(?!\d)"),
    "landsat5": _thematic_mapper("Landsat 5 TM", r"LT0?5|LANDSAT.?5(?!\d)"),
    "landsat7": _thematic_mapper("Landsat 7 ETM+", r"LE0?7|LANDSAT.?7(?!\d)"),
    "landsat8": _land_imager("Landsat 8 OLI", r"L[CO]0?8|LANDSAT.?8(?!\d)|HLS.L30"),
    "landsat9": _land_imager("Landsat 9 OLI", r"L[CO]0?9|LANDSAT.?9(?!\d)"),
}

_BAND_CODE = re.compile(
    rf"(?<![A-Z0-9])(?:B(?:AND_?)?0?(\d\d?A?)|C?({'|'.join(QUALITY_BANDS)}))(?![A-Z0-9])"
)
_WORDS_A_NAME = 4
# Words that mark a layer as derived from a band, or as describing it, rather than the band itself.
_DERIVED = re.compile(
    r"W\d+|SD|STD|STDD?EV|VAR|VARIANCE|CV|IQR|MAD|SPREAD|RANGE|COUNT|SUM|RATIO|DIFF?|DIFFERENCE|"
    r"INDEX|NDVI|SLOPE|TREND|COVER|GLCM|TEXTURE|CONTRAST|ENT|ENTROPY|ASM|CORR|CORRELATION|DISS|"
    r"DISSIMILARITY|IDM|HOMOGENEITY|SAVG|MSK|GM|ZENITH|AZIMUTH"
)


def band_code(name: str) -> str:
    """The sensor's own code, anywhere in the name of a band or a file; empty if it has none.

    >>> [band_code(name) for name in ("B04", "SR_B5_median", "T33UUP_B8A_20m", "scl", "sr_band3")]
    ['B4', 'B5', 'B8A', 'SCL', 'B3']
    >>> [band_code(name) for name in ("B5_w3_mean", "B8_stdDev", "B8_B4_nd")]
    ['', '', '']
    """
    words = _words(name)
    text = "_".join(words).replace("SCENE_CLASSIFICATION", "SCL")
    found = list(_BAND_CODE.finditer(text))
    codes = [code[2] or f"B{code[1]}" for code in found]
    # Of several codes, only one that ends the name counts.
    is_single = len(set(codes)) == 1 or (found and found[-1].end() == len(text))
    return codes[-1] if is_single else ""


def common_name(name: str) -> str:
    """The role, or other common name of an optical band, that a name spells out; else empty.

    >>> [common_name(name) for name in ("Near infrared", "red_edge_2", "Red x 10,000", "nir_red")]
    ['nir', 'rededge2', 'red', '']
    """
    words, found = [word.lower() for word in _words(name)], set()
    while words:
        for count in range(min(_WORDS_A_NAME, len(words)), 0, -1):
            spelled = "".join(words[:count])
            if fits := {key for key, form in _COMMON_NAMES.items() if re.fullmatch(form, spelled)}:
                found |= fits
                break
        words = words[count:]
    return found.pop() if len(found) == 1 else ""


def role_named(name: str) -> str:
    """The role that a name spells out; else empty."""
    return role if (role := common_name(name)) in ROLES else ""


def sensor_named(file_names: Iterable[str]) -> str:
    """The key of the one sensor that the names of these files state; else empty."""
    text = " ".join(file_names).upper()
    keys = [key for key, s in SENSORS.items() if re.search(f"(?<![A-Z0-9])({s.product})", text)]
    return keys[0] if len(keys) == 1 else ""


def possible_sensors(band_names: Sequence[str]) -> list[str]:
    """The sensors that the names point to, one of each kind. Plain B1 to B7 point to none.

    >>> possible_sensors(["SR_B3", "SR_B4", "SR_B5"]), possible_sensors(["B8", "B11"])
    (['landsat5', 'landsat8'], ['sentinel2'])
    """
    codes = set(map(band_code, band_names)) - {""}
    numbered = codes - set(QUALITY_BANDS)
    surface = {band_code(name) for name in band_names if "SR_B" in name.upper()} - {""}
    if surface:
        return ["landsat8"] if "B6" in surface else ["landsat5", "landsat8"]
    if not numbered:
        return []
    # Landsat's B8 is panchromatic, and is not stacked without its near infrared, B5.
    has_nir = "B8" in codes and "B5" not in codes
    if codes & {"B8A", "SCL", "QA60"} or has_nir or ("B12" in codes and "B10" not in codes):
        return ["sentinel2"]
    if codes & {"QA_PIXEL", "PIXEL_QA", "BQA"}:
        return ["landsat5", "landsat8"]
    # Any camera's bands may be numbered from 1.
    is_counted = numbered == {f"B{number + 1}" for number in range(len(numbered))}
    return ["sentinel2", "landsat8"] if "B8" in codes and not is_counted else []


def recognise_sensor(file_name: str, band_names: Sequence[str]) -> str:
    """The key of the one sensor that the names allow, else empty.

    >>> recognise_sensor("a.tif", ["B02", "B03", "B04", "B08"]), recognise_sensor("a.tif", ["B4"])
    ('sentinel2', '')
    """
    codes, named = set(map(band_code, band_names)), sensor_named([file_name])
    if named and any(codes) and codes <= SENSORS[named].codes:
        return named
    if {band_code(n) for n in band_names if "SR_B" in n.upper()} == {
        *SENSORS["landsat5"].reflective
    }:
        return "landsat5"
    possible = possible_sensors(band_names)
    return possible[0] if len(possible) == 1 else ""


def _words(name: str) -> list[str]:
    """No words, if the name is that of a derived layer."""
    words = re.findall(r"[^\W_]+", name.upper())
    return [] if any(map(_DERIVED.fullmatch, words)) else words
