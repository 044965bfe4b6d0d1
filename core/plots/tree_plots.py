"""From trees to plots: each tree's amount over the area on which it was sampled, summed."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..errors import InputError
from ..execution.runtime import info, warn
from ..names import listing, name_key
from ..tables.columns import find_column, labels, numbers
from ..tables.features import Features
from ..units import SQUARE_METRES_A_HECTARE
from .tree_list import TreeList

_SMALLEST_PLOT = 1.0
_MOST_PER_HECTARE = 5_000
_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"


@dataclass(frozen=True)
class PlotSize:
    """At most one of these. With none, the plots' polygons give their areas."""

    area: float = 0  # m²
    radius: float = 0  # m
    area_field: str = ""  # m², in the tree list or else in the plots
    nested: str = ""  # "least diameter in cm:radius in m" for each circle, such as "2.5:4, 9.5:13"

    def __post_init__(self) -> None:
        if sum(map(bool, (self.area, self.radius, self.area_field, self.nested))) > 1:
            raise InputError("Give only one of PLOT_AREA, RADIUS, AREA_FIELD and NESTED.")

    @property
    def circles(self) -> Floats:
        """Rows of (least diameter, radius), by diameter."""
        parts = [re.fullmatch(f"{_NUMBER}:{_NUMBER}", p) for p in re.split("[,;]", self.nested)]
        circles = np.array(sorted(tuple(map(float, part.groups())) for part in parts if part))
        if not all(parts) or (np.diff(circles, axis=0) <= 0).any():
            raise InputError(
                f"Cannot use the nested circles '{self.nested}'. Give each as least diameter in "
                "cm:radius in m, with thicker trees on larger circles: 2.5:4, 9.5:13."
            )
        return circles


def plot_totals(
    trees: TreeList,
    size: PlotSize,
    plot_field: str = "",
    plots: Features | None = None,
    plot_id: str = "",
    stems: Features | None = None,
) -> Features:
    """A row for each plot, with its total per hectare, basal area and stems; 0 if it has no trees.

    Trees find their plot by `plot_field`, which matches the `plot_id` of `plots` if those are
    given. Without that field they find it by the geometry of `stems`, the tree list's own layer.

    >>> table = pd.DataFrame({"plot": ["a", "a", "b"], "kg": [300, 500, None]})
    >>> trees = TreeList(table, "value", value="kg", value_unit="kg")
    >>> plot_totals(trees, PlotSize(area=400), "plot").table["agb_mg_ha"].tolist()
    [20.0, 0.0]
    """
    amounts = trees.amounts()
    if not len(amounts):
        raise InputError("The tree list has no measured trees. Check the fields that you chose.")
    if len(blank := np.flatnonzero(~trees.is_tree)):
        warn(f"{len(blank)} rows have no measurement and count as no tree: {listing(blank + 1)}.")
    if plot_field:
        plots, tree, plot = _by_name(trees, plot_field, plots, plot_id)
    elif plots and stems and stems.geometries:
        tree, plot = _by_place(trees, stems, plots, size)
    else:
        raise InputError(
            "Choose the field that names each tree's plot (PLOT_FIELD), or give the trees as "
            "points together with PLOTS."
        )
    per_hectare = SQUARE_METRES_A_HECTARE / _sampled_areas(trees, plots, size, tree, plot)
    counted = per_hectare > 0

    def total(values: Floats | float) -> Floats:
        return np.bincount(plot, values * per_hectare, len(plots.table))

    totals: dict[str, Array] = {trees.quantity: total(amounts[tree])}
    if trees.diameter:
        totals["basal_area_m2_ha"] = total(np.pi * (trees.diameters[tree] / 200) ** 2)
    totals["stems_ha"] = total(1.0)
    totals["n_trees"] = np.bincount(plot[counted], minlength=len(plots.table))
    _report(totals[trees.quantity], totals["n_trees"], trees.quantity)
    return plots.with_columns(pd.DataFrame(totals))


def _by_name(
    trees: TreeList, field: str, plots: Features | None, plot_id: str
) -> tuple[Features, Integers, Integers]:
    """The plots, and for each tree its position among the trees and among the plots."""
    names = labels(trees.table, field)
    own = [name or "" for name, is_tree in zip(names, trees.is_tree, strict=True) if is_tree]
    trees.refuse(np.array([not name for name in own]), f"'{field}' is blank", "Name the plot.")
    if plots is None:
        firsts = {_key(name): row for row, name in reversed(list(enumerate(names))) if name}
        column = trees.table[[find_column(trees.table, field)]]
        plots, plot_id = Features(column.iloc[sorted(firsts.values())].reset_index(drop=True)), ""
    known = [_key(name or "") for name in labels(plots.table, plot_id or field)]
    if repeated := [name for name, count in Counter(known).items() if name and count > 1]:
        raise InputError(
            f"More than one plot is named {listing(repeated)}. Give each its own name."
        )
    rows = {name: row for row, name in enumerate(known)}
    if unknown := [name for name in dict.fromkeys(own) if _key(name) not in rows]:
        raise InputError(
            f"The tree list names plots that are not among the plots: {listing(unknown)}. Correct "
            "the names, or filter those trees out."
        )
    return plots, np.arange(len(own)), np.array([rows[_key(name)] for name in own])


