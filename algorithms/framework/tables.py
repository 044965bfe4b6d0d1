"""Between QGIS's features and core's `Features`."""

from __future__ import annotations

import datetime
import weakref
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from qgis.core import (
    NULL,
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsProcessingOutputLayerDefinition,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QTime

from ...core.errors import OutputError
from ...core.execution.runtime import check_cancelled, warn
from ...core.files import write_failure
from ...core.names import listing, name_key
from ...core.tables import export
from ...core.tables.features import Features
from ...core.tables.predictor_columns import NAMES_COLUMN

if TYPE_CHECKING:
    from .call import Call

Type = QMetaType.Type
_DTYPES = {Type.Int: "Int64", Type.LongLong: "Int64", Type.Double: "float64", Type.Bool: "boolean"}
_FIELD_TYPES = {"i": Type.LongLong, "u": Type.LongLong, "f": Type.Double, "b": Type.Bool}
_SHAPEFILES = (".shp", ".dbf")
_SHAPEFILE_NAME_BYTES = 10
_SPREADSHEETS = (".csv", ".xlsx", ".ods")
_MOST_COLUMNS = {
    ".gpkg": export.MAX_GEOPACKAGE_COLUMNS,
    ".xlsx": export.MAX_XLSX_COLUMNS,
    ".shp": export.MAX_SHAPEFILE_COLUMNS,
}
_USE_GEOPACKAGE = "Save the output as a GeoPackage (.gpkg)."
_ROWS_A_BATCH = 2000


def read_features(source: Any) -> Features:
    """From a layer or a feature source. An invalid outline is core's to mend, not an error."""
    return read_with_ids(source)[0]


def read_with_ids(source: Any) -> tuple[Features, list[int]]:
    arguments = [QgsFeatureRequest()]
    if isinstance(source, QgsProcessingFeatureSource):
        arguments.append(Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
    features, fields = iter(source.getFeatures(*arguments)), source.fields()
    shapes: list[bytes | None] = []
    parts, ids = [], []
    # In batches, because a number takes four times the room until it is in a column.
    while batch := list(islice(features, _ROWS_A_BATCH)):
        check_cancelled()
        ids += [each.id() for each in batch]
        shapes += [bytes(each.geometry().asWkb()) if each.hasGeometry() else None for each in batch]
        parts.append(_frame(fields, [feature.attributes() for feature in batch]))
    table = pd.concat(parts, ignore_index=True) if parts else _frame(fields, [])
    return Features(table, tuple(shapes) if any(shapes) else (), source.sourceCrs().toWkt()), ids


def feature_writer(
    call: Call, name: str, extends: str
) -> Callable[[Features | pd.DataFrame], None]:
    """A file is drafted. Any other sink is opened last, since opening one empties it."""
    # The call keeps the writer. A cycle would leave QGIS's context and layers to the garbage
    # collector, which may delete them on any thread, or after QGIS has shut down.
    call = weakref.proxy(call)
    given = call.given(name)
    is_defined = isinstance(given, QgsProcessingOutputLayerDefinition)
    address = given.sink.staticValue() if is_defined else str(given)
    provider, colon, _ = address.partition(":")
    if address == "TEMPORARY_OUTPUT" or (colon and len(provider) > 1 and provider.isalpha()):
        _refuse_input_layer(call, address)
        return lambda result: call.defer(partial(_write_sink, call, name, address, result))
    draft = call.draft(name, call.ask("OutputLayer", name))
    _driver(draft)
    if draft.suffix.lower() in _SHAPEFILES:
        _refuse_shapefile_early(call, name, extends)
    return lambda result: write_file(call, draft, _as_features(result))


def _frame(fields: QgsFields, rows: list[list[Any]]) -> pd.DataFrame:
    cells = zip(*rows, strict=True) if rows else [()] * len(fields)
    columns = {
        export.as_typed(field.name()): pd.Series(
            [_plain(cell) for cell in column], dtype=_DTYPES.get(field.type(), object)
        )
        for field, column in zip(fields, cells, strict=True)
    }
    return pd.DataFrame(columns, index=range(len(rows)))


def _plain(cell: Any) -> Any:
    if type(cell) in (float, int, str, bool):
        return cell
    if cell is None or cell == NULL:
        return None
    if isinstance(cell, QDate):
        return cell.toPyDate()
    return (
        cell.toString(Qt.DateFormat.ISODate) if isinstance(cell, QDateTime | QTime) else str(cell)
    )


def _as_features(result: Features | pd.DataFrame) -> Features:
    return result if isinstance(result, Features) else Features(result)


def _refuse_input_layer(call: Call, address: str) -> None:
    for layer in call.protected_layers:
        table = layer.get("layerName") or layer.get("table") or ""
        if f"'{layer.get('path') or layer.get('dbname')}'" in address and f'"{table}' in address:
            raise OutputError(f"{address} may be an input of this run. Write to another place.")


def _refuse_shapefile_early(call: Call, name: str, extends: str) -> None:
    """Before the work: the plots' own columns are known, and other tables have no geometry."""
    if not extends:
        raise OutputError(f"A shapefile would cut the column names of {name}. {_USE_GEOPACKAGE}")
    if plots := call[extends]:
        _refuse_long_names(plots.table)


def _refuse_long_names(names: Iterable[str]) -> None:
    if long := [name for name in names if len(name.encode()) > _SHAPEFILE_NAME_BYTES]:
        raise OutputError(
            f"A shapefile would cut these column names to ten letters: {listing(long, 5)}. "
            f"{_USE_GEOPACKAGE}"
        )


def _write_sink(call: Call, name: str, address: str, result: Features | pd.DataFrame) -> None:
    features = _as_features(result)
    layout = _layout(features)
    if layout[1] == Qgis.WkbType.Unknown and address.startswith(("TEMPORARY_OUTPUT", "memory:")):
        raise OutputError(f"A temporary layer cannot mix points and polygons. {_USE_GEOPACKAGE}")
    options = _geopackage_options(features.table) if ".gpkg" in address.lower() else []
    sink, call.results[name] = call.algorithm.parameterAsSink(
        call.values, name, call.context, *layout, createOptions={"layerOptions": options}
    )
    try:
        _fill(sink, features, *layout[:2], call.results[name])
    finally:
        sip.delete(sink)


def write_file(call: Call, draft: Path, features: Features) -> None:
    suffix = draft.suffix.lower()
    if suffix in _SHAPEFILES:
        _refuse_long_names(features.table)
        # A list that was cut would lose predictors. Without one, their position tells.
        features = replace(
            features, table=features.table.drop(columns=NAMES_COLUMN, errors="ignore")
        )
    if features.table.shape[1] > _MOST_COLUMNS.get(suffix, features.table.shape[1]):
        raise OutputError(
            f"A {suffix} file holds {_MOST_COLUMNS[suffix]:,} columns, and the output has "
            f"{features.table.shape[1]:,}. Save it as FlatGeobuf (.fgb)."
        )
    if features.geometries and suffix in _SPREADSHEETS:
        warn(
            f"'{draft.name}' keeps no locations. Spatial validation and area estimates need them: "
            "for those, save a GeoPackage (.gpkg)."
        )
    if suffix == ".csv":
        features = replace(features, table=export.escape_formulas(features.table))
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = _driver(draft)
    options.fileEncoding = "UTF-8"
    if suffix == ".gpkg":
        options.layerOptions = _geopackage_options(features.table)
    elif suffix == ".fgb":
        options.layerOptions = ["SPATIAL_INDEX=NO"]  # An index would shuffle the rows.
    layout = _layout(features)
    writer = QgsVectorFileWriter.create(
        str(draft), *layout, call.context.transformContext(), options
    )
    try:
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise write_failure(draft, writer.errorMessage())
        _fill(writer, features, *layout[:2], draft)
    finally:
        sip.delete(writer)  # Closes the file now; an error's traceback would keep it open.
    if not draft.exists():  # QGIS has added an ending of its own, as in plots.tsv.csv.
        raise _unknown_format(draft)
    # Some formats write as they close, and say nothing if that fails.
    if suffix in (".gpkg", ".sqlite", ".xlsx", ".ods") and len(features.table):
        written = QgsVectorLayer(str(draft), "", "ogr")
        if not (written.isValid() and written.featureCount() > 0):
            raise write_failure(draft, "its rows did not reach the disk")


def _driver(draft: Path) -> str:
    if driver := QgsVectorFileWriter.driverForExtension(draft.suffix.lower()):
        return driver
    raise _unknown_format(draft)


def _unknown_format(draft: Path) -> OutputError:
    return OutputError(f"Cannot write this table as '{draft.name}'. End the name in .gpkg or .csv.")


def _geopackage_options(table: pd.DataFrame) -> list[str]:
    """Names for the key and the geometry that leave the table's own `fid` and `geom` as they are.

    A leading `fid` of rising whole numbers, as from another GeoPackage, stays the key.
    """
    taken = set(map(name_key, table))
    first = table.iloc[:, 0]
    is_key = first.dtype.kind == "i" and first.is_unique and first.is_monotonic_increasing
    if is_key and not first.hasnans and name_key(str(first.name)).rstrip("_") == "fid":
        taken.remove(name_key(str(first.name)))
    options = []
    for option, name in (("FID", "fid"), ("GEOMETRY_NAME", "geom")):
        while name in taken:
            name += "_"
        options.append(f"{option}={name}")
    return options


def _layout(features: Features) -> tuple[QgsFields, Any, QgsCoordinateReferenceSystem]:
    fields = QgsFields()
    for name, column in features.table.items():
        is_date = column.dtype == object and pd.api.types.infer_dtype(column) == "date"
        kind = Type.QDate if is_date else _FIELD_TYPES.get(column.dtype.kind, Type.QString)
        fields.append(QgsField(name, kind))
    kinds = {_geometry(shape).wkbType() for shape in features.geometries if shape}
    if len(kinds) > 1:
        kinds = {QgsWkbTypes.multiType(QgsWkbTypes.flatType(kind)) for kind in kinds}
    shape = Qgis.WkbType.Unknown if len(kinds) > 1 else next(iter(kinds), Qgis.WkbType.NoGeometry)
    return fields, shape, QgsCoordinateReferenceSystem.fromWkt(features.crs)


def _geometry(shape: bytes) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(shape)
    return geometry


def _fill(sink: Any, features: Features, fields: QgsFields, shape: Any, target: str | Path) -> None:
    cells = features.table.astype(object).where(features.table.notna(), None).to_numpy().tolist()
    for row, values in enumerate(cells):
        feature = QgsFeature(fields)
        feature.setAttributes([QDate(v) if type(v) is datetime.date else v for v in values])
        if features.geometries and (outline := features.geometries[row]):
            geometry = _geometry(outline)
            if QgsWkbTypes.isMultiType(shape):
                geometry.convertToMultiType()
            feature.setGeometry(geometry)
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise write_failure(target, sink.lastError())
    sink.flushBuffer()
