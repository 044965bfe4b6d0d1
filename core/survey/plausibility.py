"""Whether the plots could be a probability sample of the area.

Take anything that is known all over the area: the map's value, or the distance along a direction
or from a point. Rank each plot by the share of the area that lies below it. In a probability sample
those ranks are spread evenly from 0 to 1, so neither can their mean be far from one half, nor can a
large part of the area lie beyond every plot.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr

from ..arrays import Floats
from .clusters import even_spacing
from .design import SampleDesign
from .frame import FRAME_POINTS, Frame
from .means import survey_mean

# The chances of blaming a true probability sample. Most goes to the commonest fault: plots that
# were put in good forest.
_LEVEL_OF_PLACES = 0.001
_LEVELS_OF_VALUES = (0.004, 0.0005)  # for plots that lie too high, and too low
_LEVEL_OF_PREDICTORS = 0.002
_CONFIRMING, _CONFIRMING_A_PREDICTOR = (0.3, 0.3), (0.1, 0.1)
_PREDICTORS_COMPARED = 5
# With thousands of plots, less than this can be sure and still not matter.
_SMALLEST_SHIFT, _SMALLEST_PART = 0.04, 0.05
_SMALLEST_DIFFERENCE = 0.25  # standard deviations; plots on a forest's edge make smaller ones
_DIRECTIONS = ("east", "north-east", "north", "north-west")
_OPPOSITES = ("west", "south-west", "south", "south-east")
_DISC_CENTRES = 400
_SLACK_STEPS = 1.5


class Compared(NamedTuple):
    """A predictor at the plots, and its mean and standard deviation over the area."""

    name: str
    at_plots: Floats
    mean: float
    spread: float


def doubt_of_places(design: SampleDesign, frame: Frame) -> str:
    """Why these plots miss a part of the area, as a clause; empty if they may not."""
    if design.places is None:
        return ""
    # Any grid leaves up to one step empty along an edge, and some steps are longer than others.
    slack = _SLACK_STEPS * even_spacing(design)
    angles = np.pi / 4 * np.arange(len(_DIRECTIONS))
    level = _LEVEL_OF_PLACES / len(angles)
    for angle, ahead, behind in zip(angles, _DIRECTIONS, _OPPOSITES, strict=True):
        direction = np.array([np.cos(angle), np.sin(angle)])
        along, area = design.places @ direction, np.sort(frame.points @ direction)
        for side, missed in ((1, behind), (-1, ahead)):
            if _side(design, along - side * slack, area, (level, level)) == side:
                return f"the {missed} of the area has too few of them, or none"
    # The largest share of the area that a circle without any plot holds.
    probes = frame.points[:_DISC_CENTRES]
    radii = np.maximum(KDTree(design.places).query(probes)[0] - slack, 0)
    held = KDTree(frame.points).query_ball_point(probes, radii, return_length=True)
    share, draws = held.max() / len(frame.points), _fewest_draws(design)
    # A sample of n leaves about n(1 + ns) separate chances for a gap of the share s.
    chance = draws * (1 + draws * share) * (1 - share) ** draws
    if share >= _SMALLEST_PART and chance < _LEVEL_OF_PLACES:
        return f"none lies in a part of the area that makes up {share:.0%} of it"
    return ""


def doubt_of_values(
    design: SampleDesign,
    at_plots: Sequence[Floats],
    over_area: Floats,
    whole_plots: Floats | None = None,
) -> str:
    """Why the map is unlike these plots elsewhere, as a clause; empty if it may not be.

    `at_plots` are the map's values, then those that it would have had without each plot. The first
    are too close to the plots, so the second decide. But they come from slightly other maps, so the
    first must lean the same way. Held-out means over `whole_plots` are less noisy than a pixel, but
    only their mean is comparable with the area's.
    """
    area = np.sort(over_area)
    side = _side(design, at_plots[-1], area, _LEVELS_OF_VALUES, np.concatenate(at_plots))
    if not side and whole_plots is not None:
        side = int(_surely_higher(design, whole_plots, area))
    if not side or _side(design, at_plots[0], area, _CONFIRMING) != side:
        return ""
    return (
        f"the map averages {design.shares @ at_plots[0]:.4g} at the plots but "
        f"{over_area.mean():.4g} over the area, whose {'low' if side > 0 else 'high'} values "
        "have too few plots, or none"
    )


def doubt_of_predictors(
    design: SampleDesign, predictors: Sequence[Compared], mapped: Floats, over_area: Floats
) -> str:
    """Why the land is unlike these plots elsewhere, as a clause; empty if it may not be.

    A model maps fields like the poorest forest that it knows, so its map hides much of the
    difference, and needs only to lean. The predictors that the map follows most are compared.
    """
    if not _side(design, mapped, np.sort(over_area), _CONFIRMING_A_PREDICTOR):
        return ""
    usable = [p for p in predictors if p.spread and np.ptp(p.at_plots) > 0 < np.ptp(mapped)]
    usable.sort(key=lambda each: -abs(np.corrcoef(each.at_plots, mapped)[0, 1]))
    for name, at_plots, mean, spread in usable[:_PREDICTORS_COMPARED]:
        shift, sure = _shift(design, (at_plots - mean) / spread, 1, FRAME_POINTS)
        chance = 2 * min(len(usable), _PREDICTORS_COMPARED) * ndtr(-sure)
        if abs(shift) >= _SMALLEST_DIFFERENCE and chance < _LEVEL_OF_PREDICTORS:
            return (
                f"{name} averages {design.shares @ at_plots:.4g} at the plots but {mean:.4g} over "
                "the area, so a part of it is unlike any plot"
            )
    return ""


def _shift(
    design: SampleDesign, deviations: Floats, variance: float, area_points: int
) -> tuple[float, float]:
    """The plots' mean deviation from the area's mean, and its size in standard errors.

    The error is taken about the area's mean, so that a few clusters can never seem sure.
    """
    by_unit = np.bincount(design.unit_numbers, design.shares * deviations)
    squared_error = max(by_unit @ by_unit, design.shares @ design.shares * variance)
    shift = float(by_unit.sum())
    return shift, abs(shift) / math.sqrt(squared_error + variance / area_points) if shift else 0.0


def _side(
    design: SampleDesign,
    at_plots: Floats,
    area: Floats,
    levels: tuple[float, float],
    span: Floats | None = None,
) -> int:
    """1 or -1 if the plots surely lie above or below the sorted values of the `area`; or else 0.

    What lies within the range of `span`, by default their own, is not beyond the plots.
    """
    span = at_plots if span is None else span

    def ranks(values: Floats) -> Floats:
        return (area.searchsorted(values) + area.searchsorted(values, "right")) / (2 * len(area))

    shift, sure = _shift(design, ranks(at_plots) - 0.5, float(ranks(area).var()), len(area))
    below, above = np.mean(area < span.min()), np.mean(area > span.max())
    for side, beyond, level in ((1, below, levels[0]), (-1, above, levels[1])):
        if side * shift >= _SMALLEST_SHIFT and ndtr(-sure) < level:
            return side
        if beyond >= _SMALLEST_PART and (1 - beyond) ** _fewest_draws(design) < level / 2:
            return side
    return 0


def _surely_higher(design: SampleDesign, at_plots: Floats, area: Floats) -> bool:
    found = survey_mean(at_plots, replace(design, strata=None, on_grid=False))
    # The area is a sample too.
    found = replace(found, variance=found.variance + float(area.var()) / len(area))
    matters = found.mean - area.mean() > _SMALLEST_SHIFT * np.sqrt(12 * area.var())
    return bool(matters and found.interval(1 - 2 * _LEVELS_OF_VALUES[0])[0] > area.mean())


def _fewest_draws(design: SampleDesign) -> float:
    """How many units the area would hold if all of it were sampled as thinly as its thinnest."""
    return design.draws / (len(design) * float(design.shares.max()))
