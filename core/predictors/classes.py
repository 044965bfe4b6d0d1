"""Class rasters, such as forest type, as predictors: one indicator for each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import info, settled, stage, warn
from ..execution.tasks import map_tasks
from ..files import PathLike
from ..names import listing
from ..raster.band_names import AMOUNT, CLASSES, ELEVATION, SIGNAL
from ..raster.grid import Grid, Window
from ..raster.source import BandInfo, Source, describe, open_source
from ..records import require
from .bands import Band, glimpse, read_bands
from .graph import Graph
from .node import Node, Predictor, Tile

MAX_CLASSES = 200
# Above this, single precision cannot tell neighbouring codes apart.
_LARGEST_CODE = 2**24
# Whole numbers are classes, though nothing says so, if there are only a few different ones; or
# some more, in patches that do not follow one another in order as terraces do.
_FEW_CLASSES, _SOME_CLASSES = 12, 50
_PIXELS_A_CLASS = 50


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
    bands = read_bands(open_source(raster, zeros_are_data=True), resampling="nearest")[1]
    return [indicator for band in bands for indicator in indicators(band, grid)]


def indicators(band: Predictor, grid: Grid) -> list[Predictor]:
    graph = Graph([band.node], grid)
    # From every pixel, because a sample would miss rare classes.
    codes = class_codes(graph, graph.tiles(), f"'{band.name}'")
    require(codes, f"'{band.name}' has no data in the area. Check its extent and its CRS.")
    info(f"Classes of '{band.name}': {listing(codes)}.")
    if len(codes) == 1:
        warn(f"'{band.name}' has one class, so it predicts nothing. Is it the forest mask?")
    return [Predictor(f"{band.name}_is_{code}", Indicator(band.node, code)) for code in codes]


def read_any_bands(
    raster: Source | PathLike, resampling: str = "auto"
) -> tuple[Grid, list[Predictor]]:
    """As `read_bands`, but a band of classes is marked as such, and is never interpolated."""
    source = open_source(raster)
    grid, predictors = read_bands(source, resampling=resampling)
    stored = describe(source).bands
    for index, predictor in enumerate(predictors):
        band = cast(Band, predictor.node)
        if _holds_classes(band, stored, grid):
            settled(f"The values of '{band.name}'", "classes, which are never averaged")
            node = replace(band, resampling="nearest", holds_classes=True)
            predictors[index] = replace(predictor, node=node)
    return grid, predictors


def _holds_classes(band: Band, stored: Sequence[BandInfo], grid: Grid) -> bool:
    own = stored[band.number - 1]
    is_named = bool(CLASSES.search(own.name))
    is_said = is_named or own.has_legend
    is_amount = not is_named and (AMOUNT.search(own.name) or ELEVATION.search(own.name))
    if is_amount or SIGNAL.search(own.name):
        return False
    if not is_said and (len(stored) > 1 or own.dtype.kind not in "iu"):
        return False
    most = MAX_CLASSES if is_named else _SOME_CLASSES
    if not _are_codes(np.unique(glimpse(band, grid)), most):
        return False
    with stage("Looking for classes", 0, 0):
        values = Graph([band], grid).sample()[0]
    codes, ranks = np.unique(values, return_inverse=True)
    # A mean of 0 and 1 is a share, and one of any two values is as good.
    if not _are_codes(codes, most) or len(codes) < 2 or codes.tolist() == [0, 1]:
        return False
    if is_said or len(codes) == 2 or len(values) < _PIXELS_A_CLASS * len(codes):
        return is_said
    steps = np.abs(np.diff(ranks))
    has_patches, has_jumps = (steps == 0).mean() > 0.5, (steps[steps > 0] > 1).mean() > 0.5
    return len(codes) <= _FEW_CLASSES or bool(has_patches and has_jumps)


def _are_codes(distinct: Floats, most: int) -> bool:
    return len(distinct) <= most and not (distinct % 1).any()


def class_codes(
    graph: Graph, windows: list[Window], name: str, cure: str = "give it under RASTERS"
) -> list[int]:
    """The codes that the graph's one node has in the windows, in order."""
    codes = np.empty(0)
    for found in map_tasks(partial(_distinct, graph), windows):
        codes = np.union1d(codes, found)
        if len(codes) > MAX_CLASSES or (codes % 1).any():
            raise InputError(
                f"{name} does not hold classes: up to {MAX_CLASSES} codes, all whole "
                f"numbers. If it holds measurements, {cure}."
            )
    return [int(code) for code in codes]


def _distinct(graph: Graph, window: Window) -> Floats:
    codes = graph.compute(window)[0].ravel()
    # Classes come in runs, and only the first pixel of each need be sorted.
    codes = codes[np.append(True, codes[1:] != codes[:-1])]
    return np.unique(codes[~np.isnan(codes)])
