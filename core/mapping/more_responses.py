"""Further responses of one training, on its plots, its predictors and its folds."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import info, journalled, stage
from ..names import listing
from ..tables.columns import find_column, measurements
from ..tables.features import Features
from ..tables.parts import require_parts, scaled_to
from ..tables.plot_table import PlotTable, prepare_table
from ..validation.metrics import score
from ..validation.splits import SplitPlan
from .intervals import IntervalCalibration
from .model import MAX_RESPONSES
from .training import Training


def more_tables(
    plots: Features, table: PlotTable, responses: Sequence[str] = (), parts: Sequence[str] = ()
) -> list[tuple[PlotTable, bool]]:
    """Prepare further responses, so that their faults show before any training.

    Parameters
    ----------
    plots, table
        The plots, and the first response's table from them.
    responses, parts
        Further columns to model; and those that add up to the first, as their maps then do.

    Returns
    -------
    list
        For `train_more`: each one's table, and whether it is a part.
    """
    source = plots.table
    parts = [find_column(source, name) for name in parts]
    names = dict.fromkeys([*(find_column(source, name) for name in responses), *parts])
    values = {name: measurements(source, name, is_response=True) for name in names}
    require_parts(
        table.response,
        measurements(source, table.response, is_response=True),
        {name: values[name] for name in parts},
    )
    values.pop(table.response, None)
    if both := [name for name in values if name in table.names]:
        raise InputError(f"{listing(both)} cannot be both a response and a predictor. Choose one.")
    if len(values) >= MAX_RESPONSES:
        raise InputError(f"A model holds up to {MAX_RESPONSES} responses. Choose fewer.")
    used, tables = np.isin(np.arange(len(source)), table.rows), []
    for name, y in values.items():
        own = source.assign(**{name: np.where(used, y, np.nan)})
        tables.append((prepare_table(own, name, table.names, design=table.survey), name in parts))
    return tables


@journalled
def train_more(
    first: Training,
    tables: Sequence[tuple[PlotTable, bool]],
    fit: Callable[[PlotTable, SplitPlan], Training],
) -> Training:
    """Add further responses to a training, whose model then holds them all.

    They are validated on the first repeat of its folds, which is all that an estimate uses.

    Parameters
    ----------
    first
        The training of the first response.
    tables
        From `more_tables`.
    fit
        Validates and trains a method, given a table and its folds.

    Returns
    -------
    Training
    """
    plan, more = first.plan, []
    if plan.repeats > 1:
        description = f"the first repeat of {plan.description}"
        plan = replace(plan, folds=plan.folds[:1], description=description)
    for index, (table, is_part) in enumerate(tables):
        with stage(f"Modelling {table.response}", index / len(tables), (index + 1) / len(tables)):
            own = fit(table, plan.take(np.isin(first.table.rows, table.rows)))
        more.append(replace(own, model=replace(own.model, is_part=is_part)))
    if parts := [index for index, each in enumerate(more) if each.model.is_part]:
        scaled = scaled_to(first.predictions[:1], [more[index].predictions for index in parts])
        for index, predictions in zip(parts, scaled, strict=True):
            more[index] = _scored_by(more[index], predictions)
    for each in more:
        scores = each.scores
        info(f"{each.model.response}: held-out R² is {scores.r2:.3f} and RMSE {scores.rmse:.4g}.")
    model = replace(first.model, more=tuple(each.model for each in more))
    return replace(first, model=model, more=tuple(more))


def _scored_by(training: Training, predictions: Floats) -> Training:
    y, model = training.table.y, training.model
    scores = score(y, predictions)
    r2 = None if math.isnan(scores.r2) else scores.r2
    model = replace(
        model,
        errors=IntervalCalibration.of(y, predictions),
        provenance=replace(model.provenance, r2=r2, rmse=scores.rmse),
    )
    return replace(training, model=model, predictions=predictions, scores=scores)
