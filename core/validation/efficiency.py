"""What a method's map would do for an area estimate."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..survey.design import SampleDesign
from ..survey.means import survey_mean
from .comparison import HeldOut
from .metrics import ratio


def efficiency(design: SampleDesign, result: HeldOut) -> dict[str, float]:
    """The GREG mean's standard error, and the plain mean's variance over the GREG mean's.

    Each variance is taken on the plots that a repeat tested and scaled to all the plots, which an
    estimate would use. `greg_correction` is the mean residual, which it adds to the map's mean.
    """
    rows = []
    for predicted in result.predictions:
        tested = ~np.isnan(predicted)
        both = result.observed[tested], (result.observed - predicted)[tested]
        field, residual = (survey_mean(values, design.take(tested)) for values in both)
        share = tested.mean()
        rows.append((share * field.variance, share * residual.variance, residual.mean))
    plain, assisted, corrections = np.transpose(rows)
    return {
        "greg_se": np.sqrt(assisted.mean()),
        "relative_efficiency": float(ratio(plain.mean(), assisted.mean())),
        "greg_correction": corrections.mean(),
        "greg_se_sd": _spread(np.sqrt(assisted)),
        "relative_efficiency_sd": _spread(ratio(plain, assisted)),
    }


def _spread(values: Floats) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan
