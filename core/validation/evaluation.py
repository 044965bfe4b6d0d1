"""A comparison worked out as tables, for the report and for export."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..execution.runtime import journalled
from ..linear.collinearity import Collinearity, exact_combinations
from ..linear.products import Standardised
from ..linear.screening import correlation_p
from .choice import Recommendation, accuracy_of_choice, recommend
from .comparison import Comparison, HeldOut
from .efficiency import efficiency
from .indicators import adjusted_fold_r2, fold_scores, indicators, noise_variance, plot_errors
from .metrics import Scores, ratio
from .places import run_table
from .ranking import rank_table
from .significance import (
    UNDEFINED,
    Outcome,
    aligned_ranks,
    equal_variances,
    holm,
    lilliefors_p,
    paired_errors,
    paired_t,
    shapiro_p,
)
from .splits import NEVER_TESTED
from .strata import compare_strata

SIGNIFICANCE = 0.05
# The share of the splits in which a method's usual predictors are chosen.
USUALLY = 0.5


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Methods are in order of RMSE throughout. docs/methods/validation.md defines each column."""

    comparison: Comparison
    results: Sequence[HeldOut]
    recommendation: Recommendation
    choice_scores: Scores | None  # allowing for the choice; None if that cannot be told
    summary: pd.DataFrame  # a row a method
    pairs: pd.DataFrame  # a row for each two methods, the one with the lower RMSE first
    folds: pd.DataFrame  # a row a method and split
    frequencies: pd.DataFrame  # a row a predictor, the most chosen first; a column a method
    residuals: pd.DataFrame  # the recommended method's, against its usual predictors
    strata: pd.DataFrame | None  # for the recommended method
    separate: Floats | None  # its predictions by a model for each class
    friedman: Outcome
    levene: Outcome

    def combinations(self) -> list[str]:
        """A sentence for each predictor that is an exact linear combination of others."""
        table = self.comparison.table
        return exact_combinations(Standardised.of(table.X, table.y), table.names)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Everything that is worth a file, by file name."""
        table, plan = self.comparison.table, self.comparison.plan
        predictions = {
            "row": np.tile(table.rows + 1, plan.repeats),
            "repeat": np.repeat(np.arange(plan.repeats) + 1, len(table.y)),
            "fold": plan.folds.ravel() + 1,
            "observed": np.tile(table.y, plan.repeats),
            **{result.name: result.predictions.ravel() for result in self.results},
        }
        overall = [("friedman_aligned", *self.friedman), ("levene", *self.levene)]
        tables = {
            "method_indicators": self.summary,
            "pairs": self.pairs,
            "overall_tests": pd.DataFrame(overall, columns=["test", "statistic", "p"]),
            "folds": self.folds,
            "selection_frequency": self.frequencies.reset_index(),
            "residual_correlations": self.residuals,
            "predictions": pd.DataFrame(predictions)[plan.folds.ravel() != NEVER_TESTED],
        }
        if any(result.runs for result in self.results):
            tables["runs"] = run_table(self.results)
        return tables if self.strata is None else {**tables, "strata": self.strata}


@journalled
def evaluate(comparison: Comparison) -> Evaluation:
    """Work out every indicator and test. Only a table with classes needs any more fitting."""
    table, plan = comparison.table, comparison.plan
    results = sorted(comparison.results, key=lambda result: result.scores.rmse)
    names = np.array([result.name for result in results])
    recommendation = recommend(comparison)
    chosen = recommendation.chosen
    by_fold = np.array([fold_scores(plan, result) for result in results])
    errors = _independent_errors(results, plan.groups)
    friedman = aligned_ranks(errors)
    linear = [result.method for result in results if result.is_linear]
    noise = noise_variance(table, linear[0]) if linear else np.nan

    summary = pd.DataFrame(
        {
            "selector": result.method.selector,
            "learner": result.method.learner,
            **indicators(table, plan, result, by_fold[index], noise),
            **efficiency(table.design, result),
            "aligned_rank": friedman.mean_ranks[index],
            "shapiro_p": shapiro_p(errors[:, index]),
            "lilliefors_p": lilliefors_p(errors[:, index]),
        }
        for index, result in enumerate(results)
    )
    overlap = plan.test_sizes.mean() / (len(table.y) - plan.test_sizes.mean())
    r2 = by_fold[:, :, 0].T
    adjusted = np.column_stack(
        [adjusted_fold_r2(plan, *each) for each in zip(results, by_fold, strict=True)]
    )
    tests = {
        "r2": paired_t(r2, overlap),
        "r2_plain": paired_t(r2),
        "error": paired_t(errors),
        "rank": (friedman.z, friedman.p),
        "r2_adj": paired_t(adjusted, overlap),
        "r2_adj_plain": paired_t(adjusted),
        "mse": paired_errors(_independent_errors(results, plan.groups, power=2)),
    }
    pairs = _pair_table(names, tests)
    summary = summary.join(rank_table(summary, _beaten_by(names, pairs))).assign(
        method=names, predictor_group=[result.candidate.predictor_group for result in results]
    )
    strata, separate = (
        (None, None)
        if table.classes is None
        else compare_strata(table, table.classes, plan, chosen)
    )
    several = len(results) > 1
    judged = several and len(plan.splits) > 1
    return Evaluation(
        comparison,
        results,
        recommendation,
        accuracy_of_choice(comparison).scores if judged else None,
        summary,
        pairs,
        _fold_table(comparison, results, by_fold),
        _frequency_table(table.names, results),
        _residual_table(comparison, chosen),
        strata,
        separate,
        friedman.overall if several else UNDEFINED,
        equal_variances(errors),
    )


def _independent_errors(
    results: Sequence[HeldOut], groups: Integers | None, power: int = 1
) -> Floats:
    """`plot_errors`, a column a method. Plots that are held out together count once."""
    errors = pd.DataFrame(np.column_stack([plot_errors(result, power) for result in results]))
    return (errors if groups is None else errors.groupby(groups).mean()).dropna().to_numpy()


def _pair_table(names: Array, tests: dict[str, tuple[Floats, Floats]]) -> pd.DataFrame:
    first, second = np.triu_indices(len(names), 1)
    columns = {"method": names[first], "other": names[second]}
    for name, (statistic, p) in tests.items():
        columns[f"{name}_statistic"] = statistic[first, second]
        columns[f"{name}_p"] = p[first, second]
        columns[f"{name}_p_holm"] = holm(p[first, second])
    return pd.DataFrame(columns)


def _beaten_by(names: Array, pairs: pd.DataFrame) -> Floats:
    if pairs["mse_p_holm"].isna().all():
        return np.full(len(names), np.nan)
    sure = pairs[pairs["mse_p_holm"] < SIGNIFICANCE]
    losers = np.where(sure["mse_statistic"] < 0, sure["other"], sure["method"])
    return np.array([np.count_nonzero(losers == name) for name in names.tolist()], dtype=float)


def _fold_table(
    comparison: Comparison, results: Sequence[HeldOut], by_fold: Floats
) -> pd.DataFrame:
    repeats, folds = np.tile(np.array(comparison.plan.splits).T + 1, len(results))
    return pd.DataFrame(
        {
            "method": np.repeat([result.name for result in results], by_fold.shape[1]),
            "repeat": repeats,
            "fold": folds,
            **dict(zip(Scores._fields, np.vstack(list(by_fold)).T, strict=True)),
            "n_variables": np.concatenate([result.selections.sum(axis=1) for result in results]),
        }
    )


def _frequency_table(predictors: Sequence[str], results: Sequence[HeldOut]) -> pd.DataFrame:
    shares = pd.DataFrame(
        {result.name: result.frequencies for result in results},
        index=pd.Index(predictors, name="predictor"),
    )
    return shares.iloc[np.argsort(-shares.sum(axis=1).to_numpy(), kind="stable")]


def _residual_table(comparison: Comparison, result: HeldOut) -> pd.DataFrame:
    """Pearson's r of the first repeat's residuals with the usual predictors, and their VIFs."""
    table = comparison.table
    tested = ~np.isnan(result.predictions[0])
    columns = np.flatnonzero(result.frequencies >= min(USUALLY, result.frequencies.max() or 1))
    values = np.column_stack([table.X[:, columns], table.y - result.predictions[0]])[tested]
    values -= values.mean(axis=0)
    unit = ratio(values, np.linalg.norm(values, axis=0))
    r = np.clip(unit[:, -1] @ unit[:, :-1], -1, 1)
    p = correlation_p(r, len(values))
    rows = pd.DataFrame({"predictor": np.array(table.names)[columns], "r": r, "p": p})
    vifs = Collinearity.of(Standardised.of(table.X[:, columns], table.y)).vifs if len(r) else r
    return rows.assign(p_holm=holm(p), vif=vifs).sort_values("p", kind="stable")
