"""A layer parameter as `Features`.

QGIS says which file and which rows are meant. Core reads a text file or a sheet itself, because
QGIS's readers guess at headers, encodings and thousands, and stop in silence at a fault.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from qgis.core import (
    Qgis,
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
_COLUMNS_COMPARED = 12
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
    if own is None:
        return shown.take(~total_rows(shown, path.name or layer.name()))
    fields = layer.fields()
    in_file = [n for n in range(len(fields)) if fields.fieldOrigin(n) == Qgis.FieldOrigin.Provider]
    rows = pd.Index(ids).get_indexer(own.index)
    kept = ~total_rows(Features(own), path.name) & ((rows >= 0) | (not is_part))
    table, rows = own[kept].reset_index(drop=True), rows[kept]
    theirs = shown.table.reindex(rows).reset_index(drop=True)
    call.true_names[name] = {
        fields[n].name(): table.columns[n]
        for n in in_file[: table.shape[1]]
        if as_typed(fields[n].name()) not in table
    }
    if _are_same_rows(table[rows >= 0], theirs[rows >= 0].iloc[:, in_file]):
        table = _with_columns_of(layer, table, theirs)
    elif is_part or shown.geometries or len(in_file) < len(fields):
        raise InputError(
            f"QGIS shows other rows than '{path.name}' holds. Reload the layer, or open the file "
            "in a spreadsheet and save it again."
        )
    shapes = [*shown.geometries, None]  # The last is for a row that QGIS could not place.
    geometries = tuple(shapes[row] for row in rows) if shown.geometries else ()
    return Features(without_spare_columns(table), geometries, shown.crs)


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


def _own_table(layer: QgsVectorLayer, path: Path, sheet: str | int | None) -> pd.DataFrame | None:
    """Core's reading of a text file or a sheet. The index is QGIS's id for each row."""
    if layer.providerType() == "delimitedtext":
        options = dict(QUrlQuery(QUrl.fromEncoded(layer.source().encode())).queryItems(_DECODED))
        if any(options.get(key, usual).lower() != usual.lower() for key, usual in _USUAL.items()):
            return None
        if not set(options.get("delimiter", "")) <= _USUAL_DELIMITERS:
            return None
        return read_text_table(path, _stated(options.get("encoding", "")))[0]
    if layer.providerType() == "ogr" and path.suffix.lower() in WORKBOOK_SUFFIXES:
        return read_layer(path, sheet).table
    if layer.providerType() == "ogr" and path.suffix.lower() in TEXT_SUFFIXES:
        table, rows = read_text_table(path, _stated(layer.dataProvider().encoding()))
        # GDAL counts the records after the first, unless that one is all numbers.
        is_headless = len(table) == len(rows)
        return table.rename(index={line: n + is_headless for n, line in enumerate(rows)})
    return None


def _stated(encoding: str) -> str:
    """Nobody has chosen the ones that QGIS starts with."""
    return "" if encoding.upper() in ("UTF-8", "SYSTEM") else encoding


def _are_same_rows(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Whether the ids have paired the rows rightly, by the numbers that both have read."""
    verdicts = []
    for own, other in islice(zip(ours, theirs, strict=False), _COLUMNS_COMPARED):
        one, two = (pd.to_numeric(cells, errors="coerce") for cells in (ours[own], theirs[other]))
        if (both := one.notna() & two.notna()).any():
            verdicts.append(np.allclose(one[both].astype(float), two[both].astype(float)))
    return 2 * sum(verdicts) >= len(verdicts) + bool(verdicts)


def _with_columns_of(
    layer: QgsVectorLayer, table: pd.DataFrame, theirs: pd.DataFrame
) -> pd.DataFrame:
    """Core's cells, with what only QGIS has: types, and joined and virtual columns."""
    fields, taken = layer.fields(), []
    for position, field in enumerate(fields):
        name = as_typed(field.name())
        is_typed = name in table and (
            field.isDateOrTime() or (field.isNumeric() and _reads_alike(table, theirs, name))
        )
        if is_typed or fields.fieldOrigin(position) != Qgis.FieldOrigin.Provider:
            taken.append(name)
    return pd.DataFrame({**table, **theirs[taken]}, index=table.index)


def _reads_alike(table: pd.DataFrame, theirs: pd.DataFrame, name: str) -> bool:
    """Not if QGIS has taken 1.238 for a fraction, or made one label of 1.1 and 1.10."""
    with suppress(InputError):
        is_equal = np.allclose(numbers(table, name), numbers(theirs, name), equal_nan=True)
        return is_equal and table[name].nunique() == theirs[name].nunique()
    return False
