"""Takes a predictor set's recipe and fitted settings to other rasters: another scene or year."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from ..errors import InputError
from ..execution.runtime import info, stage, warn
from ..names import listing, name_key
from ..raster.grid import Grid
from ..raster.source import Source, describe, open_source, require_overlap
from ..records import require
from .bands import Band, height_band, read_bands
from .definition import Inputs, Raster, name_prefix, own_cloud_mask
from .lidar.canopy import CanopyMetric, canopy_band
from .node import Node, Predictor, lineage
from .optical.clouds import CloudMasked
from .optical.image import calibrated, open_image
from .optical.naming import is_unnamed
from .optical.scaling import USUAL_SCALES, ReflectanceBand
from .optical.sensors import band_code
from .predictor_set import PredictorSet
from .radar.channels import Channels
from .radar.nodes import Power
from .radar.units import settle_units
from .terrain.variables import Terrain

# Cell sizes closer than this are the same for textures and filters.
_TOLERATED_CELL_RATIO = 0.02
_TOO_COARSE = 1.25

# The bands that a set reads from one raster.
_Used = list[Band]


def transfer_predictors(
    like: PredictorSet, inputs: Inputs, prefix: str = "", radar_units: str = "auto"
) -> PredictorSet:
    """`like`, reading `inputs` in place of its own rasters. Those not replaced are kept.

    Bands are matched by name. Where several rasters of the set have the same band names, `prefix`
    says whose are replaced. Scale, offset and radar units belong to a scene, so they are never
    carried over.
    """
    require(inputs.given, "Give the new rasters for LIKE: IMAGE, DEM, CANOPY, RASTERS or CLASSES.")
    nodes = lineage([predictor.node for predictor in like.predictors])
    elevations = _by_raster([node for node in nodes if isinstance(node, Terrain)])
    canopies = _by_raster([node for node in nodes if isinstance(node, CanopyMetric)])
    masked = [node for node in nodes if isinstance(node, CloudMasked)]
    prefix = name_prefix(prefix)
    chosen = [p.node for p in like.predictors if name_key(p.name).startswith(name_key(prefix))]
    require(chosen, f"No predictor of LIKE begins with '{prefix}': {listing(like.names)}.")
    waiting = [used for used in _by_raster(chosen) if used not in elevations + canopies]

    substitutes: dict[Band, Band] = {}
    with stage("Matching the rasters", 0.0, 0.0):
        if inputs.dem:
            require(len(elevations) == 1, "LIKE must have one elevation model for DEM to replace.")
            substitutes[elevations[0][0]] = height_band(inputs.dem, inputs.height_unit)[1]
        if inputs.canopy:
            require(len(canopies) == 1, "LIKE must have one canopy raster for CANOPY to replace.")
            substitutes[canopies[0][0]] = canopy_band(inputs.canopy, inputs.height_unit)[1]
        of_image = _image_bands(open_source(inputs.image), inputs, waiting) if inputs.image else {}
        substitutes |= of_image
        for raster in (*inputs.rasters, *inputs.classes):
            substitutes |= _take_match(raster, waiting)
        swaps: dict[Node, Node] = {
            old: replace(new, resampling=old.resampling) for old, new in substitutes.items()
        }
        swaps |= _radar_powers(nodes, swaps, radar_units)
        # Clouds belong to a scene too.
        if inputs.image and (mask := own_cloud_mask(inputs.image)):
            swaps |= {old: mask.applied_to(swaps[old]) for old in of_image}
        swaps |= {old: swaps[old.inner] for old in masked if old.inner in swaps}
    grid = _grid(like, inputs, substitutes)
    moved = PredictorSet(
        grid, tuple(Predictor(p.name, p.node.substituted(swaps)) for p in like.predictors)
    )
    for source in moved.sources:
        require_overlap(source, grid)
    changes = {f"'{old.source.name}' by '{new.source.name}'" for old, new in substitutes.items()}
    info(f"Replaced {listing(sorted(changes))}. All other settings are those of LIKE.")
    if kept := {
        band.source.name for used in _by_raster(nodes) for band in used if band not in substitutes
    }:
        warn(f"Still read as before: {listing(sorted(kept))}.")
    return moved


def _by_raster(nodes: Sequence[Node]) -> list[_Used]:
    """The bands that the nodes read, but for those that only mask clouds."""
    rasters: dict[str, _Used] = {}
    every = lineage(nodes)
    qualities = {node.quality for node in every if isinstance(node, CloudMasked)}
    for node in every:
        if isinstance(node, Band) and node not in qualities:
            rasters.setdefault(node.source.location, []).append(node)
    return list(rasters.values())


def _take_match(raster: Raster, waiting: list[_Used], first: bool = False) -> dict[Band, Band]:
    """Remove from `waiting` the raster that this one stands for, and pair their bands."""
    offered = [cast(Band, band.node) for band in read_bands(raster)[1]]
    name = offered[0].source.name
    matches = [(used, pairs) for used in waiting if (pairs := _paired(used, offered))]
    if not matches:
        wanted = "; or ".join(listing((band.name for band in used), 13) for used in waiting)
        raise InputError(
            f"'{name}' has the bands {listing((band.name for band in offered), 13)}, but LIKE "
            f"reads {wanted or 'no other raster'}. Give a raster with those band names."
        )
    if len(matches) > 1 and not first:
        raise InputError(
            f"'{name}' could stand for {listing(used[0].source.name for used, _ in matches)}. "
            "Name the bands of each, or choose with PREFIX."
        )
    waiting.remove(matches[0][0])
    return matches[0][1]


def _paired(used: _Used, offered: Sequence[Band]) -> dict[Band, Band]:
    """Empty unless each band has exactly one counterpart. Only unnamed bands go by position."""
    by_position = all(map(is_unnamed, [*used, *offered]))
    if by_position and len(used) != len(offered):
        return {}

    def keys(band: Band) -> list[object]:
        if by_position:
            return [(band.number, band.imaginary)]
        return [
            (name_key(band.name), band.imaginary),
            (band_code(band.name) or band, band.imaginary),
        ]

    pairs = {}
    for old in used:
        tiers = (
            [new for new in offered if keys(new)[tier] == key] for tier, key in enumerate(keys(old))
        )
        found = next(filter(None, tiers), [])
        if len(found) != 1:
            return {}
        pairs[old] = found[0]
    return pairs


def _image_bands(image: Source, inputs: Inputs, waiting: list[_Used]) -> dict[Band, Band]:
    pairs = _take_match(image, waiting, first=True)
    optical = [old for old in pairs if isinstance(old, ReflectanceBand)]
    if optical:
        stored = [pairs[old] for old in optical]
        scaled = calibrated(stored, image.name, inputs.optics.scale, inputs.optics.offset)
        require(
            isinstance(scaled[0], ReflectanceBand),
            f"LIKE works on reflectance, and the scale of '{image.name}' is unknown. Give its "
            f"SCALE and OFFSET. {USUAL_SCALES}",
        )
        return pairs | dict(zip(optical, scaled, strict=True))
    require(
        not open_image(image, inputs.optics).is_reflectance,
        f"'{image.name}' gives reflectance, but LIKE was fitted to stored values of unknown scale. "
        "Give both scenes in the same units: define the first set again with SCALE and OFFSET.",
    )
    return pairs


def _radar_powers(
    nodes: Sequence[Node], swaps: Mapping[Node, Node], units: str
) -> dict[Node, Node]:
    """The new radar bands as power, each raster in its own units."""
    olds = [node for node in nodes if isinstance(node, Power) and node.source in swaps]
    powers: dict[Node, Node] = {}
    for old in olds:
        band = cast(Band, swaps[old.source])
        others = (cast(Band, swaps[other.source]) for other in olds)
        channels = Channels({other.name: other for other in others if other.source == band.source})
        new = settle_units(channels, describe(band.source).grid, units, old.calibration)[band.name]
        if new != old.units:
            change = f"LIKE reads radar as {old.units}, but '{band.source.name}' is taken as {new}"
            require(
                not old.calibration,
                f"{change}, which its CALIBRATION does not fit. Convert it first.",
            )
            require(
                units != "auto" or "amplitude" not in (old.units, new),
                f"{change}. Amplitude may be uncalibrated, so check that and set RADAR_UNITS.",
            )
        powers[old] = replace(old, source=band, units=new)
    return powers


def _grid(like: PredictorSet, inputs: Inputs, substitutes: Mapping[Band, Band]) -> Grid:
    """The grid follows the raster that set it, at the cell size that was fitted to."""
    leading = _by_raster([like.predictors[0].node])[0][0]
    grid = describe(substitutes[leading].source).grid if leading in substitutes else like.grid
    wanted = inputs.cell_size or like.grid.cell_size
    is_spatial = any(node.halo for node in lineage([p.node for p in like.predictors]))
    require(
        inputs.cell_size or not is_spatial or grid.cell_size < _TOO_COARSE * wanted,
        f"LIKE has cells of {wanted:.4g} m, and the new raster's {grid.cell_size:.4g} m are too "
        "coarse for its textures and filters. Define a new set, or state CELL_SIZE to go on.",
    )
    if inputs.cell_size or abs(wanted / grid.cell_size - 1) > _TOLERATED_CELL_RATIO:
        info(f"The cells are made {wanted:.4g} m wide.")
        return grid.with_cell_size(wanted)
    return grid
