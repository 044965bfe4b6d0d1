"""Named predictors on one grid, and the small JSON file that stores them."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..execution.runtime import stage, warn
from ..execution.tasks import map_tasks
from ..files import PathLike, final_folder, staged
from ..names import listing, match_name, name_key
from ..raster.grid import Grid
from ..raster.locations import local_location, stored_location
from ..raster.source import Source, describe, with_nodata
from ..raster.writing import raster_writer
from ..records import Decoder, Encoder, require, require_format
from .bands import RECIPE_KEY, Band
from .classes import read_any_bands
from .graph import Graph
from .node import Node, Predictor, lineage
from .own_grid import OnOwnGrid

FORMAT = "standwise-predictors"
VERSION = 1
MAX_PREDICTORS = 5_000
_OVERHANG = 0.002  # the share of a side that is not worth giving up square cells for
_PIXELS_ACROSS_A_WIDE_PLOT = 4
# Limits on a stored set.
_MAX_FILE_BYTES = 20 * 2**20
_MAX_NODES = 20_000
_MAX_NODES_A_PREDICTOR = 2_000
_MAX_REACH = 256
_CELLS_OF_ANY_GRID = 2**25
_MAX_CELLS_A_PIXEL = 100


@dataclass(frozen=True)
class PredictorSet:
    grid: Grid
    predictors: tuple[Predictor, ...]

    def __post_init__(self) -> None:
        require(
            0 < len(self.predictors) <= MAX_PREDICTORS,
            f"That makes {len(self.predictors):,} predictors; there must be 1 to "
            f"{MAX_PREDICTORS:,}. Change the bands, windows or measures asked for.",
        )
        uses = Counter(map(name_key, self.names))
        repeated = dict.fromkeys(name for name in self.names if uses[name_key(name)] > 1)
        require(
            not repeated,
            f"More than one predictor is named {listing(repeated, 8)}. Rename the bands, or add "
            "one of the rasters with 'Define predictors' under a PREFIX.",
        )

    @property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]

    @property
    def sources(self) -> list[Source]:
        """The rasters that the predictors read."""
        nodes = lineage([predictor.node for predictor in self.predictors])
        return list(dict.fromkeys(node.source for node in nodes if isinstance(node, Band)))

    def graph(self) -> Graph:
        return Graph([predictor.node for predictor in self.predictors], self.grid)

    def select(self, names: Sequence[str]) -> PredictorSet:
        """The predictors with these names, in this order."""
        offered = self.names
        chosen = dict.fromkeys(match_name(name, offered, "predictor") for name in names)
        return replace(self, predictors=tuple(self.predictors[index] for index in chosen))

    def with_nodata(self, nodata: Sequence[float], find_fill: bool = True) -> PredictorSet:
        """The same predictors, with these values as nodata in all their rasters."""
        if find_fill and not nodata:
            return self
        swaps: dict[Node, Node] = {
            node: replace(node, source=with_nodata(node.source, nodata, find_fill))
            for node in lineage([predictor.node for predictor in self.predictors])
            if isinstance(node, Band)
        }
        changed = (replace(p, node=p.node.substituted(swaps)) for p in self.predictors)
        return replace(self, predictors=tuple(changed))

    def at_plot_scale(self, width: float) -> PredictorSet:
        """For plots many pixels wide: the same predictors, as means over cells of a plot's size.

        A model of plot means says nothing about a single pixel of a canopy, which may be a gap.
        """
        pixels = round(width / self.grid.cell_size)
        if pixels < _PIXELS_ACROSS_A_WIDE_PLOT:
            return self
        averaged = (replace(p, node=OnOwnGrid(p.node, "average")) for p in self.predictors)
        # A last cell that overhangs the rasters would add its whole area to every total.
        across, down = (
            side / max(round(side / pixels), 1) if -side % pixels > _OVERHANG * side else pixels
            for side in (self.grid.width, self.grid.height)
        )
        return PredictorSet(self.grid.coarsened(across, down), tuple(averaged))

    def write(self, path: PathLike) -> None:
        """Compute every predictor into one raster, with its name and its fitted settings."""
        graph = self.graph()
        tiles = graph.tiles()
        metadata = [{RECIPE_KEY: node.recipe} if node.recipe else {} for node in graph.nodes]
        empty = set(range(len(self.predictors)))
        with stage("Computing"), raster_writer(path, self.grid, self.names, metadata) as write:
            computed = map_tasks(
                graph.compute, tiles, portable=True, task_bytes=graph.task_bytes(tiles)
            )
            for layers, window in zip(computed, tiles, strict=True):
                write(window, layers)
                empty = {index for index in empty if np.isnan(layers[index]).all()}
            if len(empty) == len(self.predictors):
                raise InputError(
                    "Every pixel of the result is nodata. Check that the rasters hold data and "
                    "overlap, and that their nodata values are right."
                )
        if empty:
            warn(f"Nodata everywhere: {listing(self.names[index] for index in sorted(empty))}.")

    def save(self, path: PathLike) -> None:
        """Rasters are referred to by relative paths, so the project's folder can be moved."""
        try:
            for source in self.sources:
                local_location(Path.cwd(), source.location)
        except InputError as error:
            warn(f"This predictor set will not open again: {error}.")
        encoder = Encoder(partial(stored_location, final_folder(path)))
        content = encoder.encode(self)
        document = {"format": FORMAT, "version": VERSION, "set": content, "nodes": encoder.parts}
        with staged(path) as draft:
            draft.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")


