"""A text file of separated values, as rows of cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from functools import lru_cache
from itertools import groupby, islice, pairwise
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from ..errors import InputError
from ..execution.runtime import settled

TEXT_SUFFIXES = (".csv", ".tsv", ".psv", ".txt")

# A table has too few words to tell more alphabets apart. In any other, labels still stay distinct.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32"]
_ENCODINGS += ["cp1252", "cp1251", "cp932", "cp949", "gb18030"]
# Commas come last, since they are also decimal marks.
_SEPARATORS = "\t;|,"
_FIRST_LINES = 200
_SHARED_CELLS = 2**15
_QUOTED = re.compile(r'"[^"]*"')
_SPLIT_NUMBER = re.compile(r"(^|,)[-+]?\d+,\d")

Rows = dict[int, list[str]]  # by the line or row of the file in which each starts, from 1


def read_rows(path: Path, encoding: str = "") -> Rows:
    """Every record of the file, but no empty line. The separator is found."""
    text = _decoded(path, encoding).replace("\0", "").rstrip("\x1a")
    lines = io.StringIO(text, newline=None).readlines()
    # One line more, which only an open quote can swallow.
    reader = csv.reader([*lines, "\n"], delimiter=_separator(lines), skipinitialspace=True)
    rows, start, cells = {}, 1, []
    # Equal cells share one string, which halves the memory of a long list.
    shared = lru_cache(_SHARED_CELLS)(str)
    try:
        for cells in reader:
            if cells:
                rows[start] = list(map(shared, cells))
            start = reader.line_num + 1
    except csv.Error:
        raise _open_quote(path, start) from None
    if cells:
        raise _open_quote(path, max(rows))
    if rows:
        _refuse_broken_rows(path, rows, lines, reader.dialect.delimiter)
    return rows


def refuse_long_rows(path: Path, rows: Rows, header: int) -> None:
    """The cells of a row that is longer than the header stand under the wrong names."""
    width = len(rows[header])
    body = {line: cells for line, cells in rows.items() if line > header and any(cells)}
    long = {line: cells for line, cells in body.items() if len(cells) > width}
    # Some programs end each row with a separator. A blank last cell looks the same when pushed out.
    is_habit = len(long) == len(body) and any(
        re.search(r"\d[.,]\d", cell) for cells in long.values() for cell in cells
    )
    for line, cells in long.items():
        may_be_split = any(_SPLIT_NUMBER.match(f"{a},{b}") for a, b in pairwise(cells))
        if "".join(cells[width:]).strip() or (may_be_split and not is_habit):
            raise InputError(
                f"Line {line} of '{path.name}' has more cells than the header. If numbers have "
                "decimal commas, save the table with semicolons. Otherwise correct that line, or "
                "name every column."
            )


def _decoded(path: Path, encoding: str) -> str:
    allowed = [encoding] if encoding else _ENCODINGS
    matches = from_bytes(path.read_bytes(), cp_isolation=allowed, threshold=1e3)
    match = min(matches, key=_preference, default=None)
    if match is None:
        raise InputError(
            f"'{path.name}' is not {encoding or 'readable'} text. Save it as 'CSV UTF-8'."
        )
    if match.encoding != "utf_8":
        settled(f"Encoding of {path.name}", match.encoding)
    return str(match).lstrip("\N{BYTE ORDER MARK}")


def _preference(match: CharsetMatch) -> tuple[bool, bool]:
    """Where readings are about as good, the library favours rare encodings over these two."""
    names = match.could_be_from_charset
    return "utf_8" not in names, "cp1252" not in names or match.chaos > 0.01


def _separator(lines: list[str]) -> str:
    """The one that the longest run of lines holds, header included."""
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):
        return stated[1]
    first = [_QUOTED.sub("", line) for line in islice(filter(str.strip, lines), _FIRST_LINES)]

    def longest_run(separator: str) -> int:
        runs = groupby(separator in line for line in first)
        return max((len(list(run)) for holds, run in runs if holds), default=0)

    best = max(_SEPARATORS, key=longest_run)
    words = {len(line.split()) for line in first}
    is_spaced = len(words) == 1 and words != {1}
    return " " if is_spaced and longest_run(best) < len(first) else best


def _refuse_broken_rows(path: Path, rows: Rows, lines: list[str], separator: str) -> None:
    widths = Counter(map(len, rows.values()))
    width = max(widths, key=lambda each: (widths[each], each))
    for start, end in pairwise([*rows, len(lines) + 1]):
        # A second stray quote closes the first, and the rows between become one cell.
        if end - start > 1:
            spanned = lines[start - 1 : end - 1]
            whole = [s for s in spanned if s.count(separator) >= width - 1 and re.search(r"\d", s)]
            if len(whole) > 1:
                raise _open_quote(path, start)
    last = len(rows[max(rows)])
    if 1 < last < width and widths[width] == len(rows) - 1 > 1 and not lines[-1].endswith("\n"):
        raise InputError(
            f"'{path.name}' ends in the middle of line {max(rows)}, so it seems to be cut short. "
            "Copy or export it again, or complete that line."
        )


def _open_quote(path: Path, line: int) -> InputError:
    return InputError(
        f"Line {line} of '{path.name}' opens a quote (\") and does not close it, which hides the "
        "rows after it. Remove the quote or close it."
    )
