from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .shared.textures import TEXTURE_PARAMETERS, texture_arguments


class Textures(Algorithm):
    """Measures how rough or even the image is around each pixel, from the co-occurrence of grey
    levels (GLCM).

    Texture follows crown size and gaps, so it often tells stands apart where brightness no longer
    does. Each band, window and measure gives one band, named like B5_w5_mean. At edges and beside
    nodata, the valid pairs of pixels are used.

    To try many textures in a model, use 'Define predictors' instead: it computes them only around
    the plots, and writes no raster.
    """

    title = "Textures (GLCM)"
    section = Section.PREDICTORS
    keywords = "texture, glcm, haralick, co-occurrence, entropy, contrast, homogeneity"
    needs = ("numpy", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster(
                "INPUT",
                "Image",
                "Bands, indices, components or radar, of any data type.",
                role="image",
            ),
            p.bands(
                "BANDS",
                "Bands (none selected takes all)",
                "Each gets every measure.",
                "INPUT",
                optional=True,
            ),
            *TEXTURE_PARAMETERS,
            p.SCHEDULER,
            raster_output("OUTPUT", "Textures", "One named band for each texture.", "values"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.predictors.bands import read_bands
        from ..core.predictors.predictor_set import PredictorSet
        from ..core.predictors.textures.texture import texture_predictors

        grid, bands = read_bands(call["INPUT"], call["BANDS"])
        textures = texture_predictors(bands, grid, **texture_arguments(call))
        PredictorSet(grid, tuple(textures)).write(call["OUTPUT"])
