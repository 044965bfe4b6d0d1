"""Settles reflectance = value × scale + offset, from the metadata and the dark pixels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...execution.runtime import settled, warn
from ...raster.source import RasterInfo, describe
from ..bands import Band
from .sensors import SENSORS, Sensor
from .spectra import Spectra, bright_end, rough_scale, spectra_of

USUAL_SCALES = (
    "Sentinel-2 L2A has SCALE 0.0001 and OFFSET -0.1 (0 before processing baseline 04.00, or if "
    "the provider has removed it); Landsat Collection 2 Level-2 has 0.0000275 and -0.2."
)
# What the bright end of a scene's reflectance can be, from dark water to sunlit snow.
_BRIGHT_END = (0.005, 1.7)
# Leaves with snow between them, or cloud over them, have their dark end in this range.
_VEILED_LEAVES = (0.26, 0.6)
_TEN_THOUSANDTHS = 1e-4
_SENTINEL_2 = SENSORS["sentinel2"].shifted

Scaling = tuple[float, float]


@dataclass(frozen=True)
class ReflectanceBand(Band):
    """A band whose scale and offset are known to give reflectance, from 0 to 1."""


@dataclass(frozen=True)
class Sample:
    """An image's optical bands, and their stored values at some pixels."""

    name: str
    bands: Sequence[Band]
    stored: Floats  # (bands, pixels)
    sensor: Sensor | None = None
    rows: Mapping[str, int] = field(default_factory=dict)  # by role

    @property
    def shifted(self) -> Scaling:
        """The usual scale and offset of this sensor; else Sentinel-2's, the least offset."""
        return self.sensor.shifted if self.sensor else _SENTINEL_2

    def values(self, scalings: Sequence[Scaling]) -> Floats:
        scales, offsets = np.transpose(scalings)[..., None]
        return np.where(self.stored == 0, np.nan, self.stored * scales + offsets)

    def spectra(self, scalings: Sequence[Scaling]) -> Spectra | None:
        """Of the bands with a role, if any has one: the others may measure the air."""
        values = self.values(scalings)
        if not self.rows:
            return spectra_of(values, {})
        rows = {role: row for row, role in enumerate(self.rows)}
        return spectra_of(values[list(self.rows.values())], rows)


@dataclass(frozen=True)
class Radiometry:
    bands: Sequence[Band]  # each a `ReflectanceBand`, or all unchanged if the scale is unknown
    doubt: str = ""  # why the zero of the values cannot be trusted, and the way out


def settle_radiometry(
    sample: Sample,
    scale: float | None = None,
    offset: float | None = None,
    trust_pixels: bool = False,
) -> Radiometry:
    """Settle the scale and offset of an image.

    Parameters
    ----------
    sample
        Its bands carry the scale and offset that metadata declares.
    scale, offset
        The user's. They replace what is declared, and are refused only if impossible.
    trust_pixels
        Where the values show an undeclared offset, or the scale is unknown, take the sensor's
        usual ones if the values then agree. Otherwise that is left as a doubt.
    """
    declared = _declared_scalings(sample)
    scalings = [
        (own[0] if scale is None else scale, own[1] if offset is None else offset)
        for own in declared
    ]
    is_stated = offset is not None or any(own != (1, 0) for own in declared)
    is_given = scale is not None or bool(offset)
    others = _alternatives(sample, scalings, scale, trust_pixels) if offset is None else []
    if not _is_reflectance(sample.values(scalings)):
        if found := next((other for other in others if _agrees(sample, other)), None):
            return _settled(sample, found, "the dark pixels")
        if is_given:
            raise _implausible(sample, scalings)
        return _unscaled(sample, scalings, has_no_offset=offset == 0)
    fault = _fault(sample, scalings, is_stated or _is_reflectance(sample.stored))
    if fault and (found := next((other for other in others if _agrees(sample, other)), None)):
        return _settled(sample, found, "the dark pixels")
    if fault and offset is not None:
        if _is_sunk(sample, scalings):
            raise InputError(fault)
        warn(f"OFFSET is used as given, though nothing sampled in '{sample.name}' is dark with it.")
        fault = ""
    origin = "the parameters" if is_given else "the metadata" if is_stated else "the values"
    return replace(_settled(sample, scalings, origin), doubt=fault)


