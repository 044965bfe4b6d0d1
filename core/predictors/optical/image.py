"""An optical image: its bands, the role of each, and whether they are reflectance."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...files import PathLike
from ...names import match_name
from ...raster.grid import Grid
from ...raster.source import Source, describe
from ...records import require
from ..bands import Band, read_bands
from ..node import Node, Predictor
from ..probing import probe
from .clouds import CloudMask
from .naming import Clues, Naming, clues_of, is_unnamed, settle_names
from .scaling import Radiometry, ReflectanceBand, Sample, Scaling, settle_radiometry
from .sensors import QUALITY_BANDS, Sensor, band_code, role_named


@dataclass(frozen=True)
class Optics:
    """What the user says about an image. Whatever is left out is read from the file."""

    sensor: str = "auto"
    roles: str = ""  # such as "red=3, nir=B8A"
    scale: float | None = None
    offset: float | None = None


@dataclass(frozen=True)
class Image:
    name: str
    grid: Grid
    bands: tuple[Predictor, ...]  # all but the quality band
    codes: Mapping[str, str] = field(default_factory=dict)  # the sensor's code, by band name
    roles: Mapping[str, str] = field(default_factory=dict)  # the band's name, by role
    sensor: Sensor | None = None
    optical: tuple[str, ...] = ()  # names of the bands that are known to measure reflected light
    is_reflectance: bool = False
    quality: Predictor | None = None
    doubt: str = ""  # why the zero of the optical bands cannot be trusted, and the way out

    def own_name(self, name: str) -> str:
        """The name of the band that has this role or code; any other name is returned as it is."""
        coded = (band for band, code in self.codes.items() if code and code == band_code(name))
        return self.roles.get(role_named(name)) or next(coded, name)

    def node(self, name: str) -> Node:
        return self.bands[match_name(name, [band.name for band in self.bands], "band")].node


def open_image(
    raster: Source | PathLike, optics: Optics | None = None, resampling: str = "auto"
) -> Image:
    """Any raster will do: one that is not optical has no roles, and keeps its values."""
    grid, bands = read_bands(raster, resampling=resampling)
    return image_of(cast(Band, bands[0].node).source.name, grid, bands, optics or Optics())


def image_of(
    file_name: str,
    grid: Grid,
    every: Sequence[Predictor],
    optics: Optics,
    *,
    is_optical: bool = False,
    declared: Callable[[str], Scaling | None] = lambda code: None,
    mask: CloudMask | None = None,
    trust_pixels: bool = False,
) -> Image:
    """An image from bands as they are stored: the one step that settles what they are.

    Parameters
    ----------
    is_optical
        Vouches for bands of unknown names.
    declared
        A product's scale and offset by band code, for bands that declare none themselves.
    mask
        Only its clear pixels are looked at. It is not applied to the bands.
    trust_pixels
        As in `settle_radiometry`.
    """
    clues = {band.name: clues_of(cast(Band, band.node)) for band in every}
    bands = {b.name: cast(Band, b.node) for b in every if clues[b.name].code not in QUALITY_BANDS}
    if not bands:
        # A file's name alone does not keep its band from a formula.
        require(
            not is_optical and all(is_unnamed(cast(Band, band.node)) for band in every),
            f"'{file_name}' holds only a quality band. Choose the image itself.",
        )
        return Image(file_name, grid, tuple(every))
    is_vouched = is_optical or optics.scale is not None or bool(optics.offset)
    has_clues = any(clues[name].code or clues[name].is_optical for name in bands)
    may_be_optical = is_vouched or has_clues or optics.roles or optics.sensor != "auto"
    stored = _stored(file_name, bands, grid, mask) if may_be_optical else {}
    naming = settle_names(file_name, bands, clues, stored, optics.sensor, optics.roles)
    sensor, codes, roles = naming.sensor, naming.codes, naming.roles

    reflective = [name for name, code in codes.items() if sensor and code in sensor.reflective]
    stated = [name for name in bands if clues[name].is_optical]
    optical = [name for name in bands if name in (*reflective, *stated, *roles.values())]
    if not reflective and (optics.scale is not None or (is_vouched and not stated)):
        optical = list(bands)
    radiometry = Radiometry(())
    if optical:
        scaled = [_scaled(bands[name], declared(codes[name])) for name in optical]
        sample = _sample(file_name, scaled, stored, naming)
        radiometry = settle_radiometry(sample, optics.scale, optics.offset, trust_pixels)
    nodes = bands | dict(zip(optical, radiometry.bands, strict=True))
    return Image(
        file_name,
        grid,
        tuple(Predictor(name, node) for name, node in nodes.items()),
        codes,
        roles,
        sensor,
        tuple(optical),
        any(isinstance(node, ReflectanceBand) for node in nodes.values()),
        best_quality(every, clues),
        radiometry.doubt,
    )


def calibrated(
    bands: Sequence[Band], name: str, scale: float | None = None, offset: float | None = None
) -> list[Band]:
    """Optical bands of one raster as `ReflectanceBand`, or unchanged if their scale is unknown."""
    grid = describe(bands[0].source).grid
    named = {band.name: band for band in bands}
    stored = _stored(name, named, grid, None)
    naming = settle_names(name, named, {band.name: clues_of(band) for band in bands}, stored)
    radiometry = settle_radiometry(_sample(name, bands, stored, naming), scale, offset)
    require(not radiometry.doubt, radiometry.doubt)
    return list(radiometry.bands)


def best_quality(
    bands: Sequence[Predictor], clues: Mapping[str, Clues] | None = None
) -> Predictor | None:
    """The most telling quality band among `bands`, if there is any."""
    clues = clues or {band.name: clues_of(cast(Band, band.node)) for band in bands}
    return next((b for code in QUALITY_BANDS for b in bands if clues[b.name].code == code), None)


def _stored(
    file_name: str, bands: Mapping[str, Band], grid: Grid, mask: CloudMask | None
) -> dict[str, Floats]:
    raw = [replace(band, scale=1.0, offset=0.0) for band in bands.values()]
    values = probe(list(map(mask.applied_to, raw)) if mask else raw, grid)
    if np.isnan(values).all():
        if mask and not np.isnan(probe(raw, grid)).all():
            raise mask.leaves_nothing(file_name)
        raise InputError(
            f"'{file_name}' is nodata everywhere. Check the file and its nodata value."
        )
    return dict(zip(bands, values, strict=True))


def _sample(
    file_name: str, bands: Sequence[Band], stored: Mapping[str, Floats], naming: Naming
) -> Sample:
    names = [band.name for band in bands]
    rows = {role: names.index(name) for role, name in naming.roles.items()}
    return Sample(file_name, bands, np.array([stored[name] for name in names]), naming.sensor, rows)


def _scaled(band: Band, scaling: Scaling | None) -> Band:
    if not scaling or (band.scale, band.offset) != (1, 0):
        return band
    return replace(band, scale=scaling[0], offset=scaling[1])