def _key(name: str) -> str:
    """007 is plot 7: one of the two tables may have been read as numbers."""
    return (name.lstrip("0") or "0") if name.isdigit() else name_key(name)


def _by_place(
    trees: TreeList, stems: Features, plots: Features, size: PlotSize
) -> tuple[Integers, Integers]:
    """Each pair of a tree and a plot that it stands in."""
    from ..raster.shapes import read_shapes
    from .footprints import Footprints
    from .outlines import members

    crs = plots.crs or stems.crs
    x, y = np.array([shape.centre for shape in read_shapes(stems, crs, "trees")])[trees.is_tree].T
    trees.refuse(np.isnan(x), "The location is missing", "Give each tree a point.")
    # With nested circles, a tree counts only within the circle of its own size.
    radii = np.full(len(x), size.radius or np.sqrt(size.area / np.pi))
    radii = _nested_radii(trees, size) if size.nested else radii
    tree, plot = [], []
    for radius in np.unique(radii[np.isfinite(radii)]):
        footprints = Footprints(plots, crs, radius)
        outlines = [footprints.outline(row) for row in range(len(footprints))]
        if bare := [row + 1 for row, edges in enumerate(outlines) if not len(edges)]:
            raise InputError(
                f"The plots in row {listing(bare)} have no outline for trees to stand in. Give "
                "polygons, or points with RADIUS or NESTED."
            )
        sized = np.flatnonzero(radii == radius)
        for row, inside in enumerate(members(outlines, x[sized], y[sized])):
            tree += sized[inside].tolist()
            plot += [row] * len(inside)
    if not tree:
        raise InputError("No tree stands in a plot. Check both layers' coordinate systems.")
    if outside := len(x) - len(set(tree)):
        info(f"{outside:,} of {len(x):,} trees are in no plot.")
    return np.array(tree), np.array(plot)


def _nested_radii(trees: TreeList, size: PlotSize) -> Floats:
    """Infinite for a tree that is too thin for any circle, so that it counts for nothing."""
    least, radii = size.circles.T
    # The small term keeps 0.095 m at 9.5 cm.
    return np.append(np.inf, radii)[np.searchsorted(least, trees.diameters + 1e-9)]


def _sampled_areas(
    trees: TreeList, plots: Features, size: PlotSize, tree: Integers, plot: Integers
) -> Floats:
    if size.nested:
        radii = _nested_radii(trees, size)
        if thin := np.isinf(radii).sum():
            warn(f"{thin} trees are thinner than the smallest circle's limit, and are left out.")
        areas = np.pi * radii[tree] ** 2
    elif size.area or size.radius:
        areas = np.full(len(tree), size.area or np.pi * size.radius**2)
    elif name_key(size.area_field) in map(name_key, filter(None, trees.table)):
        areas = numbers(trees.table, size.area_field)[trees.is_tree][tree]
    elif size.area_field:
        areas = numbers(plots.table, size.area_field)[plot]
    else:
        areas = _polygon_areas(plots)[plot]
    faulty = np.zeros(trees.is_tree.sum(), bool)
    faulty[tree[~(areas >= _SMALLEST_PLOT)]] = True
    trees.refuse(faulty, "The plot's area is blank or under 1 m²", "Give it in m², not hectares.")
    return areas


def _polygon_areas(plots: Features) -> Floats:
    if plots.geometries:
        from .footprints import Footprints

        if (areas := Footprints(plots, plots.crs).areas()).any():
            return areas
    raise InputError("Give the plots' size: PLOT_AREA, RADIUS, AREA_FIELD, NESTED, or polygons.")


def _report(totals: Floats, counts: Integers, quantity: str) -> None:
    info(
        f"{len(totals):,} plots with {counts.sum():,} trees: {quantity} runs from "
        f"{totals.min():.1f} to {totals.max():.1f}, with a mean of {totals.mean():.1f}."
    )
    if len(empty := np.flatnonzero(counts == 0)):
        warn(
            f"{len(empty)} plots have no trees and count as 0: rows {listing(empty + 1)}. Remove "
            "any that were not measured."
        )
    if totals.mean() > _MOST_PER_HECTARE:
        warn("No forest holds that much. Check the units and the plots' size.")
