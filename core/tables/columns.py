"""Columns as users really type them, turned into numbers and labels. Rows count from 1."""

from __future__ import annotations

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import InputError
from ..execution.runtime import settled
from ..names import listing, match_name, name_key
from .export import as_typed
from .numerals import AMBIGUOUS, marks_shown, number, plain_text, tidy
from .totals import SUM_OR_MEAN_WORD, TOTAL_WORD, has_word, summary_rows

# What GIS software and loggers write for "no value".
_NODATA_CODES = (-9999, -32768, -99999)
_BEYOND_MEASUREMENT = 1e30
_LAST_ROWS, _LABEL_COLUMNS = 10, 5
_SMALL_COUNT = 20
# Where the table's decimal mark is looked for.
_FIRST_ROWS, _FIRST_COLUMNS = 20, 100
_UNDECODED = "\N{REPLACEMENT CHARACTER}"
_ENCODING_ADVICE = "Save the table as 'CSV UTF-8', or set the encoding in the layer's properties."
# What crews and programs type for "not measured". A real value could be any of these.
_TYPED_CODES = (-99, -99.9, -99.99, -888, -999, -999.9, -999.99, -7777, -8888, -9999.9, -999999)
_RESPONSE_CODES = (-1, -9, 999, 999.9, 9999, 9999.9, 99999, 999999)


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's own spelling of the column `name`."""
    names = [str(column) for column in table.columns]
    try:
        return names[match_name(name, names, "column")]
    except InputError as error:
        if len(alike := [other for other in names if _words(other) == _words(name)]) == 1:
            return alike[0]
        raise InputError(_why_absent(table, str(error))) from None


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
    values = np.where(measured, values, np.nan)
    _refuse_lost_thousands(name, values)
    return values


def measurements(table: pd.DataFrame, name: str, is_response: bool = False) -> Floats:
    """As `numbers`, and NaN also for a code such as -999 that lies far from the other values.

    >>> measurements(pd.DataFrame({"change": [-30, -99, 45, -999]}), "change").tolist()
    [-30.0, -99.0, 45.0, nan]
    """
    values = numbers(table, name)
    is_code = np.isin(values, _TYPED_CODES + _RESPONSE_CODES * is_response)
    others = values[~is_code & ~np.isnan(values)]
    if is_code.any() and others.size:
        low, high = float(others.min()), float(others.max())
        is_apart = (values < low - (high - low)) | (values > 2 * high - min(low, 0))
        # Among small whole numbers, such as changes in a count, -1 is one more.
        if low >= 0 and (high > _SMALL_COUNT or (others % 1).any()):
            is_apart |= values < 0
        if (is_code := is_code & is_apart).any():
            found = listing(f"{code:g}" for code in np.unique(values[is_code]))
            settled(f"Codes for a missing value in {name}", found)
            return np.where(is_code, np.nan, values)
    return values


def refuse_summary_row(table: pd.DataFrame) -> None:
    """Reading a file leaves out the totals that add up. Any other would pass for a plot or tree."""
    if (found := np.flatnonzero(summary_rows(table))).size:
        raise InputError(f"Row {listing(found + 1)} sums up other rows. Delete any totals.")
    firsts = _first_labels(table.iloc[:, :_LABEL_COLUMNS])
    totals = {label for label in set(firsts) if has_word(label, TOTAL_WORD)}
    if sum(label in totals for label in firsts) > len(firsts) / 2:
        return  # The data are called so.
    for row, label in enumerate(firsts, start=1):
        is_last = row > len(firsts) - _LAST_ROWS and firsts.count(label) == 1
        if label in totals or (is_last and SUM_OR_MEAN_WORD.fullmatch(name_key(label).rstrip(":"))):
            raise InputError(
                f"Row {row} is labelled '{label}', so it seems to sum up the other rows. Delete "
                "it, or change that label."
            )


