"""Simulated plot tables."""

import numpy as np
import pandas as pd

from standwise.core.survey.design import SampleDesign
from standwise.core.tables.plot_table import PlotTable


def plot_table(X, y, clusters=None, places=None, width=0.0, **columns):
    names, rows = tuple(f"x{column}" for column in range(X.shape[1])), np.arange(len(y))
    units, units_from = (rows, "hull") if clusters is None else (clusters, "user")
    design = SampleDesign(units, places=places, width=width, units_from=units_from)
    return PlotTable(X, y, names, "agb", rows, design, **columns)


def planted_table(plots=60, predictors=6, seed=0, **columns):
    """agb = 200 + 30·x0 − 20·x1, and noise with a standard deviation of 10."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(plots, predictors))
    return plot_table(X, 200 + 30 * X[:, 0] - 20 * X[:, 1] + random.normal(0, 10, plots), **columns)


def planted_frame(plots=60):
    table = planted_table(plots)
    return pd.DataFrame({"agb": table.y, **dict(zip(table.names, table.X.T, strict=True))})
