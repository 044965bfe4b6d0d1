"""Report blocks for one trained model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..learners.catalog import LEARNERS
from ..mapping.catalog import COVERAGE
from ..names import listing
from ..palette import BLUE
from ..validation.diagnostics import logistic_coefficients
from . import page
from .accuracy import (
    bias_section,
    descriptive_section,
    extremes,
    observed_against_predicted,
    quantile_figure,
    residual_figure,
    score_headlines,
)
from .exhibits import Target
from .figures import label_rows, legend_above, new_axes, picture
from .labels import Label, response_label
from .linear import linear_sections, logistic_section
from .methods import method_glossary, method_settings, methods_section, modelled, scored, validated
from .page import Html, number
from .selection import selection_figures

if TYPE_CHECKING:
    from ..mapping.training import Training
    from ..validation.diagnostics import Diagnostics
    from ..validation.metrics import Scores

_MOST_BARS = 25
_SCORE_HEADINGS = ["R²", "RMSE", "RMSE %", "MAE", "Bias"]


def write_training_report(
    target: Target,
    training: Training,
    optimistic: Scores | None = None,
    diagnostics: Diagnostics | None = None,
) -> None:
    label = response_label(target, training.model.response, float(training.table.y.mean()))
    page.write_page(
        target,
        f"Model of {label}",
        page.conclusion(*verdict(training, label)),
        page.headline_figures(
            headlines(training, label) | {"Plots": number(len(training.table.y))}
        ),
        accuracy_section(training, label, optimistic),
        page.side_by_side(quantile_figure(training.table.y, training.predictions, label)),
        bias_section(training.table, training.predictions, label),
        predictors_section(training, label),
        linear_sections(diagnostics, label),
        logistic_section(logistic_coefficients(training.table, training.fit)),
        descriptive_section(training.table, label),
        methods_section(
            modelled(label, training.table),
            validated([training.held_out.method], training.plan),
            f"This gave {scored(training.scores, label)}. The final model used all the plots.",
        ),
        settings_section(training),
        journal=training.table.journal,
    )


def verdict(training: Training, label: Label) -> list[str]:
    """The sentences of the conclusion."""
    model, scores = training.model, training.scores
    share = "" if np.isnan(scores.rrmse) else f", or {scores.rrmse:.0f}% of the mean"
    error = f"Its typical error (RMSE) is {label.amount(scores.rmse)}{share}."
    if np.isnan(scores.r2):
        finding = f"Too few plots were tested to say how much the model explains. {error}"
    elif scores.r2 > 0:
        finding = (
            f"At plots that it has not seen, the model explains {scores.r2:.0%} of the variation "
            f"in {label}. {error}"
        )
    else:
        finding = (
            f"At plots that it has not seen, the model predicts {label} no better than "
            f"their mean does, so its map would tell nothing. {error}"
        )
    return [
        f"{finding} {extremes(training.table.y, training.predictions, label)}",
        f"{LEARNERS[training.held_out.method.learner].title} was fitted to "
        f"{len(training.table.y):,} plots, with {len(model.names):,} of the "
        f"{len(training.table.names):,} predictors: {listing(model.names, 12)}.",
    ]


def headlines(training: Training, label: Label) -> dict[str, str]:
    return score_headlines(training.table, training.plan, training.predictions, label)


def accuracy_section(training: Training, label: Label, optimistic: Scores | None = None) -> Html:
    rows = {"Held out: the one to report": training.scores}
    caveat = (
        f"From {training.plan.description}. Selection, scaling and tuning were repeated inside "
        "each training fold."
    )
    if optimistic:
        rows["Optimistic: selected first, validated afterwards"] = optimistic
        caveat += (
            " The optimistic score lets the test plots help to choose the predictors, as many "
            "published studies do. Use it only to compare with those."
        )
    scores = pd.DataFrame(list(rows.values()), columns=_SCORE_HEADINGS)
    scores.insert(0, "Score", list(rows))
    table = training.table
    return page.section(
        "Accuracy",
        page.table(scores, {"R²": ".3f", "RMSE %": ".1f", "Bias": ".2g"}, highlight=0),
        page.note(" ".join([caveat, *training.plan.notes])),
        page.side_by_side(
            observed_against_predicted(table.y, training.predictions, label),
            _interval_figure(training, label),
        ),
        _more_responses(training),
    )


def _more_responses(training: Training) -> Html:
    if not training.more:
        return Html()
    scores = pd.DataFrame([each.scores for each in training.more], columns=_SCORE_HEADINGS)
    scores.insert(0, "Further response", [each.model.response for each in training.more])
    scores["Method"] = [each.held_out.method.title for each in training.more]
    scores["Predictors"] = [listing(each.model.names, 6) for each in training.more]
    figures = (
        observed_against_predicted(
            each.table.y,
            each.predictions,
            response_label("", each.model.response, float(each.table.y.mean())),
        )
        for each in training.more
    )
    return page.join(
        [
            page.table(scores, {"R²": ".3f", "RMSE %": ".1f", "Bias": ".2g"}, name="responses"),
            page.note(f"From {training.more[0].plan.description}."),
            page.side_by_side(*figures),
        ]
    )


def _interval_figure(training: Training, label: Label) -> Html:
    model, predicted = training.model, training.predictions
    levels = np.linspace(np.nanmin(predicted), np.nanmax(predicted), 200)
    lower, upper = model.interval(levels, COVERAGE)
    axes = residual_figure(training.table.y, predicted, label)
    band = f"{min(COVERAGE, model.errors.highest_coverage):.0%} prediction interval"
    axes.fill_between(
        levels, lower - levels, upper - levels, color=BLUE, alpha=0.13, linewidth=0, label=band
    )
    legend_above(axes)
    return picture(axes, f"The band is the {band} that the map gets.", "residuals")


def predictors_section(training: Training, label: Label) -> Html:
    model, names = training.model, np.array(training.table.names)
    frequencies, selected = training.frequencies, list(map(training.table.names.index, model.names))
    used = pd.DataFrame(
        {
            "Predictor": model.names,
            "Influence": training.influences,
            "Chosen in": frequencies[selected],
            "Lowest": [variable.lowest for variable in model.variables],
            "Highest": [variable.highest for variable in model.variables],
        }
    ).sort_values("Influence", ascending=False, kind="stable")
    rivals = [
        f"{names[column]} ({frequencies[column]:.0%})"
        for column in np.argsort(-frequencies, kind="stable")
        if frequencies[column] > 0 and column not in selected
    ]
    return page.section(
        "Predictors",
        _influences(used.head(_MOST_BARS), label),
        page.table(used, {"Chosen in": ".0%"}),
        page.note(
            f"Influence is the typical change in predicted {label} when the predictor is "
            "shuffled among the plots. 'Chosen in' is the share of the training folds that "
            "selected it. Beyond the lowest and highest values at the plots, the map extrapolates."
        ),
        page.note(f"Chosen in some folds, but not for the model: {listing(rivals, 12)}.")
        if rivals
        else Html(),
        selection_figures(training.fit.selector, training.table.names, label),
    )


def _influences(used: pd.DataFrame, label: Label) -> Html:
    axes = new_axes(4.8, 0.9 + 0.19 * len(used), label.of("Influence"))
    axes.barh(range(len(used)), used["Influence"], color=BLUE)
    label_rows(axes, list(used["Predictor"]))
    return picture(axes, "The most influential predictors of the model.", "influence")


def settings_section(training: Training) -> Html:
    method, learner = training.held_out.method, training.fit.learner
    tuned = (learner.tuned_ if learner else {}).items()
    facts = {
        **method_glossary([method]),
        **method_settings([method]),
        "Tuned on all plots": ", ".join(f"{k} = {number(v) or v}" for k, v in tuned) or "nothing",
        "Validation": training.plan.description,
    }
    notes = list(dict.fromkeys(training.fit.notes))
    splits = len(training.plan.splits)
    notes += [
        f"In {count} of {splits} folds: {note}"
        for note, count in training.held_out.notes.items()
        if note not in notes
    ]
    return page.section("Settings and notes", page.facts(facts, "settings"), page.bullets(notes))
