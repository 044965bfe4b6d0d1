"""From trees to plots: each tree's amount over the area on which it was sampled, summed."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..errors import InputError
from ..execution.runtime import info, report_progress, warn
from ..records import require
from ..tables.columns import refuse_summary_row
from ..tables.features import Features
from ..tables.shared_errors import shared_column, shared_columns
from .allometry import Allometry
from .tree_amounts import TreeAmounts, tree_amounts
from .tree_catalog import MAX_CENSUSES
from .tree_checks import check_stands, check_trees
from .tree_errors import PlotError, plot_errors
from .tree_list import TreeList, coded, columns_named
from .tree_placing import Placing, by_name, by_place, measured_plots
from .tree_repeats import refuse_repeats
from .tree_weights import PlotSize, trees_per_hectare
from .wood_density import LEVELS

if TYPE_CHECKING:
    from .plot_corners import Corners

# Top height is the mean height of this many of the thickest trees on a hectare.
_TOP_TREES = 100


@dataclass(frozen=True, eq=False)
class Plots:
    """The plots, and how trees find theirs.

    Parameters
    ----------
    field : str
        The field of the tree list that names each tree's plot.
    features : Features, optional
        The plots, whose columns and geometry are kept.
    id : str
        Their field of names, if it is not called as `field`.
    stems : Features, optional
        The tree list's own layer. Without `field`, trees find their plot by its points.
    corners : Corners, optional
        In place of `features`, to make polygons of plots or subplots from.
    empty : str
        A key of `EMPTY_PLOTS`, for plots that the list does not name.
    measured : str
        The field of `features` that says which of those were measured.
    """

    field: str = ""
    features: Features | None = None
    id: str = ""
    stems: Features | None = None
    corners: Corners | None = None
    empty: str = "auto"
    measured: str = ""


@dataclass(frozen=True, eq=False)
class PlotTotals:
    """The plots with their values, and what a report tells of them."""

    features: Features
    quantity: str
    censuses: list[str]  # one blank, if the list has none
    visits: pd.DataFrame  # the values: a row for each plot and census, with nulls if unmeasured
    errors: dict[str, PlotError]
    trees: TreeAmounts
    weights: Floats  # trees a hectare

    def by_census(self) -> dict[str, pd.DataFrame]:
        step = len(self.censuses)
        return {census: self.visits[at::step] for at, census in enumerate(self.censuses)}

    def error_budget(self) -> pd.DataFrame:
        """For each source and for `all`: a plot's typical error, and the shared one of the mean."""
        measured = self.visits[self.quantity].notna().to_numpy()
        variances = {
            source: (
                error.variances[measured].mean(),
                np.sum(error.loadings[measured].mean(0) ** 2),
            )
            for source, error in self.errors.items()
        }
        budget = pd.DataFrame(variances, ["plot", "shared"]).T
        return (pd.concat([budget, budget.sum().to_frame("all").T]) if variances else budget) ** 0.5

    def density_levels(self) -> pd.DataFrame:
        """For each source of densities: its shares of the trees and the amount, and its mean."""
        if not (densities := self.trees.densities):
            return pd.DataFrame()
        amounts = self.trees.amounts * self.weights
        parts = {
            "trees": 1 / len(amounts),
            "amount": amounts / amounts.sum(),
            "mean": densities.values,
        }
        groups = pd.DataFrame(parts).groupby(densities.levels)
        return groups.agg({"trees": "sum", "amount": "sum", "mean": "mean"}).rename(
            LEVELS.__getitem__
        )


