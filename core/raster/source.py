"""A raster file, and what it says about itself."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import InputError
from ..files import PathLike
from ..records import Location, require
from .band_names import AMOUNT, ELEVATION, SIGNAL
from .crs import is_geographic
from .grid import Grid

# The rows that tell a border of zeros from real zeros, as shares of the height.
_PROBED_ROWS = (0.1, 0.3, 0.5, 0.7, 0.9)
# Which undeclared fill is looked for: none; codes such as -9999; those and any negative code; codes
# and zeros far from an image's values; codes and zeros far below the terrain.
_FILLS = ("", "codes", "amounts", "zeros", "elevations")
# A cell smaller than this, in a raster without a coordinate system, is surely in degrees.
_SMALLEST_CELL = 0.01
_HIGHEST_LATITUDE = 101  # a global grid overshoots the pole, which in grads is at 100
_ALPHA_NAMES = ("", "alpha", "mask")


@dataclass(frozen=True)
class Source:
    location: Location
    # Nodata beyond what the file declares, as (band, lowest, highest). Band 0 is every band.
    nodata: tuple[tuple[int, float, float], ...] = ()
    # If not 0, the band whose zeros mark a border that the file does not declare as nodata.
    # Only stored predictor sets have one.
    fill_band: int = 0
    # WKT of a coordinate system that the user assigned in place of the file's own.
    crs: str = ""
    # One of `_FILLS`. A raster is the same raster whatever it is used as.
    fill: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        require(self.fill in _FILLS, f"{self.fill!r:.40} is no kind of fill")

    @property
    def name(self) -> str:
        return Path(self.location).name


@dataclass(frozen=True)
class BandInfo:
    number: int
    name: str  # its description, else <file>_<number>
    dtype: np.dtype[Any]
    scale: float
    offset: float
    metadata: dict[str, str]
    is_alpha: bool
    description: str = ""
    unit: str = ""
    has_legend: bool = False  # colours or names for its values


@dataclass(frozen=True)
class RasterInfo:
    grid: Grid
    bands: tuple[BandInfo, ...]
    metadata: dict[str, str]
    files: tuple[str, ...]


def open_raster(path: PathLike, nodata: Sequence[float] = (), *, find_fill: bool = True) -> Source:
    """A raster with the nodata that you state. Use it wherever the path of a raster is taken.

    Parameters
    ----------
    path : str or path
        Anything that GDAL opens as a raster.
    nodata : float or sequence of float
        Stored values that mean no data in every band, besides any that the file declares.
    find_fill : bool
        Whether to look also for fill that nobody declares, such as -9999 or 65535.

    Returns
    -------
    Source
        The raster, of which no pixels are held.
    """
    location = os.fspath(path)
    if Path(location).exists():
        location = str(Path(location).absolute())
    source = Source(Location(location))
    try:
        fill = _likely_fill(open_dataset(source), source)
    except RuntimeError as error:
        raise read_failure(source, error) from error
    return with_nodata(replace(source, fill=fill), nodata, find_fill)


def with_nodata(source: Source, nodata: Sequence[float], find_fill: bool) -> Source:
    stated = [(0, value, value) for value in np.ravel(nodata).astype(float).tolist()]
    spans = (*source.nodata, *(span for span in stated if np.isfinite(span[1])))
    return replace(source, nodata=spans, fill=source.fill if find_fill else "")


def open_source(raster: Source | PathLike, zeros_are_data: bool = False) -> Source:
    """Check that a raster can be read. In a canopy, a map or a mask, `zeros_are_data`."""
    source = raster if isinstance(raster, Source) else open_raster(raster)
    return replace(source, fill="amounts") if zeros_are_data and source.fill else source


def open_dataset(source: Source) -> gdal.Dataset:
    try:
        dataset = gdal.OpenEx(source.location, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
    except RuntimeError as error:
        raise read_failure(source, error) from error
    if not dataset.RasterCount:
        raise InputError(f"'{source.name}' is a container. Choose one of the rasters inside it.")
    return dataset


def read_failure(source: Source, cause: object) -> InputError:
    first = str(cause).partition("\n")[0].rstrip(".")
    return InputError(
        f"Cannot read the raster '{source.location}': {first}. Check that the file is there and "
        "complete."
    )


def describe(source: Source) -> RasterInfo:
    dataset = open_dataset(source)
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    alpha = alpha_band(dataset)
    names = band_names(dataset, source)
    return RasterInfo(
        grid_of(dataset, source),
        tuple(
            BandInfo(
                number,
                names[number - 1],
                _dtype(band),
                band.GetScale() or 1.0,
                band.GetOffset() or 0.0,
                band.GetMetadata(),
                number == alpha,
                band.GetDescription().strip(),
                band.GetUnitType(),
                bool(band.GetColorTable() or band.GetCategoryNames()),
            )
            for number, band in enumerate(bands, start=1)
        ),
        dataset.GetMetadata(),
        tuple(dataset.GetFileList() or ()),
    )


def band_names(dataset: gdal.Dataset, source: Source) -> list[str]:
    # A raster inside a container, as in NETCDF:"all.nc":height, goes by its own name.
    stem = Path(source.name.rpartition(":")[2]).stem
    return [
        dataset.GetRasterBand(number).GetDescription().strip() or f"{stem}_{number}"
        for number in range(1, dataset.RasterCount + 1)
    ]


def require_overlap(raster: Source | PathLike, grid: Grid) -> None:
    source = open_source(raster)
    own = describe(source).grid
    # Either may be too large to carry into the other's coordinate system.
    if not any(a.window_around(b.outline(), b.crs).size for a, b in ((own, grid), (grid, own))):
        raise InputError(
            f"'{source.name}' lies outside the area of the other rasters. Check that it is the "
            "right file, and its coordinate system."
        )


def files_of(source: Source) -> list[Path]:
    """Every file that the raster is read from: sidecars, and a mosaic's parts at any depth."""
    files = list(describe(source).files)
    for file in files:
        if file.lower().endswith(".vrt") and Path(file).exists():
            parts = (os.path.normpath(part) for part in describe(Source(Location(file))).files)
            files += [part for part in parts if part not in files]
    return list(map(Path, files))


