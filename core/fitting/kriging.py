"""What the errors at nearby plots say about a place: simple kriging onto a lattice.

The covariance of residuals d apart is exp(−d / range), plus a nugget. The nodes lie one mean plot
spacing apart, so the lattice costs a map next to nothing and shows no plot's place.
"""

from __future__ import annotations

import math
from itertools import product

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from ..survey.design import centres
from .lattice import Lattice

_FEWEST_SITES = 20
_FINEST_METRES = 100.0
_MOST_NODES = 250_000
# Distances, in spacings. The lattice cannot show what happens within `_DETAIL`, so plots that near
# count as one site, and may not vouch for each other. Subplots would make any term look good.
_DETAIL = 0.3
_RANGES = (0.5, 1, 2, 4)
_FADING = (2, 4)  # from the nearest plot
_NUGGETS = (0.5, 1.5, 5)  # over the variance that neighbours share
_NEIGHBOURS = 16
_WITHIN_DETAIL = 9  # no more sites than this lie so near
_TRIAL_SITES = 1000
_NODES_AT_ONCE = 4096
_LEAST_GAIN = 0.003  # of the squared error


def krige(places: Floats, residuals: Floats) -> Lattice | None:
    """The field of held-out `residuals`; None unless it predicts them at sites that it leaves out.

    `places` are in metres, and NaN for a plot without one.
    """
    located = np.isfinite(places).all(axis=1)
    if len(np.unique(places[located], axis=0)) < _FEWEST_SITES:
        return None
    spacing = _spacing(places[located])
    sites, errors = _merged(places[located] / spacing, residuals[located])
    if len(sites) < _FEWEST_SITES:
        return None
    tree = KDTree(sites)
    covariance = _best_covariance(tree, errors)
    if covariance is None:
        return None
    first = np.floor(sites.min(axis=0) - _FADING[1])
    width, height = (np.ceil(sites.max(axis=0) + _FADING[1]) - first + 1).astype(int).tolist()
    nodes = first + np.indices((height, width)).reshape(2, -1)[::-1].T
    fading = np.interp(tree.query(nodes, distance_upper_bound=_FADING[1])[0], _FADING, (1, 0))
    values, near = np.zeros(len(nodes)), np.flatnonzero(fading)
    for part in np.array_split(near, len(near) // _NODES_AT_ONCE + 1):
        check_cancelled()
        around = _Neighbours(sites, nodes[part], tree.query(nodes[part], _NEIGHBOURS)[1])
        values[part] = fading[part] * around.predict(errors, *covariance)
    west, south = (first * spacing).tolist()
    return Lattice(west, south, spacing, values.reshape(height, width))


def _spacing(places: Floats) -> float:
    """The side of each plot's share of their hull, or of their line; to two digits."""
    sides = np.ptp(places, axis=0)
    area = ConvexHull(places - places.mean(axis=0), qhull_options="QJ").volume
    least = max(_FINEST_METRES, sides.max() / len(places), math.sqrt(sides.prod() / _MOST_NODES))
    return float(f"{max(math.sqrt(area / len(places)), least):.2g}")


def _merged(places: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """The mean place and residual in each small square. The model's own mean error is left out."""
    squares = np.unique(places // _DETAIL, axis=0, return_inverse=True)[1].ravel()
    means = centres(np.column_stack([places, residuals]), squares)
    return means[:, :2], means[:, 2] - means[:, 2].mean()


def _best_covariance(tree: KDTree, errors: Floats) -> tuple[float, float] | None:
    """The range and the nugget that best predict each site from the others."""
    tried = np.random.default_rng(0).permutation(tree.n)[:_TRIAL_SITES]
    distances, found = tree.query(tree.data[tried], min(_NEIGHBOURS + _WITHIN_DETAIL, tree.n))
    apart = np.argsort(distances <= _DETAIL, axis=1, kind="stable")
    others = np.take_along_axis(found, apart[:, : found.shape[1] - _WITHIN_DETAIL], axis=1)
    around, own = _Neighbours(tree.data, tree.data[tried], others), errors[tried]
    squares = {
        each: np.mean((own - around.predict(errors, *each)) ** 2)
        for each in product(_RANGES, _NUGGETS)
    }
    best = min(squares, key=squares.__getitem__)
    return best if squares[best] < (1 - _LEAST_GAIN) * np.mean(own**2) else None


class _Neighbours:
    """The sites that each of some points is predicted from."""

    def __init__(self, sites: Floats, points: Floats, chosen: Integers) -> None:
        offsets = (sites[chosen] - points[:, None]) @ np.array([1, 1j])
        self._chosen, self._to_point = chosen, np.abs(offsets)
        self._between = np.abs(offsets[:, None] - offsets[:, :, None])

    def predict(self, errors: Floats, reach: float, nugget: float) -> Floats:
        shared = np.exp(-self._between / reach) + nugget * np.eye(self._chosen.shape[1])
        weights = np.linalg.solve(shared, np.exp(-self._to_point / reach)[..., None])[..., 0]
        return np.einsum("ij,ij->i", weights, errors[self._chosen])
