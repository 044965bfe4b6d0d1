"""The contract of a selector."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from ..arrays import Booleans, Floats, Integers
from ..fitting.base import PlotEstimator
from ..learners.base import Learner
from ..learners.fitted.linear import LinearFit


@dataclass(frozen=True, eq=False)
class Curve:
    """A search's course for the report, such as error against the number of predictors."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[float] | Floats | Integers
    y: Sequence[float] | Floats
    chosen_x: float | None = None
    mean: Floats | None = None  # where `y` is the best of a population
    table: Mapping[str, Sequence[object]] | None = None  # columns that say more than x and y


@dataclass(frozen=True, eq=False)
class Shadows:
    """Boruta's course for the report: importance in each run, beside that of shuffled copies."""

    history: Floats  # runs × columns; NaN once a column is rejected
    lowest: Floats  # by run, of the shuffled copies
    mean: Floats
    highest: Floats
    decisions: tuple[str, ...]  # by column: "confirmed", "tentative" or "rejected"


class Selector(SelectorMixin, PlotEstimator):
    """Chooses predictors from the plots it is given, and from no others.

    After `fit`, `selected_` holds the chosen columns in rising order; there may be none. A
    selector may also leave `importances_` (one a column), `curves_` and `shadows_` for the
    report, and a penalised one leaves `equation_`, its own fit on the selected columns. One that
    keeps the best of several runs leaves each in `runs_`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Selector:
        """Plots of one group stay together in any inner validation."""
        self.importances_: Floats | None = None
        self.curves_: list[Curve] = []
        self.shadows_: Shadows | None = None
        self.runs_: list[Selector] = []
        self.equation_: LinearFit | None = None
        chosen = self._select(*self._begin_fit(X, y, groups))
        self.selected_ = np.sort(np.asarray(chosen, dtype=np.intp))
        return self

    def configure(self, learner: Learner) -> Learner:
        """The learner to fit on the selection; a selector that tunes hands its settings on here."""
        return learner

    @abstractmethod
    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Sequence[int] | Integers:
        """Must cope with constant and duplicate columns, p > n, and as few as two plots."""

    def _get_support_mask(self) -> Booleans:
        check_is_fitted(self, "selected_")
        return np.isin(np.arange(self.n_features_in_), self.selected_)
