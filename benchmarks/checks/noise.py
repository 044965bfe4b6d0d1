"""Each selector's nested R² on simulated tables of pure noise. An honest mean is at most 0.02.

python benchmarks/checks/noise.py [--tables 20] [selector[+learner] ...]
"""

from __future__ import annotations

import argparse

import numpy as np

from standwise.core.selection.catalog import SELECTORS
from standwise.core.tables.plot_table import PlotTable
from standwise.core.validation.comparison import validate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation

PLOTS, PREDICTORS = 81, 181
LIMIT = 0.02
# The learner that each selector is meant for, where that is not the linear one.
LEARNER_OF = {
    **dict.fromkeys(
        ("all", "rf_ranking", "rf_conditional", "stepwise_rf", "boruta", "vsurf", "rfe"), "forest"
    ),
    "ga_tuned": "knn",
}


def noise_r2(selector: str, learner: str, folds: int, seed: int) -> float:
    random = np.random.default_rng(seed)
    names = tuple(f"x{column}" for column in range(PREDICTORS))
    X, y = random.normal(size=(PLOTS, PREDICTORS)), random.normal(230, 50, PLOTS)
    table = PlotTable(X, y, names, "noise", np.arange(PLOTS))
    plan = Validation("kfold", folds, repeats=1, seed=seed).design(table)
    return validate(table, Method(selector, learner, seed=seed), plan).scores.r2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(SELECTORS))
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--folds", type=int, default=5)
    options = parser.parse_args()
    print(f"{options.tables} tables of {PLOTS} × {PREDICTORS}, {options.folds} folds")
    print(f"{'method':28}{'mean R²':>9}{'lowest':>9}{'highest':>9}")
    honest = True
    for method in options.methods:
        selector, _, learner = method.partition("+")
        learner = learner or LEARNER_OF.get(selector, "linear")
        r2 = [noise_r2(selector, learner, options.folds, seed) for seed in range(options.tables)]
        passed = bool(np.mean(r2) <= LIMIT)
        honest &= passed
        figures = f"{np.mean(r2):9.3f}{min(r2):9.3f}{max(r2):9.3f}"
        print(
            f"{selector + ' + ' + learner:28}{figures}{'' if passed else '  TOO HIGH'}", flush=True
        )
    return 0 if honest else 1


if __name__ == "__main__":
    raise SystemExit(main())
