"""How often the 95% GREG interval holds the true mean, over repeated samples of a known forest.

python -m benchmarks.checks.area_coverage [SAMPLES] [FOLDER OF THE TRAUNSTEIN DATA]
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from standwise.core.arrays import Floats, Integers
from standwise.core.execution.tasks import map_tasks
from standwise.core.plots.canopy_metrics import canopy_metrics
from standwise.core.plots.height_table import HeightPlots
from standwise.core.predictors.definition import Inputs, Recipe, define_predictors
from standwise.core.predictors.lidar.height_metrics import HeightMetrics
from standwise.core.raster.shapes import read_features, read_shapes
from standwise.core.survey.clusters import find_clusters
from standwise.core.survey.estimators import Sample, estimate_mean
from standwise.core.tables.plot_table import PlotTable, prepare_table
from standwise.core.validation.comparison import validate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation
from standwise.core.workflows.example import RESPONSE, simulate_landscape

METHODS = (("stepwise", "linear"), ("lasso", "forest"), ("all", "blend"))
SETTINGS = {"trees": 100}


@dataclass(frozen=True)
class Population:
    name: str
    X: Floats
    y: Floats
    # From a seed to the units drawn, their clusters, and the groups that folds keep whole.
    draw: Callable[[int], tuple[Integers, Integers | None, Integers]]
    # Each unit's place, and the area in m², if the clusters are to be found and not told.
    layout: tuple[Floats, float] | None = None


def landscapes() -> list[Population]:
    landscape = simulate_landscape(250)
    forest = ~np.isnan(landscape.biomass)
    with tempfile.TemporaryDirectory() as folder:
        image, dem = Path(folder, "image.tif"), Path(folder, "dem.tif")
        landscape.write("image", image)
        landscape.write("dem", dem)
        recipe = Recipe(indices=["NDVI", "NDMI"], texture_of=["B8"], textures={"windows": [5]})
        graph = define_predictors(Inputs(image, dem=dem), recipe).graph()
        X = np.asfortranarray(graph.stack(graph.grid.window)[:, forest].T)
    unit_at = np.cumsum(forest).reshape(forest.shape) - 1

    def draw(clustered: bool, seed: int) -> tuple[Integers, Integers | None, Integers]:
        plots = landscape.draw_plots(120 if clustered else 100, clustered, seed)
        centres = np.array([shape.centre for shape in read_shapes(plots, plots.crs)])
        columns, rows = landscape.grid.to_pixels(centres).astype(int).T
        clusters = plots.table["cluster"].to_numpy() if clustered else None
        units = unit_at[rows, columns]
        return units, clusters, units if clusters is None else clusters

    y = landscape.biomass[forest].astype(float)
    cell = landscape.grid.cell_size
    layout = np.argwhere(forest) * cell, len(y) * cell**2
    return [
        Population(f"simulated {RESPONSE}, 100 single plots", X, y, partial(draw, False)),
        Population(f"simulated {RESPONSE}, 120 plots in clusters", X, y, partial(draw, True)),
        Population("the same without GROUP", X, y, partial(draw, True), layout),
    ]


def traunstein(folder: Path) -> Population:
    plots = read_features(folder / "plots_25m.gpkg")
    _, sampled = canopy_metrics(folder / "chm_1m.tif", HeightMetrics(), plots=HeightPlots(plots))
    table = prepare_table(sampled.table, "agb_mg_ha")

    def draw(seed: int) -> tuple[Integers, None, Integers]:
        units = np.random.default_rng(seed).integers(len(table.y), size=60)
        return units, None, units

    return Population("Traunstein, 60 of 288 plots", table.X, table.y, draw)


def covers(population: Population, selector: str, learner: str, seed: int) -> tuple[bool, float]:
    units, clusters, groups = population.draw(seed)
    X, y = population.X[units].astype(float, order="C"), population.y[units]
    names = tuple(map(str, range(X.shape[1])))
    table = PlotTable(X, y, names, "agb", np.arange(len(y)), groups, clusters)
    if population.layout:
        places, area = population.layout
        table = PlotTable(X, y, names, "agb", table.rows, units, coordinates=places[units])
        clusters = find_clusters(places[units], area)
    method = Method(selector, learner, SETTINGS, seed)
    plan = Validation(repeats=1, seed=seed).design(table)
    held_out = validate(table, method, plan).predictions[0]
    map_mean = float(method.fit(X, y, plan.groups).predict(population.X).mean())
    _, greg = estimate_mean(Sample(y, held_out, clusters), map_mean)
    return greg.ci_low <= population.y.mean() <= greg.ci_high, greg.relative_efficiency


def main() -> None:
    samples = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    populations = [*(traunstein(Path(folder)) for folder in sys.argv[2:]), *landscapes()]
    print("| Population | Method | Coverage | Median relative efficiency |\n|---|---|---|---|")
    for population in populations:
        for selector, learner in METHODS:
            trial = partial(covers, population, selector, learner)
            held, gains = np.array(list(map_tasks(trial, range(samples)))).T
            cells = f"{selector} + {learner} | {held.mean():.1%} | {np.median(gains):.1f}"
            print(f"| {population.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
