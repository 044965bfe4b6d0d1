"""Tables for spreadsheets, in which users' text must stay text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..files import PathLike, staged

if TYPE_CHECKING:
    import pandas as pd

# Columns that a format holds, beside a GeoPackage's key and geometry.
MAX_GEOPACKAGE_COLUMNS = 1_998
MAX_XLSX_COLUMNS = 2_000
MAX_SHAPEFILE_COLUMNS = 255

# What a spreadsheet would run as a formula. A signed number, or a lone dash, is not one.
_FORMULA = re.compile(r"\s*(?![-+]?[\d.,\s]*([eE][-+]?\d+)?$)[-+=@]")


def escape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before each name or cell that would run as a formula.

    >>> import pandas as pd
    >>> escape_formulas(pd.DataFrame({"zone": ["=1+1", "-2.5", "north"]}))["zone"].tolist()
    ["'=1+1", '-2.5', 'north']
    """
    table = table.rename(columns=as_text)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(as_text)
    return table


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    with staged(path) as draft:
        escape_formulas(table).to_csv(draft, index=False, encoding="utf-8")


def as_typed(text: str) -> str:
    """Text without the apostrophe that `escape_formulas` gave it, so that a table can be read back.

    >>> as_typed("'=1+1"), as_typed("'s-Hertogenbosch")
    ('=1+1', "'s-Hertogenbosch")
    """
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def as_text(cell: object) -> object:
    """The cell, with an apostrophe if it would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
