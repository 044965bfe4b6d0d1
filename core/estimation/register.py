"""The zones' totals beside those of a forest register."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from ..errors import InputError
from ..tables.columns import numbers
from ..tables.features import Features
from ..validation.calibration import correlation
from ..validation.significance import Line, one_to_one
from .area import zone_names
from .settings import AreaSettings
from .table import zone_rows


@dataclass(frozen=True, eq=False)
class Register:
    rows: pd.DataFrame  # zone, register, total, total_low, total_high, ratio
    line: Line  # of the register on the estimates
    r: float


def compare_with_register(
    table: pd.DataFrame, zones: Features | None, settings: AreaSettings
) -> Register:
    """Polygons of one zone add up. Zones without either total are left out."""
    if zones is None or "total" not in table or table["total"].isna().all():
        raise InputError("REGISTER needs ZONES, and a response with totals. Give ZONES and UNITS.")
    names = zone_names(zones.table, settings.zone_field)
    given = pd.Series(numbers(zones.table, settings.register)).groupby(names).sum(min_count=1)
    rows = zone_rows(table).iloc[1:][["zone", "total", "total_low", "total_high"]]
    rows.insert(1, "register", rows["zone"].map(given))
    rows = rows.dropna(subset=["register", "total"])
    if rows.empty:
        raise InputError(f"No zone has both an estimate and a value of {settings.register}.")
    both = rows["register"].to_numpy(float), rows["total"].to_numpy(float)
    ratio = rows["total"] / rows["register"].where(rows["register"] > 0)
    return Register(rows.assign(ratio=ratio), one_to_one(*both), correlation(*both))
