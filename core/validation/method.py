"""A method is a selector and a learner. This is the one place where the two are fitted together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Floats, Integers
from ..catalog import find_key, require_known
from ..fitting.kriging import krige
from ..fitting.lattice import Lattice
from ..learners.base import Learner
from ..learners.catalog import LEARNERS
from ..learners.fitted.base import Fitted
from ..learners.fitted.linear import LinearFit
from ..selection.base import Selector
from ..selection.catalog import SCREEN, SCREENING_LIMITS, SELECTORS
from ..selection.screened import Screened


@dataclass(frozen=True, eq=False)
class FittedMethod:
    selector: Selector
    learner: Learner | None  # None when the selector's own equation, or the mean, is the model
    fitted: Fitted  # on the selected columns
    floor: float | None  # 0 for a response that is never negative
    lattice: Lattice | None = None  # the spatial term, if there is one

    @property
    def selected(self) -> Integers:
        return self.selector.selected_

    @property
    def notes(self) -> list[str]:
        return self.selector.notes_ + (self.learner.notes_ if self.learner else [])

    def predict(self, X: Floats, places: Floats | None = None) -> Floats:
        """Predictions from all the columns that the method was offered."""
        predicted = self.fitted.predict(np.ascontiguousarray(X[:, self.selected]))
        if self.lattice and places is not None:
            predicted = predicted + self.lattice.at(places)
        return predicted if self.floor is None else np.maximum(predicted, self.floor)


@dataclass(frozen=True)
class Method:
    """Keys of `SELECTORS` and `LEARNERS`, and any expert settings by name.

    >>> X = np.arange(12.0).reshape(6, 2) ** [1, 2]
    >>> Method("best_single", "linear").fit(X, 3 + 2 * X[:, 0]).predict(X[:2]).round(6).tolist()
    [3.0, 7.0]
    """

    selector: str = "all"
    learner: str = "forest"
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    seed: int = 0
    spatial: bool = False  # whether to krige the errors at nearby plots, where that helps

    def __post_init__(self) -> None:
        object.__setattr__(self, "selector", find_key(SELECTORS, self.selector, "selector"))
        object.__setattr__(self, "learner", find_key(LEARNERS, self.learner, "learner"))
        # Those of other methods pass, so that one mapping can serve a whole comparison.
        rows = *SELECTORS.values(), *LEARNERS.values()
        known = SCREEN, *SCREENING_LIMITS, *(setting for row in rows for setting in row.settings)
        require_known(self.settings, sorted({setting.name for setting in known}), "setting")

    @property
    def name(self) -> str:
        return f"{self.selector} + {self.learner}"

    @property
    def title(self) -> str:
        """
        >>> Method("bic", "linear").title, Method("all", "forest").title
        ('Best subset by BIC + linear regression', 'Random forest')
        """
        learner = LEARNERS[self.learner].title
        if self.selector == "all":
            return learner
        return f"{SELECTORS[self.selector].title} + {learner[0].lower()}{learner[1:]}"

    @property
    def selection_key(self) -> tuple[str, str]:
        """Equal for methods of one comparison that can share a selection."""
        return self.selector, self.learner if SELECTORS[self.selector].uses_learner else ""

    def make_learner(self) -> Learner:
        return LEARNERS[self.learner].make(self.settings, self.seed)

    def make_selector(self) -> Selector:
        row = SELECTORS[self.selector]
        learner = {"learner": self.make_learner()} if row.uses_learner else {}
        selector = row.make(self.settings, self.seed, **learner)
        if not self.settings.get(SCREEN.name):
            return selector
        limits = {s.name: self.settings.get(s.name, s.default) for s in SCREENING_LIMITS}
        return Screened(selector, **limits)

    def fit(
        self,
        X: Floats,
        y: Floats,
        groups: Integers | None = None,
        selector: Selector | None = None,
        places: Floats | None = None,
    ) -> FittedMethod:
        """Select and learn on these plots. A `selector` already fitted to them is reused."""
        selector = selector or self.make_selector().fit(X, y, groups)
        fit = self._learn(X, y, groups, selector)
        if not self.spatial or places is None:
            return fit
        # An equation or a mean hardly flatters its own plots.
        unseen = (
            fit.learner.held_out(X[:, fit.selected], y, groups) if fit.learner else fit.predict(X)
        )
        return replace(fit, lattice=krige(places, y - unseen))

    def _learn(
        self, X: Floats, y: Floats, groups: Integers | None, selector: Selector
    ) -> FittedMethod:
        floor = 0.0 if y.min() >= 0 else None
        if not selector.selected_.size:
            return FittedMethod(selector, None, LinearFit(float(y.mean()), np.empty(0)), floor)
        if self.learner == "linear" and selector.equation_:
            return FittedMethod(selector, None, selector.equation_, floor)
        learner = selector.configure(self.make_learner()).fit(X[:, selector.selected_], y, groups)
        return FittedMethod(selector, learner, learner.fitted_, floor)
