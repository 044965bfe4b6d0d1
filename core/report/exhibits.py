"""What a report is made of: tables, figures and references, and their files for print.

It must load with no package but Python's own, for the report on the installation.
"""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..files import PathLike, staged
from ..tables.export import as_text
from .references import Reference, own_reference

BIBLIOGRAPHY = "references.bib"


@dataclass(frozen=True, eq=False)
class Table:
    """Values in full precision. A blank is None."""

    name: str
    caption: str
    columns: Sequence[object]
    rows: Sequence[Sequence[object]]

    def write(self, stem: Path) -> None:
        # The byte-order mark makes Excel read R² as R².
        with stem.with_suffix(".csv").open("w", encoding="utf-8-sig", newline="") as stream:
            csv.writer(stream).writerows(map(as_text, row) for row in (self.columns, *self.rows))


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    caption: str
    write: Callable[[Path], None]  # given a path without a suffix


Exhibit = Table | Figure | Reference


@dataclass(frozen=True)
class Destination:
    """Where a report goes, and what it calls the response.

    Parameters
    ----------
    page : path, optional
        The HTML file.
    figures : path, optional
        A folder for each figure as SVG and as PNG at 300 dpi, each table as CSV, `captions.csv`
        and `references.bib`.
    response_label : str
        For titles and axes, with any unit in brackets: "Stem volume (m³/ha)".
    show_plots : bool
        Whether a map marks the plots. Turn it off if their places are confidential.
    """

    page: PathLike | None = None
    figures: PathLike | None = None
    response_label: str = ""
    show_plots: bool = True

    @staticmethod
    def of(target: Target) -> Destination:
        return target if isinstance(target, Destination) else Destination(target)


Target = PathLike | Destination  # a plain path is that of the page


def write_exhibits(folder: PathLike, exhibits: Iterable[Exhibit]) -> None:
    """Files are named `table_<name>` and `figure_<name>`, with a number where a name repeats."""
    references, captions, seen = {own_reference(): None}, [], Counter[str]()
    with staged(Path(folder) / BIBLIOGRAPHY) as draft:
        for exhibit in exhibits:
            if isinstance(exhibit, Reference):
                references[exhibit] = None
                continue
            words = re.findall("[a-z0-9]+", f"{type(exhibit).__name__} {exhibit.name}".lower())
            seen[stem := "_".join(words)[:80]] += 1
            stem += f"-{seen[stem]}" * (seen[stem] > 1)
            exhibit.write(draft.with_name(stem))
            captions.append((stem, exhibit.caption))
        Table("", "", ("File", "Caption"), captions).write(draft.with_name("captions"))
        draft.write_text("\n".join(each.bibtex() for each in references), encoding="utf-8")
