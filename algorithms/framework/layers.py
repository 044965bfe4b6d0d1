"""A layer parameter as `Features`.

QGIS says which file and which rows are meant. Core reads a text file or a sheet itself, because
QGIS's readers guess at headers, encodings and thousands, and stop in silence at a fault.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...core.errors import InputError
from ...core.raster.layers import WORKBOOK_SUFFIXES, layer_meant, read_layer
from ...core.tables.columns import numbers
from ...core.tables.delimited import TEXT_SUFFIXES
from ...core.tables.export import as_typed
from ...core.tables.features import Features, require_whole_shapefile, total_rows
from ...core.tables.sheet import read_text_table, without_spare_columns
from .tables import read_features, read_with_ids

if TYPE_CHECKING:
    from .call import Call

# Options of a delimited-text layer with which the user has told QGIS how to read the file.
_USUAL = {"skipLines": "0", "useHeader": "Yes", "decimalPoint": ".", "quote": '"', "type": "csv"}
_USUAL_DELIMITERS = set(",;|\t\\t")
_DECODED = QUrl.ComponentFormattingOption.FullyDecoded


def read_parameter(call: Call, name: str, layer: QgsVectorLayer | None, source: Any) -> Features:
    """The rows of `source`, which is `layer` or a part of it, without titles and totals."""
    call.protect_layer(layer)
    if layer is None:
        return read_features(source)
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path, sheet = Path(parts.get("path") or ""), parts.get("layerName") or parts.get("layerId")
    is_part = _is_part(call.given(name), layer)
    own = None
    # Unsaved edits are not in the file.
    if parts.get("path") and path.exists() and not layer.isModified():
        require_whole_shapefile(path)
        if layer.providerType() == "ogr" and sheet is None and _may_hold_several(path):
            sheet = 0 if is_part else layer_meant(path, _columns_asked(call, name))
            if sheet and sheet != _first_name(layer):
                source = layer = QgsVectorLayer(f"{layer.source()}|layername={sheet}")
        own = _own_table(layer, path, sheet)
    shown, ids = read_with_ids(source)
    label = path.name or layer.name()
    if own is None or (own[1] is None and is_part):
        return shown.take(~total_rows(shown, label))
    table, own_ids = own
    kept = ~total_rows(Features(table), label)
    if own_ids is None:
        return Features(without_spare_columns(table), crs=shown.crs).take(kept)
    rows = pd.Index(ids).get_indexer(own_ids)
    kept &= rows >= 0
    table = table[kept].reset_index(drop=True)
    merged, call.true_names[name] = _merged(layer, table, shown, rows[kept])
    return merged


def _is_part(given: Any, layer: QgsVectorLayer) -> bool:
    is_cut = isinstance(given, QgsProcessingFeatureSourceDefinition) and (
        given.selectedFeaturesOnly or given.filterExpression or given.featureLimit >= 0
    )
    return bool(is_cut or layer.subsetString())


def _may_hold_several(path: Path) -> bool:
    return path.suffix.lower() not in (*TEXT_SUFFIXES, ".shp")


def _columns_asked(call: Call, name: str) -> list[str]:
    fields = [d for d in call.algorithm.parameterDefinitions() if d.type() == "field"]
    own = [d for d in fields if d.parentLayerParameterName() == name and not d.allowMultiple()]
    return list(filter(None, (call.ask("String", each.name()) for each in own)))


def _first_name(layer: QgsVectorLayer) -> str:
    """Of the layer that QGIS opens when it is told none."""
    provider = layer.dataProvider()
    return "".join(each.split(provider.sublayerSeparator())[1] for each in provider.subLayers()[:1])


def _own_table(
    layer: QgsVectorLayer, path: Path, sheet: str | int | None
) -> tuple[pd.DataFrame, list[int] | None] | None:
    """Core's reading of a text file or a sheet, and QGIS's id for each row if those are known."""
    encoding = layer.dataProvider().encoding()
    encoding = "" if encoding.upper() in ("UTF-8", "SYSTEM") else encoding
    if layer.providerType() == "delimitedtext":
        options = dict(QUrlQuery(QUrl.fromEncoded(layer.source().encode())).queryItems(_DECODED))
        if any(options.get(key, usual).lower() != usual.lower() for key, usual in _USUAL.items()):
            return None
        if not set(options.get("delimiter", "")) <= _USUAL_DELIMITERS:
            return None
        stated = options.get("encoding", "UTF-8")
        table = read_text_table(path, "" if stated.upper() in ("UTF-8", "SYSTEM") else stated)[0]
        return table, list(table.index)
    if layer.providerType() != "ogr":
        return None
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        table = read_layer(path, sheet).table
        return table, list(table.index)
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return None
    table, rows = read_text_table(path, encoding)
    # GDAL numbers the records below its header, if it sees one.
    headers = len(rows) - _count_all(path)
    ids = {line: record - headers for record, line in enumerate(rows, start=1)}
    return table, [ids[line] for line in table.index] if headers in (0, 1) else None


def _count_all(path: Path) -> int:
    request = QgsFeatureRequest().setNoAttributes().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    whole = QgsVectorLayer(str(path))
    return sum(1 for _ in whole.getFeatures(request))


def _merged(
    layer: QgsVectorLayer, table: pd.DataFrame, shown: Features, rows: np.ndarray
) -> tuple[Features, dict[str, str]]:
    """Core's cells, with what only QGIS has: geometries, types, joined and virtual columns."""
    fields, theirs = layer.fields(), shown.table.iloc[rows].reset_index(drop=True)
    renamed = {}
    for position, field in enumerate(fields):
        name = as_typed(field.name())
        if fields.fieldOrigin(position) != Qgis.FieldOrigin.Provider:
            table[name] = theirs[name]
        elif position < table.shape[1] and name not in table:
            renamed[field.name()] = table.columns[position]
        elif name in table and (field.isNumeric() or field.isDateOrTime()):
            with suppress(InputError):
                if field.isDateOrTime() or _same_numbers(table, theirs, name):
                    table[name] = theirs[name]
    shapes = tuple(shown.geometries[row] for row in rows) if shown.geometries else ()
    return replace(shown, table=without_spare_columns(table), geometries=shapes), renamed


def _same_numbers(table: pd.DataFrame, theirs: pd.DataFrame, name: str) -> bool:
    """Not if QGIS has made one label of 1.1 and 1.10."""
    is_equal = np.allclose(numbers(table, name), numbers(theirs, name), equal_nan=True)
    return is_equal and table[name].nunique() == theirs[name].nunique()
