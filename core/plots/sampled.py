"""The layout of a sampled table: the plots' own columns, `sw_cell`, the predictors, `sw_valid`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..execution.runtime import warn
from ..names import listing, name_key
from ..raster.grid import Grid
from ..tables.columns import find_column, numbers
from ..tables.features import Features
from ..tables.plot_table import CELL_COLUMN, OWN_SUFFIX, VALID_COLUMN


def plot_cells(centres: Floats, grid: Grid) -> pd.Series:
    """The number of the pixel under each (x, y), counted row by row; null off the grid."""
    columns, rows = np.floor(grid.to_pixels(centres)).T
    on_grid = (columns >= 0) & (columns < grid.width) & (rows >= 0) & (rows < grid.height)
    return pd.Series(np.where(on_grid, rows * grid.width + columns, np.nan)).astype("Int64")


def own_column(plots: Features, sampled: Features, name: str) -> str:
    """What sampling has called a column of the plots: a raster's band may have taken its name."""
    name = find_column(plots.table, name)
    added = [new for new in sampled.table if new not in plots.table]
    return next((new for new in added if new.rstrip("_") == name + OWN_SUFFIX), name)


def with_predictors(
    plots: Features, predictors: pd.DataFrame, cells: pd.Series, valid: Floats
) -> Features:
    """Append predictors. Those of an earlier sampling stay, unless they are sampled anew.

    A column of the plots' own that has a predictor's name is kept as `<name>_plot`.
    """
    table = plots.table.reset_index(drop=True)
    names = [name_key(name) for name in table]
    fresh = set(map(name_key, predictors))
    earlier = table[[]]
    if CELL_COLUMN in names and VALID_COLUMN in names:
        first, last = names.index(CELL_COLUMN), names.index(VALID_COLUMN)
        earlier = table[[n for n in table.columns[first + 1 : last] if name_key(n) not in fresh]]
        if earlier.shape[1]:
            valid = np.fmin(valid, numbers(table, VALID_COLUMN))
        table = table.drop(columns=table.columns[first : last + 1])
    taken = {*fresh, CELL_COLUMN, VALID_COLUMN}
    renamed = {}
    for name in (name for name in table if name_key(name) in taken):
        renamed[name] = name + OWN_SUFFIX
        while name_key(renamed[name]) in (*names, *fresh):
            renamed[name] += "_"
    if renamed:
        changes = listing(f"{old} is now {new}" for old, new in renamed.items())
        warn(f"Some of the plots' columns have the names of predictors, so {changes}.")
    parts = [
        table.rename(columns=renamed),
        cells.rename(CELL_COLUMN),
        earlier,
        predictors,
        pd.Series(valid, name=VALID_COLUMN),
    ]
    return replace(plots, table=pd.concat(parts, axis=1))
