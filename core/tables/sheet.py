"""The table on a sheet, among the titles, units, blank rows and notes that people put around it."""

from __future__ import annotations

import math
import re
from collections import Counter
from itertools import islice, zip_longest
from pathlib import Path
from typing import cast

import pandas as pd

from ..execution.runtime import settled
from ..names import listing
from .delimited import Rows, read_rows, refuse_long_rows
from .export import as_typed
from .numerals import number, plain_text, tidy

_FIRST_ROWS = 60
_UNIT = re.compile(
    r"[(\[].*[)\]]|%|°.?|((mm|cm|dm|m|km|in|ft|g|kg|mg|t|lb|ha|ac|n|deg|degrees|years?)"
    r"[-−⁻^¹²³123]*[ /·]*)+",
    re.IGNORECASE,
)
_REMARK = re.compile(r"[#*`].*|[^:]+:( .*)?", re.DOTALL)


def read_text_table(path: Path, encoding: str = "") -> tuple[pd.DataFrame, Rows]:
    """A delimited file's table, as from `table_in`, and all its rows."""
    rows = read_rows(path, encoding)
    if header := find_header(rows):
        refuse_long_rows(path, rows, header)
    return table_in(rows, path.name), rows


def table_in(rows: Rows, source: str) -> pd.DataFrame:
    """Cells as text, or None. The index is each row's place in the file.

    Every column keeps its position, and one without a name is `field_<position>`.

    >>> table_in({1: ["Survey"], 3: ["plot", "agb"], 4: ["", "Mg/ha"], 5: ["A", "12"]}, "a.csv")
      plot agb
    5    A  12
    """
    if not (header := find_header(rows)):
        return pd.DataFrame()
    cleaned = {line: _cleaned(cells) for line, cells in rows.items()}
    titles = cleaned[header]
    if all(title is None or _is_number(title) for title in titles):
        titles, header = [], header - 1  # There is no header.
    body = {line: c for line, c in cleaned.items() if line > header and c != titles}
    # A row of dashes is as blank as one of separators.
    body = {line: c for line, c in body.items() if "".join(filter(None, c)).strip("-–—=_")}
    for line in _units(body) + _footnotes(body):
        del body[line]
    if skipped := [n for n, c in cleaned.items() if n != header and n not in body and any(c)]:
        shown = (f"{line} ({listing(filter(None, cleaned[line]), 4)})" for line in skipped)
        settled(f"Lines of {source} that are not data", listing(shown, 8))
    columns = list(zip_longest(titles, *body.values()))
    return pd.DataFrame(
        {name: column[1:] for name, column in zip(_names(columns), columns, strict=True)},
        index=list(body),
        dtype=object,
    )


def find_header(rows: Rows) -> int:
    """The line of the column names: the fullest row of words above the data. 0 if all is blank."""
    filled = ((line, cells) for line, cells in rows.items() if "".join(cells).strip())
    first = {line: [cell.strip() for cell in cells] for line, cells in islice(filled, _FIRST_ROWS)}
    if not first:
        return 0
    lower = list(first.values())[len(first) // 2 :]
    half = sorted(sum(map(bool, cells)) for cells in lower)[len(lower) // 2] / 2
    wide = {line: cells for line, cells in first.items() if sum(map(bool, cells)) > half}
    # "Plot size:" introduces a detail of the survey, unless all names are written so.
    wide = {line: cells for line, cells in wide.items() if not _is_detail(cells)} or wide
    numeric = _numeric_columns(lower)
    words = {}
    for line, cells in wide.items():
        if 2 * sum(_is_number(cells[c]) for c in numeric if c < len(cells)) >= len(numeric):
            break
        names = {cell for cell in cells if number(tidy(cell)) is None}
        # Of two as full, the one that no blank row parts from the data, and else the upper.
        words[line] = (sum(not _UNIT.fullmatch(n) or n.isalpha() for n in names), line + 1 in first)
    return max(words, key=words.__getitem__, default=min(wide))


def without_spare_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that have neither a name nor a value."""
    spare = [n for n in table if re.fullmatch(r"field_\d+", n) and table[n].isna().all()]
    return table.drop(columns=spare) if len(table) else table


def holds_data(table: pd.DataFrame) -> bool:
    """False for a sheet of notes."""
    first = table.head(_FIRST_ROWS).fillna("").to_numpy().tolist()
    return table.notna().any().sum() > 1 and bool(_numeric_columns(first))


def _cleaned(cells: list[str]) -> list[str | None]:
    """The same list if it is clean already, since a copy of every row would double the memory."""
    cleaned = [plain_text(cell) or None for cell in cells]
    return cast("list[str | None]", cells) if cleaned == cells else cleaned


def _is_number(cell: str | None) -> bool:
    value = number(tidy(cell))
    return value is not None and not math.isnan(value)


def _is_detail(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return filled[0].endswith(":") and not filled[-1].endswith(":")


def _numeric_columns(rows: list[list[str]] | list[list[str | None]]) -> list[int]:
    return [
        position
        for position, cells in enumerate(zip_longest(*rows))
        if sum(map(_is_number, cells)) > sum(number(tidy(cell)) is None for cell in cells)
    ]


def _units(body: dict[int, list[str | None]]) -> list[int]:
    """The first line, if it has units and no number where the others have numbers."""
    if len(body) < 2:
        return []
    top, *others = islice(body.values(), _FIRST_ROWS)
    cells = [top[column] or "" for column in _numeric_columns(others) if column < len(top)]
    units = [cell for cell in cells if _UNIT.fullmatch(cell) and tidy(cell) != "n/a"]
    return [min(body)] if units and not any(map(_is_number, cells)) else []


def _footnotes(body: dict[int, list[str | None]]) -> list[int]:
    """Remarks below the data. A plot's name alone in its row is no remark: the plot is empty."""
    lines = list(body)
    data = [body[line] for line in lines[:_FIRST_ROWS] if sum(map(bool, body[line])) > 1]
    notes = []
    while data and lines:
        line = lines.pop()
        filled = [(column, cell) for column, cell in enumerate(body[line]) if cell]
        column, text = filled[0]
        above = [cells[column] or "" for cells in data if column < len(cells)]
        longest = max((len(cell.split()) for cell in above), default=0)
        is_marked = _REMARK.fullmatch(text) and not any(map(_REMARK.fullmatch, above))
        if len(filled) > 1 or not (is_marked or len(text.split()) > longest + 1):
            break
        notes.append(line)
    return notes


def _names(columns: list[tuple[str | None, ...]]) -> list[str]:
    """Columns that share a name are numbered, so that none is taken for the other."""
    names = [as_typed(column[0] or f"field_{n}") for n, column in enumerate(columns, start=1)]
    versions = Counter(name for name, _ in set(zip(names, columns, strict=True)))
    taken, unique = set(names), []
    for name in names:
        if versions[name] > 1 or name in unique:
            numbered = (f"{name}_{n}" for n in range(1, len(names) + 2))
            name = next(new for new in numbered if new not in taken)
            taken.add(name)
        unique.append(name)
    return unique
