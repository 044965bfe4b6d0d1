"""Choosing a penalty by inner cross-validation, from cross-products alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from ..fitting.folds import assign_folds

INNER_FOLDS = 10
PENALTIES = 100


@dataclass(frozen=True, eq=False)
class Tuning:
    """Coefficient paths, and how well each penalty predicted the held-out plots."""

    penalties: Floats
    paths: Floats  # (folds + 1, penalties, predictors); the last path is that of all the plots
    errors: Floats  # mean squared, as a share of the response's variance

    @property
    def best(self) -> int:
        return int(self.errors.argmin())

    @property
    def coefficients(self) -> Floats:
        return self.paths[-1, self.best]


@dataclass(frozen=True, eq=False)
class InnerFolds:
    """The grams of each fold's training plots and, last, of all the plots."""

    grams: Floats
    plots: Integers  # behind each gram
    held_out: Floats  # each fold's summed cross-products about its training means

    @classmethod
    def of(cls, values: Floats, groups: Integers | None, seed: int) -> InnerFolds:
        """From centred `values`. A training gram is the total less the fold's own part."""
        total, width = values.shape
        folds = assign_folds(total, INNER_FOLDS, groups, seed)
        sizes = np.bincount(folds)
        starts = np.cumsum(sizes) - sizes
        plots = total - np.append(sizes, 0)
        by_fold = values.take(np.argsort(folds, kind="stable"), axis=0)
        means = -np.add.reduceat(by_fold, starts) / plots[:-1, None]
        by_fold -= np.repeat(means, sizes, axis=0)
        held_out = np.empty((len(sizes), width, width))
        for fold, (start, size) in enumerate(zip(starts.tolist(), sizes.tolist(), strict=True)):
            part = by_fold[start : start + size]
            np.matmul(part.T, part, out=held_out[fold])
        grams = np.empty((len(plots), width, width))
        grams[:] = values.T @ values
        grams[:-1] += total * means[:, :, None] * means[:, None, :] - held_out
        grams /= plots[:, None, None]
        return cls(grams, plots, held_out)

    def penalties(self, largest: float) -> Floats:
        """From `largest` down four decades; two where the end would only interpolate the plots."""
        decades = 4 if self.plots[-1] >= self.grams.shape[1] else 2
        return max(largest, 1e-12) * 10 ** (np.arange(PENALTIES) * (-decades / (PENALTIES - 1)))

    def tune(self, penalties: Floats, path_of: Callable[[int], Floats]) -> Tuning:
        """Score `path_of(i)`, the coefficients that the i-th gram gives at each penalty."""
        paths = np.empty((len(self.grams), len(penalties), self.grams.shape[1] - 1))
        for index in range(len(paths)):
            check_cancelled()
            paths[index] = path_of(index)
        # Σ(y − xβ)² = yᵀy + βᵀ(XᵀXβ − 2Xᵀy), so no plot is visited again.
        trained, held_out = paths[:-1], self.held_out
        terms = trained @ held_out[:, :-1, :-1]
        terms -= 2 * held_out[:, -1:, :-1]
        squares = held_out[:, -1, -1].sum() + np.einsum("flp,flp->l", trained, terms)
        return Tuning(penalties, paths, np.maximum(squares, 0) / self.plots[-1])