def _declared_scalings(sample: Sample) -> list[Scaling]:
    bands = sample.bands
    rasters = {source: describe(source) for source in dict.fromkeys(b.source for b in bands)}
    # Metadata survives many conversions, so values that are reflectance already outrank it.
    is_decimal = rasters[bands[0].source].bands[0].dtype.kind == "f"
    if is_decimal and _is_reflectance(sample.stored):
        return [(1.0, 0.0)] * len(bands)
    return [_declared(band, rasters[band.source]) for band in bands]


def _alternatives(
    sample: Sample, scalings: Sequence[Scaling], scale: float | None, trust_pixels: bool
) -> list[list[Scaling]]:
    """How else the image could be stored. Providers remove Sentinel-2's offset, not its tags."""
    others = [(_TEN_THOUSANDTHS, 0.0)] if np.allclose(scalings, _SENTINEL_2) else []
    if trust_pixels and _is_reflectance(sample.stored):
        others += [(1.0, sample.shifted[1])]
    elif trust_pixels and rough_scale(sample.stored) == _TEN_THOUSANDTHS:
        others += [(_TEN_THOUSANDTHS, 0.0), sample.shifted]
    return [[other] * len(scalings) for other in others if scale in (None, other[0])]


def _agrees(sample: Sample, scalings: Sequence[Scaling]) -> bool:
    """Whether the values speak for these scalings, which is more than not to speak against them."""
    spectra = sample.spectra(scalings)
    if not spectra or not _is_reflectance(sample.values(scalings)) or _is_sunk(sample, scalings):
        return False
    if not scalings[0][1]:
        return _has_dark(sample, spectra)
    # Any bright ground turns dark if enough is taken off, so only leaves and water show an offset.
    is_black = abs(spectra.dark_end) < -0.2 * sample.shifted[1]
    return _has_dark(sample, spectra) and (spectra.dark_end_of_leaves is not None or is_black)


def _has_dark(sample: Sample, spectra: Spectra) -> bool:
    """Whether something is darker than it could be with the sensor's offset left in."""
    shift, leaves = -sample.shifted[1], spectra.dark_end_of_leaves
    lowest = spectra.dark_end if leaves is None else leaves
    return spectra.dark_end < 0.6 * shift or lowest < 0.9 * shift


def _is_sunk(sample: Sample, scalings: Sequence[Scaling]) -> bool:
    spectra = sample.spectra(scalings)
    # Bands without a role may be anything, such as components, unless an offset is taken off.
    if not spectra or not (sample.rows or min(offset for _, offset in scalings) < 0):
        return False
    return spectra.sinks_below(0.2 * sample.shifted[1])


def _fault(sample: Sample, scalings: Sequence[Scaling], is_offset_known: bool) -> str:
    """What the dark pixels have against these scalings. Deserts and snow have none to speak."""
    is_taken = min(offset for _, offset in scalings) < 0
    if _is_sunk(sample, scalings):
        return f"Much of '{sample.name}' would have negative reflectance, " + (
            f"so the offset is too large or removed already. Set OFFSET to 0, or the true one. "
            f"{USUAL_SCALES}"
            if is_taken
            else "as if an offset were taken off twice. Give an OFFSET to undo it, such as 0.1."
        )
    spectra = sample.spectra(scalings)
    # Once an offset is taken off, what still raises the dark end is haze.
    if is_taken or not spectra or _has_dark(sample, spectra):
        return ""
    leaves = spectra.dark_end_of_leaves
    is_raised = leaves is not None and not _VEILED_LEAVES[0] < leaves < _VEILED_LEAVES[1]
    is_open = not is_offset_known and _has_room_for_offset(sample)
    return _may_hold_offset(sample) if is_raised or is_open else ""