def alpha_band(dataset: gdal.Dataset) -> int:
    """The band that says where the others have data, or 0.

    A fourth band of bytes is marked as alpha by default, so a name such as nir overrules the mark.
    """
    last = dataset.GetRasterBand(dataset.RasterCount)
    is_marked = dataset.RasterCount > 1 and last.GetColorInterpretation() == gdal.GCI_AlphaBand
    return dataset.RasterCount if is_marked and last.GetDescription().lower() in _ALPHA_NAMES else 0


def grid_of(dataset: gdal.Dataset, source: Source) -> Grid:
    if dataset.GetGCPCount() and not dataset.GetGeoTransform(can_return_null=True):
        raise InputError(
            f"'{source.name}' is placed by control points, not on a map grid. Terrain-correct or "
            "warp it first."
        )
    crs = source.crs or dataset.GetProjection()
    grid = Grid(crs, dataset.GetGeoTransform(), dataset.RasterYSize, dataset.RasterXSize)
    if is_geographic(crs) and abs(grid.transform[3]) > _HIGHEST_LATITUDE:
        raise InputError(
            f"'{source.name}' is said to be in degrees, but its coordinates cannot be. Assign its "
            "true coordinate system."
        )
    if not crs and np.abs(grid.steps).max() < _SMALLEST_CELL:
        raise InputError(
            f"'{source.name}' has no coordinate system, and its cells seem to be in degrees. "
            "Assign its coordinate system."
        )
    return grid


def _dtype(band: gdal.Band) -> np.dtype[Any]:
    return np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType) or np.float32)


def _likely_fill(dataset: gdal.Dataset, source: Source) -> str:
    """Zeros can be fill in an image or an elevation model, and elsewhere only as a border."""
    names = band_names(dataset, source)
    if (
        len(names) == 1
        and ELEVATION.search(f"{names[0]} {source.name}")
        and not AMOUNT.search(names[0])
    ):
        return "zeros" if _has_border_of_zeros(dataset) else "elevations"
    is_image = any(SIGNAL.search(name) and not AMOUNT.search(name) for name in names) or (
        len(names) > 1 and not any(map(AMOUNT.search, names))
    )
    return "zeros" if is_image or _has_border_of_zeros(dataset) else "codes"


def _has_border_of_zeros(dataset: gdal.Dataset) -> bool:
    """Whether a raster that declares no nodata has zeros at a corner, and only around its data."""
    band, width, height = dataset.GetRasterBand(1), dataset.RasterXSize, dataset.RasterYSize
    if band.GetMaskFlags() != gdal.GMF_ALL_VALID or alpha_band(dataset):
        return False
    corners = (band.ReadAsArray(x, y, 1, 1) for x in (0, width - 1) for y in (0, height - 1))
    rows = (band.ReadAsArray(0, int(share * height), width, 1)[0] for share in _PROBED_ROWS)
    return not all(corners) and all(np.trim_zeros(row).all() for row in rows)
