"""Finds a model's predictors among rasters, by name, and checks that they mean the same."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..execution.runtime import warn
from ..files import PathLike
from ..names import listing, match_name, name_key
from ..predictors.node import Predictor
from ..predictors.predictor_set import PredictorSet, gather
from ..raster.source import Source
from .model import Model

# Values are on another scale if most are this many times too large, or nearly all too small.
_SCALE_FACTOR = 10
_SHARE_TOO_LARGE = 0.75
_SHARE_TOO_SMALL = 0.99
_SAME_CELL_SIZE = 1.25


def match_predictors(
    model: Model,
    rasters: Sequence[Source | PathLike] = (),
    predictor_set: PredictorSet | PathLike | None = None,
) -> PredictorSet:
    """The model's predictors, in its order, on the grid of the map.

    That is the predictor set's, or else the finest among the rasters that the model uses.
    """
    sources = gather(rasters, predictor_set)
    # One band that comes by two routes is one predictor.
    offered = {predictor: source for source in sources for predictor in source.predictors}
    candidates, names = list(offered), [predictor.name for predictor in offered]
    known = set(map(name_key, names))
    if missing := [name for name in model.names if name_key(name) not in known]:
        raise InputError(
            f"The model needs predictors that are not on offer: {listing(missing)}. On offer: "
            f"{listing(names)}. Add the rasters or the predictor set that the plots were sampled "
            "from; a band is known by its description."
        )
    found = [candidates[match_name(name, names, "predictor")] for name in model.names]
    _require_same_recipes(model, found)
    used = [offered[predictor] for predictor in found]
    grid = sources[0].grid if predictor_set else min(used, key=_fineness).grid
    trained = model.provenance.cell_size
    if trained and not 1 / _SAME_CELL_SIZE < grid.cell_size / trained < _SAME_CELL_SIZE:
        warn(
            f"The model was trained on cells of {trained:.3g} m, and these are "
            f"{grid.cell_size:.3g} m. Textures and terrain change with the cell size."
        )
    return PredictorSet(grid, tuple(found))


def off_scale(model: Model, X: Floats) -> Booleans:
    """Which columns are plainly not in the plots' units. NaN and 0 have no units."""
    sizes = np.abs(X)
    largest = np.array([max(-v.lowest, v.highest) for v in model.variables])
    typical = np.array([v.typical for v in model.variables])
    count = (sizes > 0).sum(axis=0)
    too_large = (sizes / _SCALE_FACTOR > largest).sum(axis=0)
    too_small = ((sizes > 0) & (sizes < typical / _SCALE_FACTOR)).sum(axis=0)
    return (too_large > _SHARE_TOO_LARGE * count) | (too_small > _SHARE_TOO_SMALL * count)


def require_same_scale(model: Model, X: Floats) -> None:
    """`X` is a sample of the whole scene, since a lake alone could pass for another scale."""
    causes = []
    for column in np.flatnonzero(off_scale(model, X)):
        variable = model.variables[column]
        low, high = np.nanpercentile(X[:, column], [1, 99])
        causes.append(
            f"{variable.name} runs from {low:.4g} to {high:.4g} here, but from "
            f"{variable.lowest:.4g} to {variable.highest:.4g} at the plots"
        )
    if causes:
        raise InputError(
            f"The rasters are on another scale than the training data: {'; '.join(causes[:3])}. "
            "Stored integers against reflectance, or an undeclared nodata value, are the usual "
            "causes. Prepare the rasters as they were for the plots, or turn CHECK_SCALE off if "
            "the values are right."
        )


def _fineness(source: PredictorSet) -> tuple[float, int, str]:
    """Ties are broken by the grid itself, so that the order of the rasters does not matter."""
    grid = source.grid
    return float(f"{grid.cell_size:.4g}"), grid.window.size, repr(grid)


def _require_same_recipes(model: Model, found: Sequence[Predictor]) -> None:
    changed = [
        (variable, predictor.node.recipe)
        for variable, predictor in zip(model.variables, found, strict=True)
        if variable.recipe not in (None, predictor.node.recipe)
    ]
    if changed:
        first, recipe = changed[0]
        raise InputError(
            "These predictors have the model's names but other fitted settings, so they are other "
            f"variables: {listing((variable.name for variable, _ in changed), 8)}. {first.name} "
            f"was {first.recipe or 'without any':.200} and is now {recipe or 'without any':.200}. "
            "Use the predictor set of the training, or take it to the new rasters with LIKE in "
            "'Define predictors'."
        )
