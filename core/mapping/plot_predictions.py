"""The plots as an area estimate needs them: with their design, and the right predictions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Array, Floats
from ..execution.runtime import stage
from ..survey.design import SampleDesign
from ..tables.columns import measurements
from ..tables.design_columns import with_design
from ..tables.features import Features
from ..tables.plot_table import PlotTable
from ..validation.comparison import HeldOut, validate
from ..validation.splits import SplitPlan, sampling_plan
from .model import Model

OBSERVED, PREDICTED = "observed", "predicted"
FOLD_COLUMN = "sw_fold"
# Held out plot by plot, in case the area shows that what looked like clusters are none.
ALONE_COLUMN = "sw_alone"
FITTED_COLUMN = "sw_fitted"  # the final model's value
MODEL_COLUMN = "sw_model"  # its fingerprint, a space, and its response


def plot_predictions(
    plots: Features, table: PlotTable, plan: SplitPlan, held_out: HeldOut, model: Model
) -> Features:
    """`plots` are the source of `table`. Those that it left out get no predictions."""

    def by_row(values: Array) -> Floats:
        column = np.full(len(plots.table), np.nan)
        column[table.rows] = values
        return column

    def unseen(sample: PlotTable, folds: SplitPlan) -> Floats:
        # One repeat only, since a mean over several would flatter the residuals.
        if sample is table and np.array_equal(folds.folds[0], plan.folds[0]):
            return held_out.predictions[0]
        with stage("Predicting held-out plots"):
            return validate(sample, held_out.method, folds).predictions[0]

    design = table.survey or SampleDesign.simple(len(plots.table))
    folds = sampling_plan(table, plan)
    X, places = table.X[:, list(map(table.names.index, model.names))], table.design.places
    term = model.spatial.lattice.at(places) if model.spatial and places is not None else 0.0
    columns = {
        OBSERVED: measurements(plots.table, table.response, is_response=True),
        PREDICTED: by_row(unseen(table, folds)),
        FOLD_COLUMN: pd.array(by_row(folds.folds[0] + 1), "Int64"),
        FITTED_COLUMN: by_row(model.predict(X, term)),
        MODEL_COLUMN: f"{model.fingerprint} {model.response}",
    }
    if design.units_from == "hull" and table.design.clustered:
        alone = replace(table, survey=replace(design, units=np.arange(len(design))))
        columns[ALONE_COLUMN] = by_row(unseen(alone, sampling_plan(alone, plan)))
    own = with_design(plots.table.drop(columns=ALONE_COLUMN, errors="ignore"), design)
    return replace(plots, table=own).with_columns(pd.DataFrame(columns))
