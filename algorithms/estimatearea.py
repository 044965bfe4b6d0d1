from .framework import parameters as p
from .framework import reading
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import REPORT, layer_output
from .shared.estimating import ESTIMATE_PARAMETERS, area_settings
from .shared.plots import PLOTS


class EstimateArea(Algorithm):
    """Estimates the mean and the total of a mapped area and its zones, with confidence intervals.

    A map's own average carries the model's bias. The GREG estimator corrects it by the mean error
    at plots that the model had not seen, and is shown beside the estimate from the plots alone. Use
    the predictions from 'Train model' as the plots. Only plots on a mapped pixel count.

    The intervals assume that the plots are a probability sample of the area. If they come in
    clusters, name the cluster column. Without it, clusters are found from where the plots lie.
    """

    title = "Estimate area mean and total"
    section = Section.MAP
    keywords = "GREG, model-assisted, inventory, confidence interval, carbon, CO2, zonal"
    needs = ("numpy", "scipy", "pandas", "matplotlib", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("MAP", "Map", "From 'Apply model'. Its pixels with data are the area.").but(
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
                "From a model that had not seen the plot. Fitted values give too narrow intervals.",
                "PLOTS",
                "predicted",
            ),
            p.field(
                "GROUP",
                "Column of plot clusters",
                "Plots with the same value were drawn together.",
                "PLOTS",
                optional=True,
            ),
            *ESTIMATE_PARAMETERS,
            p.SCHEDULER,
            layer_output("OUTPUT", "Area estimates", "A row for each zone and estimator."),
            REPORT,
        ]

    def execute(self, call: Call) -> None:
        from ..core.estimation.estimates import estimate_area

        estimates = estimate_area(call["MAP"], call["PLOTS"], call["ZONES"], area_settings(call))
        call["OUTPUT"](estimates.table)
        if call["REPORT"]:
            from ..core.report.area import write_area_report

            write_area_report(call["REPORT"], estimates)
