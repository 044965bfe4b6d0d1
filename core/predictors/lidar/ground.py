"""The elevation of the ground under laser returns, in m; NaN where it is not known."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...files import PathLike
from ...raster.crs import same_crs
from ...raster.grid import Window
from ...raster.heights import horizontal
from ...raster.source import Source
from ...records import require
from ...units import METRES_PER
from ..bands import height_band
from ..graph import Graph
from .survey import Survey
from .triangulation import interpolate_linearly

_NEIGHBOURS = 3
# Beyond the triangles, ground returns further away than this many metres say nothing.
_REACH = 50.0


@dataclass(frozen=True, eq=False)
class Ground:
    """Where heights are measured from, as `cloud_metrics` describes."""

    source: str = "auto"
    dem: Source | PathLike | None = None
    dem_unit: str = "auto"

    def __post_init__(self) -> None:
        require(self.source != "dem" or bool(self.dem), "GROUND is dem, so give a DEM.")

    def model(self, survey: Survey) -> Graph | None:
        """The elevation model in m, in the survey's coordinate system."""
        if not self.dem:
            return None
        own, unit = height_band(self.dem, "m")[0], self.dem_unit
        # A model in the cloud's own system of feet was made from it. If not, a check stops.
        in_feet = math.isclose(survey.metres_across, METRES_PER["ft"], rel_tol=1e-4)
        if unit == "auto" and in_feet and same_crs(horizontal(own.crs), survey.crs):
            unit = "m" if survey.metres_up[0] == 1 else "ft"
        try:
            band = height_band(self.dem, unit)[1]
        except InputError as error:  # here HEIGHT_UNIT is the cloud's
            raise InputError(str(error).replace("HEIGHT_UNIT", "DEM_UNIT")) from error
        return Graph([band], own if same_crs(own.crs, survey.crs) else survey.grid(own.cell_size))


def ground_from_returns(ground: Floats, x: Floats, y: Floats) -> Floats:
    """On the triangles between the rows (x, y, z) of `ground`, as lidR's `tin`. All is in m.

    Outside them it is the mean of the three nearest, weighted by inverse distance.

    >>> ground = np.array([[0.0, 0, 10], [2, 0, 20]])
    >>> ground_from_returns(ground, np.array([1.0, 900.0]), np.array([1.0, 0.0])).tolist()
    [15.0, nan]
    """
    from scipy.spatial import cKDTree

    if not len(ground):
        return np.full(len(x), np.nan)
    z = interpolate_linearly(ground, x, y)
    if len(outside := np.flatnonzero(np.isnan(z))):
        tree = cKDTree(ground[:, :2], balanced_tree=False, compact_nodes=False)
        places = np.column_stack([x[outside], y[outside]])
        distances, nearest = tree.query(places, _NEIGHBOURS, distance_upper_bound=_REACH)
        weights = 1 / np.maximum(distances, 1e-9)
        weighted = weights * ground[:, 2].take(nearest, mode="clip")
        with np.errstate(invalid="ignore"):
            z[outside] = weighted.sum(axis=1) / weights.sum(axis=1)
    return z


def ground_from_model(model: Graph, x: Floats, y: Floats) -> Floats:
    """Bilinear between the cell centres of an elevation model in the returns' own system."""
    from scipy.ndimage import map_coordinates

    columns, rows = model.grid.to_pixels(np.column_stack([x, y])).T
    corners = np.array([[columns.min(), rows.min()], [columns.max(), rows.max()]])
    window = Window.around(corners).grown(1) & model.grid.window
    if not window.size:
        return np.full(len(x), np.nan)
    places = [rows - window.row - 0.5, columns - window.column - 0.5]
    z = map_coordinates(model.compute(window)[0], places, float, order=1, mode="nearest")
    inside = (rows >= 0) & (rows <= model.grid.height) & (columns >= 0)
    return np.where(inside & (columns <= model.grid.width), z, np.nan)
