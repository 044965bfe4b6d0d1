"""Class rasters, such as forest type, as predictors: one indicator for each class."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import info, warn
from ..execution.tasks import map_tasks
from ..files import PathLike
from ..names import listing
from ..raster.grid import Grid, Window
from ..raster.source import Source, open_source
from ..records import require
from .bands import read_bands
from .graph import Graph
from .node import Node, Predictor, Tile

MAX_CLASSES = 200
# Above this, single precision cannot tell neighbouring codes apart.
_LARGEST_CODE = 2**24


@dataclass(frozen=True)
class Indicator(Node):
    """1 where `classes` holds `code`, and 0 where it holds another."""

    classes: Node
    code: int

    def __post_init__(self) -> None:
        require(abs(self.code) < _LARGEST_CODE, f"Class codes must be below {_LARGEST_CODE:,}.")

    def compute(self, tile: Tile) -> Floats:
        return self.of(tile.read(self.classes))

    def of(self, codes: Floats) -> Floats:
        return np.where(np.isnan(codes), codes, codes == self.code)


def class_predictors(raster: Source | PathLike, grid: Grid) -> list[Predictor]:
    """`<band>_is_<code>` for each class that occurs on `grid`. Codes are never interpolated."""
    predictors = []
    for band in read_bands(open_source(raster, zeros_are_data=True), resampling="nearest")[1]:
        graph = Graph([band.node], grid)
        # From every pixel, because a sample would miss rare classes.
        codes = class_codes(graph, graph.tiles(), f"'{band.name}'")
        require(codes, f"'{band.name}' has no data in the area. Check its extent and its CRS.")
        info(f"Classes of '{band.name}': {listing(codes)}.")
        if len(codes) == 1:
            warn(f"'{band.name}' has one class, so it predicts nothing. Is it meant as a MASK?")
        predictors += [Predictor(f"{band.name}_is_{c}", Indicator(band.node, c)) for c in codes]
    return predictors


def class_codes(graph: Graph, windows: list[Window], name: str) -> list[int]:
    """The codes that the graph's one node has in the windows, in order."""
    codes = np.empty(0)
    for found in map_tasks(partial(_distinct, graph), windows):
        codes = np.union1d(codes, found)
        if len(codes) > MAX_CLASSES or (codes % 1).any():
            raise InputError(
                f"{name} does not hold classes: up to {MAX_CLASSES} codes, all whole "
                "numbers. If it holds measurements, give it under RASTERS."
            )
    return [int(code) for code in codes]


def _distinct(graph: Graph, window: Window) -> Floats:
    codes = graph.compute(window)[0].ravel()
    # Classes come in runs, and only the first pixel of each need be sorted.
    codes = codes[np.append(True, codes[1:] != codes[:-1])]
    return np.unique(codes[~np.isnan(codes)])
