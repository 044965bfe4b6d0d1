"""A quick look at a raster's values, from which to settle what they are."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..raster.grid import Grid, Window
from .graph import Graph
from .node import Node

_SIDE = 64
_ENOUGH = 1_000


def probe(nodes: Sequence[Node], grid: Grid) -> Floats:
    """(nodes, pixels) from nine small patches, which costs next to nothing in a large file.

    Where those hold too little the search goes on, so no values here means none anywhere.
    """
    graph = Graph(nodes, grid)
    rows, columns = (
        sorted({int(share * max(side - _SIDE, 0)) for share in (0.1, 0.5, 0.9)})
        for side in (grid.height, grid.width)
    )
    patches = [
        Window(row, column, _SIDE, _SIDE) & grid.window for row in rows for column in columns
    ]
    values = np.hstack([graph.stack(patch).reshape(len(nodes), -1) for patch in patches])
    if (np.abs(values) > 0).any(axis=0).sum() < _ENOUGH:
        values = graph.sample()
    return values.astype(float)
