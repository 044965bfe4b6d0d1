"""An interval's width, as a band that is computed when it is drawn."""

from __future__ import annotations

import html
from pathlib import Path

from osgeo import gdal

WIDTH = "width"


def with_width(bounds: Path) -> Path:
    """A small VRT beside the raster, with its bands and then the second less the first."""
    path = bounds.with_name(f"{bounds.name}.{WIDTH}.vrt")
    dataset = gdal.Translate(str(path), str(bounds), format="VRT")
    dataset.AddBand(gdal.GDT_Float32, ["subClass=VRTDerivedRasterBand", "PixelFunctionType=diff"])
    band = dataset.GetRasterBand(dataset.RasterCount)
    band.SetDescription(WIDTH)
    band.SetNoDataValue(float("nan"))
    file = f'<SourceFilename relativeToVRT="1">{html.escape(bounds.name)}</SourceFilename>'
    for number in (2, 1):
        source = f"<SimpleSource>{file}<SourceBand>{number}</SourceBand></SimpleSource>"
        band.SetMetadataItem("source_0", source, "new_vrt_sources")
    dataset.FlushCache()
    return path
