from ..core.execution.runtime import stage
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .framework.reports import REPORT
from .shared.maps import MASK_CLASSES, forest_mask


class PrincipalComponents(Algorithm):
    """Condenses an image's bands into a few uncorrelated ones, named PC1, PC2 and so on.

    Textures of two or three components carry most of what textures of every band would. The
    report shows each component's share of the variance, and which bands make it up.

    Components are fitted to this scene, so another scene's PC1 is another variable. To carry them
    to another scene or year, use 'Define predictors' with a set to imitate.
    """

    title = "Principal components"
    section = Section.PREDICTORS
    keywords = "pca, principal components, dimension reduction, loadings, scree"
    needs = ("numpy", "numba", "pandas", "matplotlib")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Image", "Two or more bands."),
            p.bands("BANDS", "Bands", "Empty takes every band.", "INPUT", optional=True),
            p.number(
                "COMPONENTS",
                "Components to keep",
                "A number such as 3, or below 1 a share of the variance such as 0.99.",
                0.99,
                0,
            ).but(decimals=3),
            p.flag(
                "STANDARDISE",
                "Standardise the bands",
                "Gives every band the same variance first. Use it when their units differ.",
            ),
            p.area(
                "MASK",
                "Forest mask",
                "Polygons, or a raster that is 0 or nodata outside. Components are fitted inside "
                "it, so that water and towns do not rule them, and computed everywhere.",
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
                bands, grid, call["COMPONENTS"], call["STANDARDISE"], inside=inside
            )
        with stage("Writing", 0.4, 1.0):
            PredictorSet(grid, tuple(fit.predictors)).write(call["OUTPUT"])
        if call["REPORT"]:
            from ..core.report.components import write_components_report

            write_components_report(call["REPORT"], fit)
