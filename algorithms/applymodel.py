from ..core.mapping.catalog import MODEL_FILES
from ..core.predictors.radar.catalog import RADAR_UNITS
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .shared import heights, maps
from .shared import optics as o
from .shared.predictors import CANOPY, CLASSES, PREDICTOR_SET, RASTERS, predictor_set


class ApplyModel(Algorithm):
    """Maps a trained model over an image, of the same scene or of another.

    A model carries the recipe of its predictors, so give it the image, and the elevation model if
    it uses terrain. Or give a predictor set, or rasters that hold the predictors themselves. Given
    with a set, an image takes the place of the set's own.

    Bands are found by name, so their order does not matter. Only the predictors that the model
    uses are computed, and only inside the mask.

    Two more rasters say how far to trust the map: a prediction interval for each pixel, and the
    area of applicability, where pixels resemble the plots.
    """

    title = "Apply model"
    section = Section.MAP
    keywords = "predict, map, biomass, volume, uncertainty, interval, applicability"
    needs = ("numpy", "pandas", "numba")
    everyday = (
        "MODEL",
        "IMAGE",
        "DEM",
        "RASTERS",
        "PREDICTOR_SET",
        "MASK",
        "MASK_CLASSES",
        "EXTENT",
    )
    steps = ("definepredictors",)
    one_of = ("IMAGE", "DEM", "CANOPY", "CLASSES", "RASTERS", "PREDICTOR_SET")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("MODEL", "Model", "From 'Train model'.", MODEL_FILES, role="model"),
            p.raster(
                "IMAGE", "Image", "With the bands that the model was trained on.", optional=True
            ),
            p.raster("DEM", "Elevation model", "If the model uses terrain.", optional=True),
            RASTERS.but(label="Other rasters"),
            PREDICTOR_SET.but(label="Or a predictor set"),
            *(each.but(help="If the model was trained on one.") for each in (CANOPY, CLASSES)),
            *(o.SCALE, o.OFFSET, heights.HEIGHT_UNIT, *p.expert([RADAR_UNITS])),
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
        from ..core.mapping.model_file import load_model
        from ..core.mapping.new_scene import model_predictors
        from ..core.mapping.prediction import predict_map
        from ..core.predictors.definition import Inputs

        model = load_model(call["MODEL"])
        inputs = Inputs(
            call["IMAGE"],
            o.optics(call),
            call["DEM"],
            call["HEIGHT_UNIT"],
            call["RASTERS"],
            call["CLASSES"],
            canopy=call["CANOPY"],
        )
        predictors = model_predictors(
            model,
            inputs,
            predictor_set(call),
            radar_units=call["RADAR_UNITS"],
            check_scale=call["CHECK_SCALE"],
        )
        maps.name_layers(call, model)
        predict_map(
            model,
            predictors,
            call["OUTPUT"],
            interval=call["INTERVAL"],
            applicability=call["APPLICABILITY"],
            mask=maps.forest_mask(call),
            extent=call["EXTENT"],
            coverage=call["COVERAGE"] / 100,
            check_scale=call["CHECK_SCALE"],
        )
