"""Plots and subplots as polygons, from their corners and their trees' field coordinates."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import InputError
from ..raster.crs import to_metres
from ..raster.shapes import polygon_geometry, read_shapes
from ..records import require
from ..tables.columns import find_column, numbers
from ..tables.features import Features
from .tree_catalog import MAX_SUBPLOTS
from .tree_list import TreeList, coded
from .tree_placing import Placing, by_name

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
# In m: how far a tape may put a tree outside its plot, and a receiver a corner from its place.
_TAPE_ERROR, _RECEIVER_ERROR = 2.0, 10.0
_AREA = "area_m2"


@dataclass(frozen=True, eq=False)
class Corners:
    """The corners of rectangular plots.

    Parameters
    ----------
    points : Features
        A point for each corner, or several readings of it, with the plot's name.
    x, y : str
        The corners' fields of coordinates within the plot, in m. By default, named as the trees'.
    tree_x, tree_y : str
        The trees' fields of the same coordinates. Only subplots need them.
    subplot_size : float
        The side of square subplots in m; 0 keeps plots whole.
    """

    points: Features
    x: str = ""
    y: str = ""
    tree_x: str = ""
    tree_y: str = ""
    subplot_size: float = 0


def by_corners(trees: TreeList, field: str, corners: Corners, plot_id: str) -> Placing:
    """Field coordinates are laid between a plot's four corners bilinearly, as R's BIOMASS does."""
    table, plot_id = corners.points.table, plot_id or field
    codes, names = coded(table, plot_id)
    fields = (corners.x or corners.tree_x, corners.y or corners.tree_y)
    require(all(fields), "Choose the corners' coordinates within the plot: CORNER_X and CORNER_Y.")
    taped = np.column_stack([numbers(table, name) for name in fields])
    crs = corners.points.crs
    mapped = np.array([shape.centre for shape in read_shapes(corners.points, crs, "corners")])
    if (blank := (codes < 0) | np.isnan(taped + mapped).any(axis=1)).any():
        raise InputError(f"Corner {blank.argmax() + 1} lacks its plot or a coordinate. Fill it in.")
    rows = list(pd.Series(codes).groupby(codes).indices.values())
    low, high = (np.array([end(taped[own], axis=0) for own in rows]) for end in (np.min, np.max))
    frames = [
        _frame(name, taped[own], mapped[own], crs) for name, own in zip(names, rows, strict=True)
    ]
    whole = table[[find_column(table, plot_id)]].iloc[[own[0] for own in rows]]
    placing = by_name(trees, field, Features(whole.reset_index(drop=True)), plot_id)
    cuts = _cuts(high - low, corners.subplot_size, names)
    counts = cuts.prod(axis=1)
    firsts, parent = np.cumsum(counts) - counts, np.repeat(np.arange(len(names)), counts)
    north, east = np.divmod(np.arange(len(parent)) - firsts[parent], cuts[parent, 0])
    outlines = (
        polygon_geometry(_bilinear(frames[plot], (_SQUARE + at) / cuts[plot]))
        for plot, at in zip(parent, np.column_stack([east, north]), strict=True)
    )
    parts = whole.iloc[parent].reset_index(drop=True)
    plot, (listed, of_listed) = placing.plot, placing.witnesses
    if corners.subplot_size:
        parts["subplot"] = [
            f"{names[p]}_{e}_{n}" for p, e, n in zip(parent, east, north, strict=True)
        ]
        at = _squares(placing.trees, corners, low[plot], high[plot], cuts[plot])
        plot = firsts[plot] + at[:, 1] * cuts[plot, 0] + at[:, 0]
    parts[_AREA] = ((high - low).prod(axis=1) / counts)[parent]
    # One row for each plot and census shows that all its subplots were measured.
    census = coded(trees.table, trees.census)[0][listed] if trees.census else 0 * listed
    seen = pd.DataFrame({"row": listed, "plot": of_listed, "census": census})
    seen = seen.drop_duplicates(["plot", "census"]).merge(
        pd.DataFrame({"plot": parent, "part": range(len(parent))})
    )
    return replace(
        placing,
        plots=Features(parts, tuple(outlines), crs),
        plot=plot,
        witnesses=(seen["row"].to_numpy(), seen["part"].to_numpy()),
        areas=parts[_AREA].to_numpy(),
    )


def _frame(name: str, taped: Floats, mapped: Floats, crs: str) -> Floats:
    """The four corners on the map, in the order of `_SQUARE`. Readings of one are averaged."""
    wanted = taped.min(axis=0) + _SQUARE * np.ptp(taped, axis=0)
    is_at = (taped == wanted[:, None]).all(axis=2)
    require(
        is_at.any(axis=1).all() and np.ptp(taped, axis=0).all(),
        f"The corners of plot {name} do not make a rectangle in the plot's own coordinates. Give "
        "four, such as (0, 0), (100, 0), (100, 100) and (0, 100).",
    )
    frame = np.array([mapped[at].mean(axis=0) for at in is_at])
    metres = (frame - frame[0]) @ to_metres(crs, frame[:1])[0].T
    on_map, on_tape = (np.linalg.norm(at - at[:, None], axis=2) for at in (metres, wanted))
    require(
        (np.abs(on_map - on_tape) <= _RECEIVER_ERROR + 0.1 * on_tape).all(),
        f"The corners of plot {name} are not as far apart on the map as in the plot's own "
        "coordinates. Check that no two are swapped, and that those coordinates are in metres.",
    )
    return frame


def _cuts(sides: Floats, size: float, names: list[str]) -> Integers:
    """How many subplots each plot has along x and y."""
    cuts = sides / size if size else np.ones(sides.shape)
    if (
        uneven := (np.abs(cuts - cuts.round()) > 0.01).any(axis=1) | (cuts < 0.5).any(axis=1)
    ).any():
        plot = uneven.argmax()
        raise InputError(
            f"Plot {names[plot]} is {sides[plot, 0]:g} by {sides[plot, 1]:g} m. Choose a "
            "SUBPLOT_SIZE that divides both."
        )
    require(
        cuts.prod(axis=1).sum() <= MAX_SUBPLOTS,
        f"That makes over {MAX_SUBPLOTS:,} subplots. Choose a larger SUBPLOT_SIZE.",
    )
    return cuts.round().astype(int)


def _squares(
    trees: TreeList, corners: Corners, low: Floats, high: Floats, cuts: Integers
) -> Integers:
    fields = {corners.tree_x: "x in the plot (TREE_X)", corners.tree_y: "y in the plot (TREE_Y)"}
    require(len(fields) == 2, "Subplots need the trees' coordinates: TREE_X and TREE_Y.")
    at = np.column_stack([trees.measured(*field) for field in fields.items()])
    inside = ((at >= low - _TAPE_ERROR) & (at <= high + _TAPE_ERROR)).all(axis=1)
    trees.refuse(~inside, "The position is blank or outside the plot", "Correct its coordinates.")
    return np.clip((at - low) * cuts // (high - low), 0, cuts - 1).astype(int)


def _bilinear(frame: Floats, shares: Floats) -> Floats:
    return np.where(_SQUARE, shares[:, None], 1 - shares[:, None]).prod(axis=2) @ frame
