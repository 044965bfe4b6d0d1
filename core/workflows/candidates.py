"""The predictors and methods that are tried when the user chooses none."""

from __future__ import annotations

from ..predictors.definition import Inputs, Recipe, define_predictors
from ..predictors.predictor_set import PredictorSet
from ..raster.source import describe, open_source
from ..validation.method import Method

# Only two, because more candidates mostly add to the luck of the winner.
_METHODS = (("all", "blend"), ("lasso", "linear"))
_COMPONENTS = 3
_TEXTURES = {"windows": (3, 7), "measures": ("mean", "std", "contrast", "homogeneity")}
# Repeats steady the scores of a small table. A large one is steady already.
_TESTED_PLOTS = 1500
_MOST_REPEATS = 5


def default_predictors(inputs: Inputs) -> PredictorSet:
    """Bands, the indices they allow, terrain, and the leading components with their textures.

    Components need no known sensor, and a texture's mean forgives a plot's error of position.
    """
    if not inputs.image:
        return define_predictors(inputs)
    bands = describe(open_source(inputs.image)).bands
    components = min(len(bands), _COMPONENTS) if len(bands) > 1 else 0
    plain = define_predictors(inputs, Recipe(components=components, standardise=True))
    leading = [f"PC{number + 1}" for number in range(components)]
    textured = [name for name in leading if name in plain.names] or plain.names[:1]
    return define_predictors(
        Inputs(), Recipe(texture_of=textured, textures=_TEXTURES), extend=plain
    )


def default_methods(seed: int) -> list[Method]:
    return [Method(selector, learner, seed=seed) for selector, learner in _METHODS]


def default_repeats(plots: int) -> int:
    return min(max(_TESTED_PLOTS // max(plots, 1), 1), _MOST_REPEATS)
