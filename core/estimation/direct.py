"""The rows for zones that each come with a mean and its error, from a survey of their own."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..arrays import Floats
from ..survey.area_level import fay_herriot


def direct_rows(
    direct: Floats, errors: Floats, X: Floats, shares: Floats, confidence: float
) -> pd.DataFrame:
    """Each array is by zone, without the whole area. A zone that has no mean has NaN."""
    means, variances = fay_herriot(direct, errors**2, X)
    known, zones = ~np.isnan(direct), 1 + np.arange(len(direct))
    # The surveys are independent, but the zones without one may all err the same way.
    modelled = shares[~known] @ np.sqrt(variances[~known])
    whole = {
        "estimator": "direct" if known.all() else "eblup",
        "n": known.sum(),
        "mean": shares @ np.where(known, direct, means),
        "se": np.hypot(np.linalg.norm((shares * errors)[known]), modelled),
    }
    own = {"estimator": "direct", "n": 1, "mean": direct, "se": errors}
    eblup = {"estimator": "eblup", "n": 1 * known, "mean": means, "se": np.sqrt(variances)}
    rows = pd.concat(
        [pd.DataFrame(whole, [0]), pd.DataFrame(own, zones)[known], pd.DataFrame(eblup, zones)]
    )
    margins = ndtri((1 + confidence) / 2) * rows.se
    limits = {"ci_low": rows["mean"] - margins, "ci_high": rows["mean"] + margins}
    return rows.assign(**limits, relative_efficiency=np.nan, df=np.nan)
