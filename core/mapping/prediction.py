"""Predicts over rasters, tile by tile: the map, its intervals and its area of applicability."""

from __future__ import annotations

import json
import math
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array, Booleans, Floats, Integers
from ..errors import InputError
from ..execution.runtime import info, settled, stage, warn
from ..execution.tasks import map_tasks
from ..files import Drafts, PathLike
from ..names import listing
from ..predictors.graph import Graph
from ..predictors.predictor_set import PredictorSet
from ..raster.grid import Grid, Window, reframed
from ..raster.writing import raster_writer
from ..units import SQUARE_METRES_A_HECTARE
from .catalog import COVERAGE
from .data_share import data_share
from .map_file import Land, PartialCells, Stamp
from .model import Model
from .scales import displaced, off_scale, require_same_scale
from .term_on_scene import belongs_to, term_over

if TYPE_CHECKING:
    from ..predictors.masks import Mask, Region
    from ..tables.features import Features

# Checks that need no raster of their own look at this many pixels of a tile.
_CHECKED_PIXELS = 1000
_KEPT_PIXELS = 50_000  # of the whole map, to compare with the plots
_MOSTLY = 0.5
_MUCH_OUTSIDE = 0.2


@dataclass(frozen=True)
class MapSummary:
    grid: Grid
    pixels: int  # that have a prediction
    mean: float
    outside: float  # the share outside the area of applicability; from a sample if not mapped


class _Mapped(NamedTuple):
    """One tile."""

    layers: list[Floats]  # the predictions, then any bounds, then any applicability
    sample: Floats  # of its pixels
    # Sums over its pixels: of 1, the predictions, being outside the area of applicability, and
    # being beyond each predictor's range at the plots.
    sums: Floats
    partial: list[Integers]  # its `PartialCells`, if the predictors are height metrics


def predict_map(
    model: Model,
    predictors: PredictorSet,
    output: PathLike,
    *,
    interval: PathLike | None = None,
    applicability: PathLike | None = None,
    mask: Region | None = None,
    extent: Features | None = None,
    coverage: float = COVERAGE,
    check_scale: bool = True,
) -> MapSummary:
    """Write the map on the predictors' grid, cut to the `extent`, with nodata outside the `mask`.

    `predictors` come from `match_predictors`. Only they are computed, and only inside the mask.
    Each of the model's responses gets a band. The applicability is that of the first.
    """
    predictors = predictors.select(model.input_names)
    model = _on_scene(model, predictors)
    graph, share = predictors.graph(), data_share(predictors)
    inside, window = _area_to_map(graph.grid, mask, extent)
    if interval:
        coverage = _attainable(model, coverage)
    grid = graph.grid.cropped(window)
    tiles = grid.tiles(2 * len(graph.nodes))  # as layers, and as a table
    computed = Graph([*graph.nodes, share], graph.grid) if share else graph
    task = _TileTask(model, computed, inside, coverage if interval else None, bool(applicability))
    about_maps = [
        Stamp("prediction", each.fingerprint, f"{each.provenance.rmse:.6g}").metadata()
        for each in model.responses
    ]
    rasters = zip(
        (output, interval, applicability), _bands(model, about_maps, coverage), strict=True
    )
    wanted = 0
    partial: list[Integers] = [np.empty((0, 3), np.int64)]
    sums = np.zeros(3 + len(model.input_names))
    scene, samples, is_suspect = cache(lambda: graph.sample().T), [], False
    with stage("Mapping"), Drafts() as drafts, ExitStack() as stack:
        writers = []
        for path, bands in rasters:
            if path:
                writer = raster_writer(drafts.add(path), grid, list(bands), list(bands.values()))
                writers.append((stack.enter_context(writer), bands))
        windows = [tile.moved(window.row, window.column) for tile in tiles]
        work = map_tasks(task, windows, portable=True, task_bytes=computed.task_bytes(tiles))
        results = stack.enter_context(closing(work))
        for done, (in_mask, mapped) in enumerate(results):
            wanted += in_mask
            if mapped is None:
                continue
            # The scene as a whole is sampled only on suspicion, so a good run reads it once.
            if check_scale and not is_suspect and off_scale(model, mapped.sample).any():
                with stage("Checking the scale", *[(done + 1) / len(tiles)] * 2):
                    require_same_scale(model, scene(), off_scale(model, scene()))
                is_suspect = True
            kept = math.ceil(mapped.sums[0] * _KEPT_PIXELS / window.size)
            samples.append(mapped.sample[_spread(len(mapped.sample), kept)].copy())
            layers = iter(mapped.layers)
            for write, names in writers:
                write(tiles[done], [next(layers) for _ in names])
            sums += mapped.sums
            partial += mapped.partial
        if not sums[0]:
            raise InputError(
                f"No pixel {'inside the mask ' if mask else ''}has all of the model's predictors "
                f"({listing(model.input_names, 8)}). Check that the layers overlap and hold data, "
                f"and that their nodata values {'and MASK_CLASSES ' if mask else ''}are right."
            )
        cells = PartialCells(graph.grid, np.vstack(partial))
        pixels, hectares = np.vstack(samples), sums[0] * grid.cell_size**2 / SQUARE_METRES_A_HECTARE
        about_area = Stamp(
            land=json.dumps(Land.of(hectares, model.input_names, pixels)),
            gaps=f"{1 - sums[0] / wanted:.4f}" if mask else "",
            partial=cells.as_text() if cells.cells.size else "",
        )
        for about in about_maps:
            about |= about_area.metadata()
        if check_scale and (is_off := displaced(model, pixels)).any():
            with stage("Checking the scale", 1, 1):
                require_same_scale(model, scene(), is_off & displaced(model, scene()))
    _, mean, outside, *beyond = (sums / sums[0]).tolist()
    summary = MapSummary(grid, int(sums[0]), mean, outside)
    _tell(model, summary, beyond, is_exact=bool(applicability))
    return summary


