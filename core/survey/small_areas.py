"""Model-based means of zones that have few plots, or none: the nested-error model's EBLUP.

A plot is y = xᵀβ + u + c + e (Battese, Harter and Fuller 1988). All of a zone shares u, and the
plots of one cluster in that zone also share c. Variances are in units of e's: λ for u, τ for c.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Integers

_NODES, _MOST_ZOOMS = 24, 6
_UNLIKELY = 9.0  # below the highest log-likelihood
# The cluster's part of all that plots share in a zone, and how likely each is beforehand.
_CLUSTER_PARTS = {0.0: 0.6, 0.2: 0.15, 0.4: 0.1, 0.6: 0.06, 0.8: 0.05, 0.95: 0.04}
# With fewer second plots in zones, the likeliest λ jumps between 0 and infinity.
_ENOUGH_TO_PLUG_IN = 20
_SPARE_PLOTS = 3
# Averaging has already raised the variance, so Satterthwaite's whole allowance would count twice.
_TAILS = 0.6


@dataclass(frozen=True, eq=False)
class ZoneMeans:
    """Each array has an entry for each zone."""

    means: Floats
    variances: Floats  # mean squared errors
    df: Floats
    coefficients: Floats
    zone_variance: float  # of u
    plot_variance: float  # of c + e


def has_enough_plots(X: Floats) -> bool:
    return len(X) >= X.shape[1] + 1 + _SPARE_PLOTS


def zone_means(
    y: Floats,
    X: Floats,
    units: Integers,
    members: Sequence[Integers],
    zone_X: Floats,
    plot_shares: Floats | float = 0.0,
    is_prediction: bool = False,
) -> ZoneMeans:
    """X̄ᵀβ + γ(ȳ − x̄ᵀβ) for each zone, where γ = λn/(1 + λn).

    Its mean squared error, σ²[λ(1 − γ) + (X̄ − γx̄)ᵀ(XᵀV⁻¹X)⁻¹(X̄ − γx̄)], is averaged over the
    restricted likelihood of λ and τ. So it allows for how little the plots may say of them.

    Parameters
    ----------
    y, X, units
        Each plot's value, its regressors without a constant, and its sampling unit.
    members
        The plots in each zone. Zones may overlap.
    zone_X
        Each zone's means of the regressors.
    plot_shares
        The share of each zone that one plot covers.
    is_prediction
        Whether the only regressor predicts y. Then β moves away from (0, 1) only as far as the
        plots show cause, by James and Stein's rule, so that a good map is not made worse.

    Returns
    -------
    ZoneMeans
        Its coefficients begin with the constant.
    """
    centre, spread = X.mean(axis=0), X.std(axis=0)
    Z = np.column_stack([np.ones(len(y)), (X - centre) / spread, y - y.mean()])
    targets = np.column_stack([np.ones(len(zone_X)), (zone_X - centre) / spread])
    sizes = np.fromiter(map(len, members), np.int64, len(members))
    zones, plots = np.repeat(np.arange(len(sizes)), sizes), np.concatenate(members)
    # For the fit a plot belongs to its smallest zone, or else is a zone by itself.
    own, largest_first = len(sizes) + np.arange(len(y)), np.argsort(-sizes[zones], kind="stable")
    own[plots[largest_first]] = zones[largest_first]
    sample = _Cells(Z, np.unique(own, return_inverse=True)[1], units)
    fits, weights, likeliest = _likely_fits(sample)
    if is_prediction:
        as_mapped = np.append(centre - y.mean(), spread)
        fits, likeliest = fits.drawn_to(as_mapped), likeliest.drawn_to(as_mapped)

    cells = _Cells(Z[plots], zones, units[plots], len(sizes))
    measured = np.minimum(sizes * plot_shares, 1)
    means, variances = fits.predict(cells, targets, measured, np.minimum(plot_shares, 1))
    mean, variance = weights @ means, weights @ variances
    fit, weight = fits, weights
    if sample.repeats >= _ENOUGH_TO_PLUG_IN:
        fit, weight = likeliest, np.ones(1)
        mean = fit.predict(cells, targets, measured, 0.0)[0][0]
    df = 1 / (1 / fits.df + _TAILS * weights @ (variances / variance - 1) ** 2 / 2)
    constant, *slopes = weight @ fit.coefficients
    return ZoneMeans(
        y.mean() + mean,
        variance + weights @ (means - mean) ** 2,
        df,
        np.append(y.mean() + constant - slopes @ (centre / spread), slopes / spread),
        float(weight @ (fit.variance * fit.zone_ratio)),
        float(weight @ (fit.variance * (1 + fit.cluster_ratio))),
    )


class _Cells:
    """The rows of Z = (1, x, y), pooled where they have one zone and one sampling unit."""

    def __init__(self, Z: Floats, zones: Integers, units: Integers, count: int = 0) -> None:
        keys = zones * (units.max(initial=0) + 1) + units
        _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
        self.sizes, self.zones = np.bincount(cell), zones[first]
        self.means = _sums(Z, cell, len(first)) / self.sizes[:, None]
        self.count, self.plots = count or zones.max() + 1, len(Z)
        self.products = Z.T @ Z
        self.repeats = len(first) - len(np.unique(self.zones))

    def by_zone(self, cluster_ratio: float) -> tuple[Floats, Floats]:
        """How many lone plots each zone's are worth, and their weighted mean of Z."""
        weights = 1 / (cluster_ratio + 1 / self.sizes)
        worth = np.bincount(self.zones, weights, self.count)
        sums = _sums(self.means * weights[:, None], self.zones, self.count)
        return worth, sums / np.where(worth, worth, 1)[:, None]


