"""Which method to use, and how accurate that choice is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..learners.catalog import LEARNERS
from ..names import listing
from ..tables.columns import labels, numbers
from ..tables.plot_table import PlotTable
from .comparison import Comparison, HeldOut
from .method import Method
from .metrics import Scores, known_mean, score

TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Recommendation:
    chosen: HeldOut
    reason: str  # one sentence


@dataclass(frozen=True, eq=False)
class ChoiceAccuracy:
    predictions: Floats  # (repeats, plots), as in `HeldOut`
    scores: Scores


def recommend(comparison: Comparison, tolerance: float = TOLERANCE) -> Recommendation:
    """The simplest method whose RMSE is within `tolerance` of the lowest.

    Simplest means the plainest learner, then the fewest predictors. Tests of significance have
    too little power on field plots to decide.
    """
    results = comparison.results
    rmse = np.array([result.scores.rmse for result in results])
    chosen = results[_pick(_simplicities(results), rmse, tolerance)]
    best = results[rmse.argmin()]
    if len(results) == 1:
        reason = "It is the only method validated."
    elif chosen.scores.rmse == best.scores.rmse:
        reason = f"It has the lowest RMSE of the {len(results)} methods"
        reason += f", and no simpler one comes within {tolerance:.0%}." if tolerance else "."
    else:
        reason = (
            f"It is the simplest of the {len(results)} methods that comes within {tolerance:.0%} "
            f"of the lowest RMSE: {chosen.scores.rmse / best.scores.rmse - 1:.1%} above that of "
            f"{best.title}."
        )
    return Recommendation(chosen, reason)


def accuracy_of_choice(comparison: Comparison, tolerance: float = TOLERANCE) -> ChoiceAccuracy:
    """The accuracy of "compare, then use the recommended method".

    A winner's own score is flattered by the luck that made it win. Here each fold is predicted
    by the method that the errors at the other plots recommend, so no plot judges a choice that
    its own error helped to make. Nothing is fitted again.
    """
    results, plan, y = comparison.results, comparison.plan, comparison.table.y
    if plan.kind == "holdout" and plan.repeats == 1 and len(results) > 1:
        raise InputError("One hold-out cannot both choose a method and judge it. Raise REPEATS.")
    simplicities = _simplicities(results)
    squared = np.column_stack([known_mean((result.predictions - y) ** 2) for result in results])
    predictions = np.full(plan.folds.shape, np.nan)
    for split in plan.splits:
        tested = plan.tested(split)
        rmse = np.sqrt(known_mean(squared[~tested]))
        winner = results[_pick(simplicities, np.nan_to_num(rmse), tolerance)]
        predictions[split.repeat, tested] = winner.predictions[split.repeat, tested]
    return ChoiceAccuracy(predictions, score(y, predictions))


def choice_table(comparison: Comparison) -> pd.DataFrame:
    """`accuracy_of_choice` as a row for each plot and repeat, from which `read_choice` reads it."""
    table, plan = comparison.table, comparison.plan
    return pd.DataFrame(
        {
            "row": np.tile(table.rows + 1, plan.repeats),
            "repeat": np.repeat(np.arange(plan.repeats) + 1, len(table.y)),
            "observed": np.tile(table.y, plan.repeats),
            "predicted": accuracy_of_choice(comparison).predictions.ravel(),
            "method": recommend(comparison).chosen.method.name,
            "validation": f"{plan.description}, allowing for the choice of method",
        }
    )


def read_choice(rows: pd.DataFrame, table: PlotTable, method: Method) -> tuple[Floats, str]:
    """The predictions of a `choice_table` at the plots of `table`, and how they were validated."""
    chosen, description = (set(labels(rows, name)) for name in ("method", "validation"))
    if chosen != {method.name}:
        raise InputError(
            f"COMPARISON recommends {listing(chosen)}, and this is {method.name}. Choose that "
            "SELECTOR and LEARNER, or leave COMPARISON empty."
        )
    plots = pd.Index(table.rows + 1).get_indexer(numbers(rows, "row"))
    known, repeats = plots >= 0, pd.factorize(numbers(rows, "repeat"))[0]
    if known.mean() < 0.5 or not np.allclose(
        numbers(rows, "observed")[known], table.y[plots[known]]
    ):
        raise InputError("COMPARISON is of other plots, or of another response. Clear it.")
    predictions = np.full((repeats.max() + 1, len(table.y)), np.nan)
    predictions[repeats[known], plots[known]] = numbers(rows, "predicted")[known]
    return predictions, listing(description)


def _simplicities(results: Sequence[HeldOut]) -> list[tuple[int, float]]:
    return [(LEARNERS[result.method.learner].complexity, result.n_variables) for result in results]


def _pick(simplicities: Sequence[tuple[int, float]], rmse: Floats, tolerance: float) -> int:
    close = np.flatnonzero(rmse <= rmse.min() * (1 + tolerance)).tolist()
    return min(close, key=lambda index: (simplicities[index], rmse[index]))
