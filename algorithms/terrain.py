from ..core.predictors.terrain.catalog import TERRAIN
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .shared import heights


class Terrain(Algorithm):
    """Computes slope, aspect, landform and wetness from an elevation model.

    The model may be in degrees: distances are measured on the ground. Cells at edges and beside
    nodata get values too, and so does flat ground, so that a map made from them has no holes.

    The wetness index needs each cell's whole catchment. It takes about 21 bytes of memory for each
    cell of the model, which should reach up to the ridges around your area.
    """

    title = "Terrain variables"
    section = Section.PREDICTORS
    keywords = "dem, dtm, slope, aspect, curvature, twi, wetness, trasp, topography"
    needs = ("numpy", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("DEM", "Elevation model", "Its first band is used.", role="elevation"),
            p.choices(
                "TERRAIN",
                heights.TERRAIN_VARIABLES.label,
                heights.TERRAIN_VARIABLES.help,
                TERRAIN,
                [name for name in TERRAIN if name != "wetness"],
            ).but(meanings=TERRAIN, words=heights.TERRAIN_VARIABLES.words),
            heights.TERRAIN_SMOOTHING,
            heights.HEIGHT_UNIT,
            p.SCHEDULER,
            raster_output("OUTPUT", "Terrain", "One named band for each variable.", "values"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.predictors.predictor_set import PredictorSet
        from ..core.predictors.terrain.variables import terrain_predictors
        from ..core.raster.source import describe

        predictors = terrain_predictors(
            call["DEM"], call["TERRAIN"], call["TERRAIN_SMOOTHING"], height_unit=call["HEIGHT_UNIT"]
        )
        PredictorSet(describe(call["DEM"]).grid, tuple(predictors)).write(call["OUTPUT"])
