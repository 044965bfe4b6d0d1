"""Matching what users type to the bands, columns and predictors on offer."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence

from .errors import InputError

_MOST_LISTED = 30


def listing(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """Names for a message, cut short when there are many.

    >>> listing(["B2", "B3", "B4"], most=2)
    'B2, B3 and 1 more'
    """
    texts = list(map(str, names))
    shown = ", ".join(texts[:most])
    return f"{shown} and {len(texts) - most} more" if len(texts) > most else shown


def name_key(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def match_name(name: str, offered: Sequence[str], what: str) -> int:
    """The position of `name`, whatever its letter case; `what` says what the names are."""
    matches = [index for index, other in enumerate(offered) if other == name] or [
        index for index, other in enumerate(offered) if name_key(other) == name_key(name)
    ]
    if not matches:
        raise InputError(f"There is no {what} named '{name}'. Choose from: {listing(offered)}.")
    if len(matches) > 1:
        raise InputError(f"More than one {what} is named '{name}'. Give each its own name.")
    return matches[0]


def split_among(entries: Sequence[str], offered: Iterable[str]) -> list[str]:
    """The names in a list already cut at its semicolons. One on offer may hold `;` or `,`.

    >>> split_among(["a", "b", "c,d", "e,f"], ["a;b", "c,d", "e", "f"])
    ['a;b', 'c,d', 'e', 'f']
    """
    known = set(map(name_key, offered))
    longest = 1 + max((name.count(";") for name in known), default=0)
    names, start = [], 0
    while start < len(entries):
        runs = (entries[start : start + count] for count in range(longest, 0, -1))
        run = next((run for run in runs if name_key(";".join(run)) in known), ())
        names += [";".join(run)] if run else split_names(entries[start])
        start += len(run) or 1
    return names


def split_names(text: str) -> list[str]:
    """A typed list: separated by semicolons if it has any, else by commas."""
    return [name.strip() for name in text.split(";" if ";" in text else ",") if name.strip()]
