"""Masks clouds and their shadows with a product's own quality band, known by name and content."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Booleans, Floats, Integers
from ...errors import InputError
from ...execution.runtime import settled
from ...raster.grid import Grid
from ...records import require, require_choice
from ..bands import Band
from ..graph import Graph
from ..node import Compute, Node, Tile
from ..probing import probe
from .naming import clues_of
from .sensors import CLEAR_CLASSES, SCENE_CLASSES

_NODATA = 2**16 - 1
# Earth Engine's scripts often divide every band by 10,000, the quality band too.
_FACTORS = (1.0, 10_000.0)
_ROUNDING = 0.02
_NEARLY_ALL = 0.95


class NothingClearError(InputError):
    """The cloud mask leaves no pixel of a scene."""


@dataclass(frozen=True)
class _Scheme:
    title: str
    highest: int
    is_usual: Callable[[Integers], Booleans]  # where the image has data
    is_clear: Callable[[Integers], Booleans]


def _all_set(codes: Integers, *bits: int) -> Booleans:
    wanted = sum(1 << bit for bit in bits)
    return codes & wanted == wanted


def _is_clear_in_bqa(codes: Integers) -> Booleans:
    """No fill, dropped pixel or cloud, and no high confidence of shadow, snow or cirrus."""
    confident = [_all_set(codes, bit, bit + 1) for bit in (7, 9, 11)]
    return (codes & 0b10011 == 0) & ~np.any(confident, axis=0)


# Landsat's bands always state a confidence, and the place of those bits tells them apart.
_SCHEMES = {
    "SCL": _Scheme(
        "Sentinel-2's SCL",
        11,
        lambda c: (c > 0) | (c.max() > 4),
        lambda c: np.isin(c, CLEAR_CLASSES),
    ),
    # Bits 0 to 5: fill, dilated cloud, cirrus, cloud, shadow and snow.
    "QA_PIXEL": _Scheme(
        "Landsat's QA_PIXEL", _NODATA, lambda c: _all_set(c, 10, 12), lambda c: c & 0b111111 == 0
    ),
    "BQA": _Scheme("Collection 1's BQA", 2**13 - 1, lambda c: _all_set(c, 7, 9), _is_clear_in_bqa),
    # Bits 0 to 5: fill, clear, water, shadow, snow and cloud. Bits 8 and 9: cirrus.
    "PIXEL_QA": _Scheme(
        "Collection 1's pixel_qa",
        2**11 - 1,
        lambda codes: (codes & 0b111110 > 0) & (codes & 0b11000000 > 0),
        lambda codes: (codes & 0b111001 == 0) & ~_all_set(codes, 8, 9),
    ),
    # Bits 10 and 11: cloud and cirrus. It has no fill, and its 0 is often declared as nodata.
    "QA60": _Scheme(
        "Sentinel-2's QA60",
        3072,
        lambda codes: codes % 1024 == 0,
        lambda codes: (codes & 3072 == 0) | (codes == _NODATA),
    ),
    # Clear, water, shadow, snow and cloud.
    "FMASK_CLASSES": _Scheme("Fmask's classes", 4, lambda codes: codes >= 0, lambda c: c < 2),
    # Bits 0 to 4: cirrus, cloud, beside cloud, shadow and snow. Bits 6 and 7: aerosol.
    "FMASK": _Scheme(
        "HLS's Fmask", 255, lambda c: (c >= 64) & (c % 2 == 0), lambda c: c & 0b11111 == 0
    ),
}
# Providers reuse names, so the content may show one of these instead.
_NAMESAKES = {
    "FMASK": ("FMASK_CLASSES",),
    "BQA": ("QA_PIXEL",),
    "PIXEL_QA": ("QA_PIXEL",),
    "QA_PIXEL": ("BQA",),
}


@dataclass(frozen=True)
class CloudMasked(Node):
    """`inner` where the quality band calls the pixel clear, and nodata elsewhere."""

    inner: Node
    quality: Node
    scheme: str
    classes: tuple[int, ...] = CLEAR_CLASSES  # those of SCL to keep

    def __post_init__(self) -> None:
        require_choice(self.scheme, _SCHEMES, "A quality band")
        require(
            self.classes and set(self.classes) <= set(range(len(SCENE_CLASSES))),
            f"The scene classes to keep must be among 0 to {len(SCENE_CLASSES) - 1}.",
        )

    @property
    def batch(self) -> Hashable:
        return self.quality, self.scheme, self.classes

    @classmethod
    def prepare(cls, nodes: Sequence[CloudMasked], grid: Grid) -> Compute:
        first = nodes[0]
        is_clear = _is_clear(np.arange(_NODATA + 1), first.scheme, first.classes)
        # One look-up serves every band, and multiplying by it needs no branch.
        factors = np.where(is_clear, 1, np.nan).astype(np.float32)

        def compute(tile: Tile) -> list[Floats]:
            factor = factors.take(_codes(tile.read(first.quality)))
            return [tile.read(node.inner) * factor for node in nodes]

        return compute


@dataclass(frozen=True)
class CloudMask:
    quality: Band  # scaled to give its codes
    scheme: str
    classes: tuple[int, ...] = CLEAR_CLASSES

    def applied_to(self, node: Node) -> Node:
        return CloudMasked(node, self.quality, self.scheme, self.classes)

    def leaves_nothing(self, scene: str) -> NothingClearError:
        more = "add to KEEP_CLASSES, " if self.scheme == "SCL" else ""
        return NothingClearError(
            f"The cloud mask, {_SCHEMES[self.scheme].title}, leaves no pixel of '{scene}'. Choose "
            f"a clearer scene, {more}or turn off MASK_CLOUDS."
        )


def settle_mask(
    quality: Band, band: Band, grid: Grid, classes: Sequence[int] = CLEAR_CLASSES
) -> CloudMask:
    """Find how `quality` is coded, from its name and from its values where `band` has data."""
    named = clues_of(quality).code
    # Its codes are not measurements, so none that looks like fill is taken as nodata.
    source = replace(quality.source, fill="")
    quality = replace(quality, source=source, scale=1.0, offset=0.0, resampling="nearest")
    nodes = [quality, replace(band, scale=1.0, offset=0.0)]
    values, measured = probe(nodes, grid) if named in _SCHEMES else Graph(nodes, grid).sample()
    values = values[(np.abs(measured) > 0) & (values >= 0) & (values != 255)].astype(float)
    for factor in _FACTORS:
        if scheme := _scheme_of(values * factor, named):
            break
    else:
        raise InputError(
            f"'{quality.source.name}' holds neither SCL, QA60, QA_PIXEL, BQA nor Fmask over this "
            "image, or its name does not say which. Give one of those as QUALITY, with its own "
            "name and its values unchanged, or turn off MASK_CLOUDS."
        )
    mask = CloudMask(replace(quality, scale=factor), scheme, tuple(classes))
    told = _SCHEMES[scheme].title
    if scheme == "SCL":
        told += f", keeping {', '.join(SCENE_CLASSES[code] for code in mask.classes)}"
    if len(values):
        share = 1 - _is_clear(_codes(values * factor), scheme, mask.classes).mean()
        told += f"; it masks {share:.0%} of a sample"
    settled(f"Cloud mask from '{quality.source.name}'", told)
    return mask


def _scheme_of(values: Floats, named: str) -> str:
    codes = np.rint(values).astype(np.int64)
    if not len(codes):
        return named if named in _SCHEMES else ""
    is_whole = (np.abs(values - codes) < _ROUNDING) & ((codes == 0) == (values == 0))
    # A median of dates may fall between two codes, but no code is a small fraction.
    if is_whole.mean() < 0.5 or (values[~is_whole] < 1).any():
        return ""
    possible = [key for key, scheme in _SCHEMES.items() if codes.max() <= scheme.highest]
    usual = [key for key in possible if _SCHEMES[key].is_usual(codes).mean() >= _NEARLY_ALL]
    if named in _SCHEMES:
        fitting = [key for key in (named, *_NAMESAKES.get(named, ())) if key in usual]
        # QA60 with other codes would mask nothing.
        return next(iter(fitting), named if named in possible and named != "QA60" else "")
    # A mask of 0 and 1 does not say which is clear.
    if codes.max() < 2 or not is_whole.all():
        return ""
    return "SCL" if "SCL" in usual else usual[0] if len(usual) == 1 else ""


def _codes(quality: Floats) -> Integers:
    """Nodata and negative fill go to the last code."""
    return np.where(quality >= 0, np.minimum(quality + 0.5, _NODATA), _NODATA).astype(np.uint16)


def _is_clear(codes: Integers, scheme: str, classes: Sequence[int]) -> Booleans:
    return np.isin(codes, classes) if scheme == "SCL" else _SCHEMES[scheme].is_clear(codes)
