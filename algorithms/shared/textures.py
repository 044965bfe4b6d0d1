"""The texture parameters that several algorithms take."""

from __future__ import annotations

from typing import Any

from ...core.errors import InputError
from ...core.predictors.textures.catalog import (
    DEFAULT_MEASURES,
    DIRECTIONS,
    MAX_WINDOW,
    MEASURES,
    TEXTURE_SETTINGS,
)
from ..framework import parameters as p
from ..framework.call import Call

TEXTURE_PARAMETERS = (
    p.names(
        "WINDOWS",
        "Window sizes (pixels)",
        f"Odd numbers from 3 to {MAX_WINDOW}, separated by commas.",
        "3,5",
    ),
    p.choices(
        "MEASURES",
        "Texture measures",
        "In their formulas, P is the share of pixel pairs that have the grey levels i and j.",
        MEASURES,
        DEFAULT_MEASURES,
    ).but(meanings=MEASURES),
    *(
        p.number(
            name,
            f"Value at the {end} of the grey levels",
            f"Empty takes each band's {percentile}th percentile. Set it to compare scenes.",
            optional=True,
            advanced=True,
        )
        for name, end, percentile in (("MINIMUM", "bottom", 0.5), ("MAXIMUM", "top", 99.5))
    ),
    *p.expert(TEXTURE_SETTINGS),
    p.choices(
        "DIRECTIONS",
        "Directions (degrees)",
        "Anticlockwise from a row; measures are averaged over them. Empty takes all four, or for "
        "the envi convention 135, which is ENVI's shift of (1, 1).",
        map(str, DIRECTIONS),
        optional=True,
        advanced=True,
    ),
)


def texture_arguments(call: Call) -> dict[str, Any]:
    """The values of `TEXTURE_PARAMETERS`, as keywords of `texture_predictors`."""
    try:
        windows = [int(window) for window in call["WINDOWS"]]
    except ValueError:
        raise InputError("WINDOWS takes odd whole numbers, such as 5 or 3,5,7.") from None
    return {
        "windows": windows,
        "measures": call["MEASURES"],
        "minimum": call["MINIMUM"],
        "maximum": call["MAXIMUM"],
        "directions": [int(direction) for direction in call["DIRECTIONS"]],
        **call.settings(TEXTURE_SETTINGS),
    }
