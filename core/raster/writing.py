"""Writes float32 rasters, tile by tile. The file appears only when it is complete."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..arrays import Floats
from ..catalog import COMPRESSIONS, find_key
from ..errors import OutputError
from ..execution.runtime import check_cancelled, current_run
from ..files import PathLike, require_room, staged, write_failure
from .grid import BLOCK, Grid, Window
from .overviews import Summary, add_overviews

# Takes a window and its values, one array a band. Windows never written are nodata.
WriteTile = Callable[[Window, Sequence[Floats] | Floats], None]

_GEOTIFF = (
    "TILED=YES",
    f"BLOCKXSIZE={BLOCK}",
    f"BLOCKYSIZE={BLOCK}",
    "INTERLEAVE=BAND",
    "BIGTIFF=IF_SAFER",
)
_MOST_THREADS = 8  # that compress; each has buffers of its own
_COMPRESSING = {
    "deflate": ("COMPRESS=DEFLATE", "ZLEVEL=1"),
    "zstd": ("COMPRESS=ZSTD", "ZSTD_LEVEL=1"),
    "none": (),
}
# Formats that keep floats, nodata and band names.
_OTHER_FORMATS = {".img": "HFA", ".dat": "ENVI", ".bsq": "ENVI", ".pix": "PCIDSK"}


@contextmanager
def raster_writer(
    path: PathLike,
    grid: Grid,
    names: Sequence[str],
    metadata: Sequence[Mapping[str, str]] = (),
) -> Iterator[WriteTile]:
    """Open a raster with these band names, and `metadata` for each band. Nodata is NaN.

    The metadata are read as the raster closes, so they can say what the writing found.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".tif", ".tiff", *_OTHER_FORMATS):
        raise OutputError(
            f"'{Path(path).name}' is not a format that keeps named bands of decimal values. End "
            f"the name in .tif (GeoTIFF), or in one of {', '.join(_OTHER_FORMATS)}."
        )
    with staged(path) as draft:
        geotiff = draft.with_suffix(".draft") if suffix in _OTHER_FORMATS else draft
        with _failing_clearly(path):
            dataset = _create(geotiff, grid, names)
        summaries = [Summary() for _ in names]

        def write(window: Window, values: Sequence[Floats] | Floats) -> None:
            with _failing_clearly(path):
                bands = [dataset.GetRasterBand(number + 1) for number in range(len(names))]
                for band, layer, summary in zip(bands, values, summaries, strict=True):
                    band.WriteArray(layer, window.column, window.row)
                    # Hands the blocks to the compressing threads instead of hoarding them.
                    band.FlushCache()
                    summary.add(band, window, layer)

        try:
            yield write
        except BaseException:
            with suppress(RuntimeError):
                _close(dataset)
            raise
        with _failing_clearly(path):
            # Metadata move the file's directory, which the compressing threads may still read.
            dataset.FlushCache()
            for number, items in enumerate(metadata, start=1):
                dataset.GetRasterBand(number).SetMetadata(dict(items))
            for number, summary in enumerate(summaries, start=1):
                summary.store(dataset.GetRasterBand(number))
            _close(dataset)
        dataset = None
        if geotiff != draft:
            require_room(geotiff)
            with _failing_clearly(path):
                _convert(geotiff, draft, _OTHER_FORMATS[suffix])
            require_room(draft)
            geotiff.unlink()


def _close(dataset: gdal.Dataset) -> None:
    """Before GDAL 3.8, a dataset closes only when it is let go of."""
    if not hasattr(dataset, "Close"):
        dataset.FlushCache()
        return
    try:
        dataset.Close()
    except RuntimeError:
        # GDAL 3.10 has freed the dataset by now, yet would free it again and crash.
        if dataset.this is not None:
            dataset.thisown = False
        raise


def _convert(geotiff: Path, target: Path, driver: str) -> None:
    feedback = current_run().feedback
    try:
        copy = gdal.GetDriverByName(driver).CreateCopy(
            str(target), gdal.Open(str(geotiff)), callback=lambda *_: int(not feedback.cancelled())
        )
    finally:
        check_cancelled()
    _close(copy)


def _create(path: Path, grid: Grid, names: Sequence[str]) -> gdal.Dataset:
    run = current_run()
    compressing = _COMPRESSING[find_key(COMPRESSIONS, run.compression, "compression")]
    options = [*_GEOTIFF, *compressing, f"NUM_THREADS={min(run.threads, _MOST_THREADS)}"]
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), grid.width, grid.height, len(names), gdal.GDT_Float32, options
    )
    dataset.SetGeoTransform(grid.transform)
    dataset.SetProjection(grid.crs)
    for index, name in enumerate(names):
        band = dataset.GetRasterBand(index + 1)
        band.SetDescription(name)
        band.SetNoDataValue(np.nan)
    add_overviews(dataset)
    return dataset


@contextmanager
def _failing_clearly(path: PathLike) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise write_failure(path, str(error)) from error
