from ..core.mapping.catalog import MODEL_FILES
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .shared import maps
from .shared.predictors import PREDICTOR_SET, RASTERS, predictor_set


class ApplyModel(Algorithm):
    """Maps a trained model over rasters or a predictor set.

    Predictors are found by name, so the order of rasters and bands does not matter. Only those that
    the model uses are computed, and only inside the mask. The map has the predictor set's grid, or
    else that of the finest raster that the model uses.

    Two more rasters say how far to trust the map: a prediction interval for each pixel, and the
    area of applicability, where pixels resemble the plots.
    """

    title = "Apply model"
    section = Section.MAP
    keywords = "predict, map, biomass, volume, uncertainty, interval, applicability"
    needs = ("numpy", "pandas", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("MODEL", "Model", "From 'Train model'.", MODEL_FILES, role="model"),
            RASTERS,
            PREDICTOR_SET,
            maps.MASK,
            maps.MASK_CLASSES,
            p.extent("EXTENT", "Extent", "Empty maps the whole grid.", optional=True),
            maps.COVERAGE,
            p.flag(
                "CHECK_SCALE",
                "Stop if the rasters are on another scale than the plots",
                "Catches another offset, unit or cell size. Off maps the rasters as they are.",
                True,
                advanced=True,
            ),
            p.SCHEDULER,
            maps.MAP,
            maps.INTERVAL,
            maps.APPLICABILITY,
        ]

    def execute(self, call: Call) -> None:
        from ..core.mapping.matching import match_predictors
        from ..core.mapping.model_file import load_model
        from ..core.mapping.prediction import predict_map

        model = load_model(call["MODEL"])
        predict_map(
            model,
            match_predictors(
                model, call["RASTERS"], predictor_set(call), check_scale=call["CHECK_SCALE"]
            ),
            call["OUTPUT"],
            interval=call["INTERVAL"],
            applicability=call["APPLICABILITY"],
            mask=maps.forest_mask(call),
            extent=call["EXTENT"],
            coverage=call["COVERAGE"] / 100,
            check_scale=call["CHECK_SCALE"],
        )
