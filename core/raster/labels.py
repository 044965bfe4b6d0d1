"""What a raster says of a band besides its name: tags, units, and the names in a mosaic's parts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from html import unescape
from pathlib import Path

from osgeo import gdal

from ..records import Location
from .source import Source, open_dataset

_NAME_TAGS = ("common_name", "bandname", "long_name", "description", "name")
_DEEPEST_MOSAIC = 4


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...] = ()  # the nearest first
    files: tuple[str, ...] = ()  # the raster's own name, then those of the parts that hold the band
    wavelength: float | None = None  # nanometres
    unit: str = ""


def band_labels(source: Source, number: int, depth: int = 0) -> Labels:
    """Everything that may tell what band `number` measures. A lone band has its file's name too."""
    dataset = open_dataset(source)
    band = dataset.GetRasterBand(number)
    alone = dataset.RasterCount == 1
    tags = {**(dataset.GetMetadata() if alone else {}), **band.GetMetadata()}
    tags = {key.lower(): value for key, value in tags.items()}
    part = _first_part(source, band) if depth < _DEEPEST_MOSAIC else None
    inner = band_labels(*part, depth + 1) if part else Labels()
    names = (
        band.GetDescription(),
        *map(tags.get, _NAME_TAGS),
        dataset.GetMetadataItem(f"Band_{number}"),  # what is left of an ENVI header in a copy
        *inner.names,
        Path(source.name).stem if alone else "",
    )
    return Labels(
        tuple(name.strip() for name in names if name),
        (source.name, *inner.files),
        _nanometres(tags.get("wavelength", "")) or inner.wavelength,
        band.GetUnitType() or tags.get("units") or tags.get("unit") or inner.unit,
    )


def _first_part(source: Source, band: gdal.Band) -> tuple[Source, int] | None:
    element = (band.GetMetadata("vrt_sources") or {}).get("source_0", "")
    file = re.search(r"<SourceFilename([^>]*)>([^<]*)<", element)
    number = re.search(r"<SourceBand>(\d+)<", element)
    if not file or not number:
        return None
    folder = source.location.removesuffix(source.name) if '"1"' in file[1] else ""
    return Source(Location(folder + unescape(file[2]))), int(number[1])


def _nanometres(text: str) -> float | None:
    """Light is measured in hundreds of nanometres, so a small number is in micrometres."""
    number = re.search(r"\d+\.?\d*", text)
    return float(number[0]) * (1000 if float(number[0]) < 100 else 1) if number else None
