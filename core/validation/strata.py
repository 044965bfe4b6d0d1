"""Accuracy within each stratum, such as species: one pooled model against a model for each."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..arrays import Array, Floats
from ..errors import FitError, InputError
from ..execution.runtime import stage, warn
from ..tables.plot_table import PlotTable
from .comparison import HeldOut, validate
from .descriptives import ALL
from .method import Method
from .metrics import score
from .splits import MIN_TRAINING_PLOTS, SplitPlan

MAX_STRATA = 200
MIN_PLOTS_FOR_OWN_MODEL = 10


def _stratum_names(strata: Array) -> list[str]:
    names = np.unique(strata).tolist()
    if len(names) > MAX_STRATA:
        raise InputError(
            f"The column of classes or strata has {len(names):,} different values; the limit is "
            f"{MAX_STRATA}. Choose a column of classes, such as species."
        )
    return names


def compare_strata(
    table: PlotTable, strata: Array, plan: SplitPlan, pooled: HeldOut
) -> tuple[pd.DataFrame, Floats]:
    """A row a stratum, then one for all, with the `pooled_` and the `separate_` scores.

    Both use the same folds. A stratum too small for a model of its own is left blank, and counts
    in the last row with its pooled predictions. Also returns the separate models' predictions.
    """
    names = _stratum_names(strata)
    offered = table.keep(pooled.candidate.columns.tolist())
    combined = pooled.predictions.copy()
    rows = []
    for index, name in enumerate(names):
        plots = strata == name
        with stage(f"Validating class {name}", index / len(names), (index + 1) / len(names)):
            own = _own_predictions(offered.take(plots), pooled.method, plan.take(plots), name)
        rows.append(_row(name, table.y[plots], pooled.predictions[:, plots], own))
        combined[:, plots] = np.where(np.isnan(own), combined[:, plots], own)
    return pd.DataFrame([*rows, _row(ALL, table.y, pooled.predictions, combined)]), combined


def _own_predictions(table: PlotTable, method: Method, plan: SplitPlan, name: str) -> Floats:
    plots = len(table.y)
    cause = "It has too few plots, or too few groups."
    training = plots - plan.test_sizes.max(initial=0)
    if plots >= MIN_PLOTS_FOR_OWN_MODEL and MIN_TRAINING_PLOTS <= training < plots:
        try:
            return validate(table, method, plan).predictions
        except FitError as error:
            cause = str(error)
    warn(f"Class '{name}' gets no model of its own. {cause}")
    return np.full(plan.folds.shape, np.nan)


def _row(name: str, observed: Floats, pooled: Floats, separate: Floats) -> dict[str, object]:
    row: dict[str, object] = {"stratum": name, "n": len(observed)}
    for model, predicted in (("pooled", pooled), ("separate", separate)):
        row |= {f"{model}_{k}": v for k, v in score(observed, predicted)._asdict().items()}
    return row
