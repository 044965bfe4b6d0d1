"""What a LAS header says of its coordinate system and of the unit of its heights."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from ...errors import InputError
from ...raster.crs import epsg, spatial_reference
from ...raster.geokeys import horizontal_crs
from ...raster.heights import horizontal

_WKT, _DIRECTORY, _DOUBLES, _TEXT = 2112, 34735, 34736, 34737
_PROJECTED, _VERTICAL, _VERTICAL_NAME, _VERTICAL_UNIT = 3072, 4096, 4097, 4099
_USER_DEFINED = 32767
_US_FOOT = 1200 / 3937
_METRES_PER_UNIT_CODE = {9001: 1.0, 9002: 0.3048, 9003: _US_FOOT, 1033: 0.01, 1025: 0.001}
_FEET = re.compile(r"foot|feet|(?<![a-z])(us)?ft", re.IGNORECASE)
_UNIT = re.compile(r'UNIT\s*\[\s*"([^"]*)"\s*,\s*(\d*\.?\d+)')


@dataclass(frozen=True)
class Declared:
    crs: str = ""  # the horizontal part
    metres_up: tuple[float, ...] = ()  # in a unit of z, by each record that tells
    is_unreadable: bool = False  # a horizontal system is named, in a way that cannot be read
    is_coded: bool = False  # by an EPSG code among GeoTIFF keys


def declared_in(header: Any) -> Declared:
    records = {
        (record.user_id, record.record_id): bytes(record.record_data_bytes())
        for record in [*header.vlrs, *(header.evlrs or ())]
        if record.user_id in ("LASF_Projection", "liblas")
    }
    wkt, *keys = (
        records.get(("LASF_Projection", number), b"")
        for number in (_WKT, _DIRECTORY, _DOUBLES, _TEXT)
    )
    texts = (text.decode("latin-1") for text in (wkt, records.get(("liblas", _WKT), b"")))
    standard, liblas = map(declared_by, texts)
    by_keys = _declared_by_keys(*keys)
    # libLAS wrote a user-defined system's false origin into the keys in metres, whatever its unit.
    found = [standard, by_keys, liblas] if by_keys.is_coded else [standard, liblas, by_keys]
    crs = next((part.crs for part in found if part.crs), "")
    metres_up = next((part.metres_up for part in found if part.metres_up), ())
    return Declared(crs, metres_up, not crs and any(part.is_unreadable for part in found))


@lru_cache(maxsize=64)
def declared_by(wkt: str) -> Declared:
    """Each part is read alone, since many writers' compound systems are no valid WKT.

    >>> declared_by('COMPD_CS["site",VERT_CS["h",UNIT["foot",0.3048]]]').metres_up
    (0.3048,)
    """
    vertical = _part(wkt, "VERT_?CS|VERTCRS")
    # Some writers give every unit the size 1, so a foot is known by its name.
    sizes = [
        _US_FOOT if _FEET.search(name) and float(size) == 1 else float(size)
        for name, size in _UNIT.findall(vertical)[-1:]
    ]
    flat = re.sub(rf",\s*{re.escape(vertical)}", "", wkt) if vertical else wkt
    flat = _part(flat, "PROJCS|PROJCRS") or _part(flat, "GEOGCS|GEOGCRS|LOCAL_CS|ENGCRS")
    try:
        return Declared(_placed(horizontal(flat)), tuple(filter(None, sizes)))
    except InputError:
        return Declared("", tuple(filter(None, sizes)), is_unreadable=True)


def _part(wkt: str, keywords: str) -> str:
    """The first node with one of these keywords, up to its closing bracket."""
    if not (start := re.search(rf"\b({keywords})\s*\[", wkt)):
        return ""
    rest = wkt[start.end() :]
    depths = accumulate((letter == "[") - (letter == "]") for letter in rest)
    end = next((at for at, depth in enumerate(depths, 1) if depth < 0), len(rest))
    return start[0] + rest[:end]


def _placed(crs: str) -> str:
    """A local system in metres says no more than none at all."""
    reference = spatial_reference(crs) if crs else None
    return "" if reference and reference.IsLocal() and reference.GetLinearUnits() == 1 else crs


@lru_cache(maxsize=64)
def _declared_by_keys(directory: bytes, doubles: bytes, text: bytes) -> Declared:
    entries = np.frombuffer(directory, "<u2", len(directory) // 8 * 4).reshape(-1, 4)[1:].tolist()
    if not entries:
        return Declared()
    codes = {key: value for key, tag, _, value in entries if not tag}
    names = {key: text[at : at + count] for key, tag, count, at in entries if tag == _TEXT}
    crs = _placed(horizontal_crs(list(map(tuple, entries)), doubles, text))
    of_unit = _METRES_PER_UNIT_CODE.get(codes.get(_VERTICAL_UNIT, 0))
    of_system: tuple[float, ...] = ()
    with suppress(RuntimeError):
        of_system = declared_by(epsg(codes[_VERTICAL])).metres_up if _VERTICAL in codes else ()
    if _FEET.search(names.get(_VERTICAL_NAME, b"").decode("latin-1")):
        of_system = (_US_FOOT,)
    # A system in metres with the unit foot is how heights in feet are usually written.
    if of_unit and of_system == (1.0,):
        of_system = ()
    metres_up = (of_unit, *of_system) if of_unit else of_system
    is_coded = 0 < codes.get(_PROJECTED, 0) < _USER_DEFINED
    return Declared(crs, metres_up, is_coded and not crs, is_coded)
