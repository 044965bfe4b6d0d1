"""Predictors at plots: exact area-weighted means, computed only around the plots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import InputError
from ..execution.runtime import check_cancelled, info, stage, warn
from ..execution.tasks import map_tasks
from ..names import listing
from ..predictors.bands import Band
from ..predictors.classes import Indicator, class_codes
from ..predictors.graph import NARROWEST_NEIGHBOURHOOD, Graph
from ..predictors.predictor_set import PredictorSet
from ..raster.coverage import UNIT_SQUARE, covered_pixels, pixel_edges
from ..raster.grid import BLOCK, Grid, Window
from ..tables.features import Features
from ..tables.plot_table import MAX_PLOTS
from .footprints import Footprints
from .sampled import plot_cells, with_predictors

_WIDEST = BLOCK + NARROWEST_NEIGHBOURHOOD  # of a window: a neighbourhood, and the plots on its rim
_WHOLE = 1 - 1e-6
_NARROWEST_PLOT = 4.0  # metres


@dataclass(frozen=True, eq=False)
class _Visit:
    """A window, and the plots that reach into it: plot i has `edges[starts[i]:starts[i + 1]]`."""

    window: Window
    plots: Integers
    edges: Floats
    starts: Integers


def sample_plots(
    plots: Features,
    predictors: PredictorSet | Sequence[PredictorSet],
    radius: float = 0,
    radius_field: str = "",
) -> Features:
    """The plots with a column for each predictor. Each set is sampled on its own grid.

    A point takes its pixel, or the mean over a circle of `radius` metres; a polygon takes the mean
    over its area. Nodata is left out of a mean. A plot with no data keeps its row, with nulls.
    """
    sets = [predictors] if isinstance(predictors, PredictorSet) else predictors
    together = replace(sets[0], predictors=tuple(p for each in sets for p in each.predictors))
    if len(plots.table) > MAX_PLOTS:
        raise InputError(f"There are more than {MAX_PLOTS:,} plots. Use a sample of them.")
    systems = {each.grid.crs for each in sets}
    footprints = {crs: Footprints(plots, crs, radius, radius_field) for crs in systems}
    sampled = []
    for index, each in enumerate(sets):
        with stage("Sampling", index / len(sets), (index + 1) / len(sets)):
            sampled.append(_sample(each, footprints[each.grid.crs]))
    values, shares = (np.hstack(parts) for parts in zip(*sampled, strict=True))
    if not shares.any():
        raise InputError(
            "No plot lies on data in the rasters. Check that they cover the same area, and that "
            "each layer has the right coordinate system."
        )
    valid = np.where(shares > 0, shares, np.inf).min(axis=1)
    valid = np.where(np.isinf(valid), 0, np.minimum(valid, 1)).round(6)
    _report(values, valid, together.names)
    finest = min((each.grid for each in sets), key=lambda grid: (grid.cell_size, grid.transform))
    if finest.cell_size < _NARROWEST_PLOT and not footprints[finest.crs].typical_width():
        warn(
            f"Each plot takes a single pixel of {finest.cell_size:.2g} m, which may be one crown "
            "or a gap. Give the plots' RADIUS."
        )
    cells = plot_cells(footprints[finest.crs].centres, finest)
    plots = footprints[finest.crs].recorded_in(plots)
    return with_predictors(plots, pd.DataFrame(values, columns=together.names), cells, valid)


def footprint_means(graph: Graph, footprints: Footprints) -> Floats:
    """Each node's mean over each plot's part with data."""
    return _means(graph, _plan_visits(footprints, graph)[0], len(footprints))[0]


def _sample(predictors: PredictorSet, footprints: Footprints) -> tuple[Floats, Floats]:
    """Each predictor's value at each plot, and the share of the footprint that it rests on."""
    graph = predictors.graph()
    visits, areas = _plan_visits(footprints, graph)
    values, weights = _means(graph, visits, len(footprints))
    majority = cache(lambda classes: _majority(Graph([classes], graph.grid), visits, len(areas)))
    for column, node in enumerate(graph.nodes):
        if isinstance(node, Indicator):
            values[:, column] = node.of(majority(node.classes))
        elif isinstance(node, Band) and node.holds_classes:
            values[:, column] = majority(node)
    with np.errstate(invalid="ignore"):
        return values, np.nan_to_num(weights / areas[:, None])


