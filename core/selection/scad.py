"""The smoothly clipped absolute deviation penalty."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import check_cancelled
from ..linear.paths import scad_path
from ..linear.tuning import InnerFolds, Tuning
from .base import Curve
from .penalised import PenalisedSelector

# A wide path is solved a few penalties at a time, so that cancelling is answered.
_GRAM_CELLS_BETWEEN_CHECKS = 500_000
_SHAPES = np.arange(21, 51) / 10


class Scad(PenalisedSelector):
    """Minimises RSS / 2n + Σρ(|βⱼ|), where ρ′(t) = min(λ, (aλ − t)₊ / (a − 1)) (Fan and Li).

    The objective is not convex: the fit is the local minimum reached by lowering λ step by step.

    >>> X = np.random.default_rng(0).normal(size=(50, 5))
    >>> Scad().fit(X, X[:, 1] - X[:, 3]).equation_.coefficients.round(6).tolist()
    [1.0, -1.0]
    """

    def __init__(self, scad_a: float = 3.7, random_state: int = 0, scad_tune: bool = False) -> None:
        self.scad_tune = scad_tune
        self.scad_a = scad_a
        self.random_state = random_state

    def _tune(self, folds: InnerFolds) -> Tuning:
        if not self.scad_a > 2:
            raise InputError(f"SCAD's a must be above 2, not {self.scad_a:g}. 3.7 is usual.")
        penalties = folds.penalties(np.abs(folds.grams[-1, -1, :-1]).max())

        def tuned(a: float) -> Tuning:
            return folds.tune(penalties, lambda index: self._path(folds.grams[index], penalties, a))

        if not self.scad_tune:
            return tuned(float(self.scad_a))
        errors = np.sqrt([tuned(a).errors.min() for a in _SHAPES.tolist()])
        a = float(_SHAPES[errors.argmin()])
        self.curves_ = [
            Curve("Choice of a", "a", "Inner RMSE / SD of the response", _SHAPES, errors, a)
        ]
        return tuned(a)

    def _path(self, gram: Floats, penalties: Floats, a: float) -> Floats:
        batch = max(1, _GRAM_CELLS_BETWEEN_CHECKS // gram.size)
        rows = np.zeros((len(penalties) + 1, len(gram) - 1))
        for done in range(0, len(penalties), batch):
            check_cancelled()
            some = penalties[done : done + batch]
            rows[done + 1 : done + 1 + batch] = scad_path(gram, some, a, rows[done])
        return rows[1:]
