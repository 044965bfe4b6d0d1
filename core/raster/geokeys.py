"""GeoTIFF's keys outside a GeoTIFF, which is how LAS files before version 1.4 name their system."""

from __future__ import annotations

import secrets
import struct

import numpy as np
from osgeo import gdal

_TEXT, _SHORT, _LONG, _DOUBLE = 2, 3, 4, 12
_BYTES = {_TEXT: 1, _SHORT: 2, _LONG: 4, _DOUBLE: 8}
_VERTICAL_KEYS = 4096


def horizontal_crs(keys: list[tuple[int, int, int, int]], doubles: bytes, text: bytes) -> str:
    """The system that GDAL finds in a one-pixel GeoTIFF with these keys; empty if it finds none.

    Parameters
    ----------
    keys : list of (id, tag, count, value or offset)
        The entries of the key directory.
    doubles, text : bytes
        The two records into which the entries point.

    Returns
    -------
    str
        WKT.
    """
    keys = sorted(key for key in keys if 0 < key[0] < _VERTICAL_KEYS)
    directory = np.array([(1, 1, 0, len(keys)), *keys], "<u2").tobytes()
    # Width, height, bits, colours, and the place and length of the pixel.
    image = {256: 1, 257: 1, 258: 8, 262: 1, 273: 0, 279: 1}
    tags = [(tag, _LONG, struct.pack("<I", value)) for tag, value in image.items()]
    tags += [(34735, _SHORT, directory), (34736, _DOUBLE, doubles)]
    tags += [(34737, _TEXT, text.replace(b"\0", b"|") + b"\0")]
    name = f"/vsimem/{secrets.token_hex(8)}.tif"
    gdal.FileFromMemBuffer(name, _tiff([tag for tag in tags if tag[2]]))
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        return str(gdal.Open(name).GetProjection())
    except RuntimeError:
        return ""
    finally:
        gdal.PopErrorHandler()
        gdal.Unlink(name)


def _tiff(tags: list[tuple[int, int, bytes]]) -> bytes:
    head, values = struct.pack("<2sHIH", b"II", 42, 8, len(tags)), b""
    start = len(head) + 12 * len(tags) + 4
    for tag, kind, value in tags:
        head += struct.pack("<HHI", tag, kind, len(value) // _BYTES[kind])
        if len(value) <= 4:
            head += value.ljust(4, b"\0")
        else:
            head += struct.pack("<I", start + len(values))
            values += value
    return head + bytes(4) + values
