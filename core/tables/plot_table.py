"""The plot table that selectors, learners and validation work on. All cleaning happens here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Array, Booleans, Floats, Integers
from ..errors import InputError
from ..execution.runtime import Journal, current_journal, journalled, warn
from ..names import listing, name_key
from ..survey.design import SampleDesign
from .columns import codes, find_column, labels, measurements, refuse_summary_row
from .design_columns import StatedDesign, read_design
from .gaps import columns_with_data
from .leaks import refuse_derived, repeats_response, unit_columns
from .predictor_columns import CELL_COLUMN, is_own, predictor_columns

# Added to a column of the plots' own that has a predictor's name.
OWN_SUFFIX = "_plot"

MIN_PLOTS = 5
MAX_PLOTS = 1_000_000
MAX_PREDICTORS = 5_000
_SAME_VARIABLE = 1 - 1e-10


@dataclass(frozen=True, eq=False)
class PlotTable:
    """Complete, finite data for n plots and p predictors."""

    X: Floats
    y: Floats
    names: tuple[str, ...]
    response: str
    rows: Integers  # where each plot stands in the source table, from 0
    survey: SampleDesign | None = None  # of every row of the source table; else simple random
    cells: Integers | None = None  # the pixel under each plot
    classes: Array | None = None  # a text label a plot, to break the accuracy down by
    journal: Journal = field(default_factory=current_journal)

    @cached_property
    def design(self) -> SampleDesign:
        return self.survey.take(self.rows) if self.survey else SampleDesign.simple(len(self.y))

    @cached_property
    def groups(self) -> Integers | None:
        """Plots that must share a fold: those of one sampling unit, and those of one pixel."""
        return join_groups(self.design.units, self.cells)

    def take(self, plots: Integers | Booleans) -> PlotTable:
        """The table of some plots."""
        present = {name: getattr(self, name) for name in ("X", "y", "rows", "cells", "classes")}
        return replace(self, **{k: v[plots] for k, v in present.items() if v is not None})

    def keep(self, columns: Sequence[int]) -> PlotTable:
        """The table of some predictors."""
        X = np.ascontiguousarray(self.X[:, list(columns)])
        return replace(self, X=X, names=tuple(self.names[column] for column in columns))


@journalled
def prepare_table(
    table: pd.DataFrame,
    response: str,
    predictors: Sequence[str] = (),
    *,
    group: str = "",
    stratum: str = "",
    weight: str = "",
    by: str = "",
    design: SampleDesign | None = None,
) -> PlotTable:
    """Convert and clean a table; every row or column left out is named in a warning.

    Without `predictors`, they are the columns that `sampleplots` added. The sample's
    `design` is that of the columns `group`, `stratum` and `weight`, unless it is given. Accuracy is
    broken down `by` a column of classes, or else by the strata.
    """
    response = find_column(table, response)
    sampled = predictor_columns(table, quietly=len(predictors) > 0)
    if response in sampled and (own := response + OWN_SUFFIX) in table:
        raise InputError(
            f"{response} was sampled from a raster, and the plots' own values are in {own}. Choose "
            f"that as RESPONSE. To model the raster's values, delete or rename {own}."
        )
    names = list(dict.fromkeys(find_column(table, name) for name in predictors)) or sampled
    if ours := list(filter(is_own, names)):
        warn(f"Left out Standwise's own columns, which are not predictors: {listing(ours)}.")
    if not (names := [name for name in names if name not in ours]):
        raise InputError(
            "Choose the predictor columns (PREDICTORS). They can be left empty only for a table "
            f"from 'Sample predictors at plots'. Choose from: {listing(table.columns)}."
        )
    if len(table) > MAX_PLOTS or len(names) > MAX_PREDICTORS:
        raise InputError(
            f"The table has {len(table):,} plots and {len(names):,} predictors; the limits are "
            f"{MAX_PLOTS:,} and {MAX_PREDICTORS:,}. Use a sample, or fewer predictors."
        )
    refuse_summary_row(table)
    y = measurements(table, response, is_response=True)
    X = np.column_stack([measurements(table, name) for name in names])
    design = design or read_design(table, y, StatedDesign(group, stratum, weight))

    warn_of_lost_plots(np.isnan(y), f"no value of {response}")
    measured = ~np.isnan(y) & design.counted
    _require_plots(int(measured.sum()), f"a value of {response}")
    columns = columns_with_data(X[measured], y[measured], names)
    gaps = np.isnan(X[:, columns]) & measured[:, None]
    lacking = [f"{names[c]} at {n}" for c, n in zip(columns, gaps.sum(axis=0), strict=True) if n]
    warn_of_lost_plots(gaps.any(axis=1), f"missing predictors ({listing(lacking, 8)})")
    rows = np.flatnonzero(measured & ~gaps.any(axis=1))
    _require_plots(len(rows), f"every predictor (missing: {listing(lacking, 8)})")
    if np.ptp(y[rows]) == 0:
        raise InputError(
            f"{response} is {y[rows[0]]:g} at every plot, so there is nothing to model. "
            "Choose another response column."
        )

    cells = codes(table, CELL_COLUMN)[rows] if CELL_COLUMN in map(name_key, table) else None
    classes = np.array([name or "(blank)" for name in labels(table, by)]) if by else design.strata
    classes = None if classes is None else classes[rows]
    complete = PlotTable(X[rows], y[rows], tuple(names), response, rows, design, cells, classes)
    complete = complete.keep(columns)
    clean = complete.keep(_informative_columns(complete))
    refuse_derived(clean.X, clean.y, clean.names, sampled)
    return clean


def join_groups(*groupings: Integers | None) -> Integers | None:
    """Groups in which plots are together if any grouping puts them so; None if all stand alone."""
    shared = [each for each in groupings if each is not None and len(set(each)) < len(each)]
    if not shared:
        return None
    joined = np.arange(len(shared[0]))
    while True:
        before = joined
        for grouping in shared:
            joined = pd.Series(joined).groupby(grouping).transform("min").to_numpy()
        if np.array_equal(before, joined):
            return np.unique(joined, return_inverse=True)[1]


def warn_of_lost_plots(dropped: Booleans, reason: str) -> None:
    if dropped.any():
        rows = listing(np.flatnonzero(dropped) + 1)
        warn(f"Left out {dropped.sum()} of {len(dropped)} plots with {reason}: rows {rows}.")


def _require_plots(count: int, having: str) -> None:
    if count < MIN_PLOTS:
        raise InputError(
            f"Only {count} plots have {having}, and at least {MIN_PLOTS} are needed. Check the "
            "columns, any filter or selection, and that plots lie on the rasters."
        )


def _informative_columns(table: PlotTable) -> list[int]:
    names = table.names
    varies = np.ptp(table.X, axis=0) > 0
    unit, is_copy = unit_columns(table.X), repeats_response(table.X, table.y)
    likeness = np.abs(unit.T @ unit)
    kept: list[int] = []
    copies, duplicates = [], []
    for column in np.flatnonzero(varies).tolist():
        twins = np.flatnonzero(likeness[column, kept] > _SAME_VARIABLE)
        if is_copy[column]:
            copies.append(names[column])
        elif twins.size:
            duplicates.append(f"{names[column]} (as {names[kept[twins[0]]]})")
        else:
            kept.append(column)
    dropped = {
        "with a constant value": [names[column] for column in np.flatnonzero(~varies)],
        f"that only repeat the response {table.response}": copies,
        "that duplicate or are exactly collinear with another": duplicates,
    }
    causes = [
        f"Left out {len(columns)} predictor(s) {reason}: {listing(columns, MAX_PREDICTORS)}."
        for reason, columns in dropped.items()
        if columns
    ]
    if not kept:
        raise InputError(
            f"No usable predictor is left. {' '.join(causes)} Choose other predictors."
        )
    for cause in causes:
        warn(cause)
    return kept
