"""Principal components of any predictors, fitted in one pass and in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..execution.jit import kernel
from ..execution.runtime import info, stage, warn
from ..execution.tasks import map_tasks, single_threaded_blas
from ..names import listing
from ..raster.grid import Grid, Window
from ..records import require
from .graph import Graph
from .moments import Moments, moments_of, pixels_inside
from .node import Compute, Node, Predictor, Tile

MAX_BANDS = 500
# Bands whose spreads differ by more than this are unlikely to share a unit.
_UNLIKE_SPREADS = 100


@dataclass(frozen=True)
class Component(Node):
    """Σ weight × (source − mean); nodata wherever a source is."""

    FITTED = True

    sources: tuple[Node, ...]
    means: tuple[float, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        require(
            0 < len(self.sources) == len(self.means) == len(self.weights) <= MAX_BANDS,
            "A component needs one mean and one weight for each of its bands.",
        )

    @property
    def batch(self) -> Hashable:
        return self.sources, self.means

    @classmethod
    def prepare(cls, nodes: Sequence[Component], grid: Grid) -> Compute:
        weights = np.array([node.weights for node in nodes], float)
        means = np.array(nodes[0].means, float)

        def compute(tile: Tile) -> Floats:
            out = np.empty((len(nodes), *tile.window.shape), np.float32)
            _project(np.stack([tile.read(band) for band in nodes[0].sources]), means, weights, out)
            return out

        return compute


@dataclass(frozen=True, eq=False)
class Components:
    """The eigenvectors of the bands' covariance, or of their correlation if `standardised`."""

    bands: tuple[Predictor, ...]
    moments: Moments
    standardised: bool
    scales: Floats  # what each band is divided by
    variances: Floats  # of every component, falling
    loadings: Floats  # (components, bands)
    wanted: float  # a number of components, or below 1 a share of the variance

    @property
    def shares(self) -> Floats:
        return self.variances / self.variances.sum()

    @property
    def explained(self) -> Floats:
        return np.cumsum(self.shares)

    @property
    def kept(self) -> int:
        return int(
            self.wanted if self.wanted >= 1 else 1 + np.sum(self.explained[:-1] < self.wanted)
        )

    @property
    def names(self) -> list[str]:
        return [f"PC{number + 1}" for number in range(len(self.variances))]

    @property
    def correlations(self) -> Floats:
        """Of each component with each band; 0 for a constant band."""
        spreads = self.moments.deviations / self.scales
        return self.loadings * np.sqrt(self.variances)[:, None] / np.where(spreads, spreads, np.inf)

    @property
    def predictors(self) -> list[Predictor]:
        sources, means = tuple(band.node for band in self.bands), _stored(self.moments.means)
        return [
            Predictor(name, Component(sources, means, _stored(loadings / self.scales)))
            for name, loadings in zip(self.names[: self.kept], self.loadings, strict=False)
        ]


def component_predictors(
    bands: Sequence[Predictor], grid: Grid, components: float, standardise: bool = False
) -> list[Predictor]:
    """`PC1`, `PC2`, … fitted to a sample of the grid, so that a large scene is never read whole."""
    return fit_components(bands, grid, components, standardise, sampled=True).predictors


def fit_components(
    bands: Sequence[Predictor],
    grid: Grid,
    components: float,
    standardise: bool = False,
    *,
    inside: Callable[[Window], Booleans] | None = None,
    sampled: bool = False,
) -> Components:
    """Keep a number of `components`, or if that is below 1, enough for that share of the variance.

    The fit uses the pixels that have every band: all those `inside`, or else a sample if `sampled`.
    Each component's largest loading is positive, as in scikit-learn.
    """
    require(
        2 <= len(bands) <= MAX_BANDS,
        f"Principal components need an image of 2 to {MAX_BANDS:,} bands; this has {len(bands)}.",
    )
    require(
        0 < components < 1 or components in range(1, len(bands) + 1),
        f"COMPONENTS must be a whole number from 1 to {len(bands)}, the number of bands, or a "
        f"share of the variance such as 0.99. It is {components:g}.",
    )
    graph = Graph([band.node for band in bands], grid)
    if sampled and inside is None:
        with stage("Fitting the components", 0.0, 0.0), single_threaded_blas:
            moments = moments_of(graph.sample())
    else:
        task = partial(_tile_moments, graph, inside)
        tiles = graph.tiles()
        parts = map_tasks(task, tiles, portable=True, task_bytes=graph.task_bytes(tiles))
        moments = reduce(Moments.merged, parts)
    _check(moments, [band.name for band in bands], standardise)

    scales = np.where(standardise & (moments.deviations > 0), moments.deviations, 1.0)
    variances, vectors = np.linalg.eigh(moments.covariance / np.outer(scales, scales))
    variances, loadings = np.maximum(variances[::-1], 0), vectors.T[::-1]
    loadings *= np.sign(loadings[np.arange(len(bands)), np.abs(loadings).argmax(axis=1)])[:, None]
    fit = Components(tuple(bands), moments, standardise, scales, variances, loadings, components)
    share = fit.explained[fit.kept - 1]
    info(f"Kept {fit.kept} of {len(bands)} components, with {share:.1%} of the variance.")
    return fit


def _tile_moments(
    graph: Graph, inside: Callable[[Window], Booleans] | None, window: Window
) -> Moments:
    return moments_of(pixels_inside(graph, inside, window))


def _check(moments: Moments, names: Sequence[str], standardise: bool) -> None:
    if moments.count < 2:
        empty = [name for name, seen in zip(names, moments.seen, strict=True) if not seen]
        raise InputError(
            f"{listing(empty)}: nodata everywhere. Fit the components to the other bands."
            if 0 < len(empty) < len(names)
            else "Too few pixels have data in every band. Check the nodata values, and that any "
            "mask overlaps the image."
        )
    spreads = moments.deviations
    require(spreads.any(), "Every band is constant, so there are no components to find.")
    if not standardise and spreads.max() > _UNLIKE_SPREADS * spreads[spreads > 0].min():
        warn(
            f"{names[int(spreads.argmax())]} varies over {_UNLIKE_SPREADS} times as much as "
            "another band, and will dominate the components. If units differ, set STANDARDISE."
        )


def _stored(values: Floats) -> tuple[float, ...]:
    """Rounded, so that the last bits of another computer's arithmetic make no other recipe."""
    return tuple(float(f"{value:.9g}") for value in values)


@kernel
def _project(bands: Floats, means: Floats, weights: Floats, out: Floats) -> None:
    """Adds the bands in one fixed order. BLAS would round differently for each size of tile."""
    count, height, width = bands.shape
    centred, total = np.empty((count, width)), np.empty(width)
    for y in range(height):
        for band in range(count):
            for x in range(width):
                centred[band, x] = bands[band, y, x] - means[band]
        for component in range(len(weights)):
            total[:] = 0
            for band in range(count):
                weight = weights[component, band]
                for x in range(width):
                    total[x] += weight * centred[band, x]
            for x in range(width):
                score = np.float32(total[x])
                out[component, y, x] = score if np.isfinite(score) else np.float32(np.nan)
