"""The predictors that several algorithms take."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as p
from ..framework.call import Call

if TYPE_CHECKING:
    from ...core.predictors.predictor_set import PredictorSet

PREDICTOR_SET_FILES = "Predictor sets (*.json)"
PREDICTOR_SET = p.file(
    "PREDICTOR_SET",
    "Predictor set",
    "From 'Define predictors'.",
    PREDICTOR_SET_FILES,
    optional=True,
)
RASTERS = p.rasters(
    "RASTERS",
    "Rasters",
    "Each band is a predictor, known by its description. The order does not matter.",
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
    return loaded
