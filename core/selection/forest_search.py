"""What the forest selectors share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import stage
from ..forest.ensemble import Forest
from .base import Curve, Selector

_EVERY_SIZE_UP_TO = 20


class ForestSearch(Selector):
    """A selector that grows forests; those that measure importance have `trees` trees."""

    def __init__(self, trees: int = 500, random_state: int = 0) -> None:
        self.trees = trees
        self.random_state = random_state

    @property
    def _forest(self) -> Forest:
        return Forest(self.trees, seed=self.random_state)


def most_important_first(importances: Floats) -> Integers:
    return np.argsort(-importances, kind="stable")


def keep_improving(
    columns: Sequence[int],
    error_of: Callable[[list[int]], float],
    least_gain: float = 0.0,
) -> tuple[list[int], list[float]]:
    """The first of `columns` and each later one that gains enough, with the error after each.

    >>> keep_improving([4, 7, 2], lambda kept: 1.0 if 2 in kept else 3.0)
    ([4, 2], [3.0, 1.0])
    """
    kept: list[int] = []
    errors: list[float] = []
    for step, column in enumerate(columns):
        with stage("Trying each predictor", step / len(columns), (step + 1) / len(columns)):
            error = error_of([*kept, column])
        if not kept or errors[-1] - error > least_gain:
            kept.append(column)
            errors.append(error)
    return kept, errors


def subset_sizes(predictors: int) -> list[int]:
    """Sizes worth trying: every small one, then steps of a tenth, where the error is level.

    >>> subset_sizes(33)[17:]
    [18, 19, 20, 21, 23, 25, 27, 30, 33]
    """
    sizes = [predictors]
    while sizes[-1] > 1:
        size = sizes[-1]
        sizes.append(
            max(size - size // 10, _EVERY_SIZE_UP_TO) if size > _EVERY_SIZE_UP_TO else size - 1
        )
    return sizes[::-1]


def error_curve(
    title: str,
    sizes: Sequence[int],
    mse: Sequence[float] | Floats,
    chosen: int,
    validation: str = "Out-of-bag",
) -> Curve:
    return Curve(title, "Number of predictors", f"{validation} RMSE", sizes, np.sqrt(mse), chosen)
