"""Whether a scene's values are on the scale of a model's plots: same units, and same offset."""

from __future__ import annotations

import numpy as np

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..predictors.terrain.catalog import TERRAIN
from ..raster.band_names import AMOUNT
from ..units import METRES_PER
from .model import Model, Variable

# Values are on another scale if most are this many times too large, or nearly all too small.
_SCALE_FACTOR = 10
_SHARE_TOO_LARGE = 0.75
_SHARE_TOO_SMALL = 0.99
_MOSTLY, _NEARLY_ALL, _HARDLY_ANY = 0.5, 0.9, 0.01
# The usual slips, as (factor, offset): feet, a power of ten, and Sentinel-2's offset.
_CONVERSIONS = (
    *((factor**sign, 0) for factor in (METRES_PER["ft"], 10) for sign in (1, -1)),
    *((1, offset * sign) for offset in (1000, 0.1) for sign in (1, -1)),
)
# How far a median may lie from the plots', as shares of their range.
_NEAR, _FAR = 0.1, 0.25
_UNITLESS = TERRAIN.keys() - {"elevation"}


def off_scale(model: Model, X: Floats) -> Booleans:
    """Which columns are plainly not in the plots' units. NaN and 0 have no units."""
    sizes = np.abs(X)
    largest = np.array([max(-v.lowest, v.highest) for v in model.inputs])
    typical = np.array([v.typical for v in model.inputs])
    count = (sizes > 0).sum(axis=0)
    too_large = (sizes / _SCALE_FACTOR > largest).sum(axis=0)
    too_small = ((sizes > 0) & (sizes < typical / _SCALE_FACTOR)).sum(axis=0)
    return (too_large > _SHARE_TOO_LARGE * count) | (too_small > _SHARE_TOO_SMALL * count)


def displaced(model: Model, X: Floats) -> Booleans:
    """Which columns have moved away from the plots' values as a whole.

    Fields, snow or water add values that no plot has, but they leave the forest's where they were.
    """
    columns = (column[np.abs(column) > 0] for column in X.T)
    # Of what is usually zero, such as the share of low canopy, the plots have seen too little.
    is_rare = ((X == 0).mean(axis=0) > _MOSTLY) & [v.lowest == 0 for v in model.inputs]
    return np.array([*map(_is_displaced, model.inputs, columns)]) & ~is_rare


def _is_displaced(variable: Variable, values: Floats) -> bool:
    low, high = variable.lowest, variable.highest
    if not values.size:
        return False

    def share(values: Floats, low: float, high: float) -> float:
        return float(np.mean((values >= np.float32(low)) & (values <= np.float32(high))))

    # `typical` is a size, which is the middle only of values that are mostly of one sign.
    is_signed = min(-low, high) > _NEAR * (high - low)
    middle = (low + high) / 2 if is_signed else float(np.copysign(variable.typical, low + high))
    halves = share(values, low, middle), share(values, middle, high)
    least, median, most = np.percentile(values, [1, 50, 99]).tolist()
    # Plots in one valley span little of a scene's elevations, so few pixels can be like them.
    expected = min((high - low) / (most - least), 1) if most > least else 1
    if share(values, low, high) < _MOSTLY and min(halves) < _HARDLY_ANY * expected:
        return True
    if variable.recipe or variable.name in _UNITLESS:
        return False
    # Open land adds lower heights and volumes than the plots have, but not higher ones.
    if AMOUNT.search(variable.name) and median > np.float32(high) + _NEAR * (high - low):
        return True
    return (
        not is_signed
        and abs(median - middle) > _FAR * (high - low)
        and any(
            abs(median * factor + offset - middle) < _NEAR * (high - low)
            and share(values * factor + offset, low, high) > _NEARLY_ALL
            # Young stands are low too, but some of a real scene reaches the plots' upper half.
            and (share(values, low, high) < _NEARLY_ALL or halves[1] < _HARDLY_ANY)
            for factor, offset in _CONVERSIONS
        )
    )


def require_same_scale(model: Model, X: Floats, is_off: Booleans) -> None:
    """`X` is a sample of the whole scene, since a lake alone could pass for another scale."""
    causes = []
    for column in np.flatnonzero(is_off):
        variable = model.inputs[column]
        low, high = np.nanpercentile(X[:, column], [1, 99])
        causes.append(
            f"{variable.name} runs from {low:.4g} to {high:.4g} here, but from "
            f"{variable.lowest:.4g} to {variable.highest:.4g} at the plots"
        )
    if causes:
        raise InputError(
            f"The rasters are on another scale than the training data: {'; '.join(causes[:3])}. "
            "Another offset, another unit, or stored integers against reflectance are the usual "
            "causes. Prepare the rasters as they were for the plots, or turn CHECK_SCALE off if "
            "the values are right."
        )
