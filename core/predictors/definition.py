"""Chains bands, indices, components, textures, context, terrain and classes into one set."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

from ..catalog import require_keywords
from ..errors import InputError
from ..execution.runtime import info, stage
from ..files import PathLike
from ..names import listing, match_name, name_key
from ..raster.grid import Grid
from ..raster.source import Source, describe, open_source, require_overlap
from ..records import require
from .bands import Band, read_bands
from .classes import class_predictors, indicators, read_any_bands
from .node import Predictor
from .optical.clouds import CloudMask, settle_mask
from .optical.image import Image, Optics, best_quality, open_image
from .optical.indices import index_predictors
from .optical.sensors import SCENE_CLASSES
from .own_grid import OnOwnGrid
from .predictor_set import PredictorSet
from .terrain.catalog import DEFAULT_TERRAIN

Raster = Source | PathLike

_CANOPY_CELL = 20.0  # metres, when no other raster sets the grid
_CLOUDLESS = tuple(
    map(SCENE_CLASSES.index, ("dark", "vegetation", "bare", "water", "unclassified"))
)


@dataclass(frozen=True)
class Inputs:
    """The rasters to use, and how they come onto one grid."""

    image: Raster | None = None
    optics: Optics = field(default_factory=Optics)
    dem: Raster | None = None
    height_unit: str = "auto"
    rasters: Sequence[Raster] = ()  # every band is a predictor as it stands, unless of classes
    classes: Sequence[Raster] = ()
    cell_size: float | None = None  # metres
    resampling: str = "auto"
    canopy: Raster | None = None  # heights above the ground, summarised for each cell

    @property
    def given(self) -> list[Raster]:
        """In the order in which they may set the grid."""
        rasters = self.image, *self.rasters, self.dem, *self.classes, self.canopy
        return [raster for raster in rasters if raster]


@dataclass(frozen=True)
class Recipe:
    """What to derive. The mappings are keywords of `radar_predictors` and `texture_predictors`."""

    radar: Mapping[str, Any] | None = None  # if not None, the image is radar
    smoothing: int = 1  # the width of a mean filter for an optical image
    indices: Sequence[str] | None = None  # None: all that the image allows
    formulas: str = ""
    irradiance: float | None = None
    components: float = 0  # a number, or below 1 a share of the variance
    standardise: bool = False
    texture_of: Sequence[str] = ()  # names of predictors, or roles such as "nir"
    textures: Mapping[str, Any] = field(default_factory=dict)
    terrain: Sequence[str] = DEFAULT_TERRAIN
    terrain_smoothing: int = 1
    cover_height: float = 2.0  # these two are the settings of `HeightMetrics`
    cutoff: float | None = None
    context_of: Sequence[str] = ()  # as `texture_of`
    context_widths: Sequence[float] = ()  # σ in metres; by default three that suit the cells


def define_predictors(
    inputs: Inputs,
    recipe: Recipe | None = None,
    *,
    extend: PredictorSet | None = None,
    prefix: str = "",
) -> PredictorSet:
    """A new set, or `extend` with more predictors, whose names then begin with `prefix`.

    Nothing is computed but the samples that scales, components and grey levels are fitted to.
    """
    recipe, prefix = recipe or Recipe(), name_prefix(prefix)
    inputs = _opened(inputs)
    grid = _grid(inputs, extend)
    with stage("Defining the predictors", 0.0, 0.0):
        rasters = [
            r for r in dict.fromkeys(inputs.rasters) if r not in (inputs.image, *inputs.classes)
        ]
        plain = [band for r in rasters for band in read_any_bands(r, inputs.resampling)[1]]
        image, added = _from_image(inputs, recipe, grid, plain)
        for band in plain:
            added += indicators(band, grid) if cast(Band, band.node).holds_classes else [band]
        added += [*_from_dem(inputs, recipe), *_from_canopy(inputs, recipe, grid)]
        for raster in dict.fromkeys(inputs.classes):
            added += class_predictors(raster, grid)
        earlier = extend.predictors if extend else ()
        find = partial(_named, image, tuple(added), earlier, prefix)
        added += _textures(recipe, grid, find(recipe.texture_of, "TEXTURE_OF"))
        added += _context(recipe, grid, find(recipe.context_of, "CONTEXT_OF"))
    require(added, "There is nothing to add. Give a raster, TEXTURE_OF or CONTEXT_OF.")
    named = (replace(predictor, name=prefix + predictor.name) for predictor in added)
    defined = PredictorSet(grid, (*earlier, *named))
    info(
        f"{len(defined.names):,} predictors on {grid.width:,} × {grid.height:,} cells of "
        f"{grid.cell_size:.4g} m: {listing(defined.names, 60)}."
    )
    return defined


def name_prefix(prefix: str) -> str:
    """How names begin under a prefix.

    >>> name_prefix("spring"), name_prefix("spring_"), name_prefix("")
    ('spring_', 'spring_', '')
    """
    prefix = prefix.strip()
    require(
        re.fullmatch(r"[\w.-]{0,50}", prefix),
        "PREFIX may hold up to 50 letters, digits and underscores, such as spring or s1.",
    )
    return prefix + "_" if prefix[-1:].isalnum() else prefix


def own_cloud_mask(raster: Raster) -> CloudMask | None:
    """By the image's quality band, if it has one. Water and shaded slopes stay."""
    grid, bands = read_bands(raster)
    flags = best_quality(bands)
    others = [cast(Band, band.node) for band in bands if band != flags]
    if not flags or not others:
        return None
    try:
        return settle_mask(cast(Band, flags.node), others[0], grid, _CLOUDLESS)
    except InputError as error:
        raise InputError(
            f"The band {flags.name} of '{others[0].source.name}' is named as a quality band, but "
            "holds no known cloud codes. Leave it out with 'Reflectance', with MASK_CLOUDS off."
        ) from error


