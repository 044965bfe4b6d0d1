"""Finding and opening the LAS and LAZ files of a survey."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import laspy
import lazrs

from ...errors import InputError
from ...execution.runtime import current_run, info

_FAULTS = (
    *(OSError, ValueError, OverflowError, struct.error),
    *(laspy.LaspyException, lazrs.LazrsError),
)


def files_in(path: Path) -> list[Path]:
    """The file itself, or those in a folder, or those that a virtual point cloud lists."""
    if path.is_dir():
        return _tiles(path)
    return _listed(path) if path.suffix.lower() == ".vpc" else [path]


@contextmanager
def opened(file: Path) -> Iterator[Any]:
    backends, fields = laspy.LazBackend, laspy.DecompressionSelection
    try:
        with laspy.open(
            file,
            laz_backend=backends.LazrsParallel if current_run().threads > 1 else backends.Lazrs,
            # From LAS 1.4 on, fields that are not needed are not even decoded.
            decompression_selection=fields.base() | fields.Z | fields.CLASSIFICATION | fields.FLAGS,
        ) as reader:
            yield reader
    except BaseException as error:
        # The decoder's panic is no `Exception`, and its class cannot be imported.
        if not isinstance(error, _FAULTS) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"Cannot read the point cloud '{file}': {str(error).rstrip('.')}. Check that it is a "
            "complete LAS or LAZ file. If it is, save it again with QGIS, PDAL or LAStools."
        ) from error


def _tiles(folder: Path) -> list[Path]:
    # QGIS leaves a .copc.laz index beside each file that it shows, with the same returns in it.
    tiles: dict[str, Path] = {}
    for file in sorted(folder.iterdir(), key=lambda file: (len(file.name), file.name)):
        if file.suffix.lower() in (".las", ".laz") and not file.name.startswith("."):
            kept = tiles.setdefault(file.stem.removesuffix(".copc"), file)
            if kept != file:
                info(f"'{file.name}' is taken as a copy of '{kept.name}', and is left out.")
    return list(tiles.values())


def _listed(index: Path) -> list[Path]:
    try:
        items = [item["assets"] for item in json.loads(index.read_bytes())["features"]]
        links = [str(item["data"]["href"]) for item in items]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"Cannot read '{index}' as a virtual point cloud. Build it again, or give the folder "
            "of its files."
        ) from error
    for link in links:
        if "://" in link or not (index.parent / link).is_file():
            raise InputError(
                f"'{index.name}' lists '{link}', which is not a file on this computer. Put the "
                "file there, or build the virtual point cloud again from the files that you have."
            )
    return list(dict.fromkeys(index.parent / link for link in links))
