from typing import Any

from ..core.mapping.catalog import MODEL_FILES
from .framework import parameters as p
from .framework import reading
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .framework.reports import MAP_REPORT
from .shared import maps
from .shared.estimating import ESTIMATE_PARAMETERS, OUTPUT_ZONES, area_settings, write_estimates
from .shared.plots import PLOTS, RADIUS
from .shared.responses import response_parameters
from .shared.sample_design import design_parameters

_ADVANCED: dict[str, Any] = {"optional": True, "advanced": True}
_WITHOUT_A_MAP = (
    p.raster(
        "POST_STRATA",
        "Post-strata",
        "A raster of classes, such as forest types. Each class's plots are weighted by its area.",
        optional=True,
    ).but(read=reading.amounts),
    p.field(
        "BY",
        "Column of classes to estimate by",
        "Such as the owner or the main species. Each class gets its area, mean and total.",
        "PLOTS",
        optional=True,
    ),
    p.field(
        "PLOT_ZONE",
        "Plots' column of zone names",
        "For plots without coordinates, and with a population. Empty takes the column that is "
        "named like the zones' own.",
        "PLOTS",
        **_ADVANCED,
    ),
    p.layer(
        "POPULATION",
        "Population, in place of a map",
        "A table with a row of means for each zone, or a row for each point of a first phase. It "
        "needs a column named like the predicted one, or else PREDICTORS or MODEL.",
        **_ADVANCED,
    ),
    p.fields(
        "PREDICTORS",
        "Population: predictors",
        "Columns that the plots have too. A linear regression is fitted on them.",
        "POPULATION",
        **_ADVANCED,
    ),
    p.file(
        "MODEL",
        "Population: model",
        "From 'Train model', to predict the population's rows.",
        MODEL_FILES,
        **_ADVANCED,
    ),
    p.field(
        "OBSERVED_SE",
        "Population: column of the observed values' errors",
        "Where a row of the plots is a whole zone's mean, from a survey of its own.",
        "PLOTS",
        **_ADVANCED,
    ),
    p.field(
        "POPULATION_AREA",
        "Population: column of hectares",
        "What each row stands for. For zone means, a column area_ha is found without it.",
        "POPULATION",
        **_ADVANCED,
    ),
    p.field(
        "POPULATION_WEIGHT",
        "Population: column of weights",
        "For rows of unequal size, where that is not in hectares.",
        "POPULATION",
        **_ADVANCED,
    ),
)


class EstimateArea(Algorithm):
    """Estimates the mean and the total of an area and of each stand in it, with intervals.

    A map's own average carries the model's bias. The GREG estimator corrects it by the mean error
    at plots that the model had not seen, and is shown beside the estimate from the plots alone. Use
    the predictions from 'Train model' as the plots: they carry their clusters, strata and weights.
    Zones with few plots, or none, get a model-based estimate.

    The estimate is for the whole mask, and gaps in the map are estimated from the plots. There is
    a design-based interval only if the plots can be a probability sample of that area.

    Without a map it estimates from the plots alone, with post-strata, or with a table of the
    population.
    """

    title = "Estimate area mean and total"
    section = Section.MAP
    keywords = "GREG, model-assisted, inventory, confidence interval, carbon, CO2, zonal, "
    keywords += "stand, small area, EBLUP, post-stratified, two-phase"
    needs = ("numpy", "scipy", "pandas", "matplotlib", "numba")
    everyday = (
        *("MAP", "PLOTS", "OBSERVED", "PREDICTED", "MASK", "MASK_CLASSES"),
        *("GROUP", "ZONES", "ZONE_FIELD", "UNITS"),
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("MAP", "Map", "From 'Apply model', or made elsewhere.", optional=True).but(
                read=reading.amounts, role="map"
            ),
            PLOTS.but(
                label="Plots, with any held-out predictions",
                help="With a map of ours, the predictions from 'Train model'.",
                role="predictions",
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
            *_WITHOUT_A_MAP,
            *(each.but(advanced=True) for each in response_parameters("PLOTS")),
            RADIUS.but(
                help="For points that 'Sample predictors at plots' has not seen: the map is "
                "averaged over this circle.",
                advanced=True,
            ),
            p.SCHEDULER,
            layer_output("OUTPUT", "Area estimates", "A row for each zone and estimator."),
            OUTPUT_ZONES,
            MAP_REPORT,
        ]

    def execute(self, call: Call) -> None:
        from ..core.estimation.estimates import estimate_area
        from ..core.mapping.model_file import load_model

        estimates = estimate_area(
            call["MAP"],
            call["PLOTS"],
            call["ZONES"],
            area_settings(call),
            mask=maps.forest_mask(call),
            post_strata=call["POST_STRATA"],
            population=call["POPULATION"],
            model=call["MODEL"] and load_model(call["MODEL"]),
        )
        write_estimates(call, "OUTPUT", estimates)
        if call["REPORT"]:
            from ..core.mapping.preview import preview
            from ..core.report.area import write_area_report

            write_area_report(call["REPORT"], estimates, call["MAP"] and preview(call["MAP"]))
