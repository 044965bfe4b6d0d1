"""Where a stored file says that a raster is. It may be a stranger's, so only local files count.

A location is a path, a member of an archive, or a subdataset of either:

>>> _split('NETCDF:"/vsizip/data/all.zip/agb.nc":mean')
('NETCDF:"/vsizip/', 'data/all.zip/agb.nc', '":mean')
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from osgeo import gdal

from ..errors import InputError

_FILE = r'(?:/vsi(?:zip|tar|gzip)/(?!vsi))?(?P<path>[^"<>?]+?)'
_PART = r"[\w /:.+()-]*"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf'(?:NETCDF|HDF5|GPKG|HDF4_\w+:\w+):"{_FILE}"{_PART}',
        rf"(?:NETCDF|GPKG):{_FILE}:[\w /.+()-]+",
        rf"SENTINEL2_L(?:1C|2A):{_FILE}:\w+:EPSG_\d+",
        rf"GTIFF_DIR:\d+:{_FILE}",
        _FILE,
    )
]
# What is left of a location must not be another of GDAL's prefixes, a URL or a network share.
_NOT_A_PATH = re.compile(r"[/\\]vsi|[/\\]{2}|\w{2,}:|\{|.*(://|service=)", re.IGNORECASE)
# Formats that hold their own pixels. Others describe web services, or files that may be anywhere.
_SELF_CONTAINED = re.compile(
    "GTiff|COG|LIBERTIFF|SNAP_TIFF|JP2.*|ECW|MrSID|HFA|KEA|PCIDSK|ENVI|EHdr|RST|SAGA|RRASTER|"
    "PCRaster|AIG|AAIGrid|GRASSASCIIGrid|GS.*G|XYZ|USGSDEM|DTED|SRTMHGT|netCDF|HDF[45].*|GRIB|"
    "GPKG|OpenFileGDB|Zarr|SENTINEL2|PNG|JPEG|WEBP|BMP|GIF"
)
_SIDECARS = (".msk", ".ovr", ".MSK", ".OVR")  # GDAL opens these, in whatever format they are
_MAX_VRT_BYTES = 64 * 2**20
_MAX_VRT_DEPTH = 8


def stored_location(folder: Path, location: str) -> str:
    """The location with its path relative to `folder`, so that the two can move together."""
    try:
        before, path, after = _split(location)
    except InputError:
        return location
    if Path(path).absolute().drive != folder.drive:
        return location
    return before + Path(os.path.relpath(_real(Path(path)), _real(folder))).as_posix() + after


def local_location(folder: Path, stored: str) -> str:
    """The reverse. The raster may be missing: a recipe is of use without it."""
    return _checked(_real(folder), stored, set(), 0)


def _real(path: Path) -> Path:
    """With links followed, but still on its drive: Windows resolves a mapped one to its share."""
    resolved = path.resolve()
    is_share = resolved.as_posix().startswith("//")
    return Path(os.path.normpath(path.absolute())) if is_share else resolved


def _split(location: str) -> tuple[str, str, str]:
    found = next(filter(None, (form.fullmatch(location) for form in _FORMS)), None)
    if not found or _NOT_A_PATH.match(found["path"]):
        raise _not_local(location)
    return location[: found.start("path")], found["path"], location[found.end("path") :]


def _checked(folder: Path, location: str, seen: set[str], depth: int) -> str:
    before, relative, after = _split(location)
    path = _real(folder / relative)
    if path.as_posix().startswith("/vsi") or depth > _MAX_VRT_DEPTH:
        raise _not_local(location)
    holder = next(part for part in (path, *path.parents) if part.exists())
    if not holder.is_file() and not holder.is_dir():  # a device or a pipe, which may never end
        raise _not_local(location)
    archive = before[before.index("/") :] if "/" in before else ""
    for file in (f"{archive}{path}{suffix}" for suffix in ("", *_SIDECARS)):
        if file not in seen and gdal.VSIStatL(file):
            seen.add(file)
            for named, is_relative in _files_named_in(file):
                # The members of an archive name one another without its prefix.
                inner = archive + named if is_relative else named
                _checked(path.parent if is_relative else Path.cwd(), inner, seen, depth + 1)
    return f"{before}{path}{after}"


def _files_named_in(file: str) -> Iterator[tuple[str, bool]]:
    """The sources of a VRT, and whether each is relative to it. Nothing is opened as a raster."""
    try:
        driver = gdal.IdentifyDriver(file)
        if driver is None or _SELF_CONTAINED.fullmatch(driver.ShortName):
            return
        size = gdal.VSIStatL(file).size
        if driver.ShortName != "VRT" or size > _MAX_VRT_BYTES:
            raise _not_local(file)
        handle = gdal.VSIFOpenL(file, "rb")
        text = gdal.VSIFReadL(1, size, handle).decode(errors="replace")
        gdal.VSIFCloseL(handle)
        yield from _sources(gdal.ParseXMLString(text), file)
    except RuntimeError as error:
        raise InputError(f"'{file}' cannot be read ({error})") from error


def _sources(element: list[Any], file: str) -> Iterator[tuple[str, bool]]:
    """GDAL gives an element or attribute as [type, name, *children], and ignores letter case."""
    kind, name, *children = element
    if kind not in (gdal.CXT_Element, gdal.CXT_Attribute):
        return
    # These name further files, in ways of their own.
    if re.fullmatch("geoloctransformer|rpctransformer|processingsteps|ooi", name.lower()):
        raise _not_local(file)
    if name.lower() in ("sourcefilename", "sourcedataset"):
        flags = [c[2][1] for c in children if c[1].lower() == "relativetovrt" and len(c) > 2]
        if flags not in ([], ["0"], ["1"]):
            raise _not_local(file)
        yield from ((c[1], flags == ["1"]) for c in children if c[0] == gdal.CXT_Text)
    for child in children:
        yield from _sources(child, file)


def _not_local(location: str) -> InputError:
    return InputError(
        f"'{location:.200}' is not a local raster file, and a stored set may read nothing else. "
        "Save that raster as a GeoTIFF on a local or mapped drive"
    )