def _opened(inputs: Inputs) -> Inputs:
    return replace(
        inputs,
        image=inputs.image and open_source(inputs.image),
        dem=inputs.dem and open_source(inputs.dem),
        rasters=list(map(open_source, inputs.rasters)),
        classes=[open_source(raster, zeros_are_data=True) for raster in inputs.classes],
        canopy=inputs.canopy and open_source(inputs.canopy, zeros_are_data=True),
    )


def _grid(inputs: Inputs, extend: PredictorSet | None) -> Grid:
    if extend:
        require(
            not inputs.cell_size,
            "An extended set keeps its grid, to which its settings are fitted. Clear CELL_SIZE.",
        )
        grid = extend.grid
    else:
        require(inputs.given, "Give at least one raster: IMAGE, DEM, CANOPY, RASTERS or CLASSES.")
        grid = describe(open_source(inputs.given[0])).grid
        metres = inputs.cell_size or (_CANOPY_CELL if inputs.given == [inputs.canopy] else None)
        grid = grid.with_cell_size(metres) if metres else grid
    for raster in inputs.given:
        require_overlap(raster, grid)
    return grid


# Each step below imports its builder only if it is wanted, because their kernels load numba.


def _from_image(
    inputs: Inputs, recipe: Recipe, grid: Grid, others: Sequence[Predictor]
) -> tuple[Image | None, list[Predictor]]:
    if not inputs.image:
        require(
            not (recipe.indices or recipe.formulas or recipe.components),
            "Indices, formulas and components are made from IMAGE. Give one.",
        )
        return None, []
    if recipe.radar is None:
        image = _optical(inputs.image, inputs, recipe.smoothing)
        channels = [band for band in image.bands if band.name in image.optical]
        channels = channels if image.sensor and channels else list(image.bands)
        indices = recipe.indices
    else:
        require(
            inputs.optics.scale is None and not inputs.optics.offset and recipe.smoothing == 1,
            "SCALE, OFFSET and SMOOTHING are for optical images. Radar has CALIBRATION and "
            "MEAN_WINDOW.",
        )
        image = _radar(inputs.image, recipe.radar, inputs.resampling)
        # Ratios and sums repeat the channels, in other units.
        channels = [b for b in image.bands if re.fullmatch(r".*(?<!_ratio)_db", b.name)]
        channels, indices = channels or list(image.bands), recipe.indices or ()
    predictors = [*image.bands]
    predictors += index_predictors(image, indices, recipe.formulas, recipe.irradiance, others)
    if recipe.components:
        from .components import component_predictors

        predictors += component_predictors(channels, grid, recipe.components, recipe.standardise)
    return image, predictors


