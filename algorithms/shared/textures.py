"""The texture parameters that several algorithms take."""

from __future__ import annotations

from typing import Any

from ...core.errors import InputError
from ...core.names import split_names
from ...core.predictors.textures.catalog import (
    DEFAULT_MEASURES,
    DIRECTIONS,
    MAX_WINDOW,
    MEASURES,
    TEXTURE_SETTINGS,
)
from ..framework import parameters as p
from ..framework.call import Call


def _windows(call: Call, name: str) -> list[int]:
    try:
        windows = [int(window) for window in split_names(call.ask("String", name))]
    except ValueError:
        windows = [0]
    if not all(window in range(3, MAX_WINDOW + 1, 2) for window in windows):
        raise InputError(f"{name} takes odd numbers from 3 to {MAX_WINDOW}, such as 5 or 3,5,7.")
    return windows


TEXTURE_PARAMETERS = (
    p.names(
        "WINDOWS",
        "Window sizes (pixels)",
        f"Odd numbers from 3 to {MAX_WINDOW}, separated by commas.",
        "3,5",
    ).but(read=_windows),
    p.choices(
        "MEASURES",
        "Texture measures",
        "In their formulas, P is the share of pixel pairs that have the grey levels i and j.",
        MEASURES,
        DEFAULT_MEASURES,
        words={
            "std": "Standard deviation",
            "asm": "Angular second moment",
            "maxprob": "Maximum probability",
        },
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
        "Anticlockwise from a row; measures are averaged over them. The symmetric convention has "
        "all four. ENVI's has 135, which is its shift of (1, 1).",
        ["auto", *map(str, DIRECTIONS)],
        ["auto"],
        words={"auto": "Those of the convention", **{str(d): f"{d}°" for d in DIRECTIONS}},
        optional=True,
        advanced=True,
    ),
)


def texture_arguments(call: Call) -> dict[str, Any]:
    """The values of `TEXTURE_PARAMETERS`, as keywords of `texture_predictors`."""
    return {
        "windows": call["WINDOWS"],
        "measures": call["MEASURES"],
        "minimum": call["MINIMUM"],
        "maximum": call["MAXIMUM"],
        "directions": [int(direction) for direction in call["DIRECTIONS"]],
        **call.settings(TEXTURE_SETTINGS),
    }
