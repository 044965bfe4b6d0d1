"""Settles an image's sensor and what each band is, from the names and checked by the values."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...arrays import Floats
from ...catalog import find_key
from ...errors import InputError
from ...execution.runtime import settled
from ...names import listing, match_name, split_names
from ...raster.labels import band_labels
from ...records import require
from ..bands import Band
from .sensors import (
    ROLES,
    SENSORS,
    Sensor,
    band_code,
    common_name,
    possible_sensors,
    recognise_sensor,
    role_named,
    sensor_named,
)
from .spectra import Spectra, rough_scale, spectra_of

_REFLECTED = (400, 2500)  # nanometres
_WAVELENGTH = re.compile(r"(\d+\.?\d*) ?(?:(nm|nanomet)|[uµμ]m|micromet)", re.IGNORECASE)
# Of several bands for one role, as in a composite of statistics, these are the band itself.
_PLAIN = re.compile(r"(SR_)?[^\W_]+|.*MEDIAN.*", re.IGNORECASE)


@dataclass(frozen=True)
class Clues:
    """What a band's names and tags say that it is."""

    label: str  # the name that holds its code
    common_name: str
    wavelength: float | None
    files: tuple[str, ...]

    @property
    def code(self) -> str:
        return band_code(self.label)

    @property
    def is_optical(self) -> bool:
        return bool(self.common_name) or _REFLECTED[0] <= (self.wavelength or 0) <= _REFLECTED[1]


@dataclass(frozen=True)
class Naming:
    sensor: Sensor | None
    codes: Mapping[str, str]  # the sensor's code, by band name
    roles: Mapping[str, str]  # the band's name, by role


def clues_of(band: Band) -> Clues:
    """From its own name, else its tags, else the parts of a mosaic, else a lone band's file."""
    labels = band_labels(band.source, band.number)
    names = [name for name in (band.name, *labels.names) if not _is_place(name, band)]
    stated = next(filter(None, map(_WAVELENGTH.search, names)), None)
    return Clues(
        next(filter(band_code, names), ""),
        next(filter(None, map(common_name, names)), ""),
        labels.wavelength or (float(stated[1]) * (1 if stated[2] else 1000) if stated else None),
        labels.files,
    )


def is_unnamed(band: Band) -> bool:
    """Whether the band's name says no more than its place in the file."""
    return _is_place(band.name, band)


def _is_place(name: str, band: Band) -> bool:
    stem = re.escape(Path(band.source.name).stem)
    return bool(re.fullmatch(rf"({stem}_|(band|layer)[ _]?0*){band.number}", name, re.I))


def settle_names(
    file_name: str,
    bands: Mapping[str, Band],
    clues: Mapping[str, Clues],
    stored: Mapping[str, Floats],
    chosen: str = "auto",
    typed_roles: str = "",
) -> Naming:
    """The sensor, codes and roles of `bands`, whose sampled values are `stored`.

    `typed_roles` outrank common names and wavelengths, which outrank the sensor's codes.
    """
    codes = {name: clues[name].code for name in bands}
    by_hand = _roles_by_hand(typed_roles, bands)
    stated = _stated_roles({name: clues[name] for name in bands})
    key = find_key(["auto", *SENSORS], chosen, "sensor")
    is_guess = key == "auto"
    key = _guessed_sensor(file_name, clues, codes, stored) if is_guess else key
    if key and (conflict := _conflict(SENSORS[key], clues, codes, stated)):
        require(
            is_guess,
            f"'{file_name}' is not of {SENSORS[key].title}: {conflict}. Set SENSOR to auto, or to "
            "the image's own.",
        )
        key = ""
    sensor = SENSORS.get(key)
    # Band 1 to Band 5 and then Band 7 are codes all, though the first five look like places.
    if any(codes.values()) and all(re.fullmatch(r"(?i)band.?\d+", n) for n in bands):
        codes = {name: codes[name] or band_code(name) for name in bands}
    if sensor and not any(codes.values()) and not stated and not by_hand:
        codes = _usual_order(sensor, bands, file_name)
    found = {**(_sensor_roles(sensor, codes) if sensor else {}), **stated}
    spectra = _spectra(stored, list(found.values()), found)
    if spectra and not {"red", "nir"} <= by_hand.keys() and spectra.is_misordered:
        raise InputError(
            f"The bands of '{file_name}' are not in the order of "
            f"{sensor.title if sensor else 'their names'}: {found['nir']} should be the near "
            "infrared, but the vegetation is bright in another band. Choose the right SENSOR, or "
            "give ROLES such as red=3,nir=4."
        )
    roles = {**found, **by_hand}
    if roles:
        told = ", ".join(f"{role} = {roles[role]}" for role in ROLES if role in roles)
        settled(f"Bands of '{file_name}'{f' ({sensor.title})' if sensor else ''}", told)
    return Naming(sensor, codes, roles)


