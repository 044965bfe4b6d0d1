"""Plot values from simulated tree lists, file to file."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.trees import stand

from .harness import Case, processing_run

_SPECIES = 2000


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    fields = {"PLOT_FIELD": "plot", "DIAMETER": "d", "HEIGHT": "h", "PLOT_AREA": 500}
    run = partial(processing_run, "plotbiomass", OUTPUT=folder / "biomass.gpkg", **fields)
    count = 200 if quick else 100_000
    stand(count // 25, 25).to_csv(folder / "trees.csv", index=False)
    ours = partial(run, TREES=folder / "trees.csv", WOOD_DENSITY=0.6)
    yield Case("Plot biomass", f"{count:,} trees", ours, interface="processing.run")
    ours = partial(run, **tropical(folder, 10 * count), REPORT=folder / "trees.html")
    work = "Plot biomass with height curves, 2,000 species, errors and report"
    yield Case(work, f"{10 * count:,} trees", ours, interface="processing.run")


def tropical(folder: Path, count: int) -> dict[str, Path | str]:
    """A fifth of the trees have a height, and four fifths of the species a density."""
    rng, trees = np.random.default_rng(0), stand(count // 25, 25, plot_sd=0.06)
    names = np.array([f"Genus{n // 10} species{n}a" for n in range(_SPECIES)])
    trees["species"] = names[rng.geometric(0.005, count) % _SPECIES]
    trees["h"] = trees.h.where(rng.random(count) < 0.2)
    trees.to_csv(folder / "tropical.csv", index=False)
    table = {"species": names, "wood_density": rng.uniform(0.3, 0.9, _SPECIES), "sd": 0.07}
    pd.DataFrame(table).sample(frac=0.8, random_state=0).to_csv(folder / "wood.csv", index=False)
    files = {"TREES": folder / "tropical.csv", "SPECIES_TABLE": folder / "wood.csv"}
    return {**files, "SPECIES": "species"}
