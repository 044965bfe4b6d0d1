"""A laser survey: LAS or LAZ files, read in chunks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array, Booleans, Floats
from ...errors import InputError
from ...execution.runtime import check_cancelled, info, report_progress, settled
from ...files import PathLike
from ...names import listing
from ...raster.crs import is_geographic, same_crs, spatial_reference, to_metres
from ...raster.grid import Grid
from ...records import require
from ...units import METRES_PER
from .las_crs import Declared, declared_by, declared_in
from .las_files import files_in, opened
from .point_store import POINT

_POINTS_A_CHUNK = 500_000
# Classes of the LAS standard.
_CLASSES = np.arange(256)
_IS_GROUND = np.isin(_CLASSES, (2, 9))  # or water
_NOISE = (7, 18)
# Coordinates are kept in the files' own steps, within these bounds in m.
_FINEST_STEP, _COARSEST_STEP = 1e-5, 0.01


@dataclass(frozen=True, eq=False)
class Survey:
    files: tuple[Path, ...]
    crs: str
    boxes: Floats  # each file's left, bottom, right and top
    counts: tuple[int, ...]
    metres_across: float  # in a unit of x and y
    metres_up: tuple[float, ...]  # in a unit of each file's z
    step: float  # metres in a level
    # Who gave the unit of z: the "user", the "files", or nobody, so that it is the "map"'s.
    unit_source: str
    left_out: tuple[int, ...]  # classes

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

    def chunks(self, wanted: Booleans) -> Iterator[tuple[int, Array, Booleans, Booleans]]:
        """A file's number, some of its returns, which of them count, and which are ground."""
        counts = ~np.isin(_CLASSES, self.left_out)
        total, read, kept = int(np.dot(self.counts, wanted)), 0, 0
        for file in np.flatnonzero(wanted).tolist():
            for chunk in self._decoded(file):
                points = np.empty(len(chunk), POINT)
                points["x"], points["y"] = chunk.x, chunk.y
                points["level"] = np.rint(np.asarray(chunk.z) * (self.metres_up[file] / self.step))
                points["first"] = np.asarray(chunk.return_number) <= 1
                classes, usable = (
                    np.asarray(chunk.classification),
                    ~np.asarray(chunk.withheld, bool),
                )
                counted = counts.take(classes) & usable
                read, kept = read + len(chunk), kept + int(np.count_nonzero(counted))
                report_progress(read / total)
                yield file, points, counted, _IS_GROUND.take(classes) & usable
        if kept < read:
            listed = listing(self.left_out)
            info(f"{read - kept:,} returns are withheld or in classes {listed}, and are left out.")

    def with_true_boxes(self) -> Survey:
        """The survey with the extents of its returns, whatever its headers say."""
        boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (len(self.files), 1))
        for file, box in enumerate(boxes):
            for chunk in self._decoded(file):
                check_cancelled()
                places = np.array([chunk.x, chunk.y])
                box[:2] = np.minimum(box[:2], places.min(axis=1))
                box[2:] = np.maximum(box[2:], places.max(axis=1))
        return replace(self, boxes=boxes)

    def _decoded(self, file: int) -> Iterator[Any]:
        with opened(self.files[file]) as reader:
            read = 0
            for chunk in reader.chunk_iterator(_POINTS_A_CHUNK):
                read += len(chunk)
                yield chunk
            if read < self.counts[file]:
                raise ValueError("it ends early")


