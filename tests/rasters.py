"""Small simulated rasters and vector layers for tests."""

import numpy as np
import pandas as pd
from osgeo import gdal, gdal_array, ogr

from standwise.core.raster.crs import epsg, spatial_reference
from standwise.core.tables.features import Features

UTM = 32633
TEN_METRES = (500_000.0, 10.0, 0.0, 5_000_000.0, 0.0, -10.0)


def write_raster(path, values, names=(), *, transform=TEN_METRES, crs=UTM, nodata=None, options=()):
    """Write (rows, columns) or (bands, rows, columns) in the array's own type; return the path."""
    values = np.asarray(values)
    values = values.reshape(-1, *values.shape[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    count, height, width = values.shape
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), width, height, count, kind, options)
    dataset.SetGeoTransform(transform)
    if crs:
        dataset.SetProjection(epsg(crs))
    for index, layer in enumerate(values):
        band = dataset.GetRasterBand(index + 1)
        band.WriteArray(layer)
        if names:
            band.SetDescription(names[index])
        if nodata is not None:
            band.SetNoDataValue(nodata)
    dataset.FlushCache()
    return str(path)


def read_raster(path):
    """Each band's values by its name, with NaN for declared nodata."""
    dataset = gdal.Open(str(path))
    bands = {}
    for number in range(1, dataset.RasterCount + 1):
        band = dataset.GetRasterBand(number)
        values = band.ReadAsArray().astype(float)
        values[values == band.GetNoDataValue()] = np.nan
        bands[band.GetDescription() or number] = values
    return bands


def features(shapes, crs=UTM, **columns):
    """`Features` from WKT texts, (x, y) pairs or None."""
    texts = [s if s is None or isinstance(s, str) else f"POINT ({s[0]} {s[1]})" for s in shapes]
    geometries = [t and bytes(ogr.CreateGeometryFromWkt(t).ExportToWkb()) for t in texts]
    table = pd.DataFrame(columns, index=range(len(texts)))
    return Features(table, tuple(geometries), epsg(crs) if crs else "")


def write_features(path, layer):
    """Write `Features` as a GeoPackage; return the path."""
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    out = dataset.CreateLayer("layer", spatial_reference(layer.crs) if layer.crs else None)
    kinds = {"i": ogr.OFTInteger64, "f": ogr.OFTReal}
    for name, column in layer.table.items():
        out.CreateField(ogr.FieldDefn(name, kinds.get(column.dtype.kind, ogr.OFTString)))
    out.StartTransaction()
    for row, geometry in zip(layer.table.to_dict("index").values(), layer.geometries, strict=True):
        feature = ogr.Feature(out.GetLayerDefn())
        for name, value in row.items():
            if not pd.isna(value):
                feature.SetField(name, value)
        if geometry:
            feature.SetGeometry(ogr.CreateGeometryFromWkb(geometry))
        out.CreateFeature(feature)
    out.CommitTransaction()
    return str(path)
