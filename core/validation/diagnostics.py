"""A fitted linear model's coefficients, and checks of the assumptions behind them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr, stdtr, stdtrit

from ..arrays import Floats
from ..learners.fitted.linear import LinearFit
from ..learners.fitted.logistic import LogisticFit
from ..learners.linear import LinearRegressor
from ..linear.collinearity import Collinearity, exact_combinations
from ..linear.least_squares import fit_all
from ..linear.products import Standardised
from ..linear.sweep import PERFECT_FIT
from ..tables.plot_table import PlotTable
from .method import FittedMethod
from .metrics import ratio

INTERCEPT = "(intercept)"
STACK_LAYER = "predictors"


class FTest(NamedTuple):
    statistic: float
    predictors: int
    freedom: int
    p_value: float


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Everything here is about the plots that the model was fitted to, not held-out ones."""

    # term, coefficient, standardised, vif; for least squares also se, t, p_value, ci_low, ci_high
    coefficients: pd.DataFrame
    fitted: Floats
    residuals: Floats  # observed − fitted
    overall: FTest | None  # for least squares: are all the slopes zero?
    breusch_pagan: FTest | None
    equation: str  # for the raster calculator, with a layer for each predictor
    stack_equation: str  # the same, with the predictors as the bands of one layer
    notes: tuple[str, ...]

    @property
    def predictors(self) -> list[str]:
        return list(self.coefficients["term"][1:])

    def normal_probabilities(self) -> tuple[Floats, Floats]:
        """The points of a P-P plot: each residual's observed and normal cumulative probability."""
        ordered = np.sort(self.residuals - self.residuals.mean())
        observed = (np.arange(len(ordered)) + 0.5) / len(ordered)
        return observed, ndtr(ordered / (ordered.std(ddof=1) or 1.0))

    def histogram(self) -> tuple[Floats, Floats, Floats]:
        """Bin edges, the residuals in each bin, and the count that a normal law would give."""
        plots = len(self.residuals)
        counts, edges = np.histogram(self.residuals, min(40, int(2 * plots ** (1 / 3)) + 1))
        scores = (edges - self.residuals.mean()) / (self.residuals.std(ddof=1) or 1.0)
        return edges, counts.astype(float), plots * np.diff(ndtr(scores))


def diagnose(table: PlotTable, model: FittedMethod) -> Diagnostics | None:
    """The diagnostics of a model fitted to the whole of `table`; None unless it is linear."""
    if not isinstance(model.fitted, LinearFit):
        return None
    offered = table.keep(model.selected.tolist())
    notes = exact_combinations(Standardised.of(offered.X, table.y), offered.names)
    terms = np.flatnonzero(model.fitted.coefficients)
    used = offered.keep(terms.tolist())
    fit = LinearFit(model.fitted.intercept, model.fitted.coefficients[terms])
    data = Standardised.of(used.X, used.y)
    fitted = fit.predict(used.X)
    residuals = used.y - fitted

    coefficients = pd.DataFrame(
        {
            "term": [INTERCEPT, *used.names],
            "coefficient": [fit.intercept, *fit.coefficients],
            "standardised": [np.nan, *(fit.coefficients * data.scales[:-1] / data.scales[-1])],
            "vif": [np.nan, *(Collinearity.of(data).vifs if terms.size else ())],
        }
    )
    # A shrunk coefficient has no standard error that a t-test could use.
    overall = f_test(data) if isinstance(model.learner, LinearRegressor) else None
    if overall:
        coefficients = coefficients.assign(**_inference(data, fit, residuals, overall.freedom))
    exact = residuals.var() <= PERFECT_FIT * used.y.var()
    bands = [f"{STACK_LAYER}@{band + 1}" for band in range(len(terms))]
    return Diagnostics(
        coefficients,
        fitted,
        residuals,
        overall,
        None if exact else breusch_pagan(used.X, residuals),
        calculator_expression(fit, [f"{name}@1" for name in used.names], model.floor),
        calculator_expression(fit, bands, model.floor),
        tuple(notes),
    )


