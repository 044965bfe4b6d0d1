from .framework import parameters as p
from .framework import reading
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .framework.reports import RESPONSE_REPORT
from .shared import maps
from .shared.estimating import ESTIMATE_PARAMETERS, area_settings
from .shared.plots import PLOTS, RADIUS
from .shared.sample_design import design_parameters


class EstimateArea(Algorithm):
    """Estimates the mean and the total of a mapped area and its zones, with confidence intervals.

    A map's own average carries the model's bias. The GREG estimator corrects it by the mean error
    at plots that the model had not seen, and is shown beside the estimate from the plots alone. Use
    the predictions from 'Train model' as the plots: they carry their clusters, strata and weights.

    The estimate is for the whole mask, and gaps in the map are estimated from the plots. There is
    an interval only if the plots can be a probability sample of that area.
    """

    title = "Estimate area mean and total"
    section = Section.MAP
    keywords = "GREG, model-assisted, inventory, confidence interval, carbon, CO2, zonal"
    needs = ("numpy", "scipy", "pandas", "matplotlib", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("MAP", "Map", "From 'Apply model', or made elsewhere.").but(
                read=reading.amounts
            ),
            PLOTS.but(
                label="Plots with held-out predictions",
                help="The predictions from 'Train model'.",
            ),
            p.field("OBSERVED", "Observed column", "The field values.", "PLOTS", "observed"),
            p.field(
                "PREDICTED",
                "Predicted column",
                "From a model that had not seen the plot. Empty takes the map's own values, for a "
                "map that was not fitted to these plots.",
                "PLOTS",
                "predicted",
                optional=True,
            ),
            maps.MASK.but(
                help="The area to estimate: polygons, or a raster that is 0 or nodata outside. "
                "Without it, the area is the zones, or else wherever the map has data."
            ),
            maps.MASK_CLASSES,
            *design_parameters("PLOTS"),
            *ESTIMATE_PARAMETERS,
            RADIUS.but(
                help="For points that 'Sample predictors at plots' has not seen: the map is "
                "averaged over this circle.",
                advanced=True,
            ),
            p.SCHEDULER,
            layer_output("OUTPUT", "Area estimates", "A row for each zone and estimator."),
            RESPONSE_REPORT,
        ]

    def execute(self, call: Call) -> None:
        from ..core.estimation.estimates import estimate_area

        estimates = estimate_area(
            call["MAP"],
            call["PLOTS"],
            call["ZONES"],
            area_settings(call),
            mask=maps.forest_mask(call),
        )
        call["OUTPUT"](estimates.table)
        if call["REPORT"]:
            from ..core.report.area import write_area_report

            write_area_report(call["REPORT"], estimates)
