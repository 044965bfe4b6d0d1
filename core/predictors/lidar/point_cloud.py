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
from ...raster.grid import BLOCK, Grid, Window
from ..graph import Graph
from .ground import Ground, ground_from_model, ground_from_returns
from .height_checks import (
    SAMPLING,
    holds_heights,
    tally_canopy,
    tally_floors,
    tally_ground,
    without_strays,
)
from .point_store import PointStore, only
from .survey import Survey

GROUND_MARGIN = 30.0
_POINTS_A_BLOCK = 1_000_000


class WrongExtent(InputError):
    """Returns lie outside the grid, which the headers' extents gave."""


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
        self._is_level = self._has_ground = False

    def load(self, files: Booleans, ground: Ground) -> None:
        """Decode the files once, and settle where the ground comes from."""
        self._model = ground.model(self.survey)
        tally: Counter[str] = Counter()
        for file, points, counted, is_ground in self.survey.chunks(files):
            blocks = self._numbers(points, self.grid.window, self.side)
            if (counted & (blocks < 0)).any():
                raise WrongExtent(
                    f"'{self.survey.files[file].name}' has returns outside the extent that its "
                    "header states. Repair it by saving it again."
                )
            self._returns.add(
                only(points, counted), blocks if counted.all() else blocks[counted], file
            )
            rows = np.flatnonzero(is_ground)
            # Unless the ground returns are to be the ground, they only check it.
            rows = rows[:: SAMPLING if ground.dem or ground.source == "none" else 1]
            self._ground.add(on_ground := points.take(rows), blocks[rows], file)
            tally.update(tally_ground(on_ground["level"] * self.survey.step))
        self._has_ground = tally["ground"] > 0
        self._is_level = holds_heights(tally, ground)

    def windows(self, region: Window) -> list[Window]:
        """The blocks that hold returns and overlap `region`."""
        return [block for block in self._squares(region) if self._key(block) in self._returns]

    def _squares(self, region: Window) -> list[Window]:
        region &= self.grid.window
        if not region.size:
            return []
        top, left = region.row % self.side, region.column % self.side
        side = self.side
        whole = Window(
            region.row - top, region.column - left, region.height + top, region.width + left
        )
        blocks = (Window(part.row, part.column, side, side) for part in whole.split(side, side))
        return [block & self.grid.window for block in blocks]

    def block(self, window: Window) -> Block:
        key, step = self._key(window), self.survey.step
        points = self._returns.load([key], self.survey.boxes)
        tally = Counter(all=len(points), repeated=self._returns.count(key) - len(points))
        if not self._is_level:
            ground = self._ground_under(points, window)
            if (unknown := np.isnan(ground)).any():
                tally["no_ground"] = int(unknown.sum())
                points, ground = only(points, ~unknown), ground[~unknown]
            points["level"] -= np.rint(ground / step).astype(np.int32)
        if self._model and len(marked := self._ground.load([key], self.survey.boxes)):
            under = ground_from_model(self._model, marked["x"], marked["y"])
            tally.update(tally_ground(marked["level"] * step - under))
        if not self._has_ground:
            tally.update(tally_floors(points, self.survey))
        tally.update(tally_canopy(points, self.survey))
        points = without_strays(points, step, tally)
        return Block(window, points, self._numbers(points, window, 1), tally)

    def _ground_under(self, points: Array, window: Window) -> Floats:
        if self._model:
            return ground_from_model(self._model, points["x"], points["y"])
        # The neighbours' ground returns too, so that no seam shows between blocks or files.
        around = window.grown(math.ceil(GROUND_MARGIN / self.cell_size))
        near = self._ground.load(map(self._key, self._squares(around)), self.survey.boxes)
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
