"""How often the 95% interval holds the true mean, and how often a biased sample is caught.

python -m benchmarks.checks.area_coverage [SAMPLES] [REGULAR EXPRESSION FOR THE ROWS]
"""

from __future__ import annotations

import logging
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from standwise.core.arrays import Floats
from standwise.core.execution.runtime import running

from . import surveys

LEARNERS = ("linear", "forest", "blend")
# Each design meets both widths, both responses and every learner.
_PAIRINGS = ((False, False), (True, True), (False, True), (True, False))
# Samples take turns among these forests, so that no figure is the luck of one landscape.
_FORESTS = 8


class Cell(NamedTuple):
    design: str
    draw: surveys.Draw
    learner: str
    wide: bool
    skewed: bool

    @property
    def name(self) -> str:
        plots, response = ("narrow", "wide")[self.wide], ("symmetric", "zero-heavy")[self.skewed]
        return f"{self.design} | {plots} | {response} | {self.learner}"


def cells() -> Iterator[Cell]:
    for row, (design, draw) in enumerate(surveys.DESIGNS.items()):
        for column, learner in enumerate(LEARNERS):
            yield Cell(design, draw, learner, *_PAIRINGS[(row + column) % len(_PAIRINGS)])
    for column, learner in enumerate(LEARNERS):
        yield Cell("20 plots", partial(surveys.at_random, count=20), learner, column == 1, True)
    biased = {"one half": surveys.in_one_half, "well stocked": surveys.where_well_stocked}
    for row, (design, draw) in enumerate(biased.items()):
        for column, learner in enumerate(LEARNERS[:2]):
            yield Cell(design, draw, learner, *_PAIRINGS[2 * row + column])


def trials(cell: Cell, samples: int, folder: Path) -> Floats:
    """A row a sample: whether the recommended interval covers, whether there is none, its width
    over the true mean, and whether the interval of the plots alone covers.
    """
    forests = [surveys.Forest(folder, cell.skewed, cell.wide, seed) for seed in range(_FORESTS)]
    rows = []
    for sample in range(samples):
        forest = forests[sample % _FORESTS]
        survey = cell.draw(forest, np.random.default_rng([sample, *cell.name.encode()]))
        with running(threads=1):  # The work is too small to share.
            estimates = surveys.estimate(forest, survey, cell.learner, folder / "map.tif")
        truth, best, alone = (
            surveys.true_mean(forest, survey),
            estimates.headline,
            estimates.table.iloc[0],
        )
        covers = [
            row.ci_low <= truth <= row.ci_high and not estimates.doubt for row in (best, alone)
        ]
        covers[0] &= not estimates.doubt  # the wide model-based interval does not count
        rows.append(
            [covers[0], bool(estimates.doubt), (best.ci_high - best.ci_low) / truth, covers[1]]
        )
    return np.array(rows)


def main() -> None:
    logging.getLogger("standwise").setLevel(logging.ERROR)
    samples, wanted = int(sys.argv[1]) if len(sys.argv) > 1 else 400, "".join(sys.argv[2:])
    print(
        "| Design | Plots | Response | Learner | Covers | No interval | Width | Plots alone cover |"
    )
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for cell in (cell for cell in cells() if re.search(wanted, cell.name)):
            covers, refused, widths, alone = trials(cell, samples, Path(folder)).T
            width = "" if refused.mean() > 0.5 else f"{np.median(widths[refused == 0]):.0%}"
            figures = f"{covers.mean():.1%} | {refused.mean():.1%} | {width} | {alone.mean():.1%}"
            print(f"| {cell.name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
