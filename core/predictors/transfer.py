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
from .predictor_set import PredictorSet, require_modest
from .radar.channels import Channels
from .radar.nodes import Power
from .radar.units import settle_units
from .terrain.variables import Terrain

# Where the rasters of a model's recipe are said to be. Nothing is there.
ABSENT = "/vsimem/standwise-absent/"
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
    nodes = lineage([predictor.node for predictor in like.predictors])
    elevations, canopies = _heights(nodes)
    if not inputs.given:
        _require_present(nodes, {})
        raise InputError("Give the new rasters: IMAGE, DEM, CANOPY, RASTERS or CLASSES.")
    masked = [node for node in nodes if isinstance(node, CloudMasked)]
    prefix = name_prefix(prefix)
    chosen = [p.node for p in like.predictors if name_key(p.name).startswith(name_key(prefix))]
    require(chosen, f"No predictor of the recipe begins with '{prefix}': {listing(like.names)}.")
    waiting = [used for used in bands_by_raster(chosen) if used not in elevations + canopies]

    substitutes: dict[Band, Band] = {}
    with stage("Matching the rasters", 0.0, 0.0):
        if inputs.dem:
            require(len(elevations) == 1, "Clear DEM: the recipe has none, or several.")
            substitutes[elevations[0][0]] = height_band(inputs.dem, inputs.height_unit)[1]
        if inputs.canopy:
            require(len(canopies) == 1, "Clear CANOPY: the recipe has none, or several.")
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
    _require_present(nodes, substitutes)
    grid = _grid(like, inputs, substitutes)
    moved = PredictorSet(
        grid, tuple(Predictor(p.name, p.node.substituted(swaps)) for p in like.predictors)
    )
    for source in moved.sources:
        require_overlap(source, grid)
    require_modest(moved)
    changes = {f"'{old.source.name}' by '{new.source.name}'" for old, new in substitutes.items()}
    info(f"Replaced {listing(sorted(changes))}. All other settings are those of the recipe.")
    if kept := {
        band.source.name
        for used in bands_by_raster(nodes)
        for band in used
        if band not in substitutes
    }:
        warn(f"Still read as before: {listing(sorted(kept))}.")
    return moved


def fitted_to(like: PredictorSet, inputs: Inputs) -> tuple[PredictorSet, Inputs]:
    """`like` without the spare bands that `inputs` lacks, and `inputs` without spare rasters."""
    bands = {r: [cast(Band, band.node) for band in read_bands(r)[1]] for r in inputs.given}
    needed = lineage([p.node for p in like.predictors if not p.name.startswith("#")])

    def is_kept(node: Node) -> bool:
        if node in needed or not isinstance(node, Band) or is_unnamed(node):
            return True
        return any(_paired([node], offered) for offered in bands.values())

    kept = (p for p in like.predictors if not p.name.startswith("#") or is_kept(p.node))
    like = replace(like, predictors=tuple(kept))
    elevations, canopies = _heights(needed)
    heights = {used[0].source for used in elevations + canopies}
    every = bands_by_raster([p.node for p in like.predictors])
    others = [used for used in every if used[0].source not in heights]
    images = [used for used in others if isinstance(used[0], ReflectanceBand)]
    require(
        len(images) < 2 or not inputs.image,
        "The model reads several images. Take its predictor set to each new one in 'Define "
        "predictors', with 'Copy the recipe of' and a prefix, and give only that set here.",
    )

    def fits(raster: Raster, rasters: Sequence[_Used] = others) -> bool:
        return any(_paired(used, bands[raster]) for used in rasters)

    rasters, classes = (list(filter(fits, given)) for given in (inputs.rasters, inputs.classes))
    unmet = [used for used in others if not any(fits(r, [used]) for r in rasters + classes)]
    return like, replace(
        inputs,
        image=inputs.image if images or unmet else None,
        dem=inputs.dem if elevations else None,
        canopy=inputs.canopy if canopies else None,
        rasters=rasters,
        classes=classes,
    )


def _heights(nodes: Sequence[Node]) -> tuple[list[_Used], list[_Used]]:
    """The elevation models and the canopy rasters."""
    terrain = [node for node in nodes if isinstance(node, Terrain)]
    return bands_by_raster(terrain), bands_by_raster(
        [n for n in nodes if isinstance(n, CanopyMetric)]
    )


def _require_present(nodes: Sequence[Node], substitutes: Mapping[Band, Band]) -> None:
    elevations, canopies = ([used[0].source for used in kind] for kind in _heights(nodes))
    for used in bands_by_raster(nodes):
        source = used[0].source
        if source.location.startswith(ABSENT) and not substitutes.keys() >= set(used):
            wanted = f"a raster with the bands {listing((band.name for band in used), 13)}"
            wanted = "a canopy height raster" if source in canopies else wanted
            wanted = "an elevation model" if source in elevations else wanted
            place = "DEM" if source in elevations else "CANOPY" if source in canopies else ""
            raise InputError(f"The model needs {wanted}. Give it as {place or 'IMAGE or RASTERS'}.")


def bands_by_raster(nodes: Sequence[Node]) -> list[_Used]:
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
            f"'{name}' has the bands {listing((band.name for band in offered), 13)}, but the "
            f"recipe reads {wanted or 'no other raster'}. Give a raster with those band names."
        )
    if len(matches) > 1 and not first:
        raise InputError(
            f"'{name}' could stand for {listing(used[0].source.name for used, _ in matches)}. "
            "Name the bands of each, or choose one by its prefix in 'Define predictors'."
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
            f"The recipe works on reflectance, and the scale of '{image.name}' is unknown. Give "
            f"its SCALE and OFFSET. {USUAL_SCALES}",
        )
        return pairs | dict(zip(optical, scaled, strict=True))
    require(
        not open_image(image, inputs.optics).is_reflectance,
        f"'{image.name}' gives reflectance, but the recipe was fitted to stored values of unknown "
        "scale. Define the first scene's predictors again, with its SCALE and OFFSET.",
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
            change = f"The recipe reads radar as {old.units}, but '{band.source.name}' is {new}"
            require(
                not old.calibration,
                f"{change}, which its calibration does not fit. Convert it first.",
            )
            require(
                units != "auto" or "amplitude" not in (old.units, new),
                f"{change}. Amplitude may be uncalibrated, so check that and set RADAR_UNITS.",
            )
        powers[old] = replace(old, source=band, units=new)
    return powers


def _grid(like: PredictorSet, inputs: Inputs, substitutes: Mapping[Band, Band]) -> Grid:
    """The grid follows the raster that set it, at the cell size that was fitted to."""
    leading = bands_by_raster([like.predictors[0].node])[0][0]
    grid = describe(substitutes[leading].source).grid if leading in substitutes else like.grid
    wanted = inputs.cell_size or like.grid.cell_size
    is_spatial = any(node.halo for node in lineage([p.node for p in like.predictors]))
    require(
        inputs.cell_size or not is_spatial or grid.cell_size < _TOO_COARSE * wanted,
        f"The recipe has cells of {wanted:.4g} m, and the new raster's {grid.cell_size:.4g} m are "
        "too coarse for its textures and filters. Define a new set, or give a cell size in "
        "'Define predictors' to go on.",
    )
    if inputs.cell_size or abs(wanted / grid.cell_size - 1) > _TOLERATED_CELL_RATIO:
        info(f"The cells are made {wanted:.4g} m wide.")
        return grid.with_cell_size(wanted)
    return grid
