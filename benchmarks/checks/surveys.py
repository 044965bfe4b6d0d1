"""Simulated forests whose mean is known, and the ways to draw field plots from them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter, uniform_filter

from standwise import core as sw
from standwise.core.arrays import Booleans, Floats, Integers
from standwise.core.estimation.estimates import AreaEstimates
from standwise.core.raster.crs import epsg
from standwise.core.raster.grid import Grid
from standwise.core.raster.shapes import point_geometry, polygon_geometry
from standwise.core.raster.writing import raster_writer

SIDE = 144  # pixels of 30 m
GRID = Grid(epsg(32633), (500_000.0, 30.0, 0.0, 5_300_000.0, 0.0, -30.0), SIDE, SIDE)
RESPONSE = "agb_mg_ha"
_STAND = 18  # pixels across
_STANDS = np.random.default_rng(1).choice((SIDE // _STAND) ** 2, 14, replace=False)
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


@dataclass(frozen=True, eq=False)
class Forest:
    """Stands of different ages, seen through three noisy bands that saturate with biomass.

    A `skewed` forest has 40% zeros and a long tail. `wide` plots are three pixels across; the
    others are circles of 10 m radius within one pixel.
    """

    folder: Path
    skewed: bool = False
    wide: bool = False
    seed: int = 0

    @cached_property
    def truth(self) -> Floats:
        level = 0.7 * self._field(9, 0) + 0.45 * self._stand_effects(1) + 0.55 * self._field(1.5, 2)
        if not self.skewed:
            return np.maximum(200 + 55 * level, 0)
        stocked = self._field(4, 3) + 0.5 * level
        return np.where(stocked > np.quantile(stocked, 0.4), 110 * np.exp(0.7 * level), 0)

    @cached_property
    def predictors(self) -> sw.PredictorSet:
        # What the sensor cannot see varies by stand and by district, so neighbours err alike.
        seen = self.truth * np.exp(0.12 * self._stand_effects(4) + 0.12 * self._field(12, 5))
        bands = [
            1 + np.exp(-seen / 150) + 0.06 * self._field(0.3, 6),
            1 + np.sqrt(seen) / 20 + 0.1 * self._field(0.3, 7),
            9 + self._field(6, 8),
        ]
        path = self.folder / f"bands_{self.skewed}_{self.seed}.tif"
        with raster_writer(path, GRID, ["first", "second", "third"]) as write:
            write(GRID.window, bands)
        return sw.define_predictors(sw.Inputs(rasters=[path]))

    @cached_property
    def at_plots(self) -> Floats:
        """What a plot centred in each pixel measures. At an edge, that is its part inside."""
        if not self.wide:
            return self.truth
        sums, counts = (
            uniform_filter(v, 3, mode="constant") for v in (self.truth, 1 + 0 * self.truth)
        )
        return np.maximum(sums / counts, 0).round(6)

    def plots(self, cells: Integers, **columns: object) -> sw.Features:
        """At these (row, column) pixels."""
        table = pd.DataFrame({RESPONSE: self.at_plots[tuple(cells.T)], **columns})
        if self.wide:
            shapes = [polygon_geometry(GRID.to_map(cell[::-1] - 1 + 3 * _SQUARE)) for cell in cells]
        else:
            shapes = [point_geometry(*xy) for xy in GRID.to_map(cells[:, ::-1] + 0.5).tolist()]
        return sw.Features(table, tuple(shapes), GRID.crs)

    def _field(self, pixels: float, number: int) -> Floats:
        noise = np.random.default_rng([self.seed, number]).normal(size=(SIDE, SIDE))
        field = gaussian_filter(noise, pixels, mode="wrap")
        return (field - field.mean()) / field.std()

    def _stand_effects(self, number: int) -> Floats:
        effects = np.random.default_rng([self.seed, number]).normal(size=(SIDE // _STAND,) * 2)
        return np.kron(effects, np.ones((_STAND, _STAND)))


@dataclass(frozen=True, eq=False)
class Survey:
    """Plots, and all that their user would say about them. Clusters are never named."""

    plots: sw.Features
    stratum: str = ""
    weight: str = ""
    stands: sw.Features | None = None  # the zones, and the area
    inside: Booleans | None = None


Draw = Callable[[Forest, np.random.Generator], Survey]


def _among(where: Booleans, count: int, random: np.random.Generator) -> Integers:
    return random.choice(np.argwhere(where), count, replace=False)


def at_random(forest: Forest, random: np.random.Generator, count: int = 60) -> Survey:
    return Survey(forest.plots(_among(forest.truth >= 0, count, random)))


def on_a_grid(forest: Forest, random: np.random.Generator) -> Survey:
    nodes = np.indices((9, 9)).reshape(2, -1).T * (SIDE // 9)
    return Survey(forest.plots(nodes + random.integers(SIDE // 9, size=2)))


def in_tracts(forest: Forest, random: np.random.Generator) -> Survey:
    """Squares of four. Those on the edge keep their plots inside, so every pixel has one chance."""
    cells = (random.integers(-3, SIDE, (22, 1, 2)) + 3 * _SQUARE).reshape(-1, 2)
    return Survey(forest.plots(cells[((cells >= 0) & (cells < SIDE)).all(axis=1)]))


def along_strips(forest: Forest, random: np.random.Generator) -> Survey:
    columns, starts = random.choice(SIDE, 6, replace=False), random.integers(9, size=6)
    cells = [
        (row, c) for c, start in zip(columns, starts, strict=True) for row in range(start, SIDE, 9)
    ]
    return Survey(forest.plots(np.array(cells)))


def in_strata(forest: Forest, random: np.random.Generator) -> Survey:
    """Three belts of unequal size, with 22 plots each."""
    belts = np.digitize(np.indices((SIDE, SIDE))[0], [24, 72])
    cells = np.vstack([_among(belts == belt, 22, random) for belt in range(3)])
    belt = belts[tuple(cells.T)]
    plots = forest.plots(cells, belt=belt, pixels=np.bincount(belts.ravel())[belt] / 22)
    return Survey(plots, "belt", "pixels")


def as_a_stand_cruise(forest: Forest, random: np.random.Generator) -> Survey:
    """Ten plots in each of 14 scattered stands, which are the strata, the zones and the area."""
    across = SIDE // _STAND
    numbers = np.kron(np.arange(across**2).reshape(across, -1), np.ones((_STAND, _STAND), int))
    cells = np.vstack([_among(numbers == stand, 10, random) for stand in _STANDS])
    corners = (_STAND * (np.array(divmod(stand, across))[::-1] + _SQUARE) for stand in _STANDS)
    outlines = tuple(polygon_geometry(GRID.to_map(each)) for each in corners)
    stands = sw.Features(pd.DataFrame({"stand": _STANDS}), outlines, GRID.crs)
    plots = forest.plots(cells, stand=numbers[tuple(cells.T)])
    return Survey(plots, "stand", stands=stands, inside=np.isin(numbers, _STANDS))


def with_unequal_chances(forest: Forest, random: np.random.Generator) -> Survey:
    """A pixel's chance grows fourfold with the biomass around it."""
    size = 1 + 3 * np.minimum(gaussian_filter(forest.truth, 4) / 300, 1)
    chosen = random.choice(size.size, 70, p=size.ravel() / size.sum())
    cells = np.column_stack(np.divmod(chosen, SIDE))
    return Survey(forest.plots(cells, weight=1 / size.ravel()[chosen]), weight="weight")


