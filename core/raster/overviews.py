"""Overviews and statistics, so that a large raster draws at once. It is never read back."""

from __future__ import annotations

from itertools import count, takewhile

import numpy as np
from osgeo import gdal

from ..arrays import Floats
from .grid import BLOCK, Window

# The first overview has every fourth pixel. One of every second would add a quarter to the file.
_STEP = 4
_DRAWN_AT_ONCE = 2048  # pixels a side
_MOST_COUNTED = 512**2  # pixels of a band; above this, statistics are of every fourth


def add_overviews(dataset: gdal.Dataset) -> None:
    """Empty ones, for a `Summary` of each band to fill."""
    if (side := max(dataset.RasterXSize, dataset.RasterYSize)) > _DRAWN_AT_ONCE:
        steps = (_STEP * 2**level for level in count())
        dataset.BuildOverviews("NONE", list(takewhile(lambda step: side > step * BLOCK, steps)))
    # The first count makes GDAL reload the file's directory, which its compressing threads read.
    dataset.GetRasterBand(1).GetOverviewCount()


class Summary:
    """Of one band, gathered from its tiles as they are written."""

    def __init__(self) -> None:
        self._tiles: list[tuple[float, ...]] = []  # count, least, most, mean, variance

    def add(self, band: gdal.Band, window: Window, layer: Floats) -> None:
        thinned = layer[-window.row % _STEP :: _STEP, -window.column % _STEP :: _STEP]
        counted = layer if _is_counted_whole(band) else thinned
        if (valid := counted[np.isfinite(counted)].astype(float)).size:
            self._tiles.append((valid.size, valid.min(), valid.max(), valid.mean(), valid.var()))
        if band.GetOverviewCount() and thinned.size:
            overview = band.GetOverview(0)
            overview.WriteArray(thinned, -(-window.column // _STEP), -(-window.row // _STEP))
            bottom, right = np.add((window.row, window.column), window.shape)
            if right == band.XSize and bottom % (_STEP * BLOCK) == 0:
                overview.FlushCache()  # That row of its blocks is complete.

    def store(self, band: gdal.Band) -> None:
        if overviews := [band.GetOverview(level) for level in range(band.GetOverviewCount())]:
            gdal.RegenerateOverviews(overviews[0], overviews[1:], "NEAREST")
        for overview in overviews:
            overview.FlushCache()
        if self._tiles:
            counts, least, most, means, variances = np.transpose(self._tiles)
            mean = np.average(means, weights=counts)
            variance = np.average(variances + (means - mean) ** 2, weights=counts)
            if not variance:  # QGIS could not make a histogram from them.
                return
            band.SetStatistics(least.min(), most.max(), mean, variance**0.5)
            if not _is_counted_whole(band):
                band.SetMetadataItem("STATISTICS_APPROXIMATE", "YES")


def _is_counted_whole(band: gdal.Band) -> bool:
    return band.XSize * band.YSize <= _MOST_COUNTED
