"""A whole plot table screened at once, with the figures that explain the outcome."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..errors import InputError
from ..execution.runtime import check_cancelled
from ..tables.plot_table import PlotTable
from .collinearity import Collinearity, exact_combinations
from .products import Standardised, strongest_first
from .screening import Screening, Verdict, screen


@dataclass(frozen=True, eq=False)
class Overview:
    table: PlotTable
    limits: tuple[float, float, float]  # the largest p-value, correlation and VIF
    screening: Screening
    before: Collinearity
    after: Collinearity
    combinations: tuple[str, ...]

    @property
    def ranked(self) -> Integers:
        return strongest_first(self.screening.correlations)

    @property
    def selected(self) -> list[str]:
        return [self.table.names[column] for column in self.screening.kept]

    def count(self, verdict: Verdict) -> int:
        return int((self.screening.verdicts == verdict).sum())

    def rows(self) -> pd.DataFrame:
        """A row for each predictor, strongest first. An infinite VIF is left blank."""
        found, names = self.screening, self.table.names
        vif_kept = np.full(len(names), np.nan)
        vif_kept[found.kept] = self.after.vifs
        reasons = {
            Verdict.KEPT: "",
            Verdict.WEAK: "not significant",
            Verdict.REDUNDANT: "correlated with {}",
            Verdict.INFLATED: "VIF too large",
        }
        columns = {
            "predictor": names,
            "r": found.correlations,
            "p_value": found.p_values,
            "vif": self.before.vifs,
            "vif_kept": vif_kept,
            "kept": found.verdicts == Verdict.KEPT,
            "reason": [
                reasons[verdict].format(names[rival])
                for verdict, rival in zip(found.verdicts, found.rivals, strict=True)
            ],
        }
        frame = pd.DataFrame(columns).replace(np.inf, np.nan)
        return frame.take(self.ranked).reset_index(drop=True)

    def correlation_matrix(self, most: int) -> pd.DataFrame:
        """Of the response and up to `most` predictors: the kept ones first, then the strongest."""
        dropped = self.screening.verdicts[self.ranked] != Verdict.KEPT
        shown = self.table.keep(sorted(self.ranked[np.argsort(dropped, kind="stable")][:most]))
        names = [shown.response, *shown.names]
        return pd.DataFrame(np.corrcoef(shown.y, shown.X, rowvar=False), names, names)


def screen_table(
    table: PlotTable, screen_p: float, screen_correlation: float, screen_vif: float
) -> Overview:
    data = Standardised.of(table.X, table.y)
    limits = screen_p, screen_correlation, screen_vif
    screening = screen(data, *limits)
    if not screening.kept.size:
        best = screening.p_values.argmin()
        raise InputError(
            f"No predictor is correlated with {table.response} at p ≤ {screen_p:g}. The closest is "
            f"{table.names[best]} (r = {screening.correlations[best]:.2f}, p = "
            f"{screening.p_values[best]:.2g}). Raise SCREEN_P, or try other predictors."
        )
    before = Collinearity.of(data)
    check_cancelled()
    after = Collinearity.of(data.keep(screening.kept))
    combinations = tuple(exact_combinations(data, table.names))
    return Overview(table, limits, screening, before, after, combinations)
