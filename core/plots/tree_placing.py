"""Which plot each tree is in, and which plots were measured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import info, settled, warn
from ..names import listing
from ..records import require
from ..tables.columns import find_column
from ..tables.features import Features
from .tree_catalog import EMPTY_PLOTS
from .tree_list import TreeList, coded, columns_named, label_key
from .tree_repeats import TREE_NAMES
from .tree_weights import PlotSize

_NOT_MEASURED = {"0", "no", "n", "false", "f", "non", "nein"}
# The United States' inventory: 1 and 2 were sampled, with and without forest.
_FIA_STATUS, _FIA_NOT_MEASURED = "plotstatuscd", {"3"}


@dataclass(frozen=True, eq=False)
class Placing:
    """Trees in their plots. One that stands in two plots is there twice."""

    plots: Features
    trees: TreeList
    plot: Integers  # of each tree
    # Pairs of a row of the list and a plot, where the row shows that the plot was measured.
    witnesses: tuple[Integers, Integers]
    points: Integers | None = None  # a number for each tree's location
    areas: Floats | None = None  # of the plots in m², if the placing knows them


def by_name(trees: TreeList, field: str, plots: Features | None, plot_id: str) -> Placing:
    """`field` of the list matches `plot_id` of the plots. Without plots, the list's are taken."""
    codes, names = coded(trees.table, field)
    trees.refuse(codes[trees.rows] < 0, f"'{field}' is blank", "Name the plot.")
    if plots is None:
        found, firsts = np.unique(codes, return_index=True)
        column = trees.table[[find_column(trees.table, field)]]
        plots = Features(column.iloc[firsts[found >= 0]].reset_index(drop=True))
        of_row = codes
    else:
        of_name = _matches(names, plots, plot_id or field)
        unknown = [names[code] for code in np.unique(codes[trees.rows]) if of_name[code] < 0]
        _allow_other_plots(unknown, int((of_name >= 0).sum()), len(plots.table), trees)
        of_row = of_name[codes]
    _refuse_unmeasured_trees(trees, of_row)
    listed = np.flatnonzero(of_row >= 0)
    trees = trees.part(of_row[trees.rows] >= 0)
    return Placing(plots, trees, of_row[trees.rows], (listed, of_row[listed]))


def _matches(names: list[str], plots: Features, plot_id: str) -> Integers:
    """The plots' row for each name, and last for a blank; −1 if there is none."""
    codes, known = coded(plots.table, plot_id)
    counts = np.bincount(codes[codes >= 0], minlength=len(known))
    if repeated := [known[code] for code in np.flatnonzero(counts > 1)]:
        raise InputError(
            f"More than one plot is named {listing(repeated)}. Give each its own name."
        )
    rows = {label_key(known[code]): row for row, code in enumerate(codes.tolist()) if code >= 0}
    return np.array([*(rows.get(label_key(name), -1) for name in names), -1])


def _allow_other_plots(unknown: list[str], matched: int, count: int, trees: TreeList) -> None:
    """More unknown names than there are plots cannot be misspellings of those."""
    if not unknown:
        return
    require(
        matched and (len(unknown) > count or "subset" in trees.confirmed),
        f"The tree list names plots that are not among the plots: {listing(unknown)}. Correct "
        "the names. If only some of the list's plots are wanted, add subset to CONFIRMED.",
    )
    settled("Plots of the tree list", f"{matched:,} are used, and {len(unknown):,} others left out")


def _refuse_unmeasured_trees(trees: TreeList, of_row: Integers) -> None:
    """A blank row among a plot's trees that has a number, a species or a count is a tree too."""
    is_blank = np.all([np.isnan(trees.column(name)) for name in trees.fields], axis=0)
    is_blank &= trees.is_kept & (of_row >= 0)
    if not is_blank.any():
        return
    if trees.count:
        is_tree = trees.column(trees.count) > 0
    else:
        names = [*columns_named(trees.table, TREE_NAMES), *filter(None, [trees.species])]
        is_tree = np.any([coded(trees.table, name)[0] >= 0 for name in names], axis=0)
        visits = of_row
        if trees.census:
            visits = of_row + (of_row.max() + 2) * coded(trees.table, trees.census)[0]
        is_tree = is_tree & np.isin(visits, visits[trees.rows])
    if len(rows := np.flatnonzero(is_blank & is_tree)) and not trees.blank_is_zero:
        raise InputError(
            f"A tree has no measurement in row {listing(rows + 1, 10)} of the tree list. Fill it "
            "in. If such trees add nothing, leave them out with STATUS, or set BLANK_IS_ZERO."
        )
    rows = np.flatnonzero(is_blank) + 1
    info(f"{len(rows):,} rows have no measurement and count as no tree: {listing(rows, 10)}.")


