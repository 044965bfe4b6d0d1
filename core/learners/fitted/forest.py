"""A fitted regression forest."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, Floats
from ...forest.bitset import BitsetForest, bitsets_pay
from ...forest.walk import Trees, branches_are_sound, walk_trees
from ...records import require
from .base import Fitted, require_array


@dataclass(frozen=True, eq=False)
class ForestFit(Fitted):
    """ŷ = offset + scale · the mean of the trees' leaf values. `Trees` describes the arrays."""

    predictors: int
    offset: float
    scale: float
    sizes: Array
    feature: Array
    value: Array
    child: Array

    def __post_init__(self) -> None:
        require_array(self.sizes, np.int64, (None,), "tree sizes")
        require_array(self.value, np.float32, (None,), "node values")
        nodes = len(self.value)
        require_array(self.feature, np.uint32, (nodes,), "node predictors")
        require_array(self.child, np.uint32, (nodes,), "node children")
        require(
            self.sizes.size and self.sizes.min() > 0 and sum(self.sizes.tolist()) == nodes,
            "the sizes of the trees do not add up to their nodes",
        )
        require(self.feature.max() < self.predictors, "a tree uses an unknown predictor")
        require(
            branches_are_sound(self.sizes, self.child),
            "a tree points outside itself, into a loop or twice to one node",
        )

    @property
    def n_predictors(self) -> int:
        return self.predictors

    def first(self, trees: int) -> ForestFit:
        """The forest of its first trees."""
        end = self.sizes[:trees].sum()
        nodes = {name: getattr(self, name)[:end].copy() for name in ("feature", "value", "child")}
        return replace(self, sizes=self.sizes[:trees], **nodes)

    def predict(self, X: Floats) -> Floats:
        require(
            X.shape[1] == self.predictors,
            f"The forest needs {self.predictors} predictors, but got {X.shape[1]}.",
        )
        trees = self._trees
        totals = self._bitsets.totals(X) if bitsets_pay(trees, len(X)) else walk_trees(trees, X)
        return self.offset + self.scale * (totals / len(self.sizes))

    @property
    def _trees(self) -> Trees:
        return Trees(self.sizes, self.feature, self.value, self.child)

    @cached_property
    def _bitsets(self) -> BitsetForest:
        return BitsetForest.of(self._trees, self.predictors)
