"""How the methods place at each plot, for the best of a search's runs and for their mean."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from .comparison import HeldOut
from .indicators import plot_errors
from .significance import aligned_ranks


def run_errors(results: Sequence[HeldOut], mean_run: bool) -> Floats:
    """The absolute errors of the tested plots, a column a method: of its best run, or the mean."""
    runs = (result.runs if mean_run and result.runs else [result] for result in results)
    errors = np.column_stack([np.mean(list(map(plot_errors, each)), axis=0) for each in runs])
    return errors[~np.isnan(errors).any(axis=1)]


def place_counts(errors: Floats) -> Integers:
    """How many rows put each column first, second, …: a row a column. A tie takes the better.

    >>> place_counts(np.array([[1.0, 2], [1, 3], [5, 4]])).tolist()
    [[2, 1], [1, 2]]
    """
    places = pd.DataFrame(errors).rank(axis=1, method="min").to_numpy(dtype=int)
    return np.array([np.bincount(each - 1, minlength=places.shape[1]) for each in places.T])


def mean_run_frequencies(result: HeldOut) -> Floats:
    return np.mean([run.frequencies for run in result.runs or [result]], axis=0)


def run_table(results: Sequence[HeldOut]) -> pd.DataFrame:
    """A row a method: the scores of the run that its own search rated best, and of the mean run."""
    means = np.array([np.mean([run.scores for run in r.runs or [r]], axis=0) for r in results])
    return pd.DataFrame(
        {
            "method": [result.name for result in results],
            "runs": [len(result.runs) or 1 for result in results],
            "best_r2": [result.scores.r2 for result in results],
            "best_rmse": [result.scores.rmse for result in results],
            "best_rank": aligned_ranks(run_errors(results, False)).mean_ranks,
            "mean_r2": means[:, 0],
            "mean_rmse": means[:, 1],
            "mean_rank": aligned_ranks(run_errors(results, True)).mean_ranks,
        }
    )
