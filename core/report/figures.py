"""Figures as blocks of a page. matplotlib's global state is left alone: QGIS shares it."""

from __future__ import annotations

import base64
import io
import math
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from textwrap import fill
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..arrays import Floats
from ..execution.runtime import check_cancelled
from ..palette import BLUE, RED
from . import exhibits
from .page import Html, as_data, folded_section, join, tag

if TYPE_CHECKING:
    import pandas as pd

Item = TypeVar("Item")

_PAGE_WIDTH, _PANEL_WIDTH = 7.2, 3.6  # inches
_LETTERS_AN_INCH = 13
_MOST_PAGES = 5
_SCREEN_DPI = 130
_PRINT_DPI = 300
_PIXELS_PER_INCH = 96
_MOST_POINTS = 5000
_LONGEST_LABEL, _LONGEST_LINE = 34, 50
# matplotlib's text machinery is not thread-safe, and two algorithms may run at once.
_drawing = threading.Lock()


def new_axes(width: float = 4.8, height: float = 3.6, x: str = "", y: str = "") -> Any:
    """Axes on a figure of their own, sized in inches; two of the default width fill a row."""
    axes = Figure((width, height), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes


def picture(axes: Any, caption: str, name: str = "") -> Html:
    """The figure that holds these axes. Its files take `name`, or else its section's title."""
    figure = axes.figure
    image = io.BytesIO()
    with _drawing:
        # A name with dollar signs is a name, not mathematics.
        for text in figure.findobj(Text):
            text.set_parse_math(False)
        figure.savefig(image, format="png", dpi=_SCREEN_DPI, pil_kwargs={"compress_level": 3})
    source = "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
    width = round(figure.get_figwidth() * _PIXELS_PER_INCH)
    shown = tag(
        "figure", tag("img", src=source, alt=caption, width=width), tag("figcaption", caption)
    )
    return shown.showing(exhibits.Figure(name, caption, partial(_print, figure)))


def _print(figure: Figure, stem: Path) -> None:
    check_cancelled()
    # Text stays text, so that it can be edited. matplotlib has only a global setting for that.
    with _drawing, rc_context({"svg.fonttype": "none", "svg.hashsalt": "standwise"}):
        figure.savefig(stem.with_suffix(".png"), dpi=_PRINT_DPI, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine(None)  # it has just been laid out
        figure.savefig(stem.with_suffix(".svg"), dpi=_PRINT_DPI, metadata={"Date": None})


def panels(
    titles: Sequence[str],
    x: str = "",
    y: str = "",
    *,
    across: int = 3,
    height: float = 2.4,
    shared: bool = False,
) -> list[Any]:
    """Lettered axes on one figure, as wide as a page's text. With `shared`, on one scale."""
    across = 2 if len(titles) == 4 else min(across, len(titles))
    down, width = math.ceil(len(titles) / across), min(_PAGE_WIDTH, _PANEL_WIDTH * across)
    figure = Figure((width, 0.4 + height * down), layout="constrained")
    grid = figure.subplots(down, across, squeeze=False, sharex=shared, sharey=shared).ravel()
    for letter, title, axes in zip(ascii_lowercase, titles, grid, strict=False):
        lines = fill(
            f"({letter}) {title}", min(round(_LETTERS_AN_INCH * width / across), _LONGEST_LABEL)
        )
        axes.set_title(lines, fontsize=8, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=7, labelbottom=True)
        axes.locator_params(nbins=5)
    for unused in grid[len(titles) :]:
        unused.remove()
    for write, text in ((figure.supxlabel, x), (figure.supylabel, y)):
        if text:
            write(text, fontsize=9)
    return list(grid[: len(titles)])


def paged(items: Sequence[Item], most: int = 12) -> list[Sequence[Item]]:
    """The items of each figure of `panels`."""
    return [
        items[start : start + most] for start in range(0, min(len(items), _MOST_PAGES * most), most)
    ]


def short(name: str) -> str:
    """A name that fits beside a figure. Both ends stay, since either may tell names apart."""
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[1 - half :]}"


def label_rows(axes: Any, names: Sequence[str], wrap: bool = False) -> None:
    """Name the rows 0, 1, … of a figure, from the top down. Long names are cut, or `wrap`."""
    labels = [fill(name, _LONGEST_LINE) if wrap else short(name) for name in names]
    axes.set_yticks(range(len(names)), labels, **({"fontsize": 8} if wrap else {}))
    axes.set_ylim(len(names) - 0.4, -0.6)


def legend_above(axes: Any) -> None:
    """The key to what has a label, placed where it hides nothing."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=9)


def scatter(axes: Any, x: Floats, y: Floats, scale: float = 1) -> None:
    """Points, thinned evenly when there are too many to tell apart."""
    known = ~np.isnan(x + y)
    x, y = x[known], y[known]
    step = math.ceil(len(x) / _MOST_POINTS) or 1
    size = scale**2 * (5 if len(x) < 300 else 3 if len(x) < _MOST_POINTS / 2 else 1.5)
    axes.plot(x[::step], y[::step], "o", color=BLUE, markersize=size, alpha=0.55, markeredgewidth=0)


def heat_map(
    frame: pd.DataFrame,
    largest: float = 1.0,
    form: str = ".2f",
    name: str = "",
    most: int | None = None,
) -> Html:
    """Shaded cells, blue above zero and red below. Rows past the `most` open on a click."""

    def shaded(part: pd.DataFrame) -> Html:
        head = tag("tr", tag("th"), *(tag("th", tag("span", column)) for column in part.columns))
        rows = (
            tag("tr", tag("th", row), _shaded(values, largest, form))
            for row, values in zip(part.index, part.to_numpy(dtype=float).tolist(), strict=True)
        )
        return tag("div", tag("table", head, *rows, class_="heat"), class_="scroll")

    rest = frame[most or len(frame) :]
    more = folded_section(f"{len(rest)} more", shaded(rest)) if len(rest) else ""
    data = as_data(frame.reset_index(names=frame.index.name or "Name", allow_duplicates=True), name)
    return join([shaded(frame[:most]), more]).showing(data)


def _shaded(values: Sequence[float], largest: float, form: str) -> Html:
    cells = []
    for value in values:
        if not value or math.isnan(value):
            cells.append("<td></td>")
            continue
        # Capped short of opaque, so that dark text stays legible.
        shade = f"{BLUE if value > 0 else RED}{round(170 * min(abs(value) / largest, 1)):02x}"
        shown = f">{value:{form}}" if form else f' title="{value:.2f}">'
        cells.append(f'<td style="background:{shade}"{shown}</td>')
    return Html("".join(cells))
