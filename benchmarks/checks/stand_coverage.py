"""How often the intervals of stands hold, and how near their means come. All data are simulated.

`python -m benchmarks.checks.stand_coverage [model|steps|chosen|classes ...] [--samples N]`
"""

from __future__ import annotations

import argparse
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.special import stdtrit

from standwise import core as sw
from standwise.core.arrays import Booleans, Floats
from standwise.core.estimation.area import rows_named
from standwise.core.raster.shapes import polygon_geometry
from standwise.core.raster.writing import raster_writer
from standwise.core.survey.small_areas import zone_means

from . import surveys

Row = dict[str, object]
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_OWN_ERROR = 25


def model(folder: Path, samples: int) -> Iterator[Row]:
    """The model alone, on a map without bias whose errors are shared by stand, or are smooth."""
    layouts = [(12, 120, 18, 1), (12, 120, 35, 1), (12, 120, 8, 1), (12, 400, 18, 1)]
    layouts += [(20, 100, 18, 1), (30, 60, 18, 1), (12, 160, 18, 4)]
    for (across, plots, shared, tract), smooth in product(layouts, (False, True)):
        stands = np.kron(np.arange(across**2).reshape(across, -1), np.ones((8, 8), int))
        found = []
        for seed in range(4 * samples):
            rng = np.random.default_rng(seed)
            noise, (levels, errors) = (
                rng.normal(size=(3, *stands.shape)),
                rng.normal(size=(2, across**2))[:, stands],
            )
            errors = gaussian_filter(noise[2], 6, mode="wrap") if smooth else errors
            mapped = 250 + 45 * levels + 25 * noise[0]
            truth = mapped + shared * errors / errors.std() + _OWN_ERROR * noise[1]
            cells = rng.integers(len(stands), size=(plots // tract, 1, 2)) + 2 * _SQUARE[:tract]
            at = tuple(cells.reshape(-1, 2).T % len(stands))
            true, of_map = (np.bincount(stands.ravel(), v.ravel()) / 64 for v in (truth, mapped))
            members, units = rows_named(range(across**2), stands[at]), np.arange(plots) // tract
            fit = zone_means(
                truth[at], mapped[at][:, None], units, members, of_map[:, None], 1 / 64, True
            )
            hit = np.abs(fit.means - true) < stdtrit(fit.df, 0.975) * np.sqrt(fit.variances)
            found.append(_stands(hit, fit.means, of_map, true, stands[at], (truth - mapped)[at]))
        errors_are = f"{'smooth' if smooth else 'by stand'}, SD {shared}"
        about = {"stands": across**2, "plots": f"{plots // tract} × {tract}", "errors": errors_are}
        yield about | _summary(found)


def steps(folder: Path, samples: int) -> Iterator[Row]:
    """Through the public steps with their defaults, on 64 stands with 100 plots."""
    for skewed, learner in product((False, True), ("linear", "forest")):
        found = []
        for seed in range(samples):
            forest, rng = surveys.Forest(folder, skewed, seed=seed), np.random.default_rng(seed)
            survey = replace(surveys.at_random(forest, rng, 100), stands=_polygons())
            table = surveys.estimate(forest, survey, learner, folder / "map.tif").table
            rows, true = table.query("estimator == 'eblup' and zone != 'all'"), _means(forest.truth)
            of_map = table.query("estimator == 'synthetic'").set_index("zone")["mean"]
            own = {"hit": (rows.ci_low <= true) & (true <= rows.ci_high), "n": rows.n}
            errors = {"eblup": rows["mean"] - true, "map": rows.zone.map(of_map) - true}
            found.append(pd.DataFrame(own | errors | {"greg": np.nan}).dropna(subset="map"))
        yield {"skewed": skewed, "learner": learner} | _summary(found)


def chosen(folder: Path, samples: int) -> Iterator[Row]:
    """The whole area's model-based interval, from plots that are no probability sample."""
    for draw, skewed in product((surveys.in_one_half, surveys.where_well_stocked), (False, True)):
        found = []
        for seed in range(samples):
            forest = surveys.Forest(folder, skewed, seed=seed)
            survey = draw(forest, np.random.default_rng(seed))
            best = surveys.estimate(forest, survey, "linear", folder / "map.tif").headline
            truth = forest.truth.mean()
            found.append(
                [best.estimator == "eblup", best.ci_low <= truth <= best.ci_high, best.se / truth]
            )
        shares = dict(zip(("caught", "covers", "relative error"), np.mean(found, 0), strict=True))
        yield {"plots": draw.__name__, "skewed": skewed} | shares


def classes(folder: Path, samples: int) -> Iterator[Row]:
    """Without a map: 60 plots in five post-strata, and a class that holds a third of the area."""
    for skewed in (False, True):
        forest, found = surveys.Forest(folder, skewed), []
        seen = gaussian_filter(forest.truth, 3)
        with raster_writer(folder / "classes.tif", surveys.GRID, ["type"]) as write:
            write(
                surveys.GRID.window, [np.digitize(seen, np.quantile(seen, [0.1, 0.3, 0.6, 0.85]))]
            )
        state = np.indices(seen.shape)[1] < surveys.SIDE / 3
        for seed in range(10 * samples):
            cells = np.random.default_rng(seed).integers(surveys.SIDE, size=(60, 2))
            plots = forest.plots(cells, state=state[tuple(cells.T)].astype(int))
            settings = sw.AreaSettings(surveys.RESPONSE, by="state")
            estimates = sw.estimate_area(
                None, plots, None, settings, post_strata=folder / "classes.tif"
            )
            whole, own = estimates.headline, estimates.table.iloc[-1]
            total = (forest.truth * state).mean() * whole.area_ha
            found.append(
                [
                    whole.ci_low <= forest.truth.mean() <= whole.ci_high,
                    own.ci_low <= forest.truth[state].mean() <= own.ci_high,
                    own.total_low <= total <= own.total_high,
                ]
            )
        names = "post-stratified", "class's mean", "class's total"
        yield {"skewed": skewed} | dict(zip(names, np.mean(found, 0), strict=True))


def _stands(
    hit: Booleans, means: Floats, of_map: Floats, true: Floats, stand: Floats, residuals: Floats
) -> pd.DataFrame:
    own = pd.Series(residuals).groupby(stand).agg(["size", "mean"]).reindex(range(len(true)))
    errors = {"eblup": means - true, "map": of_map - true, "greg": of_map + own["mean"] - true}
    return pd.DataFrame({"hit": hit, "n": own["size"].fillna(0), **errors})


def _summary(found: list[pd.DataFrame]) -> Row:
    stands = pd.concat(found)
    squares, few = stands[["eblup", "map", "greg"]] ** 2, stands.n.between(1, 4)
    return {
        "covers, with plots": stands.hit[stands.n > 0].mean(),
        "without": stands.hit[stands.n == 0].mean(),
        "RMSE / map's": np.sqrt(squares.eblup.mean() / squares["map"].mean()),
        "/ GREG's": np.sqrt(squares.eblup[few].mean() / squares.greg[few].mean()),
    }


def _polygons(across: int = 8) -> sw.Features:
    corners = np.indices((across, across)).reshape(2, -1).T[:, ::-1]
    size, grid = surveys.SIDE // across, surveys.GRID
    outlines = tuple(polygon_geometry(grid.to_map(size * (each + _SQUARE))) for each in corners)
    return sw.Features(pd.DataFrame({"stand": range(across**2)}), outlines, grid.crs)


def _means(values: Floats, across: int = 8) -> Floats:
    return values.reshape(across, len(values) // across, across, -1).mean(axis=(1, 3)).ravel()


def main() -> None:
    checks = {check.__name__: check for check in (model, steps, chosen, classes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--samples", type=int, default=40)
    arguments = parser.parse_args()
    logging.getLogger("standwise").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, sw.running(threads=1):
        for name in arguments.checks:
            table = pd.DataFrame(checks[name](Path(folder), arguments.samples))
            print(table.dropna(axis=1).round(3).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
