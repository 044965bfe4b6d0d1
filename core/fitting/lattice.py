"""A smooth field over the land, known at the nodes of a square lattice."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..execution.jit import kernel
from ..records import require


@dataclass(frozen=True, eq=False)
class Lattice:
    """Bilinear between its nodes, and 0 beyond them. Positions are in metres.

    >>> Lattice(0.0, 0.0, 100.0, np.array([[0.0, 8.0], [0.0, 0.0]])).at(
    ...     np.array([[50.0, 50.0], [-1.0, 0.0], [np.nan, 0.0]])
    ... ).tolist()
    [2.0, 0.0, 0.0]
    """

    west: float
    south: float
    spacing: float
    values: Floats  # rows run north, and columns east

    def __post_init__(self) -> None:
        values = self.values
        require(
            self.spacing > 0
            and values.dtype == np.float64
            and values.ndim == 2
            and np.isfinite(values).all(),
            "the lattice of the spatial term is broken",
        )

    def nodes_in_use(self) -> Floats:
        """The (east, north) of those that are not 0."""
        return np.argwhere(self.values)[:, ::-1] * self.spacing + (self.west, self.south)

    def at(self, places: Floats) -> Floats:
        """The field at each (east, north). An unknown place gets 0."""
        east, north = np.ascontiguousarray(places.T, dtype=np.float64)
        return _bilinear(self.values, self.west, self.south, 1 / self.spacing, east, north)


@kernel
def _bilinear(
    values: Array, west: float, south: float, density: float, east: Array, north: Array
) -> Array:
    field = np.zeros(len(east))
    for i in range(len(east)):
        x, y = (east[i] - west) * density, (north[i] - south) * density
        if 0 <= x < values.shape[1] - 1 and 0 <= y < values.shape[0] - 1:
            column, row = np.uint32(x), np.uint32(y)
            x, y = x - column, y - row
            low = values[row, column] * (1 - x) + values[row, column + 1] * x
            high = values[row + 1, column] * (1 - x) + values[row + 1, column + 1] * x
            field[i] = low + y * (high - low)
    return field
