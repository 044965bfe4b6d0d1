"""From a validated method to a model: the fit on all plots, with what its errors have shown."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..errors import FitError, InputError
from ..execution.runtime import journalled, warn
from ..execution.tasks import single_threaded_blas
from ..learners.fitted.linear import LinearFit
from ..names import listing, name_key
from ..selection.catalog import SCREEN
from ..tables.features import Features
from ..tables.plot_table import PlotTable
from ..validation.comparison import HeldOut, validate
from ..validation.method import FittedMethod
from ..validation.metrics import Scores, score
from ..validation.splits import SplitPlan
from .applicability import Domain, influences
from .intervals import IntervalCalibration
from .model import Model, Provenance, Variable
from .plot_predictions import plot_predictions
from .response_columns import with_responses
from .spatial_term import SpatialTerm

if TYPE_CHECKING:
    from ..predictors.predictor_set import PredictorSet

# A predictor that the plots' positions explain this well is itself a coordinate.
_COORDINATE_R2 = 1 - 1e-5


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and what the report tells of its making."""

    model: Model
    table: PlotTable  # with the predictors that the method could choose from
    plan: SplitPlan
    held_out: HeldOut
    fit: FittedMethod
    predictions: Floats  # held out: (repeats, plots)
    scores: Scores  # of those predictions
    influences: Floats  # of the model's predictors
    more: tuple[Training, ...] = ()  # of further responses

    @property
    def frequencies(self) -> Floats:
        """The share of the folds that chose each of `table`'s predictors."""
        return self.held_out.frequencies[self.held_out.candidate.columns]

    def predicted_plots(self, plots: Features) -> Features:
        """The table's source with all that `estimate_area` needs.

        That is `observed`, `predicted` from random folds of the sampling units, the final model's
        own value, and the sample design.
        """
        first, *more = (
            plot_predictions(plots, each.table, each.plan, each.held_out, each.model)
            for each in (self, *self.more)
        )
        models = self.model.more
        tables = {model.response: own.table for model, own in zip(models, more, strict=True)}
        return with_responses(first, tables, [each.response for each in models if each.is_part])


@journalled
def train(
    table: PlotTable,
    plan: SplitPlan,
    held_out: HeldOut,
    offered: Sequence[PredictorSet] = (),
    predictions: Floats | None = None,
    *,
    or_mean: bool = False,
) -> Training:
    """Fit a method that `validate` or `compare` has run on this table. Nothing is validated again.

    The model keeps the fitted settings of the `offered` predictors. Its scores and intervals come
    from `predictions`: by default the method's own, but for the winner of a comparison they
    should be those of `accuracy_of_choice`. A selector that picks nothing is an error, unless
    `or_mean` asks for a model that predicts the plots' mean everywhere.
    """
    method = held_out.method
    predictions = held_out.predictions if predictions is None else predictions
    table = table.keep(held_out.candidate.columns.tolist())
    recipes = find_recipes(table.names, offered)
    fit = method.fit(table.X, table.y, plan.groups, places=table.design.places)
    if not (fit.selected.size or or_mean):
        raise FitError(
            f"The selector '{method.selector}' finds no predictor that explains {table.response}, "
            "so there is nothing to map. Try other predictors, or another selector."
        )
    # Even a flat map needs a predictor, to tell where there is data.
    used = table.keep(fit.selected.tolist() or [0])
    fitted = fit.fitted if fit.selected.size else LinearFit(float(table.y.mean()), np.zeros(1))
    _warn_of_coordinates(used)
    scores = score(table.y, predictions)
    with single_threaded_blas:  # so that the file is the same on any number of cores
        weights = influences(fitted, used.X)
        domain = Domain.of(used.X, weights, plan.folds)
    model = Model(
        table.response,
        tuple(
            Variable.of(name, values, recipes.get(name))
            for name, values in zip(used.names, used.X.T, strict=True)
        ),
        fitted,
        fit.floor,
        IntervalCalibration.of(table.y, predictions),
        domain,
        Provenance(
            method.name,
            len(table.y),
            plan.description,
            None if math.isnan(scores.r2) else scores.r2,
            scores.rmse,
            _cell_size(used.names, offered),
        ),
        recipe=_recipe(used.names, offered),
        spatial=_spatial_term(fit, used, offered),
    )
    if scores.r2 <= 0:
        warn(
            f"On held-out plots the model does no better than their mean (R² {scores.r2:.2f}), "
            "so its map would be useless. Try other predictors."
        )
    return Training(model, table, plan, held_out, fit, predictions, scores, weights)


def optimistic_scores(training: Training) -> Scores | None:
    """The scores of selecting on all plots and validating afterwards, as many studies do.

    The test plots have then helped to choose the predictors. None if nothing was left out.
    """
    table, selected, method = training.table, training.fit.selected, training.held_out.method
    if len(selected) == len(table.names):
        return None
    learner = replace(method, selector="all", settings={**method.settings, SCREEN.name: False})
    try:
        return validate(table.keep(selected.tolist()), learner, training.plan).scores
    except FitError as error:
        warn(f"There is no optimistic score to compare with. {error}")
        return None


def find_recipes(names: Sequence[str], offered: Sequence[PredictorSet]) -> dict[str, str]:
    """The fitted settings of those of `names` that are on offer."""
    known = {name_key(p.name): p.node for source in reversed(offered) for p in source.predictors}
    recipes = {name: known[name_key(name)].recipe for name in names if name_key(name) in known}
    if offered and not recipes:
        raise InputError(
            f"None of the table's predictors ({listing(names, 5)}) is in the predictor set or the "
            "rasters. Give those that the plots were sampled from, or none."
        )
    return recipes


def _recipe(names: Sequence[str], offered: Sequence[PredictorSet]) -> str:
    """Of the predictor set, which comes first. Plain rasters need none."""
    if not offered:
        return ""
    from ..predictors.portable import recipe_text  # Only this needs GDAL.

    return recipe_text(offered[0], names)


def _spatial_term(
    fit: FittedMethod, used: PlotTable, offered: Sequence[PredictorSet]
) -> SpatialTerm | None:
    if not fit.lattice:
        return None
    from .term_on_scene import fitted_term  # needs GDAL

    return fitted_term(fit.lattice, used.design, used.names, offered)


def _cell_size(names: Sequence[str], offered: Sequence[PredictorSet]) -> float | None:
    wanted = set(map(name_key, names))
    used = (source for source in offered if wanted.intersection(map(name_key, source.names)))
    return min((source.grid.cell_size for source in used), default=None)


def _warn_of_coordinates(table: PlotTable) -> None:
    if table.design.places is None:
        return
    located = np.isfinite(table.design.places).all(axis=1)
    if located.sum() < 5:
        return
    places, X = (v[located] - v[located].mean(axis=0) for v in (table.design.places, table.X))
    misfit = X - places @ np.linalg.lstsq(places, X, rcond=None)[0]
    telling = (misfit**2).sum(axis=0) < (1 - _COORDINATE_R2) * (X**2).sum(axis=0)
    if telling.any():
        warn(
            f"Coordinates are among the predictors ({listing(np.array(table.names)[telling])}), so "
            "the model file reveals where the plots are. Leave them out if that is confidential."
        )
