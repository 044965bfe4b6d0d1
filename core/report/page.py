"""A self-contained HTML page, built from blocks. Text is always escaped; only `Html` is markup."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING

from ..environment.version import own_version
from ..execution.runtime import Journal, current_journal
from ..files import PathLike, staged

if TYPE_CHECKING:
    import pandas as pd


class Html(str):
    """Markup that is safe to put in a page."""


def tag(name: str, /, *content: object, **attributes: object) -> Html:
    """An element. Write `class_` for `class`.

    >>> tag("p", "a < b", class_="note")
    '<p class="note">a &lt; b</p>'
    """
    pairs = "".join(f' {k.rstrip("_")}="{html.escape(str(v))}"' for k, v in attributes.items())
    return Html(f"<{name}{pairs}>{join(content)}</{name}>")


def join(blocks: Iterable[object]) -> Html:
    return Html("".join(b if isinstance(b, Html) else html.escape(str(b)) for b in blocks))


def number(value: object, digits: int = 3) -> str:
    """At least `digits` significant figures; blank where there is no value.

    >>> number(0.012345), number(251.574), number(12345.6), number(float("nan"))
    ('0.0123', '252', '12,346', '')
    """
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real) or math.isnan(value):
        return ""
    value = float(value)
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def paragraph(*content: object) -> Html:
    return tag("p", *content)


def note(*content: object) -> Html:
    """Small print: how to read a table, or a caveat."""
    return tag("p", *content, class_="note")


def conclusion(*sentences: object) -> Html:
    """What the reader came for. It opens the page."""
    return tag("div", *map(paragraph, sentences), class_="conclusion")


def headline_figures(figures: Mapping[str, str]) -> Html:
    cards = (tag("div", tag("b", value), tag("span", label)) for label, value in figures.items())
    return tag("div", *cards, class_="headline")


def section(title: str, *blocks: object) -> Html:
    return tag("section", tag("h2", title), *blocks)


def notes_section(title: str, notes: Sequence[str]) -> Html:
    """Nothing, if there are no notes."""
    return section(title, bullets(notes)) if notes else Html()


def folded_section(title: str, *blocks: object) -> Html:
    """Detail that opens on a click."""
    return tag("details", tag("summary", title), *blocks)


def side_by_side(*blocks: Html) -> Html:
    return tag("div", *blocks, class_="row")


def bullets(items: Iterable[object]) -> Html:
    return tag("ul", *(tag("li", item) for item in items))


def code(text: str) -> Html:
    return tag("pre", text)


def facts(pairs: Mapping[str, object]) -> Html:
    """Names and values, such as the settings of a run."""
    rows = (tag("tr", tag("th", name), tag("td", value)) for name, value in pairs.items())
    return tag("table", *rows, class_="facts")


def table(
    frame: pd.DataFrame, formats: Mapping[str, str] | None = None, highlight: int | None = None
) -> Html:
    """Columns under their own names. `formats` gives some a format such as ".2f"."""
    formats = formats or {}
    aligns = ["number" if dtype.kind in "iuf" else "text" for dtype in frame.dtypes]
    head = (tag("th", name, class_=align) for name, align in zip(frame, aligns, strict=True))
    cells = frame.astype(object).where(frame.notna(), "").to_numpy()
    rows = [
        tag(
            "tr",
            *(
                tag("td", _cell(value, formats.get(name)), class_=align)
                for value, name, align in zip(values, frame, aligns, strict=True)
            ),
            class_="best" if row == highlight else "",
        )
        for row, values in enumerate(cells)
    ]
    return tag("div", tag("table", tag("tr", *head), *rows), class_="scroll")


def write_page(path: PathLike, title: str, *blocks: object, journal: Journal | None = None) -> None:
    """The first block is the conclusion. The run's warnings follow it, and its settings come last.

    The `journal` is by default that of the current run.
    """
    journal = journal or current_journal()
    style = Html(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))
    head = tag("head", Html('<meta charset="utf-8">'), tag("title", title), tag("style", style))
    warnings = tag("div", tag("b", "Warnings"), bullets(journal.warnings), class_="warnings")
    body = tag(
        "body",
        tag("h1", title),
        *blocks[:1],
        warnings if journal.warnings else "",
        *blocks[1:],
        folded_section("Inputs and settings", facts(journal.settings)) if journal.settings else "",
        tag("footer", f"Made with Standwise {own_version()} on {date.today().isoformat()}"),
    )
    with staged(path) as draft:
        draft.write_text(f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}", encoding="utf-8")


def _cell(value: object, form: str | None) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return format(value, form) if form else number(value)
    return value
