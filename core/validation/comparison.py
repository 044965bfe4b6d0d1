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
from ..execution.runtime import Journal, check_cancelled, journalled, warn
from ..execution.tasks import map_tasks
from ..learners.fitted.linear import LinearFit
from ..selection.base import Selector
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


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What one candidate did in every split."""

    candidate: Candidate
    observed: Floats
    predictions: Floats  # (repeats, plots); NaN where a hold-out did not test the plot
    selections: Booleans  # (splits, predictors of the table)
    coefficients: Floats  # the same shape, in the predictors' units; NaN unless linear
    notes: Counter[str] = field(default_factory=Counter)  # the splits that gave each note

    @property
    def method(self) -> Method:
        return self.candidate.method

    @property
    def name(self) -> str:
        return self.candidate.name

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
    if not 1 <= len(candidates) <= MAX_METHODS:
        raise InputError(
            f"A comparison takes from 1 to {MAX_METHODS} methods, not {len(candidates)}. "
            "Change the selectors, learners or predictor groups."
        )
    results = [_blank(candidate, table, plan) for candidate in candidates]
    causes: dict[Candidate, str] = {}
    run_split = partial(_run_split, table, plan, candidates)
    for index, outcomes in enumerate(map_tasks(run_split, plan.splits, portable=True)):
        split = plan.splits[index]
        tested = plan.tested(split)
        for result, outcome in zip(results, outcomes, strict=True):
            if isinstance(outcome, str):
                causes.setdefault(result.candidate, outcome)
                continue
            result.predictions[split.repeat, tested] = outcome.predicted
            result.selections[index, outcome.selected] = True
            result.coefficients[index, outcome.selected] = outcome.coefficients
            result.notes.update(dict.fromkeys(outcome.notes, 1))

    messages = [f"{candidate.name} failed: {cause}" for candidate, cause in causes.items()]
    if len(causes) == len(candidates):
        raise FitError(" ".join(messages))
    for message in messages:
        warn(message)
    succeeded = tuple(result for result in results if result.candidate not in causes)
    return Comparison(table, plan, succeeded, tuple(causes.items()))


def validate(table: PlotTable, method: Method, plan: SplitPlan) -> HeldOut:
    """The nested validation of one method."""
    return compare(table, [method], plan).results[0]


def _blank(candidate: Candidate, table: PlotTable, plan: SplitPlan) -> HeldOut:
    shape = len(plan.splits), len(table.names)
    predictions = np.full(plan.folds.shape, np.nan)
    return HeldOut(candidate, table.y, predictions, np.zeros(shape, dtype=bool), np.zeros(shape))


def _run_split(
    table: PlotTable, plan: SplitPlan, candidates: Sequence[Candidate], split: Split
) -> list[_Outcome | str]:
    """Each candidate's outcome, or the cause of its failure."""
    tested = plan.tested(split)
    y = table.y[~tested]
    groups = None if plan.groups is None else plan.groups[~tested]
    offered: dict[str, tuple[Floats, Floats]] = {}
    selectors: list[tuple[object, Selector]] = []

    def run(candidate: Candidate) -> _Outcome:
        method, group = candidate.method, candidate.predictor_group
        if group not in offered:
            columns = table.X.take(candidate.columns, axis=1)
            offered[group] = columns[~tested], columns[tested]
        X, unseen = offered[group]
        key = group, method.selection_key, method.settings, method.seed
        selector = next((selector for other, selector in selectors if other == key), None)
        if selector is None:
            selector = method.make_selector().fit(X, y, groups)
            selectors.append((key, selector))
        model = method.fit(X, y, groups, selector)
        predicted = model.predict(unseen)
        if not np.isfinite(predicted).all():
            raise FitError("Some of its predictions are not finite.")
        slopes = model.fitted.coefficients if isinstance(model.fitted, LinearFit) else np.nan
        return _Outcome(predicted, candidate.columns[model.selected], slopes, model.notes)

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
    return outcomes
