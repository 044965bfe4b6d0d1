"""A report, built from blocks. Text is always escaped; only `Html` is markup.

A block keeps the tables, figures and references that it shows, so the page and the files for print
come from the same data.
"""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING

from ..environment.version import own_version
from ..execution.runtime import Journal, current_journal
from ..files import staged
from .exhibits import Destination, Exhibit, Table, Target, write_exhibits
from .references import Reference

if TYPE_CHECKING:
    import pandas as pd


class Html(str):
    """Markup that is safe to put in a page, with the data that it shows."""

    exhibits: tuple[Exhibit, ...] = ()

    def showing(self, *exhibits: Exhibit) -> Html:
        block = Html(self)
        block.exhibits = exhibits
        return block


def tag(name: str, /, *content: object, **attributes: object) -> Html:
    """An element. Write `class_` for `class`.

    >>> tag("p", "a < b", class_="note")
    '<p class="note">a &lt; b</p>'
    """
    pairs = "".join(f' {k.rstrip("_")}="{html.escape(str(v))}"' for k, v in attributes.items())
    inside = join(content)
    return Html(f"<{name}{pairs}>{inside}</{name}>").showing(*inside.exhibits)


def join(blocks: Iterable[object]) -> Html:
    parts = [b if isinstance(b, Html) else Html(html.escape(str(b))) for b in blocks]
    return Html("".join(parts)).showing(*(each for part in parts for each in part.exhibits))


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


def rounded(value: float, low: float, high: float) -> list[str]:
    """A value and its limits, with the digits that the interval's width justifies.

    >>> rounded(209.37, 201.6, 217.2), rounded(301_234, 290_100, 312_400)
    (['209', '202', '217'], ['301,000', '290,000', '312,000'])
    """
    if not 0 < (margin := (high - low) / 2) < math.inf:
        return [number(value), number(low), number(high)]
    # A margin that begins with 1 or 2 keeps two digits, and any other one.
    decimals = -math.floor(math.log10(margin / 3))
    return [f"{round(each, decimals) + 0.0:,.{max(decimals, 0)}f}" for each in (value, low, high)]


def headline(name: str, value: float, low: float, high: float) -> tuple[str, str]:
    """An item for `headline_figures`."""
    shown, *limits = rounded(value, low, high)
    return (f"{name}: {' to '.join(limits)}" if all(limits) else name), shown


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
    return tag("section", tag("h2", title), _under(title, blocks))


def notes_section(title: str, notes: Sequence[str]) -> Html:
    """Nothing, if there are no notes."""
    return section(title, bullets(notes)) if notes else Html()


def folded_section(title: str, *blocks: object) -> Html:
    """Detail that opens on a click."""
    return tag("details", tag("summary", title), _under(title, blocks))


def side_by_side(*blocks: Html) -> Html:
    return tag("div", *blocks, class_="row")


def bullets(items: Iterable[object]) -> Html:
    return tag("ul", *(tag("li", item) for item in items))


def code(text: str) -> Html:
    return tag("pre", text)


def cite(*works: Reference) -> Html:
    """A citation in brackets, with a space before it. The page lists the works at its end."""
    text = f" ({'; '.join(work.in_text for work in works)})" if works else ""
    return join([text]).showing(*works)


def facts(pairs: Mapping[str, object], name: str = "") -> Html:
    """Names and values, such as the settings of a run."""
    rows = (tag("tr", tag("th", key), tag("td", value)) for key, value in pairs.items())
    data = Table(name, "", ("Name", "Value"), list(pairs.items()))
    return tag("table", *rows, class_="facts").showing(data)


def table(
    frame: pd.DataFrame,
    formats: Mapping[str, str] | None = None,
    highlight: int | None = None,
    *,
    name: str = "",
    bars: Sequence[str] = (),
    data: pd.DataFrame | None = None,
) -> Html:
    """Columns under their own names.

    Parameters
    ----------
    frame : DataFrame
    formats : mapping, optional
        For some columns, a format such as ".2f".
    highlight : int, optional
        The row to mark.
    name : str
        Of its file. By default, the title of its section.
    bars : sequence of str
        Columns whose values are also drawn as bars.
    data : DataFrame, optional
        For the file, where `frame` is only a part, or has numbers put into words.
    """
    formats = formats or {}
    aligns = ["number" if dtype.kind in "iuf" else "text" for dtype in frame.dtypes]
    head = (tag("th", column, class_=align) for column, align in zip(frame, aligns, strict=True))
    longest = {
        column: max((v for v in frame[column] if 0 < v < math.inf), default=1) for column in bars
    }
    rows = [
        tag(
            "tr",
            *(
                tag("td", _cell(value, formats.get(column), longest.get(column)), class_=align)
                for value, column, align in zip(values, frame, aligns, strict=True)
            ),
            class_="best" if row == highlight else "",
        )
        for row, values in enumerate(_rows(frame))
    ]
    shown = tag("div", tag("table", tag("tr", *head), *rows), class_="scroll")
    return shown.showing(as_data(frame if data is None else data, name))


def as_data(frame: pd.DataFrame, name: str = "") -> Table:
    return Table(name, "", list(frame), _rows(frame))


def write_page(target: Target, title: str, *blocks: object, journal: Journal | None = None) -> None:
    """The first block is the conclusion. The run's warnings follow it, and its settings come last.

    The `journal` is by default that of the current run.
    """
    journal, destination = journal or current_journal(), Destination.of(target)
    style = Html(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))
    head = tag("head", Html('<meta charset="utf-8">'), tag("title", title), tag("style", style))
    warnings = tag("div", tag("b", "Warnings"), bullets(journal.warnings), class_="warnings")
    warnings = warnings.showing(Table("warnings", "", ["Warning"], list(zip(journal.warnings))))
    content = _under(title, [*blocks[:1], warnings if journal.warnings else "", *blocks[1:]])
    cited = {work.in_full for work in content.exhibits if isinstance(work, Reference)}
    body = tag(
        "body",
        tag("h1", title),
        content,
        folded_section("References", bullets(sorted(cited))) if cited else "",
        folded_section("Inputs and settings", facts(journal.settings)) if journal.settings else "",
        tag("footer", f"Made with Standwise {own_version()} on {date.today().isoformat()}"),
    )
    if destination.figures:
        write_exhibits(destination.figures, body.exhibits)
    if destination.page:
        with staged(destination.page) as draft:
            text = f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}"
            draft.write_text(text, encoding="utf-8")


def _under(title: str, blocks: Iterable[object]) -> Html:
    """A table or figure that lacks a name or a caption takes the title."""
    inside = join(blocks)
    return inside.showing(
        *(
            each
            if isinstance(each, Reference)
            else replace(each, name=each.name or title, caption=each.caption or title)
            for each in inside.exhibits
        )
    )


def _rows(frame: pd.DataFrame) -> list[list[object]]:
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def _cell(value: object, form: str | None, longest_bar: float | None) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return "" if value is None else value
    text = format(value, form) if form else number(value)
    if longest_bar is None:
        return text
    length = min(max(float(value) / longest_bar, 0), 1)
    return tag("div", text, class_="bar", style=f"background-size:{length:.0%} 100%")
