"""A survey's returns as heights above the ground, one square block of cells at a time."""

from __future__ import annotations

import math
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Booleans, Floats, Integers
from ...errors import InputError, OutputError
from ...execution.jit import kernel
from ...execution.runtime import info, warn
from ...files import PathLike
from ...raster.crs import same_crs
from ...raster.grid import BLOCK, Grid, Window
from ...raster.source import Source
from ...records import require
from ..bands import height_band
from ..graph import Graph
from .ground import ground_from_model, ground_from_returns
from .height_metrics import TALLEST
from .point_store import PointStore
from .survey import Survey

GROUND_MARGIN = 30.0
_POINTS_A_BLOCK = 1_000_000
_DEEPEST = -10.0
_STRAY_SHARE = 0.01
# A cloud holds heights already if this share of its ground, or lacking that of all its returns,
# lies within this many metres of zero.
_LEVEL_GROUND, _LEVEL_RETURNS = (0.9, 0.5), (0.001, 2.0)


@dataclass(frozen=True, eq=False)
class Block:
    window: Window
    points: Array  # `POINT` records, with levels above the ground
    cells: Integers  # each point's cell, counted row by row in the window
    tally: Counter[str]


class PointCloud:
    """Made by `sorted_cloud`. Any thread may call `block`."""

    def __init__(self, survey: Survey, grid: Grid, returns: PointStore, ground: PointStore) -> None:
        self.survey, self.grid = survey, grid
        self.cell_size = grid.transform[1] * survey.metres_across
        self._returns, self._ground = returns, ground
        side = math.sqrt(_POINTS_A_BLOCK / survey.density) / self.cell_size
        # A power of two, so that whole blocks make up a tile of the output.
        self.side = min(2 ** max(int(math.log2(side)), 0), BLOCK)
        self._across = -(-grid.width // self.side)
        self._model: Graph | None = None
        self._is_level = False

    def load(self, files: Booleans, ground: str, dem: Source | PathLike | None) -> None:
        """Decode the files once, and settle where the ground comes from."""
        if dem:
            own, band = height_band(dem)
            in_place = same_crs(own.crs, self.grid.crs)
            self._model = Graph([band], own if in_place else self.survey.grid(own.cell_size))
        tally: Counter[str] = Counter()
        for points, is_ground in self.survey.chunks(files):
            blocks = self._numbers(points, self.grid.window, self.side)
            self._returns.add(points, blocks)
            tally.update(all=len(points), outside=_count(blocks < 0))
            if not dem and ground != "none":
                self._ground.add(points.compress(is_ground), blocks.compress(is_ground))
                metres = np.abs(points["level"]) * self.survey.step
                tally.update(
                    ground=_count(is_ground),
                    level_ground=_count(is_ground & (metres <= _LEVEL_GROUND[1])),
                    level_returns=_count(metres <= _LEVEL_RETURNS[1]),
                )
        if tally["outside"]:
            message = (
                f"{tally['outside']:,} returns lie outside the extent that the files' headers "
                "state, and cannot be used. Repair the headers by saving the files anew."
            )
            require(tally["outside"] <= _STRAY_SHARE * tally["all"], message)
            warn(message)
        self._is_level = not dem and (ground == "none" or _holds_heights(tally, ground))

    def windows(self, region: Window) -> list[Window]:
        """The blocks that hold returns and overlap `region`."""
        region &= self.grid.window
        if not region.size:
            return []
        top, left = region.row % self.side, region.column % self.side
        side = self.side
        whole = Window(
            region.row - top, region.column - left, region.height + top, region.width + left
        )
        blocks = (Window(part.row, part.column, side, side) for part in whole.split(side, side))
        return [block & self.grid.window for block in blocks if self._key(block) in self._returns]

    def block(self, window: Window) -> Block:
        points = self._returns.load(self._key(window))
        tally = Counter(all=len(points))
        if not self._is_level:
            ground = self._ground_under(points, window)
            if (unknown := np.isnan(ground)).any():
                tally["no_ground"] = _count(unknown)
                points, ground = points.compress(~unknown), ground[~unknown]
            points["level"] -= np.rint(ground / self.survey.step).astype(np.int32)
        low, high = _DEEPEST / self.survey.step, TALLEST / self.survey.step
        tally["implausible"] = _count((points["level"] < low) | (points["level"] > high))
        return Block(window, points, self._numbers(points, window, 1), tally)

    def _ground_under(self, points: Array, window: Window) -> Floats:
        if self._model:
            return ground_from_model(self._model, points["x"], points["y"])
        # The neighbours' ground returns too, so that no seam shows between blocks or files.
        around = window.grown(math.ceil(GROUND_MARGIN / self.cell_size))
        near = self._ground.load(*map(self._key, self.windows(around)))
        near = near.compress(self._numbers(near, around, 1) >= 0)
        metres = self.survey.metres_across
        ground = [near["x"] * metres, near["y"] * metres, near["level"] * self.survey.step]
        x, y = points["x"] * metres, points["y"] * metres
        return ground_from_returns(np.column_stack(ground), x, y)

    def _key(self, block: Window) -> int:
        return block.row // self.side * self._across + block.column // self.side

    def _numbers(self, points: Array, window: Window, side: int) -> Integers:
        left, size, _, top, _, _ = self.grid.transform
        place = (window.row, window.column, window.height, window.width)
        return _square_numbers(points, left, top, size, place, side.bit_length() - 1)


@kernel
def _square_numbers(
    points: Array, left: float, top: float, size: float, window: tuple[int, ...], shift: int
) -> Integers:
    """The square of 2^`shift` cells that holds each point, row by row; −1 outside the window."""
    first_row, first_column, height, width = window
    across = ((width - 1) >> shift) + 1
    numbers = np.empty(len(points), np.int64)
    for i in range(len(points)):
        # The small term keeps rounding from moving a return that is exactly on an edge.
        row = int(np.floor((top - points[i]["y"]) / size + 1e-8)) - first_row
        column = int(np.floor((points[i]["x"] - left) / size + 1e-8)) - first_column
        inside = 0 <= row < height and 0 <= column < width
        numbers[i] = (row >> shift) * across + (column >> shift) if inside else -1
    return numbers


@contextmanager
def sorted_cloud(survey: Survey, grid: Grid) -> Iterator[PointCloud]:
    """An empty cloud on temporary files, which vanish with it even if the process is killed."""
    try:
        with tempfile.TemporaryFile() as returns, tempfile.TemporaryFile() as ground:
            yield PointCloud(survey, grid, PointStore(returns), PointStore(ground))
    except OSError as error:
        raise OutputError(
            f"Cannot keep the returns in '{tempfile.gettempdir()}': {error.strerror}. They take "
            "up to 42 bytes each. Make room there, or point TMPDIR at a larger disk."
        ) from error


def report_heights(tally: Counter[str]) -> None:
    """Tell of the blocks' doubtful returns, and stop if they are the majority."""
    troubles = {
        "no_ground": "have no ground under them, and are left out. Check that the ground class "
        "or the DEM covers the cloud.",
        "implausible": f"are not between {_DEEPEST:g} and {TALLEST:g} m above the ground. Check "
        "GROUND, DEM and HEIGHT_UNIT, and classify stray returns as noise.",
    }
    for key, trouble in troubles.items():
        message = f"{tally[key]:,} of {tally['all']:,} returns {trouble}"
        if tally[key] > tally["all"] / 2 and (key == "implausible" or tally[key] == tally["all"]):
            raise InputError(message)
        if tally[key]:
            warn(message)


def _count(marked: Booleans) -> int:
    return int(np.count_nonzero(marked))


def _holds_heights(tally: Counter[str], ground: str) -> bool:
    if tally["ground"]:
        is_level = tally["level_ground"] >= _LEVEL_GROUND[0] * tally["ground"]
    else:
        is_level = tally["level_returns"] >= _LEVEL_RETURNS[0] * tally["all"]
    if ground == "auto" and is_level:
        info("The ground is at zero, so the cloud is taken to hold heights above it already.")
        return True
    if not tally["ground"]:
        raise InputError(
            "No returns are classified as ground (class 2). Classify them or give a DEM. If the "
            "cloud holds heights above the ground already, set GROUND to none."
        )
    info(f"Heights are measured from {tally['ground']:,} ground returns.")
    return False
