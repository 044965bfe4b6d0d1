"""What a method's map would do for an area estimate."""

from __future__ import annotations

import numpy as np

from ..survey.design import SampleDesign
from ..survey.means import survey_mean
from .comparison import HeldOut
from .metrics import ratio


def efficiency(design: SampleDesign, result: HeldOut) -> dict[str, float]:
    """The GREG mean's standard error, and the plain mean's variance over the GREG mean's.

    Each variance is taken on the plots that a repeat tested, then averaged over the repeats.
    """
    variances = []
    for predicted in result.predictions:
        tested = ~np.isnan(predicted)
        both = result.observed[tested], (result.observed - predicted)[tested]
        variances.append([survey_mean(values, design.take(tested)).variance for values in both])
    plain, assisted = np.mean(variances, axis=0)
    return {"greg_se": np.sqrt(assisted), "relative_efficiency": float(ratio(plain, assisted))}
