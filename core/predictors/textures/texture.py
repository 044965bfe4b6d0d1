"""Textures of any predictor, as nodes of the graph."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ...catalog import find_key
from ...execution.runtime import info, stage
from ...raster.grid import Grid
from ...records import require, require_choice
from ..graph import Graph
from ..node import Compute, Node, Predictor
from .catalog import CONVENTIONS, DEFAULT_MEASURES, MEASURES, QUANTISATION, Pairing
from .glcm import glcm_measures
from .grey_levels import GreyLevels, fit_grey_levels, require_levels


@dataclass(frozen=True)
class Texture(Node):
    """One measure of the co-occurrence of grey levels around each pixel."""

    FITTED = True  # the name leaves out the convention, the directions and the distance

    grey: GreyLevels
    pairing: Pairing
    measure: str

    def __post_init__(self) -> None:
        require_choice(self.measure, MEASURES, "A texture measure")

    @property
    def halo(self) -> int:
        return self.pairing.halo

    @property
    def batch(self) -> Hashable:
        return self.grey, self.pairing

    @classmethod
    def prepare(cls, nodes: Sequence[Texture], grid: Grid) -> Compute:
        grey, pairing, measures = nodes[0].grey, nodes[0].pairing, [n.measure for n in nodes]
        return lambda tile: glcm_measures(tile.read(grey), grey.levels, pairing, measures)


def texture_predictors(
    sources: Sequence[Predictor],
    grid: Grid,
    windows: Sequence[int] = (3, 5),
    measures: Sequence[str] = DEFAULT_MEASURES,
    *,
    levels: int = 64,
    minimum: float | None = None,
    maximum: float | None = None,
    quantisation: str = "range",
    convention: str = "symmetric",
    directions: Sequence[int] = (),
    distance: int = 1,
) -> list[Predictor]:
    """`<source>_w<window>_<measure>` for each source, window and measure.

    Each source gets one set of grey levels for the whole grid, fitted to a sample of it. With no
    `directions`, the convention's own are used.
    """
    require(windows and measures, "Textures need at least one window and one measure.")
    require_levels(levels)
    measures = list(dict.fromkeys(find_key(MEASURES, name, "texture measure") for name in measures))
    angles = tuple(directions) or CONVENTIONS[find_key(CONVENTIONS, convention, "convention")]
    pairings = [Pairing(window, convention, angles, distance) for window in dict.fromkeys(windows)]
    spacing = find_key(QUANTISATION.choices, quantisation, "quantisation")
    by_probability = spacing == "probability"

    samples = np.empty((len(sources), 0), np.float32)
    if sources and (by_probability or minimum is None or maximum is None):
        with stage("Finding the grey levels", 0.0, 0.0):
            samples = Graph([source.node for source in sources], grid).sample()
    textures = []
    for source, sample in zip(sources, samples, strict=True):
        grey = fit_grey_levels(source.node, sample, levels, by_probability, minimum, maximum)
        extent = (
            "of equal probability"
            if grey.edges
            else f"from {grey.minimum:.9g} to {grey.maximum:.9g}"
        )
        info(f"{source.name}: {levels} grey levels {extent}.")
        textures += [
            Predictor(f"{source.name}_w{pairing.window}_{measure}", Texture(grey, pairing, measure))
            for pairing in pairings
            for measure in measures
        ]
    return textures
