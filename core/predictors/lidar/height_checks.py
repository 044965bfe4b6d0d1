"""Whether a cloud's heights can be a forest's: the ground is at zero, and the canopy in reach.

Blocks are tallied as they are measured, and `check_heights` judges the sum.
"""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from ...arrays import Array, Booleans, Floats
from ...errors import InputError
from ...execution.runtime import info, settled, warn
from ...records import require
from ...units import METRES_PER
from .ground import Ground
from .point_store import only
from .survey import Survey

# Shares are taken from every so-manieth return.
SAMPLING = 7
# In m: no return from a tree lies outside these heights.
_DEEPEST, _HIGHEST = -10.0, 130.0
# In m from zero: the ground of a levelled cloud, that over a coarse model, and that of a rough one.
_LEVEL, _NEAR, _ROUGH = 0.5, 1.0, 2.0
# Without a ground class, the ground is looked for in squares of at least this many m and returns.
_SQUARE_SIDE, _SQUARE_RETURNS = 20.0, 200
# Most forests pass this height in feet, and few do in metres.
_TELLING_HEIGHT, _TELLING_SHARE = 60.0, 0.005
# The share of returns that may be strays: with a unit from the files, and with one from the user.
_MOST_STRAYS, _MOST_STRAYS_IF_STATED = 0.01, 0.2


def tally_ground(heights: Floats) -> dict[str, int]:
    """Of the ground returns' heights in m."""
    off = np.abs(heights[~np.isnan(heights)])
    near = {"level": _LEVEL, "near": _NEAR, "rough": _ROUGH}
    return {"ground": len(off)} | {f"{key}_ground": _count(off <= m) for key, m in near.items()}


def tally_floors(points: Array, survey: Survey) -> dict[str, int]:
    """For a cloud without a ground class: the returns in squares that reach zero, or go below."""
    sample = points[:: SAMPLING if survey.density > SAMPLING else 1]
    if not len(sample):
        return {}
    side = max(_SQUARE_SIDE, math.sqrt(_SQUARE_RETURNS / survey.density)) / survey.metres_across
    column, row = (((at - at.min()) / side).astype(int) for at in (sample["x"], sample["y"]))
    squares, heights = row * (column.max() + 1) + column, sample["level"] * survey.step
    counts = np.bincount(squares)
    level = np.bincount(squares[np.abs(heights) <= _LEVEL], minlength=len(counts))
    sunk = np.bincount(squares[heights < -_ROUGH], minlength=len(counts))
    return {
        "floors": len(sample),
        "level_floors": int(counts[level > 0].sum()),
        "sunk_floors": int(counts[sunk > 0.02 * counts].sum()),
        "low_returns": _count(heights < _TELLING_HEIGHT / 3),
    }


def tally_canopy(points: Array, survey: Survey) -> dict[str, int]:
    """The heights as the files give them, which tell feet from metres."""
    units = points["level"][::SAMPLING] * (survey.step / survey.metres_up[0])
    return {"sampled": len(units), "tall": _count(units > _TELLING_HEIGHT)}


def without_strays(points: Array, step: float, tally: Counter[str]) -> Array:
    """Less the returns from birds, haze and echoes, which are counted in `tally`."""
    levels = points["level"]
    possible = (levels >= int(_DEEPEST / step)) & (levels <= int(_HIGHEST / step))
    tally["strays"] = len(points) - _count(possible)
    return only(points, possible)


def holds_heights(tally: Counter[str], ground: Ground) -> bool:
    """Whether z is the height above the ground already, from `tally_ground` of z itself."""
    count = tally["ground"]
    if ground.dem:
        settled("Ground", "the elevation model")
        return False
    if ground.source == "none":
        _require_ground_at_zero(tally, "Set GROUND to auto, to measure the heights from them.")
    elif not count:
        require(ground.source == "auto", _NO_GROUND)  # `check_heights` will tell if it is level
    elif not (
        ground.source == "auto"
        and tally["level_ground"] >= 0.9 * count
        and tally["rough_ground"] >= 0.999 * count
    ):
        settled("Ground", f"{count:,} classified returns")
        return False
    settled("Ground", "zero, since the cloud holds heights above it already")
    return True


