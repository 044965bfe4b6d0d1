"""A laser survey: LAS or LAZ files, read in chunks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import laspy
import lazrs
import numpy as np

from ...arrays import Array, Booleans, Floats
from ...errors import InputError
from ...execution.runtime import current_run, info, report_progress, warn
from ...files import PathLike
from ...raster.crs import epsg, is_geographic, same_crs, to_metres
from ...raster.grid import Grid
from ...raster.heights import horizontal, metres_per_height_unit
from .point_store import POINT

_POINTS_A_CHUNK = 500_000
# Whether each class of the LAS standard is ground or water, and whether it is noise.
_IS_GROUND = np.isin(np.arange(256), (2, 9))
_IS_NOISE = np.isin(np.arange(256), (7, 18))
# GeoTIFF keys, as LAS files before version 1.4 use them.
_PROJECTED_KEY, _GEOGRAPHIC_KEY, _VERTICAL_UNIT_KEY, _USER_DEFINED = 3072, 2048, 4099, 32767
_METRES_PER_UNIT_CODE = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
# Heights are kept in the files' own steps, within these bounds in m.
_FINEST_STEP, _COARSEST_STEP = 1e-5, 0.01


@dataclass(frozen=True, eq=False)
class Survey:
    files: tuple[Path, ...]
    crs: str
    boxes: Floats  # each file's left, bottom, right and top
    counts: tuple[int, ...]
    metres_across: float  # in a unit of x and y
    metres_up: float  # in a unit of z
    step: float  # metres in a level

    @property
    def density(self) -> float:
        """Returns per m² of the files' bounding boxes."""
        sides = np.maximum((self.boxes[:, 2:] - self.boxes[:, :2]) * self.metres_across, 1)
        return sum(self.counts) / float(sides.prod(axis=1).sum())

    def grid(self, cell_size: float) -> Grid:
        """Cells on multiples of their size, so that the grids of two surveys coincide."""
        side = cell_size / self.metres_across
        left, bottom = (self.boxes[:, :2].min(axis=0) / side + (1e-9, -1e-7)).tolist()
        right, top = (self.boxes[:, 2:].max(axis=0) / side + (1e-7, -1e-9)).tolist()
        left, top = math.floor(left), math.ceil(top)
        transform = (left * side, side, 0.0, top * side, 0.0, -side)
        return Grid(self.crs, transform, math.floor(top - bottom) + 1, math.floor(right - left) + 1)

    def chunks(self, wanted: Booleans) -> Iterator[tuple[Array, Booleans]]:
        """The `wanted` files' returns as `POINT` records, and which of them are ground."""
        total, read, kept = int(np.dot(self.counts, wanted)), 0, 0
        for index in np.flatnonzero(wanted):
            expected = read + self.counts[index]
            with _opened(self.files[index]) as reader:
                for chunk in reader.chunk_iterator(_POINTS_A_CHUNK):
                    points, is_ground = self._records(chunk)
                    read, kept = read + len(chunk), kept + len(points)
                    report_progress(read / total)
                    yield points, is_ground
                if read < expected:
                    raise ValueError("it ends early")
        if kept < read:
            info(f"{read - kept:,} returns are marked as noise or withheld, and are left out.")

    def _records(self, chunk: Any) -> tuple[Array, Booleans]:
        points = np.empty(len(chunk), POINT)
        points["x"], points["y"] = chunk.x, chunk.y
        points["level"] = np.rint(np.asarray(chunk.z) * (self.metres_up / self.step))
        points["first"] = np.asarray(chunk.return_number) <= 1
        classes = np.asarray(chunk.classification)
        left_out = _IS_NOISE.take(classes) | np.asarray(chunk.withheld, bool)
        if left_out.any():
            points, classes = points.compress(~left_out), classes[~left_out]
        return points, _IS_GROUND.take(classes)


def open_survey(path: PathLike, height_unit: str = "auto") -> Survey:
    """One file, or all the LAS and LAZ files in a folder."""
    headers = {}
    for file in _files(Path(path)):
        with _opened(file) as reader:
            if reader.header.point_count:
                headers[file] = reader.header
    if not headers:
        raise InputError(f"There are no laser returns in '{path}'. Give a LAS or LAZ file.")
    systems = {file: _crs(header) for file, header in headers.items()}
    first = next((file for file in systems if systems[file]), next(iter(systems)))
    crs = horizontal(systems[first])
    for file, other in systems.items():
        if other != systems[first] and not same_crs(crs, horizontal(other)):
            raise InputError(
                f"'{first.name}' and '{file.name}' have different coordinate systems. Put the "
                "files of each system in a folder of their own."
            )
    if is_geographic(crs):
        raise InputError(f"'{first.name}' is in degrees. Reproject it to a system in metres.")
    if not crs:
        warn(f"'{first.name}' names no coordinate system: metres, and the plots' system, assumed.")
    boxes = np.array([[*header.mins[:2], *header.maxs[:2]] for header in headers.values()])
    if not np.isfinite(boxes).all():
        raise InputError(f"The extent in a header of '{path}' is broken. Repair the file.")
    declared = _METRES_PER_UNIT_CODE.get(_keys(headers[first]).get(_VERTICAL_UNIT_KEY, 0))
    if declared and height_unit == "auto":
        metres_up = declared
    else:
        metres_up = metres_per_height_unit(systems[first], height_unit, first.name)
    step = min(header.scales[2] for header in headers.values()) * metres_up
    return Survey(
        tuple(headers),
        crs,
        boxes,
        tuple(header.point_count for header in headers.values()),
        math.sqrt(abs(np.linalg.det(to_metres(crs, boxes[0, :2])[0]))),
        metres_up,
        float(np.clip(step, _FINEST_STEP, _COARSEST_STEP)),
    )


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # QGIS leaves a .copc.laz index beside each file that it shows, with the same returns in it.
    tiles: dict[str, Path] = {}
    for file in sorted(path.iterdir(), key=lambda file: (len(file.name), file.name)):
        if file.suffix.lower() in (".las", ".laz") and not file.name.startswith("."):
            kept = tiles.setdefault(file.stem.removesuffix(".copc"), file)
            if kept != file:
                info(f"'{file.name}' is taken as a copy of '{kept.name}', and is left out.")
    return list(tiles.values())


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    backends, fields = laspy.LazBackend, laspy.DecompressionSelection
    try:
        with laspy.open(
            file,
            laz_backend=backends.LazrsParallel if current_run().threads > 1 else backends.Lazrs,
            # From LAS 1.4 on, fields that are not needed are not even decoded.
            decompression_selection=fields.base() | fields.Z | fields.CLASSIFICATION | fields.FLAGS,
        ) as reader:
            yield reader
    except (OSError, ValueError, laspy.LaspyException, lazrs.LazrsError) as error:
        raise InputError(
            f"Cannot read the point cloud '{file}': {str(error).rstrip('.')}. Check that it is a "
            "complete LAS or LAZ file."
        ) from error


def _keys(header: Any) -> dict[int, int]:
    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    return {key.id: key.value_offset for directory in directories for key in directory.geo_keys}


def _crs(header: Any) -> str:
    for record in [*header.vlrs, *(header.evlrs or ())]:
        if isinstance(record, laspy.vlrs.known.WktCoordinateSystemVlr) and "[" in record.string:
            return str(record.string)
    keys = _keys(header)
    code = keys.get(_PROJECTED_KEY, keys.get(_GEOGRAPHIC_KEY, 0))
    try:
        return epsg(code) if 0 < code < _USER_DEFINED else ""
    except RuntimeError:
        return ""
