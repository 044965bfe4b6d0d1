"""Settles whether radar bands hold decibels, power or amplitude, by their names and values."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import cast

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...execution.runtime import settled, stage
from ...raster.grid import Grid
from ...raster.labels import band_labels
from ...raster.source import describe
from ...records import require
from ..bands import Band
from ..probing import probe
from .channels import Channels

# The first that a name holds counts, as in Intensity_VV_db. ASF's products have a code: _gpuned_.
_NAMED = {
    "db": r"db|decibels?|[gs]d[uw][nf][ec][dm]",
    "amplitude": r"amp|amplitude|magnitude|[gs]a[uw][nf][ec][dm]",
    "power": r"power|pwr|intensity|[gs]p[uw][nf][ec][dm]",
}
# These are power by definition, but keep their names when they are converted.
_COEFFICIENTS = r"(sigma|gamma|beta)(0|nought|naught)?|m2"
_DECIBELS = (-100, 150)  # of any band, calibrated or not
_DECIBELS_OF_LAND = (-40, 10)
# As amplitude, a 90th percentile below these would be under -13 and -20 dB, which no forest is.
_FAINTEST_CO, _FAINTEST_CROSS = 0.22, 0.1


def settle_units(
    channels: Channels, grid: Grid, units: str = "auto", calibration: float = 0.0
) -> dict[str, str]:
    """The units of each channel: db, power or amplitude.

    Parameters
    ----------
    channels, grid
        The radar image.
    units
        The user's, which are refused only if the values cannot be in them.
    calibration
        The factor in decibels that the user adds, which digital numbers need.
    """
    if channels.is_complex or channels.couplings:
        require(
            channels.is_complex or units in ("auto", "power"),
            "A C2 matrix is in linear power. Set RADAR_UNITS to power or auto.",
        )
        return dict.fromkeys(channels.intensities, "power")
    bands = cast(dict[str, Band], channels.intensities)
    with stage("Finding the units", 0.0, 0.0):
        sampled = zip(bands, probe(list(bands.values()), grid), strict=True)
    values = {name: kept for name, row in sampled if len(kept := row[np.abs(row) > 0])}
    require(values, "The radar bands hold no data. Check the file and its nodata value.")
    found = dict.fromkeys(bands, "power" if units == "auto" else units)
    for name, row in values.items():
        band, typical = bands[name], float(np.median(row))
        require(
            typical >= _DECIBELS[0],
            f"The radar values are around {typical:.0f}, too low for decibels. Set the raster's "
            "scale or its nodata value.",
        )
        if units == "auto":
            # A name may outlive a conversion, and only decibels are negative.
            found[name] = "db" if typical < 0 else _stated(band, typical)
            found[name] = found[name] or _shown(band, row, values, calibration)
        is_possible = typical < _DECIBELS[1] if found[name] == "db" else typical > 0
        if not found[name] or not is_possible:
            doubt = f"cannot be {found[name]}" if found[name] else "could be power or amplitude"
            raise InputError(
                f"The values of {band.name}, around {typical:.3g}, {doubt}. Set RADAR_UNITS to "
                "db, power or amplitude, as the product's documentation says."
            )
        settled(f"Radar units of {band.name} in '{band.source.name}'", found[name])
    return found


def _stated(band: Band, typical: float) -> str:
    """What the band's unit, its names or its file's name say, if that suits positive values."""
    labels = band_labels(band.source, band.number)
    texts = [_words(text) for text in (labels.unit, band.name, *labels.names, *labels.files)]
    for words in texts:
        for units, pattern in _NAMED.items():
            if any(re.fullmatch(pattern, word) for word in words):
                # Decibels between 0 and 1 are linear values under an old name.
                return "" if units == "db" and typical < 1 else units
    is_coefficient = any(re.fullmatch(_COEFFICIENTS, word) for words in texts for word in words)
    return "power" if typical < 1 and (is_coefficient or band.name in ("C11", "C22")) else ""


def _shown(band: Band, row: Floats, every: Mapping[str, Floats], calibration: float) -> str:
    """What positive values can only be; empty if they could be either."""
    typical = float(np.median(row))
    if typical < 1:
        return "power" if any(_is_faint(*channel) for channel in every.items()) else ""
    if calibration:
        decibels = 10 * np.log10(typical)
        low, high = _DECIBELS_OF_LAND
        factors = {"amplitude": 2, "power": 1}
        fitting = [key for key, n in factors.items() if low < n * decibels + calibration < high]
        return fitting[0] if len(fitting) == 1 else ""
    # Products store amplitude as 16-bit numbers. Bytes are a stretched picture.
    is_wide = describe(band.source).bands[band.number - 1].dtype.itemsize > 1
    return "amplitude" if is_wide and not (row % 1).any() and typical < 2**16 else ""


def _is_faint(name: str, values: Floats) -> bool:
    is_co = bool({"hh", "vv", "c11"} & set(_words(name)))
    return bool(0 < np.percentile(values, 90) < (_FAINTEST_CO if is_co else _FAINTEST_CROSS))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
