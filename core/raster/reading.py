"""Reads windows of a raster from many threads, decoding each block of the file once."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from osgeo import gdal

from ..arrays import Array, Booleans, Floats
from ..errors import InputError
from ..execution.runtime import available_cores
from .fill import FillFinder
from .grid import BLOCK, Window
from .source import Source, alpha_band, band_names, grid_of, open_dataset, read_failure

# Infinity, and the likes of -3.4e38, which mark gaps whether the file says so or not.
_BEYOND_MEASURE = ((-np.inf, -1e30), (1e30, np.inf))
_STRIP_ROWS = 32
_MASKS = (gdal.GMF_PER_DATASET, gdal.GMF_PER_DATASET | gdal.GMF_NODATA)
_SPARE_BYTES_A_CORE = 12 * 2**20
_MOST_CORES_SPARED = 4
_BYTES_BETWEEN_REOPENINGS = 16 * 2**20
_MOST_CACHED_BYTES = 384 * 2**20


@dataclass
class _Chunk:
    """Whole blocks of the file, in its own data type."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    values: Array | None = None
    masked: Booleans | None = None  # for each band


class BandReader:
    """Some bands of one raster, as float32 with NaN for every kind of nodata.

    Decoded blocks are shared between threads and kept only while the next row of tiles may need
    them. GDAL's own cache would hold a copy for each thread, and grow to a share of all memory.
    """

    def __init__(self, source: Source, numbers: Sequence[int], imaginary: bool = False) -> None:
        self._source = source
        self._imaginary = imaginary
        self._handles = threading.local()
        dataset = self._dataset()
        self.grid = grid_of(dataset, source)
        # GDAL makes a mask of alpha only for two or four bands of integers, so it is read here.
        self._fill_band = alpha_band(dataset) or source.fill_band
        self._numbers = [*numbers, *([self._fill_band] if self._fill_band else [])]
        self._count = len(numbers)
        if not all(0 < number <= dataset.RasterCount for number in self._numbers):
            raise InputError(
                f"'{source.name}' has {dataset.RasterCount} band(s), so it has no band "
                f"{max(self._numbers)}. Check that it is the right file."
            )
        bands = [dataset.GetRasterBand(number) for number in self._numbers]
        self._gaps = {
            number: _gaps(dataset.GetRasterBand(number), source)
            for number in range(1, dataset.RasterCount + 1)
        }
        self._has_mask = bands[0].GetMaskFlags() in _MASKS
        self._chunk_shape = height, width = _chunk_shape(dataset)
        across = -(-self.grid.width // width)
        chunk_bytes = height * width * sum(gdal.GetDataTypeSize(b.DataType) // 8 for b in bands)
        # A row of tiles with its halos. Strips serve whole rows, of which two may be under way.
        rows_in_use = max(BLOCK // height, 1) + 1 if across > 1 else 2 * (BLOCK // height + 2)
        spare = _SPARE_BYTES_A_CORE * min(max(available_cores(), 2), _MOST_CORES_SPARED)
        room = min(rows_in_use * across * chunk_bytes + spare, _MOST_CACHED_BYTES)
        self._capacity = max(room // chunk_bytes, 2)
        self._chunks: dict[Window, _Chunk] = {}
        self._lock = threading.Lock()
        self._finder = None
        if source.fill and not gdal.DataTypeIsComplex(bands[0].DataType):
            # Alpha comes last, and is no band of the image.
            names = band_names(dataset, source)[: -1 if alpha_band(dataset) else None]
            blocks = self.grid.window.split(height, width)
            if max(numbers) <= len(names):
                self._finder = FillFinder(source, names, blocks, self._gaps)

    def read(self, window: Window) -> Floats:
        """A new array of (bands, rows, columns); NaN beyond the raster."""
        inside = window & self.grid.window
        values = np.empty((len(self._numbers), *window.shape), dtype=np.float32)
        if inside != window:
            values.fill(np.nan)
        height, width = self._chunk_shape
        top, left = inside.row % height, inside.column % width
        blocks = Window(
            inside.row - top, inside.column - left, inside.height + top, inside.width + left
        )
        if not inside.size:
            return values[: self._count]
        with np.errstate(over="ignore"):
            for piece in blocks.split(height, width):
                covered = Window(piece.row, piece.column, height, width) & self.grid.window
                stored, masked = self._decoded(covered)
                rows, columns = (covered & inside).within(covered)
                part = values[(..., *(covered & inside).within(window))]
                part[...] = stored[:, rows, columns]
                if masked is not None:
                    part[masked[:, rows, columns]] = np.nan
        self._blank_nodata(values)
        return values[: self._count]

    def _blank_nodata(self, values: Floats) -> None:
        # Only a band whose range holds such a value is searched, which spares most of them.
        pixels = values.reshape(len(values), -1)
        lows, highs = np.fmin.reduce(pixels, axis=1), np.fmax.reduce(pixels, axis=1)
        for band, number, least, most in zip(
            values, self._numbers, lows.tolist(), highs.tolist(), strict=True
        ):
            for low, high in self._gaps[number]:
                if low <= most and high >= least:
                    band[(band >= low) & (band <= high)] = np.nan
        if self._fill_band:
            values[:, values[-1] == 0] = np.nan

    def _decoded(self, covered: Window) -> tuple[Array, Booleans | None]:
        with self._lock:
            chunk = self._chunks.setdefault(covered, _Chunk())
            if len(self._chunks) > self._capacity:
                # Work moves down the raster, so the farthest row is done with; oldest first.
                del self._chunks[max(self._chunks, key=lambda held: abs(held.row - covered.row))]
        with chunk.lock:
            if chunk.values is None:
                try:
                    chunk.values, chunk.masked = self._decode(covered)
                except RuntimeError as error:
                    raise read_failure(self._source, error) from error
            return chunk.values, chunk.masked

    def _decode(self, covered: Window) -> tuple[Array, Booleans | None]:
        values, masked = self._stored(self._numbers, covered), None
        if self._finder:
            masked = self._finder.find(self._numbers[: self._count], values, covered, self._stored)
        if self._has_mask:
            mask = self._dataset().GetRasterBand(self._numbers[0]).GetMaskBand()
            hidden = mask.ReadAsArray(covered.column, covered.row, *covered.shape[::-1]) == 0
            masked = np.broadcast_to(hidden if masked is None else hidden | masked, values.shape)
            mask.FlushCache()
        return values, masked

    def _stored(self, numbers: Sequence[int], window: Window) -> Array:
        dataset = self._dataset()
        region = window.column, window.row, window.width, window.height
        values = dataset.ReadAsArray(*region, band_list=numbers).reshape(-1, *window.shape)
        self._release(dataset, values.nbytes)
        return values.imag if self._imaginary else values.real

    def _release(self, dataset: gdal.Dataset, size: int) -> None:
        """Free GDAL's copy of the blocks. A mosaic lets go of its parts' only when it closes."""
        if dataset.GetDriver().ShortName != "VRT":
            dataset.FlushCache()
            return
        self._handles.size += size
        if self._handles.size > _BYTES_BETWEEN_REOPENINGS:
            del self._handles.dataset

    def _dataset(self) -> gdal.Dataset:
        """A dataset serves one thread at a time."""
        if not hasattr(self._handles, "dataset"):
            self._handles.dataset, self._handles.size = open_dataset(self._source), 0
        return self._handles.dataset


def _gaps(band: gdal.Band, source: Source) -> list[list[float]]:
    """The spans of values that mean nodata, in the precision that they are read in."""
    declared = [] if (value := band.GetNoDataValue()) is None else [(value, value)]
    added = [(low, high) for number, low, high in source.nodata if number in (0, band.GetBand())]
    with np.errstate(over="ignore"):
        return np.array([*declared, *added, *_BEYOND_MEASURE], float).astype(np.float32).tolist()


def _chunk_shape(dataset: gdal.Dataset) -> tuple[int, int]:
    """Whole blocks of the file. A mosaic's own blocks are nominal: those of its parts count."""
    blocked = dataset
    if dataset.GetDriver().ShortName == "VRT" and len(files := dataset.GetFileList() or []) > 1:
        # That file may be no raster by itself: overviews' statistics, or raw bytes.
        with suppress(InputError):
            blocked = open_dataset(Source(files[-1]))
    width, height = blocked.GetRasterBand(1).GetBlockSize()
    if width >= blocked.RasterXSize:
        return height * max(_STRIP_ROWS // height, 1), dataset.RasterXSize
    return height * max(BLOCK // height, 1), width * max(BLOCK // width, 1)
