"""The comparison's tests of differences, and how the methods place at each plot."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from matplotlib import colormaps

from ..validation.evaluation import SIGNIFICANCE, Evaluation
from ..validation.places import place_counts, run_errors, run_table
from . import page
from .comparison_detail import method_table
from .figures import label_rows, new_axes, picture
from .labels import Label
from .methods import citing
from .page import Html

_MOST_PAIRS = 200
_MOST_METHODS_PLACED = 12
# By the name of their file.
_PAIR_TESTS = {
    "pairs_verdict": {"mse_statistic": "t", "mse_p": "p", "mse_p_holm": "p, Holm"},
    "pairs_r2": {
        "r2_plain_statistic": "R²: plain t",
        "r2_plain_p": "p, plain",
        "r2_statistic": "Corrected t",
        "r2_p_holm": "p, corrected, Holm",
    },
    "pairs_adjusted_r2": {
        "r2_adj_plain_statistic": "Adjusted R²: plain t",
        "r2_adj_plain_p": "p, plain",
        "r2_adj_statistic": "Corrected t",
        "r2_adj_p_holm": "p, corrected, Holm",
    },
    "pairs_errors": {
        "error_statistic": "Absolute errors: t",
        "error_p": "p",
        "error_p_holm": "p, Holm",
        "rank_statistic": "Aligned ranks: z",
        "rank_p_holm": "p of z, Holm",
    },
}


def difference_sections(evaluation: Evaluation, label: Label) -> list[Html]:
    tests = [_pair_tests(evaluation), _overall_tests(evaluation)] if len(evaluation.pairs) else []
    return [*tests, _runs(evaluation, label)]


def pair_verdict(evaluation: Evaluation) -> str:
    p = evaluation.pairs["mse_p_holm"]
    if p.isna().all():
        return ""
    return f"{(p < SIGNIFICANCE).sum()} of {len(p)} pairs of methods differ in RMSE beyond chance."


def _pair_tests(evaluation: Evaluation) -> Html:
    titles = {result.name: result.title for result in evaluation.results}
    pairs, chosen = evaluation.pairs, evaluation.recommendation.chosen.name
    shown = (pairs["method"] == chosen) | (pairs["other"] == chosen) | (len(pairs) <= _MOST_PAIRS)
    names = {"Method": pairs["method"].map(titles), "Against": pairs["other"].map(titles)}

    def table(name: str) -> Html:
        columns = _PAIR_TESTS[name]
        if pairs[list(columns)].isna().all(axis=None):
            return Html()
        rows = pd.DataFrame(names | {heading: pairs[key] for key, heading in columns.items()})
        formats = {h: ".2f" if "statistic" in key else ".3f" for key, h in columns.items()}
        return page.table(rows[shown], formats, name=name, data=rows)

    return page.folded_section(
        "Do two methods really differ?",
        page.paragraph(
            pair_verdict(evaluation) or "No difference can be tested.",
            "" if shown.all() else " Shown are the pairs with the recommended method.",
        ),
        table("pairs_verdict"),
        page.note(
            "A paired t-test of the squared errors of plots, or of the groups held out together, "
            "with Holm's adjustment for the number of pairs",
            citing("holm"),
            ". No difference found does not mean that there is none.",
        ),
        *map(table, list(_PAIR_TESTS)[1:]),
        page.note(
            "Studies often print these tests. The plain t takes folds for independent, "
            "and so finds differences that are not there. The corrected t",
            citing("corrected_t"),
            " misses many that are.",
        ),
    )


def _overall_tests(evaluation: Evaluation) -> Html:
    headings = {
        "aligned_rank": "Mean aligned rank",
        "shapiro_p": "Shapiro–Wilk p",
        "lilliefors_p": "Lilliefors p",
    }
    tests = {"Friedman aligned ranks, χ²": evaluation.friedman, "Levene, W": evaluation.levene}
    rows = [(name, *test) for name, test in tests.items() if not math.isnan(test.p)]
    return page.folded_section(
        "Do the methods differ at all?",
        page.table(pd.DataFrame(rows, columns=["Test", "Statistic", "p"]), name="overall_tests"),
        method_table(evaluation, headings, "aligned_ranks", ("aligned_rank",)),
        page.note(
            "Tests of the absolute errors",
            citing("aligned_ranks"),
            "; a lower rank is better. A small p for normality or for equal variances (Levene) "
            "rules out an analysis of variance, which is why ranks are used. Lilliefors' 0.100 "
            "means 0.1 or more.",
        ),
        _places(evaluation, mean_run=False),
    )


def _places(evaluation: Evaluation, mean_run: bool) -> Html:
    results = evaluation.results[:_MOST_METHODS_PLACED]
    counts = place_counts(run_errors(results, mean_run))
    titles, name = [result.title for result in results], "places_mean_run" if mean_run else "places"
    axes = new_axes(7.2, 1.2 + 0.34 * len(results), "Plots")
    colours = colormaps["cividis"](np.linspace(0, 1, len(results)))
    for place, (column, end) in enumerate(zip(counts.T, counts.cumsum(axis=1).T, strict=True)):
        axes.barh(
            range(len(results)), column, left=end - column, color=colours[place], label=place + 1
        )
    label_rows(axes, titles, wrap=True)
    axes.figure.legend(
        loc="outside upper center",
        title="Place",
        ncols=len(results),
        frameon=False,
        fontsize=8,
        title_fontsize=9,
        handlelength=1,
        columnspacing=1,
    )
    caption = (
        "At how many plots each method has the smallest error, the second smallest, and so on."
    )
    data = pd.DataFrame(counts, pd.Index(titles, name="Method"), range(1, len(results) + 1))
    figure = picture(axes, caption + " Errors are means over the runs." * mean_run, name)
    return figure.showing(*figure.exhibits, page.as_data(data.reset_index(), name))


def _runs(evaluation: Evaluation, label: Label) -> Html:
    if not any(result.runs for result in evaluation.results):
        return Html()
    scores = "R²", label.of("RMSE"), "Aligned rank"
    headings = [f"{score}, {run} run" for run in ("best", "mean") for score in scores]
    rows = run_table(evaluation.results).assign(method=[r.title for r in evaluation.results])
    return page.folded_section(
        "The best and the mean run of each search",
        page.table(rows.set_axis(["Method", "Runs", *headings], axis=1), name="runs"),
        page.note("The best run is the one with the lowest error within the training plots."),
        _places(evaluation, mean_run=True),
    )