def by_place(trees: TreeList, stems: Features, plots: Features, size: PlotSize) -> Placing:
    """Each tree is in the plots in which its point stands."""
    from ..raster.coverage import boxes_of, members
    from ..raster.shapes import edges_through, read_shapes
    from .footprints import Footprints

    crs = plots.crs or stems.crs
    all_x, all_y = np.array([shape.centre for shape in read_shapes(stems, crs, "trees")]).T
    x, y = all_x[trees.rows], all_y[trees.rows]
    trees.refuse(np.isnan(x), "The location is missing", "Give each tree a point.")
    # With nested circles, a tree counts only within the circle of its own size.
    radii = size.radii(trees)
    found, outlines = [], []
    for radius in np.unique(radii[np.isfinite(radii)]):
        footprints = Footprints(plots, crs, radius)
        outlines = [footprints.outline(row) for row in range(len(footprints))]
        if bare := [row + 1 for row, edges in enumerate(outlines) if not len(edges)]:
            raise InputError(
                f"The plots in row {listing(bare)} have no outline for trees to stand in. Give "
                "polygons, or points with RADIUS or NESTED."
            )
        sized = np.flatnonzero(radii == radius)
        found += [(sized[at], row) for row, at in enumerate(members(outlines, x[sized], y[sized]))]
    tree, plot = _pairs(found)
    require(len(tree), "No tree stands in a plot. Check both layers' coordinate systems.")
    if outside := len(x) - len(np.unique(tree)):
        info(f"{outside:,} of {len(x):,} trees are in no plot.")
    # Trees that were mapped within a plot's width of it show that the crew was there.
    boxes = boxes_of(outlines)
    widths = boxes[:, 2:] - boxes[:, :2]
    grown = (boxes + np.hstack([-widths, widths]))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    near = members([edges_through(corners) for corners in grown], all_x, all_y)
    witnesses = _pairs([(rows, row) for row, rows in enumerate(near)])
    points = np.unique(x + 1j * y, return_inverse=True)[1]
    return Placing(plots, trees.part(tree), plot, witnesses, points[tree])


def _pairs(found: Sequence[tuple[Integers, int]]) -> tuple[Integers, Integers]:
    members = np.concatenate([np.empty(0, int), *(rows for rows, _ in found)])
    return members, np.repeat([plot for _, plot in found], [len(rows) for rows, _ in found])


def measured_plots(plots: Features, listed: Booleans, empty: str, field: str) -> Booleans:
    """Whether each plot was measured at each census, given where the list has rows (`listed`)."""
    empty, absent = find_key(EMPTY_PLOTS, empty, "choice for empty plots"), ~listed.any(axis=1)
    measured = listed | (empty == "zero")
    if empty == "auto" and absent.any():
        hints = columns_named(plots.table, f"measured|sampled|visited|{_FIA_STATUS}")
        field = field or next(iter(hints), "")
        require(
            field,
            f"{absent.sum():,} plots have no row in the tree list: rows "
            f"{listing(np.flatnonzero(absent) + 1, 10)} of the plots. If they were measured and "
            "have no trees, set EMPTY_PLOTS to zero. If they were not measured, set it to missing. "
            "If some were, choose the column that tells in MEASURED.",
        )
    if field:
        codes, names = coded(plots.table, field)
        is_fia = find_column(plots.table, field) in columns_named(plots.table, _FIA_STATUS)
        no = _FIA_NOT_MEASURED if is_fia else _NOT_MEASURED
        said = np.array([*(label_key(name) not in no for name in names), False])[codes]
        measured[absent] = said[absent, None]
        settled("Plots without trees", f"0 where '{field}' says that they were measured")
    if len(rows := np.flatnonzero(~measured.all(axis=1))):
        when = " at every census" * (listed.shape[1] > 1)
        warn(
            f"{len(rows):,} plots were not measured{when}, and have nulls for it: rows "
            f"{listing(rows + 1, 10)}."
        )
    return measured
