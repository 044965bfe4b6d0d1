"""Methods, and their settings, in a reader's words."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ..catalog import Setting
from ..environment.version import own_version
from ..learners.catalog import LEARNERS
from ..selection.catalog import SCREEN, SCREENING, SELECTORS
from ..tables.plot_table import PlotTable
from ..validation.method import Method
from ..validation.metrics import Scores
from ..validation.splits import SplitPlan
from . import page
from .bibliography import WORKS
from .labels import Label
from .page import Html


def citing(*keys: str) -> Html:
    """The works behind these methods, for those that have one."""
    return page.cite(*dict.fromkeys(WORKS[key] for key in keys if key in WORKS))


def methods_section(*sentences: object) -> Html:
    return page.section("Methods, for a paper", page.paragraph(*sentences))


def modelled(label: Label, table: PlotTable) -> str:
    return (
        f"We modelled {label} at {len(table.y):,} field plots from {len(table.names):,} candidate "
        f"predictors with Standwise {own_version()}. "
    )


def validated(methods: Sequence[Method], plan: SplitPlan) -> Html:
    """What was tried and how, as sentences."""
    selectors = {m.selector: SELECTORS[m.selector].title for m in methods if m.selector != "all"}
    learners = {method.learner: LEARNERS[method.learner].title for method in methods}
    screened = any(method.settings.get(SCREEN.name) for method in methods)
    return page.join(
        [
            "Predictors were screened by their correlations. " * screened,
            *(["We selected predictors by ", _listed(selectors), ". "] if selectors else []),
            f"The model{'s were' if len(learners) > 1 else ' was'} fitted by ",
            _listed(learners),
            f". We measured accuracy by {plan.description}",
            citing(plan.kind),
            ", with all selection, scaling and tuning repeated inside each training set. ",
        ]
    )


def scored(scores: Scores, label: Label) -> str:
    r2 = "" if math.isnan(scores.r2) else f"R² = {scores.r2:.2f} and "
    return f"{r2}RMSE = {label.amount(scores.rmse)}"


def _listed(titles: Mapping[str, str]) -> Html:
    parts: list[object] = []
    for place, (key, title) in enumerate(titles.items()):
        is_name = title.split()[0] in ("Boruta", "Lasso") or title.isupper()
        joint = "" if not place else " and " if place == len(titles) - 1 else ", "
        parts += [joint, title if is_name else title[0].lower() + title[1:], citing(key)]
    return page.join(parts)


def method_glossary(methods: Sequence[Method]) -> dict[str, str]:
    """What each selector's and learner's name stands for."""
    rows = {method.selector: SELECTORS[method.selector] for method in methods}
    rows |= {method.learner: LEARNERS[method.learner] for method in methods}
    return {f"{row.title} ({key})": row.summary for key, row in rows.items()}


def method_settings(methods: Sequence[Method], learners: bool = True) -> dict[str, object]:
    """The seed, and the value of each expert setting that these methods use."""
    values: dict[str, object] = {"Random seed": methods[0].seed}
    for method in methods:
        used: list[Setting] = [
            *(SCREENING if method.settings.get(SCREEN.name) else ()),
            *SELECTORS[method.selector].settings,
            *(LEARNERS[method.learner].settings if learners else ()),
        ]
        for setting in used:
            value = method.settings.get(setting.name, setting.default)
            values[setting.label] = ("yes" if value else "no") if isinstance(value, bool) else value
    return values
