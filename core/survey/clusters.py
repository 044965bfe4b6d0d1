"""The clusters of a sampling design, found from where the plots lie."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..arrays import Floats, Integers

_FEWEST_PLOTS = 12  # fewer may lie close together by chance
# Plots crowd if this share of them has a neighbour within this part of a random sample's distance.
_CROWDING = ((0.75, 0.55), (0.5, 1 / 3))
# In spacings: over a square's diagonal at least, and over two missing plots of a line at most.
_SHORTEST_LINK, _LONGEST_LINK = 1.5, 3.2
_NEIGHBOURS = 12
# A larger crowd, or one with half of the plots, is a densely sampled part of the area.
_MOST_PLOTS = 40
_MOST_UNEVEN = 1.4  # the ratio of the quartiles; a random sample has 2.2


def crowded_spacing(metres: Floats, square_metres: float) -> float | None:
    """The usual distance to a neighbour, if it is far under that in a random sample of the area."""
    if len(metres) < _FEWEST_PLOTS:
        return None
    nearest = _to_nearest(metres)
    for share, limit in _CROWDING:
        at_random = np.sqrt(-np.log(1 - share) / np.pi * square_metres / len(metres))
        if (spacing := float(np.quantile(nearest, share))) < limit * at_random:
            return spacing
    return None


def find_clusters(metres: Floats, square_metres: float) -> Integers | None:
    """Each plot's cluster, or None unless the plots crowd into many small ones.

    Plots are linked up to half the spacing that they would have on a grid over the area. Two
    clusters that lie close may be taken for one, which errs towards a wide interval. Clusters that
    crowd in their turn, as the repeated visits to a tract's plots do, are merged.

    >>> pairs = np.array([[1000.0 * pair, north] for pair in range(6) for north in (0, 50)])
    >>> find_clusters(pairs, 6e6).tolist()
    [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    """
    plots, spacing = len(metres), crowded_spacing(metres, square_metres)
    if spacing is None:
        return None
    on_a_grid = np.sqrt(square_metres / plots)
    link = np.clip(on_a_grid / 2, _SHORTEST_LINK * spacing, _LONGEST_LINK * spacing)
    distances, neighbours = KDTree(metres).query(metres, k=_NEIGHBOURS)
    linked = distances <= link
    pairs = np.nonzero(linked)[0], neighbours[linked]
    links = coo_matrix((linked[linked], pairs), shape=(plots, plots))
    clusters = connected_components(links, directed=False)[1].astype(np.int64)
    sizes = np.bincount(clusters)
    if sizes.max() > _MOST_PLOTS or 2 * sizes.max() >= plots:
        return None
    wider = find_clusters(centres(metres, clusters), square_metres) if len(sizes) < plots else None
    return clusters if wider is None else wider[clusters]


def clusters_in_parts(metres: Floats, parts: Integers, square_metres: Floats) -> Integers | None:
    """`find_clusters` in each part of a design, such as a stratum; None if no part has any.

    Each plot stands for its `square_metres`, so a densely sampled part is no cluster. Parts too
    small to search are pooled, as when every cluster has a weight of its own.
    """
    parts = np.where(np.bincount(parts)[parts] < _FEWEST_PLOTS, 0, parts + 1)
    clusters, plots = np.arange(len(parts)), len(parts)
    for part in np.flatnonzero(np.bincount(parts) >= _FEWEST_PLOTS):
        members = np.flatnonzero(parts == part)
        found = find_clusters(metres[members], float(square_metres[members].sum()))
        if found is not None:
            clusters[members] = clusters.max() + 1 + found
    return np.unique(clusters, return_inverse=True)[1] if clusters.max() >= plots else None


def evenly_spaced(metres: Floats) -> bool:
    """Whether most plots lie at one distance from their nearest, as designs have them."""
    lower, upper = np.quantile(_to_nearest(metres), [0.25, 0.75])
    return bool(upper <= _MOST_UNEVEN * lower)


def centres(points: Floats, labels: Integers) -> Floats:
    """The mean position of each label, from 0."""
    sums = np.column_stack([np.bincount(labels, axis) for axis in points.T])
    return sums / np.bincount(labels)[:, None]


def _to_nearest(metres: Floats) -> Floats:
    return KDTree(metres).query(metres, k=2)[0][:, 1]
