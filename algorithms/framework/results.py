"""RESULTS: every output of a run in one folder, with a project that shows them."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from .call import Call
from .declarations import Output, tr
from .layout import add_layout
from .loading import Look, is_overlay
from .outputs import folder_output

PROJECT = "project.qgz"
RESULTS = folder_output(
    "RESULTS",
    "Folder for all results",
    "Gets every output, a copy of the rasters, and a QGIS project with a print layout. The folder "
    "can be moved or shared. Files of the same names in it are replaced.",
    optional=True,
)
_LAYERS = {"rasterDestination": QgsRasterLayer, "sink": QgsVectorLayer}
_STEMS = {"OUTPUT": "map", "OUTPUT_ZONES": "zones", "PREDICTOR_SET": "predictors"}
_SUFFIXES = {"ESTIMATES": "csv", "FIGURES": ""}  # if not the output's usual one


class Results:
    """Make it before the call reads its outputs."""

    def __init__(self, call: Call, outputs: Sequence[Output]) -> None:
        """Send there the outputs that have no file of their own."""
        self._folder = call[RESULTS.name]
        self._outputs = [each for each in outputs if each.name != RESULTS.name]
        self._layers: list[tuple[Any, Path, str, Look]] = []
        for output in self._outputs:
            name, given = output.name, call.given(output.name)
            is_defined = isinstance(given, QgsProcessingOutputLayerDefinition)
            address = given.sink.staticValue() if is_defined else str(given)
            if call.is_blank(name) or address.startswith(
                (QgsProcessing.TEMPORARY_OUTPUT, "memory:")
            ):
                usual = call.algorithm.parameterDefinition(name).defaultFileExtension()
                file = str(self._file(name, _SUFFIXES.get(name, usual)))
                project = given.destinationProject if is_defined else None
                call.values[name] = (
                    QgsProcessingOutputLayerDefinition(file, project) if project else file
                )

    def _file(self, name: str, suffix: str) -> Path:
        return self._folder / f"{_STEMS.get(name, name.lower())}.{suffix.lstrip('.')}".rstrip(".")

    def gather(self, call: Call) -> None:
        """After the work: copy the outputs that were given files elsewhere."""
        for output in self._outputs:
            draft = call.drafts.get(output.name)
            if not draft or not draft.exists():
                continue
            file = self._file(output.name, draft.suffix)
            if (own := Path(call.results[output.name])).resolve().parent == self._folder.resolve():
                file = own
            elif output.name == "PREDICTOR_SET":  # Its paths hold only where it was written.
                continue
            else:
                copy = call.draft_in(self._folder, file.name)
                for part in draft.parent.iterdir():
                    shutil.copyfile(
                        part, copy.with_name(part.name.replace(draft.stem, file.stem, 1))
                    )
            if kind := _LAYERS.get(call.algorithm.parameterDefinition(output.name).type()):
                look = call.looks.get(output.name, Look())
                self._layers.append((kind, file.absolute(), tr(output.label), look))

    def write_project(self) -> bool:
        """Once the files are in place. Its paths are relative. False if it cannot be written."""
        project = QgsProject()
        layers = [_layer(*each) for each in self._layers]
        rasters = [layer for layer in layers if isinstance(layer, QgsRasterLayer)]
        project.addMapLayers(layers, False)
        for layer in sorted(layers, key=lambda layer: not is_overlay(layer)):
            node = project.layerTreeRoot().addLayer(layer)
            node.setItemVisibilityChecked(is_overlay(layer) or layer in rasters[:1])
        if rasters:
            project.setCrs(rasters[0].crs())
            extent = QgsReferencedRectangle(rasters[0].extent(), rasters[0].crs())
            project.viewSettings().setDefaultViewExtent(extent)
            add_layout(project, rasters[0])
        is_written = project.write(str(self._folder.absolute() / PROJECT))
        project.clear()
        return is_written


def _layer(kind: Any, file: Path, label: str, look: Look) -> Any:
    layer = kind(str(file), look.name or label)
    look.dress(layer)
    return layer
