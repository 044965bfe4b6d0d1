"""The errors of plot values that come from the equation, the heights and the wood densities.

They are propagated to first order, with no random draws. A factor is an independent standard normal
error that many plots share, and its loading is a plot's change for one standard deviation of it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Integers
from .allometry import Allometry
from .tree_amounts import TreeAmounts

_DENSITY_FACTORS = 6
_POWER_STEPS = 4


@dataclass(frozen=True, eq=False)
class PlotError:
    """From one source, for each visit: a plot at a census."""

    variances: Floats  # with the shared part
    loadings: Floats  # (visits, factors)


def plot_errors(
    found: TreeAmounts,
    allometry: Allometry,
    counts: Floats,
    one: Floats,
    visits: Integers,
    shape: tuple[int, int],
) -> dict[str, PlotError]:
    """The sources that have an error. A row lists `counts` trees, each of which stands for `one`.

    `shape` is the number of plots and of censuses.
    """
    weights, size = counts * one, shape[0] * shape[1]

    def total(changes: Floats) -> Floats:
        return np.bincount(visits, changes * weights, size)

    def error(own: Floats, factors: list[Floats], more: Floats | float = 0) -> PlotError:
        loadings = np.array([total(factor) for factor in factors]).reshape(-1, size).T
        variances = np.bincount(visits, counts * (own * one) ** 2, size) + more
        return PlotError(variances + (loadings**2).sum(axis=1), loadings)

    own, shared = allometry.errors(found.amounts)
    errors = {"allometry": error(own * found.amounts, [found.amounts * part for part in shared])}
    if fit := found.height_fit:
        changes = found.by_height * found.is_estimated
        factors = np.zeros((fit.shared.shape[1], len(changes)))
        factors[:, found.is_estimated] = fit.shared.T
        levels = np.zeros(size)
        levels[: len(fit.plot_errors)] = fit.plot_errors[:size]
        errors["height"] = error(
            changes * fit.tree_error, list(factors * changes), (total(changes) * levels) ** 2
        )
    if (densities := found.densities) and found.by_density.any():
        from scipy.sparse import csr_matrix

        changes = found.by_density * densities.shared_errors * weights
        by_taxon = csr_matrix((changes, (visits, densities.taxa)), (size, densities.taxa.max() + 1))
        squares = np.asarray(by_taxon.power(2).sum(axis=1)).ravel()
        variances = error(found.by_density * densities.own_errors, [], squares).variances
        errors["density"] = PlotError(variances, _few_factors(by_taxon, shape[1]))
    return {source: error for source, error in errors.items() if error.variances.any()}


def _few_factors(by_taxon: Any, censuses: int) -> Floats:
    """Thousands of taxa as a few factors.

    The first keep the error of each census's mean, and so of changes, exactly. The others are the
    ways in which plots' mixtures of taxa differ most, which matter to zones and unequal weights.
    """
    by_taxon = by_taxon[:, np.unique(by_taxon.nonzero()[1])]
    if by_taxon.shape[1] <= censuses + _DENSITY_FACTORS:
        return by_taxon.toarray()
    means = np.vstack([by_taxon[census::censuses].sum(axis=0) for census in range(censuses)]).T
    others = np.random.default_rng(0).normal(size=(by_taxon.shape[1], _DENSITY_FACTORS))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(np.hstack([np.asarray(means), by_taxon.T @ (by_taxon @ others)]))[0]
        others = basis[:, censuses:]
    return by_taxon @ basis
