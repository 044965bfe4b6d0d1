from ..core.execution.runtime import stage
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .framework.reports import REPORT
from .shared.components import COMPONENTS, components_wanted, variance
from .shared.maps import MASK_CLASSES, forest_mask


class PrincipalComponents(Algorithm):
    """Condenses an image's bands into a few uncorrelated ones, named PC1, PC2 and so on.

    Textures of two or three components carry most of what textures of every band would. The
    report shows each component's share of the variance, and which bands make it up.

    Components are fitted to this scene, so another scene's PC1 is another variable. To carry them
    to another scene or year, use 'Define predictors' with 'Copy the recipe of'.
    """

    title = "Principal components"
    section = Section.PREDICTORS
    keywords = "pca, principal components, dimension reduction, loadings, scree"
    needs = ("numpy", "numba", "pandas", "matplotlib")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Image", "Two or more bands.", role="image"),
            p.bands(
                "BANDS", "Bands (none selected takes all)", "Two or more.", "INPUT", optional=True
            ),
            COMPONENTS,
            variance(99),
            p.flag(
                "STANDARDISE",
                "Standardise the bands",
                "Gives every band the same variance first. Use it when their units differ.",
            ),
            p.area(
                "MASK",
                "Forest mask",
                "Polygons, or a raster that is 0 or nodata outside. Components are fitted inside "
                "it, so that water and towns do not dominate them, and computed everywhere.",
                optional=True,
            ),
            MASK_CLASSES,
            p.SCHEDULER,
            raster_output("OUTPUT", "Components", "One band for each component.", "values"),
            REPORT,
        ]

    def execute(self, call: Call) -> None:
        from ..core.predictors.bands import read_bands
        from ..core.predictors.components import fit_components
        from ..core.predictors.masks import Mask
        from ..core.predictors.predictor_set import PredictorSet

        grid, bands = read_bands(call["INPUT"], call["BANDS"])
        mask = forest_mask(call)
        inside = Mask(mask, grid).inside if mask else None
        with stage("Fitting the components", 0.0, 0.4):
            fit = fit_components(
                bands, grid, components_wanted(call), call["STANDARDISE"], inside=inside
            )
        with stage("Writing", 0.4, 1.0):
            PredictorSet(grid, tuple(fit.predictors)).write(call["OUTPUT"])
        if call["REPORT"]:
            from ..core.report.components import write_components_report

            write_components_report(call["REPORT"], fit)
