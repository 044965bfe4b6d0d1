"""From stored values to reflectance: value × scale + offset, applied once and never by date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...execution.runtime import info, warn
from ...raster.grid import Grid, Window
from ...raster.source import RasterInfo, describe
from ..bands import Band
from ..graph import Graph

USUAL_SCALES = (
    "Sentinel-2 L2A has SCALE 0.0001 and OFFSET -0.1 (0 before processing baseline 04.00, or if "
    "the provider has removed it); Landsat Collection 2 Level-2 has 0.0000275 and -0.2."
)
# What the bright end of a scene's reflectance can be, from dark water to sunlit snow.
_BRIGHT_END = (0.005, 1.7)
_TOLERATED_NEGATIVE_SHARE = 0.1
# With Sentinel-2's offset left in, nothing is darker than this.
_OFFSET_FLOOR = 0.095
_PROBE_SIDE = 64
_ENOUGH_PROBED = 1_000


@dataclass(frozen=True)
class ReflectanceBand(Band):
    """A band whose scale and offset are known to give reflectance, from 0 to 1."""


def calibrated(
    bands: Sequence[Band], name: str, scale: float | None = None, offset: float | None = None
) -> list[Band]:
    """An image's optical bands as `ReflectanceBand`, or unchanged if their scale is unknown.

    `scale` and `offset` replace what the file declares; they are not applied on top of it.
    """
    rasters = {source: describe(source) for source in dict.fromkeys(b.source for b in bands)}
    first = rasters[bands[0].source]
    stored = _probe([replace(band, scale=1.0, offset=0.0) for band in bands], first.grid)
    # Metadata survives many conversions, so values that are reflectance already outrank it.
    is_converted = _is_reflectance(stored) and first.bands[0].dtype.kind == "f"
    scaled = []
    for band in bands:
        own = (1.0, 0.0) if is_converted else _declared(band, rasters[band.source])
        scaled.append(
            replace(
                band,
                scale=own[0] if scale is None else scale,
                offset=own[1] if offset is None else offset,
            )
        )
    # Products that shift their values do so to keep 0 for nodata.
    shifted = np.array([band.offset < 0 for band in scaled])
    values = stored * [[band.scale] for band in scaled] + [[band.offset] for band in scaled]
    values[shifted[:, None] & (stored == 0)] = np.nan
    if not _is_reflectance(values):
        if scale is None and not offset:
            return list(bands)
        raise _implausible(name, stored, values, scaled[0])
    _check_offset(name, values)
    if changes := {(band.scale, band.offset) for band in scaled} - {(1, 0)}:
        formulas = ", ".join(f"value × {a:g} {b:+g}" for a, b in sorted(changes))
        info(f"Reflectance of '{name}' = {formulas}.")
    return [_as_reflectance(band, scaled) for band in scaled]


def _as_reflectance(band: Band, bands: Sequence[Band]) -> ReflectanceBand:
    """Bands of one file get equal sources, so that they are still read together."""
    zeros = tuple((b.number, 0.0, 0.0) for b in bands if b.source == band.source and b.offset < 0)
    band = replace(band, source=replace(band.source, nodata=band.source.nodata + zeros))
    return ReflectanceBand(*(getattr(band, field.name) for field in fields(band)))


def _check_offset(name: str, values: Floats) -> None:
    """Warn if (bands, pixels) of reflectance look as if an offset were missed or applied twice."""
    bands = [valid for band in values if len(valid := band[~np.isnan(band)])]
    negative = max(((band < 0).mean() for band in bands), default=0)
    if negative > _TOLERATED_NEGATIVE_SHARE:
        warn(
            f"{negative:.0%} of a band of '{name}' has negative reflectance. Unless that is water "
            "or shadow, the offset was already removed: set OFFSET to 0."
        )
    elif bands and min(band.min() for band in bands) > _OFFSET_FLOOR:
        warn(
            f"Nothing sampled in '{name}' is darker than 0.1, which is unlike forest. If these "
            f"values still hold an offset, every index is biased. {USUAL_SCALES}"
        )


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


def _probe(bands: Sequence[Band], grid: Grid) -> Floats:
    """(bands, pixels) from nine small patches, which costs next to nothing in a large file."""
    graph = Graph(bands, grid)
    rows, columns = (
        sorted({int(share * max(side - _PROBE_SIDE, 0)) for share in (0.1, 0.5, 0.9)})
        for side in (grid.height, grid.width)
    )
    patches = [Window(r, c, _PROBE_SIDE, _PROBE_SIDE) & grid.window for r in rows for c in columns]
    values = np.hstack([graph.stack(patch).reshape(len(bands), -1) for patch in patches])
    if (values > 0).any(axis=0).sum() < _ENOUGH_PROBED:
        values = graph.sample()
    if np.isnan(values).all():
        raise InputError(
            f"'{bands[0].source.name}' is nodata everywhere. Check the file and its nodata value."
        )
    return values.astype(float)


def _bright_end(values: Floats) -> float:
    measured = values[~np.isnan(values) & (values != 0)]
    return float(np.percentile(measured, 98)) if len(measured) else 0.0


def _is_reflectance(values: Floats) -> bool:
    return _BRIGHT_END[0] < _bright_end(values) < _BRIGHT_END[1]


def _implausible(name: str, stored: Floats, values: Floats, band: Band) -> InputError:
    advice = f"The offset is added after scaling. {USUAL_SCALES}"
    if _is_reflectance(stored):
        advice = "The file holds reflectance already: leave SCALE and OFFSET empty."
    return InputError(
        f"Value × {band.scale:g} {band.offset:+g} puts the bright pixels of '{name}' at "
        f"{_bright_end(values):.3g}, but reflectance runs from 0 to 1. {advice}"
    )