def _on_scene(model: Model, predictors: PredictorSet) -> Model:
    """The model, with only the spatial terms that were fitted to this place and date."""
    more = tuple(_on_scene(each, predictors) for each in model.more)
    if not model.spatial:
        return replace(model, more=more)
    with stage("Recognising the scene", 0, 0):
        is_own = belongs_to(model.spatial, predictors.select(model.names))
    settled(
        f"Spatial term of {model.response}",
        f"used, on nodes {model.spatial.lattice.spacing:,.0f} m apart"
        if is_own
        else "left out, because this is not the scene of the plots",
    )
    return replace(model, more=more, spatial=model.spatial if is_own else None)


def _bands(
    model: Model, about_maps: list[dict[str, str]], coverage: float
) -> list[dict[str, dict[str, str]]]:
    """The names and metadata of the bands of the map, the interval and the applicability."""
    bounds = ["lower", "upper"]
    bounds += [f"{each.response}_{end}" for each in model.more for end in bounds]
    about_bounds = {"COVERAGE_PERCENT": f"{100 * coverage:g}", **Stamp("interval").metadata()}
    about_domain = {"THRESHOLD": str(model.domain.threshold), **Stamp("applicability").metadata()}
    return [
        {each.response: about for each, about in zip(model.responses, about_maps, strict=True)},
        dict.fromkeys(bounds, about_bounds),
        dict.fromkeys(["dissimilarity", "inside"], about_domain),
    ]


@dataclass(frozen=True, eq=False)
class _TileTask:
    model: Model
    graph: Graph  # the model's predictors, then any share of each cell that has data
    mask: Mask | None
    coverage: float | None
    applicability: bool

    def __call__(self, window: Window) -> tuple[int, _Mapped | None]:
        """The number of pixels inside the mask, and their map; None if there is nothing to map."""
        wanted = self.mask.inside(window) if self.mask else np.ones(window.shape, dtype=bool)
        return int(wanted.sum()), self._map(window, wanted) if wanted.any() else None

    def _map(self, window: Window, wanted: Booleans) -> _Mapped | None:
        part = _bounds(wanted).moved(window.row, window.column)
        layers, count = self.graph.compute(part), len(self.model.input_names)
        X, valid = _pixels(layers[:count], wanted[part.within(window)])
        if not len(X):
            return None
        with np.errstate(all="ignore"):
            terms = [
                term_over(each.spatial, self.graph.grid, part)[valid] if each.spatial else 0.0
                for each in self.model.responses
            ]
            values, sums, sample = self._predict(X, terms)
            partial = [PartialCells.among(np.where(valid, s, 1), part) for s in layers[count:]]
            layers = [reframed(_placed(layer, valid), part, window) for layer in values]
        return _Mapped(layers, sample, sums, partial)

    def _predict(
        self, X: Floats, terms: list[Floats | float]
    ) -> tuple[list[Array], Floats, Floats]:
        model, domain = self.model, self.model.domain
        maps = np.array(model.predict_all(X, terms), np.float32)
        overflowed = ~np.isfinite(maps).all(axis=0)
        maps[:, overflowed] = np.nan
        predicted, values = maps[0], list(maps)
        if self.coverage:
            for each, own in zip(model.responses, maps, strict=True):
                values += each.interval(own, self.coverage)
        sample = X[_spread(len(X))]
        compared = X if self.applicability else sample
        dissimilarity = domain.dissimilarity(compared[:, : len(model.variables)])
        inside = dissimilarity <= domain.threshold
        if self.applicability:
            values += [dissimilarity, inside]
        lowest, highest = np.array([(v.lowest, v.highest) for v in model.inputs], np.float32).T
        beyond = ((sample < lowest) | (sample > highest)).mean(axis=0)
        count = len(X) - np.count_nonzero(overflowed)
        total = predicted.sum(dtype=np.float64, where=~overflowed)
        sums = np.array([count, total, count * (1 - inside.mean()), *(count * beyond)])
        return values, sums, sample


