"""A raster file, and what it says about itself."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import InputError
from ..execution.runtime import warn
from ..files import PathLike
from ..records import Location
from .crs import is_geographic
from .grid import Grid

# The rows that tell a border of zeros from real zeros, as shares of the height.
_PROBED_ROWS = (0.1, 0.3, 0.5, 0.7, 0.9)
_FEWEST_DISTINCT_VALUES = 20
# Zero stands apart from a band whose lowest percentile is above this share of its median.
_GAP_TO_ZERO = 0.1
_USUAL_NODATA = (-9999.0, -32768.0, -99999.0)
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
    fill_band: int = 0
    # WKT of a coordinate system that the user assigned in place of the file's own.
    crs: str = ""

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


@dataclass(frozen=True)
class RasterInfo:
    grid: Grid
    bands: tuple[BandInfo, ...]
    metadata: dict[str, str]
    files: tuple[str, ...]


def open_source(raster: Source | PathLike, zeros_are_data: bool = False) -> Source:
    """Check that a raster can be read, and look for a border that it does not declare as nodata.

    In a canopy, a map or a mask, `zeros_are_data` wherever they lie.
    """
    if isinstance(raster, Source):
        return raster
    location = os.fspath(raster)
    if Path(location).exists():
        location = str(Path(location).absolute())
    source = Source(Location(location))
    try:
        dataset = open_dataset(source)
        corners = _uniform_corners(dataset)
        fill_band = _fill_band(dataset) if 0 in corners and not zeros_are_data else 0
    except RuntimeError as error:
        raise read_failure(source, error) from error
    usual = [value for value in _USUAL_NODATA if value in corners]
    if usual or fill_band:
        warn(
            f"'{source.name}' declares no nodata value but has a border of "
            f"{f'{usual[0]:g}' if usual else 'zeros'}, which is taken as nodata. If those values "
            "are real, give the raster another nodata value."
        )
    return replace(source, nodata=tuple((0, value, value) for value in usual), fill_band=fill_band)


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
    # A raster inside a container, as in NETCDF:"all.nc":height, goes by its own name.
    stem = Path(source.name.rpartition(":")[2]).stem
    return RasterInfo(
        grid_of(dataset, source),
        tuple(
            BandInfo(
                number,
                band.GetDescription().strip() or f"{stem}_{number}",
                _dtype(band),
                band.GetScale() or 1.0,
                band.GetOffset() or 0.0,
                band.GetMetadata(),
                number == alpha,
            )
            for number, band in enumerate(bands, start=1)
        ),
        dataset.GetMetadata(),
        tuple(dataset.GetFileList() or ()),
    )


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


def _uniform_corners(dataset: gdal.Dataset) -> set[float]:
    """In a raster that declares no nodata, the values that all bands share at some corner."""
    if dataset.GetRasterBand(1).GetMaskFlags() != gdal.GMF_ALL_VALID or alpha_band(dataset):
        return set()
    right, bottom = dataset.RasterXSize - 1, dataset.RasterYSize - 1
    corners = (dataset.ReadAsArray(x, y, 1, 1).ravel() for x in (0, right) for y in (0, bottom))
    return {corner[0].item() for corner in corners if (corner == corner[0]).all()}


def _fill_band(dataset: gdal.Dataset) -> int:
    """A band in which zero lies too far below the other values to be a measurement, or 0.

    A single band is weaker evidence, so its zeros must also lie only around its other values.
    """
    width, height = dataset.RasterXSize, dataset.RasterYSize
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    for number, band in enumerate(bands, start=1):
        rows = [band.ReadAsArray(0, int(share * height), width, 1)[0] for share in _PROBED_ROWS]
        if len(bands) == 1 and not all(np.trim_zeros(row).all() for row in rows):
            return 0
        values = np.abs(1.0 * np.concatenate(rows))
        values = values[values > 0]
        if len(np.unique(values)) >= _FEWEST_DISTINCT_VALUES:
            low, median = np.percentile(values, [1, 50])
            if low > _GAP_TO_ZERO * median:
                return number
    return 0
