"""Numbers as people write them. Functions other than `tidy` take text that `tidy` has seen."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nodata", "-", "–", "—", "."}
# 1,234 and 1.234 could each be a fraction or a count of thousands. Other forms give the mark away.
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"),
}
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(\D|$))")
# The typographic minus, and the full-width signs and digits of East Asian keyboards.
_ASCII = {ord("−"): "-"} | {0xFEE0 + ord(sign): sign for sign in "+,-.0123456789"}
_SPACES = re.compile(r"[\xa0\u2007\u2009\u202f]")
_INVISIBLE = re.compile(r"[\0\u200b\ufeff]")


def plain_text(text: str) -> str:
    """Text without what no reader can see, so that what looks the same is the same."""
    if not text.isascii():
        text = _SPACES.sub(" ", _INVISIBLE.sub("", unicodedata.normalize("NFC", text)))
    return text.strip()


def tidy(cell: object) -> str:
    if pd.isna(cell):
        return ""
    text = _SPACED_THOUSANDS.sub("", plain_text(str(cell)).translate(_ASCII).lower())
    return f"-{text[:-1]}" if text.endswith("-") else text


def number(text: str, mark: str = ".") -> float | None:
    """NaN if the value is missing, and None if it is no number.

    >>> number("1,238", ","), number("12,5"), number("na"), number("pine")
    (1.238, 12.5, nan, None)
    """
    if text in MISSING:
        return float("nan")
    # A cell that can only be read the other way is read so: typists mix the two marks.
    own = next((m for m in (mark, ".", ",") if _WRITTEN_WITH[m].fullmatch(text)), None)
    try:
        return float(
            text.replace("." if own == "," else ",", "").replace(",", ".") if own else text
        )
    except ValueError:
        return None


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some cell can only be using."""
    readings = (
        [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(text)]
        for text in texts
        if text not in MISSING
    )
    return {marks[0] for marks in readings if len(marks) == 1}
