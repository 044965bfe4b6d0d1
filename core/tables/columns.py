"""Columns as users really type them, turned into numbers and labels. Rows count from 1."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import InputError
from ..names import match_name, name_key
from .export import as_typed

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nodata", "-", "–", "—", "."}
# What GIS software and loggers write for "no value".
_NODATA_CODES = (-9999, -32768, -99999)
_BEYOND_MEASUREMENT = 1e30
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_LAST_ROWS = 10
# Where a header, or the table's decimal mark, is looked for.
_FIRST_ROWS, _FIRST_COLUMNS = 20, 100
_UNNAMED = re.compile(r"field_?\d+", re.IGNORECASE)
_UNDECODED = "\N{REPLACEMENT CHARACTER}"
_ENCODING_ADVICE = "Save the table as 'CSV UTF-8', or set the encoding in the layer's properties."
_HEADER_ADVICE = "Keep one line of column names, with no title above it and no units below it."
# 1,234 and 1.234 could each be a fraction or a count of thousands. Other forms give the mark away.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"),
}
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(\D|$))")


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's own spelling of the column `name`."""
    names = [str(column) for column in table.columns]
    try:
        return names[match_name(name, names, "column")]
    except InputError as error:
        raise InputError(_why_absent(table, name, str(error))) from None


def labels(table: pd.DataFrame, name: str) -> list[str | None]:
    """A column of identifiers as text, with None for blanks. 7, 7.0 and " 7" are one label."""
    found = [_label(cell) for cell in table[find_column(table, name)].tolist()]
    # Å1 and Ö1 would have become one label.
    if garbled := next((text for text in found if text and _UNDECODED in text), None):
        raise InputError(f"Column '{name}': '{garbled}' has lost a letter. {_ENCODING_ADVICE}")
    return found


def codes(table: pd.DataFrame, name: str) -> Integers:
    """A number for each label of a column; a blank is a group of its own."""
    found = pd.factorize(np.array(labels(table, name), dtype=object))[0]
    return np.where(found < 0, len(found) + np.arange(len(found)), found)


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """A column as floats, with NaN for blanks, `NA`, infinities and codes such as -9999.

    >>> numbers(pd.DataFrame({"agb": ["12,5", "NA", "1 204,0"]}), "AGB").tolist()
    [12.5, nan, 1204.0]
    """
    name = find_column(table, name)
    if pd.api.types.is_numeric_dtype(table[name]):
        values = table[name].to_numpy(dtype=float, na_value=np.nan)
    else:
        values = _parse(table, name)
    measured = (np.abs(values) < _BEYOND_MEASUREMENT) & ~np.isin(values, _NODATA_CODES)
    return np.where(measured, values, np.nan)


def refuse_summary_row(table: pd.DataFrame) -> None:
    """A spreadsheet's row of totals or means would pass for one more plot or tree."""
    start = max(len(table) - _LAST_ROWS, 0)
    for row, cells in enumerate(table.iloc[start:].to_numpy(dtype=object), start=start + 1):
        label = next(filter(None, map(_label, cells)), "")
        if name_key(label).rstrip(":") in _SUMMARIES:
            raise InputError(
                f"Row {row} is labelled '{label}', so it seems to sum up the other rows. Delete "
                "it, or change that label."
            )


def _why_absent(table: pd.DataFrame, name: str, message: str) -> str:
    for row, cells in enumerate(table.head(_FIRST_ROWS).to_numpy(), start=1):
        if any(name_key(name) in re.split(r"\s*[;,\t]\s*", name_key(str(c))) for c in cells):
            # GDAL takes a sheet's first row for names only if the second holds a number.
            hint = " In a spreadsheet, store numbers as numbers, not text." * (row == 1)
            return (
                f"The header is not the first line of the table: '{name}' stands in row {row}. "
                f"{_HEADER_ADVICE}{hint}"
            )
    if _UNDECODED in message:
        return f"{message} {_ENCODING_ADVICE}"
    if table.shape[1] <= 1:
        return f"{message} Check the sheet, the separator, and that the header is the first line."
    return message


def _label(cell: object) -> str | None:
    if pd.isna(cell):
        return None
    text = as_typed(str(cell).strip())
    if text.endswith(".0") and text[:-2].lstrip("-").isdigit():
        text = text[:-2]
    return text if text and text != "NA" else None


def _parse(table: pd.DataFrame, name: str) -> Floats:
    cells = table[name].tolist()
    if not any(isinstance(cell, str) and "," in cell for cell in cells):
        _refuse_thousands_points(table, name, cells)
        try:
            return np.array(cells, dtype=float)
        except (TypeError, ValueError):
            pass  # Blanks, markers or mistakes: look at each cell.
    texts = [_tidy(cell) for cell in cells]
    mark = _decimal_mark(table, name, texts)
    values = np.full(len(texts), np.nan)
    for row, text in enumerate(texts):
        if text in _MISSING:
            continue
        # A cell that can only be read the other way is read so: typists mix the two marks.
        own = next((m for m in (mark, ".", ",") if _WRITTEN_WITH[m].fullmatch(text)), None)
        try:
            plain = text.replace("." if own == "," else ",", "").replace(",", ".")
            values[row] = float(plain if own else text)
        except ValueError:
            advice = "Correct it, or leave the cell blank if the value is missing."
            if row < _FIRST_ROWS and _UNNAMED.fullmatch(name):
                advice = f"The header is not the first line of the table. {_HEADER_ADVICE}"
            raise InputError(
                f"Column '{name}', row {row + 1}: '{cells[row]}' is not a number. {advice}"
            ) from None
    return values


def _tidy(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return _SPACED_THOUSANDS.sub("", str(cell).strip().lower().replace("−", "-"))


def _marks_shown(texts: list[str]) -> set[str]:
    """The decimal marks that some cell can only be using."""
    readings = (
        [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(text)]
        for text in texts
        if text not in _MISSING
    )
    return {marks[0] for marks in readings if len(marks) == 1}


def _decimal_mark(table: pd.DataFrame, name: str, texts: list[str]) -> str:
    unclear = [row for row, text in enumerate(texts) if _AMBIGUOUS.fullmatch(text)]
    if not unclear or not any("," in text for text in texts):
        return "."
    # Points elsewhere prove nothing, since this column may have been typed by another hand.
    marks = _marks_shown(texts) or ({","} if _has_decimal_commas(table) else set())
    if len(marks) != 1:
        raise _ambiguity(name, unclear[0], texts[unclear[0]])
    return marks.pop()


def _refuse_thousands_points(table: pd.DataFrame, name: str, cells: list[object]) -> None:
    """Beside columns of decimal commas, 1.238 and 987 may well be 1238 and 987."""
    pointed = [row for row, cell in enumerate(cells) if isinstance(cell, str) and "." in cell]
    all_unclear = all(_AMBIGUOUS.fullmatch(_tidy(cells[row])) for row in pointed)
    if pointed and all_unclear and _has_decimal_commas(table):
        raise _ambiguity(name, pointed[0], cells[pointed[0]])


def _has_decimal_commas(table: pd.DataFrame) -> bool:
    cells = table.iloc[:_FIRST_ROWS, :_FIRST_COLUMNS].to_numpy().ravel()
    return "," in _marks_shown([_tidy(c) for c in cells if isinstance(c, str) and "," in c])


def _ambiguity(name: str, row: int, cell: object) -> InputError:
    return InputError(
        f"Column '{name}', row {row + 1}: '{cell}' could have a decimal mark or a thousands "
        "separator. Save the table with decimal points and no thousands separators."
    )