def in_one_half(forest: Forest, random: np.random.Generator, count: int = 60) -> Survey:
    """No probability sample: one side of a line through the middle, in any direction."""
    offsets, angle = np.indices((SIDE, SIDE)) - SIDE / 2, random.uniform(0, 2 * np.pi)
    half = offsets[0] * np.cos(angle) + offsets[1] * np.sin(angle) > 0
    return Survey(forest.plots(_among(half, count, random)))


def where_well_stocked(forest: Forest, random: np.random.Generator, count: int = 60) -> Survey:
    """No probability sample: only the half of the forest that holds most."""
    return Survey(forest.plots(_among(forest.truth > np.median(forest.truth), count, random)))


DESIGNS: dict[str, Draw] = {
    "random": at_random,
    "grid": on_a_grid,
    "tracts": in_tracts,
    "strips": along_strips,
    "strata": in_strata,
    "stand cruise": as_a_stand_cruise,
    "unequal weights": with_unequal_chances,
}


def estimate(
    forest: Forest, survey: Survey, learner: str, output: Path, validation: str = "auto"
) -> AreaEstimates:
    """The public steps with their defaults. An estimate uses one repeat, so only one is run."""
    sampled = sw.sample_plots(survey.plots, forest.predictors, radius=0 if forest.wide else 10)
    table, asked = sw.plot_inputs(
        sampled,
        RESPONSE,
        (),
        sw.Validation(validation, repeats=1),
        stratum=survey.stratum,
        weight=survey.weight,
    )
    plan = asked.design(table)
    training = sw.train(table, plan, sw.validate(table, sw.Method("all", learner), plan))
    sw.predict_map(training.model, forest.predictors, output)
    settings = sw.AreaSettings(zone_field="stand" if survey.stands else "")
    return sw.estimate_area(output, training.predicted_plots(sampled), survey.stands, settings)


def true_mean(forest: Forest, survey: Survey) -> float:
    return float(forest.truth.mean(where=True if survey.inside is None else survey.inside))
