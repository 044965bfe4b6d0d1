"""What a map says of itself, so an estimate can tell whose it is and what it leaves out."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, cast

import numpy as np

from ..arrays import Floats, Integers
from ..files import PathLike
from ..predictors.bands import Band, read_bands
from ..predictors.node import Node, Tile
from ..raster.grid import Grid, Window
from ..raster.source import Source, describe, open_source, read_failure

_PREFIX = "STANDWISE_"
_MOST_BYTES = 3 * 2**28


@dataclass(frozen=True)
class Stamp:
    """Band metadata of the rasters that a model writes. A map made elsewhere has none."""

    holds: str = ""  # prediction, interval or applicability
    model: str = ""  # its `fingerprint`
    rmse: str = ""  # of the model, at held-out plots
    gaps: str = ""  # only if it was cut to a mask: the share of that mask without a prediction
    land: str = ""  # `Land`, as JSON
    partial: str = ""  # `PartialCells`, as text

    def metadata(self) -> dict[str, str]:
        return {_PREFIX + name.upper(): value for name, value in vars(self).items() if value}

    @classmethod
    def read(cls, metadata: Mapping[str, str]) -> Stamp:
        return cls(*(metadata.get(_PREFIX + field.name.upper(), "") for field in fields(cls)))


class Land(NamedTuple):
    """What was mapped, to compare the plots with."""

    hectares: float
    predictors: dict[str, tuple[float, float]]  # each one's mean and standard deviation

    @classmethod
    def of(cls, hectares: float, names: Sequence[str], pixels: Floats) -> Land:
        moments = np.column_stack([pixels.mean(0, float), pixels.std(0, float)]).tolist()
        return cls(hectares, dict(zip(names, map(tuple, moments), strict=True)))

    @classmethod
    def read(cls, text: str) -> Land:
        hectares, predictors = json.loads(text or "[0, {}]")
        moments = {name: (float(mean), float(sd)) for name, (mean, sd) in dict(predictors).items()}
        return cls(float(hectares), moments)


@dataclass(frozen=True, eq=False)
class PartialCells(Node):
    """The share of each cell that has data: 1 but for the few on the edge of a survey.

    They are metadata rather than a band, so that every program sees a plain map.
    """

    grid: Grid
    cells: Integers  # (cells, 3): row, column, per cent

    @staticmethod
    def among(shares: Floats, window: Window) -> Integers:
        per_cent = np.rint(100 * shares)
        rows, columns = np.nonzero(per_cent < 100)
        found = [rows + window.row, columns + window.column, per_cent[rows, columns]]
        return np.column_stack(found).astype(np.int64)

    def as_text(self) -> str:
        packed = base64.b64encode(zlib.compress(self.cells.T.astype("<i4").tobytes())).decode()
        return json.dumps([self.grid.transform, packed])

    @classmethod
    def read(cls, text: str, grid: Grid) -> PartialCells | None:
        """None for a map that has been resampled since. One that was only cut keeps them."""
        transform, packed = json.loads(text)
        stored = zlib.decompressobj().decompress(base64.b64decode(packed), _MOST_BYTES)
        own = replace(grid, transform=tuple(transform))
        cells = np.frombuffer(stored, "<i4").reshape(3, -1).T
        return cls(own, cells) if grid.offset_in(own) else None

    def compute(self, tile: Tile) -> Floats:
        window = tile.window.moved(*(tile.grid.offset_in(self.grid) or (0, 0)))
        places = self.cells[:, :2] - (window.row, window.column)
        held = ((places >= 0) & (places < window.shape)).all(axis=1)
        shares = np.ones(window.shape, np.float32)
        shares[tuple(places[held].T)] = self.cells[held, 2] / 100
        return shares


@dataclass(frozen=True)
class MapFile:
    name: str  # of its band: the response
    grid: Grid
    values: Node
    data_share: Node | None
    stamp: Stamp
    land: Land


def open_maps(raster: Source | PathLike) -> list[MapFile]:
    """One for each band."""
    source = open_source(raster, zeros_are_data=True)
    stored, maps = describe(source).bands, []
    grid, bands = read_bands(source)
    for band in bands:
        stamp = Stamp.read(stored[cast(Band, band.node).number - 1].metadata)
        try:
            shares = PartialCells.read(stamp.partial, grid) if stamp.partial else None
            land = Land.read(stamp.land)
        except (ValueError, TypeError, zlib.error) as error:
            raise read_failure(source, "its metadata are damaged") from error
        maps.append(MapFile(band.name, grid, band.node, shares, stamp, land))
    return maps
