"""Spatial blocks by k-fold nearest neighbour distance matching (kNNDM).

A map predicts places at some distance from the nearest plot. Validation is fair when held-out
plots lie as far from their training plots. So the plots are clustered ever more finely, the
clusters are dealt to folds, and the clustering whose held-out distances are closest to the map's,
by the Wasserstein distance, is kept. The steps are those of `knndm` in the R package CAST, with
one addition: adjacent plots share pixels and trees, so they are parted whatever the area.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import ks_2samp, wasserstein_distance

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from ..survey.design import centres
from ..survey.frame import principal_axes

AREA_POINTS = 1_000
# Plots within two Landsat pixels of each other are adjacent, as are larger plots that touch.
_ADJACENT_METRES = 60.0
_TOUCHING_WIDTHS = 1.2
# Neighbours share their distance, so the test alone calls too many large random samples clustered.
_SMALLEST_EXCESS = 0.1
_CLUSTERINGS = 100
_LARGEST_FOLD = 0.5
# These bound the work, however many plots there are.
_MOST_CELLS = 2_000
_MOST_PROBES = 1_000


@dataclass(frozen=True, eq=False)
class Layout:
    """Sites (plots, or the centres of groups) and points spread over the area to map, in metres.

    >>> corners = np.repeat([[0, 0], [9000, 0], [0, 9000]], 10, axis=0)
    >>> sites = corners + np.random.default_rng(0).uniform(0, 900, (30, 2))
    >>> from standwise.core.survey.frame import Frame
    >>> Layout(sites, Frame.hull_of(sites).points).clustered
    True
    """

    sites: Floats
    area: Floats
    plot_width: float = 0.0

    @property
    def reach(self) -> float:
        """The distance up to which two plots are adjacent."""
        return max(_ADJACENT_METRES, _TOUCHING_WIDTHS * self.plot_width)

    @cached_property
    def between_sites(self) -> Floats:
        return KDTree(self.sites).query(self.sites, k=2)[0][:, 1]

    @cached_property
    def from_area(self) -> Floats:
        return KDTree(self.sites).query(self.area)[0]

    @cached_property
    def clustered(self) -> bool:
        """Whether sites are nearer to each other than the area is to them (one-sided KS test)."""
        test = ks_2samp(self.between_sites, self.from_area, alternative="greater", method="asymp")
        return bool(test.pvalue < 0.05 and test.statistic > _SMALLEST_EXCESS)

    @property
    def adjacent(self) -> bool:
        return bool(np.median(self.between_sites) <= self.reach)

    def blocks(self, folds: int) -> tuple[Integers, float]:
        """A block for each site, numbered for `deal`; and the median held-out distance."""
        cell_of_site = _cells(self.sites)
        cells = centres(self.sites, cell_of_site)
        probes = np.random.default_rng(0).permutation(len(self.sites))[:_MOST_PROBES]
        # Measured once, so that a clustering costs one masked minimum and no new search tree.
        to_cells = np.column_stack(
            [
                cdist(self.sites[probes], self.sites[members]).min(axis=1)
                for members in _members(cell_of_site)
            ]
        )
        tree = ward(cells)
        counts = np.geomspace(folds, max(folds, len(cells) - 2), _CLUSTERINGS).round().astype(int)
        largest_fold = max(_LARGEST_FOLD, 1.2 / folds) * len(self.sites)  # Two folds need slack.
        candidates = []
        for count in np.unique(counts):
            check_cancelled()
            block_of_cell = _along_main_axis(cells, fcluster(tree, count, "maxclust") - 1)
            fold_of_cell = deal(np.bincount(block_of_cell[cell_of_site]), folds)[block_of_cell]
            fold_of_site = fold_of_cell[cell_of_site]
            trains = fold_of_site[probes, None] != fold_of_cell
            held_out = to_cells.min(axis=1, where=trains, initial=np.inf)
            distance = float(np.median(held_out))
            lopsided = np.bincount(fold_of_site).max() > largest_fold
            # Among clusterings that all leave plots adjacent, the coarsest parts them best.
            touching = count if self.adjacent and distance <= self.reach else 0
            mismatch = wasserstein_distance(held_out, self.from_area)
            candidates.append(((lopsided, touching, mismatch), block_of_cell, distance))
        _, block_of_cell, distance = min(candidates, key=lambda candidate: candidate[0])
        return block_of_cell[cell_of_site], distance


def deal(sizes: Integers, folds: int, random: np.random.Generator | None = None) -> Integers:
    """A fold for each block: a large block has its own, and the others are dealt like cards.

    With `random`, each round of the deal is shuffled, which gives another repeat.

    >>> deal(np.array([1, 9, 1, 1, 1]), 3).tolist()
    [1, 0, 2, 1, 2]
    """
    large = sizes >= sizes.sum() / folds
    own, small = int(large.sum()), int((~large).sum())
    hands = np.arange(own, min(folds, len(sizes)))
    rounds = np.tile(hands, (small // max(len(hands), 1) + 1, 1))
    fold = np.empty(len(sizes), dtype=np.int64)
    fold[large] = np.arange(own)
    fold[~large] = (random.permuted(rounds, axis=1) if random else rounds).ravel()[:small]
    return fold


def _cells(sites: Floats) -> Integers:
    """Each site's cell in the finest grid that leaves few enough cells to cluster."""
    x, y = (sites - sites.min(axis=0)).T
    side = max(x.max(), y.max()) / 2**20
    while True:
        occupied, cell = np.unique(x // side * 2**21 + y // side, return_inverse=True)
        if len(occupied) <= _MOST_CELLS:
            return cell
        side *= 2


def _members(labels: Integers) -> list[Integers]:
    return np.split(np.argsort(labels), np.cumsum(np.bincount(labels))[:-1])


def _along_main_axis(points: Floats, labels: Integers) -> Integers:
    """The labels renumbered in their order along the first principal axis."""
    position = centres(points, labels) @ principal_axes(points)[0]
    return np.argsort(np.argsort(position, kind="stable"))[labels]
