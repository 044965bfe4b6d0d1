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
from .shared.predictors import (
    CANOPY,
    CLASSES,
    PREDICTOR_SET,
    PREDICTOR_SET_FILES,
    RASTERS,
    predictor_set,
)
from .shared.radar import RADAR_PARAMETERS, radar_arguments
from .shared.textures import TEXTURE_PARAMETERS, texture_arguments

if TYPE_CHECKING:
    from ..core.predictors.definition import Inputs, Recipe

# What LIKE settles, and so cannot be given with it.
_DERIVED = ("EXTEND", "INDICES", "FORMULAS", "COMPONENTS", "TEXTURE_OF")


class DefinePredictors(Algorithm):
    """Lists the candidate predictors for a model: bands, indices, components, textures, terrain
    and classes.

    The result is a predictor set, a small file of recipes. No raster is written: sampling computes
    the candidates only around the plots, and mapping computes only those that the model uses.

    To add a second date or a radar image, run this again, with the first set under 'Set to extend'
    and a prefix. To map another scene or year with the same model, give the model's set under 'Set
    to imitate' and the new image: components and grey levels then keep their meaning.
    """

    title = "Define predictors"
    section = Section.PREDICTORS
    keywords = "predictor set, features, candidates, indices, texture, pca, terrain, radar, classes"
    needs = ("numpy", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster(
                "IMAGE", "Image", "Optical or radar. Its bands are predictors.", optional=True
            ),
            p.choice(
                "SENSOR",
                o.SENSOR.label,
                f"{o.SENSOR.help} radar filters the speckle, by the advanced radar settings.",
                ["auto", *SENSORS, "radar"],
                "auto",
            ),
            o.SCALE,
            o.OFFSET,
            o.INDICES,
            p.number(
                "COMPONENTS",
                "Principal components",
                "Of the image's bands: a number such as 3, or a share of the variance such as "
                "0.99. 0 makes none.",
                0,
                0,
                1000,
            ).but(decimals=3),
            p.names(
                "TEXTURE_OF",
                "Textures of",
                "Any predictors by name, such as B5,NDVI,PC1. Empty makes no textures.",
                optional=True,
            ),
            *TEXTURE_PARAMETERS,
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
                "spring gives spring_NDVI. With a set to imitate, it says whose image is replaced.",
                optional=True,
            ),
            _set_file(
                "LIKE",
                "Set to imitate",
                "Its recipe and fitted settings are taken to the rasters given here. Its other "
                "rasters are kept. Scale and offset are those of the new image.",
            ),
            *(parameter.but(advanced=True) for parameter in _EXPERT),
            file_output(
                "OUTPUT", "Predictor set", "For sampling and mapping.", PREDICTOR_SET_FILES
            ),
        ]

    def execute(self, call: Call) -> None:
        from ..core.predictors.definition import define_predictors

        if like := predictor_set(call, "LIKE"):
            from ..core.predictors.transfer import transfer_predictors

            if given := [name for name in _DERIVED if call[name]]:
                raise InputError(f"LIKE brings its own recipe. Clear {listing(given)}.")
            defined = transfer_predictors(like, _inputs(call), call["PREFIX"], call["RADAR_UNITS"])
        else:
            extend = predictor_set(call, "EXTEND")
            defined = define_predictors(
                _inputs(call), _recipe(call), extend=extend, prefix=call["PREFIX"]
            )
        defined.save(call["OUTPUT"])


_EXPERT = (
    o.FORMULAS,
    o.ROLES,
    o.IRRADIANCE,
    o.RESAMPLING,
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
    return PREDICTOR_SET.but(name=name, label=label, help=f"A predictor set. {help}")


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


def _recipe(call: Call) -> Recipe:
    from ..core.predictors.definition import Recipe

    is_radar = call["SENSOR"] == "radar" or call["RADAR_FEATURES"] or call["POLARISATIONS"]
    return Recipe(
        radar=radar_arguments(call) if is_radar else None,
        smoothing=call["SMOOTHING"],
        indices=o.index_names(call),
        formulas=call["FORMULAS"],
        irradiance=call["IRRADIANCE"],
        components=call["COMPONENTS"],
        standardise=call["STANDARDISE"],
        texture_of=call["TEXTURE_OF"],
        textures=texture_arguments(call),
        cover_height=call["COVER_HEIGHT"],
        cutoff=call["CUTOFF"],
        terrain=call["TERRAIN"],
        terrain_smoothing=call["TERRAIN_SMOOTHING"],
    )
