"""The report of 'Compare methods': the verdict in the open, and the detail folded away."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ..names import listing
from ..palette import BLUE, GREY, ORANGE
from ..validation.evaluation import USUALLY, Evaluation
from . import page
from .comparison_detail import detail_sections, method_table
from .exhibits import Target
from .figures import heat_map, label_rows, new_axes, observed_against_predicted, picture
from .labels import Label, response_label
from .methods import method_glossary, method_settings
from .page import Html

_MOST_METHODS_DRAWN = 25
_MOST_PREDICTORS_SHOWN = 20
_MOST_FOLDS_DRAWN = 200
_WORST_DRAWN = 3
# Below this R², a model is of little more use than the mean of the plots.
_USELESS_R2 = 0.05
_RANKING = {
    "r2": "R²",
    "rmse": "RMSE",
    "rrmse": "RMSE %",
    "mae": "MAE",
    "bias": "Bias",
    "n_variables": "Predictors",
    "greg_se": "GREG standard error",
    "relative_efficiency": "Relative efficiency",
}


def write_comparison_report(target: Target, evaluation: Evaluation) -> None:
    table = evaluation.comparison.table
    chosen = evaluation.recommendation.chosen
    label = response_label(target, table.response, table.y.mean())
    page.write_page(
        target,
        f"Methods compared for {label}",
        _conclusion(evaluation, label),
        page.headline_figures(
            {
                "R², held out": _r2(chosen.scores.r2),
                "RMSE": page.number(chosen.scores.rmse),
                "predictors, on average": f"{chosen.n_variables:.1f} of {len(table.names)}",
                "plots": page.number(len(table.y)),
            }
        ),
        page.section("Ranking", _ranking(evaluation)),
        page.section(
            f"Observed against predicted: {chosen.name}",
            page.side_by_side(
                observed_against_predicted(table.y, chosen.predictions[0], label),
                _fold_errors(evaluation),
            ),
        ),
        _frequencies(evaluation),
        _strata(evaluation),
        page.section("In detail", *detail_sections(evaluation)),
        _notes(evaluation),
        _settings(evaluation),
        journal=table.journal,
    )


def _ranking(evaluation: Evaluation) -> Html:
    """The methods in order of RMSE, with the recommended one marked."""
    return page.join(
        [
            method_table(evaluation, _RANKING),
            page.note(
                "Every score is of plots that the model had not seen. Bias is positive when the "
                "predictions are too high. The last two columns describe an estimate of the area's "
                "mean, if the plots are a probability sample: a relative efficiency of 2 means "
                "that the map is worth as much as doubling the plots.",
                f" They take the sample as {evaluation.comparison.table.design.description}.",
            ),
        ]
    )


def _conclusion(evaluation: Evaluation, label: Label) -> Html:
    comparison, chosen = evaluation.comparison, evaluation.recommendation.chosen
    scores = chosen.scores
    share = "" if np.isnan(scores.rrmse) else f" ({scores.rrmse:.0f}% of the mean)"
    accuracy = (
        f"At plots that it had not seen, R² is {_r2(scores.r2)} and the RMSE "
        f"{page.number(scores.rmse)}{share}, by {comparison.plan.description}."
    )
    if allowed := evaluation.choice_scores:
        accuracy += (
            f" Allowing for the luck of picking a winner, R² is {_r2(allowed.r2)} and the RMSE "
            f"{page.number(allowed.rmse)}."
        )
    sentences = [
        page.join(
            [page.tag("b", f"Recommended: {chosen.name}. "), evaluation.recommendation.reason]
        ),
        accuracy + _usual_predictors(evaluation),
        *comparison.plan.notes,
    ]
    if evaluation.results[0].scores.r2 < _USELESS_R2:
        warning = (
            f"No method predicts {label} much better than its mean does. "
            "Look for other predictors, or check the plots' positions, before making a map."
        )
        sentences.insert(0, page.tag("b", warning))
    if comparison.failures:
        failed = listing(candidate.name for candidate, _ in comparison.failures)
        sentences.append(f"Failed, and left out: {failed}. The warnings below give the cause.")
    return page.conclusion(*sentences)


def _r2(value: float) -> str:
    return "undefined" if np.isnan(value) else f"{value:.2f}"


def _usual_predictors(evaluation: Evaluation) -> str:
    chosen = evaluation.recommendation.chosen
    shares = evaluation.frequencies[chosen.name].sort_values(ascending=False, kind="stable")
    usual = shares.index[shares >= USUALLY]
    if chosen.n_variables == len(chosen.candidate.columns) or usual.empty:
        return ""
    return f" It usually chooses {listing(usual, 8)}."


def _fold_errors(evaluation: Evaluation) -> Html:
    # A method that is far off would squeeze the others into one line.
    limit = _WORST_DRAWN * evaluation.results[0].scores.rmse
    results = [r for r in evaluation.results[:_MOST_METHODS_DRAWN] if r.scores.rmse <= limit]
    by_fold = evaluation.folds["rmse"].to_numpy().reshape(len(evaluation.results), -1)
    by_fold = by_fold[: len(results), :_MOST_FOLDS_DRAWN]
    rows = np.arange(len(results))
    axes = new_axes(4.8, max(4.2, 0.8 + 0.19 * len(rows)), x="RMSE")
    axes.plot(by_fold.ravel(), rows.repeat(by_fold.shape[1]), "|", color=GREY, alpha=0.5)
    colours = [ORANGE if r is evaluation.recommendation.chosen else BLUE for r in results]
    axes.scatter([result.scores.rmse for result in results], rows, c=colours, zorder=3)
    label_rows(axes, [result.name for result in results])
    caption = "RMSE over all plots (dots; orange is recommended) and in each fold (ticks)."
    if len(results) < len(evaluation.results):
        caption += f" Shown are the best {len(results)} of {len(evaluation.results)} methods."
    return picture(axes, caption, "fold_rmse")


def _frequencies(evaluation: Evaluation) -> Html:
    """A column for each selection, not each method: learners that share one would repeat it."""
    columns = {}
    for result in evaluation.results:
        if result.n_variables < len(result.candidate.columns):
            group = result.candidate.predictor_group
            label = " + ".join(filter(None, result.method.selection_key))
            columns[f"{label} on {group}" if group else label] = result.name
    if not columns:
        return Html("")
    shares = 100 * evaluation.frequencies[list(columns.values())].set_axis(list(columns), axis=1)
    shares = shares[shares.any(axis=1)]
    shares = shares.iloc[np.argsort(-shares.sum(axis=1).to_numpy(), kind="stable")]
    shares = shares.where(shares > 0)
    first, rest = shares[:_MOST_PREDICTORS_SHOWN], shares[_MOST_PREDICTORS_SHOWN:]
    never = len(evaluation.frequencies) - len(shares)
    return page.section(
        "Predictors chosen, and how often",
        heat_map(first, 100, ".0f"),
        page.note(
            f"Per cent of the {len(evaluation.comparison.plan.splits)} training sets in which "
            "each was chosen. Correlated predictors stand in for each other, so a low figure need "
            "not mean a useless one.",
            f" {never} were never chosen." if never > 1 else "",
        ),
        page.folded_section(f"{len(rest)} more", heat_map(rest, 100, ".0f")) if len(rest) else "",
    )


def _strata(evaluation: Evaluation) -> Html:
    if evaluation.strata is None:
        return Html("")
    headings = {"stratum": "Stratum", "n": "Plots"}
    for score in ("rmse", "r2", "bias"):
        headings |= {f"{m}_{score}": f"{_RANKING[score]}, {m}" for m in ("pooled", "separate")}
    rows = evaluation.strata[list(headings)].rename(columns=headings)
    return page.section(
        f"By stratum: {evaluation.recommendation.chosen.name}",
        page.table(rows, {"R², pooled": ".2f", "R², separate": ".2f"}),
        page.note(
            "One model for all plots (pooled) against a model for each stratum (separate), on the "
            "same folds. A stratum too small for its own model is blank, and counts in the last "
            "row with its pooled predictions."
        ),
    )


def _notes(evaluation: Evaluation) -> Html:
    comparison = evaluation.comparison
    splits = len(comparison.plan.splits)
    sources = defaultdict(list)
    for result in evaluation.results:
        for text, count in result.notes.items():
            sources[text].append(result.name + f" in {count} of {splits} folds" * (count < splits))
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
        page.folded_section("What the methods' names mean", page.facts(method_glossary(methods))),
    )
