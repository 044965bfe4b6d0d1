"""Dark-object subtraction: removes haze from reflectance at the top of the atmosphere."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...execution.runtime import info
from ...raster.grid import Grid
from ...records import require
from ..formula import Formula
from ..graph import Graph
from ..node import Predictor

_DARK_SHARE = 0.01
_DARK_REFLECTANCE = 0.01
# Haze weakens with wavelength, so a band whose dark end rises by more has no dark object.
_TOLERATED_RISE = 0.03


def without_haze(bands: Sequence[Predictor], grid: Grid, sun_zenith: float = 0) -> list[Predictor]:
    """ρ = (ρ_top − ρ_dark) / cos θ + 0.01, with ρ_dark each band's first percentile.

    A `sun_zenith` θ of 0 gives plain subtraction. The true angle gives the COST model, which takes
    cos θ as the share of sunlight that passes the atmosphere. `bands` go by rising wavelength.
    """
    require(0 <= sun_zenith < 90, "The sun's zenith must be from 0 to below 90 degrees.")
    transmittance = math.cos(math.radians(sun_zenith))
    cleared, lowest = [], math.inf
    for band, sample in zip(bands, Graph([b.node for b in bands], grid).sample(), strict=True):
        valid = sample[~np.isnan(sample)]
        require(len(valid), f"{band.name} has no clear pixel, so its haze cannot be measured.")
        dark = float(np.quantile(valid, _DARK_SHARE))
        info(f"{band.name}: the dark objects have a reflectance of {dark:.4f}.")
        require(
            dark <= lowest + _TOLERATED_RISE,
            f"{band.name} has no dark object, so its haze cannot be measured. Use a larger image, "
            "with water or deep shadow, or set HAZE to none.",
        )
        lowest = min(lowest, dark)
        text = f"(top - {dark}) / {transmittance} + {_DARK_REFLECTANCE}"
        cleared.append(replace(band, node=Formula(text, (band.node,))))
    return cleared
