"""The predictors that several algorithms take."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as p
from ..framework.call import Call
from ..framework.nodata import NODATA, stated_nodata

if TYPE_CHECKING:
    from ...core.predictors.predictor_set import PredictorSet

PREDICTOR_SET_FILES = "Predictor sets (*.json);;All files (*)"
PREDICTOR_SET = p.file(
    "PREDICTOR_SET",
    "Predictor set",
    "From 'Define predictors'.",
    PREDICTOR_SET_FILES,
    optional=True,
    companions=(NODATA,),
    role="predictor_set",
)
RASTERS = p.rasters(
    "RASTERS",
    "Rasters",
    "Each band is a predictor, known by its description. The order does not matter.",
    optional=True,
)
CANOPY = p.raster(
    "CANOPY",
    "Canopy height raster",
    "Adds the height metrics of its pixels in each cell, such as zq95 and cover. Alone, it makes "
    "cells of 20 m.",
    optional=True,
)
CLASSES = p.rasters(
    "CLASSES",
    "Class rasters",
    "Such as forest type. Each class becomes a predictor of 0 and 1, named like type_is_3. A plot "
    "takes the class that covers most of it.",
    optional=True,
)


def predictor_set(call: Call, name: str = "PREDICTOR_SET") -> PredictorSet | None:
    """The stored set, whose rasters then count as inputs of the run."""
    from ...core.predictors.predictor_set import load_predictors

    if not call[name]:
        return None
    loaded = load_predictors(call[name])
    for source in loaded.sources:
        call.protect_raster(source)
    return loaded.with_nodata(*stated_nodata(call, name))
