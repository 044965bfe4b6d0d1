"""A node of the predictor graph: a recipe for one layer of values on any window of a grid."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

from ..arrays import Floats
from ..raster.grid import Grid, Window
from ..records import Part


@dataclass(frozen=True)
class Tile:
    """What a node computes: `window`, which lies inside `grid`."""

    grid: Grid
    window: Window
    # An input's float32 values over the window grown by the node's halo; NaN is nodata, and so is
    # all beyond the grid. The array is shared and may be a strided view: do not change it.
    read: Callable[[Node], Floats]


Compute = Callable[[Tile], Sequence[Floats] | Floats]


class Node(Part):
    """A `@dataclass(frozen=True)` of numbers, text, tuples and other nodes, which are its inputs.

    Equal nodes are computed once. Fields are what a predictor set stores, so `__post_init__`
    refuses, with `require`, whatever the node could not safely compute.
    """

    PACKAGE = __package__
    KINDS: ClassVar[dict[str, str]] = {
        "band": "bands:Band",
        "own_grid": "own_grid:OnOwnGrid",
        "reflectance": "optical.scaling:ReflectanceBand",
        "formula": "formula:Formula",
        "indicator": "classes:Indicator",
        "cloud_masked": "optical.clouds:CloudMasked",
        "illumination": "optical.topographic:Illumination",
        "smoothed": "smoothing:Smoothed",
        "context": "context:Context",
        "terrain": "terrain.variables:Terrain",
        "canopy": "lidar.canopy:CanopyMetric",
        "grey_levels": "textures.grey_levels:GreyLevels",
        "texture": "textures.texture:Texture",
        "component": "components:Component",
        "power": "radar.nodes:Power",
        "complex_product": "radar.nodes:ComplexProduct",
        "despeckled": "radar.nodes:Despeckled",
        "radar_feature": "radar.nodes:RadarFeature",
        "decomposition": "radar.nodes:Decomposition",
    }
    # Whether the fields are fitted to a scene, so that the same name may mean another variable.
    FITTED: ClassVar[bool] = False

    @property
    def halo(self) -> int:
        """How many pixels of its inputs the node needs on each side."""
        return 0

    def halo_on(self, grid: Grid) -> int:
        """Override this instead of `halo` if the node's reach is in metres."""
        return self.halo

    @property
    def batch(self) -> Hashable:
        """Nodes of one class with equal keys share work: they go to `prepare` together."""
        return self

    def compute(self, tile: Tile) -> Floats:
        """The values of `tile.window`: float32, NaN for nodata, never infinite."""
        raise NotImplementedError

    @classmethod
    def prepare(cls, nodes: Sequence[Any], grid: Grid) -> Compute:
        """Set up, once a run, a thread-safe function that computes a batch: an array a node.

        Override this instead of `compute` to share work. `Tile.read` then uses the largest halo.
        """
        return lambda tile: [node.compute(tile) for node in nodes]

    @cached_property
    def inputs(self) -> tuple[Node, ...]:
        values = self._values().values()
        members = (m for value in values for m in (value if isinstance(value, tuple) else (value,)))
        return tuple(member for member in members if isinstance(member, Node))

    @property
    def needs(self) -> tuple[Node, ...]:
        """The inputs that the graph must compute for `Tile.read`."""
        return self.inputs

    @cached_property
    def recipe(self) -> str:
        """The fitted settings of this node and its inputs, as text; empty if there are none."""
        inherited = list(dict.fromkeys(node.recipe for node in self.inputs if node.recipe))
        if not self.FITTED:
            return " ".join(inherited)
        own = [f"{name}={value}" for name, value in self._values().items() if not _has_node(value)]
        return f"{self.kind()}({'; '.join(own + inherited)})"

    def substituted(self, substitutes: Mapping[Node, Node]) -> Node:
        """The same recipe, with some of the nodes in it replaced."""

        def swap(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(swap, value))
            return value.substituted(substitutes) if isinstance(value, Node) else value

        if self in substitutes:
            return substitutes[self]
        record: Any = self
        return replace(record, **{k: swap(v) for k, v in self._values().items() if _has_node(v)})

    def _values(self) -> dict[str, Any]:
        record: Any = self
        return {field.name: getattr(self, field.name) for field in fields(record)}


@dataclass(frozen=True)
class Predictor:
    name: str
    node: Node


def lineage(nodes: Sequence[Node]) -> list[Node]:
    """The nodes and all that they are made from, each once, inputs first."""
    seen: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in seen:
            for parent in node.inputs:
                visit(parent)
            seen[node] = None

    for node in nodes:
        visit(node)
    return list(seen)


def _has_node(value: Any) -> bool:
    return isinstance(value, Node) or (isinstance(value, tuple) and any(map(_has_node, value)))
