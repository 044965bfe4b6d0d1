from ..core.errors import InputError
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .shared import heights
from .shared import optics as o
from .shared.maps import MASK_CLASSES, forest_mask


class TopographicCorrection(Algorithm):
    """Evens out the light on slopes, so that the same forest looks the same in sun and in shade.

    This is the C-correction. Run it on reflectance, with the clouds masked. Give a forest mask if
    you have one: fields in the valleys and forest on the slopes would otherwise bias the fit.
    Slopes that the sun does not reach, and pixels without elevation, become nodata.
    """

    title = "Topographic correction"
    section = Section.PREPARE
    keywords = "topographic, terrain, illumination, c-correction, shade, slope"
    needs = ("numpy", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Image", "Bands of reflectance.", role="image"),
            p.raster(
                "DEM", "Elevation model", "On any grid. Its first band is used.", role="elevation"
            ),
            o.SUN_ZENITH,
            p.number(
                "SUN_AZIMUTH",
                "Sun's azimuth (degrees)",
                "Clockwise from north.",
                minimum=-180,
                maximum=360,
            ),
            p.area(
                "MASK",
                "Forest mask",
                "Polygons, or a raster that is 0 or nodata outside. The correction is fitted "
                "inside it, and applied everywhere.",
                optional=True,
            ),
            MASK_CLASSES,
            heights.HEIGHT_UNIT,
            p.SCHEDULER,
            raster_output(
                "OUTPUT", "Corrected image", "The same bands, under the same names.", "image"
            ),
        ]

    def check(self, call: Call) -> None:
        if not call["SUN_ZENITH"] and not call["SUN_AZIMUTH"]:  # as a dialog starts
            raise InputError(
                "Give the sun's angles, SUN_ZENITH and SUN_AZIMUTH. 'Reflectance' logs them."
            )

    def execute(self, call: Call) -> None:
        from ..core.predictors.optical.topographic import topographic_correction

        topographic_correction(
            call["INPUT"],
            call["DEM"],
            call["SUN_ZENITH"],
            call["SUN_AZIMUTH"],
            mask=forest_mask(call),
            height_unit=call["HEIGHT_UNIT"],
        ).write(call["OUTPUT"])
