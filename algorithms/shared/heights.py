"""The parameters of the algorithms that work on elevations and heights."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.predictors.terrain.catalog import DEFAULT_TERRAIN, MAX_SMOOTHING, TERRAIN
from ...core.units import METRES_PER
from ..framework import parameters as p
from ..framework.call import Call
from ..framework.outputs import layer_output, raster_output
from .plots import PLOTS, RADIUS, RADIUS_FIELD

if TYPE_CHECKING:
    from ...core.plots.height_table import HeightPlots
    from ...core.predictors.lidar.height_metrics import HeightMetrics
    from ...core.tables.features import Features

TERRAIN_VARIABLES = p.choices(
    "TERRAIN",
    "Terrain variables",
    "Computed from the elevation model.",
    TERRAIN,
    DEFAULT_TERRAIN,
    words={"trasp": "Transformed aspect", "tsi": "Terrain shape index", "wetness": "Wetness index"},
).but(meanings=TERRAIN)
TERRAIN_SMOOTHING = p.integer(
    "TERRAIN_SMOOTHING",
    "Smoothing of the elevation model (cells)",
    "The odd width of a mean filter, applied first. 1 is none; 3 or 5 calms a noisy model.",
    1,
    1,
    MAX_SMOOTHING,
)
HEIGHT_UNIT = p.choice(
    "HEIGHT_UNIT",
    "Unit of the heights",
    "Automatic takes the unit that the data state, or else metres. It stops if in doubt.",
    ["auto", *METRES_PER],
    "auto",
    advanced=True,
)
CUTOFF = p.number(
    "CUTOFF",
    "Height cut-off (m)",
    "Lower heights are left out of the height statistics, but still count in cover. Empty keeps "
    "all, as lidR does.",
    None,
    -100,
    100,
    optional=True,
)
COVER_HEIGHT = p.number(
    "COVER_HEIGHT", "Cover height (m)", "What is above it is canopy.", 2, 0, 9.9, advanced=True
)

METRIC_SETTINGS = (
    p.number(
        "CELL_SIZE",
        "Cell size (m)",
        "Cells should be as large as the plots. Empty matches them, or is 20 without plots.",
        None,
        0.1,
        1000,
        optional=True,
    ),
    PLOTS.but(optional=True),
    RADIUS.but(
        help="For plots that are points. 0 takes the cell under the point. Polygons use their own "
        "outline."
    ),
    RADIUS_FIELD,
    CUTOFF,
    COVER_HEIGHT,
    HEIGHT_UNIT,
)
METRIC_OUTPUTS = (
    raster_output("OUTPUT", "Height metrics", "One named band for each metric.", "values").but(
        optional=True, made_by_default=True
    ),
    layer_output(
        "OUTPUT_PLOTS",
        "Plots with metrics",
        "Ready for modelling, with the names of the raster's bands.",
        "PLOTS",
        optional=True,
        role="table",
    ),
    p.Result("PREDICTORS", "Predictor names"),
)


def check_metric_outputs(call: Call) -> None:
    if call.is_blank("PLOTS") != call.is_blank("OUTPUT_PLOTS"):
        raise InputError("To measure plots, give both PLOTS and OUTPUT_PLOTS, or neither.")
    if call.is_blank("OUTPUT") and call.is_blank("PLOTS"):
        raise InputError("Say where to write OUTPUT, or give PLOTS and OUTPUT_PLOTS.")


def metrics_and_plots(call: Call) -> tuple[HeightMetrics, HeightPlots | None]:
    from ...core.plots.height_table import HeightPlots
    from ...core.predictors.lidar.height_metrics import HeightMetrics

    plots = call["PLOTS"] and HeightPlots(call["PLOTS"], call["RADIUS"], call["RADIUS_FIELD"])
    return HeightMetrics(call["COVER_HEIGHT"], call["CUTOFF"]), plots


def hand_back_plots(call: Call, metrics: HeightMetrics, plots: Features | None) -> None:
    call.results["PREDICTORS"] = ";".join(metrics.names[1:])
    if plots:
        call["OUTPUT_PLOTS"](plots)
