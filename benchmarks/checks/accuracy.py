"""RMSE of the blend and of mapbiomass's choice beside ranger and cv.glmnet, on the same folds.

    python -m benchmarks.checks.accuracy DATA_FOLDER [--repeats 5]

Needs R with ranger and glmnet, on the PATH or under $STANDWISE_PEERS. Every method's negative
predictions are raised to zero. cv.glmnet gets `lambda.min`, the more accurate of its two choices.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from standwise.core.arrays import Floats, Integers
from standwise.core.fitting.folds import assign_folds, whole_units
from standwise.core.tables.plot_table import PlotTable
from standwise.core.validation.choice import accuracy_of_choice
from standwise.core.validation.comparison import compare
from standwise.core.validation.splits import SplitPlan
from standwise.core.workflows.candidates import default_methods

from ..harness import rscript

FOLDS = 10
# The file, the response, the first of the predictors that fill its last columns, and any clusters.
TABLES = {
    "romeo_malette": ("plots.csv", "AGB_ha", "avg", ""),
    "orivesi": ("plots.csv", "volume", "blue", ""),
    "quatre_montagnes": ("plots.csv", "G_m2_ha", "zmax", "cluster_id"),
    "bartlett": ("plots_with_source_predictors.csv", "agb02_mg_ha", "ELEV", ""),
}
PEERS = """
suppressMessages({library(ranger); library(glmnet)}); set.seed(1)
d <- as.matrix(read.csv('FILE')); fold <- d[, 1]; y <- d[, 2]; x <- d[, -(1:2)]
p <- matrix(0, length(y), 2)
for (k in unique(fold)) {
  out <- fold == k; unseen <- x[out, , drop = FALSE]
  p[out, 1] <- predict(ranger(x = x[!out, ], y = y[!out], num.threads = 1), unseen)$predictions
  p[out, 2] <- predict(suppressWarnings(cv.glmnet(x[!out, ], y[!out])), unseen, s = 'lambda.min')
}
cat(p)
"""


def read(folder: Path, name: str) -> PlotTable:
    file, response, first, cluster = TABLES[name]
    table = pd.read_csv(folder / name / file)
    predictors = list(table.loc[:, first:])
    table = table.dropna(subset=[response, *predictors])
    groups = pd.factorize(table[cluster])[0] if cluster else None
    X, y = table[predictors].to_numpy(float), table[response].to_numpy(float)
    return PlotTable(X, y, tuple(predictors), response, np.arange(len(y)), cells=groups)


def by_peers(plots: PlotTable, folds: Integers) -> Floats:
    """The prediction of each plot from the other folds: a row for ranger, one for cv.glmnet."""
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "plots.csv")
        pd.DataFrame(np.column_stack([folds, plots.y, plots.X])).to_csv(file, index=False)
        printed = rscript(PEERS.replace("FILE", file.as_posix())).split()
    return np.maximum(np.array(printed, float).reshape(2, -1), 0)


def mean_rmse(plots: PlotTable, repeats: int) -> dict[str, float]:
    """Of each method; and `se`, the standard error of the blend's gain on ranger, in points."""
    folds = np.array([assign_folds(len(plots.y), FOLDS, plots.groups, s) for s in range(repeats)])
    ranger, glmnet = np.stack([by_peers(plots, each) for each in folds], axis=1)
    ours = compare(plots, default_methods(seed=0), SplitPlan("kfold", folds, plots.groups, ""))
    predictions = {
        "ranger": ranger,
        "cv.glmnet": glmnet,
        "blend": next(each for each in ours.results if each.method.learner == "blend").predictions,
        "choice": accuracy_of_choice(ours, tolerance=0).predictions,
    }
    squares = {name: (predicted - plots.y) ** 2 for name, predicted in predictions.items()}
    rmse = {name: np.sqrt(each.mean(axis=1)).mean() for name, each in squares.items()}
    units = whole_units(len(plots.y), plots.groups)
    drawn = np.random.default_rng(0).integers(units.max() + 1, size=(4000, units.max() + 1))
    blend, forest = (
        np.bincount(units, squares[name].mean(axis=0))[drawn].sum(axis=1)
        for name in ("blend", "ranger")
    )
    return {**rmse, "se": 100 * np.sqrt(blend / forest).std()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    rmse = pd.DataFrame(
        {name: mean_rmse(read(arguments.data, name), arguments.repeats) for name in TABLES}
    ).T
    print(f"RMSE, {arguments.repeats} × {FOLDS}-fold\n{rmse.round(2)}")
    print(f"The mean gain's standard error is {np.linalg.norm(rmse.se) / len(rmse):.1f} points.")
    better_peer = rmse[["ranger", "cv.glmnet"]].min(axis=1)
    for name in ("blend", "choice"):
        change = 100 * pd.DataFrame(
            {"ranger": rmse[name] / rmse["ranger"] - 1, "better peer": rmse[name] / better_peer - 1}
        )
        print(f"\n{name}, % above:\n{pd.concat([change, change.agg(['mean', 'max'])]).round(1)}")


if __name__ == "__main__":
    main()
