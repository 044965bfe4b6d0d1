from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.errors import InputError
from ..core.names import listing
from ..core.predictors.optical.sensors import SENSORS
from ..core.predictors.terrain.catalog import MAX_SMOOTHING
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import file_output
from .shared import heights
from .shared import optics as o
from .shared.components import COMPONENTS, components_wanted, variance
from .shared.predictors import (
    CANOPY,
    CLASSES,
    PREDICTOR_SET,
    PREDICTOR_SET_FILES,
    RASTERS,
    predictor_set,
)
from .shared.radar import RADAR_PARAMETERS, radar_arguments
from .shared.saving import save_predictors
from .shared.textures import TEXTURE_PARAMETERS, texture_arguments

if TYPE_CHECKING:
    from ..core.predictors.definition import Inputs, Recipe

# What LIKE settles, and so cannot be given with it.
_DERIVED = (
    "INDICES",
    "FORMULAS",
    "COMPONENTS",
    "VARIANCE",
    "TEXTURE_BANDS",
    "TEXTURE_OF",
    "CONTEXT_OF",
)


class DefinePredictors(Algorithm):
    """Lists the candidate predictors for a model: bands, indices, components, textures, terrain
    and classes.

    The result is a predictor set, a small file of recipes. No raster is written: sampling computes
    the candidates only around the plots, and mapping computes only those that the model uses.

    To add a second date or a radar image, run this again, with the first set under 'Set to extend'
    and a prefix. To make the same predictors from another scene or year, give a set under 'Copy
    the recipe of' and the new image: components and grey levels then keep their meaning. Both
    are among the advanced parameters.
    """

    title = "Define predictors"
    section = Section.PREDICTORS
    keywords = "predictor set, features, candidates, indices, texture, pca, terrain, radar, classes"
    needs = ("numpy", "numba")
    everyday = (
        *("IMAGE", "SENSOR", "INDICES", "COMPONENTS", "TEXTURE_BANDS", "TEXTURE_OF", "WINDOWS"),
        *("DEM", "TERRAIN", "CANOPY", "RASTERS", "CLASSES"),
    )
    one_of = ("IMAGE", "DEM", "CANOPY", "RASTERS", "CLASSES", "EXTEND")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster(
                "IMAGE",
                "Image",
                "Optical or radar. Its bands are predictors.",
                optional=True,
                role="image",
            ),
            p.choice(
                "SENSOR",
                o.SENSOR.label,
                f"{o.SENSOR.help} Radar filters the speckle, by the advanced radar settings.",
                ["auto", *SENSORS, "radar"],
                "auto",
                words=o.SENSOR.words,
            ),
            o.SCALE,
            o.OFFSET,
            o.INDICES,
            COMPONENTS,
            variance(None),
            p.bands(
                "TEXTURE_BANDS",
                "Textures of bands",
                "Each gets every texture measure in every window.",
                "IMAGE",
                optional=True,
            ),
            p.names(
                "TEXTURE_OF",
                "Textures of other predictors",
                "By name, such as NDVI,PC1.",
                optional=True,
            ),
            *TEXTURE_PARAMETERS,
            p.names(
                "CONTEXT_OF",
                "Surroundings of",
                "Any predictors by name, such as B5,NDVI. Each is averaged around every pixel.",
                optional=True,
            ),
            p.raster("DEM", "Elevation model", "Its first band is used.", optional=True),
            heights.TERRAIN_VARIABLES,
            CANOPY,
            RASTERS.but(label="Other rasters"),
            CLASSES,
            p.number(
                "CELL_SIZE",
                "Cell size (m)",
                "Empty keeps the cells of the image, or without one, of the first other raster.",
                minimum=0,
                optional=True,
            ),
            _set_file("EXTEND", "Set to extend", "Its predictors and its grid are kept."),
            p.text(
                "PREFIX",
                "Prefix of the new names",
                "spring gives spring_NDVI. With LIKE, it says whose image is replaced.",
                optional=True,
            ),
            _set_file(
                "LIKE",
                "Copy the recipe of",
                "Its recipe and fitted settings are taken to the rasters given here. Its other "
                "rasters are kept. Scale and offset are those of the new image.",
            ),
            *_EXPERT,
            file_output(
                "OUTPUT",
                "Predictor set",
                "For sampling and mapping.",
                PREDICTOR_SET_FILES,
                role="predictor_set",
            ),
        ]

    def check(self, call: Call) -> None:
        given = [name for name in _DERIVED if call[name]] + ["EXTEND"] * (
            not call.is_blank("EXTEND")
        )
        if given and not call.is_blank("LIKE"):
            raise InputError(f"LIKE brings its own recipe. Clear {listing(given)}.")

    def execute(self, call: Call) -> None:
        from ..core.predictors.definition import define_predictors

        if like := predictor_set(call, "LIKE"):
            from ..core.predictors.transfer import transfer_predictors

            defined = transfer_predictors(like, _inputs(call), call["PREFIX"], call["RADAR_UNITS"])
        else:
            extend = predictor_set(call, "EXTEND")
            defined = define_predictors(
                _inputs(call), _recipe(call), extend=extend, prefix=call["PREFIX"]
            )
        save_predictors(call, "OUTPUT", defined)


