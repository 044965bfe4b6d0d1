"""Sorts a predictor's values into the grey levels that textures count."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...arrays import Floats
from ...execution.jit import kernel
from ...records import require
from ..node import Node, Tile
from .catalog import MAX_LEVELS

# The share of the pixels at each end that the default range leaves out.
_TAIL = 0.005


@dataclass(frozen=True)
class GreyLevels(Node):
    """⌊(value − minimum) / (maximum − minimum) × levels⌋, clipped to the levels.

    With `edges`, the level is instead the number of edges at or below the value.
    """

    FITTED = True

    source: Node
    levels: int
    minimum: float
    maximum: float
    edges: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        require_levels(self.levels)
        require(
            self.minimum < self.maximum,
            f"The grey levels would run from {self.minimum:g} to {self.maximum:g}. Set MINIMUM "
            "below MAXIMUM, or leave both empty.",
        )
        require(
            len(self.edges) in (0, self.levels - 1)
            and all(a <= b for a, b in pairwise(self.edges)),
            "The edges of the grey levels must rise, and number one fewer than the levels.",
        )

    def compute(self, tile: Tile) -> Floats:
        grey = np.array(tile.read(self.source), order="C")
        if self.edges:
            edges = np.full(MAX_LEVELS, np.inf)
            edges[: len(self.edges)] = self.edges
            _count_edges(grey.ravel(), edges)
        else:
            _divide_range(grey.ravel(), self.levels, float(self.minimum), float(self.maximum))
        return grey


def require_levels(levels: int) -> None:
    require(2 <= levels <= MAX_LEVELS, f"Use 2 to {MAX_LEVELS} grey levels, not {levels}.")


def fit_grey_levels(
    source: Node,
    sample: Floats,
    levels: int,
    equal_probability: bool = False,
    minimum: float | None = None,
    maximum: float | None = None,
) -> GreyLevels:
    """Levels for values like `sample`. An end that is not given is robust to outliers."""
    values = np.sort(sample[~np.isnan(sample)])
    low, high = _robust_range(values)
    low, high = (
        float(low if minimum is None else minimum),
        float(high if maximum is None else maximum),
    )
    if minimum is not None:
        values = values[values >= minimum]
    if maximum is not None:
        values = values[values <= maximum]
    if not (equal_probability and values.size):
        return GreyLevels(source, levels, low, high)
    edges = values[np.arange(1, levels) * values.size // levels]
    return GreyLevels(source, levels, low, high, tuple(edges.tolist()))


def _robust_range(ordered: Floats) -> tuple[float, float]:
    if not ordered.size:
        return 0.0, 1.0
    for cut in (int(_TAIL * ordered.size), 0):
        if ordered[cut] < ordered[-1 - cut]:
            return ordered[cut], ordered[-1 - cut]
    constant = float(ordered[0])
    return constant, constant + max(abs(constant), 1)


@kernel
def _divide_range(values: Floats, levels: int, minimum: float, maximum: float) -> None:
    for index in range(len(values)):
        level = np.floor((values[index] - minimum) / (maximum - minimum) * levels)
        values[index] = 0.0 if level < 0 else levels - 1.0 if level >= levels else level


@kernel
def _count_edges(values: Floats, edges: Floats) -> None:
    """A binary search with no branches, which noisy pixels would mispredict at every step."""
    for index in range(len(values)):
        level = 0
        for bit in range(7, -1, -1):
            level += (edges[np.uintp(level + (1 << bit) - 1)] <= values[index]) << bit
        values[index] = np.nan if np.isnan(values[index]) else level
