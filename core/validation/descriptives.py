"""The plots' values, summed up for all of them and for each class."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..tables.plot_table import PlotTable
from .metrics import ratio

ALL = "(all)"
_MOST_CLASSES = 200


def describe(table: PlotTable) -> pd.DataFrame:
    """A row for each variable and class; the response comes first, and each class before all."""
    values = np.column_stack([table.y, table.X])
    names = [] if table.classes is None else np.unique(table.classes).tolist()[:_MOST_CLASSES]
    parts = [(name, values[table.classes == name]) for name in names] + [(ALL, values)]
    frames = (
        pd.DataFrame({"variable": [table.response, *table.names], "class": name, **_summary(part)})
        for name, part in parts
    )
    return pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)


def _summary(values: Floats) -> dict[str, object]:
    mean = values.mean(axis=0)
    sd = values.std(axis=0, ddof=1) if len(values) > 1 else np.nan * mean
    return {
        "n": len(values),
        "min": values.min(axis=0),
        "max": values.max(axis=0),
        "mean": mean,
        "median": np.median(values, axis=0),
        "sd": sd,
        "cv": np.where(values.min(axis=0) >= 0, 100 * ratio(sd, mean), np.nan),
    }
