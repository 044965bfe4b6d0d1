"""How held-out predictions carry several responses: each further one repeats the first's columns,
with its name after them, as `observed_height` and `predicted_height`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from ..names import name_key
from ..tables.columns import labels, numbers
from ..tables.design_columns import carried
from ..tables.features import Features
from ..tables.parts import scaled_to
from .plot_predictions import (
    ALONE_COLUMN,
    FITTED_COLUMN,
    FOLD_COLUMN,
    MODEL_COLUMN,
    OBSERVED,
    PREDICTED,
)

_PART_COLUMN = "sw_part"  # present for a part of the first response
_PREDICTIONS = (PREDICTED, FITTED_COLUMN, ALONE_COLUMN)
_COLUMNS = (OBSERVED, *_PREDICTIONS, FOLD_COLUMN, MODEL_COLUMN, _PART_COLUMN)


def with_responses(
    first: Features, more: Mapping[str, pd.DataFrame], parts: Sequence[str]
) -> Features:
    """From each response's own `plot_predictions`. Those of an earlier training are forgotten."""
    own = {name: table[[c for c in _COLUMNS if c in table]].copy() for name, table in more.items()}
    for column in _PREDICTIONS:
        if parts and all(column in table for table in (first.table, *map(own.__getitem__, parts))):
            values = [numbers(own[name], column) for name in parts]
            scaled = scaled_to(numbers(first.table, column), values)
            for name, part in zip(parts, scaled, strict=True):
                own[name][column], own[name][_PART_COLUMN] = part, 1
    stale = tuple(f"{column}_" for column in _COLUMNS if column.startswith("sw_"))
    kept = first.table[[name for name in first.table if not name_key(name).startswith(stale)]]
    plots = Features(kept, first.geometries, first.crs)
    for name, table in own.items():
        plots = plots.with_columns(table.add_suffix(f"_{name}"))
    return plots


def carried_responses(table: pd.DataFrame) -> dict[str, bool]:
    """Each response, the first one first, and whether it is a part of that."""
    found = {}
    for column in sorted((c for c in table if name_key(c).startswith(MODEL_COLUMN)), key=_is_later):
        name = min(filter(None, labels(table, column)), default="").partition(" ")[2]
        if name and carried(table, MODEL_COLUMN):
            found[name] = bool(carried(table, name_key(f"{_PART_COLUMN}_{name}")))
    return found


def of_response(table: pd.DataFrame, response: str) -> pd.DataFrame:
    """The table with a further response's columns in place of the first one's."""
    plain = {name_key(f"{column}_{response}"): column for column in _COLUMNS}
    kept = table[[name for name in table if name_key(name) not in _COLUMNS]]
    return kept.rename(columns=lambda name: plain.get(name_key(name), name))


def _is_later(column: str) -> bool:
    return name_key(column) != MODEL_COLUMN
