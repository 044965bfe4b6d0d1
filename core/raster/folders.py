"""The files in a folder or an archive, which GDAL reads without unpacking it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from osgeo import gdal

from ..errors import InputError
from ..execution.runtime import check_cancelled

_READERS = {".zip": "/vsizip/", ".tar": "/vsitar/", ".tar.gz": "/vsitar/", ".tgz": "/vsitar/"}
# A Sentinel-2 band lies at GRANULE/<tile>/IMG_DATA/R10m/, and its .SAFE may be wrapped in a folder.
_DEEPEST = 6


@dataclass(frozen=True, order=True)
class File:
    location: str  # as GDAL spells it, which a `Path` would not keep

    @property
    def name(self) -> str:
        return Path(self.location).name

    @property
    def stem(self) -> str:
        return Path(self.location).stem

    def text(self, most_bytes: int) -> str:
        status = gdal.VSIStatL(self.location)
        if status and status.size > most_bytes:
            raise InputError("it is far too large")
        with gdal.VSIFile(self.location, "rb") as file:
            return bytes(file.read(status.size) or b"").decode(errors="replace")


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(tuple(_READERS))


def files_in(path: Path) -> list[File]:
    """The files at any depth of a folder, or of a .zip or .tar archive, but for hidden ones."""
    path = path.absolute()
    if path.is_dir():
        found = chain.from_iterable(path.glob("*/" * depth + "*.*") for depth in range(_DEEPEST))
        locations = map(str, found)
    else:
        reader = next((r for end, r in _READERS.items() if path.name.lower().endswith(end)), "")
        root = reader + path.as_posix()
        try:
            members = gdal.ReadDirRecursive(root) if reader else None
        except RuntimeError:
            members = None
        if not members:
            raise InputError(
                f"'{path}' is neither a folder nor a whole .zip or .tar archive. Check the path, "
                "or download it again."
            )
        locations = map(f"{root}/".__add__, members)
    files = []
    for file in map(File, locations):
        check_cancelled()
        if not file.name.startswith("."):
            files.append(file)
    return sorted(files)
