"""A model's predictors from the rasters of a scene, by the recipe that the model carries."""

from __future__ import annotations

from dataclasses import replace

from ..execution.runtime import info
from ..names import name_key
from ..predictors.definition import Inputs, define_predictors
from ..predictors.portable import read_recipes, with_whole_rasters
from ..predictors.predictor_set import PredictorSet, gather
from ..predictors.transfer import fitted_to, transfer_predictors
from ..raster.source import describe, open_source
from ..records import require
from .matching import match_predictors
from .model import Model


def model_predictors(
    model: Model,
    inputs: Inputs,
    predictor_set: PredictorSet | None = None,
    *,
    radar_units: str = "auto",
    check_scale: bool = True,
) -> PredictorSet:
    """The model's predictors, computed from `inputs` as they were for its training.

    Parameters
    ----------
    model : Model
    inputs : Inputs
        The image, and any other rasters that the model was trained on, of any scene. Those that
        it does not use are left out. The scale and offset are those of the new image.
    predictor_set : PredictorSet, optional
        Used in place of the model's own recipe. Its rasters serve where `inputs` has none.
    radar_units : str
        Of a radar image.
    check_scale : bool
        As for `match_predictors`.

    Returns
    -------
    PredictorSet
        For `predict_map`.
    """
    names, texts = model.input_names, [each.recipe for each in model.responses if each.recipe]
    is_scene = inputs.image or inputs.dem or inputs.canopy or inputs.classes
    if not is_scene and (predictor_set or not texts or _are_bands(names, inputs)):
        return match_predictors(model, inputs.rasters, predictor_set, check_scale=check_scale)
    if predictor_set:
        recipe = with_whole_rasters(predictor_set, names)
        require(recipe, "PREDICTOR_SET has none of the model's predictors. Leave it empty.")
    else:
        recipe = read_recipes(texts) if texts else None
    if recipe is None:
        if _are_bands(names, inputs):
            return match_predictors(model, inputs.given, check_scale=check_scale)
        info("The model carries no recipe, so its predictors are looked for among the usual ones.")
        return match_predictors(model, (), define_predictors(inputs), check_scale=check_scale)
    recipe, used = fitted_to(recipe, inputs)
    moved = transfer_predictors(recipe, used, radar_units=radar_units)
    if inputs.image and not used.image:  # It set the grid of the training all the same.
        grid = describe(open_source(inputs.image)).grid
        moved = replace(moved, grid=grid.with_cell_size(recipe.grid.cell_size))
    others = [raster for raster in inputs.rasters if raster not in used.rasters]
    return match_predictors(model, others, moved, check_scale=check_scale)


def _are_bands(names: list[str], inputs: Inputs) -> bool:
    offered = gather(inputs.given) if inputs.given else []
    return {*map(name_key, names)} <= {name_key(name) for each in offered for name in each.names}
