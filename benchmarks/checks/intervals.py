"""How much unseen truth the 90% pixel intervals cover: overall, and in each third of the range.

    python benchmarks/checks/intervals.py [--samples 20] [--plots 200] [--learners linear forest]
        [--table plots.csv RESPONSE PREDICTOR,PREDICTOR]

The aim is 87 to 93% overall and at least 80% in every third, as a mean over samples of plots.
The populations are simulated. A real table is split instead: a fifth of its plots stay unseen.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd

from standwise.core.learners.catalog import LEARNERS
from standwise.core.mapping.training import train
from standwise.core.tables.plot_table import PlotTable, prepare_table
from standwise.core.validation.comparison import validate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation
from standwise.core.workflows.example import RESPONSE, simulate_landscape

COVERAGE = 0.9
PIXELS = 4000
Draw = Callable[[np.random.Generator], tuple[PlotTable, PlotTable]]


def even(random: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    X = random.normal(size=(n, 5))
    return X, 250 + 50 * X[:, 0] - 25 * X[:, 1] + random.normal(0, 30, n)


def lidar(random: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Biomass is a power of height, with errors in proportion."""
    height, cover = 30 * random.beta(2, 3, n), random.beta(5, 2, n)
    X = np.column_stack([height, cover, 1.3 * height + random.normal(0, 2, n), random.random(n)])
    return X, 5 * height**1.4 * cover * random.lognormal(0, 0.25, n)


def optical(random: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The signal saturates, and a tenth of the ground is bare."""
    biomass = random.gamma(2.5, 70, n) * (random.random(n) > 0.1)
    signals = np.exp(-biomass[:, None] / [60, 120, 200, 1e9])
    return signals + random.normal(0, 0.08, signals.shape), biomass


@cache
def forest_pixels() -> np.ndarray:
    rasters = simulate_landscape().rasters
    layers = [*rasters["image"].values(), *rasters["dem"].values(), rasters["truth"][RESPONSE]]
    return np.stack(layers, axis=-1)[rasters["mask"]["forest"] > 0].astype(float)


def landscape(random: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The bands and elevation of the example data."""
    pixels = random.choice(forest_pixels(), n, replace=False)
    return pixels[:, :-1], pixels[:, -1]


def simulated(
    population: Callable[..., tuple[np.ndarray, np.ndarray]],
    plots: int,
    random: np.random.Generator,
) -> tuple[PlotTable, PlotTable]:
    X, y = population(random, plots + PIXELS)
    rows = np.arange(len(y))
    table = PlotTable(X, y, tuple(f"x{c}" for c in range(X.shape[1])), "biomass", rows)
    return table.take(rows < plots), table.take(rows >= plots)


def split(table: PlotTable, random: np.random.Generator) -> tuple[PlotTable, PlotTable]:
    unseen = random.permutation(len(table.y)) % 5 == 0
    return table.take(~unseen), table.take(unseen)


def counts(draw: Draw, learner: str, seed: int) -> np.ndarray:
    """Covered and all unseen values: overall, in thirds by count, and in thirds by width."""
    table, unseen = draw(np.random.default_rng(seed))
    plan = Validation("kfold", repeats=1, seed=seed).design(table)
    method = Method("all", learner, {"trees": 100}, seed)
    model = train(table, plan, validate(table, method, plan)).model
    predicted = model.predict(unseen.X)
    lower, upper = model.interval(predicted, COVERAGE)
    covered = (lower <= unseen.y) & (unseen.y <= upper)
    by_count = np.digitize(predicted, np.quantile(predicted, [1 / 3, 2 / 3]))
    by_width = np.digitize(predicted, np.linspace(predicted.min(), predicted.max(), 4)[1:3])
    parts = [by_count >= 0, *(third == k for third in (by_count, by_width) for k in range(3))]
    return np.array([(covered[part].sum(), part.sum()) for part in parts]).T


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=20)
    parser.add_argument("--plots", type=int, default=200)
    parser.add_argument("--learners", nargs="+", default=list(LEARNERS))
    parser.add_argument("--table", nargs=3)
    options = parser.parse_args()
    populations = even, lidar, optical, landscape
    draws = {p.__name__: partial(simulated, p, options.plots) for p in populations}
    if options.table:
        path, response, predictors = options.table
        table = prepare_table(pd.read_csv(path), response, predictors.split(","))
        draws = {response: partial(split, table)}
    print(
        f"{'':20}{'overall':>8}{'thirds by count':>21}{'thirds by width':>21}{'single samples':>18}"
    )
    passed = True
    for name, draw in draws.items():
        for learner in options.learners:
            runs = np.array([counts(draw, learner, seed) for seed in range(options.samples)])
            overall, *thirds = 100 * runs[:, 0].sum(axis=0) / runs[:, 1].sum(axis=0)
            singles = 100 * runs[:, 0, 0] / runs[:, 1, 0]
            good = 87 <= overall <= 93 and min(thirds) >= 80
            passed &= good
            print(
                f"{name:10.9}{learner:10}{overall:8.1f}{''.join(f'{t:7.1f}' for t in thirds)}"
                f"{singles.min():10.1f} to {singles.max():.1f}{'' if good else '  MISSED'}",
                flush=True,
            )
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
