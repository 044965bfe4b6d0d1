"""What the selectors of a comparison chose, and how their searches ran."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..names import listing
from ..palette import BLUE
from ..validation.comparison import HeldOut
from ..validation.evaluation import USUALLY, Evaluation
from ..validation.places import mean_run_frequencies
from . import page
from .figures import heat_map, label_rows, paged, panels, picture
from .labels import Label
from .page import Html
from .selection import draw_curve

_MOST_PREDICTORS_SHOWN = 20
_MOST_BARS = 15


def usual_predictors(evaluation: Evaluation, result: HeldOut) -> list[str]:
    """Those chosen in at least half the splits, the most chosen first."""
    shares = evaluation.frequencies[result.name].sort_values(ascending=False, kind="stable")
    return list(shares.index[shares >= USUALLY])


def search_sections(evaluation: Evaluation, label: Label) -> Html:
    """A column for each selection, not each method: learners that share one would repeat it."""
    selections = {
        result.candidate.selection_title: result
        for result in evaluation.results
        if result.n_variables < len(result.candidate.columns)
    }
    if not selections:
        return Html()
    names = evaluation.comparison.table.names
    shares = pd.DataFrame({title: 100 * r.frequencies for title, r in selections.items()}, names)
    shares = shares[shares.any(axis=1)].rename_axis("Predictor")
    shares = shares.iloc[np.argsort(-shares.sum(axis=1).to_numpy(), kind="stable")]
    never = len(names) - len(shares)
    usual = [
        (title, listing(usual_predictors(evaluation, r), 100)) for title, r in selections.items()
    ]
    return page.section(
        "Predictors chosen, and how often",
        heat_map(shares, 100, ".0f", "selection_frequency", _MOST_PREDICTORS_SHOWN),
        page.note(
            f"Per cent of the {len(evaluation.comparison.plan.splits)} training sets in which "
            "each was chosen. Correlated predictors stand in for each other, so a low figure need "
            "not mean a useless one.",
            f" {never} were never chosen." if never > 1 else "",
        ),
        page.table(
            pd.DataFrame(usual, columns=["Selector", "Chosen in most training sets"]),
            name="usual_predictors",
        ),
        page.folded_section(
            "How the searches ran",
            _bars(
                {t: r.importances for t, r in selections.items() if r.importances is not None},
                names,
                "Importance",
                "The selector's own measure, averaged over the training sets.",
                "importance",
            ),
            _curves(selections, label),
            _run_frequencies(selections, names),
        ),
    )


def _run_frequencies(selections: dict[str, HeldOut], names: Sequence[str]) -> Html:
    searches = {title: result for title, result in selections.items() if result.runs}
    best = {title: 100 * result.frequencies for title, result in searches.items()}
    mean = {title: 100 * mean_run_frequencies(result) for title, result in searches.items()}
    label = "Chosen (% of the training sets)"
    return page.join(
        [
            _bars(best, names, label, "By the best run of each search.", "frequency_best_run"),
            _bars(
                mean, names, label, "Averaged over the runs of each search.", "frequency_mean_run"
            ),
        ]
    )


def _bars(
    values: dict[str, np.ndarray], names: Sequence[str], x: str, caption: str, name: str
) -> Html:
    figures = []
    for titles in paged(list(values), 6):
        grid = panels(titles, x, across=2, height=2.9)
        for axes, title in zip(grid, titles, strict=True):
            ranked = np.argsort(-values[title], kind="stable")
            top = ranked[values[title][ranked] != 0][:_MOST_BARS]  # 0 if it was not offered
            axes.barh(range(len(top)), values[title][top], color=BLUE)
            label_rows(axes, [names[column] for column in top])
        figures.append(picture(grid[0], f"{caption} Up to {_MOST_BARS} are shown.", name))
    return page.join(figures)


def _curves(selections: dict[str, HeldOut], label: Label) -> Html:
    curves = [(title, result.curves[-1]) for title, result in selections.items() if result.curves]
    figures = []
    for some in paged(curves):
        grid = panels([title for title, _ in some])
        for axes, (_, curve) in zip(grid, some, strict=True):
            draw_curve(axes, curve, label, size=8)
        caption = "Each search in the first training set. The dashed line marks its choice."
        figures.append(picture(grid[0], caption, "searches"))
    return page.join(figures)
