"""Simulated tree lists for tests and benchmarks."""

from dataclasses import fields

import numpy as np
import pandas as pd

from standwise.core.plots.allometry import Allometry
from standwise.core.plots.tree_list import TreeList
from standwise.core.plots.tree_plots import Plots, plot_totals
from standwise.core.plots.tree_weights import PlotSize


def stand(plots=4, trees=15, seed=0, plot_sd=0.0):
    """Trees for plots of 400 m², at about 25 m²/ha if each has 15."""
    rng = np.random.default_rng(seed)
    plot, d = np.repeat(np.arange(plots), trees), (8 + rng.gamma(2, 9, plots * trees)).round(1)
    noise = (1 + rng.normal(0, plot_sd, plots)[plot]) * (1 + rng.normal(0, 0.1, len(d)))
    return pd.DataFrame({"plot": plot + 1, "d": d, "h": (45 * d / (25 + d) * noise).round(1)})


def chave(table, density=0.5):
    """Each tree's biomass in Mg."""
    return 0.0673e-3 * np.exp(0.976 * np.log(density * table.d**2 * table.h))


def totals(table, **settings):
    """`plot_totals`, with each setting handed to the argument that has a field of its name."""
    usual = {"diameter": "d", "height": "h" * ("h" in table), "field": "plot"}
    settings = usual | {"defaults": {"wood_density": 0.5}} | settings
    size = settings.pop("size", PlotSize(area=400))
    trees, allometry, plots = (
        {field.name: settings.pop(field.name) for field in fields(kind) if field.name in settings}
        for kind in (TreeList, Allometry, Plots)
    )
    assert not settings
    return plot_totals(TreeList(table, **trees), Allometry(**allometry), size, Plots(**plots))


def values(table, **settings):
    return totals(table, **settings).features.table


def coverage(source, draws):
    """How often 95% intervals hold the truth: a plot's, and the plots' mean by the shared columns.

    Each draw is a new world, with its own true equation, heights or densities, as `source` says.
    The shared columns omit the trees' own errors, which a sample's variance holds. So the mean's
    truth is without the trees' scatter about the equation.
    """
    rng, plots, means = np.random.default_rng(1), [], []
    listed = 0.35 + np.arange(30) / 80
    species = pd.DataFrame({"species": range(30), "wood_density": listed})
    for draw in range(draws):
        trees = stand(40, 15, draw, plot_sd=0.06)
        trees["sp"] = rng.geometric(0.15, len(trees)).clip(1, 30) - 1
        seen, density = trees, listed[trees.sp]
        settings = {"species": "sp", "species_table": species, "tree_error": 0}
        if source in ("density", "all"):
            density = (listed + rng.normal(0, 0.05, 30))[trees.sp]
            settings["species_table"] = species.assign(sd=0.05)
        if source in ("height", "all"):
            seen = trees.assign(h=trees.h.where(rng.random(len(trees)) < 0.1))
        factor = scatter = 1
        if source in ("allometry", "all"):
            one, two = rng.normal(size=2)
            slope = 0.002747 * (-0.9645 * one + np.sqrt(1 - 0.9645**2) * two)
            factor = np.exp(0.02148 * one + slope * np.log(density * trees.d**2 * trees.h))
            scatter = rng.lognormal(-(0.35744**2) / 2, 0.35744, len(trees))
            del settings["tree_error"]
        found = totals(seen, **settings)
        true = 25 * chave(trees, density) * factor
        errors = [e for name, e in found.errors.items() if source in (name, "all")]
        missed = found.visits.agb_mg_ha - (true * scatter).groupby(trees["plot"]).sum().to_numpy()
        plots.append(np.mean(missed**2 <= 1.96**2 * sum(e.variances for e in errors)))
        shared = sum(np.sum(e.loadings.mean(axis=0) ** 2) for e in errors)
        means.append((found.visits.agb_mg_ha.mean() - true.sum() / 40) ** 2 <= 1.96**2 * shared)
    return round(float(np.mean(plots)), 3), round(float(np.mean(means)), 3)
