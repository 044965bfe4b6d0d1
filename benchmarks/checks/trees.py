"""Heights from curves, and whether the errors of plot values cover the truth in simulation.

    python -m benchmarks.checks.trees [HARVEST.csv]

The file is Chave et al.'s felled trees, with the columns site, d_cm, h_m and wood_density.
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd

from standwise.core.plots.allometry import chave2014
from standwise.core.plots.height_curves import fit_heights
from tests.trees import coverage

_DRAWS = 400


def heights(trees: pd.DataFrame, sample: int) -> dict[str, float]:
    """Biomass of the unmeasured trees over that with their measured heights, site by site."""
    rng, ratios, tall = np.random.default_rng(0), [], []
    for _, site in trees.groupby("site"):
        d, h, wd = site[["d_cm", "h_m", "wood_density"]].to_numpy().T
        for _ in range(10 if len(site) >= 2 * sample else 0):
            known, rest = np.split(rng.permutation(len(d)), [sample])
            fit = fit_heights((d[known], h[known], 0 * known), (d[rest], 0 * rest))
            ours, true = (chave2014(d[rest], at, wd[rest]).sum() for at in (fit.heights, h[rest]))
            ratios.append(ours / true - 1)
            tall += [(fit.heights[d[rest] > 70], h[rest][d[rest] > 70])]
    estimated, measured = np.hstack(tall).mean(axis=1)
    rmse = np.sqrt(np.mean(np.square(ratios)))
    return {"bias": np.mean(ratios), "rmse": rmse, "over 70 cm": estimated, "measured": measured}


if __name__ == "__main__":
    for source in ("allometry", "height", "density", "all"):
        print(source, coverage(source, _DRAWS))
    for file in sys.argv[1:]:
        print(pd.DataFrame({n: heights(pd.read_csv(file), n) for n in (30, 50)}).round(3))
