"""The report of 'Screen predictors'."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap

from ..linear.collinearity import MODERATE_CONDITION, SEVERE_CONDITION, Collinearity
from ..linear.overview import Overview
from ..linear.screening import Verdict
from ..names import listing
from ..palette import BLUE, GREY, RED
from . import page
from .accuracy import descriptive_section
from .exhibits import Target
from .figures import heat_map, new_axes, paged, panels, picture, short
from .labels import Label, response_label
from .page import Html

_MOST_IN_HEAT_MAP = 50
_MOST_WITH_FIGURES = 16
_MOST_OPEN_ROWS = 40
_MOST_COMPONENTS = 10
_SIGNED = LinearSegmentedColormap.from_list("r", [RED, "white", BLUE])
_MEASURE_WORDS = {"asm": "second moment", "maxprob": "max. probability", "std": "SD"}
_TEXTURE = r"(?P<source>.+)_w(?P<window>\d+)_(?P<measure>[a-z]+)$"
_HEADINGS = {
    "predictor": "Predictor",
    "p_value": "p",
    "vif": "VIF among all",
    "vif_kept": "VIF among kept",
    "reason": "Dropped as",
}
_FORMATS = {"r": ".3f", "p": ".2g", "VIF among all": ",.1f", "VIF among kept": ",.1f"}


def write_screening_report(target: Target, found: Overview) -> None:
    label = response_label(target, found.table.response, float(found.table.y.mean()))
    page.write_page(
        target,
        f"Predictors screened for {label}",
        _conclusion(found, label),
        page.headline_figures(
            {
                "plots": page.number(len(found.table.y)),
                "predictors kept": f"{len(found.selected)} of {len(found.table.names)}",
                "condition number before": _condition(found.before),
                "condition number after": _condition(found.after),
            }
        ),
        page.note(
            "The condition number is the largest eigenvalue of the correlation matrix over the "
            f"smallest. Collinearity is moderate above {MODERATE_CONDITION:,} and severe above "
            f"{SEVERE_CONDITION:,}; it is infinite when some predictors determine another, as "
            "they must when there are no more plots than predictors."
        ),
        page.notes_section("Notes on the table", found.combinations),
        _predictors(found, label),
        _correlations(found, label),
        _components(found),
        descriptive_section(found.table, label),
    )


def _conclusion(found: Overview, label: Label) -> Html:
    max_p, max_correlation, max_vif = found.limits
    causes = {
        Verdict.WEAK: f"for a weak correlation with {label} (p > {max_p:g})",
        Verdict.REDUNDANT: f"for repeating a stronger predictor (|r| > {max_correlation:g})",
        Verdict.INFLATED: f"for a variance inflation factor above {max_vif:g}",
    }
    dropped = [f"{n} {cause}" for verdict, cause in causes.items() if (n := found.count(verdict))]
    return page.conclusion(
        f"Kept {len(found.selected)} of {len(found.table.names)} predictors: "
        f"{listing(found.selected)}. Collinearity among them is {found.after.severity}.",
        f"Dropped {'; '.join(dropped) or 'none'}.",
        "This screening has seen every plot, so a model validated on its selection looks better "
        "than it is. For an honest accuracy, give the comparison or the training all the "
        "predictors and switch on its own screening (SCREEN), which runs inside each fold.",
    )


def _condition(found: Collinearity) -> str:
    return "infinite" if math.isinf(found.condition_number) else page.number(found.condition_number)


def _predictors(found: Overview, label: Label) -> Html:
    rows = found.rows()
    kept = rows.pop("kept")
    rows = rows.rename(columns=_HEADINGS)
    dropped = page.table(rows[~kept].drop(columns="VIF among kept"), _FORMATS)
    show = page.section if (~kept).sum() <= _MOST_OPEN_ROWS else page.folded_section
    return page.join(
        [
            page.section(
                "Kept",
                page.table(rows[kept].drop(columns="Dropped as"), _FORMATS),
                page.note(
                    f"r is Pearson's correlation with {label}; it can miss a curved "
                    "relation. A variance inflation factor (VIF) above 10 means that the other "
                    "predictors explain over 90% of this one, and a blank that they explain it all."
                ),
            ),
            "" if kept.all() else show("Dropped", dropped),
        ]
    )


def _correlations(found: Overview, label: Label) -> Html:
    matrix = found.correlation_matrix(_MOST_IN_HEAT_MAP)
    caption = "Pearson's r: blue is positive and orange negative."
    if len(found.table.names) > _MOST_IN_HEAT_MAP:
        caption += f" Shown are {_MOST_IN_HEAT_MAP} predictors: the kept ones, then the strongest."
    side = min(7.2, 3 + 0.3 * len(matrix))
    axes = new_axes(side, side - 0.7)
    axes.figure.colorbar(
        axes.imshow(matrix, _SIGNED, vmin=-1, vmax=1), shrink=0.5, label="Pearson's r"
    )
    names = [short(name) for name in (label.axis(), *matrix.index[1:])]
    axes.set_xticks(range(len(matrix)), names, rotation=90)
    axes.set_yticks(range(len(matrix)), names)
    axes.tick_params(labelsize=8 if len(matrix) < 35 else 6)
    if len(matrix) <= _MOST_WITH_FIGURES:
        for (row, column), r in np.ndenumerate(matrix):
            axes.text(column, row, f"{r:.2f}", ha="center", va="center", fontsize=6)
    figure = picture(axes, caption)
    data = page.as_data(matrix.reset_index(names="Name", allow_duplicates=True))
    return page.section(
        "Correlations", figure.showing(*figure.exhibits, data), _textures(found, label)
    )


def _textures(found: Overview, label: Label) -> Html:
    """A panel for each raster with textures: their correlations by measure and window."""
    parts = (
        pd.Series(found.table.names)
        .str.extract(_TEXTURE)
        .assign(r=found.screening.correlations)
        .dropna()
    )
    sources = list(parts.groupby("source", sort=False))
    figures = []
    for some in paged(sources):
        grid = panels([name for name, _ in some], y=f"r with {label}", shared=True)
        windows = sorted(set(parts["window"]), key=int)
        colours = colormaps["cividis"](np.linspace(0, 0.9, len(windows)))
        measures = list(dict.fromkeys(parts["measure"]))
        for axes, (_, rows) in zip(grid, some, strict=True):
            axes.axhline(0, color=GREY, linewidth=1)
            for place, window in enumerate(windows):
                own, width = rows[rows["window"] == window], 0.8 / len(windows)
                x = own["measure"].map(measures.index) + (place + 0.5) * width - 0.4
                axes.bar(
                    x, own["r"], width, color=colours[place], label=f"{window} × {window} pixels"
                )
            words = [_MEASURE_WORDS.get(measure, measure) for measure in measures]
            axes.set_xticks(range(len(measures)), words, rotation=90)
        grid[0].figure.legend(
            *grid[0].get_legend_handles_labels(),
            loc="outside upper center",
            ncols=min(len(windows), 5),
            frameon=False,
            fontsize=8,
        )
        caption = "Pearson's r of each texture measure with the response, by the window's size."
        figures.append(picture(grid[0], caption, "texture_correlations"))
    return page.join(figures)


def _components(found: Overview) -> Html:
    spectrum, names = found.before, found.table.names
    leading = [
        ", ".join(f"{names[j]} ({axis[j]:+.2f})" for j in np.argsort(-np.abs(axis))[:4])
        for axis in spectrum.loadings[:_MOST_COMPONENTS]
    ]
    count = len(leading)
    labels = [f"PC{number + 1}" for number in range(count)]
    summary = {
        "Component": labels,
        "Eigenvalue": spectrum.variances[:count],
        "Share": spectrum.shares[:count],
        "Cumulative": spectrum.cumulative_shares[:count],
        "Largest loadings": leading,
    }
    needed = np.searchsorted(spectrum.cumulative_shares, 0.95) + 1
    loadings = pd.DataFrame(spectrum.loadings[:count].T, names, labels)
    return page.section(
        "Principal components",
        page.paragraph(
            f"Of the {len(names)} standardised predictors' variance, 95% lies in the first "
            + (f"{needed} components." if needed > 1 else "component.")
        ),
        page.table(pd.DataFrame(summary), {"Share": ".1%", "Cumulative": ".1%"}),
        page.folded_section(
            "All loadings of these components", heat_map(loadings, name="loadings")
        ),
    )
