"""What looking for fill and comparing scales add to the CPU time of mapping a simulated scene.

python -m benchmarks.checks.input_checks [SIDE]
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from osgeo import gdal

from standwise import core as sw

from ..bench_sampling import random_plots
from ..bench_scene import SELECTED, scene_candidates, write_scene

_REPEATS = 3


def compare(work: str, scene: Path, names: tuple[str, ...], learner: str) -> None:
    checked, plain = (
        scene_candidates(sw.open_raster(scene, find_fill=find)).select(names)
        for find in (True, False)
    )
    rows = sw.sample_plots(random_plots(checked.grid.width, 200), checked).table.dropna()
    rows["y"] = rows[list(names)].rank().sum(axis=1) + np.random.default_rng(0).random(len(rows))
    table = sw.prepare_table(rows, "y", names)
    plan = sw.Validation(repeats=1).design(table)
    model = sw.train(table, plan, sw.validate(table, sw.Method("all", learner), plan)).model

    def seconds(predictors: sw.PredictorSet) -> float:
        start = time.process_time()
        out = scene.with_name("map.tif")
        sw.predict_map(model, predictors, out, check_scale=predictors is checked)
        return time.process_time() - start

    on, off = np.min([(seconds(checked), seconds(plain)) for _ in range(_REPEATS)], axis=0)
    print(f"| {work} | {off:.2f} s | {on:.2f} s | {on / off - 1:+.1%} |", flush=True)


def add_clouds(scene: Path) -> None:
    """As zeros, in a tenth of the scene."""
    dataset = gdal.Open(str(scene), gdal.GA_Update)
    side = dataset.RasterXSize // 10
    for number, step in np.ndindex(dataset.RasterCount, 10):
        band = dataset.GetRasterBand(number + 1)
        band.WriteArray(np.zeros((side, side)), step * side, 3 * step % 10 * side)
        band.FlushCache()


def main(side: int = 10_980) -> None:
    print("| Map | Unchecked | Checked | Added |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, sw.running(threads=1):
        options = ["TILED=YES", "COMPRESS=ZSTD", "ZSTD_LEVEL=1"]
        scene = write_scene(Path(folder, "scene.tif"), side, options)
        compare("Linear, of bands and indices", scene, SELECTED[:4], "linear")
        compare("Linear, with textures", scene, SELECTED, "linear")
        add_clouds(scene)
        compare("The same, a tenth of it fill", scene, SELECTED, "linear")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
