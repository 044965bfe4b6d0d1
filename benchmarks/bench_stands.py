"""Small-area estimates beside nlme and samplics, many stands, and several responses."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from standwise import core as sw
from standwise.core.estimation.area import rows_named
from standwise.core.raster.shapes import polygon_geometry
from standwise.core.survey.small_areas import zone_means

from .harness import Case, PeerMissing, peer_program, r_seconds

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_NLME = "fit <- lme(y ~ x, d, ~ 1 | zone); predict(fit, data.frame(x = 0, zone = unique(d$zone)))"
_SAMPLICS = """
import sys, time, numpy as np
from samplics import EblupUnitModel
y, x, zone = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1).T
start, model, zones = time.perf_counter(), EblupUnitModel(), np.unique(zone)
model.fit(y, x[:, None], zone)
model.predict(np.zeros((len(zones), 1)), zones)
print(time.perf_counter() - start)
"""


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    for zones in (30,) if quick else (400, 4000):
        yield _small_areas(folder, zones)

    landscape = sw.simulate_landscape(100 if quick else 600)
    paths = {name: folder / f"{name}.tif" for name in ("image", "mask")}
    for name, path in paths.items():
        landscape.write(name, path)
    plots, out = landscape.draw_plots(40 if quick else 200), folder / "map.tif"
    y, rng = plots.table.agb_mg_ha, np.random.default_rng(0)
    more = {f"root_{n}": y ** (1 / n) * rng.lognormal(0, 0.1, len(y)) for n in (2, 3, 4)}
    plots = plots.with_columns(pd.DataFrame(more))
    inputs = sw.Inputs(image=paths["image"])
    one = partial(sw.map_biomass, plots, "agb_mg_ha", inputs, out, mask=paths["mask"])
    size = f"{len(y)} plots, {len(landscape.biomass)}²"
    four = partial(one, more_responses=list(more))
    yield Case("Four responses in one step", size, four, {"One response": one}, target=1 / 2.5)

    across = 5 if quick else 142
    mapped = one()
    grid, corners = mapped.summary.grid, np.indices((across, across)).reshape(2, -1).T
    shapes = (grid.to_map((corner + _SQUARE) * grid.width / across) for corner in corners)
    table = pd.DataFrame({"stand": range(across**2)})
    stands = sw.Features(table, tuple(map(polygon_geometry, shapes)), grid.crs)

    def stand_map() -> None:
        estimates = sw.estimate_area(out, mapped.plots, stands, mask=paths["mask"])
        estimates.stands()
        sw.write_area_report(folder / "stands.html", estimates)

    yield Case("Stand map and report", f"{across**2:,} stands", stand_map)


def _small_areas(folder: Path, zones: int) -> Case:
    rng, path = np.random.default_rng(0), folder / f"plots_{zones}.csv"
    zone, x = rng.integers(zones, size=3 * zones), rng.normal(250, 50, 3 * zones)
    y = x + rng.normal(0, 18, zones)[zone] + rng.normal(0, 25, len(x))
    pd.DataFrame({"y": y, "x": x, "zone": zone}).to_csv(path, index=False)
    members, means = rows_named(range(zones), zone), rng.normal(250, 40, (zones, 1))
    peers = {
        "nlme (no errors)": partial(r_seconds, f"library(nlme); d <- read.csv('{path}')", _NLME)
    }
    if zones < 1000:  # its matrices are plots × plots
        peers["samplics"] = partial(_samplics, path)
    ours = partial(zone_means, y, x[:, None], np.arange(len(y)), members, means)
    return Case("EBLUP with errors", f"{zones:,} zones, {len(y):,} plots", ours, peers, target=10)


def _samplics(path: Path) -> float:
    if "samplics" not in peer_program("python", "-m", "pip", "list"):
        raise PeerMissing("samplics")
    return float(peer_program("python", "-c", _SAMPLICS, path).split()[-1])