def plot_totals(trees: TreeList, allometry: Allometry, size: PlotSize, plots: Plots) -> PlotTotals:
    """Sum a tree list into values per hectare, with their errors.

    Parameters
    ----------
    trees : TreeList
        The list and its fields.
    allometry : Allometry
        The equation, and where heights and wood densities come from.
    size : PlotSize
        The area on which trees were sampled.
    plots : Plots
        The plots, and how trees find theirs.

    Returns
    -------
    PlotTotals
        Its `features` have a row for each plot. With censuses, each column comes once for each,
        with the census at the end of its name.

    Examples
    --------
    >>> table = pd.DataFrame({"plot": ["a", "a", "b"], "kg": [300, 500, None]})
    >>> trees, allometry = TreeList(table, value="kg"), Allometry("value", "kg")
    >>> totals = plot_totals(trees, allometry, PlotSize(area=400), Plots("plot"))
    >>> totals.features.table["agb_mg_ha"].tolist()
    [20.0, 0.0]
    """
    refuse_summary_row(trees.table)
    require(
        len(trees.rows), "The tree list has no measured trees. Check the fields that you chose."
    )
    placing = _placed(trees, size, plots)
    trees, quantity = placing.trees, allometry.quantity
    require(len(trees.rows), "None of these plots has a tree to sum. Check PLOTS and KEEP_STATUS.")
    census, censuses = _censuses(placing)
    shape = (len(placing.plots.table), len(censuses))
    visits = placing.plot * len(censuses) + census[trees.rows]
    check_trees(trees)
    refuse_repeats(trees, visits, placing.points)
    _mention_status(trees)
    report_progress(0.3)
    counts, one = trees_per_hectare(trees, size, placing.plots, placing.plot, placing.areas)
    found = tree_amounts(trees, allometry, visits)
    check_stands(trees, found.amounts, counts * one, one, visits)
    report_progress(0.7)
    errors = plot_errors(found, allometry, counts, one, visits, shape)
    columns = _stand_values(trees, found, quantity, counts, one, visits, shape[0] * shape[1])
    values = pd.DataFrame(columns | _error_columns(errors, quantity))
    listed = np.zeros(shape, bool)
    rows, witnessed = placing.witnesses
    listed[witnessed[census[rows] >= 0], census[rows][census[rows] >= 0]] = True
    is_measured = measured_plots(placing.plots, listed, plots.empty, plots.measured).ravel()
    values = values.astype({"n_trees": int if is_measured.all() else "Int64"})
    values = values.where(pd.Series(is_measured), axis=0) if not is_measured.all() else values
    info(
        f"{shape[0]:,} plots with {values['n_trees'].sum():,} trees: {quantity} runs from "
        f"{values[quantity].min():.1f} to {values[quantity].max():.1f}, with a mean of "
        f"{values[quantity].mean():.1f}."
    )
    features = _with_values(placing.plots, values, censuses, quantity)
    return PlotTotals(features, quantity, censuses, values, errors, found, counts * one)


def _placed(trees: TreeList, size: PlotSize, plots: Plots) -> Placing:
    if plots.corners:
        from .plot_corners import by_corners

        require(plots.field and not plots.features, "CORNERS needs PLOT_FIELD, and no PLOTS.")
        return by_corners(trees, plots.field, plots.corners, plots.id)
    if plots.field:
        return by_name(trees, plots.field, plots.features, plots.id)
    if plots.features and plots.stems and plots.stems.geometries:
        return by_place(trees, plots.stems, plots.features, size)
    raise InputError(
        "Choose the field that names each tree's plot (PLOT_FIELD), or give the trees as points "
        "together with PLOTS."
    )


def _censuses(placing: Placing) -> tuple[Integers, list[str]]:
    """Each row's census, or −1; and the censuses of these plots in order, as parts of names."""
    trees = placing.trees
    if not trees.census:
        return np.zeros(len(trees.table), int), [""]
    codes, labels = coded(trees.table, trees.census)
    trees.refuse(codes[trees.rows] < 0, f"'{trees.census}' is blank", "Name the census.")
    names = [re.sub(r"\W+", "_", label).lower() for label in labels]
    used = {names[code] for code in np.unique(codes[placing.witnesses[0]]) if code >= 0}
    require(
        len(used) <= MAX_CENSUSES,
        f"'{trees.census}' names {len(used):,} censuses, and the limit is {MAX_CENSUSES}. Choose "
        "a column with one value for each round of measurements.",
    )
    ordered = sorted(used, key=lambda name: (len(name), name))
    return np.array([ordered.index(n) if n in used else -1 for n in [*names, " "]])[codes], ordered


