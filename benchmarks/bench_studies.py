"""The comparison of each of the five studies, at its paper's size, on simulated tables.

As a script it prints CPU seconds for a part of each study's splits, and scales them to the whole.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Case
from standwise.core import PlotTable, Validation, compare, cross_methods, evaluate
from standwise.core.validation.splits import NEVER_TESTED


@dataclass(frozen=True)
class Study:
    plots: int
    groups: Sequence[int]  # the number of predictors in each group that is compared
    selectors: str
    learners: str
    validation: Validation
    settings: Mapping[str, Any] = field(default_factory=dict)
    extra: Sequence[str] = ()


STUDIES = {
    "linear": Study(
        802,
        [342],
        "all stepwise aic bic cp lasso adaptive_lasso scad garrote",
        "linear",
        Validation("kfold", 10, 5),
        {"screen": True},
        ["all+ridge"],
    ),
    "lidar": Study(
        145,
        [20],
        "all best_single ga_aic ga_rmse rf_conditional",
        "logistic",
        Validation("holdout", repeats=100),
    ),
    "stepwise_forest": Study(
        81,
        [20, 180],
        "stepwise rf_ranking boruta vsurf stepwise_rf",
        "forest",
        Validation("loo"),
        {"trees": 200, "tune_forest": True, "max_vif": 5},
    ),
    "learners": Study(
        99,
        [45],
        "ga_tuned",
        "linear knn svr model_trees",
        Validation("loo"),
        {"ga_runs": 5, "ga_population": 20, "ga_generations": 20},
    ),
    "pca_texture": Study(
        89_324,
        [70, 77, 77, 150],
        "rfe",
        "forest",
        Validation("holdout", repeats=1),
        {"trees": 100, "rfe_tune": True},
    ),
}


def simulated(plots: int, predictors: int) -> PlotTable:
    """Predictors that share twelve factors, of which three drive the response."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(plots, 12))
    X = factors[:, np.arange(predictors) % 12] + 0.25 * random.normal(size=(plots, predictors))
    y = 300 / (1 + np.exp(factors[:, :3] @ [0.8, -0.5, 0.3])) + random.normal(0, 35, plots)
    return PlotTable(
        X, y.clip(0), tuple(f"x{j}" for j in range(predictors)), "agb", np.arange(plots)
    )


def run(study: Study, splits: int | None = None) -> tuple[int, int]:
    """All the splits, or the first few. Returns how many were run, and how many there are."""
    table = simulated(study.plots, max(study.groups))
    plan = study.validation.design(table)
    total = len(plan.splits)
    if splits:
        folds = np.where(plan.split_numbers < splits, plan.folds, NEVER_TESTED)
        plan = replace(plan, folds=folds[(folds != NEVER_TESTED).any(axis=1)])
    methods = cross_methods(
        study.selectors.split(), study.learners.split(), study.extra, study.settings
    )
    comparison = compare(
        table, methods, plan, {f"group {i}": range(size) for i, size in enumerate(study.groups)}
    )
    if not splits:
        evaluate(comparison)
    return len(plan.splits), total


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    for name, study in STUDIES.items():
        size = f"{study.plots:,} × {max(study.groups)}"
        work = (
            partial(run, replace(study, plots=30, groups=[4]), 1) if quick else partial(run, study)
        )
        yield Case(f"Study: {name}", size, work)


if __name__ == "__main__":
    for name, _, splits in (argument.partition("=") for argument in sys.argv[1:]):
        run(replace(STUDIES[name], plots=30, groups=[4]), 1)  # compiles
        start = time.process_time()
        done, total = run(STUDIES[name], int(splits or 0))
        seconds = time.process_time() - start
        print(
            f"{name}: {seconds:.1f} CPU-s for {done} of {total} splits",
            flush=True,
        )