def _first_labels(table: pd.DataFrame) -> list[str]:
    firsts = np.full(len(table), "", object)
    for _, column in table.items():
        blank = firsts == ""
        found, cells = pd.factorize(column[blank])
        firsts[blank] = np.array([*(_label(cell) or "" for cell in cells), ""], object)[found]
    return firsts.tolist()


def _words(name: str) -> list[str]:
    """The same for "AGB Mg ha" and "agb_mg_ha"."""
    return plain_text(name_key(name)).replace("_", " ").split()


def _why_absent(table: pd.DataFrame, message: str) -> str:
    if _UNDECODED in message:
        return f"{message} {_ENCODING_ADVICE}"
    if not table.shape[1]:
        return "The table is empty. Check the file, and export it again."
    if table.shape[1] == 1:
        return f"{message} Check the sheet, the separator, and that the header is the first line."
    return message


def _label(cell: object) -> str | None:
    if pd.isna(cell):
        return None
    text = as_typed(plain_text(str(cell)))
    if text.endswith(".0") and text[:-2].lstrip("-").isdigit():
        text = text[:-2]
    return text if text and text != "NA" else None


def _parse(table: pd.DataFrame, name: str) -> Floats:
    cells = table[name].tolist()
    if not any(isinstance(cell, str) and "," in cell for cell in cells):
        pointed = (cell for cell in cells if isinstance(cell, str) and "." in cell)
        if not AMBIGUOUS.fullmatch(tidy(next(pointed, ""))):
            with suppress(TypeError, ValueError):  # Blanks, markers or mistakes: look at each cell.
                return np.array(cells, dtype=float)
    # A unit may be typed beside each number, if it is the one in the column's name.
    words = "|".join(re.findall(r"[^\W\d_]+", name_key(name))[1:])
    unit = re.compile(rf"(?<=\d)( ?/?({words})[²³]?)+$")
    texts = [unit.sub("", tidy(cell)) if words else tidy(cell) for cell in cells]
    mark = _decimal_mark(table, name, texts)
    values = [number(text, mark) for text in texts]
    if None in values:
        row = values.index(None)
        raise InputError(
            f"Column '{name}', row {row + 1}: '{cells[row]}' is not a number. Correct it, or leave "
            "the cell blank if the value is missing."
        )
    return np.array(values, dtype=float)


def _decimal_mark(table: pd.DataFrame, name: str, texts: list[str]) -> str:
    """For cells such as 1,238. The column's other cells decide, and then the other columns."""
    unclear = [row for row, text in enumerate(texts) if AMBIGUOUS.fullmatch(text)]
    if not unclear:
        return "."
    has_commas = any("," in text for text in texts)
    if not (marks := marks_shown(texts)):
        first = table.iloc[:_FIRST_ROWS, :_FIRST_COLUMNS].to_numpy().ravel()
        others = [tidy(cell) for cell in first if isinstance(cell, str) and "," in cell]
        # Only 1,204.5 or 1.204,5 shows that thousands are marked. Points alone prove nothing,
        # since this column may have been typed by another hand.
        marks = marks_shown(text for text in others if "." in text)
        if not marks and ("," in marks_shown(others)) == has_commas:
            marks = {"," if has_commas else "."}
    if len(marks) != 1:
        raise _ambiguity(name, unclear[0], texts[unclear[0]])
    return marks.pop()


def _refuse_lost_thousands(name: str, values: Floats) -> None:
    """Fractions such as 1.238 among whole hundreds, with nothing else: the point was no decimal."""
    is_small = (values >= 1) & (values < 10)
    small, large = values[is_small], values[~is_small & (values > 0)]
    if len(large) < 2 or (large % 1).any() or np.median(large) < 100 or large.max() >= 1000:
        return
    if (small == small.round(3)).all() and (
        unclear := is_small & (values != values.round(2))
    ).any():
        raise _ambiguity(name, int(unclear.argmax()), values[unclear][0])


def _ambiguity(name: str, row: int, cell: object) -> InputError:
    return InputError(
        f"Column '{name}', row {row + 1}: '{cell}' could have a decimal mark or a thousands "
        "separator. Save the table with decimal points and no thousands separators."
    )