def logistic_coefficients(table: PlotTable, model: FittedMethod) -> pd.DataFrame | None:
    """α, β₀ and each β, with standard errors from σ²(JᵀJ)⁻¹; None unless the model is logistic."""
    if not isinstance(fit := model.fitted, LogisticFit):
        return None
    used = table.keep(model.selected.tolist())
    predicted = fit.predict(used.X)
    shares = predicted / fit.asymptote
    terms = np.column_stack([np.ones(len(shares)), used.X])
    jacobian = np.column_stack([shares, -(predicted * (1 - shares))[:, None] * terms])
    norms = np.linalg.norm(jacobian, axis=0).clip(np.finfo(float).tiny)
    inverse = np.linalg.pinv(jacobian / norms)
    variance = ratio(np.sum((used.y - predicted) ** 2), len(shares) - jacobian.shape[1])
    return pd.DataFrame(
        {
            "term": ["(asymptote)", INTERCEPT, *used.names],
            "coefficient": [fit.asymptote, fit.exponent.intercept, *fit.exponent.coefficients],
            "se": np.sqrt(variance) * np.linalg.norm(inverse, axis=1) / norms,
        }
    )


def f_test(data: Standardised) -> FTest | None:
    """Whether the predictors explain any of the response; None with too few plots to say."""
    if not 0 < data.predictors < data.plots - 1:
        return None
    gram = data.gram()
    swept, inside = fit_all(gram)
    predictors = int(inside.sum())
    freedom = data.plots - predictors - 1
    unexplained = max(swept[-1, -1], PERFECT_FIT)
    statistic = float(max(gram[-1, -1] - unexplained, 0) / unexplained * freedom / predictors)
    return FTest(statistic, predictors, freedom, float(fdtrc(predictors, freedom, statistic)))


def breusch_pagan(X: Floats, residuals: Floats) -> FTest | None:
    """The F-test of squared residuals on the predictors. A small p means unequal variance."""
    return f_test(Standardised.of(X, residuals**2))


def calculator_expression(fit: LinearFit, references: Sequence[str], floor: float | None) -> str:
    """The equation in the QGIS raster calculator's language; a reference is `layer@band`.

    The calculator cannot escape a quote, so quotes, backslashes and line breaks become `_`.

    >>> print(calculator_expression(LinearFit(3.0, np.array([-0.5])), ["NDVI@1"], 0.0))
    MAX(0, 3 - 0.5 * "NDVI@1")
    """
    text = f"{fit.intercept:.10g}"
    for coefficient, reference in zip(fit.coefficients, references, strict=True):
        quotable = re.sub(r'["\\\x00-\x1f]', "_", reference)
        text += f' {"-" if coefficient < 0 else "+"} {abs(coefficient):.10g} * "{quotable}"'
    return text if floor is None else f"MAX({floor:g}, {text})"


def _inference(
    data: Standardised, fit: LinearFit, residuals: Floats, freedom: int
) -> dict[str, Floats]:
    """Standard errors, t-tests and 95% intervals, from Var(β) = σ²(XᵀX)⁻¹."""
    inverse = -fit_all(data.gram())[0][:-1, :-1]
    centre = data.means[:-1] / data.scales[:-1]
    factors = np.append(1 + centre @ inverse @ centre, inverse.diagonal() / data.scales[:-1] ** 2)
    se = np.sqrt(factors * (residuals @ residuals) / freedom / data.plots)
    estimates = np.append(fit.intercept, fit.coefficients)
    t = estimates / np.where(se > 0, se, np.nan)
    margin = stdtrit(freedom, 0.975) * se
    return {
        "se": se,
        "t": t,
        "p_value": 2 * stdtr(freedom, -np.abs(t)),
        "ci_low": estimates - margin,
        "ci_high": estimates + margin,
    }