_EXPERT = (
    o.FORMULAS,
    o.band_roles("IMAGE"),
    o.IRRADIANCE,
    o.RESAMPLING,
    p.names(
        "CONTEXT_WIDTHS",
        "Widths of the surroundings (m)",
        "Standard deviations of a Gaussian filter, such as 20,60. Empty takes three that suit the "
        "cells.",
        optional=True,
    ),
    p.integer(
        "SMOOTHING",
        "Smoothing of an optical image (pixels)",
        "The odd width of a mean filter, applied before all else. 1 is none.",
        1,
        1,
        MAX_SMOOTHING,
    ),
    p.flag(
        "STANDARDISE",
        "Standardise the bands for components",
        "Gives every band the same variance first. Use it when their units differ.",
    ),
    heights.TERRAIN_SMOOTHING,
    heights.HEIGHT_UNIT,
    heights.CUTOFF,
    heights.COVER_HEIGHT,
    *RADAR_PARAMETERS,
)


def _set_file(name: str, label: str, help: str) -> p.Parameter:
    return PREDICTOR_SET.but(name=name, label=label, help=f"A predictor set. {help}", role="")


def _inputs(call: Call) -> Inputs:
    from ..core.predictors.definition import Inputs

    return Inputs(
        image=call["IMAGE"],
        optics=o.optics(call),
        dem=call["DEM"],
        canopy=call["CANOPY"],
        height_unit=call["HEIGHT_UNIT"],
        rasters=call["RASTERS"],
        classes=call["CLASSES"],
        cell_size=call["CELL_SIZE"],
        resampling=call["RESAMPLING"],
    )


def _picked_bands(call: Call) -> list[str]:
    from ..core.predictors.bands import read_bands

    if not call["TEXTURE_BANDS"]:
        return []
    if not call["IMAGE"]:
        raise InputError("TEXTURE_BANDS are bands of IMAGE. Give one.")
    return [band.name for band in read_bands(call["IMAGE"], call["TEXTURE_BANDS"])[1]]


def _recipe(call: Call) -> Recipe:
    from ..core.predictors.definition import Recipe

    is_radar = call["SENSOR"] == "radar" or call["RADAR_FEATURES"] or call["POLARISATIONS"]
    try:
        widths = [float(metres) for metres in call["CONTEXT_WIDTHS"]]
    except ValueError:
        raise InputError("The widths of the surroundings are metres, such as 20,60.") from None
    return Recipe(
        context_of=call["CONTEXT_OF"],
        context_widths=widths,
        radar=radar_arguments(call) if is_radar else None,
        smoothing=call["SMOOTHING"],
        indices=o.index_names(call),
        formulas=call["FORMULAS"],
        irradiance=call["IRRADIANCE"],
        components=components_wanted(call),
        standardise=call["STANDARDISE"],
        texture_of=[*_picked_bands(call), *call["TEXTURE_OF"]],
        textures=texture_arguments(call),
        cover_height=call["COVER_HEIGHT"],
        cutoff=call["CUTOFF"],
        terrain=call["TERRAIN"],
        terrain_smoothing=call["TERRAIN_SMOOTHING"],
    )
