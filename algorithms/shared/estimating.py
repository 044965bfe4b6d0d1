"""The parameters of an area estimate."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.names import split_names
from ...core.units import UNITS
from ..framework import parameters as p
from ..framework.call import Call
from ..framework.outputs import layer_output

if TYPE_CHECKING:
    from ...core.estimation.estimates import AreaEstimates
    from ...core.estimation.settings import AreaSettings


def _thresholds(call: Call, name: str) -> list[float]:
    with suppress(ValueError):
        values = [float(each) for each in split_names(call.ask("String", name))]
        if all(map(math.isfinite, values)):
            return values
    raise InputError("THRESHOLDS takes numbers, such as 100;300.")


ESTIMATE_PARAMETERS = (
    p.layer(
        "ZONES",
        "Zones",
        "Polygons, such as stands or districts, that each get their own estimate. Without a mask, "
        "they are also the area.",
        (p.Kind.VectorPolygon,),
        optional=True,
    ),
    p.field(
        "ZONE_FIELD",
        "Column of zone names",
        "Polygons with the same name are one zone. Without it, each polygon is a zone.",
        "ZONES",
        optional=True,
    ),
    p.choice(
        "UNITS",
        "Units of the response",
        "Biomass also gives carbon and CO₂e. Automatic needs a name such as agb_mg_ha.",
        ("auto", *UNITS),
        "auto",
        words={key: unit.per_hectare for key, unit in UNITS.items()},
    ),
    p.field(
        "REGISTER",
        "Zones' column of totals from a register",
        "The report compares them with the estimates. In the same unit, such as tonnes.",
        "ZONES",
        optional=True,
        advanced=True,
    ),
    p.names(
        "THRESHOLDS",
        "Thresholds",
        "Such as 100;300. The report gives the share of the area above each. Empty picks some.",
        optional=True,
        advanced=True,
    ).but(read=_thresholds),
    p.number(
        "CARBON_FRACTION",
        "Carbon fraction of dry biomass",
        "0.47 is the usual default.",
        0.47,
        0,
        1,
        advanced=True,
    ),
    p.number(
        "ROOT_TO_SHOOT",
        "Root-to-shoot ratio",
        "Adds below-ground biomass to the carbon. 0 leaves roots out.",
        0,
        0,
        5,
        advanced=True,
    ),
    p.number(
        "CONFIDENCE",
        "Confidence level (%)",
        "Of the estimates' intervals.",
        95,
        50,
        99.9,
        advanced=True,
    ),
    p.integer(
        "MIN_PLOTS",
        "Fewest plots in a zone",
        "A zone with fewer plots, or clusters, gets only the model-based estimate.",
        5,
        2,
        1000,
        advanced=True,
    ),
)
OUTPUT_ZONES = layer_output(
    "OUTPUT_ZONES",
    "Zones with their estimates",
    "The zones' polygons and attributes, with each response's mean, error, interval and total.",
    "ZONES",
    "stands",
    optional=True,
).but(made_by_default=True)


def write_estimates(call: Call, name: str, estimates: AreaEstimates) -> None:
    """The table, into the output `name`, and the stand map."""
    if call[name]:
        call[name](estimates.table)
    if call["OUTPUT_ZONES"] and call["ZONES"]:
        call["OUTPUT_ZONES"](estimates.stands())


def area_settings(call: Call) -> AreaSettings:
    """Each setting is the parameter of the same name, if the algorithm has one."""
    from ...core.estimation.settings import AreaSettings

    return AreaSettings(
        **{f.name: call.get(f.name.upper(), f.default) for f in fields(AreaSettings)}
    )
