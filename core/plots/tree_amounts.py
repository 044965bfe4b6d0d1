"""Each tree's amount, with the heights and wood densities that went into it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..records import require
from .allometry import Allometry
from .height_curves import BREAST_HEIGHT, FEWEST_SAMPLE_TREES, HeightFit, fit_heights
from .tree_checks import check_trees
from .tree_list import TreeList
from .wood_density import Densities, wood_densities

_NUDGE = 1e-4


@dataclass(frozen=True, eq=False)
class TreeAmounts:
    amounts: Floats  # in Mg or m³
    heights: Floats  # in m; NaN if none could be estimated, and none is needed
    is_estimated: Booleans
    height_fit: HeightFit | None
    densities: Densities | None
    # The change in each amount for a change of 1 in ln H, and of 1 g/cm³ in density.
    by_height: Floats
    by_density: Floats


def tree_amounts(trees: TreeList, allometry: Allometry, plots: Integers) -> TreeAmounts:
    """`plots` numbers each tree's plot, whose other trees help with its height and density."""
    equation = allometry.of(trees)
    heights, gaps = trees.heights.copy(), np.isnan(trees.heights)
    fit = _height_fit(trees, allometry, plots, equation.needs_height) if gaps.any() else None
    if fit:
        heights[gaps] = fit.heights
    densities, density = None, np.full(len(plots), np.nan)
    if equation.needs_density:
        stated = allometry.defaults.get("wood_density", 0)
        table, sd = allometry.species_table, allometry.wood_density_sd
        densities = wood_densities(trees, plots, table, stated, sd)
        density = densities.values
    by_height = by_density = np.zeros(len(plots))
    with np.errstate(all="ignore"):
        amounts = equation.amounts(heights, density)
        trees.refuse(
            ~(np.isfinite(amounts) & (amounts >= 0)),
            "The equation gives no value, or a negative one,",
            "Check its coefficients, and the columns that it uses. max(0, …) keeps a formula at 0.",
        )
        if fit and equation.needs_height:
            by_height = (equation.amounts(heights * (1 + _NUDGE), density) - amounts) / _NUDGE
        if densities and (densities.shared_errors.any() or densities.own_errors.any()):
            by_density = (equation.amounts(heights, density + _NUDGE) - amounts) / _NUDGE
    return TreeAmounts(amounts, heights, gaps, fit, densities, by_height, by_density)


def _height_fit(
    trees: TreeList, allometry: Allometry, plots: Integers, is_needed: bool
) -> HeightFit | None:
    source, gaps = allometry.height_sample or trees, np.isnan(trees.heights)
    if not (is_needed or (trees.diameter and source.height)):
        return None
    require(
        source.height,
        "Choose the field of the tree list that holds each tree's height, or give measured trees "
        "in HEIGHTS.",
    )
    # A tree that stands in two plots was measured once.
    sample = np.flatnonzero(source.heights > BREAST_HEIGHT)
    sample = sample[np.unique(source.rows[sample], return_index=True)[1]]
    measured = source.part(sample)
    if len(sample) < FEWEST_SAMPLE_TREES or np.ptp(measured.diameters) == 0:
        require(
            not is_needed,
            f"{gaps.sum()} trees have no height, and estimating it takes at least "
            f"{FEWEST_SAMPLE_TREES} measured trees of different diameters. Fill in the heights, or "
            "give measured trees in HEIGHTS.",
        )
        return None
    if source is trees:
        of_sample = plots[sample]
    else:
        check_trees(measured)
        of_sample = np.full(len(sample), plots.max() + 1)
    return fit_heights(
        (measured.diameters, measured.heights, of_sample),
        (trees.diameters[gaps], plots[gaps]),
        allometry.height_model,
    )
