"""An optical image: its bands, the role of each, and whether they are reflectance."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from ...catalog import find_key
from ...errors import InputError
from ...execution.runtime import info, warn
from ...files import PathLike
from ...names import listing, match_name, split_names
from ...raster.grid import Grid
from ...raster.source import Source
from ..bands import Band, read_bands
from ..node import Node, Predictor
from .scaling import ReflectanceBand, calibrated
from .sensors import QUALITY_BANDS, ROLES, SENSORS, Sensor, band_code, recognise_sensor, role_named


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
    file_name: str, grid: Grid, every: Sequence[Predictor], optics: Optics, is_optical: bool = False
) -> Image:
    """An image from bands as they are stored. `is_optical` vouches for bands of unknown names."""
    quality = [band for band in every if band_code(band.name) in QUALITY_BANDS]
    bands = [band for band in every if band not in quality]
    if not bands:
        raise InputError(f"'{file_name}' holds only a quality band. Choose the image itself.")
    key = find_key(["auto", *SENSORS], optics.sensor, "sensor")
    if key == "auto":
        key = recognise_sensor(file_name, [band.name for band in every])
    sensor = SENSORS.get(key)

    codes = {band.name: band_code(band.name) for band in bands}
    roles = {role: band.name for band in bands if (role := role_named(band.name))}
    by_hand = _roles_by_hand(optics.roles, bands)
    if sensor and not any(codes.values()) and not roles and not by_hand:
        codes = _usual_order(sensor, bands, file_name)
    roles = {**(_sensor_roles(sensor, codes) if sensor else {}), **roles, **by_hand}
    if roles:
        told = ", ".join(f"{role} = {roles[role]}" for role in ROLES if role in roles)
        info(f"Bands of '{file_name}'{f' ({sensor.title})' if sensor else ''}: {told}.")

    reflective = [name for name, code in codes.items() if sensor and code in sensor.reflective]
    optical = [name for name in codes if name in reflective or name in roles.values()]
    if not reflective and (is_optical or optics.scale is not None or optics.offset):
        optical = list(codes)
    if optical:
        stored = [cast(Band, band.node) for band in bands if band.name in optical]
        scaled = calibrated(stored, file_name, optics.scale, optics.offset)
        nodes = dict(zip(optical, scaled, strict=True))
        bands = [replace(band, node=nodes.get(band.name, band.node)) for band in bands]
    is_reflectance = any(isinstance(band.node, ReflectanceBand) for band in bands)
    return Image(
        file_name,
        grid,
        tuple(bands),
        codes,
        roles,
        sensor,
        tuple(optical),
        is_reflectance,
        quality[0] if quality else None,
    )


def is_unnamed(band: Band) -> bool:
    """Whether the band's name says no more than its place in the file."""
    stem = re.escape(Path(band.source.name).stem)
    return bool(re.fullmatch(rf"({stem}_|(band|layer)[ _]?0*){band.number}", band.name, re.I))


def _sensor_roles(sensor: Sensor, codes: Mapping[str, str]) -> dict[str, str]:
    roles = {}
    for role, code in sensor.roles.items():
        # Sentinel-2's 20 m products have only the narrow near-infrared band.
        wanted = "B8A" if code == "B8" and code not in codes.values() else code
        matches = [name for name in codes if codes[name] == wanted]
        if len(matches) == 1:
            roles[role] = matches[0]
        elif matches:
            warn(f"{listing(matches, 4)} could each be the {role} band. Choose with ROLES.")
    return roles


def _usual_order(sensor: Sensor, bands: Sequence[Predictor], file_name: str) -> dict[str, str]:
    orders = [stack.split() for stack in sensor.stacks]
    order = next((order for order in orders if len(order) == len(bands)), None)
    if not order or not all(is_unnamed(cast(Band, band.node)) for band in bands):
        raise InputError(
            f"The bands of '{file_name}' ({listing((b.name for b in bands), 6)}) are not named as "
            f"{sensor.title}'s, nor are they an unnamed stack of "
            f"{' or '.join(str(len(order)) for order in orders)}. Say which is which with ROLES, "
            "such as red=3,nir=4, or leave SENSOR on auto."
        )
    warn(
        f"The bands of '{file_name}' have no names, so they are taken as {', '.join(order)} of "
        f"{sensor.title}. If the order is another, give ROLES."
    )
    return {band.name: code for band, code in zip(bands, order, strict=True)}


def _roles_by_hand(text: str, bands: Sequence[Predictor]) -> dict[str, str]:
    names = [band.name for band in bands]
    by_number = {str(cast(Band, band.node).number): band.name for band in bands}
    roles = {}
    for entry in split_names(text):
        role, _, band = (part.strip() for part in entry.partition("="))
        if not band or not role_named(role):
            raise InputError(
                f"Cannot read '{entry}' in ROLES. Write a role and a band's number or name, such "
                f"as red=3,nir=B8. The roles are {listing(ROLES)}."
            )
        roles[role_named(role)] = by_number.get(band) or names[match_name(band, names, "band")]
    return roles
