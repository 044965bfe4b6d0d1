"""The parameters of the algorithms that map a model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.mapping import catalog
from ...core.units import UNITS
from ..framework import parameters as p
from ..framework.call import Call
from ..framework.outputs import raster_output

if TYPE_CHECKING:
    from ...core.mapping.model import Model
    from ...core.predictors.masks import Region

MASK = p.area(
    "MASK",
    "Forest mask",
    "Polygons, or a raster that is 0 or nodata where nothing is to be mapped.",
    optional=True,
)
MASK_CLASSES = p.names(
    "MASK_CLASSES",
    "Forest classes in the mask",
    "For a raster of several values: classes such as 41,42,43, a range such as 30-100, or all.",
    optional=True,
)
COVERAGE = p.number(
    "COVERAGE",
    "Coverage of the prediction interval (%)",
    "The share of true values that should lie between the bounds.",
    100 * catalog.COVERAGE,
    50,
    99,
    advanced=True,
)
MAP = raster_output(
    "OUTPUT", "Predicted map", "The predicted response, in its own units.", "biomass", role="map"
)
INTERVAL = raster_output(
    "INTERVAL",
    "Prediction interval",
    "The bands lower and upper, calibrated on the errors at held-out plots.",
    "interval",
    optional=True,
)
APPLICABILITY = raster_output(
    "APPLICABILITY",
    "Area of applicability",
    "The band dissimilarity is a pixel's distance to the most similar plot. The band inside is 1 "
    "where the validated accuracy holds, and 0 elsewhere.",
    "applicability",
    optional=True,
)


def name_layers(call: Call, model: Model) -> None:
    """After what they hold, such as 'Biomass (Mg/ha), blend'."""
    from ...core.report.exhibits import Destination
    from ...core.report.labels import response_label

    asked = Destination(response_label=call.get("RESPONSE_LABEL", ""))
    # The units are guessed from the name, and checked against a value of the response's size.
    label = response_label(
        asked, model.response, model.provenance.rmse, UNITS.get(call.get("UNITS", ""))
    )
    kinds = {
        MAP.name: model.provenance.method.rpartition(" ")[2],
        INTERVAL.name: f"{call['COVERAGE']:g}% interval's width",
        "ESTIMATES": "area estimates",
        "OUTPUT_ZONES": "mean of each zone",
    }
    for name, kind in kinds.items():
        call.show(name, name=label.axis(kind), unit=label.unit)
    call.show("PREDICTIONS", name="Plots with predictions", style="plots")
    call.show("OUTPUT_ZONES", is_ticked=False)  # It would fill the map's holes with green.


def forest_mask(call: Call, name: str = "MASK") -> Region | None:
    if not call["MASK_CLASSES"]:
        return call[name]
    from ...core.predictors.masks import mask_classes

    return mask_classes(call[name], call["MASK_CLASSES"])
