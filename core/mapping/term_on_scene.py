"""Ties a spatial term to the scene of its plots, and lays it over a grid."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..fitting.lattice import Lattice
from ..predictors.predictor_set import PredictorSet
from ..raster.crs import metric_points, transform_points
from ..raster.grid import Grid, Window
from ..survey.design import SampleDesign
from .spatial_term import MAX_WITNESSES, SpatialTerm

_SAME_VALUE = 0.02  # as a share of a predictor's standard deviation over the witnesses
_STEP = 64  # pixels between those whose places are projected; the others are interpolated


def fitted_term(
    lattice: Lattice,
    design: SampleDesign,
    names: Sequence[str],
    offered: Sequence[PredictorSet],
) -> SpatialTerm:
    """`lattice` is over the `design`'s places, and `names` are the model's predictors."""
    if not offered or not design.origin:
        raise InputError(
            "A spatial term belongs to one scene. Prepare the plots with plot_inputs, and give "
            "train the predictor set that they were sampled from."
        )
    scene = offered[0].select(names)
    grid, crs, origin = scene.grid, design.crs, design.origin
    # Any pixel near a node will do, so the way back from metres need not be exact.
    around = np.array([[0, 0], [1, 0], [0, 1]]) * _STEP + grid.to_pixels(np.array([origin]), crs)
    places = np.column_stack([_metres(grid, around, crs, origin), np.ones(3)])
    nodes = np.random.default_rng(0).permutation(lattice.nodes_in_use())[: 4 * MAX_WITNESSES]
    pixels = np.column_stack([nodes, np.ones(len(nodes))]) @ np.linalg.solve(places, around)
    on_grid = ((pixels >= 0) & (pixels < (grid.width, grid.height))).all(axis=1)
    pixels = np.floor(pixels[on_grid][:MAX_WITNESSES]) + 0.5
    values = scene.graph().at(pixels)
    known = np.isfinite(values).all(axis=1)
    witnesses = transform_points(grid.to_map(pixels[known]), grid.crs, crs)
    return SpatialTerm(lattice, crs, origin, witnesses, values[known])


def belongs_to(term: SpatialTerm, scene: PredictorSet) -> bool:
    """Whether most of the witnesses that the model's predictors reach have not changed."""
    values = scene.graph().at(scene.grid.to_pixels(term.witnesses, term.crs))
    seen = np.isfinite(values).all(axis=1)
    if not seen.any():
        return False
    allowed = _SAME_VALUE * term.witnessed.std(axis=0)
    return bool((np.abs(values - term.witnessed)[seen] <= allowed).all(axis=1).mean() >= 0.5)


def term_over(term: SpatialTerm, grid: Grid, window: Window) -> Floats:
    """The term at each pixel."""
    rows, down = _between_steps(window.row, window.height)
    columns, across = _between_steps(window.column, window.width)
    pixels = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)
    metres = _metres(grid, pixels, term.crs, term.origin).T.reshape(2, len(rows), -1)
    places = (down @ metres @ across.T).reshape(2, -1).T
    return term.lattice.at(places).reshape(window.shape)


def _metres(grid: Grid, pixels: Floats, crs: str, origin: tuple[float, float]) -> Floats:
    return metric_points(
        transform_points(grid.to_map(pixels), grid.crs, crs), crs, np.array(origin)
    )


def _between_steps(start: int, cells: int) -> tuple[Floats, Floats]:
    """The multiples of `_STEP` around these cells, and the matrix that interpolates from them."""
    steps = _STEP * np.arange(start // _STEP, (start + cells - 1) // _STEP + 2, dtype=float)
    centres = np.arange(start, start + cells) + 0.5
    return steps, np.maximum(1 - np.abs(centres[:, None] - steps) / _STEP, 0)
