"""Finds a model's predictors among rasters, by name, and checks that they mean the same."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import InputError
from ..execution.runtime import settled
from ..files import PathLike
from ..names import listing, match_name, name_key
from ..predictors.node import Predictor, lineage
from ..predictors.predictor_set import PredictorSet, gather
from ..predictors.terrain.catalog import TERRAIN
from ..raster.grid import Grid
from ..raster.source import Source
from .model import Model

_SAME_CELL_SIZE = 1.25


def match_predictors(
    model: Model,
    rasters: Sequence[Source | PathLike] = (),
    predictor_set: PredictorSet | PathLike | None = None,
    *,
    check_scale: bool = True,
) -> PredictorSet:
    """The model's predictors, in its order, on the grid of the map.

    That is the predictor set's, or else the finest among the rasters that the model uses. Cells
    finer than those of the training are averaged up to them.

    Parameters
    ----------
    model : Model
    rasters : sequence of paths
        Their bands are known by their descriptions.
    predictor_set : PredictorSet or path, optional
    check_scale : bool
        If false, the cells are taken as they are, whatever their size.

    Returns
    -------
    PredictorSet
    """
    sources = gather(rasters, predictor_set)
    # One band that comes by two routes is one predictor.
    offered = {predictor: source for source in sources for predictor in source.predictors}
    candidates, names = list(offered), [predictor.name for predictor in offered]
    known = set(map(name_key, names))
    if missing := [name for name in model.input_names if name_key(name) not in known]:
        raise InputError(
            f"The model needs predictors that are missing: {listing(missing)}. These were given: "
            f"{listing(names)}. Add the rasters or the predictor set that the plots were sampled "
            "from; a band is known by its description."
        )
    found = [candidates[match_name(name, names, "predictor")] for name in model.input_names]
    _require_same_recipes(model, found)
    used = [offered[predictor] for predictor in found]
    grid = sources[0].grid if predictor_set else min(used, key=_fineness).grid
    if check_scale and (trained := model.provenance.cell_size):
        finest = min(source.grid.cell_size for source in used)
        if not 1 / _SAME_CELL_SIZE < finest / trained < _SAME_CELL_SIZE:
            _require_averageable(found, finest, trained)
            grid = _with_cells_of(grid, trained)
            settled("Cells of the map", f"{grid.cell_size:.3g} m, averaged as for the training")
    return PredictorSet(grid, tuple(found))


def _require_averageable(found: Sequence[Predictor], size: float, trained: float) -> None:
    """Averaging gives a band as a coarser sensor sees it, but not its texture or its slope."""
    differ = f"The model was trained on cells of {trained:.3g} m, and these are {size:.3g} m"
    way_out = "or turn CHECK_SCALE off if the values mean the same."
    if size > trained:
        raise InputError(f"{differ}. Train a model on these rasters, {way_out}")
    if spatial := [predictor.name for predictor in found if _depends_on_neighbours(predictor)]:
        raise InputError(
            f"{differ}, which changes {listing(spatial, 5)}. Give the new scene as IMAGE, "
            f"so that they are computed as in the training, {way_out}"
        )


def _depends_on_neighbours(predictor: Predictor) -> bool:
    """Computed here, or written to a raster earlier."""
    is_terrain = predictor.name in TERRAIN and predictor.name != "elevation"
    is_written = is_terrain or "grey_levels" in predictor.node.recipe
    return is_written or any(node.halo for node in lineage([predictor.node]))


def _with_cells_of(grid: Grid, metres: float) -> Grid:
    """A whole number of them, since a last cell that overhangs would add to every total."""
    pixels = metres / grid.cell_size
    return grid.coarsened(*(n / max(round(n / pixels), 1) for n in (grid.width, grid.height)))


def _fineness(source: PredictorSet) -> tuple[float, int, str]:
    """Ties are broken by the grid itself, so that the order of the rasters does not matter."""
    grid = source.grid
    return float(f"{grid.cell_size:.4g}"), grid.window.size, repr(grid)


def _require_same_recipes(model: Model, found: Sequence[Predictor]) -> None:
    changed = [
        (variable, predictor.node.recipe)
        for variable, predictor in zip(model.inputs, found, strict=True)
        if variable.recipe not in (None, predictor.node.recipe)
    ]
    if changed:
        first, recipe = changed[0]
        raise InputError(
            "These predictors have the model's names but other fitted settings, so they are other "
            f"variables: {listing((variable.name for variable, _ in changed), 8)}. {first.name} "
            f"was {first.recipe or 'without any':.200} and is now {recipe or 'without any':.200}. "
            "Give the scene as IMAGE instead. For a model without a recipe, also give the "
            "PREDICTOR_SET of its training."
        )
