"""Named groups of predictors, for questions such as "do textures help?"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..errors import InputError
from ..names import listing, name_key

_EXAMPLE = "Write groups as 'spectral = *, -*_w*; textures = *_w*'."


def parse_groups(text: str, names: Sequence[str]) -> dict[str, list[int]]:
    """The columns of each group in `name = item, item; name = item`.

    An item is a predictor's name, in which * stands for any text and ? for one character.
    A leading minus takes predictors out again.

    >>> parse_groups("plain = *, -*_w*; textures = *_w*", ["B4", "NDVI", "B4_w5_mean"])
    {'plain': [0, 1], 'textures': [2]}
    """
    groups: dict[str, list[int]] = {}
    for definition in filter(str.strip, re.split(r"[;\n]", text)):
        name, equals, items = (part.strip() for part in definition.partition("="))
        if not (name and equals):
            raise InputError(f"'{definition.strip()}' does not name its group. {_EXAMPLE}")
        if name in groups:
            raise InputError(f"Two predictor groups are named '{name}'. Give each its own name.")
        columns: set[int] = set()
        for item in filter(None, map(str.strip, items.split(","))):
            if item.startswith("-") and item not in names:
                columns -= _matches(item[1:], names, name)
            else:
                columns |= _matches(item, names, name)
        if not columns:
            raise InputError(f"The predictor group '{name}' is empty. {_EXAMPLE}")
        groups[name] = sorted(columns)
    return groups


def _matches(item: str, names: Sequence[str], group: str) -> set[int]:
    if item in names:
        return {names.index(item)}
    pattern = name_key(item).replace("[", "[[]")  # Brackets are common in names, as in "h [m]".
    found = {column for column, name in enumerate(names) if fnmatchcase(name_key(name), pattern)}
    if not found:
        raise InputError(
            f"No usable predictor matches '{item}' in the group '{group}'. Choose from: "
            f"{listing(names)}."
        )
    return found