def check_heights(tally: Counter[str], survey: Survey, ground: Ground) -> None:
    """Stop unless the measured blocks' heights are those of a forest, above its ground, in m."""
    count = tally["all"]
    if tally["no_ground"]:
        message = (
            f"{tally['no_ground']:,} of {count:,} returns have no ground under them, and are left "
            "out. Check that the ground class or the DEM covers the cloud."
        )
        require(tally["no_ground"] < count, message)
        warn(message)
    _require_ground_at_zero(tally, f"{_OTHER_DATUM} Leave it out, to measure from those returns.")
    _check_floors(tally, ground)
    if tally["strays"]:
        message = (
            f"{tally['strays']:,} of {count:,} returns are not between {_DEEPEST:g} and "
            f"{_HIGHEST:g} m above the ground"
        )
        share = _MOST_STRAYS_IF_STATED if survey.unit_source == "user" else _MOST_STRAYS
        require(
            tally["strays"] <= share * count,
            f"{message}. Check GROUND and DEM, state the unit of the heights in HEIGHT_UNIT, and "
            "classify stray returns as noise.",
        )
        warn(f"{message}. No tree gives those, so they are left out.")
    if survey.unit_source == "map" and count:
        _check_unit(tally["tall"] >= _TELLING_SHARE * tally["sampled"], survey)
    if tally["repeated"]:
        info(f"{tally['repeated']:,} returns are in more than one file, and count once.")


_NO_GROUND = (
    "No returns are classified as ground (class 2), and the lowest returns are not at zero. "
    "Classify them or give a DEM. If the cloud holds heights above the ground already, set GROUND "
    "to none."
)
_OTHER_DATUM = "The DEM may have another vertical datum or unit (DEM_UNIT), or be too coarse."


def _require_ground_at_zero(tally: Counter[str], advice: str) -> None:
    if 2 * tally["near_ground"] < tally["ground"]:
        raise InputError(
            f"The ground is not at zero: {1 - tally['near_ground'] / tally['ground']:.0%} of the "
            f"returns classified as ground are over {_NEAR:g} m below or above the ground that "
            f"was chosen. {advice}"
        )


def _check_floors(tally: Counter[str], ground: Ground) -> None:
    if not (count := tally["floors"]):
        return
    level, is_sunk = tally["level_floors"] / count, tally["sunk_floors"] > 0.1 * count
    if not ground.dem and ground.source == "auto":
        require(level >= 0.9 and not is_sunk, _NO_GROUND)
        return
    advice = _OTHER_DATUM if ground.dem else "Classify the ground returns, or give a DEM."
    require(not is_sunk, f"The ground is not at zero: many returns lie well under it. {advice}")
    if ground.source in ("dem", "none"):
        require(tally["low_returns"] > 0, f"All returns are high above the ground. {advice}")
    else:
        require(
            level >= 0.25,
            f"The ground is not at zero: the returns stay above the ground nearly everywhere. "
            f"{advice} If it is right, as under a closed canopy in a cloud made from photographs, "
            "set GROUND to dem.",
        )


def _check_unit(is_tall: bool, survey: Survey) -> None:
    """No header gave the unit of z. A map in metres is evidence enough; one in feet is not."""
    in_feet = math.isclose(survey.metres_up[0], METRES_PER["ft"], rel_tol=1e-3)
    require(
        is_tall or not in_feet,
        "The cloud is mapped in feet, but its headers do not give the unit of the heights, and "
        "these could be feet or metres. State it in HEIGHT_UNIT.",
    )
    require(
        bool(survey.crs) or not is_tall,
        "The cloud names no coordinate system, and its heights look like feet. State its system "
        "in CRS. If it is all in metres, set HEIGHT_UNIT to m.",
    )


def _count(marked: Booleans) -> int:
    return int(np.count_nonzero(marked))
