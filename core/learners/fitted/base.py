"""The contract of a fitted regression."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ...arrays import Array, Floats
from ...records import Part, require


class Fitted(Part, ABC):
    """A `@dataclass(frozen=True, eq=False)` of numbers, arrays and other `Fitted` values.

    It is what the model file stores, so `__post_init__` refuses anything that `predict` could
    not safely read. Validation and mapping both predict through it.
    """

    PACKAGE = __package__
    KINDS: ClassVar[dict[str, str]] = {
        "linear": "linear:LinearFit",
        "logistic": "logistic:LogisticFit",
        "forest": "forest:ForestFit",
        "model_trees": "model_trees:ModelTreesFit",
        "svr": "svr:KernelFit",
        "knn": "knn:NeighboursFit",
        "blend": "blend:BlendFit",
        "bent": "blend:HingeFit",
        "cone": "cone:ConeFit",
    }
    # Whether it cannot predict without the plots' own predictor values.
    HOLDS_PLOTS: ClassVar[bool] = False

    @property
    @abstractmethod
    def n_predictors(self) -> int: ...

    @abstractmethod
    def predict(self, X: Floats) -> Floats:
        """Predictions for the finite rows of `X` (n × p).

        Tables arrive as float64 in row order. Tiles arrive as float32 in column order (each
        predictor contiguous), from several threads at once.
        """


def require_array(array: Array, dtype: Any, shape: tuple[int | None, ...], name: str) -> None:
    """Refuse an array of another type or shape (None: any length), or one that is not finite."""
    require(
        array.dtype == dtype
        and array.ndim == len(shape)
        and all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))
        and np.isfinite(array).all(),
        f"the array of {name} has the wrong type or shape, or is not finite",
    )
