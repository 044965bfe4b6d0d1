"""Which columns of a sampled table are its predictors, wherever they have been moved."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from ..execution.runtime import warn
from ..names import listing, name_key, split_among
from .columns import find_column, labels

# Sampling writes the predictors between the first two, and lists them in the third.
CELL_COLUMN = "sw_cell"
VALID_COLUMN = "sw_valid"
NAMES_COLUMN = "sw_names"

_OWN_PREFIX = "sw_"
# A spreadsheet's cell holds no more.
_LONGEST_LIST = 32_000
_MOST_CHARACTERS = 5_000_000


def names_column(names: Sequence[str], rows: int) -> pd.Series:
    """The list on every row, so that a filter keeps it. A large table has it on every few."""
    listed = ";".join(names)
    column = pd.Series([None] * rows, name=NAMES_COLUMN, dtype=object)
    if len(listed) <= _LONGEST_LIST:
        column.iloc[:: 1 + rows * len(listed) // _MOST_CHARACTERS] = listed
    return column


def predictor_columns(table: pd.DataFrame, quietly: bool = False) -> list[str]:
    """Those that sampling listed. Without a list, those between the two markers.

    >>> moved = pd.DataFrame(columns=["B8", "agb", "sw_cell", "B4", "sw_valid"], index=[0])
    >>> predictor_columns(moved), predictor_columns(moved.assign(sw_names="B4;B8"))
    (['B4'], ['B4', 'B8'])
    """
    columns = [str(name) for name in table.columns]
    keys = [name_key(name) for name in columns]
    found = []
    if CELL_COLUMN in keys and VALID_COLUMN in keys:
        found = columns[keys.index(CELL_COLUMN) + 1 : keys.index(VALID_COLUMN)]
    lists = dict.fromkeys(labels(table, NAMES_COLUMN)) if NAMES_COLUMN in keys else {}
    if listed := [n for text in filter(None, lists) for n in split_among(text.split(";"), columns)]:
        present = [find_column(table, name) for name in listed if name_key(name) in keys]
        between, found = found, list(dict.fromkeys(present))
        others = [name for name in between if name not in found and not is_own(name)]
        if others and not quietly:
            warn(f"Not sampled, so predictors only if named in PREDICTORS: {listing(others)}.")
    return [name for name in found if not is_own(name)]


def is_own(name: str) -> bool:
    """Whether Standwise keeps this column for itself. It is never a predictor."""
    return name_key(name).startswith(_OWN_PREFIX)
