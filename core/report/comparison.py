"""The report of 'Compare methods': the verdict in the open, and the detail folded away."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..names import listing
from ..palette import BLUE, GREY, ORANGE
from ..validation.calibration import correlation, first_tested
from ..validation.choice import TOLERANCE
from ..validation.descriptives import ALL
from ..validation.evaluation import Evaluation
from . import accuracy, page
from .comparison_detail import detail_sections, method_table
from .comparison_maps import area_section, estimate_table
from .comparison_searches import search_sections, usual_predictors
from .comparison_tests import difference_sections, pair_verdict
from .exhibits import Target
from .figures import label_rows, legend_above, new_axes, panels, picture, scatter
from .labels import Label, response_label
from .methods import (
    citing,
    method_glossary,
    method_settings,
    methods_section,
    modelled,
    scored,
    validated,
)
from .page import Html

if TYPE_CHECKING:
    from ..workflows.method_maps import MethodMap

_MOST_METHODS_DRAWN = 25
_MOST_FOLDS_DRAWN = 200
_MOST_CLASSES_DRAWN = 11
_WORST_DRAWN = 3
# Below this R², a model is of little more use than the mean of the plots.
_USELESS_R2 = 0.05
_SCORES = {"r2": "R²", "rmse": "RMSE", "rrmse": "RMSE %", "mae": "MAE", "bias": "Bias"}


def write_comparison_report(
    target: Target,
    evaluation: Evaluation,
    maps: Sequence[MethodMap] = (),
    most_chosen: Evaluation | None = None,
    most_chosen_maps: Sequence[MethodMap] = (),
) -> None:
    """Write the report of a comparison.

    Parameters
    ----------
    target : path or Destination
    evaluation : Evaluation
    maps : sequence of MethodMap
        From `map_methods`, for each method's map and estimate.
    most_chosen, most_chosen_maps
        The same two for the result of `compare_most_chosen`.
    """
    table, plan = evaluation.comparison.table, evaluation.comparison.plan
    chosen, results = evaluation.recommendation.chosen, evaluation.results
    label = response_label(target, table.response, float(table.y.mean()))
    headlines = accuracy.score_headlines(table, plan, chosen.predictions, label)
    residuals = accuracy.residual_figure(table.y, chosen.predictions, label)
    page.write_page(
        target,
        f"Methods compared for {label}",
        _conclusion(evaluation, label),
        page.headline_figures(
            headlines
            | {"Predictors, on average": f"{chosen.n_variables:.1f} of {len(table.names)}"}
        ),
        page.section(
            "Ranking",
            method_table(evaluation, _headings(label) | {"n_variables": "Predictors"}, "ranking"),
            page.note(
                "Every score is of plots that the model had not seen. Bias is positive when the "
                "predictions are too high. The headline figures have 95% intervals."
            ),
            _fold_errors(evaluation, label),
        ),
        page.section(
            "Observed against predicted",
            accuracy.scatter_panels(table.y, [(r.title, r.predictions) for r in results], label),
        ),
        page.section(
            f"Errors of the recommended method: {chosen.title}",
            page.side_by_side(
                picture(residuals, "Held-out errors against the predictions.", "residuals"),
                accuracy.quantile_figure(table.y, chosen.predictions, label),
            ),
        ),
        accuracy.bias_section(table, chosen.predictions, label),
        search_sections(evaluation, label),
        _classes(evaluation, label),
        area_section(evaluation, maps, label),
        _most_chosen(most_chosen, most_chosen_maps, label) if most_chosen else "",
        page.section(
            "In detail", *difference_sections(evaluation, label), *detail_sections(evaluation)
        ),
        accuracy.descriptive_section(table, label),
        _methods(evaluation, label),
        _notes(evaluation),
        _settings(evaluation),
        journal=table.journal,
    )


def _headings(label: Label) -> dict[str, str]:
    return _SCORES | {"rmse": label.of("RMSE")}


def _most_chosen(evaluation: Evaluation, maps: Sequence[MethodMap], label: Label) -> Html:
    names = evaluation.comparison.table.names
    headings = {"r2": "R²", "rmse": label.of("RMSE"), "r2_sd": "SD of R²", "rmse_sd": "SD of RMSE"}
    kept = [listing(names[c] for c in result.candidate.columns) for result in evaluation.results]
    return page.section(
        "Optimistic: the most chosen predictors, validated again",
        method_table(evaluation, headings | {"kept": "Predictors"}, "most_chosen", kept=kept),
        estimate_table(evaluation, maps, label, "most_chosen_greg"),
        page.note(
            "These predictors were picked from all the splits, so every test plot helped to choose "
            "them. Use the scores only to compare with studies that do the same."
        ),
    )


def _methods(evaluation: Evaluation, label: Label) -> Html:
    comparison, chosen = evaluation.comparison, evaluation.recommendation.chosen
    tests = [
        "Pairs of methods were compared by t-tests of their squared errors, with Holm's rule",
        citing("holm"),
        ". ",
    ]
    allowed = evaluation.choice_scores
    return methods_section(
        modelled(label, comparison.table),
        validated([result.method for result in comparison.results], comparison.plan),
        *(tests if len(evaluation.pairs) else []),
        f"The simplest method within {TOLERANCE:.0%} of the lowest RMSE was '{chosen.title}', with "
        f"{scored(chosen.scores, label)}.",
        f" Allowing for that choice gave {scored(allowed, label)}." if allowed else "",
    )


def _conclusion(evaluation: Evaluation, label: Label) -> Html:
    comparison, chosen = evaluation.comparison, evaluation.recommendation.chosen
    scores = chosen.scores
    share = "" if np.isnan(scores.rrmse) else f" ({scores.rrmse:.0f}% of the mean)"
    found = (
        f"At plots that it had not seen, {scored(scores, label)}{share}, by "
        f"{comparison.plan.description}."
    )
    if allowed := evaluation.choice_scores:
        found += f" Allowing for the luck of picking a winner, {scored(allowed, label)}."
    usual = usual_predictors(evaluation, chosen)
    if usual and chosen.n_variables < len(chosen.candidate.columns):
        found += f" It usually chooses {listing(usual, 8)}."
    reason = f"{evaluation.recommendation.reason} {pair_verdict(evaluation)}"
    sentences = [
        page.join([page.tag("b", f"Recommended: {chosen.title}. "), reason]),
        found,
        *comparison.plan.notes,
    ]
    if evaluation.results[0].scores.r2 < _USELESS_R2:
        warning = (
            f"No method predicts {label} much better than its mean does. "
            "Look for other predictors, or check the plots' positions, before making a map."
        )
        sentences.insert(0, page.tag("b", warning))
    if comparison.failures:
        failed = listing(candidate.title for candidate, _ in comparison.failures)
        sentences.append(f"Failed, and left out: {failed}. The warnings below give the cause.")
    return page.conclusion(*sentences)


def _fold_errors(evaluation: Evaluation, label: Label) -> Html:
    # A method that is far off would squeeze the others into one line.
    limit = _WORST_DRAWN * evaluation.results[0].scores.rmse
    results = [r for r in evaluation.results[:_MOST_METHODS_DRAWN] if r.scores.rmse <= limit]
    by_fold = evaluation.folds["rmse"].to_numpy().reshape(len(evaluation.results), -1)
    by_fold = by_fold[: len(results), :_MOST_FOLDS_DRAWN]
    rows = np.arange(len(results))
    axes = new_axes(7.2, 1.1 + 0.3 * len(rows), x=label.of("RMSE"))
    axes.plot(by_fold.ravel(), rows.repeat(by_fold.shape[1]), "|", color=GREY, alpha=0.5)
    colours = [ORANGE if r is evaluation.recommendation.chosen else BLUE for r in results]
    axes.scatter([result.scores.rmse for result in results], rows, c=colours, zorder=3)
    axes.plot([], "|", color=GREY, label="One fold")
    axes.plot([], "o", color=BLUE, label="All plots")
    axes.plot([], "o", color=ORANGE, label="Recommended")
    legend_above(axes)
    label_rows(axes, [result.title for result in results], wrap=True)
    caption = "RMSE over all plots (dots; orange is recommended) and in each fold (ticks)."
    if len(results) < len(evaluation.results):
        caption += f" Shown are the best {len(results)} of {len(evaluation.results)} methods."
    return picture(axes, caption, "fold_rmse")


def _classes(evaluation: Evaluation, label: Label) -> Html:
    if evaluation.strata is None or evaluation.separate is None:
        return Html()
    headings = {"stratum": "Class", "n": "Plots"}
    for model in ("pooled", "separate"):
        headings |= {f"{model}_{key}": f"{name}, {model}" for key, name in _SCORES.items()}
    rows = evaluation.strata[list(headings)].rename(columns=headings)
    chosen, classes = evaluation.recommendation.chosen, evaluation.comparison.table.classes
    pooled, separate = first_tested(chosen.predictions), first_tested(evaluation.separate)
    modelled_alone = rows["Class"][:-1][rows["RMSE, separate"][:-1].notna()]
    names = [ALL, *modelled_alone[:_MOST_CLASSES_DRAWN]]
    grid = panels(
        ["All classes", *names[1:]],
        label.axis("by the pooled model"),
        label.of("By separate models"),
        shared=True,
    )
    for axes, name in zip(grid, names, strict=True):
        plots = ((classes == name) | (name == ALL)) & ~np.isnan(pooled)
        axes.axline([np.nanmean(pooled)] * 2, slope=1, color=GREY, linewidth=1)
        scatter(axes, pooled[plots], separate[plots], 0.8)
        r = correlation(pooled[plots], separate[plots])
        text = f"n = {plots.sum():,}" + ("" if np.isnan(r) else f"\nr = {r:.2f}")
        axes.text(0.04, 0.98, text, transform=axes.transAxes, va="top", fontsize=7)
    return page.section(
        f"By class: {chosen.title}",
        page.table(rows, {"R², pooled": ".2f", "R², separate": ".2f"}, name="by_class"),
        page.note(
            "One model for all plots (pooled) against a model for each class (separate), on the "
            "same folds. A class too small for its own model is blank, and counts in the last "
            "row with its pooled predictions."
        ),
        picture(grid[0], "Held-out predictions of the two kinds of model.", "pooled_separate"),
    )


def _notes(evaluation: Evaluation) -> Html:
    comparison = evaluation.comparison
    splits = len(comparison.plan.splits)
    sources = defaultdict(list)
    for result in evaluation.results:
        for text, count in result.notes.items():
            sources[text].append(result.title + f" in {count} of {splits} folds" * (count < splits))
    notes = [
        *evaluation.combinations(),
        *(f"{text} ({listing(names, 8)})" for text, names in sources.items()),
    ]
    return page.notes_section("Notes", notes)


def _settings(evaluation: Evaluation) -> Html:
    table = evaluation.comparison.table
    methods = [result.method for result in evaluation.results]
    offered = {}
    for candidate in (result.candidate for result in evaluation.comparison.results):
        group = candidate.predictor_group
        names = listing(table.names[column] for column in candidate.columns)
        offered[f"Predictors in {group}" if group else "Predictors"] = names
    settings = {
        "Response": table.response,
        **offered,
        "Validation": evaluation.comparison.plan.description,
        **method_settings(methods),
    }
    return page.section(
        "Settings",
        page.facts(settings),
        page.folded_section(
            "What the methods' names mean", page.facts(method_glossary(methods), "glossary")
        ),
    )