def open_survey(
    path: PathLike,
    height_unit: str = "auto",
    crs: str = "",
    exclude_classes: Iterable[int | str] = (),
    plots_crs: str = "",
) -> Survey:
    """Read the headers of a laser survey.

    Parameters
    ----------
    path : path
        A LAS or LAZ file, a folder of them, or a virtual point cloud (`.vpc`).
    height_unit : {"auto", "m", "dm", "cm", "ft"}
        The unit of z. `auto` reads it from `crs` or the headers.
    crs : str
        WKT of the coordinate system, in place of the files' own.
    exclude_classes : iterable of int
        Classes to leave out of the metrics, beside noise. Ground still serves as ground.
    plots_crs : str
        WKT of the plots' system, which is taken for files that name none.

    Returns
    -------
    Survey
    """
    headers, declared = {}, {}
    for file in files_in(Path(path)):
        with opened(file) as reader:
            if reader.header.point_count:
                headers[file], declared[file] = reader.header, declared_in(reader.header)
    if not headers:
        raise InputError(f"There are no laser returns in '{path}'. Give a LAS or LAZ file.")
    boxes = np.array([[*header.mins[:2], *header.maxs[:2]] for header in headers.values()])
    if not np.isfinite(boxes).all():
        raise InputError(f"The extent in a header of '{path}' is broken. Repair the file.")
    stated = declared_by(crs)
    crs = stated.crs or _shared_crs(declared) or ("" if is_geographic(plots_crs) else plots_crs)
    crs = declared_by(crs).crs
    # Only degrees need steps this fine.
    in_fine_steps = min(header.scales[0] for header in headers.values()) < _FINEST_STEP
    if is_geographic(crs) or (not crs and in_fine_steps and _could_be_degrees(boxes)):
        raise InputError(
            f"'{Path(path).name}' is in degrees. Reproject it to a system in metres, or, if it is "
            "not in degrees, state its system in CRS."
        )
    metres_across = math.sqrt(abs(np.linalg.det(to_metres(crs, boxes[0, :2])[0])))
    require(metres_across > 0, "The returns lie outside their coordinate system. State it in CRS.")
    reference = spatial_reference(crs) if crs else None
    of_map = reference.GetLinearUnits() if reference else 1.0
    metres_up, source = _height_units(declared, stated, height_unit, of_map)
    require(
        bool(crs) or not math.isclose(metres_up[0], METRES_PER["ft"], rel_tol=1e-4),
        "The heights are in feet, so x and y may be too, but the cloud names no coordinate system. "
        "State it in CRS.",
    )
    settled("Point cloud's system", reference.GetName() if reference else "none, in metres")
    sizes = ", ".join(f"{size:.4g} m" for size in dict.fromkeys(metres_up))
    origin = {"user": "as stated", "files": "from the headers", "map": "as on the map"}[source]
    settled("Point cloud's unit of height", f"{sizes}, {origin}")
    step = min(np.array([header.scales[2] for header in headers.values()]) * metres_up)
    return Survey(
        tuple(headers),
        crs,
        boxes,
        tuple(header.point_count for header in headers.values()),
        metres_across,
        metres_up,
        float(np.clip(step, _FINEST_STEP, _COARSEST_STEP)),
        source,
        tuple(sorted({*_NOISE, *map(_class_number, exclude_classes)})),
    )


def _could_be_degrees(boxes: Floats) -> bool:
    return bool((np.abs(boxes) <= (360, 90) * 2).all() and (boxes[:, 2:] - boxes[:, :2] < 1).all())


def _class_number(given: int | str) -> int:
    if not (str(given).isdecimal() and int(given) < len(_CLASSES)):
        raise InputError(
            f"'{given}' is not a class. Give EXCLUDE_CLASSES as numbers, such as 6,14."
        )
    return int(given)


def _shared_crs(declared: dict[Path, Declared]) -> str:
    """Files that name no system share the others'."""
    first = next((file for file in declared if declared[file].crs), next(iter(declared)))
    for file, own in declared.items():
        if own.is_unreadable:
            raise InputError(
                f"The coordinate system in '{file.name}' cannot be read. State it in CRS."
            )
        if not same_crs(declared[first].crs, own.crs):
            raise InputError(
                f"'{first.name}' and '{file.name}' have different coordinate systems. Put the "
                "files of each system in a folder of their own, or state the one of all in CRS."
            )
    return declared[first].crs


def _height_units(
    declared: dict[Path, Declared], stated: Declared, unit: str, of_map: float
) -> tuple[tuple[float, ...], str]:
    """Metres in each file's unit of z, and the `unit_source`."""
    if unit != "auto" or stated.metres_up:
        return (stated.metres_up if unit == "auto" else (METRES_PER[unit],)) * len(declared), "user"
    told = tuple(size for own in declared.values() for size in own.metres_up)
    sizes = []
    for file, own in declared.items():
        possible = own.metres_up or told or (of_map,)
        if not math.isclose(min(possible), max(possible), rel_tol=1e-4):
            raise InputError(
                f"The headers disagree on the unit of the heights in '{file.name}'. State it in "
                "HEIGHT_UNIT."
            )
        sizes.append(possible[0])
    return tuple(sizes), "files" if told else "map"