def load_predictors(path: PathLike) -> PredictorSet:
    path = Path(path)
    try:
        require(path.is_file(), "there is no such file")
        require(path.stat().st_size <= _MAX_FILE_BYTES, "it is far too large")
        document = json.loads(path.read_bytes())
        require_format(document, FORMAT, VERSION)
        locate = cache(partial(local_location, path.parent))
        decoder = Decoder(Node, document.get("nodes"), locate=locate)
        predictors = decoder.decode(document.get("set"), PredictorSet)
        require_modest(predictors)
        return predictors
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot use '{path.name}' as a predictor set: {str(error).rstrip('.')}. "
            "'Define predictors' makes one."
        ) from error


def gather(
    rasters: Sequence[Source | PathLike] = (), predictor_set: PredictorSet | PathLike | None = None
) -> list[PredictorSet]:
    """What RASTERS and PREDICTOR_SET offer: the set, then each raster on its own grid."""
    if isinstance(predictor_set, str | os.PathLike):
        predictor_set = load_predictors(predictor_set)
    offered = [predictor_set] if predictor_set else []
    for source in dict.fromkeys(rasters):
        grid, bands = read_any_bands(source)
        offered.append(PredictorSet(grid, tuple(bands)))
    if not offered:
        raise InputError("Give the predictors: rasters (RASTERS), a predictor set, or both.")
    return offered


def require_modest(predictors: PredictorSet) -> None:
    """A small file must not ask for more memory or time than any real set does."""
    nodes = lineage([predictor.node for predictor in predictors.predictors])
    require(len(nodes) <= _MAX_NODES, f"it has more than {_MAX_NODES:,} steps")
    reach: dict[Node, int] = {}
    for node in nodes:
        inherited = max((reach[parent] for parent in node.inputs), default=0)
        reach[node] = node.halo_on(predictors.grid) + inherited
    require(max(reach.values()) <= _MAX_REACH, f"its windows reach past {_MAX_REACH} pixels")
    require(
        all(len(lineage([p.node])) <= _MAX_NODES_A_PREDICTOR for p in predictors.predictors),
        f"a predictor has more than {_MAX_NODES_A_PREDICTOR:,} steps",
    )
    cells = predictors.grid.window.size
    require(
        cells <= _CELLS_OF_ANY_GRID
        or any(
            cells <= _MAX_CELLS_A_PIXEL * describe(s).grid.window.size for s in predictors.sources
        ),
        f"its grid has over {_MAX_CELLS_A_PIXEL} times as many cells as its largest raster",
    )
