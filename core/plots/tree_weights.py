"""How many trees on a hectare each row of a tree list stands for."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import settled, warn
from ..names import name_key
from ..records import require
from ..tables.columns import find_column, numbers
from ..tables.features import Features
from ..units import SQUARE_METRES_A_HECTARE
from .tree_catalog import COUNT_UNITS, SQUARE_METRES_PER
from .tree_list import TreeList, columns_named

_SMALLEST_PLOT = 1.0
_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"
_TREES = "(trees|stems|tiges|arbres|arboles|árboles)"
_COUNT_NAMES = {
    "per_acre": r"tpa(un)?(adj)?|\w+(peracre|acre)|(trees|stems|n)ac",
    "per_ha": rf"[ts]pha?|(n|nb|count|n?{_TREES}|(nb)?tige|expf?)(per|par)?(ha|hectare)",
    "tally": rf"(tree|stem)?(count|tally)|freq(uency)?|(n|no|nb|num|number|nombre)(of|de)?{_TREES}"
    r"|nb(tige|arbre)?|n|anzahl|stammzahl|antal|cantidad|quantity",
}


@dataclass(frozen=True)
class PlotSize:
    """At most one of these. With none, the plots' polygons give their areas."""

    area: float = 0
    radius: float = 0  # m
    area_field: str = ""  # in the tree list or else in the plots
    nested: str = ""  # "least diameter in cm:radius in m" for each circle, such as "2.5:4, 9.5:13"
    area_unit: str = "m2"  # of `area` and `area_field`

    def __post_init__(self) -> None:
        if sum(map(bool, (self.area, self.radius, self.area_field, self.nested))) > 1:
            raise InputError("Give only one of PLOT_AREA, RADIUS, AREA_FIELD and NESTED.")

    def __bool__(self) -> bool:
        return any((self.area, self.radius, self.area_field, self.nested))

    @property
    def square_metres(self) -> float:
        """In one unit of area."""
        return SQUARE_METRES_PER[find_key(SQUARE_METRES_PER, self.area_unit, "area unit")]

    def radii(self, trees: TreeList) -> Floats:
        """Of each tree's circle; infinite for a tree too thin for any, which counts for nothing."""
        if not self.nested:
            radius = self.radius or np.sqrt(self.area * self.square_metres / np.pi)
            return np.full(len(trees.rows), radius)
        parts = [re.fullmatch(f"{_NUMBER}:{_NUMBER}", p) for p in re.split("[,;]", self.nested)]
        circles = np.array(sorted(tuple(map(float, part.groups())) for part in parts if part))
        if not all(parts) or (np.diff(circles, axis=0) <= 0).any():
            raise InputError(
                f"Cannot use the nested circles '{self.nested}'. Give each as least diameter in "
                "cm:radius in m, with thicker trees on larger circles: 2.5:4, 9.5:13."
            )
        least, radii = circles.T
        # The small term keeps 0.095 m at 9.5 cm.
        return np.append(np.inf, radii)[np.searchsorted(least, trees.diameters + 1e-9)]


def trees_per_hectare(
    trees: TreeList, size: PlotSize, plots: Features, plot: Integers, areas: Floats | None = None
) -> tuple[Floats, Floats]:
    """For each row: how many trees it lists, and for how many on a hectare each of those stands.

    Without a `size`, the plots have the given `areas` in m², or else those of their polygons.
    """
    areas = _polygon_areas(plots) if areas is None and not size else areas
    if not trees.count:
        _refuse_unused_count(trees, size, plot)
        return np.ones(len(plot)), SQUARE_METRES_A_HECTARE / _areas(trees, size, plots, plot, areas)
    counts = trees.amounts(trees.count, "count")
    unit = _count_unit(trees, counts, bool(size or np.any(areas)))
    settled("Counts", COUNT_UNITS[unit].partition(",")[0].lower())
    if unit == "tally":
        return counts, SQUARE_METRES_A_HECTARE / _areas(trees, size, plots, plot, areas)
    area = SQUARE_METRES_PER[unit.removeprefix("per_")]
    return 1.0 * (counts > 0), counts * (SQUARE_METRES_A_HECTARE / area)


def _count_unit(trees: TreeList, counts: Floats, has_size: bool) -> str:
    if (unit := find_key(COUNT_UNITS, trees.count_unit, "count unit")) != "auto":
        return unit
    name = find_column(trees.table, trees.count)
    for unit in ("per_acre", "per_ha"):
        if name in columns_named(trees.table, _COUNT_NAMES[unit]):
            return unit
    # Trees per hectare are whole numbers too on plots such as 400 m², but none is small.
    is_tally = name in columns_named(trees.table, _COUNT_NAMES["tally"]) or (counts == 1).any()
    require(
        has_size and is_tally and not (counts % 1).any(),
        f"Say in COUNT_UNIT whether '{name}' is a tally, or trees per hectare or per acre. A tally "
        "also needs the plots' size.",
    )
    return "tally"


def _refuse_unused_count(trees: TreeList, size: PlotSize, plot: Integers) -> None:
    if "single_trees" in trees.confirmed:
        return
    # Areas that vary from tree to tree already say what trees per hectare would.
    units = ["tally"] if size.nested or size.area_field else list(_COUNT_NAMES)
    for name in (n for unit in units for n in columns_named(trees.table, _COUNT_NAMES[unit])):
        counts: Floats = np.empty(0)
        with suppress(InputError):
            counts = trees.measured(name, "count")
        if name in trees.fields or not (counts > 1).any():
            continue
        of_plots = pd.Series(counts).groupby(plot)
        kinds, rows = of_plots.nunique(), of_plots.size()
        is_serial = (kinds == rows).all() and (of_plots.max() - of_plots.min() == rows - 1).all()
        # A plot's own figure, copied to its trees, differs between plots and not within them.
        is_of_plot = (kinds <= 1).all() and (
            of_plots.max().nunique() > 1 or (of_plots.max() == rows).all()
        )
        if rows.max() == 1 or not (is_serial or is_of_plot):
            raise InputError(
                f"'{name}' seems to say for how many trees each row stands. Choose it as COUNT. "
                "If each row is one tree, add single_trees to CONFIRMED."
            )


def _areas(
    trees: TreeList, size: PlotSize, plots: Features, plot: Integers, own: Floats | None
) -> Floats:
    """In m², on which each tree was sampled."""
    if size.area:
        areas = np.full(len(plot), size.area * size.square_metres)
    elif size.radius or size.nested:
        areas = np.pi * size.radii(trees) ** 2
        if thin := np.isinf(areas).sum():
            warn(f"{thin} trees are thinner than the smallest circle's limit, and are left out.")
    elif name_key(size.area_field) in map(name_key, filter(None, trees.table)):
        areas = trees.measured(size.area_field, "area") * size.square_metres
    elif size.area_field:
        areas = numbers(plots.table, size.area_field)[plot] * size.square_metres
    else:
        areas = np.asarray(own)[plot]
        require(
            areas.any(), "Give the plots' size: PLOT_AREA, RADIUS, AREA_FIELD, NESTED, or polygons."
        )
    advice = "For hectares or acres, set AREA_UNIT."
    trees.refuse(~(areas >= _SMALLEST_PLOT), "The plot's area is blank or under 1 m²", advice)
    return areas


def _polygon_areas(plots: Features) -> Floats:
    if not plots.geometries:
        return np.zeros(len(plots.table))
    from .footprints import Footprints

    return Footprints(plots, plots.crs).areas()