def _guessed_sensor(
    file_name: str,
    clues: Mapping[str, Clues],
    codes: Mapping[str, str],
    stored: Mapping[str, Floats],
) -> str:
    """Where the names allow several, the one by which the image shows leaves."""
    labels = [clue.label for clue in clues.values()]
    files = dict.fromkeys([file_name, *(file for clue in clues.values() for file in clue.files)])
    shares = {}
    possible = possible_sensors(labels)
    for key in possible if len(possible) > 1 else ():
        reflective = [name for name, code in codes.items() if code in SENSORS[key].reflective]
        spectra = _spectra(stored, reflective, _sensor_roles(SENSORS[key], codes))
        if spectra and spectra.leaves.any():
            shares[key] = (
                spectra.leaves & (spectra.band("nir") > 1.6 * spectra.band("red"))
            ).mean()
    leafy = [key for key, share in shares.items() if share > max(0.05, 0.8 * sum(shares.values()))]
    if not any(codes.values()) and any(clue.common_name for clue in clues.values()):
        return sensor_named(files)
    named = recognise_sensor(" ".join(files), labels)
    return named if sensor_named(files) and named else next(iter(leafy), named)


def _conflict(
    sensor: Sensor, clues: Mapping[str, Clues], codes: Mapping[str, str], stated: Mapping[str, str]
) -> str:
    """Why the names cannot be this sensor's, if they cannot."""
    labels = [clue.label for clue in clues.values()]
    files = {file for clue in clues.values() for file in clue.files if band_code(Path(file).stem)}
    named = sensor_named(files)
    others = [SENSORS[key] for key in ([named] if named else possible_sensors(labels))]
    looks = f", and the names are those of {others[0].title}" if len(others) == 1 else ""
    if lacking := sorted(set(codes.values()) - sensor.codes):
        return f"that has no band {listing(lacking, 4)}{looks}"
    is_marked = named or any("SR_B" in label.upper() for label in labels)
    if is_marked and others and all(other.roles != sensor.roles for other in others):
        return f"its bands are named as those of {' or '.join(other.title for other in others)}"
    for role, name in _sensor_roles(sensor, codes).items():
        if other := next((r for r, band in stated.items() if band == name and r != role), ""):
            return f"{name} is marked as {other}, not {role}"
    return ""


def _spectra(
    stored: Mapping[str, Floats], names: Sequence[str], roles: Mapping[str, str]
) -> Spectra | None:
    if not {"red", "nir"} <= roles.keys():
        return None
    values = np.array([stored[name] for name in names])
    rows = {role: names.index(name) for role, name in roles.items()}
    return spectra_of(values * rough_scale(values), rows)


def _stated_roles(clues: Mapping[str, Clues]) -> dict[str, str]:
    """By common name, else by the nearest wavelength."""
    roles: dict[str, str] = {}
    for role, (least, best, most) in ROLES.items():
        spelled, narrow = (
            [name for name, clue in clues.items() if clue.common_name == wanted]
            for wanted in (role, f"{role}08")
        )
        gaps = {
            name: abs(clue.wavelength - best)
            for name, clue in clues.items()
            if clue.wavelength and least <= clue.wavelength <= most and not clue.common_name
        }
        nearest = [name for name, gap in gaps.items() if gap == min(gaps.values())]
        roles |= _single(role, spelled or nearest or narrow)
    return roles


def _sensor_roles(sensor: Sensor, codes: Mapping[str, str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, code in sensor.roles.items():
        # Sentinel-2's 20 m products have only the narrow near-infrared band.
        wanted = "B8A" if code == "B8" and code not in codes.values() else code
        roles |= _single(role, [name for name in codes if codes[name] == wanted])
    return roles


def _single(role: str, names: Sequence[str]) -> dict[str, str]:
    """A role that several bands could play goes to none, so no index is made of two dates."""
    names = list(filter(_PLAIN.fullmatch, names)) or names
    return {role: names[0]} if len(names) == 1 else {}


def _usual_order(sensor: Sensor, bands: Mapping[str, Band], file_name: str) -> dict[str, str]:
    orders = [stack.split() for stack in sensor.stacks]
    order = next((order for order in orders if len(order) == len(bands)), None)
    if not order or not all(map(is_unnamed, bands.values())):
        raise InputError(
            f"The bands of '{file_name}' ({listing(bands, 6)}) are not named as "
            f"{sensor.title}'s, nor are they an unnamed stack of "
            f"{' or '.join(str(len(order)) for order in orders)}. Say which is which with ROLES, "
            "such as red=3,nir=4, or leave SENSOR on auto."
        )
    settled(f"Order of the unnamed bands of '{file_name}'", ", ".join(order))
    return dict(zip(bands, order, strict=True))


def _roles_by_hand(text: str, bands: Mapping[str, Band]) -> dict[str, str]:
    names = list(bands)
    by_number = {str(band.number): name for name, band in bands.items()}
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
