"""Output parameters. A file output reads as the path of a draft; see `Call.outputs_together`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
)

from ...core.catalog import COMPRESSIONS
from ...core.execution.runtime import Run
from .declarations import Output, Result, tr
from .parameters import Kind, choice

if TYPE_CHECKING:
    from .call import Call

COMPRESSION = choice(
    "COMPRESSION",
    "Compression of the rasters written",
    "None of these loses anything.",
    COMPRESSIONS,
    Run.compression,
    words=COMPRESSIONS,
    advanced=True,
)


@dataclass(frozen=True)
class FolderLayer(Result):
    """A layer that an algorithm writes into its output folder, and that loads afterwards."""

    file_name: str = ""
    style: str = ""

    def add_to(self, algorithm: QgsProcessingAlgorithm) -> None:
        is_raster = self.file_name.endswith(".tif")
        output = QgsProcessingOutputRasterLayer if is_raster else QgsProcessingOutputVectorLayer
        algorithm.addOutput(output(self.name, tr(self.label)))

    def draft(self, call: Call, folder: Path) -> Path:
        target = str(folder / self.file_name)
        if project := call.context.project():
            details = QgsProcessingContext.LayerDetails(tr(self.label), project, self.name)
            details.forceName = True
            call.context.addLayerToLoadOnCompletion(target, details)
        call.show(self.name, style=self.style)
        return call.draft(self.name, target)


def raster_output(name: str, label: str, help: str, style: str = "", **flags: Any) -> Output:
    """`style` is a key of `styles.STYLES`, applied when the layer loads."""

    def read(call: Call, name: str) -> Path:
        call.show(name, style=style)
        return call.draft(name, call.ask("OutputLayer", name))

    define = QgsProcessingParameterRasterDestination
    return Output(name, label, help, define, read, companions=(COMPRESSION,), **flags)


def file_output(name: str, label: str, help: str, filter: str, **flags: Any) -> Output:
    define = partial(QgsProcessingParameterFileDestination, fileFilter=filter)
    return Output(
        name, label, help, define, lambda c, n: c.draft(n, c.ask("FileOutput", n)), **flags
    )


def folder_output(name: str, label: str, help: str, **flags: Any) -> Output:
    """Reads as the folder itself: get each file's draft from `call.draft_in`."""

    def read(call: Call, name: str) -> Path:
        call.results[name] = call.ask("FileOutput", name)
        return Path(call.results[name])

    define = QgsProcessingParameterFolderDestination
    return Output(name, label, help, define, read, **flags)


def layer_output(
    name: str, label: str, help: str, extends: str = "", style: str = "", **flags: Any
) -> Output:
    """Reads as a function that takes `Features` or a data frame.

    `extends` names the input layer whose features it holds, if it is not a table of its own.
    `style` is as for a raster.
    """

    def read(call: Call, name: str) -> Any:
        from .tables import feature_writer

        call.show(name, style=style)
        return feature_writer(call, name, extends)

    define = partial(QgsProcessingParameterFeatureSink, type=Kind.Vector)
    return Output(name, label, help, define, read, **flags)
