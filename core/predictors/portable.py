"""The recipe of some predictors without their rasters: what a model carries to another scene."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from ..names import name_key
from ..raster.grid import Grid
from ..raster.source import Source
from ..records import Decoder, Encoder, Location, require
from .bands import Band
from .node import Node, Predictor, lineage
from .optical.naming import is_unnamed
from .predictor_set import PredictorSet, require_modest
from .transfer import ABSENT, bands_by_raster


@dataclass(frozen=True)
class _Stored:
    cell_size: float  # metres. The grid is left out, since it tells where the scene was.
    predictors: tuple[Predictor, ...]


def with_whole_rasters(whole: PredictorSet, names: Iterable[str]) -> PredictorSet | None:
    """Those of `names` that the set has, after all the bands of the rasters that they read.

    The other bands tell a new scene's scale, and the places of bands that have no names.
    """
    wanted = set(map(name_key, names))
    chosen = [each for each in whole.predictors if name_key(each.name) in wanted]
    if not chosen:
        return None
    read = PredictorSet(whole.grid, tuple(chosen)).sources
    rasters = bands_by_raster([each.node for each in whole.predictors])
    bands = [band for raster in rasters for band in raster if band.source in read]
    spare = (Predictor(f"#{number}", band) for number, band in enumerate(bands))
    return PredictorSet(whole.grid, (*spare, *chosen))


def recipe_text(whole: PredictorSet, names: Iterable[str]) -> str:
    """As JSON, in which a raster is only a number. Empty if the set has none of `names`.

    A set that is one raster as it stands needs no recipe either.
    """
    part = with_whole_rasters(whole, names)
    if not part or (len(whole.sources) == 1 and {type(p.node) for p in whole.predictors} == {Band}):
        return ""
    numbers = {source.location: str(n) for n, source in enumerate(whole.sources, 1)}
    swaps: dict[Node, Node] = {
        band: replace(
            band,
            source=Source(Location(numbers[band.source.location])),
            name=f"band_{band.number}" if is_unnamed(band) else band.name,
        )
        for band in lineage([each.node for each in part.predictors])
        if isinstance(band, Band)
    }
    bare = tuple(replace(each, node=each.node.substituted(swaps)) for each in part.predictors)
    encoder = Encoder()
    content = encoder.encode(_Stored(part.grid.cell_size, bare))
    return json.dumps({"set": content, "nodes": encoder.parts})


def read_recipes(texts: Sequence[str]) -> PredictorSet:
    """One set, whose rasters are all `ABSENT`. No text can make it name a file or an address."""
    try:
        stored = list(map(_decoded, texts))
        size = stored[0].cell_size
        # The recipes of a model's responses share bands, though under other spare names.
        predictors = {
            each.node if each.name.startswith("#") else each.name: each
            for one in stored
            for each in one.predictors
        }
        named = (
            replace(each, name=f"#{n}") if isinstance(key, Node) else each
            for n, (key, each) in enumerate(predictors.items())
        )
        recipe = PredictorSet(Grid("", (0, size, 0, 0, 0, -size), 1, 1), tuple(named))
        require_modest(recipe)
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"The recipe in the model is damaged: {str(error).rstrip('.')}. Train it again."
        ) from error
    return recipe


def _decoded(text: str) -> _Stored:
    document = json.loads(text)
    require(isinstance(document, dict), "it is no recipe")
    return Decoder(Node, document.get("nodes"), locate=_absent).decode(document.get("set"), _Stored)


def _absent(number: str) -> str:
    require(number.isascii() and number.isdigit(), "it names a file")
    return f"{ABSENT}raster {number}"
