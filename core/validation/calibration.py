"""Where predictions run high or low, and how surely their scores are known."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..arrays import Array, Floats, Integers
from ..fitting.folds import whole_units
from ..survey.design import SampleDesign
from ..survey.means import survey_mean
from .metrics import known_mean, score
from .significance import SHARED_TRAINING

# Percentiles that part the classes. The tails get their own where those hold five plots.
_QUARTERS, _WITH_TAILS = (25, 50, 75), (5, 25, 50, 75, 95)
_PLOTS_FOR_TAILS = 100
_FEWEST_UNITS = 10
# In the ratio the plots' luck partly cancels, and the model's does not. From simulation.
_WIDER_FOR_R2 = 1.5


class ScoreIntervals(NamedTuple):
    """At 95%. NaN with too few plots."""

    r2: tuple[float, float]
    rmse: tuple[float, float]
    bias: tuple[float, float]


def score_intervals(
    observed: Floats, predictions: Floats, groups: Integers | None
) -> ScoreIntervals:
    """For the luck of having drawn these plots. Those held out together count as one.

    The squared error is a mean over the plots, and 1 − R² a ratio of two such means, so each has
    the interval of a survey's mean, widened because the folds share their training plots.
    """
    tested = ~np.isnan(predictions).all(axis=0)
    y, errors = observed[tested], predictions[:, tested] - observed[tested]
    design = SampleDesign(whole_units(len(y), None if groups is None else groups[tested]))
    if design.draws < _FEWEST_UNITS or not np.ptp(y):
        return ScoreIntervals(*[(np.nan, np.nan)] * 3)

    def around(centre: float, values: Floats, wider: float = 1) -> Floats:
        found = survey_mean(values, design)
        return centre + (np.array(found.interval()) - found.mean) * (wider * SHARED_TRAINING) ** 0.5

    scores = score(observed, predictions)
    squares, spread = known_mean(errors**2), (y - y.mean()) ** 2
    unexplained = around(
        1 - scores.r2, (squares - (1 - scores.r2) * spread) / spread.mean(), _WIDER_FOR_R2
    )
    limits = (
        1 - unexplained.clip(0)[::-1],
        np.sqrt(around(scores.rmse**2, squares).clip(0)),
        around(scores.bias, known_mean(errors)),
    )
    return ScoreIntervals(*((float(low), float(high)) for low, high in limits))


def bias_by_level(
    observed: Floats, predictions: Floats, of_predicted: bool = False
) -> pd.DataFrame:
    """A row for each class of the observed values, or of the predicted ones, the lowest first.

    Any model with error predicts rich plots too low and poor ones too high: regression to the
    mean. By classes of the predictions, a sound model has no bias.

    >>> observed = np.arange(8.0)
    >>> bias_by_level(observed, (observed[None] + 3.5) / 2)["bias"].tolist()
    [1.5, 0.5, -0.5, -1.5]
    """
    tested = ~np.isnan(predictions).all(axis=0)
    observed, predictions = observed[tested], predictions[:, tested]
    levels = known_mean(predictions) if of_predicted else observed
    edges = _WITH_TAILS if len(levels) >= _PLOTS_FOR_TAILS else _QUARTERS
    classes = np.searchsorted(np.percentile(levels, edges), levels)
    rows = accuracy_by_class(observed, predictions, classes)
    spans = pd.Series(levels).groupby(classes).agg(lowest="min", highest="max")
    return rows.join(spans, on="class").drop(columns=["class", "r2"])


def accuracy_by_class(observed: Floats, predictions: Floats, classes: Array) -> pd.DataFrame:
    """A row for each class that has tested plots."""
    predicted = known_mean(predictions)
    rows = []
    for name in np.unique(classes[~np.isnan(predicted)]).tolist():
        plots = (classes == name) & ~np.isnan(predicted)
        scores = score(observed[plots], predictions[:, plots])
        means = observed[plots].mean(), predicted[plots].mean()
        rows.append((name, int(plots.sum()), *means, means[1] - means[0], scores.rmse, scores.r2))
    return pd.DataFrame(rows, columns=["class", "n", "observed", "predicted", "bias", "rmse", "r2"])


def correlation(one: Floats, other: Floats) -> float:
    """Pearson's r; NaN if either does not vary."""
    if len(one) < 2 or not (np.ptp(one) and np.ptp(other)):
        return np.nan
    return float(np.corrcoef(one, other)[0, 1])


def first_tested(predictions: Floats) -> Floats:
    """Each plot's prediction in the first repeat that tested it."""
    return predictions[np.isnan(predictions).argmin(axis=0), np.arange(predictions.shape[1])]


def normal_quantiles(residuals: Floats) -> tuple[Floats, Floats]:
    """The points of a Q–Q plot: what a normal law of the same mean and spread gives, and these."""
    ordered = np.sort(residuals[~np.isnan(residuals)])
    scores = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    return ordered.mean() + ordered.std() * scores, ordered
