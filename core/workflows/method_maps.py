"""The map that each method of a comparison gives, and its estimate of the mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..execution.runtime import Feedback, Journal, current_run, stage, within
from ..mapping.matching import match_predictors
from ..mapping.prediction import predict_map
from ..mapping.preview import Preview, preview
from ..mapping.training import train
from ..predictors.masks import Region
from ..predictors.predictor_set import PredictorSet, gather
from ..raster.source import Source
from ..validation.evaluation import Evaluation


@dataclass(frozen=True, eq=False)
class MethodMap:
    predictors: Sequence[str]  # of the model that was fitted to all the plots
    map_mean: float
    greg_mean: float  # that, plus the mean held-out residual
    outside: float  # the share outside the area of applicability
    preview: Preview


@dataclass(frozen=True)
class _ProgressOnly:
    """Remarks on "the model" would not say which one, and its scores are in the report."""

    heard: Feedback

    def progress(self, fraction: float, status: str) -> None:
        self.heard.progress(fraction, status)

    def info(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def cancelled(self) -> bool:
        return self.heard.cancelled()


def map_methods(
    evaluation: Evaluation,
    rasters: Sequence[Source],
    stored: PredictorSet | None,
    mask: Region | None,
) -> list[MethodMap]:
    """Fit each of the evaluation's results to all the plots, and map it. No file is kept."""
    table, plan, run = evaluation.comparison.table, evaluation.comparison.plan, current_run()
    offered, count, maps = gather(rasters, stored), len(evaluation.results), []
    quiet = replace(run, feedback=_ProgressOnly(run.feedback), journal=Journal())
    with within(quiet), TemporaryDirectory() as folder:
        for index, result in enumerate(evaluation.results):
            with stage(f"Mapping {result.name}", index / count, (index + 1) / count):
                model = train(table, plan, result, offered, or_mean=True).model
                path = Path(folder, f"{index}.tif")
                summary = predict_map(
                    model, match_predictors(model, rasters, stored), path, mask=mask
                )
                greg = summary.mean + evaluation.summary["greg_correction"][index]
                maps.append(
                    MethodMap(model.names, summary.mean, greg, summary.outside, preview(path))
                )
                path.unlink()
    return maps
