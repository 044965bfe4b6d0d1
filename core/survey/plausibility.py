"""Whether the plots could be a probability sample of the area.

Take anything that is known all over the area: the map's value, or the distance along a direction
or from a point. Rank each plot by the share of the area that lies below it. In a probability sample
those ranks are spread evenly from 0 to 1, so neither can their mean be far from one half, nor can a
large part of the area lie beyond every plot.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr

from ..arrays import Floats
from .design import SampleDesign
from .frame import Frame

# The chance that one family of checks blames a true probability sample.
_LEVEL = 0.002
# With thousands of plots, less than this can be sure and still not matter.
_SMALLEST_SHIFT, _SMALLEST_PART = 0.04, 0.05
_DIRECTIONS = ("east", "north-east", "north", "north-west")
_OPPOSITES = ("west", "south-west", "south", "south-east")
_DISC_CENTRES = 400


def doubt_of_places(design: SampleDesign, frame: Frame) -> str:
    """Why these plots miss a part of the area, as a clause; empty if they may not."""
    if design.places is None:
        return ""
    angles = np.pi / 4 * np.arange(len(_DIRECTIONS))
    for angle, ahead, behind in zip(angles, _DIRECTIONS, _OPPOSITES, strict=True):
        direction = np.array([np.cos(angle), np.sin(angle)])
        along = design.places @ direction, frame.points @ direction
        if side := _lean(design, *along, _LEVEL / len(angles)):
            return f"the {behind if side > 0 else ahead} of the area has too few of them, or none"
    # The largest share of the area that a circle without any plot holds.
    probes = frame.points[:_DISC_CENTRES]
    radii = KDTree(design.places).query(probes)[0]
    held = KDTree(frame.points).query_ball_point(probes, radii, return_length=True)
    share, draws = held.max() / len(frame.points), _fewest_draws(design)
    # A sample of n leaves about n(1 + ns) separate chances for a gap of the share s.
    if share >= _SMALLEST_PART and draws * (1 + draws * share) * (1 - share) ** draws < _LEVEL:
        return f"none lies in a part of the area that makes up {share:.0%} of it"
    return ""


def doubt_of_values(design: SampleDesign, at_plots: Sequence[Floats], over_area: Floats) -> str:
    """Why the map is unlike these plots elsewhere, as a clause; empty if it may not be.

    A map is too close to the plots that trained it, and held-out predictions come from slightly
    other maps. So each version of the values `at_plots` must show the same fault.
    """
    sides = {_lean(design, values, over_area, _LEVEL) for values in at_plots}
    if sides not in ({1}, {-1}):
        return ""
    return (
        f"the map averages {design.shares @ at_plots[0]:.4g} at the plots but "
        f"{over_area.mean():.4g} over the area, whose {'low' if sides == {1} else 'high'} values "
        "have too few plots, or none"
    )


def _lean(design: SampleDesign, at_plots: Floats, over_area: Floats, level: float) -> int:
    """1 or -1 if the plots surely lie above or below the area, or else 0."""
    area = np.sort(over_area)

    def ranks(values: Floats) -> Floats:
        return (area.searchsorted(values) + area.searchsorted(values, "right")) / (2 * len(area))

    shifts = design.shares * (ranks(at_plots) - 0.5)
    # About the known mean, so that a few clusters can never seem sure. The area is a sample too.
    by_unit = np.bincount(design.unit_numbers, shifts)
    spread = ranks(area).var()
    variance = max(by_unit @ by_unit, design.shares @ design.shares * spread) + spread / len(area)
    shift = shifts.sum()
    if abs(shift) >= _SMALLEST_SHIFT and 2 * ndtr(-abs(shift) / np.sqrt(variance)) < level:
        return int(np.sign(shift))
    below, above = np.mean(area < at_plots.min()), np.mean(area > at_plots.max())
    beyond = max(below, above)
    if beyond >= _SMALLEST_PART and 2 * (1 - beyond) ** _fewest_draws(design) < level:
        return 1 if below > above else -1
    return 0


def _fewest_draws(design: SampleDesign) -> float:
    """How many units the area would hold if all of it were sampled as thinly as its thinnest."""
    return design.draws / (len(design) * float(design.shares.max()))
