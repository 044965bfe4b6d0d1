"""The maps of the zones' means and errors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.path import Path

from ..arrays import Floats
from ..estimation.table import zone_rows
from ..palette import RAMPS
from ..raster.crs import metric_points
from . import page
from .figures import new_axes, picture
from .labels import Label
from .page import Html, number

if TYPE_CHECKING:
    from ..estimation.area import Area
    from ..estimation.estimates import AreaEstimates

_MOST_OUTLINED = 1500  # more outlines would hide the colours


def stand_maps(estimates: AreaEstimates, label: Label, title: str) -> Html:
    """Nothing, unless there are several zones with outlines."""
    rows = zone_rows(estimates.table).iloc[1:]
    if estimates.area is None or len(estimates.area.zones.names) < 2 or rows["mean"].isna().all():
        return Html()
    paths, size = _paths(estimates.area)
    maps = [
        picture(_map(paths, size, rows[column].to_numpy(float), ramp, axis), caption, name)
        for column, ramp, axis, caption, name in (
            ("mean", "biomass", label.axis(), "Each zone's recommended mean.", "zone_means"),
            ("se", "uncertainty", label.of("Standard error"), "Its error.", "zone_errors"),
        )
        if rows[column].notna().any()
    ]
    modelled = int((rows.estimator == "eblup").sum())
    reading = (
        f"Of the {len(rows):,} zones, {int((rows.n == 0).sum()):,} have no plot and "
        f"{modelled:,} have a model-based estimate. North is up, and grey has no estimate."
    )
    if rows.se.notna().any():
        reading += f" The median standard error is {number(rows.se.median())}."
    return page.section(title, page.side_by_side(*maps), page.note(reading))


def _paths(area: Area) -> tuple[list[Path], Floats]:
    """Each zone in km from the south-west corner of them all, and the size of that box."""
    outlines, grid = area.zones.outlines, area.grid
    points = grid.to_map(np.vstack(outlines).reshape(-1, 2))
    points = metric_points(points, grid.crs, points[0]) / 1000
    points -= points.min(axis=0)
    # A ring begins at an edge that does not start where the last one ended.
    codes = np.full(len(points), Path.LINETO, Path.code_type)
    codes[2::2][(points[2::2] != points[1:-1:2]).any(axis=1)] = Path.MOVETO
    ends = 2 * np.cumsum([0, *map(len, outlines)])
    codes[ends[ends < len(codes)]] = Path.MOVETO
    pieces = zip(np.split(points, ends[1:-1]), np.split(codes, ends[1:-1]), strict=True)
    return [Path(*piece) for piece in pieces], points.max(axis=0)


def _map(paths: list[Path], size: Floats, values: Floats, ramp: str, label: str) -> Any:
    axes = new_axes(
        4.8, float(np.clip(3.4 * size[1] / size[0], 1.8, 6)) + 0.6, "East (km)", "North (km)"
    )
    colours = LinearSegmentedColormap.from_list(ramp, RAMPS[ramp]).with_extremes(bad="#e4e6e8")
    zones = PathCollection(
        paths, array=values, cmap=colours, rasterized=len(paths) > _MOST_OUTLINED
    )
    if len(paths) > _MOST_OUTLINED:
        zones.set(linewidth=0, antialiased=False)
    else:
        zones.set(linewidth=0.25, edgecolor="#555555")
    low, high = np.nanpercentile(values, [1, 99])
    zones.set_clim(0 if ramp == "uncertainty" else low, high)
    axes.add_collection(zones, autolim=False)
    axes.set(xlim=(0, size[0]), ylim=(0, size[1]), aspect="equal")
    axes.figure.colorbar(zones, cax=axes.inset_axes([1.04, 0, 0.04, 1]), label=label, extend="both")
    return axes
