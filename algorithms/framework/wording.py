"""Core and scripts know parameters and choices by name. A dialog shows words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

# For the choices that many parameters share.
_COMMON = {
    "auto": "Automatic",
    "m": "Metres",
    "dm": "Decimetres",
    "cm": "Centimetres",
    "mm": "Millimetres",
    "ft": "Feet",
    "in": "Inches",
    "kg": "Kilograms",
    "t": "Tonnes",
    "lb": "Pounds",
    "m2": "Square metres",
    "ha": "Hectares",
    "acre": "Acres",
    "m3": "Cubic metres",
    "dm3": "Cubic decimetres",
    "ft3": "Cubic feet",
}
# A name that stands alone, and not in quotes, a path, an example or a list of the user's columns;
# and the word that it is set to, unless that begins a list.
_NAME = re.compile(
    r"(?:Choose from|It has|These were given): .*?(?:\. |$)"
    r"|(?<![\w'./\\=-])(?P<name>[A-Z][A-Z\d_]+)(?![\w'=/\\-]|\.\w)"
    r"(?: to (?P<key>[a-z]\w*)\b(?!(?:, \w+)? or ))?"
)


class Label(NamedTuple):
    text: str
    place: str = ""  # where to find it, if not at once
    words: Mapping[str, str] | None = None  # for its choices


def in_words(key: str) -> str:
    """For a choice that has no words of its own."""
    return _COMMON.get(key) or key[:1].upper() + key[1:].replace("_", " ")


def with_labels(text: str, labels: Mapping[str, Label], keep_names: bool = True) -> str:
    """`Give SCALE.` becomes `Give 'Scale to reflectance' (SCALE).`, which serves a script too."""
    seen = set()

    def labelled(found: re.Match[str]) -> str:
        name, key = found["name"], found["key"]
        if name not in labels or (keep_names and name in seen):
            return found[0]
        seen.add(name)
        label = labels[name]
        shown = "'{}'".format(re.sub(r" \(.*\)$", "", label.text))
        shown += f" ({', '.join(filter(None, (name, label.place)))})" * keep_names
        if word := (label.words or {}).get(key):
            key = f"'{word}' ({key})"
        return f"{shown} to {key}" if key else shown

    return _NAME.sub(labelled, text)
