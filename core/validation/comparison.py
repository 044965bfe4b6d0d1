"""Nested validation: each method selects, scales and tunes on a fold's training plots alone."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..errors import Cancelled, FitError, InputError, StandwiseError
from ..execution.runtime import Journal, advance_task, check_cancelled, info, journalled, warn
from ..execution.tasks import map_tasks
from ..learners.fitted.linear import LinearFit
from ..selection.base import Curve, Selector
from ..selection.catalog import SELECTORS
from ..tables.plot_table import PlotTable
from .catalog import MAX_METHODS
from .method import Method
from .metrics import Scores, score
from .splits import Split, SplitPlan


@dataclass(frozen=True, eq=False)
class Candidate:
    """A method, and the predictors that it may choose from."""

    method: Method
    columns: Integers
    predictor_group: str = ""

    @property
    def name(self) -> str:
        group = f" on {self.predictor_group}" if self.predictor_group else ""
        return self.method.name + group

    @property
    def title(self) -> str:
        return self._with_group(self.method.title)

    @property
    def selection_title(self) -> str:
        """The same for candidates that share a selection."""
        selector, learner = self.method.selection_key
        return self._with_group(self.method.title if learner else SELECTORS[selector].title)

    def _with_group(self, title: str) -> str:
        return f"{title} ({self.predictor_group})" if self.predictor_group else title


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What one candidate did in every split."""

    candidate: Candidate
    observed: Floats
    predictions: Floats  # (repeats, plots); NaN where a hold-out did not test the plot
    selections: Booleans  # (splits, predictors of the table)
    coefficients: Floats  # the same shape, in the predictors' units; NaN unless linear
    notes: Counter[str] = field(default_factory=Counter)  # the splits that gave each note
    importances: Floats | None = None  # the selector's mean over the splits, if it has any
    curves: Sequence[Curve] = ()  # of the selector's search in the first split
    runs: Sequence[HeldOut] = ()  # each of a search's runs, if it made several and kept the best

    @property
    def method(self) -> Method:
        return self.candidate.method

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def title(self) -> str:
        return self.candidate.title

    @cached_property
    def scores(self) -> Scores:
        return score(self.observed, self.predictions)

    @property
    def n_variables(self) -> float:
        return float(self.selections.sum(axis=1).mean())

    @property
    def frequencies(self) -> Floats:
        """The share of the splits that chose each predictor."""
        return self.selections.mean(axis=0)

    @property
    def is_linear(self) -> bool:
        return self.method.learner in ("linear", "ridge")


@dataclass(frozen=True, eq=False)
class Comparison:
    table: PlotTable
    plan: SplitPlan
    results: tuple[HeldOut, ...]  # in the order asked for; never empty
    failures: tuple[tuple[Candidate, str], ...]  # each with its cause

    @property
    def journal(self) -> Journal:
        return self.table.journal


class _Outcome(NamedTuple):
    """One candidate in one split."""

    predicted: Floats
    selected: Integers
    coefficients: Floats | float
    notes: list[str]
    importances: Floats | None
    curves: list[Curve]
    runs: list[_Outcome]


