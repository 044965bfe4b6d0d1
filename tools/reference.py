"""Writes the reference from the algorithms' own help: `python tools/reference.py FILE`."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from headless import algorithms

from standwise.algorithms.framework.base import Algorithm
from standwise.algorithms.framework.declarations import Parameter, Result
from standwise.algorithms.framework.outputs import Output

INTRODUCTION = """# Algorithms

<!-- Written by `make docs` from the algorithms' own help. Edit that, not this page. -->

Each algorithm runs from the Processing Toolbox, from the modeler, and from a shell:

```sh
qgis_process run standwise:textures -- INPUT=image.tif MEASURES=mean,entropy OUTPUT=textures.tif
```

Names in **bold** must be given. Separate several choices with commas.
For several rasters, repeat the parameter.
"""
KINDS = {
    "band": "bands",
    "boolean": "true or false",
    "enum": "choice",
    "field": "column",
    "fileDestination": "file",
    "folderDestination": "folder",
    "layer": "raster or polygons",
    "multilayer": "rasters",
    "rasterDestination": "raster",
    "sink": "layer",
    "source": "layer",
    "string": "text",
}


def reference(listed: Sequence[Algorithm]) -> Iterator[str]:
    yield INTRODUCTION.strip()
    yield table(["Group", "Algorithm", "What it does"], map(summary_row, listed))
    for group, members in groupby(listed, Algorithm.group):
        yield f"## {group}"
        for algorithm in members:
            yield from section(algorithm)


def summary_row(algorithm: Algorithm) -> list[str]:
    link = f"[{algorithm.title}](#{algorithm.name()})"
    return [algorithm.group(), link, plain(algorithm.shortDescription())]


def section(algorithm: Algorithm) -> Iterator[str]:
    yield f"### {algorithm.name()}"
    yield f"**{algorithm.title}**"
    yield from map(plain, algorithm.paragraphs())
    declared = algorithm.declared()
    parameters = [each for each in declared if isinstance(each, Parameter)]
    inputs = [each for each in parameters if not isinstance(each, Output)]

    def rows(members: Iterable[Parameter]) -> list[list[str]]:
        return [row(each, algorithm.parameterDefinition(each.name)) for each in members]

    columns = ["Type", "Default", "Meaning"]
    if everyday := rows(each for each in inputs if not each.advanced):
        yield table(["Input", *columns], everyday)
    if advanced := rows(each for each in inputs if each.advanced):
        yield "<details><summary>Advanced inputs</summary>"
        yield table(["Input", *columns], advanced)
        yield "</details>"
    outputs = rows(each for each in parameters if isinstance(each, Output))
    results = [result_row(each) for each in declared if isinstance(each, Result)]
    yield table(["Output", "Type", "Meaning"], [[n, k, m] for n, k, _, m in outputs] + results)


def row(parameter: Parameter, definition: Any) -> list[str]:
    default = definition.defaultValue()
    is_required = default is None and not parameter.optional
    meaning = f"*{plain(parameter.label)}.* {plain(parameter.help)}"
    if parameter.meanings or parameter.words:
        for key in definition.options():
            meaning += f"<br>`{key}` {plain(parameter.explained(key))}"
    elif definition.type() == "enum":
        meaning += f"<br>{', '.join(f'`{option}`' for option in definition.options())}"
    return [
        f"**`{parameter.name}`**" if is_required else f"`{parameter.name}`",
        KINDS.get(definition.type(), definition.type()),
        "" if default is None else f"`{typed(default)}`",
        meaning,
    ]


def result_row(result: Result) -> list[str]:
    return [f"`{result.name}`", "number" if result.is_number else "text", plain(result.label)]


def typed(default: object) -> str:
    """As one would type it in a shell."""
    if isinstance(default, list):
        return ",".join(default)
    return str(default).lower() if isinstance(default, bool) else str(default).removesuffix(".0")


def plain(text: str) -> str:
    return re.sub(r"([*|<\\])", r"\\\1", text)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


if __name__ == "__main__":
    with algorithms() as listed:
        Path(sys.argv[1]).write_text("\n\n".join(reference(listed)) + "\n", encoding="utf-8")
