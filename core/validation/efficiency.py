"""What a method's map would do for an area estimate."""

from __future__ import annotations

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Floats, Integers
from ..survey.clusters import evenly_spaced, find_clusters
from ..survey.means import survey_mean
from ..tables.plot_table import MIN_PLOTS, PlotTable
from .comparison import HeldOut
from .metrics import ratio


def sampling_clusters(table: PlotTable) -> Integers | None:
    """Those of the GROUP column, or else those that evenly spaced plots form in their hull.

    The hull is not the forest: random plots in scattered woods crowd in it too, but unevenly.
    """
    if table.clusters is not None or table.coordinates is None:
        return table.clusters
    located = np.isfinite(table.coordinates).all(axis=1)
    metres = table.coordinates[located]
    if len(metres) < MIN_PLOTS or not evenly_spaced(metres):
        return None
    try:
        found = find_clusters(metres, ConvexHull(metres).volume)
    except QhullError:  # all on one line
        return None
    if found is None:
        return None
    clusters = found.max() + np.cumsum(~located)
    clusters[located] = found
    return clusters


def efficiency(y: Floats, clusters: Integers | None, result: HeldOut) -> dict[str, float]:
    """The GREG mean's standard error, and the plain mean's variance over the GREG mean's.

    Each variance is taken on the plots that a repeat tested, then averaged over the repeats.
    """
    variances = []
    for predicted in result.predictions:
        tested = ~np.isnan(predicted)
        units = None if clusters is None else clusters[tested]
        both = y[tested], (y - predicted)[tested]
        variances.append([survey_mean(values, units).variance for values in both])
    plain, assisted = np.mean(variances, axis=0)
    return {"greg_se": np.sqrt(assisted), "relative_efficiency": float(ratio(plain, assisted))}
