"""Height metrics of laser returns, for a grid and for plots, in one pass over the survey."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from ..arrays import Array, Booleans, Floats
from ..execution.runtime import check_cancelled, info, stage
from ..execution.tasks import map_tasks
from ..files import PathLike
from ..predictors.lidar.ground import Ground
from ..predictors.lidar.height_checks import check_heights
from ..predictors.lidar.height_metrics import HeightMetrics
from ..predictors.lidar.point_cloud import GROUND_MARGIN, PointCloud, WrongExtent, sorted_cloud
from ..predictors.lidar.survey import Survey
from ..raster.coverage import boxes_of, contains, members, pixel_edges, touching
from ..raster.grid import BLOCK, Window
from ..raster.source import Source
from ..raster.writing import WriteTile, raster_writer
from ..tables.features import Features
from .height_table import HeightPlots, HeightTable, cell_size_for

_PROBES_A_SIDE = 20
# A place counts as surveyed if a return is within this many mean spacings, or within a metre.
_SPACINGS_TO_A_GAP = 2.5


@dataclass(frozen=True, eq=False)
class _Measured:
    window: Window
    layers: Floats | None
    in_plots: dict[int, Array]
    tally: Counter[str]


def cloud_metrics(
    survey: Survey,
    metrics: HeightMetrics,
    output: PathLike | None = None,
    cell_size: float | None = None,
    plots: HeightPlots | None = None,
    ground: str = "auto",
    dem: Source | PathLike | None = None,
    dem_unit: str = "auto",
) -> Features | None:
    """Write the cells' metrics to `output`, if given, and return the `plots` with theirs.

    Parameters
    ----------
    survey : Survey
        From `open_survey`.
    metrics : HeightMetrics
        The cut-off and the cover height.
    output : path, optional
        The raster to write.
    cell_size : float, optional
        In m. By default cells are as large as the plots, or 20 m wide.
    plots : HeightPlots, optional
        The plots to measure.
    ground : {"auto", "classified", "none", "dem"}
        Without a `dem`, heights are measured from the `classified` returns, from zero (`none`), or
        from whichever of the two the returns suggest (`auto`). `dem` trusts the elevation model
        even where no return reaches it, as under a closed canopy in a cloud from photographs.
    dem : Source or path, optional
        An elevation model. If given, it is the ground.
    dem_unit : {"auto", "m", "dm", "cm", "ft"}
        The unit of its heights.

    Returns
    -------
    Features or None
        The plots with their metrics, if plots were given.
    """
    settings = (metrics, output, cell_size, plots, Ground(ground, dem, dem_unit))
    try:
        return _cloud_metrics(survey, *settings)
    except WrongExtent:
        info("A header states too small an extent, so the files are measured and read again.")
        return _cloud_metrics(survey.with_true_boxes(), *settings)


def _cloud_metrics(
    survey: Survey,
    metrics: HeightMetrics,
    output: PathLike | None,
    cell_size: float | None,
    plots: HeightPlots | None,
    ground: Ground,
) -> Features | None:
    table = HeightTable(plots, survey.crs, metrics) if plots else None
    grid = survey.grid(cell_size_for(table, cell_size))
    outlines = table.outlines(grid) if table else []
    # The plots' boxes in cells, widened so that a return on an edge finds its plot.
    boxes = boxes_of([pixel_edges(edges, grid) for edges in outlines]) + np.repeat([-1e-6, 1e-6], 2)
    with ExitStack() as stack:
        names = [*metrics.names, "point_density"]
        write = stack.enter_context(raster_writer(output, grid, names)) if output else None
        cloud = stack.enter_context(sorted_cloud(survey, grid))
        with stage("Reading the returns", 0, 0.6):
            files = np.ones(len(survey.files), bool) if output else _files_near(outlines, survey)
            cloud.load(files, ground)
        tiles = {tile: cloud.windows(tile) for tile in grid.window.split(BLOCK, BLOCK)}
        reached = {w: touching(boxes, w).tolist() for windows in tiles.values() for w in windows}
        windows = [window for window in reached if output or reached[window]]
        with stage("Measuring", 0.6, 1):
            task = partial(_measure, cloud, metrics if output else None, outlines, reached)
            measured: Iterator[_Measured] = map_tasks(task, windows)
            if write:
                measured = _writing(measured, tiles, write, len(names))
            blocks_left = Counter(plot for window in windows for plot in reached[window])
            waiting, tally = defaultdict(list), Counter[str]()
            for block in measured:
                tally.update(block.tally)
                for plot, points in block.in_plots.items():
                    waiting[plot].append(points)
                    if table and len(waiting[plot]) == blocks_left[plot]:
                        whole = np.concatenate(waiting.pop(plot))
                        table.rows[plot] = _rows(metrics, whole, np.zeros(len(whole)), 1, survey)
                        table.valid[plot] = _surveyed_share(outlines[plot], whole, survey)
        check_heights(tally, survey, ground)
        return table.features(grid, with_density=True) if table else None


def _files_near(outlines: list[Floats], survey: Survey) -> Booleans:
    boxes, margin = boxes_of(outlines), 2 * GROUND_MARGIN / survey.metres_across
    return np.array(
        [
            ((boxes[:, :2] <= file[2:] + margin) & (boxes[:, 2:] >= file[:2] - margin)).all(1).any()
            for file in survey.boxes
        ]
    )


def _measure(
    cloud: PointCloud,
    for_cells: HeightMetrics | None,
    outlines: list[Floats],
    reached: dict[Window, list[int]],
    window: Window,
) -> _Measured:
    block, layers, in_plots = cloud.block(window), None, {}
    points = block.points
    if for_cells:
        rows = _rows(for_cells, points, block.cells, window.size, cloud.survey).T
        layers = np.vstack([rows, rows[0] / cloud.cell_size**2]).reshape(-1, *window.shape)
    if plots := reached[window]:
        inside = members([outlines[plot] for plot in plots], points["x"], points["y"])
        in_plots = dict(zip(plots, map(points.take, inside), strict=True))
    return _Measured(window, layers, in_plots, block.tally)


def _rows(metrics: HeightMetrics, points: Array, groups: Array, count: int, of: Survey) -> Floats:
    return metrics.measure(groups, count, points["level"], of.step, points["first"])


def _writing(
    measured: Iterator[_Measured], tiles: dict[Window, list[Window]], write: WriteTile, bands: int
) -> Iterator[_Measured]:
    """Pass the blocks on, and write each tile when its last one has gone by."""
    for tile, windows in tiles.items():
        check_cancelled()
        layers = np.full((bands, *tile.shape), np.nan, np.float32)
        layers[[0, -1]] = 0  # the count and the density
        for block in islice(measured, len(windows)):
            layers[(..., *block.window.within(tile))] = block.layers
            yield block
        write(tile, layers)
    yield from measured


def _surveyed_share(edges: Floats, points: Array, survey: Survey) -> float:
    """The share of a lattice of places in the plot that have a return nearby."""
    from scipy.spatial import cKDTree

    low, high = edges[:, :2].min(axis=0), edges[:, :2].max(axis=0)
    along = (np.arange(_PROBES_A_SIDE) + 0.5) / _PROBES_A_SIDE
    probes = low + (high - low) * np.stack(np.meshgrid(along, along), axis=-1).reshape(-1, 2)
    probes = probes[contains(edges, probes)]
    if not (len(points) and len(probes)):
        return float(len(points) > 0)
    reach = max(_SPACINGS_TO_A_GAP / math.sqrt(survey.density), 1) / survey.metres_across
    tree = cKDTree(np.column_stack([points["x"], points["y"]]), balanced_tree=False)
    return float(np.isfinite(tree.query(probes, distance_upper_bound=reach)[0]).mean())
