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
# A name that stands alone, and not in quotes, a path, an example or a list of the user's columns.
_NAME = re.compile(r"Choose from: .*?(?:\. |$)|(?<![\w'./\\=-])[A-Z][A-Z\d_]+(?![\w'=/\\-]|\.\w)")


class Label(NamedTuple):
    text: str
    advanced: bool


def in_words(key: str) -> str:
    """For a choice that has no words of its own."""
    return _COMMON.get(key) or key[:1].upper() + key[1:].replace("_", " ")


def with_labels(text: str, labels: Mapping[str, Label], keep_names: bool = True) -> str:
    """`Give SCALE.` becomes `Give 'Scale to reflectance' (SCALE).`, which serves a script too."""
    seen = set()

    def labelled(found: re.Match[str]) -> str:
        name = found[0]
        if name not in labels or (keep_names and name in seen):
            return name
        seen.add(name)
        label = re.sub(r" \(.*\)$|\?$", "", labels[name].text)
        place = ", advanced" if labels[name].advanced else ""
        return f"'{label}' ({name}{place})" if keep_names else f"'{label}'"

    return _NAME.sub(labelled, text)
