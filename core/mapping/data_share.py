"""How much of each cell a survey of heights has covered.

A cell on the edge of a laser survey has metrics even if it holds a sliver of data. Counted whole,
such cells add a rim to the area and to every total.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, Floats
from ..predictors.bands import read_bands
from ..predictors.lidar.canopy import CanopyMetric
from ..predictors.node import Node, Tile, lineage
from ..predictors.own_grid import OnOwnGrid
from ..predictors.predictor_set import PredictorSet

_AROUND = 5  # cells across the neighbourhood that says what a whole cell holds
# Returns are denser in some places than in others, so a count this near to the usual is whole.
_NEARLY_WHOLE = 0.8


@dataclass(frozen=True)
class DataShare(Node):
    """A cell's count of pixels or returns, over that of whole cells nearby. It is never stored."""

    counts: Node
    of_returns: bool

    @property
    def halo(self) -> int:
        return _AROUND // 2 + 1

    def compute(self, tile: Tile) -> Floats:
        around = np.nan_to_num(tile.read(self.counts))
        counts, own = (
            around[1:-1, 1:-1],
            np.s_[_AROUND // 2 : -(_AROUND // 2), _AROUND // 2 : -(_AROUND // 2)],
        )
        shares = counts[own] / _within(counts, _AROUND).max(axis=(2, 3))
        if self.of_returns:
            inner = _within(around, 3).all(axis=(2, 3))
            amount, cells = (_within(v, _AROUND).sum(axis=(2, 3)) for v in (counts * inner, inner))
            shares = np.where(cells, counts[own] * cells / amount, shares)
            shares[inner[own] | (shares > _NEARLY_WHOLE)] = 1
        return np.nan_to_num(shares)


def _within(values: Array, side: int) -> Array:
    return sliding_window_view(values, (side, side))


def data_share(predictors: PredictorSet) -> Node | None:
    """For predictors that come from height metrics; None for all others, whose cells are whole."""
    for source in predictors.sources:
        bands = {band.name: band.node for band in read_bands(source)[1]}
        if {"n", "zmax", "zmean"} <= bands.keys():
            return OnOwnGrid(DataShare(bands["n"], "point_density" in bands), "average")
    for node in lineage([predictor.node for predictor in predictors.predictors]):
        if isinstance(node, CanopyMetric):
            return DataShare(replace(node, name="n"), of_returns=False)
    return None
