from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .shared.radar import RADAR_PARAMETERS, radar_arguments


class Radar(Algorithm):
    """Filters the speckle out of a radar image, and combines its polarisations.

    The image must already be terrain-corrected. It may be in decibels, power or amplitude:
    filters and formulas always work on linear power. Bands are named like HH_db and HH_HV_ratio.

    Entropy, anisotropy and alpha need the phase, so two complex channels or a C2 matrix.
    """

    title = "Radar features"
    section = Section.PREDICTORS
    keywords = "radar, sar, sentinel-1, palsar, speckle, lee, backscatter, polarimetry, rvi"
    needs = ("numpy", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Radar image", "One band for each polarisation.", role="image"),
            *RADAR_PARAMETERS,
            p.SCHEDULER,
            raster_output("OUTPUT", "Radar features", "One named band for each feature.", "values"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.predictors.bands import read_bands
        from ..core.predictors.predictor_set import PredictorSet
        from ..core.predictors.radar.features import radar_predictors

        grid, bands = read_bands(call["INPUT"])
        features = radar_predictors(bands, grid, **radar_arguments(call))
        PredictorSet(grid, tuple(features)).write(call["OUTPUT"])
