"""One selection on all the plots, as a table."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..errors import FitError
from ..linear.products import Standardised
from ..selection.base import Selector
from ..tables.plot_table import PlotTable
from .method import Method


def select(table: PlotTable, method: Method, groups: Integers | None) -> Selector:
    """The method's selector, fitted. An empty selection is an error: no next step could use it."""
    selector = method.make_selector().fit(table.X, table.y, groups)
    if not selector.selected_.size:
        raise FitError(
            f"The selector '{method.selector}' found no predictor that helps to predict "
            f"{table.response}. Try another selector, or other predictors."
        )
    return selector


def selection_table(table: PlotTable, selector: Selector) -> pd.DataFrame:
    """A row a predictor: the selected ones first, each part from the strongest down.

    `importance` and `coefficient` are blank for a selector that has none.
    """
    r = Standardised.of(table.X, table.y).correlations()
    importances = selector.importances_
    coefficients = np.full(len(r), np.nan)
    if selector.equation_:
        coefficients[selector.selected_] = selector.equation_.coefficients
    selected = selector.get_support()
    rows = {
        "predictor": table.names,
        "selected": selected,
        "r": r,
        "importance": np.nan if importances is None else importances,
        "coefficient": coefficients,
    }
    strength = np.abs(r) if importances is None else importances
    return pd.DataFrame(rows).iloc[np.lexsort((-strength, ~selected))].reset_index(drop=True)
