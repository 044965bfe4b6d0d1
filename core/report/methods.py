"""Methods, and their settings, in a reader's words."""

from __future__ import annotations

from collections.abc import Sequence

from ..catalog import Setting
from ..learners.catalog import LEARNERS
from ..selection.catalog import SCREEN, SCREENING, SELECTORS
from ..validation.method import Method


def method_glossary(methods: Sequence[Method]) -> dict[str, str]:
    """What each selector's and learner's short name stands for."""
    rows = {method.selector: SELECTORS[method.selector] for method in methods}
    rows |= {method.learner: LEARNERS[method.learner] for method in methods}
    return {key: row.description for key, row in rows.items()}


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
