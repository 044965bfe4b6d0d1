"""Methods ranked on each family of indicators, and the mean of those ranks. 1 is best."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..arrays import Floats
from .metrics import known_mean

_ACCURACY = ("fold_r2", "fold_rmse", "fold_rrmse", "pe", "me", "me_pe")
_SIZE = ("n_variables", "n_median", "n_max", "n_range", "n_sd")


def mean_rank(indicators: Floats) -> Floats:
    """Each row's mean rank over the columns, lowest value first. Ties take the worse rank.

    >>> mean_rank(np.array([[1.0, 5.0], [2.0, 5.0], [3.0, np.nan]])).tolist()
    [1.5, 2.0, 3.0]
    """
    # Single precision makes ties of values that differ by rounding error alone.
    ranks = pd.DataFrame(indicators.astype(np.float32)).rank(method="max")
    return known_mean(ranks.to_numpy().T)


def rank_table(summary: pd.DataFrame, beaten_by: Floats) -> pd.DataFrame:
    """The ranks of the methods in `summary`; `beaten_by` counts those with a surely lower RMSE."""
    # Adjusted indicators exist for linear models only, and unlike things are not ranked together.
    suffix = "_adj" if summary["fold_rmse_adj"].notna().all() else ""
    accuracy = summary[[name + suffix for name in _ACCURACY]].to_numpy() * [-1, 1, 1, 1, 1, 1]
    accuracy = accuracy[:, ~np.isnan(accuracy).any(axis=0)]
    size = summary[list(_SIZE)].to_numpy(dtype=float, copy=True)
    size[(summary["selector"] == "all").to_numpy()] = np.nan
    families = {
        "rank_accuracy": mean_rank(accuracy),
        "rank_coefficients": -summary["f_beta"].to_numpy(),
        "rank_selection": -summary["f_alpha"].to_numpy(),
        "rank_size": mean_rank(size),
    }
    ranks = {name: mean_rank(values[:, None]) for name, values in families.items()}
    ranks["rank_significance"] = 1 + beaten_by
    return pd.DataFrame({**ranks, "rank_mean": known_mean(np.array(list(ranks.values())))})
