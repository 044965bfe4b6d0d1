"""Where predictors have gaps, whether to give up the plots or the predictors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Booleans, Floats
from ..execution.runtime import warn
from ..names import listing

# Gaps in a few predictors may cost this share of the plots; past it, the gappiest predictors go.
_MOST_PLOTS_LOST = 0.2
# A gap in this share of the predictors at once is one in the image, such as a cloud.
_SHARE_OF_AN_IMAGE = 1 / 3
_FEWEST_PLOTS_LEFT = 10


def columns_with_data(X: Floats, y: Floats, names: Sequence[str]) -> list[int]:
    """The predictors to keep. A cloud costs the plots under it, and never the image."""
    gaps = np.isnan(X)
    lost = _lost_anyway(X, y, gaps) if gaps.any() else gaps.any(axis=1)
    per_plot, dropped = gaps[~lost].sum(axis=1), []
    for column in np.argsort(-gaps[~lost].sum(axis=0), kind="stable").tolist():
        if np.count_nonzero(per_plot) <= _MOST_PLOTS_LOST * len(per_plot):
            break
        per_plot -= gaps[~lost, column]
        dropped.append(column)
    if dropped:
        counts = [f"{names[c]} ({gaps[:, c].sum()} of {len(X)})" for c in dropped]
        warn(
            f"Left out {len(dropped)} predictor(s) missing at too many plots: "
            f"{listing(counts, len(counts))}."
        )
    return sorted(set(range(len(names))) - set(dropped))


def _lost_anyway(X: Floats, y: Floats, gaps: Booleans) -> Booleans:
    """Plots that lack the most telling predictor, or many at once, if enough others are left."""
    counts = (~gaps).sum(axis=0)
    centred = (np.where(gaps, 0, values) for values in (X, y[:, None]))
    x, response = ((v - v.sum(axis=0) / np.maximum(counts, 1)) * ~gaps for v in centred)
    spreads = (x**2).sum(axis=0) * (response**2).sum(axis=0)
    r2 = (x * response).sum(axis=0) ** 2 / np.where(spreads > 0, spreads, np.inf)
    # Less what chance alone gives a predictor with few values.
    telling = np.where(counts >= _FEWEST_PLOTS_LEFT, r2 - 4 / np.maximum(counts, 1), -np.inf)
    lost = gaps.all(axis=1)
    filled = gaps[:, counts >= _FEWEST_PLOTS_LEFT]
    together = filled.sum(axis=1) >= max(_SHARE_OF_AN_IMAGE * filled.shape[1], 2)
    for more in (gaps[:, telling.argmax()] & (telling.max() > 0), together):
        if np.count_nonzero(~(lost | more)) >= _FEWEST_PLOTS_LEFT:
            lost = lost | more
    return lost
