"""Masks clouds and their shadows with a product's own quality band."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...execution.runtime import info
from ...raster.grid import Grid
from ...records import require
from ..bands import Band
from ..graph import Graph
from ..node import Compute, Node, Predictor, Tile
from .sensors import CLEAR_CLASSES, QUALITY_BANDS, SCENE_CLASSES, band_code

# Fill, dilated cloud, cirrus, cloud, cloud shadow and snow.
_UNCLEAR_BITS = 0b111111


@dataclass(frozen=True)
class CloudMasked(Node):
    """`inner` where the quality band calls the pixel clear, and nodata elsewhere."""

    inner: Node
    quality: Node
    scheme: str  # one of QUALITY_BANDS
    classes: tuple[int, ...] = CLEAR_CLASSES  # those of SCL to keep

    def __post_init__(self) -> None:
        require(self.scheme in QUALITY_BANDS, "A quality band is either SCL or QA_PIXEL.")
        require(
            self.classes and set(self.classes) <= set(range(len(SCENE_CLASSES))),
            f"The scene classes to keep must be among 0 to {len(SCENE_CLASSES) - 1}.",
        )

    @property
    def batch(self) -> Hashable:
        return self.quality, self.scheme, self.classes

    @classmethod
    def prepare(cls, nodes: Sequence[CloudMasked], grid: Grid) -> Compute:
        first, codes = nodes[0], np.arange(2**16)
        is_scl = first.scheme == "SCL"
        is_clear = np.isin(codes, first.classes) if is_scl else codes & _UNCLEAR_BITS == 0
        # One look-up serves every band, and multiplying by it needs no branch.
        factors = np.where(is_clear, 1, np.nan).astype(np.float32)

        def compute(tile: Tile) -> list[Floats]:
            # Nodata goes to the last code, which is clear in neither scheme.
            quality = np.maximum(np.fmin(tile.read(first.quality), codes[-1]), 0)
            factor = factors.take(quality.astype(np.uint16))
            return [tile.read(node.inner) * factor for node in nodes]

        return compute


def without_clouds(
    bands: Sequence[Predictor], quality: Band, grid: Grid, classes: Sequence[int] = CLEAR_CLASSES
) -> list[Predictor]:
    codes = replace(quality, scale=1.0, offset=0.0, resampling="nearest")
    names = band_code(quality.name), band_code(quality.source.name.rpartition(".")[0])
    scheme = next((name for name in names if name in QUALITY_BANDS), "") or _guess(codes, grid)
    kept = tuple(classes)
    masked = [replace(b, node=CloudMasked(b.node, codes, scheme, kept)) for b in bands]
    if scheme == "SCL":
        info(f"Keeping these classes of SCL: {', '.join(SCENE_CLASSES[code] for code in kept)}.")
    else:
        info("Masking the fill, cloud, cirrus, shadow and snow that QA_PIXEL marks.")
    return masked


def _guess(quality: Band, grid: Grid) -> str:
    """SCL holds small codes. QA_PIXEL is 1 for fill, and otherwise has confidence bits set."""
    codes = np.unique(Graph([quality], grid).sample())
    measured = codes[codes > 1]
    is_scl = (measured < len(SCENE_CLASSES)).all()
    require(
        len(measured) and not (codes % 1).any() and (is_scl or (measured >= 2**8).all()),
        f"'{quality.source.name}' holds neither Sentinel-2's SCL nor Landsat's QA_PIXEL over this "
        "image. Give one of those as QUALITY.",
    )
    return "SCL" if is_scl else "QA_PIXEL"