def _optical(raster: Raster, inputs: Inputs, smoothing: int) -> Image:
    image = open_image(raster, inputs.optics, inputs.resampling)
    if mask := own_cloud_mask(raster):
        masked = (replace(band, node=mask.applied_to(band.node)) for band in image.bands)
        image = replace(image, bands=tuple(masked))
    if smoothing == 1:
        return image
    from .smoothing import Smoothed

    bands = (
        replace(band, node=OnOwnGrid(Smoothed(band.node, smoothing), inputs.resampling))
        for band in image.bands
    )
    return replace(image, bands=tuple(bands))


def _radar(raster: Raster, settings: Mapping[str, Any], resampling: str) -> Image:
    from .radar.features import radar_predictors

    grid, bands = read_bands(raster)
    require_keywords(settings, radar_predictors, "radar setting", ("bands", "grid", "resampling"))
    features = radar_predictors(bands, grid, resampling=resampling, **settings)
    return Image(open_source(raster).name, grid, tuple(features))


def _from_dem(inputs: Inputs, recipe: Recipe) -> list[Predictor]:
    if not inputs.dem:
        return []
    from .terrain.variables import terrain_predictors

    return terrain_predictors(
        inputs.dem, recipe.terrain, recipe.terrain_smoothing, inputs.resampling, inputs.height_unit
    )


def _from_canopy(inputs: Inputs, recipe: Recipe, grid: Grid) -> list[Predictor]:
    if not inputs.canopy:
        return []
    from .lidar.canopy import canopy_band, canopy_predictors, pixels_a_side
    from .lidar.height_metrics import HeightMetrics

    own, heights = canopy_band(inputs.canopy, inputs.height_unit)
    if round(grid.cell_size / own.cell_size) < 2 and len(inputs.given) > 1:
        # As from a satellite: there is one height to a cell, and nothing to summarise.
        return [Predictor("zmean", replace(heights, resampling=inputs.resampling))]
    pixels_a_side(grid, own)  # Refuses unsuitable cells now, not when the set is used.
    metrics = canopy_predictors(heights, HeightMetrics(recipe.cover_height, recipe.cutoff))
    return [metric for metric in metrics if metric.name != "n"]


def _textures(recipe: Recipe, grid: Grid, sources: Sequence[Predictor]) -> list[Predictor]:
    if not (sources or recipe.textures):
        return []
    from .textures.texture import texture_predictors

    require_keywords(recipe.textures, texture_predictors, "texture setting", ("sources", "grid"))
    return texture_predictors(sources, grid, **recipe.textures) if sources else []


def _context(recipe: Recipe, grid: Grid, sources: Sequence[Predictor]) -> list[Predictor]:
    if not sources:
        return []
    from .context import context_predictors

    return context_predictors(sources, grid, recipe.context_widths)


def _named(
    image: Image | None,
    added: Sequence[Predictor],
    earlier: Sequence[Predictor],
    prefix: str,
    wanted: Sequence[str],
    parameter: str,
) -> list[Predictor]:
    """A name means a new predictor, with or without its prefix, before it means an earlier one."""
    new = {name_key(predictor.name): predictor for predictor in added}
    offered = [*added, *earlier]
    sources = []
    for name in wanted:
        spellings = name, name.removeprefix(prefix), image.own_name(name) if image else name
        found = next((new[name_key(s)] for s in spellings if name_key(s) in new), None)
        names = [predictor.name for predictor in offered]
        sources.append(found or offered[match_name(name, names, f"predictor for {parameter}")])
    return list(dict.fromkeys(sources))
