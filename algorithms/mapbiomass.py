from ..core.environment.packages import MODELLING
from ..core.errors import InputError
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import file_output, layer_output
from .framework.reports import MAP_REPORT
from .framework.results import RESULTS
from .shared import heights, maps
from .shared import modelling as m
from .shared import optics as o
from .shared.estimating import ESTIMATE_PARAMETERS, OUTPUT_ZONES, area_settings, write_estimates
from .shared.plots import PLOTS, RADIUS, RADIUS_FIELD
from .shared.predictors import CANOPY, CLASSES, PREDICTOR_SET_FILES, RASTERS
from .shared.responses import response_parameters
from .shared.sample_design import design_parameters
from .shared.saving import save_predictors


class MapBiomass(Algorithm):
    """Goes from field plots and imagery to a map, an area estimate and a report, in one step.

    It builds candidate predictors from what it is given, compares two methods on held-out plots,
    maps the best, and estimates the area's mean and total with a confidence interval. The accuracy
    that it reports allows for having picked the winner. Any response will do: biomass, volume,
    basal area or height.

    Give a forest mask, or fields and lakes are mapped as if they were forest. A selector and a
    learner can be chosen under the advanced parameters. For other predictors, run the steps one
    by one.
    """

    title = "Map biomass in one step"
    section = Section.START
    keywords = "biomass, volume, carbon, AGB, automatic, workflow, inventory"
    needs = MODELLING
    everyday = (
        *("PLOTS", "RESPONSE", "RADIUS", "IMAGE", "SENSOR", "DEM", "RASTERS", "CANOPY"),
        *("MASK", "MASK_CLASSES", "ZONES", "ZONE_FIELD"),
    )
    steps = ("trainmodel", "definepredictors")
    one_of = ("IMAGE", "DEM", "CANOPY", "RASTERS", "CLASSES")

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            PLOTS,
            p.field("RESPONSE", m.RESPONSE.label, m.RESPONSE.help, "PLOTS").but(
                suggested=m.RESPONSE.suggested, role=m.RESPONSE.role
            ),
            RADIUS,
            *response_parameters("PLOTS"),
            p.raster(
                "IMAGE",
                "Image",
                "Any raster. Its bands, surroundings, indices, components and textures are tried.",
                optional=True,
            ),
            o.SENSOR,
            p.raster("DEM", "Elevation model", "Adds terrain predictors.", optional=True),
            RASTERS.but(label="Other rasters", help="Such as LiDAR metrics, used as they are."),
            CANOPY,
            CLASSES,
            maps.MASK,
            maps.MASK_CLASSES,
            *design_parameters("PLOTS"),
            *ESTIMATE_PARAMETERS,
            RADIUS_FIELD,
            *(o.SCALE, o.OFFSET, o.band_roles("IMAGE")),
            heights.HEIGHT_UNIT,
            maps.COVERAGE,
            *m.OWN_METHOD,
            m.SEED,
            p.SCHEDULER,
            RESULTS,
            maps.MAP.but(optional=True, made_by_default=True),
            maps.INTERVAL.but(made_by_default=True),
            maps.APPLICABILITY,
            layer_output(
                "ESTIMATES", "Area estimates", "A row for each zone and estimator.", optional=True
            ).but(made_by_default=True),
            OUTPUT_ZONES,
            m.MODEL.but(optional=True, made_by_default=True),
            file_output(
                "PREDICTOR_SET",
                "Predictor set",
                "The candidate predictors, to go on step by step.",
                PREDICTOR_SET_FILES,
                role="predictor_set",
                optional=True,
            ).but(made_by_default=True),
            layer_output(
                "PREDICTIONS",
                "Held-out predictions",
                "The plots with their predictors, their design, observed and predicted.",
                "PLOTS",
                optional=True,
                role="predictions",
            ).but(made_by_default=True),
            MAP_REPORT,
            *m.SCORES,
        ]

    def check(self, call: Call) -> None:
        if call.is_blank("OUTPUT") and call.is_blank("RESULTS"):
            raise InputError("Say where to write OUTPUT, or give RESULTS.")

    def execute(self, call: Call) -> None:
        from ..core.mapping.model_file import save_model
        from ..core.predictors.definition import Inputs
        from ..core.report.workflow import write_map_report
        from ..core.workflows.biomass import map_biomass

        result = map_biomass(
            call["PLOTS"],
            call["RESPONSE"],
            Inputs(
                call["IMAGE"],
                o.optics(call),
                call["DEM"],
                call["HEIGHT_UNIT"],
                call["RASTERS"],
                call["CLASSES"],
                canopy=call["CANOPY"],
            ),
            call["OUTPUT"],
            more_responses=call["MORE_RESPONSES"],
            parts=call["PARTS"],
            radius=call["RADIUS"],
            radius_field=call["RADIUS_FIELD"],
            mask=maps.forest_mask(call),
            zones=call["ZONES"],
            area=area_settings(call),
            interval=call["INTERVAL"],
            applicability=call["APPLICABILITY"],
            coverage=call["COVERAGE"] / 100,
            selector=call["SELECTOR"],
            learner=call["LEARNER"],
            seed=call["SEED"],
        )
        maps.name_layers(call, result.training.model)
        call.results.update(R2=result.training.scores.r2, RMSE=result.training.scores.rmse)
        write_estimates(call, "ESTIMATES", result.estimates)
        if call["MODEL"]:
            save_model(result.training.model, call["MODEL"])
        if call["PREDICTOR_SET"]:
            save_predictors(call, "PREDICTOR_SET", result.predictors)
        if call["PREDICTIONS"]:
            call["PREDICTIONS"](result.plots)
        if call["REPORT"]:
            write_map_report(call["REPORT"], result)
