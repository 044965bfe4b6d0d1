"""The parameters of an area estimate."""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING

from ...core.units import UNITS
from ..framework import parameters as p
from ..framework.call import Call

if TYPE_CHECKING:
    from ...core.estimation.estimates import AreaSettings

ESTIMATE_PARAMETERS = (
    p.layer(
        "ZONES",
        "Zones",
        "Polygons, such as stands or districts, that each get their own estimate.",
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
        "Biomass also gives carbon and CO₂e. 'auto' goes by a plain name such as agb or volume.",
        ("auto", *UNITS),
        "auto",
    ),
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
    p.field(
        "WEIGHT",
        "Column of design weights",
        "For plots drawn with unequal probabilities: the area that each one stands for.",
        "PLOTS",
        optional=True,
        advanced=True,
    ),
    p.field(
        "STRATUM",
        "Column of sampling strata",
        "For a stratified sample. Without weights, zones of the same names give the sizes.",
        "PLOTS",
        optional=True,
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
        "A zone with fewer plots, or clusters, gets the map's own mean, labelled synthetic.",
        5,
        2,
        1000,
        advanced=True,
    ),
)


def area_settings(call: Call) -> AreaSettings:
    """Each setting is the parameter of the same name, if the algorithm has one."""
    from ...core.estimation.estimates import AreaSettings

    return AreaSettings(
        **{f.name: call.get(f.name.upper(), f.default) for f in fields(AreaSettings)}
    )