def _means(graph: Graph, visits: list[_Visit], plots: int) -> tuple[Floats, Floats]:
    """Each node's mean at each plot, and the area in pixels that it rests on."""
    sums, weights = np.zeros((2, plots, len(graph.nodes)))
    needed = graph.task_bytes([visit.window for visit in visits])
    measured = map_tasks(partial(_measure, graph), visits, portable=True, task_bytes=needed)
    for (visit_sums, visit_weights), visit in zip(measured, visits, strict=True):
        sums[visit.plots] += visit_sums
        weights[visit.plots] += visit_weights
    with np.errstate(invalid="ignore"):
        # At the rasters' precision, so that a plot within one pixel has exactly that pixel's value.
        return (sums / weights).astype(np.float32).astype(float), weights


def _majority(classes: Graph, visits: list[_Visit], plots: int) -> Floats:
    """The code that covers most of each plot, whether it has an indicator in the set or not."""
    with stage("Finding the main classes", 1, 1):
        codes = class_codes(classes, [visit.window for visit in visits], "A class raster")
        if not codes:
            return np.full(plots, np.nan)
        indicators = [Indicator(classes.nodes[0], code) for code in codes]
        shares = _means(Graph(indicators, classes.grid), visits, plots)[0]
    return np.where(np.isnan(shares[:, 0]), np.nan, np.take(codes, shares.argmax(axis=1)))


def _plan_visits(footprints: Footprints, graph: Graph) -> tuple[list[_Visit], Floats]:
    """The windows to compute, and each footprint's area in pixels."""
    grid, visits, areas = graph.grid, [], np.zeros(len(footprints))
    for plots in graph.neighbourhoods(grid.to_pixels(footprints.centres)):
        check_cancelled()
        edges, starts = _outlines(footprints, plots, grid)
        x0, y0, x1, y1 = (edges - edges[0, [0, 1, 0, 1]]).T if len(edges) else edges.T
        twice_areas = np.concatenate([[0], np.cumsum(x0 * y1 - x1 * y0)])
        areas[plots] = np.abs(np.diff(twice_areas[starts])) / 2
        around = Window.around(edges[:, :2]) & grid.window
        visits += [
            _Visit(w, np.array(plots), edges, starts) for w in around.split(_WIDEST, _WIDEST)
        ]
    return visits, areas


def _outlines(footprints: Footprints, plots: list[int], grid: Grid) -> tuple[Floats, Integers]:
    """Pixel edges. A bare point's outline is that of its pixel."""
    outlines = []
    for plot in plots:
        if len(edges := footprints.outline(plot)):
            outlines.append(pixel_edges(edges, grid))
        else:
            pixels = np.floor(grid.to_pixels(footprints.shapes[plot].points))
            outlines.append((pixels[:, None, [0, 1, 0, 1]] + UNIT_SQUARE).reshape(-1, 4))
    return np.concatenate(outlines), np.cumsum([0, *map(len, outlines)])


def _measure(graph: Graph, visit: _Visit) -> Floats:
    """Weighted sums, and weights, of the valid values: (2, plots, predictors)."""
    plots, rows, columns, shares = covered_pixels(visit.edges, visit.starts, visit.window)
    totals = np.zeros((2, len(visit.plots), len(graph.nodes)))
    if len(plots):
        values = np.array([layer[rows, columns] for layer in graph.compute(visit.window)])
        present, firsts = np.unique(plots, return_index=True)
        valid = ~np.isnan(values)
        weighted = np.array([np.where(valid, values, 0), valid]) * shares
        totals[:, present] = np.add.reduceat(weighted, firsts, axis=2).transpose(0, 2, 1)
    return totals


def _report(values: Floats, valid: Floats, names: list[str]) -> None:
    info(f"Sampled {len(names):,} predictors at {len(values):,} plots.")
    missing = np.isnan(values)
    if (empty := missing.all(axis=1)).any():
        warn(
            f"{empty.sum()} of {len(values)} plots are off the rasters, on nodata or without a "
            f"location, and keep their rows with nulls: rows {listing(np.flatnonzero(empty) + 1)}."
        )
    if (gaps := missing[~empty].sum(axis=0)).any():
        counts = (f"{names[column]} at {gaps[column]}" for column in np.flatnonzero(gaps))
        warn(f"Some predictors have no value at some plots: {listing(counts)}.")
    if partly := np.count_nonzero(~empty & (valid < _WHOLE)):
        info(f"{partly} plots lie partly on nodata; their values are means of the rest.")
