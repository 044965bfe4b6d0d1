"""The ten-method linear study on a plot table, and whether R chooses the same subsets.

    python -m benchmarks.checks.linear_study TABLE.csv RESPONSE FIRST_PREDICTOR

The predictors are the columns from FIRST_PREDICTOR to the last.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import pandas as pd

from standwise.core.linear.branch_and_bound import MOST_SEARCHED
from standwise.core.tables.plot_table import PlotTable, prepare_table
from standwise.core.validation.comparison import compare
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation

from ..bench_linear import METHODS, R_SEARCH
from ..harness import PeerMissing, rscript


def subsets_in_r(table: PlotTable) -> dict[str, list[int]]:
    lines = {"aic": "names(coef(step(lm(y ~ ., d), trace = 0)))"}
    if len(table.names) <= MOST_SEARCHED:
        lines |= {key: f"names(which(s$which[which.min(s${key}), ]))" for key in ("bic", "cp")}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plots.csv")
        pd.DataFrame(table.X).add_prefix("x").assign(y=table.y).to_csv(path, index=False)
        setup = (
            f"library(leaps); d <- read.csv('{path.as_posix()}'); delayedAssign('s', {R_SEARCH})"
        )
        printed = rscript(
            "; ".join([setup, *(f"cat({x}[-1], fill = 1e6)" for x in lines.values())])
        )
    return {
        key: sorted(int(name[1:]) for name in line.split())
        for key, line in zip(lines, printed.splitlines()[-len(lines) :], strict=True)
    }


def main(path: str, response: str, first: str) -> None:
    frame = pd.read_csv(path)
    table = prepare_table(frame, response, list(frame.loc[:, first:]))
    comparison = compare(table, METHODS, Validation("kfold", 10, 5).design(table))
    print(f"{len(table.y)} plots, {len(table.names)} predictors, 5 × 10 folds")
    for result in comparison.results:
        scores = f"R² {result.scores.r2:6.3f}  RMSE {result.scores.rmse:7.2f}"
        print(f"{result.name:24} {scores}  predictors {result.n_variables:4.1f}")
    try:
        for key, expected in subsets_in_r(table).items():
            found = Method(key).make_selector().fit(table.X, table.y).selected_.tolist()
            print(f"{key}: " + ("same as R" if found == expected else f"{found}, R {expected}"))
    except PeerMissing:
        print("R is not installed, so the subsets were not compared.")


if __name__ == "__main__":
    main(*sys.argv[1:])