def _area_to_map(
    grid: Grid, mask: Region | None, extent: Features | None
) -> tuple[Mask | None, Window]:
    if not mask and not extent:
        return None, grid.window
    # Imported here because vector layers bring in pandas, which a plain map does not need.
    from ..predictors.masks import Mask
    from ..raster.shapes import read_shapes

    window = grid.window
    if extent:
        edges = np.vstack([shape.edges for shape in read_shapes(extent, grid.crs, "extents")])
        window = grid.window_around(edges[:, :2])
    if not window.size:
        raise InputError("The extent lies outside the rasters. Check it, and its CRS.")
    return Mask(mask, grid) if mask else None, window


def _bounds(wanted: Booleans) -> Window:
    rows, columns = (np.flatnonzero(wanted.any(axis=axis)).tolist() for axis in (1, 0))
    return Window(rows[0], columns[0], rows[-1] + 1 - rows[0], columns[-1] + 1 - columns[0])


def _pixels(layers: list[Floats], wanted: Booleans) -> tuple[Floats, Booleans]:
    """A row for each wanted pixel that has every predictor, in column order; and where they lie."""
    valid = wanted.copy()
    for layer in layers:
        valid &= np.isfinite(layer)
    if valid.all():
        return np.stack(layers).reshape(len(layers), -1).T, valid
    return np.stack([layer[valid] for layer in layers]).T, valid


def _placed(values: Array, valid: Booleans) -> Floats:
    if len(values) == valid.size:
        return values.astype(np.float32, copy=False).reshape(valid.shape)
    layer = np.full(valid.shape, np.nan, dtype=np.float32)
    layer[valid] = values
    return layer


def _spread(count: int, most: int = _CHECKED_PIXELS) -> slice | Integers:
    """Positions spread over `count` pixels. Steps of the golden ratio fall in no row or column."""
    if count <= most:
        return slice(None)
    return (np.arange(most) * (5**0.5 - 1) / 2 % 1 * count).astype(np.intp)


def _attainable(model: Model, coverage: float) -> float:
    if not 0 < coverage < 1:
        raise InputError("The coverage of the intervals must lie between 0 and 100%.")
    if coverage > model.errors.highest_coverage:
        warn(
            f"Too few plots were tested for {100 * coverage:g}% intervals. These span all the "
            f"held-out errors, and cover about {100 * model.errors.highest_coverage:.3g}%."
        )
    return min(coverage, model.errors.highest_coverage)


def _tell(model: Model, summary: MapSummary, beyond: list[float], is_exact: bool) -> None:
    info(f"Mapped {summary.pixels:,} pixels; their mean {model.response} is {summary.mean:.4g}.")
    share = f"{summary.outside:.1%}" if is_exact else f"About {summary.outside:.0%}"
    (warn if summary.outside > _MUCH_OUTSIDE else info)(
        f"{share} of the map is outside the area of applicability: unlike any plot, so the "
        "validated accuracy and the intervals do not hold there."
    )
    if strays := [
        name for name, part in zip(model.input_names, beyond, strict=True) if part > _MOSTLY
    ]:
        warn(
            f"Over most of the map, these lie beyond their range at the plots: {listing(strays)}. "
            "The model extrapolates there. Mask what is not forest."
        )
