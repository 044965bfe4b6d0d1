"""Plots along parallel lines. Lines may lie as close to each other as their own plots do."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Integers

_NEIGHBOURS = 4
_MOST_STEPS_TRIED = 200
_SLACK = 0.15  # of a step: the error of a plot's position
_SHARE_WITH_A_NEXT = 0.6
_FEWEST_PLOTS_A_LINE = 4
_EMPTIEST_LINE = 0.5  # tracts in rows leave more of their row empty
# Lines at one distance, of up to this many steps, are a grid.
_WIDEST_GRID = 2.2
_SHARE_SIDE_BY_SIDE = 0.6


def find_strips(metres: Floats, square_metres: float) -> Integers | None:
    """Each plot's line, across any gaps in it; None unless one step recurs along a few lines.

    >>> lines = np.array([[x, 250.0 * step] for x in (0, 900, 1000, 2500) for step in range(5)])
    >>> np.bincount(find_strips(lines, 4e6)).tolist()
    [5, 5, 5, 5]
    """
    step = _recurring_step(metres)
    if step is None:
        return None
    # In steps: along the lines, and across them.
    along, across = (metres @ np.array([step, [-step[1], step[0]]]).T / (step @ step)).T
    order = np.argsort(across)
    lines = np.empty(len(metres), np.int64)
    lines[order] = np.cumsum(np.diff(across[order], prepend=across.min()) > _SLACK)
    sizes = np.bincount(lines)
    if len(sizes) < 2 or sizes.mean() < _FEWEST_PLOTS_A_LINE:
        return None
    lengths = sum(np.ptp(along[lines == line]) + 1 for line in range(len(sizes)))
    gaps = np.diff(np.bincount(lines, across) / sizes)
    # The rows of a grid, or of a block of subplots, mostly lie side by side at one distance.
    usual = np.median(gaps)
    side_by_side = np.mean(np.abs(gaps - usual) < _SLACK / 2) >= _SHARE_SIDE_BY_SIDE
    if len(metres) < _EMPTIEST_LINE * lengths or (side_by_side and usual <= _WIDEST_GRID):
        return None
    return lines


def _recurring_step(metres: Floats) -> Floats | None:
    """The way from a plot to its next that most plots share."""
    tree = KDTree(metres)
    probes = metres[np.random.default_rng(0).permutation(len(metres))[:_MOST_STEPS_TRIED]]
    steps = metres[tree.query(probes, k=_NEIGHBOURS + 1)[1][:, 1:]] - probes[:, None]
    steps = steps.reshape(-1, 2)
    lengths = np.linalg.norm(steps, axis=1)
    alike = KDTree(steps).query_ball_point(steps, _SLACK * lengths, return_length=True)
    best = np.argmax(alike * (lengths > 0))
    if not lengths[best]:
        return None
    step = steps[np.linalg.norm(steps - steps[best], axis=1) <= _SLACK * lengths[best]].mean(axis=0)
    misses, following = tree.query(metres + step)
    found = misses <= _SLACK * lengths[best]
    if found.mean() < _SHARE_WITH_A_NEXT:
        return None
    return (metres[following] - metres)[found].mean(axis=0)