def cross_methods(
    selectors: Sequence[str],
    learners: Sequence[str],
    extra: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> list[Method]:
    """Every selector with every learner, then the `extra` pairs, each once.

    >>> [method.name for method in cross_methods(["bic"], ["linear"], ["all+ridge"])]
    ['bic + linear', 'all + ridge']
    """
    pairs = list(product(selectors, learners))
    for text in extra:
        selector, plus, learner = text.partition("+")
        if not plus:
            raise InputError(f"'{text}' is not a method. Write selector+learner, as in all+ridge.")
        pairs.append((selector, learner))
    return list(dict.fromkeys(Method(*pair, settings or {}, seed) for pair in pairs))


@journalled
def compare(
    table: PlotTable,
    methods: Sequence[Method],
    plan: SplitPlan,
    predictor_groups: Mapping[str, Sequence[int]] | None = None,
) -> Comparison:
    """Validate each method, on each named group of columns, with the same folds.

    A method that fails in any split is set aside with its cause. If all do, that is an error.
    """
    groups = predictor_groups or {"": range(len(table.names))}
    candidates = [
        Candidate(method, np.array(columns), group)
        for group, columns in groups.items()
        for method in methods
    ]
    return compare_candidates(table, candidates, plan)


def compare_candidates(
    table: PlotTable, candidates: Sequence[Candidate], plan: SplitPlan
) -> Comparison:
    if not 1 <= len(candidates) <= MAX_METHODS:
        raise InputError(
            f"A comparison takes from 1 to {MAX_METHODS} methods, not {len(candidates)}. "
            "Change the selectors, learners or predictor groups."
        )
    _announce(candidates, plan)
    by_split = map_tasks(partial(_run_split, table, plan, candidates), plan.splits, portable=True)
    results, causes = [], {}
    for candidate, outcomes in zip(candidates, zip(*by_split, strict=True), strict=True):
        if failed := [each for each in outcomes if isinstance(each, str)]:
            causes[candidate] = failed[0]
        else:
            results.append(_gathered(candidate, table, plan, outcomes))

    messages = [f"{candidate.name} failed: {cause}" for candidate, cause in causes.items()]
    if len(causes) == len(candidates):
        raise FitError(" ".join(messages))
    for message in messages:
        warn(message)
    return Comparison(table, plan, tuple(results), tuple(causes.items()))


def validate(table: PlotTable, method: Method, plan: SplitPlan) -> HeldOut:
    """The nested validation of one method."""
    return compare(table, [method], plan).results[0]


def _announce(candidates: Sequence[Candidate], plan: SplitPlan) -> None:
    methods, splits = len(candidates), len(plan.splits)
    selectors = [SELECTORS[each.method.selector] for each in candidates]
    slow = "; ".join(dict.fromkeys(each.title for each in selectors if each.is_slow))
    if methods > 1 or slow:
        advice = f" These are slow: {slow}. Fewer repeats or folds take less time." * bool(slow)
        info(f"Making {methods * splits:,} fits: {methods} method(s) in {splits:,} splits.{advice}")


def _gathered(
    candidate: Candidate, table: PlotTable, plan: SplitPlan, outcomes: Sequence[_Outcome]
) -> HeldOut:
    predictions = np.full(plan.folds.shape, np.nan)
    coefficients = np.zeros((len(outcomes), len(table.names)))
    selections, importances = np.zeros(coefficients.shape, bool), np.zeros(len(table.names))
    for index, (split, outcome) in enumerate(zip(plan.splits, outcomes, strict=True)):
        predictions[split.repeat, plan.tested(split)] = outcome.predicted
        selections[index, outcome.selected] = True
        coefficients[index, outcome.selected] = outcome.coefficients
        if outcome.importances is not None:
            importances[candidate.columns] += outcome.importances / len(outcomes)
    runs = (
        [outcome.runs[run] if outcome.runs else outcome for outcome in outcomes]
        for run in range(max(len(outcome.runs) for outcome in outcomes))
    )
    return HeldOut(
        candidate,
        table.y,
        predictions,
        selections,
        coefficients,
        Counter(note for outcome in outcomes for note in dict.fromkeys(outcome.notes)),
        importances if importances.any() else None,
        outcomes[0].curves,
        [_gathered(candidate, table, plan, run) for run in runs],
    )


def _run_split(
    table: PlotTable, plan: SplitPlan, candidates: Sequence[Candidate], split: Split
) -> list[_Outcome | str]:
    """Each candidate's outcome, or the cause of its failure."""
    tested = plan.tested(split)
    y = table.y[~tested]
    groups = None if plan.groups is None else plan.groups[~tested]
    places = table.design.places
    trained_at, tested_at = (None, None) if places is None else (places[~tested], places[tested])
    offered: dict[str, tuple[Floats, Floats]] = {}
    selectors: list[tuple[object, Selector]] = []

    def run(candidate: Candidate) -> _Outcome:
        method, group = candidate.method, candidate.predictor_group
        if group not in offered:
            columns = table.X.take(candidate.columns, axis=1)
            offered[group] = columns[~tested], columns[tested]
        key = group, method.selection_key, method.settings, method.seed
        selector = next((selector for other, selector in selectors if other == key), None)
        if selector is None:
            selector = method.make_selector().fit(offered[group][0], y, groups)
            selectors.append((key, selector))
        return fit(candidate, selector)

    def fit(candidate: Candidate, selector: Selector) -> _Outcome:
        X, unseen = offered[candidate.predictor_group]
        model = candidate.method.fit(X, y, groups, selector, trained_at)
        predicted = model.predict(unseen, tested_at)
        if not np.isfinite(predicted).all():
            raise FitError("Some of its predictions are not finite.")
        slopes = model.fitted.coefficients if isinstance(model.fitted, LinearFit) else np.nan
        return _Outcome(
            predicted,
            candidate.columns[model.selected],
            slopes,
            model.notes,
            selector.importances_,
            selector.curves_ if split == plan.splits[0] else [],
            [fit(candidate, run) for run in selector.runs_],
        )

    outcomes: list[_Outcome | str] = []
    for candidate in candidates:
        check_cancelled()
        try:
            outcomes.append(run(candidate))
        except Cancelled:
            raise
        except StandwiseError as error:
            outcomes.append(str(error))
        except Exception as error:  # One method's fault must not lose the work of the others.
            logging.getLogger("standwise").debug("%s failed", candidate.name, exc_info=True)
            outcomes.append(f"{type(error).__name__}: {error}.")
        advance_task(1 / len(candidates))
    return outcomes
