"""A model's correction from its errors at nearby plots, and the scene that it belongs to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..fitting.lattice import Lattice
from ..learners.fitted.base import require_array
from ..records import require

MAX_WITNESSES = 64


@dataclass(frozen=True, eq=False)
class SpatialTerm:
    """A lattice in metres from `origin`, which is a point of `crs`.

    The witnesses are pixels at random nodes, with their predictors: they tell the scene again,
    wherever its files have moved and however they were cut.
    """

    lattice: Lattice
    crs: str
    origin: tuple[float, float]
    witnesses: Floats  # (x, y) in `crs`
    witnessed: Floats  # a row for each

    def __post_init__(self) -> None:
        require_array(self.witnesses, np.float64, (None, 2), "witnesses")
        require_array(self.witnessed, np.float64, (len(self.witnesses), None), "witnessed values")
        require(len(self.witnesses) <= MAX_WITNESSES, "the spatial term has too many witnesses")