@dataclass(frozen=True, eq=False)
class _Fits:
    """Generalised least squares at several pairs of λ and τ."""

    zone_ratio: Floats
    cluster_ratio: Floats
    coefficients: Floats
    inverses: Floats  # of XᵀV⁻¹X
    variance: Floats  # of e
    log_likelihood: Floats  # restricted
    df: int

    @classmethod
    def of(cls, cells: _Cells, zone_ratio: Floats, cluster_ratio: Floats) -> _Fits:
        width = len(cells.products)
        products, log_det = np.empty((len(zone_ratio), width, width)), np.empty(len(zone_ratio))
        for ratio in np.unique(cluster_ratio):
            at, (worth, means) = cluster_ratio == ratio, cells.by_zone(ratio)
            shared = cells.sizes - 1 / (ratio + 1 / cells.sizes)
            # Zones with as many plots enter alike, so the cost hardly grows with their number.
            levels, level = np.unique(worth, return_inverse=True)
            squares = _sums(np.einsum("zi,zj->zij", means, means).reshape(-1, width**2), level)
            grown = 1 + np.outer(zone_ratio[at], levels)
            products[at] = cells.products - (cells.means.T * shared) @ cells.means
            products[at] -= ((levels - levels / grown) @ squares).reshape(-1, width, width)
            log_det[at] = np.log(grown) @ np.bincount(level) + np.log1p(ratio * cells.sizes).sum()
        inverses = np.linalg.inv(products[:, :-1, :-1])
        coefficients = np.einsum("kij,kj->ki", inverses, products[:, :-1, -1])
        left = products[:, -1, -1] - (coefficients * products[:, :-1, -1]).sum(axis=1)
        left, df = np.maximum(left, 1e-12 * cells.products[-1, -1]), cells.plots - width + 1
        fit = (np.linalg.slogdet(inverses)[1] - log_det - df * np.log(left)) / 2
        return cls(zone_ratio, cluster_ratio, coefficients, inverses, left / df, fit, df)

    def drawn_to(self, expected: Floats) -> _Fits:
        gaps = self.coefficients - expected
        evidence = np.einsum("ki,kij,kj->k", gaps, np.linalg.inv(self.inverses), gaps)
        kept = 1 - len(expected) / np.maximum(evidence / self.variance, len(expected))
        return replace(self, coefficients=expected + kept[:, None] * gaps)

    def predict(
        self, cells: _Cells, targets: Floats, measured: Floats, plot_shares: Floats | float
    ) -> tuple[Floats, Floats]:
        """Means and their variances: (fits, zones). The `measured` share needs no model."""
        means, variances = np.empty((2, len(self.variance), cells.count))
        for ratio in np.unique(self.cluster_ratio):
            worth, own = cells.by_zone(ratio)
            for fit in np.flatnonzero(self.cluster_ratio == ratio):
                unknown = 1 / (1 + self.zone_ratio[fit] * worth)
                trust = 1 - unknown * (1 - measured)
                gaps = targets - trust[:, None] * own[:, :-1]
                means[fit] = gaps @ self.coefficients[fit] + trust * own[:, -1]
                of_line = np.einsum("zi,zi->z", gaps @ self.inverses[fit], gaps)
                # A zone of a few plots' size does not average its own e away.
                variances[fit] = self.zone_ratio[fit] * unknown + of_line + plot_shares * unknown
        return means, variances * self.variance[:, None]


def _likely_fits(cells: _Cells) -> tuple[_Fits, Floats, _Fits]:
    """Fits that span the likelihood, their weights, and the fit at its maximum.

    Beforehand, the correlation ρ of two plots in a zone has a density like ρ^(-1/4): any is likely,
    and a low one a little more. Nodes are even in √ρ, since in a large zone a small ρ matters.
    """
    parts = _CLUSTER_PARTS if cells.sizes.max() > 1 else {0.0: 1.0}

    def at(roots: Floats, part: Floats | float) -> _Fits:
        ratios = roots**2 / (1 - roots**2)
        return _Fits.of(cells, ratios * (1 - part), ratios * part)

    low, high, part = 0.0, 1.0, np.repeat(list(parts), _NODES)
    for _ in range(_MOST_ZOOMS):
        step = (high - low) / _NODES
        roots = np.tile(low + step * (np.arange(_NODES) + 0.5), len(parts))
        fits = at(roots, part)
        fit = fits.log_likelihood - fits.log_likelihood.max()
        likely = roots[fit > -_UNLIKELY]
        if np.ptp(likely) > (high - low) / 3:
            break
        low, high = max(likely.min() - step, 0), min(likely.max() + step, 1)
    weights = np.exp(fit) * np.sqrt(roots) * np.repeat(list(parts.values()), _NODES)
    best, root = part[fit.argmax()], roots[fit.argmax()]
    for _ in range(2):  # the vertex of a parabola through three ever closer nodes
        step /= 8
        below, middle, above = at(root + step * np.arange(-1, 2), best).log_likelihood
        if (bend := 2 * middle - below - above) > 0:
            move = np.clip((above - below) / (2 * bend), -8, 8)
            root = np.clip(root + step * move, 0, 1 - 2 * step)
    return fits, weights / weights.sum(), at(np.array([root]), best)


def _sums(rows: Floats, labels: Integers, count: int = 0) -> Floats:
    return np.column_stack([np.bincount(labels, column, count) for column in rows.T])