def _mention_status(trees: TreeList) -> None:
    for name in () if trees.status else columns_named(trees.table, "(tree)?status(cd|code)?"):
        if trees.table[name].iloc[trees.rows].nunique() > 1:
            warn(f"Trees of every '{name}' are summed. For live ones alone, choose it as STATUS.")


def _stand_values(
    trees: TreeList,
    found: TreeAmounts,
    quantity: str,
    counts: Floats,
    one: Floats,
    visits: Integers,
    size: int,
) -> dict[str, Array]:
    weights = counts * one

    def total(values: Array | float, by: Floats = weights) -> Floats:
        return np.bincount(visits, values * by, size)

    values: dict[str, Array] = {quantity: total(found.amounts)}
    if trees.diameter:
        areas = np.pi * (trees.diameters / 200) ** 2
        values["basal_area_m2_ha"] = basal_area = total(areas)
    values["stems_ha"] = stems = total(trees.stems)
    is_first = np.ones(len(visits), bool)
    if trees.tree_id:
        ids = coded(trees.table, trees.tree_id)[0][trees.rows]
        is_first = (ids < 0) | ~pd.DataFrame({"visit": visits, "id": ids}).duplicated().to_numpy()
    if trees.tree_id or trees.more_diameters:
        values["trees_ha"] = total(is_first)
    values["n_trees"] = total(is_first & (one > 0), counts).round()
    # A plot without trees has no mean tree.
    with np.errstate(invalid="ignore", divide="ignore"):
        if trees.diameter:
            values["qmd_cm"] = 200 * np.sqrt(basal_area / stems / np.pi)
        if trees.diameter and not np.isnan(found.heights).all():
            values["lorey_height_m"] = total(areas * found.heights) / basal_area
            top = _top_weights(trees.diameters, weights, visits)
            values["top_height_m"] = total(np.where(top > 0, found.heights, 0), top) / total(1, top)
    return values


def _top_weights(diameters: Floats, weights: Floats, visits: Integers) -> Floats:
    """How many of a hectare's thickest trees each row stands for. Ties share the last places."""
    keys = visits * 2**24 - np.rint(diameters * 1e4).astype(np.int64) + 2**24 - 1
    keys, sizes = np.unique(keys, return_inverse=True)
    of_size = np.bincount(sizes, weights)
    before = np.cumsum(of_size) - of_size
    before -= before[np.searchsorted(keys, keys >> 24 << 24)]
    return weights * np.nan_to_num(np.clip((_TOP_TREES - before) / of_size, 0, 1))[sizes]


def _error_columns(errors: dict[str, PlotError], quantity: str) -> dict[str, Array]:
    if not errors:
        return {}
    columns = {f"se_{quantity}": np.sqrt(sum(error.variances for error in errors.values()))}
    for source, error in errors.items():
        columns[f"se_{source}_{quantity}"] = np.sqrt(error.variances)
    loadings = np.hstack([error.loadings for error in errors.values()]).T
    return columns | {shared_column(n, quantity): column for n, column in enumerate(loadings, 1)}


def _with_values(
    plots: Features, values: pd.DataFrame, censuses: list[str], quantity: str
) -> Features:
    ends = [f"_{name}" * bool(name) for name in censuses]
    parts = [
        values[at :: len(ends)].add_suffix(end).reset_index(drop=True)
        for at, end in enumerate(ends)
    ]
    # The plots may be an earlier output, whose errors are not those of these values.
    sources = ("", "allometry_", "height_", "density_")
    stale = [f"se_{source}{quantity}{end}" for source in sources for end in ends]
    stale += [name for end in ends for name in shared_columns(plots.table, quantity + end).values()]
    plots = replace(plots, table=plots.table.drop(columns=stale, errors="ignore"))
    return plots.with_columns(pd.concat(parts, axis=1))
