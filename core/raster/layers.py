"""The layers and sheets of a file: which one is meant, and what it holds."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import gdal, ogr, osr

from ..errors import InputError
from ..execution.runtime import settled
from ..files import PathLike
from ..names import listing, match_name, name_key
from ..tables.columns import numbers
from ..tables.delimited import TEXT_SUFFIXES
from ..tables.features import Features, require_whole_shapefile
from ..tables.sheet import holds_data, read_text_table, table_in

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

# Every row as text, since GDAL takes only a first row for the header.
_RAW_CELLS = {
    f"OGR_{driver}_{option}": value
    for driver in ("XLSX", "XLS", "ODS")
    for option, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
}
_FIRST_ROWS = 100


def read_layer(path: PathLike, layer: str | int | None = None, encoding: str = "") -> Features:
    """A layer as it is. The index of a text file's or a sheet's table is each row's place in it."""
    file = Path(path)
    if file.suffix.lower() in TEXT_SUFFIXES and file.is_file():
        return Features(read_text_table(file, encoding)[0], crs=_crs_beside(file))
    require_whole_shapefile(file)
    with _opened(path) as layers:
        if layer is None:
            layer = _meant(file, layers, ())
        if isinstance(layer, str):
            layer = match_name(layer, list(layers), f"layer of '{file.name}'")
        if not 0 <= layer < len(layers):
            raise InputError(f"'{path}' has no layer '{layer}'.")
        source = list(layers.values())[layer]
        if file.suffix.lower() in WORKBOOK_SUFFIXES:
            return Features(_with_numbers(_sheet(source, file)))
        return _features(source)


def layer_meant(path: PathLike, columns: Sequence[str] = ()) -> str:
    """The name of the one layer or sheet with data. Among several, the one that has `columns`."""
    with _opened(path) as layers:
        return _meant(Path(path), layers, columns)


@contextmanager
def _opened(path: PathLike) -> Iterator[dict[str, ogr.Layer]]:
    try:
        with gdal.config_options(_RAW_CELLS):
            dataset = gdal.OpenEx(os.fspath(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            layers = map(dataset.GetLayer, range(dataset.GetLayerCount()))
            yield {layer.GetName(): layer for layer in layers}
    except RuntimeError as error:
        raise InputError(f"Cannot read '{path}': {error}") from error


def _meant(file: Path, layers: dict[str, ogr.Layer], columns: Sequence[str]) -> str:
    if not layers:
        raise InputError(f"'{file.name}' holds no layer or sheet with data.")
    if len(layers) == 1:
        return next(iter(layers))
    is_workbook = file.suffix.lower() in WORKBOOK_SUFFIXES
    offers = {}
    for name, layer in layers.items():
        if is_workbook:
            if holds_data(table := _sheet(layer, file, _FIRST_ROWS)):
                offers[name] = list(table)
        elif name != "layer_styles" and layer.GetFeatureCount():
            offers[name] = [field.name for field in layer.schema]
    wanted = set(map(name_key, columns))
    fitting = [name for name, offer in offers.items() if wanted <= set(map(name_key, offer))]
    names = fitting or list(offers) or list(layers)
    if len(names) > 1:
        kind = "sheet" if is_workbook else "layer"
        raise InputError(
            f"'{file.name}' has several {kind}s: {listing(names)}. Add the right one to the "
            f"project and choose it there, or write '{file.name}|layername={names[0]}'. In Python, "
            "give its name as `layer`."
        )
    settled(f"Layer of {file.name}", names[0])
    return names[0]


def _sheet(layer: ogr.Layer, file: Path, most: int | None = None) -> pd.DataFrame:
    columns = range(len(layer.schema))
    rows = {r.GetFID(): [r.GetFieldAsString(c) for c in columns] for r in islice(layer, most)}
    return table_in(rows, f"{file.name}, sheet {layer.GetName()},")


def _with_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Columns of plain numbers as numbers. Not 007, 1.1 beside 1.10, or 1.238 for 1238."""
    for name, texts in table.items():
        with suppress(ValueError, InputError):
            values = pd.to_numeric(texts)
            is_label = values.nunique() < texts.nunique() or texts.str.match(r"0\d").any()
            if not (is_label or (np.abs(numbers(table, name) - values) > 0.5).any()):
                table[name] = values
    return table


def _features(layer: ogr.Layer) -> Features:
    records = list(layer)
    columns = {
        field.name: [record.GetField(index) for record in records]
        for index, field in enumerate(layer.schema)
    }
    table = pd.DataFrame(columns, index=range(len(records)))
    shapes = [record.GetGeometryRef() for record in records]
    geometries = tuple(shape and bytes(shape.ExportToWkb()) for shape in shapes)
    reference = layer.GetSpatialRef()
    return Features(
        table, geometries if any(geometries) else (), reference.ExportToWkt() if reference else ""
    )


def _crs_beside(file: Path) -> str:
    with suppress(OSError, RuntimeError):
        return osr.SpatialReference(file.with_suffix(".prj").read_text("latin-1")).ExportToWkt()
    return ""
