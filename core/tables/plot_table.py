"""The plot table that selectors, learners and validation work on. All cleaning happens here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Array, Booleans, Floats, Integers
from ..errors import InputError
from ..execution.runtime import warn
from ..names import listing, name_key
from .columns import codes, find_column, labels, numbers, refuse_summary_row

# `sampleplots` writes the predictors between these two columns.
CELL_COLUMN = "sw_cell"
VALID_COLUMN = "sw_valid"
# Added to a column of the plots' own that has a predictor's name.
OWN_SUFFIX = "_plot"

MIN_PLOTS = 5
MAX_PLOTS = 1_000_000
MAX_PREDICTORS = 5_000
# Gaps in the predictors may cost this share of the plots; past it, the gappiest predictors go.
_MOST_PLOTS_LOST = 0.2
_SAME_VARIABLE = 1 - 1e-10
# Correlations with the response that no measurement from above reaches; a rounded copy does.
_COPY_OF_RESPONSE = 0.9999
_DERIVED_FROM_RESPONSE = 0.995
_FEWEST_PLOTS_TO_SUSPECT = 10
_MISSING_CODES = (-1, -9, -99, -999)


@dataclass(frozen=True, eq=False)
class PlotTable:
    """Complete, finite data for n plots and p predictors."""

    X: Floats
    y: Floats
    names: tuple[str, ...]
    response: str
    rows: Integers  # where each plot stands in the source table, from 0
    groups: Integers | None = None  # plots that must share a fold: one cluster or one pixel
    clusters: Integers | None = None  # the sampling design's clusters, from the GROUP column
    strata: Array | None = None  # a text label a plot
    coordinates: Floats | None = None  # (n, 2), in metres
    notes: tuple[str, ...] = ()  # what was left out, and why

    def take(self, plots: Integers | Booleans) -> PlotTable:
        """The table of some plots."""
        per_plot = ("X", "y", "rows", "groups", "clusters", "strata", "coordinates")
        present = {name: getattr(self, name) for name in per_plot}
        return replace(self, **{k: v[plots] for k, v in present.items() if v is not None})

    def keep(self, columns: Sequence[int]) -> PlotTable:
        """The table of some predictors."""
        X = np.ascontiguousarray(self.X[:, list(columns)])
        return replace(self, X=X, names=tuple(self.names[column] for column in columns))


def prepare_table(
    table: pd.DataFrame,
    response: str,
    predictors: Sequence[str] = (),
    *,
    group: str = "",
    stratum: str = "",
    coordinates: Floats | None = None,
) -> PlotTable:
    """Convert and clean a table; every row or column left out is named in a warning.

    Without `predictors`, they are the columns that `sampleplots` added.
    """
    response = find_column(table, response)
    names = list(dict.fromkeys(find_column(table, name) for name in predictors))
    names = names or sampled_columns(table)
    if len(table) > MAX_PLOTS or len(names) > MAX_PREDICTORS:
        raise InputError(
            f"The table has {len(table):,} plots and {len(names):,} predictors; the limits are "
            f"{MAX_PLOTS:,} and {MAX_PREDICTORS:,}. Use a sample, or fewer predictors."
        )
    refuse_summary_row(table)
    y = numbers(table, response)
    X = np.column_stack([numbers(table, name) for name in names])
    notes: list[str] = []

    measured = ~np.isnan(y)
    note_lost_plots(notes, ~measured, f"no value of {response}")
    _require_plots(int(measured.sum()), f"a value of {response}", [])
    columns = _columns_with_data(X[measured], names, notes)
    gaps = np.isnan(X[:, columns]) & measured[:, None]
    lacking = [f"{names[c]} at {n}" for c, n in zip(columns, gaps.sum(axis=0), strict=True) if n]
    note_lost_plots(notes, gaps.any(axis=1), f"missing predictors ({listing(lacking, 8)})")
    rows = np.flatnonzero(measured & ~gaps.any(axis=1))
    _require_plots(len(rows), "every predictor", notes)
    if np.ptp(y[rows]) == 0:
        raise InputError(
            f"{response} is {y[rows[0]]:g} at every plot, so there is nothing to model. "
            "Choose another response column."
        )

    clusters = codes(table, group)[rows] if group else None
    cells = codes(table, CELL_COLUMN)[rows] if CELL_COLUMN in map(name_key, table) else None
    strata = [label or "(blank)" for label in labels(table, stratum)] if stratum else None
    complete = PlotTable(
        X[rows],
        y[rows],
        tuple(names),
        response,
        rows,
        groups=join_groups(clusters, cells),
        clusters=clusters,
        strata=None if strata is None else np.array(strata)[rows],
        coordinates=None if coordinates is None else coordinates[rows],
    ).keep(columns)
    informative = _informative_columns(complete, notes)
    if not informative:
        raise InputError(f"No usable predictor is left. {' '.join(notes)} Choose other predictors.")
    clean = complete.keep(informative)
    notes += _doubts(clean)
    if (own := response + OWN_SUFFIX) in table:
        notes.append(f"{response} comes from a raster. The plots' own values are in {own}.")
    for note in notes:
        warn(note)
    return replace(clean, notes=tuple(notes))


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


def sampled_columns(table: pd.DataFrame) -> list[str]:
    """The predictors that sampling added."""
    names = [str(name) for name in table.columns]
    lower = [name_key(name) for name in names]
    if CELL_COLUMN in lower and VALID_COLUMN in lower:
        between = names[lower.index(CELL_COLUMN) + 1 : lower.index(VALID_COLUMN)]
        if between:
            return between
    raise InputError(
        "Choose the predictor columns (PREDICTORS). They can be left empty only for a table from "
        f"'Sample predictors at plots'. On offer: {listing(names)}."
    )


def note_lost_plots(notes: list[str], dropped: Booleans, reason: str) -> None:
    if dropped.any():
        rows = listing(np.flatnonzero(dropped) + 1)
        notes.append(
            f"Left out {dropped.sum()} of {len(dropped)} plots with {reason}: rows {rows}."
        )


def _require_plots(count: int, having: str, notes: list[str]) -> None:
    if count < MIN_PLOTS:
        fault = f"Only {count} plots have {having}, and at least {MIN_PLOTS} are needed."
        advice = "Check the columns, any filter or selection, and that plots lie on the rasters."
        raise InputError(" ".join([fault, *notes, advice]))


def _note_columns(notes: list[str], dropped: list[str], reason: str) -> None:
    if dropped:
        names = listing(dropped, MAX_PREDICTORS)
        notes.append(f"Left out {len(dropped)} predictor(s) {reason}: {names}.")


def _columns_with_data(X: Floats, names: list[str], notes: list[str]) -> list[int]:
    gaps = np.isnan(X)
    # Plots off every raster are no single predictor's fault.
    gaps = gaps[~gaps.all(axis=1)]
    per_plot = gaps.sum(axis=1)
    dropped = []
    for column in np.argsort(-gaps.sum(axis=0), kind="stable"):
        if np.count_nonzero(per_plot) <= _MOST_PLOTS_LOST * len(gaps):
            break
        per_plot -= gaps[:, column]
        dropped.append(int(column))
    counts = [f"{names[c]} ({np.isnan(X[:, c]).sum()} of {len(X)})" for c in dropped]
    _note_columns(notes, counts, "missing at too many plots")
    return sorted(set(range(len(names))) - set(dropped))


def _informative_columns(table: PlotTable, notes: list[str]) -> list[int]:
    names = table.names
    varies = np.ptp(table.X, axis=0) > 0
    _note_columns(notes, [names[c] for c in np.flatnonzero(~varies)], "with a constant value")
    unit = _unit_columns(np.column_stack([table.X, table.y]))
    likeness = np.abs(unit.T @ unit)
    kept: list[int] = []
    copies, duplicates = [], []
    for column in np.flatnonzero(varies).tolist():
        twins = np.flatnonzero(likeness[column, kept] > _SAME_VARIABLE)
        if likeness[column, -1] > _COPY_OF_RESPONSE:
            copies.append(names[column])
        elif twins.size:
            duplicates.append(f"{names[column]} (as {names[kept[twins[0]]]})")
        else:
            kept.append(column)
    _note_columns(notes, copies, f"that only repeat the response {table.response}")
    _note_columns(notes, duplicates, "that duplicate or are exactly collinear with another")
    return kept


def _unit_columns(values: Floats) -> Floats:
    """Columns whose products are correlations."""
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)


def _doubts(table: PlotTable) -> list[str]:
    """What is kept because it could be real, though it seldom is."""
    doubts = []
    negative = table.y < 0
    if np.unique(table.y[negative]).size == 1 and table.y.min() in _MISSING_CODES:
        doubts.append(
            f"{table.response} is {table.y.min():g} in rows {listing(table.rows[negative] + 1)}. "
            "If that means 'not measured', leave those cells blank."
        )
    if len(table.y) >= _FEWEST_PLOTS_TO_SUSPECT:
        columns = zip((table.response, *table.names), (table.y, *table.X.T), strict=True)
        if misread := [name for name, values in columns if _lost_thousands(values)]:
            doubts.append(
                f"Values such as 987 and 1.238 stand together in {listing(misread)}. If the point "
                "separates thousands, remove it from the file."
            )
        if np.isclose(table.y[-1], table.y[:-1].sum(), rtol=1e-3, atol=0) and not negative.any():
            doubts.append(f"Row {table.rows[-1] + 1} is the sum of the others. Delete any totals.")
        # A logarithm or a root keeps the response's order, but not its line.
        steps = np.diff(table.X[np.argsort(table.y)], axis=0)
        in_order = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
        in_order &= np.count_nonzero(steps, axis=0) >= _FEWEST_PLOTS_TO_SUSPECT - 1
        close = np.abs(_unit_columns(table.y) @ _unit_columns(table.X)) > _DERIVED_FROM_RESPONSE
        if suspects := [table.names[column] for column in np.flatnonzero(in_order | close)]:
            doubts.append(
                f"{table.response} is followed almost perfectly by {listing(suspects)}. Leave out "
                "any predictor that was computed from it, or the accuracy means nothing."
            )
    return doubts


def _lost_thousands(values: Floats) -> bool:
    """Whether QGIS seems to have read 1.238 as a fraction, among whole numbers up to 999."""
    small, large = values[values < 10], values[values >= 10]
    if not (small.size and large.size and small.min() >= 1 and 100 <= large.min() < 1000):
        return False
    thousandths = np.allclose(small, small.round(3), rtol=1e-12) and (small % 1).any()
    return bool(thousandths and large.max() < 1000 and not (large % 1).any())
