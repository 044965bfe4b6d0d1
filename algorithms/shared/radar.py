"""The radar parameters that several algorithms take."""

from __future__ import annotations

from typing import Any

from ...core.predictors.radar.catalog import (
    DEFAULT_RADAR_FEATURES,
    RADAR_FEATURES,
    RADAR_SETTINGS,
    RADAR_UNITS,
    SPECKLE_FILTER,
)
from ..framework import parameters as p
from ..framework.call import Call

_EVERYDAY = (RADAR_UNITS, SPECKLE_FILTER)

RADAR_PARAMETERS = (
    p.names(
        "POLARISATIONS",
        "Polarisation of each band",
        "In band order, such as VV,VH; type - for a band to leave out. Empty reads them from the "
        "bands' names. Also C11,C12_real,C12_imag,C22, or i_VV,q_VV,i_VH,q_VH.",
        optional=True,
    ),
    p.choices(
        "RADAR_FEATURES",
        "Radar features",
        f"The usual ones are {', '.join(DEFAULT_RADAR_FEATURES)}. co and cross are HH and HV, or "
        "VV and VH.",
        ["auto", *RADAR_FEATURES],
        ["auto"],
        optional=True,
        words={
            "auto": "The usual ones that the bands allow",
            "db": "Decibels",
            "ratio_db": "Ratio in decibels",
            "rvi": "Radar vegetation index",
        },
    ).but(meanings=RADAR_FEATURES),
    *(parameter.but(advanced=False) for parameter in p.expert(_EVERYDAY)),
    *p.expert(setting for setting in RADAR_SETTINGS if setting not in _EVERYDAY),
)


def radar_arguments(call: Call) -> dict[str, Any]:
    """The values of `RADAR_PARAMETERS`, as keywords of `radar_predictors`."""
    return {
        "features": call["RADAR_FEATURES"],
        "polarisations": call["POLARISATIONS"],
        **call.settings(RADAR_SETTINGS),
    }
