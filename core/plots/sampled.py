"""The layout of a sampled table: the plots' own columns, then Standwise's and the predictors."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import warn
from ..names import listing, name_key
from ..raster.grid import Grid
from ..tables.columns import find_column, numbers
from ..tables.features import Features
from ..tables.plot_table import OWN_SUFFIX
from ..tables.predictor_columns import (
    CELL_COLUMN,
    NAMES_COLUMN,
    VALID_COLUMN,
    is_own,
    names_column,
    predictor_columns,
)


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
    plots: Features,
    predictors: pd.DataFrame,
    cells: pd.Series,
    valid: Floats,
    counts: pd.DataFrame | None = None,
) -> Features:
    """Append predictors. Those of an earlier sampling stay, unless they are sampled anew.

    `counts` are appended too, but as no predictors. A column of the plots' own that has the name
    of either is kept as `<name>_plot`.
    """
    if reserved := list(filter(is_own, predictors)):
        raise InputError(
            f"Names that start with sw_ are Standwise's own. Rename {listing(reserved)}."
        )
    table = plots.table.reset_index(drop=True)
    counts = table[[]] if counts is None else counts
    names = [name_key(name) for name in table]
    fresh = set(map(name_key, [*counts, *predictors]))
    before = predictor_columns(table)
    earlier = table[[name for name in before if name_key(name) not in fresh]]
    if earlier.shape[1] and VALID_COLUMN in names:
        valid = np.fmin(valid, numbers(table, VALID_COLUMN))
    markers = (CELL_COLUMN, VALID_COLUMN, NAMES_COLUMN)
    table = table.drop(columns=[*before, *(name for name in table if name_key(name) in markers)])
    renamed = {}
    for name in (name for name in table if name_key(name) in fresh):
        renamed[name] = name + OWN_SUFFIX
        while name_key(renamed[name]) in (*names, *fresh):
            renamed[name] += "_"
    if renamed:
        changes = listing(f"{old} is now {new}" for old, new in renamed.items())
        warn(f"Some of the plots' columns have the names of predictors, so {changes}.")
    parts = [
        table.rename(columns=renamed),
        counts,
        cells.rename(CELL_COLUMN),
        earlier,
        predictors,
        pd.Series(valid, name=VALID_COLUMN),
        names_column([*earlier, *predictors], len(table)),
    ]
    return replace(plots, table=pd.concat(parts, axis=1))
