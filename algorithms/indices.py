from ..core.errors import InputError
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .shared import optics as o


class Indices(Algorithm):
    """Computes vegetation indices, tasseled cap, leaf area and your own formulas from an image.

    EVI, SAVI and others need reflectance from 0 to 1. For an image of whole numbers whose metadata
    has no scale, give the scale and offset; without them only ratios such as NDVI are computed. If
    the values may still hold an offset, the run stops and asks for it. The log says which band
    plays each role, and which scale was used.
    """

    title = "Spectral indices"
    section = Section.PREDICTORS
    keywords = "ndvi, evi, savi, vegetation index, tasseled cap, lai, albedo, formula, band math"

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Image", "A stack of optical bands.", role="image"),
            o.SENSOR,
            o.INDICES.but(help=f"{o.INDICES.help} With formulas, only those ticked by name."),
            o.SCALE,
            o.OFFSET,
            o.FORMULAS,
            o.band_roles("INPUT"),
            o.IRRADIANCE,
            p.SCHEDULER,
            raster_output("OUTPUT", "Indices", "One named band for each index.", "values"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.predictors.optical.image import open_image
        from ..core.predictors.optical.indices import index_predictors
        from ..core.predictors.predictor_set import PredictorSet

        image = open_image(call["INPUT"], o.optics(call))
        names = o.index_names(call)
        if names is None and call["FORMULAS"]:
            names = []
        indices = index_predictors(image, names, call["FORMULAS"], call["IRRADIANCE"])
        if not indices:
            raise InputError(
                image.doubt
                or f"There is no index to compute from '{image.name}'. Choose its SENSOR, "
                "pick its RED_BAND and NIR_BAND, give ROLES such as red=3,nir=4, or write a "
                "formula."
            )
        PredictorSet(image.grid, tuple(indices)).write(call["OUTPUT"])
