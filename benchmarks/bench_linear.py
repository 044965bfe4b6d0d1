"""The ten-method linear study, and the exact subset search, beside R."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from standwise.core.tables.plot_table import PlotTable, prepare_table
from standwise.core.validation.comparison import compare
from standwise.core.validation.evaluation import evaluate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation

from .harness import Case, processing_run, r_seconds

SELECTORS = ("all", "stepwise", "aic", "bic", "cp", "lasso", "adaptive_lasso", "scad", "garrote")
METHODS = [*(Method(selector, "linear") for selector in SELECTORS), Method("all", "ridge")]
FOLDS = 10

# R does less than we do: no stepwise F-tests, SCAD or garrote, and one search for both BIC and Cp.
R_STUDY = """
for (pass in 1:{repeats}) {{
  fold <- sample(rep_len(1:{folds}, nrow(d)))
  for (k in 1:{folds}) {{
    train <- d[fold != k, ]; test <- d[fold == k, ]
    x <- as.matrix(train[-1]); unseen <- as.matrix(test[-1])
    full <- lm(y ~ ., train); predict(full, test)
    predict(step(full, trace = 0), test)
    found <- regsubsets(x, train$y, nvmax = ncol(x)); scores <- summary(found)
    for (size in c(which.min(scores$bic), which.min(scores$cp))) {{
      b <- coef(found, size); b[1] + unseen[, names(b)[-1], drop = FALSE] %*% b[-1]
    }}
    predict(cv.glmnet(x, train$y, alpha = 0), unseen, s = 'lambda.min')
    lasso <- cv.glmnet(x, train$y); predict(lasso, unseen, s = 'lambda.min')
    weights <- 1 / pmax(abs(coef(lasso, s = 'lambda.min')[-1]) * apply(x, 2, sd), 1e-6)
    predict(cv.glmnet(x, train$y, penalty.factor = weights), unseen, s = 'lambda.min')
  }}
}}"""
R_SEARCH = "summary(regsubsets(y ~ ., d, nvmax = ncol(d) - 1, really.big = TRUE))"


def simulated(plots: int, predictors: int) -> pd.DataFrame:
    """Correlated predictors, with effects that fade from strong to nothing, and much noise."""
    random = np.random.default_rng(predictors)
    X = random.normal(size=(plots, 4)) @ random.normal(size=(4, predictors))
    X += random.normal(size=X.shape)
    signal = X @ (random.normal(size=predictors) * 0.8 ** np.arange(predictors))
    table = pd.DataFrame(X).add_prefix("x")
    table.insert(0, "y", 150 + 25 * signal / signal.std() + random.normal(0, 30, plots))
    return table


def prepared(frame: pd.DataFrame) -> PlotTable:
    return prepare_table(frame, "y", list(frame.columns[1:]))


def study(table: PlotTable, repeats: int) -> None:
    evaluate(compare(table, METHODS, Validation("kfold", FOLDS, repeats).design(table)))


def search(table: PlotTable) -> None:
    for selector in "bic", "cp":
        Method(selector).make_selector().fit(table.X, table.y)


def in_r(frame: pd.DataFrame, path: Path, work: str) -> partial[float]:
    frame.to_csv(path, index=False)
    setup = f"library(leaps); library(glmnet); set.seed(0); d <- read.csv('{path.as_posix()}')"
    return partial(r_seconds, setup, work)


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    plots, predictors, repeats = (60, 6, 1) if quick else (802, 21, 5)
    frame, path = simulated(plots, predictors), folder / "study.csv"
    size = f"{plots} × {predictors}, {repeats} × {FOLDS} folds"
    peers = {"R, 7 methods": in_r(frame, path, R_STUDY.format(repeats=repeats, folds=FOLDS))}
    yield Case(
        "Linear study, 10 methods",
        size,
        partial(study, prepared(frame), repeats),
        peers,
        target=10,
        tenfold=partial(study, prepared(simulated(10 * plots, predictors)), repeats),
    )
    through_qgis = partial(
        processing_run,
        "comparemethods",
        TABLE=path,
        RESPONSE="y",
        PREDICTORS=list(frame.columns[1:]),
        SELECTORS=list(SELECTORS),
        LEARNERS=["linear"],
        EXTRA_METHODS="all+ridge",
        VALIDATION="kfold",
        FOLDS=FOLDS,
        REPEATS=repeats,
        OUTPUT=folder / "study.gpkg",
        REPORT=folder / "study.html",
    )
    yield Case("Linear study with report", size, through_qgis, peers, 4, "processing.run")

    for width in (8,) if quick else (30, 40):
        frame = simulated(plots, width)
        leaps = {"leaps": in_r(frame, folder / f"search_{width}.csv", R_SEARCH)}
        ours = partial(search, prepared(frame))
        yield Case("Exact best subset, BIC and Cp", f"{plots} × {width}", ours, leaps, target=1)
