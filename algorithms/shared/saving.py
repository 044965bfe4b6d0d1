"""Saving a predictor set so that it still opens tomorrow."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingUtils

from ...core.execution.runtime import check_cancelled, info, warn
from ...core.files import final_folder
from ...core.records import Location
from ..framework.call import Call

if TYPE_CHECKING:
    from ...core.predictors.predictor_set import PredictorSet
    from ...core.raster.source import Source


def save_predictors(call: Call, name: str, predictors: PredictorSet) -> None:
    """With a copy of the rasters that QGIS will delete; inside RESULTS, with one of them all."""
    from ...core.predictors.bands import Band
    from ...core.predictors.node import Node, lineage

    folder = final_folder(call[name]).resolve()
    temporary = Path(QgsProcessingUtils.tempFolder(call.context)).resolve()
    results = call.get("RESULTS", None)
    is_in_results = results and results.resolve() == folder
    copies: dict[str, str] = {}
    for source in predictors.sources:
        parents = Path(source.location).resolve().parents
        is_doomed = temporary in parents and temporary not in (folder, *folder.parents)
        if is_doomed or (is_in_results and folder not in parents):
            place = folder / f"{call[name].stem}_rasters" / str(len(copies) + 1)
            copies[source.location] = _copy(call, source, place)
    swaps: dict[Node, Node] = {
        node: replace(node, source=replace(node.source, location=Location(moved)))
        for node in lineage([each.node for each in predictors.predictors])
        if isinstance(node, Band) and (moved := copies.get(node.source.location))
    }
    kept = (replace(each, node=each.node.substituted(swaps)) for each in predictors.predictors)
    replace(predictors, predictors=tuple(kept)).save(call[name])


def _copy(call: Call, source: Source, folder: Path) -> str:
    """The copy's location. It keeps its name, which bands without names are called after."""
    from ...core.raster.source import files_of

    if not Path(source.location).is_file() or source.name.lower().endswith(".vrt"):
        warn(
            f"The predictor set needs '{source.name}' to stay where it is: a mosaic or a part of "
            "a file is not copied. The model does not need it."
        )
        return source.location
    draft = call.draft_in(folder, source.name)
    for file in files_of(source):
        check_cancelled()
        shutil.copyfile(file, draft.with_name(file.name))
    info(f"'{source.name}' is copied to '{folder}', for the predictor set.")
    return str(folder / source.name)
