"""The predictors and methods that are tried when the user chooses none."""

from __future__ import annotations

from ..predictors.bands import Band
from ..predictors.context import usual_widths
from ..predictors.definition import Inputs, Recipe, define_predictors
from ..predictors.optical.clouds import CloudMasked
from ..predictors.predictor_set import PredictorSet
from ..raster.source import describe, open_source
from ..validation.method import Method

# Only two, because more candidates mostly add to the luck of the winner.
_METHODS = (("shortlist", "blend"), ("lasso", "linear"))
_COMPONENTS = 3
_TEXTURES = {"windows": (3, 7), "measures": ("mean", "std", "contrast", "homogeneity")}
_MOST_IN_CONTEXT = 16
# Repeats steady the scores of a small table. A large one is steady already.
_TESTED_PLOTS = 1500
_MOST_REPEATS = 5


def default_predictors(inputs: Inputs) -> PredictorSet:
    """Bands and their context, indices, terrain, and the leading components with their textures.

    Components need no known sensor, and context forgives a plot's error of position.
    """
    bands = len(describe(open_source(inputs.image)).bands) if inputs.image else 0
    components = min(bands, _COMPONENTS) if bands > 1 else 0
    plain = define_predictors(inputs, Recipe(components=components, standardise=True))
    leading = [name for name in (f"PC{n + 1}" for n in range(components)) if name in plain.names]
    textured = (leading or plain.names[:1]) if inputs.image else []
    surrounded = _worth_context(plain, leading) if usual_widths(plain.grid) else []
    if not (textured or surrounded):
        return plain
    recipe = Recipe(texture_of=textured, textures=_TEXTURES, context_of=surrounded)
    return define_predictors(Inputs(), recipe, extend=plain)


def _worth_context(plain: PredictorSet, components: list[str]) -> list[str]:
    """The bands and the elevation. Components stand in for the bands if those are many."""
    bands = [p.name for p in plain.predictors if isinstance(p.node, Band | CloudMasked)]
    if len(bands) > _MOST_IN_CONTEXT:
        bands = components
    return bands + [name for name in plain.names if name == "elevation"]


def default_methods(seed: int) -> list[Method]:
    return [Method(selector, learner, seed=seed, spatial=True) for selector, learner in _METHODS]


def default_repeats(plots: int) -> int:
    return min(max(_TESTED_PLOTS // max(plots, 1), 1), _MOST_REPEATS)
