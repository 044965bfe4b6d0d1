"""Heights for the trees that have none, from a curve through those that have.

Biomass goes as D²H, so thick trees weigh more in the fit, and curves are compared by their
cross-validated error in D²H. Each plot then gets a level of its own, as far as its trees show one.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..catalog import find_key
from ..execution.runtime import check_cancelled, settled
from .tree_catalog import HEIGHT_MODELS
from .tree_list import TALLEST_M

BREAST_HEIGHT = 1.3
FEWEST_SAMPLE_TREES = 10
_FOLDS = 10
# A tree weighs D² over its height, which makes the sum of D²H come out right. H goes as about √D.
_WEIGHT_POWER = 1.5
# Of curves whose errors are this close, the first, and simpler, is taken.
_TIE = 1e-5
_LOWEST, _HIGHEST = -6.0, 10.0  # of any coefficient
_STEP = 1e-5
# Of x (the diameter over the sample's mean) and coefficients; and a start for all but the first.
_CURVES: dict[str, tuple[Callable[..., Floats], tuple[float, ...]]] = {
    "michaelis": (lambda x, a, b: np.exp(a) * x / (np.exp(b) + x), (0,)),
    "naslund": (lambda x, a, b: BREAST_HEIGHT + np.exp(a) * (x / (np.exp(b) + x)) ** 2, (-1,)),
    "log1": (lambda x, a, b: np.exp(a) * x**b, (0.5,)),
    "schumacher": (lambda x, a, b: BREAST_HEIGHT + np.exp(a - b / x), (0.5,)),
    "log2": (lambda x, a, b, c: np.exp(a) * x ** (b + c * np.log(x)), (0.5, 0)),
    "weibull": (lambda x, a, b, c: -np.exp(a) * np.expm1(-((x / np.exp(b)) ** c)), (0, 1)),
}


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    coefficients: Floats
    scale: float  # cm in a unit of x

    def __call__(self, diameters: Floats, change: Floats | float = 0) -> Floats:
        with np.errstate(over="ignore"):
            heights = _CURVES[self.name][0](diameters / self.scale, *self.coefficients + change)
        return np.clip(heights, 0.1, TALLEST_M)

    def slopes(self, diameters: Floats) -> Floats:
        """The change in ln H for each coefficient: (trees, coefficients)."""
        heights, steps = self(diameters), _STEP * np.eye(len(self.coefficients))
        return np.column_stack([self(diameters, step) / heights - 1 for step in steps]) / _STEP


@dataclass(frozen=True, eq=False)
class HeightFit:
    """The chosen curve, its rivals, and the estimates. Errors are shares of the height."""

    curve: Curve
    rivals: list[Curve]
    scores: pd.DataFrame  # by curve: cross-validated `biomass_error`, `biomass_bias` and `rmse`
    sample: tuple[Floats, Floats]  # diameters and heights
    reach: tuple[float, float]  # the least and the largest diameter of all trees
    heights: Floats  # of the trees that were asked for
    tree_error: float  # each tree's own
    plot_errors: Floats  # for each plot: what its trees share
    shared: Floats  # (trees, factors): what all plots share


def fit_heights(
    sample: tuple[Floats, Floats, Integers], wanted: tuple[Floats, Integers], model: str = "auto"
) -> HeightFit:
    """Fit a curve to measured trees, and estimate the heights of others.

    Parameters
    ----------
    sample : (diameters, heights, plots)
        In cm and m, with a number for each tree's plot.
    wanted : (diameters, plots)
        The trees without a height.
    model : str
        A key of `HEIGHT_MODELS`.

    Returns
    -------
    HeightFit
    """
    diameters, heights, plots = sample
    name = find_key(HEIGHT_MODELS, model, "height model")
    fits = {key: _cross_validated(key, diameters, heights) for key in _CURVES}
    scores = pd.DataFrame({key: score for key, (_, score) in fits.items()}).T
    both = np.concatenate([diameters, wanted[0]])
    reach = float(both.min()), float(both.max())
    if name == "auto":
        # A curve that bends down or soars beyond the sample does so where nothing tests it.
        along = np.geomspace(diameters.min(), reach[1], 50)
        sound = [key for key, (curve, _) in fits.items() if _is_sound(curve(along))]
        errors = scores.loc[sound or list(fits), "biomass_error"]
        name = str((errors <= errors.min() + _TIE).idxmax())
    curve = fits[name][0]
    settled(
        "Missing heights",
        f"{len(wanted[0]):,} from the curve {name}, fitted to {len(heights):,} measured trees",
    )
    fitted, slopes = curve(diameters), curve.slopes(diameters)
    misses = heights / fitted - 1
    count = max(plots.max(), wanted[1].max()) + 1
    levels, trust, between = _plot_levels(misses, plots, count)
    # The sandwich estimate, in which trees of one plot err together.
    weighted = slopes * (diameters**_WEIGHT_POWER * fitted**2)[:, None]
    bread = np.linalg.pinv(weighted.T @ slopes, hermitian=True)
    sizes = np.maximum(np.bincount(plots, minlength=count), 1)
    leverage = np.minimum(((slopes @ bread) * weighted).sum(axis=1), 0.9)
    own = (misses - levels[plots]) / ((1 - leverage) * np.sqrt(1 - (trust / sizes)[plots]))
    by_plot = _sums(weighted, plots, count)
    meat = (weighted.T * own**2) @ weighted + between * by_plot.T @ by_plot
    variances, axes = np.linalg.eigh(bread @ meat @ bread)
    # A plot's level takes up part of the curve's error.
    taken_up = _sums(slopes, plots, count) * (trust / sizes)[:, None]
    shared = (curve.slopes(wanted[0]) - taken_up[wanted[1]]) @ (axes * np.sqrt(variances.clip(0)))
    return HeightFit(
        curve,
        [rival for rival, _ in fits.values()],
        scores,
        (diameters, heights),
        reach,
        np.minimum(curve(wanted[0]) * (1 + levels[wanted[1]]), TALLEST_M),
        float(np.sqrt(np.average(own**2, weights=diameters**2))),
        np.sqrt(between * (1 - trust)),
        shared,
    )


def _is_sound(heights: Floats) -> bool:
    return bool(heights[-1] >= 0.95 * heights.max() and heights.max() < TALLEST_M)


def _cross_validated(
    name: str, diameters: Floats, heights: Floats
) -> tuple[Curve, dict[str, float]]:
    from scipy.optimize import least_squares

    check_cancelled()
    form, start = _CURVES[name]
    scale, weights = float(diameters.mean()), diameters**_WEIGHT_POWER
    # Trees of nearly one diameter are fitted as one, so that a million cost what a thousand do.
    classes = (np.log(diameters / diameters.min()) * 200).astype(int)
    folds = np.empty(len(classes), int)
    folds[np.argsort(classes.astype(np.int16), kind="stable")] = np.arange(len(folds)) % _FOLDS
    shape = (classes.max() + 1, _FOLDS)
    sums = np.array(
        [
            np.bincount(classes * _FOLDS + folds, weights * value, np.prod(shape)).reshape(shape)
            for value in (1, diameters / scale, heights)
        ]
    )

    def fitted(kept: Floats, first: Floats) -> Curve:
        weight, x, height = kept[:, kept[0] > 0]
        x, height, root = x / weight, height / weight, np.sqrt(weight / weight.sum())
        with np.errstate(over="ignore"):
            best = least_squares(
                lambda c: root * (form(x, *c) - height),
                first,
                method="trf",
                bounds=(_LOWEST, _HIGHEST),
                max_nfev=50,
            )
        return Curve(name, best.x, scale)

    curve = fitted(sums.sum(axis=2), np.array([np.log(heights.mean()) + 0.5, *start]))
    misses = np.empty(len(heights))
    for fold in range(_FOLDS):
        held = folds == fold
        rest = fitted(np.delete(sums, fold, axis=2).sum(axis=2), curve.coefficients)
        misses[held] = rest(diameters[held]) - heights[held]
    in_biomass = misses * diameters**2 / np.mean(heights * diameters**2)
    return curve, {
        "biomass_error": np.sqrt(np.mean(in_biomass**2)),
        "biomass_bias": in_biomass.mean(),
        "rmse": np.sqrt(np.mean(misses**2)),
    }


def _plot_levels(misses: Floats, plots: Integers, count: int) -> tuple[Floats, Floats, float]:
    """One-way random effects: each plot's level, the trust in it, and the levels' variance."""
    sizes = np.bincount(plots, minlength=count)
    means = np.bincount(plots, misses - misses.mean(), count) / np.maximum(sizes, 1)
    total, groups = len(misses), np.count_nonzero(sizes)
    if groups < 2 or total - groups < FEWEST_SAMPLE_TREES / 2:
        return np.zeros(count), np.zeros(count), 0.0
    within = np.sum((misses - misses.mean() - means[plots]) ** 2) / (total - groups)
    between = max((sizes @ means**2 - (groups - 1) * within) / (total - sizes @ sizes / total), 0.0)
    trust = sizes * between / np.maximum(sizes * between + within, 1e-12)
    # Few trees a plot can hide the levels, so errors allow for what could not have been seen.
    unseen = within * np.sqrt(2 / (total - groups) + 2 / (groups - 1)) * groups / total
    return trust * means, trust, float(np.hypot(between, unseen))


def _sums(values: Floats, plots: Integers, count: int) -> Floats:
    return np.column_stack([np.bincount(plots, column, count) for column in values.T])
