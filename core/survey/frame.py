"""The area that the plots were drawn from, as far as the design and its checks need it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Floats

FRAME_POINTS = 4_000


@dataclass(frozen=True, eq=False)
class Frame:
    """Points that each stand for an equal part of the area, in no order, in the plots' metres."""

    points: Floats
    square_metres: float

    @classmethod
    def hull_of(cls, places: Floats) -> Frame:
        """For want of the area: the convex hull of the plots, or the line that they lie on."""
        centre, axes = places.mean(axis=0), principal_axes(places)
        # Along the principal axes the hull fills much of its bounding box, even for a transect.
        turned = (places - centre) @ axes.T
        low, size = turned.min(axis=0), np.ptp(turned, axis=0)
        try:
            hull = ConvexHull(turned)
        except QhullError:
            points, square_metres = np.linspace(low, low + size, FRAME_POINTS), 0.0
        else:
            grid, sides = _grid_points(low, size, 3 * FRAME_POINTS // 2), hull.equations
            points = grid[(grid @ sides[:, :2].T + sides[:, 2] <= 0).all(axis=1)]
            square_metres = hull.volume
        return cls(np.random.default_rng(0).permutation(centre + points @ axes), square_metres)


def principal_axes(points: Floats) -> Floats:
    """A unit vector a row, the direction of most spread first."""
    return np.linalg.eigh(np.cov(points.T))[1].T[::-1]


def _grid_points(low: Floats, size: Floats, count: int) -> Floats:
    """The centres of about `count` near-square cells that fill a box."""
    columns = int(np.clip(np.sqrt(count * size[0] / size[1]), 1, count))
    x, y = ((np.arange(cells) + 0.5) / cells for cells in (columns, count // columns))
    return low + size * np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
