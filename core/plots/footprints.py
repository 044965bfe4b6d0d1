"""The ground that each plot stands for: a point's pixel, a circle, or a polygon."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..raster.crs import to_metres
from ..raster.shapes import edges_through, enclosed_area, read_shapes
from ..tables.columns import numbers
from ..tables.design_columns import carried
from ..tables.features import Features

MAX_RADIUS = 10_000
RADIUS_COLUMN = "sw_radius"
# Present if the predictors were measured over each plot as a whole, and not averaged from cells.
MEASURED_WHOLE_COLUMN = "sw_whole"
_SIDES = 180
_PLOTS_FOR_A_WIDTH = 200


def _unit_circle() -> Floats:
    """Edges of a polygon with the unit circle's area, and within 10⁻⁴ of its outline."""
    turn = 2 * np.pi / _SIDES
    angles = turn * np.arange(_SIDES)
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(turn / np.sin(turn))
    return edges_through(corners)


_CIRCLE = _unit_circle()


class Footprints:
    """Plots in the coordinate system `crs`. Radii are metres on the ground, whatever its unit."""

    def __init__(
        self, plots: Features, crs: str, radius: float = 0, radius_field: str = ""
    ) -> None:
        self._crs = crs or plots.crs
        self.shapes = read_shapes(plots, crs)
        self.centres = np.array([shape.centre for shape in self.shapes])
        self.radii = np.full(len(self.shapes), float(radius))
        if radius_field:
            own = numbers(plots.table, radius_field)
            if not radius and (blank := np.isnan(own) & ~np.isnan(self.centres[:, 0])).any():
                raise InputError(
                    f"Column '{radius_field}', row {blank.argmax() + 1}: the radius is blank. Fill "
                    "it in, or give a RADIUS for such plots."
                )
            self.radii = np.where(np.isnan(own), self.radii, own)
        if (wrong := ~((self.radii >= 0) & (self.radii <= MAX_RADIUS))).any():
            raise InputError(
                f"Plot {wrong.argmax() + 1} has the radius {self.radii[wrong][0]:g}. Give radii "
                f"in metres, from 0 to {MAX_RADIUS:,}."
            )
        # From metres east and north to the units of `crs`.
        self._from_metres = np.tile(np.eye(2), (len(self.shapes), 1, 1))
        if (circles := (self.radii > 0) & ~np.isnan(self.centres[:, 0])).any():
            metres = to_metres(self._crs, self.centres[circles])
            self._from_metres[circles] = np.linalg.inv(metres)

    @classmethod
    def as_sampled(cls, plots: Features, crs: str, radius: float = 0) -> Footprints:
        """With the radii that the plots were sampled with, unless a `radius` is given."""
        return cls(plots, crs, radius, "" if radius else carried(plots.table, RADIUS_COLUMN))

    def recorded_in(self, plots: Features, measured_whole: bool = False) -> Features:
        """The plots with what `as_sampled` and an area estimate need to know of their sampling."""
        columns = {RADIUS_COLUMN: self.radii} if self.radii.any() else {}
        columns |= {MEASURED_WHOLE_COLUMN: np.ones(len(self), int)} if measured_whole else {}
        own = plots.table.drop(columns=[RADIUS_COLUMN, MEASURED_WHOLE_COLUMN], errors="ignore")
        return replace(plots, table=own.assign(**columns))

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def are_bare_points(self) -> bool:
        """Whether each stands for just the pixel under its centre."""
        is_wide = (len(shape.edges) or len(shape.points) > 1 for shape in self.shapes)
        return not (self.radii.any() or any(is_wide))

    def outline(self, plot: int) -> Floats:
        """The edges of a plot's polygons or circles. A point without a radius has none."""
        shape = self.shapes[plot]
        if not (len(shape.points) and self.radii[plot]):
            return shape.edges
        circle = _CIRCLE.reshape(-1, 2) @ (self.radii[plot] * self._from_metres[plot].T)
        return (shape.points[:, None] + circle).reshape(-1, 4)

    def areas(self) -> Floats:
        """In m²; 0 for a point without a radius."""
        areas = np.array([enclosed_area(self.outline(plot)) for plot in range(len(self))])
        if (known := areas > 0).any():
            areas[known] *= np.abs(np.linalg.det(to_metres(self._crs, self.centres[known])))
        return areas

    def typical_width(self) -> float:
        """In metres: the side of a square with the median plot's area."""
        located = np.flatnonzero(~np.isnan(self.centres[:, 0]))
        some = located[:: len(located) // _PLOTS_FOR_A_WIDTH + 1].tolist()
        areas = [enclosed_area(self.outline(plot)) for plot in some]
        square_metres = abs(np.linalg.det(to_metres(self._crs, self.centres[located[:1]])[0]))
        return float(np.sqrt(np.median(areas) * square_metres))
