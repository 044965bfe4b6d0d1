"""Every indicator of one validated method. One that does not apply to the method is NaN."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..tables.plot_table import PlotTable
from .comparison import HeldOut
from .method import Method
from .metrics import Scores, known_mean, ratio, score_parts, score_rows
from .significance import one_to_one
from .splits import SplitPlan
from .stability import nogueira_index, stability_ratio, stability_variances

# With fewer, the noise variance is too uncertain to take from the prediction error.
_FEWEST_RESIDUAL_DEGREES = 10


def indicators(
    table: PlotTable, plan: SplitPlan, result: HeldOut, by_fold: Floats, noise: float
) -> dict[str, float]:
    """`by_fold` is the result's `fold_scores`, and `noise` the table's `noise_variance`."""
    by_repeat = score_rows(table.y, result.predictions)
    spread = by_repeat.std(axis=0, ddof=1) if plan.repeats > 1 else np.full(5, np.nan)
    plots = len(table.y)
    first = result.predictions[0]
    line = one_to_one(table.y[~np.isnan(first)], first[~np.isnan(first)])
    return {
        **result.scores._asdict(),
        "n_variables": result.n_variables,
        **{f"{name}_sd": sd for name, sd in zip(Scores._fields, spread, strict=True)},
        "prediction_sd": float(np.nanstd(result.predictions, axis=1).mean()),
        **{f"line_{name}": value for name, value in line._asdict().items()},
        **error_indicators(
            *by_fold.mean(axis=0)[:3].tolist(),
            pe=plots * float(np.mean(by_repeat[:, 1] ** 2)),
            plots=plots,
            training=plots - float(plan.test_sizes.mean()),
            variables=result.n_variables if result.is_linear else np.nan,
            noise=noise if result.is_linear else np.nan,
        ),
        **_selection_indicators(table, result),
    }


def fold_scores(plan: SplitPlan, result: HeldOut) -> Floats:
    """A row of `Scores` for each split. R² is NaN for a fold of one plot."""
    return score_parts(result.observed, result.predictions, plan.split_numbers)


def error_indicators(
    r2: float,
    rmse: float,
    rrmse: float,
    *,
    pe: float,
    plots: int,
    training: float,
    variables: float,
    noise: float,
) -> dict[str, float]:
    """Fold means, prediction error PE and model error ME = PE − nσ², plain and adjusted.

    With k̄ variables and m training plots of n, f = (m − 1)/(m − k̄): R²adj = 1 − (1 − R²)f,
    RMSEadj = RMSE·√f and PEadj = PE·(n − 1)/(n − k̄).
    """
    k = np.maximum(variables, 1)  # An empty selection earns no bonus.
    factor = float(ratio(training - 1, training - k))
    pe_adj = pe * float(ratio(plots - 1, plots - k)) if np.isfinite(factor) else np.nan
    me, me_adj = pe - plots * noise, pe_adj - plots * noise
    return {
        "fold_r2": r2,
        "fold_r2_adj": 1 - (1 - r2) * factor,
        "fold_rmse": rmse,
        "fold_rmse_adj": rmse * factor**0.5,
        "fold_rrmse": rrmse,
        "fold_rrmse_adj": rrmse * factor**0.5,
        "pe": pe,
        "pe_adj": pe_adj,
        "me": me,
        "me_adj": me_adj,
        "me_pe": float(ratio(100 * me, pe)),
        "me_pe_adj": float(ratio(100 * me_adj, pe_adj)),
    }


def noise_variance(table: PlotTable, method: Method) -> float:
    """σ²: the residual variance of least squares on every plot.

    The predictors are those that pass the method's screening, if it has one, or else all.
    """
    X = table.X[:, replace(method, selector="all").make_selector().fit(table.X, table.y).selected_]
    plots, predictors = X.shape
    if plots - predictors - 1 < _FEWEST_RESIDUAL_DEGREES:
        return np.nan
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = table.y - table.y.mean()
    coefficients, _, rank, _ = np.linalg.lstsq(X, y, rcond=1e-10)
    return float(np.sum((y - X @ coefficients) ** 2) / (plots - rank - 1))


def adjusted_fold_r2(plan: SplitPlan, result: HeldOut, by_fold: Floats) -> Floats:
    """Each split's R², adjusted for its own number of predictors; NaN unless linear."""
    training = len(result.observed) - plan.test_sizes
    factors = ratio(training - 1, training - np.maximum(result.selections.sum(axis=1), 1))
    return 1 - (1 - by_fold[:, 0]) * (factors if result.is_linear else np.nan)


def plot_errors(result: HeldOut, power: int = 1) -> Floats:
    """Each plot's absolute or squared error, averaged over the repeats that tested it."""
    return known_mean(np.abs(result.predictions - result.observed) ** power)


def _selection_indicators(table: PlotTable, result: HeldOut) -> dict[str, float]:
    columns = result.candidate.columns
    selections = result.selections[:, columns]
    sizes = selections.sum(axis=1)
    standardised = (result.coefficients * table.X.std(axis=0))[:, columns]
    of_beta = stability_variances(standardised) if result.is_linear else (np.nan, np.nan)
    variances = ("beta_between", "beta_within", "alpha_between", "alpha_within")
    return {
        **dict(zip(variances, of_beta + stability_variances(selections), strict=True)),
        "f_beta": stability_ratio(standardised) if result.is_linear else np.nan,
        "f_alpha": stability_ratio(selections),
        "nogueira": nogueira_index(selections),
        "n_median": float(np.median(sizes)),
        "n_min": float(sizes.min()),
        "n_max": float(sizes.max()),
        "n_range": float(np.ptp(sizes)),
        "n_sd": float(sizes.std(ddof=1)) if len(sizes) > 1 else np.nan,
    }