def _has_room_for_offset(sample: Sample) -> bool:
    """Whether the stored numbers all lie above the least that a product of the sensor adds."""
    spectra = sample.spectra([(_TEN_THOUSANDTHS, 0.0)] * len(sample.bands))
    return bool(spectra and not _has_dark(sample, spectra))


def _may_hold_offset(sample: Sample) -> str:
    return (
        f"Nothing sampled in '{sample.name}' is dark, so its values may still hold an offset. Give "
        f"SCALE and OFFSET, which is 0 if they hold none. {USUAL_SCALES}"
    )


def _unscaled(sample: Sample, scalings: Sequence[Scaling], has_no_offset: bool) -> Radiometry:
    """Ratios need no scale, but they do need a true zero."""
    if any(offset for _, offset in scalings):
        # Either the metadata gives another quantity, such as radiance, or it is wrong.
        is_sunk = bright_end(sample.values(scalings)) <= _BRIGHT_END[0]
        return Radiometry(sample.bands, str(_implausible(sample, scalings)) if is_sunk else "")
    if not has_no_offset and _has_room_for_offset(sample):
        return Radiometry(sample.bands, _may_hold_offset(sample))
    if has_no_offset:
        sample = replace(sample, bands=[replace(band, offset=0.0) for band in sample.bands])
    settled(f"Reflectance of '{sample.name}'", "the stored values, of unknown scale and no offset")
    return Radiometry(sample.bands)


def _settled(sample: Sample, scalings: Sequence[Scaling], origin: str) -> Radiometry:
    formulas = ", ".join(f"value × {a:g} {b:+g}" for a, b in dict.fromkeys(scalings))
    settled(f"Reflectance of '{sample.name}'", f"{formulas}, from {origin}")
    pairs = zip(sample.bands, scalings, strict=True)
    scaled = [replace(band, scale=scale, offset=offset) for band, (scale, offset) in pairs]
    return Radiometry([_as_reflectance(band, scaled) for band in scaled])


def _as_reflectance(band: Band, bands: Sequence[Band]) -> ReflectanceBand:
    """Products that shift their values do so to keep 0 for nodata.

    Bands of one file get equal sources, so that they are still read together.
    """
    zeros = tuple((b.number, 0.0, 0.0) for b in bands if b.source == band.source and b.offset < 0)
    band = replace(band, source=replace(band.source, nodata=band.source.nodata + zeros))
    return ReflectanceBand(*(getattr(band, each.name) for each in fields(band)))


def _declared(band: Band, raster: RasterInfo) -> tuple[float, float]:
    """GDAL's own scale and offset, else the tags that it copies from a Sentinel-2 product."""
    tags = {**raster.metadata, **raster.bands[band.number - 1].metadata}
    divisor = tags.get("BOA_QUANTIFICATION_VALUE") or tags.get("QUANTIFICATION_VALUE")
    if (band.scale, band.offset) != (1, 0) or not divisor:
        return band.scale, band.offset
    try:
        usual = -1000 if float(tags.get("PROCESSING_BASELINE", 0)) >= 4 else 0
        shift = float(tags.get("BOA_ADD_OFFSET") or tags.get("RADIO_ADD_OFFSET") or usual)
        return 1 / float(divisor), shift / float(divisor)
    except (ValueError, ZeroDivisionError):
        return band.scale, band.offset


def _is_reflectance(values: Floats) -> bool:
    return _BRIGHT_END[0] < bright_end(values) < _BRIGHT_END[1]


def _implausible(sample: Sample, scalings: Sequence[Scaling]) -> InputError:
    advice = f"Give the true SCALE and OFFSET, which is added after scaling. {USUAL_SCALES}"
    if _is_reflectance(sample.stored):
        advice = "The file holds reflectance already: leave SCALE and OFFSET empty."
    return InputError(
        "Value × {:g} {:+g} puts the bright pixels of ".format(*scalings[0])
        + f"'{sample.name}' at {bright_end(sample.values(scalings)):.3g}, but reflectance runs "
        f"from 0 to 1. {advice}"
    )
