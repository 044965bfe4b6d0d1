"""The `eblup` rows: for every zone, and for a whole area that the plots may misrepresent."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..arrays import Floats, Integers
from ..survey.regression import joined_classes
from ..survey.small_areas import ZoneMeans, has_enough_plots, zone_means
from .evidence import Evidence

# Chosen plots may all err one way. That error is given this share of the residual variance.
_ERROR_OF_CHOICE = 0.5
_FEWEST_DF = 2  # Satterthwaite's figure can fall below 1, where Student's t is in the hundreds.
_SURE = 2.0  # standard errors
_OUTLYING = 4.0  # standard deviations
_LEAST_SPREAD, _MOST_SPREAD = 0.25, 4.0  # of the mean residual variance


def model_based_rows(evidence: Evidence, confidence: float) -> pd.DataFrame:
    """Indexed by zone. There are none if the plots are too few, or all alike."""
    sample, (X, zone_X) = evidence.sample, _regressors(evidence)
    wanted = np.isfinite(zone_X).all(axis=1) & (evidence.hectares != 0)
    wanted[0] = bool(evidence.doubt)
    zones, y = np.flatnonzero(wanted), sample.observed
    if not (zones.size and has_enough_plots(X) and np.ptp(y)):
        return pd.DataFrame()
    # To the model, the whole is one more zone that no plot speaks for.
    members = [evidence.members[zone] if zone else np.empty(0, np.int64) for zone in zones]
    sizes = np.array([len(evidence.members[zone]) for zone in zones])
    is_map = X.shape[1] == 1 and evidence.map_means is not None and not evidence.regressors
    shares = np.nan_to_num(evidence.plot_hectares / evidence.hectares[zones])
    fit = partial(
        zone_means,
        X=X,
        units=sample.design.unit_numbers,
        members=members,
        zone_X=zone_X[zones],
        plot_shares=shares,
        is_prediction=is_map,
    )
    found = fit(y)
    if is_map and (excess := _outlying(y - X[:, 0])).any():
        # One huge tree says little of its stand. All zones share it, and the errors keep it.
        found = replace(found, means=fit(y - excess).means + excess.mean())

    fitted = found.coefficients[0] + X @ found.coefficients[1:]
    unknown = found.plot_variance / (
        found.plot_variance + found.zone_variance * sizes * (zones > 0) + np.finfo(float).tiny
    )
    # The model takes no weights, so what they say of the residuals is added afterwards.
    means = found.means + unknown * ((sample.design.shares - 1 / len(y)) @ (y - fitted))
    variances = found.variances + _unseen_errors(evidence, found, zones)
    variances *= _relative_spread(y - fitted, fitted, means)
    if evidence.first_phase:
        own = np.array([evidence.first_phase[zone].variance for zone in zones])
        variances += np.where(np.isnan(own), fitted.var(), own)
    errors = np.sqrt(variances)
    df = np.maximum(found.df, _FEWEST_DF)
    margins = errors * stdtrit(df, (1 + confidence) / 2)
    columns = {"n": sizes, "mean": means, "se": errors, "df": np.floor(df)}
    limits = {"ci_low": means - margins, "ci_high": means + margins}
    return pd.DataFrame({"estimator": "eblup", **columns, **limits}, index=zones)


def _regressors(evidence: Evidence) -> tuple[Floats, Floats]:
    """At the plots and by zone: the best that there is, which may be none."""
    sample = evidence.sample
    if evidence.regressors:
        return evidence.regressors
    if evidence.map_means is not None and np.ptp(sample.predicted):
        return sample.predicted[:, None], evidence.map_means[:, None]
    if evidence.post_strata:
        classes, sizes = evidence.post_strata
        joined = joined_classes(sample.design, classes, sizes[0])
        indicators = np.eye(joined.max() + 1)[joined, 1:]
        if has_enough_plots(indicators[classes]):
            with np.errstate(invalid="ignore"):
                return indicators[classes], sizes @ indicators / sizes.sum(axis=1, keepdims=True)
    return np.empty((len(sample.observed), 0)), np.empty((len(evidence.members), 0))


def _outlying(residuals: Floats) -> Floats:
    centred, limit = residuals - residuals.mean(), _OUTLYING * residuals.std()
    return centred - np.clip(centred, -limit, limit)


def _unseen_errors(evidence: Evidence, found: ZoneMeans, zones: Integers) -> Floats:
    """Variance that the plots cannot show."""
    residual = found.zone_variance + found.plot_variance
    added = np.full(len(zones), _ERROR_OF_CHOICE * residual * bool(evidence.doubt))
    if not any(map(len, evidence.members[1:])):
        # With no plot in any zone, all of a residual may be its zone's.
        added = np.maximum(added, found.plot_variance)
    if evidence.map_means is not None:
        # In its gaps the map explains nothing, and they may be unlike the rest.
        gaps = np.nan_to_num(evidence.unmapped[zones] / evidence.hectares[zones])
        added += gaps**2 * evidence.sample.predicted.var()
    return added


def _relative_spread(residuals: Floats, fitted: Floats, means: Floats) -> Floats | float:
    """Errors mostly grow with the stock. If the plots show that, each zone gets its own share."""
    x, squares = fitted - fitted.mean(), residuals**2
    excess = squares - squares.mean()
    if not abs(x @ excess) > _SURE * np.linalg.norm(x * excess) or not np.ptp(fitted):
        return 1.0
    slope = x @ excess / (x @ x) / squares.mean()
    return np.clip(1 + slope * (means - fitted.mean()), _LEAST_SPREAD, _MOST_SPREAD)
