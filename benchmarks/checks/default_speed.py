"""Processor time of what users get by default, on a simulated landscape and one thread.

Either candidate may win, so each is timed, mapping from file to file with intervals.

    python benchmarks/checks/default_speed.py [--side 1536] [--draws 3] [--plots 200 ...]

Only the public API is used, so the file also runs under an earlier release.
"""

from __future__ import annotations

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from standwise import core as sw


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1536)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--plots", type=int, nargs="+", default=[200])
    arguments = parser.parse_args()
    logging.getLogger("standwise").setLevel(logging.ERROR)
    landscape = sw.simulate_landscape(arguments.side)
    with tempfile.TemporaryDirectory() as name, sw.running(threads=1):
        image, dem, output, interval = (Path(name, f"{n}.tif") for n in ("i", "d", "o", "b"))
        landscape.write("image", image)
        landscape.write("dem", dem)
        for count in arguments.plots:
            for seed in range(arguments.draws):
                plots, inputs = landscape.draw_plots(count, seed=seed), sw.Inputs(image, dem=dem)
                whole, made = timed(partial(sw.map_biomass, plots, "agb_mg_ha", inputs, output))
                won = made.recommendation.chosen.name
                print(f"{count:,} plots: {whole:.1f} s in all, and {won} won", flush=True)
                comparison, predictors = made.comparison, made.predictors
                for result in comparison.results:
                    model = sw.train(comparison.table, comparison.plan, result, [predictors]).model
                    mapping = partial(sw.predict_map, model, predictors, output, interval=interval)
                    pixel = 1e9 * min(timed(mapping)[0] for _ in range(2)) / arguments.side**2
                    print(f"  {result.name}, {len(model.names)} predictors: {pixel:.0f} ns a pixel")


if __name__ == "__main__":
    main()
