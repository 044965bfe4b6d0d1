"""Size and power of the tests of pairs, and coverage of the intervals of scores and shares."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from standwise.core import (
    AreaSettings,
    Method,
    PlotTable,
    Validation,
    compare,
    estimate_area,
    evaluate,
    simulate_landscape,
)
from standwise.core.raster.writing import raster_writer
from standwise.core.validation.calibration import score_intervals
from standwise.core.validation.metrics import score

TESTS = ["mse_p_holm", "r2_p_holm", "rank_p_holm"]
# The weights of the two methods' own predictors.
TRUTHS = {"neither helps": (0, 0), "both help": (0.45, 0.45), "one helps": (0.7, 0)}


def draw(random: np.random.Generator, plots: int, weights: tuple[float, float]) -> PlotTable:
    """Both methods get x0, and three predictors of their own. Errors are skewed and unequal."""
    X = random.normal(size=(plots, 7))
    noise = (random.gamma(4, 0.5, plots) - 2) * np.exp(0.3 * X[:, 0])
    y = 20 + X[:, 0] + X[:, [1, 4]] @ weights + noise
    return PlotTable(X, y, tuple(f"x{j}" for j in range(7)), "y", np.arange(plots))


def pairs_and_scores(learner: str, weights: tuple[float, float], draws: int) -> pd.Series:
    """The per cent of draws that each test rejects, and that each interval covers."""
    random, method, rows = np.random.default_rng(0), Method("all", learner), []
    population = draw(random, 5000, weights)
    for _ in range(draws):
        table = draw(random, 80, weights)
        plan = Validation(repeats=1).design(table)
        comparison = compare(table, [method], plan, {"a": range(4), "b": [0, 4, 5, 6]})
        row = dict(evaluate(comparison).pairs.loc[0, TESTS] < 0.05)
        final = method.fit(table.X[:, :4], table.y)
        truth = score(population.y, final.predict(population.X[:, :4]))
        limits = score_intervals(table.y, comparison.results[0].predictions, None)._asdict()
        rows.append(
            row | {k: low <= getattr(truth, k) <= high for k, (low, high) in limits.items()}
        )
    return 100 * pd.DataFrame(rows).mean()


def shares(draws: int, plots: int = 200) -> pd.DataFrame:
    """Of a map that is pulled to the mean, on the simulated example."""
    landscape, thresholds = simulate_landscape(200), [100, 300, 400]
    truth = landscape.biomass
    noisy = truth + np.random.default_rng(0).normal(0, 55, truth.shape)
    mapped = np.nanmean(truth) + 0.7 * (noisy - np.nanmean(truth))
    true = np.array([np.mean(truth[~np.isnan(truth)] > each) for each in thresholds])
    settings = AreaSettings("agb_mg_ha", "", design="probability", thresholds=thresholds)
    with TemporaryDirectory() as folder:
        with raster_writer(path := Path(folder, "map.tif"), landscape.grid, ["agb"]) as write:
            write(landscape.grid.window, [mapped.astype(np.float32)])
        found = [
            estimate_area(path, landscape.draw_plots(plots, seed=seed), None, settings).shares
            for seed in range(draws)
        ]
    rows = pd.concat(
        each.assign(true=true, covered=(each.ci_low <= true) & (true <= each.ci_high))
        for each in found
    )
    return 100 * rows.groupby("threshold")[["true", "of_map", "share", "covered"]].mean()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    draws = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(shares(draws).round(1), flush=True)
    for learner in ("linear", "knn"):
        found = {
            name: pairs_and_scores(learner, weights, draws) for name, weights in TRUTHS.items()
        }
        print(learner, pd.DataFrame(found).T.round(1), sep="\n", flush=True)
