"""The one cluster finder: tracts, strips and blocks of subplots, from where the plots lie.

Counting the plots of a cluster as independent would make every interval too narrow. Two clusters
that lie close may be taken for one, which errs towards a wide interval.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..arrays import Floats, Integers
from .design import SampleDesign, centres
from .frame import Frame
from .strips import find_strips

_FEWEST_PLOTS = 12  # fewer may lie close together, or in order, by chance
# Plots crowd if this share of them has a neighbour within this part of a random sample's distance.
_CROWDING = ((0.75, 0.55), (0.5, 1 / 3))
# In spacings: over a square's diagonal at least, and over two missing plots of a line at most.
_SHORTEST_LINK, _LONGEST_LINK = 1.5, 3.2
_NEIGHBOURS = 12
_MIXED = 1.4  # strata a cluster, above which the strata cannot be what makes the plots crowd
# A larger crowd without a pattern is a densely sampled part of the area.
_MOST_PLOTS = 40
# Ratios of distances to the nearest plot. The quartiles of a random sample have 2.2.
_EVEN_DECILES, _EVEN_QUARTILES = 1.3, 1.25
# The share of the area taken up by a square around each plot that reaches to its neighbour.
_FULLEST_BLOCKS, _EMPTIEST_GRID = 0.7, 0.45
_FEWEST_NEIGHBOURS_IN_A_BLOCK = 2.5


def find_units(design: SampleDesign, frame: Frame) -> Integers:
    """Each plot's sampling unit: its cluster, or a number of its own.

    Each stratum, or else each set of plots with one weight, is searched on its own share of the
    area, so a densely sampled part is no cluster. Parts too small to search are pooled.
    """
    units = np.arange(len(design))
    if design.places is None:
        return units
    located = np.flatnonzero(np.isfinite(design.places).all(axis=1) & design.counted)
    if len(located) < _FEWEST_PLOTS:
        return units
    places, design = design.places[located], design.take(located)
    strata, areas = design.stratum_numbers, _areas_stood_for(design, places, frame)
    across = find_clusters(places, frame.square_metres) if strata.any() else None
    if across is not None and _distinct(strata, across).mean() > _MIXED:
        units[located] = len(units) + across
        return units
    parts = np.unique(areas if design.strata is None else strata, return_inverse=True)[1]
    parts = np.where(np.bincount(parts)[parts] < _FEWEST_PLOTS, 0, parts + 1)
    for part in np.flatnonzero(np.bincount(parts) >= _FEWEST_PLOTS):
        members = np.flatnonzero(parts == part)
        found = find_clusters(places[members], float(areas[members].sum()))
        # In a cruise of scattered stands, each stratum would be a single cluster.
        if found is not None and np.median(_distinct(found, strata[members])) >= 2:
            units[located[members]] = units.max() + 1 + found
    return units


def find_clusters(metres: Floats, square_metres: float) -> Integers | None:
    """Each plot's cluster, or None if the plots are spread over an area of that size.

    >>> pairs = np.array([[1000.0 * pair, north] for pair in range(6) for north in (0, 50)])
    >>> find_clusters(pairs, 6e6).tolist()
    [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    """
    if len(metres) < _FEWEST_PLOTS:
        return None
    for find in (_find_blocks, find_strips, _find_crowds):
        clusters = find(metres, square_metres)
        if clusters is not None and 0 < clusters.max() < len(metres) - 1:
            # Clusters may crowd in their turn, as the repeated visits to a tract's plots do.
            wider = find_clusters(centres(metres, clusters), square_metres)
            return clusters if wider is None or find is find_strips else wider[clusters]
    return None


def lie_on_grid(design: SampleDesign, frame: Frame) -> bool:
    """Whether the units are evenly spaced, and so far apart that they fill the area."""
    if design.strata is not None or design.draws < _FEWEST_PLOTS:
        return False
    filled = design.draws * even_spacing(design) ** 2
    return filled >= _EMPTIEST_GRID * frame.square_metres > 0


def even_spacing(design: SampleDesign) -> float:
    """The distance in metres from a unit to the nearest, if most share it; or else 0."""
    if design.places is None or design.draws < 2 or not np.isfinite(design.places).all():
        return 0.0
    nearest = _to_nearest(centres(design.places, design.unit_numbers))
    lower, spacing, upper = np.quantile(nearest, [0.25, 0.5, 0.75]).tolist()
    return spacing if upper <= _EVEN_QUARTILES * lower else 0.0


def _areas_stood_for(design: SampleDesign, places: Floats, frame: Frame) -> Floats:
    """In m². A stratum of unknown size is taken to be the land that is nearest to its plots."""
    if design.weights is not None or design.strata is None:
        return design.shares * frame.square_metres
    strata = design.stratum_numbers
    nearest = strata[KDTree(places).query(frame.points)[1]]
    shares = np.bincount(nearest, minlength=strata.max() + 1) / len(nearest)
    return (shares / np.bincount(strata))[strata] * frame.square_metres


def _distinct(values: Integers, labels: Integers) -> Integers:
    """How many different values each label has."""
    pairs = np.unique(np.column_stack([labels, values]), axis=0)
    return np.unique(pairs[:, 0], return_counts=True)[1]


def _find_blocks(metres: Floats, square_metres: float) -> Integers | None:
    """Subplots at one spacing, in compact blocks that leave much of the area empty."""
    lower, spacing, upper = np.quantile(_to_nearest(metres), [0.1, 0.5, 0.95])
    filled = len(metres) * spacing**2
    if not (upper <= _EVEN_DECILES * lower and 0 < filled < _FULLEST_BLOCKS * square_metres):
        return None
    link = _SHORTEST_LINK * spacing
    neighbours = KDTree(metres).query_ball_point(metres, link, return_length=True).mean() - 1
    # A grid that is wider one way has only two neighbours within the link.
    if neighbours < _FEWEST_NEIGHBOURS_IN_A_BLOCK:
        return None
    blocks = _linked(metres, link)
    return blocks if np.bincount(blocks).max() <= 0.6 * len(metres) else None


def _find_crowds(metres: Floats, square_metres: float) -> Integers | None:
    """Plots far nearer to each other than a random sample's, linked up to half a grid's spacing."""
    on_a_grid, nearest = np.sqrt(square_metres / len(metres)), _to_nearest(metres)
    for share, limit in _CROWDING:
        spacing = float(np.quantile(nearest, share))
        if spacing < limit * on_a_grid * np.sqrt(-np.log(1 - share) / np.pi):
            link = np.clip(on_a_grid / 2, _SHORTEST_LINK * spacing, _LONGEST_LINK * spacing)
            crowds = _linked(metres, link)
            largest = np.bincount(crowds).max()
            return crowds if largest <= _MOST_PLOTS and 2 * largest < len(metres) else None
    return None


def _linked(metres: Floats, link: float) -> Integers:
    distances, neighbours = KDTree(metres).query(metres, k=_NEIGHBOURS)
    linked = distances <= link
    pairs = np.nonzero(linked)[0], neighbours[linked]
    links = coo_matrix((linked[linked], pairs), shape=(len(metres), len(metres)))
    return connected_components(links, directed=False)[1].astype(np.int64)


def _to_nearest(metres: Floats) -> Floats:
    return KDTree(metres).query(metres, k=2)[0][:, 1]
