"""The table of estimates: a row for each zone and estimator, with totals and carbon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..catalog import find_key
from ..execution.runtime import warn
from ..names import listing
from ..survey.estimators import Sample, estimate_mean
from ..units import UNITS, Unit, guess_units
from .area import WHOLE_AREA
from .settings import AreaSettings
from .tally import Tally

_CO2_PER_CARBON = 44 / 12
_LEADING = "zone estimator n area_ha mean se ci_low ci_high total relative_efficiency df".split()  # noqa: SIM905
# A map that is worth less than this many times the plots may owe that to chance.
_USEFUL_MAP = 1.05
_ROUNDING = 1e-3


def response_unit(stated: str, response: str, mean: float) -> Unit:
    unit = UNITS[
        find_key(UNITS, guess_units(response, mean) if stated == "auto" else stated, "unit")
    ]
    if stated == "auto" and not unit.total:
        warn(
            f"The name '{response}' does not say that it is per hectare, so there is no carbon, "
            "and `total` is only the mean times the hectares. Set UNITS if it is."
        )
    return unit


def estimates_table(
    sample: Sample,
    members: Sequence[Integers],
    zones: Sequence[str],
    sums: Tally,
    gap_mean: float,
    unit: Unit,
    settings: AreaSettings,
    with_intervals: bool,
) -> pd.DataFrame:
    """`members` are the sample's plots in the whole area, then in each zone."""
    unmapped = np.maximum(sums.hectares - sums.mapped_hectares, 0).round(9)
    with np.errstate(invalid="ignore"):
        means = (sums.amounts + gap_mean * unmapped) / sums.hectares
    is_stock, rows = sample.observed.min() >= 0, []
    for index, name in enumerate([WHOLE_AREA, *zones]):
        fewest = settings.min_plots if index else 2
        plots = sample.take(members[index])
        for estimate in estimate_mean(plots, means[index], settings.confidence / 100, fewest):
            estimate = estimate.at_least(0) if is_stock else estimate
            estimate = estimate if with_intervals else estimate.without_interval()
            sizes = {"area_ha": sums.hectares[index], "unmapped_ha": unmapped[index]}
            rows.append({"zone": name, **sizes, **asdict(estimate)})
    _tell_of_gaps(zones, sums, unmapped[0])
    table = pd.DataFrame(rows)
    # The whole area decides for its zones, whose few plots would choose by luck.
    passed_over = "greg" if table.relative_efficiency[1] < _USEFUL_MAP else "srs"
    return _with_totals(table, unit, settings).assign(
        unmapped_ha=table.unmapped_ha, recommended=table.estimator != passed_over
    )


def why_zones_do_not_add_up(table: pd.DataFrame) -> str:
    """Empty if they do, or if there are none."""
    rows = table[table.recommended]
    whole, zones = rows.iloc[0], rows.iloc[1:]
    if zones.empty or np.isclose(zones.total.sum(), whole.total, _ROUNDING):
        return ""
    if not np.isclose(zones.area_ha.sum(), whole.area_ha, _ROUNDING):
        return (
            f"The zones' totals do not add up to the whole, because the zones have "
            f"{zones.area_ha.sum():,.1f} ha in all and the area has {whole.area_ha:,.1f}."
        )
    return (
        f"The zones' totals add up to {zones.total.sum():,.0f} and not to {whole.total:,.0f}, "
        "because each zone is estimated from its own plots, or from the map alone, and the whole "
        "from all the plots."
    )


def _tell_of_gaps(zones: Sequence[str], sums: Tally, unmapped: float) -> None:
    if unmapped > _ROUNDING * sums.hectares[0]:
        warn(
            f"The map has no value for {unmapped:,.1f} of the {sums.hectares[0]:,.1f} ha. That "
            "part is estimated from the plots."
        )
    if empty := [name for name, size in zip(zones, sums.hectares[1:], strict=True) if not size]:
        warn(f"{len(empty)} zone(s) lie outside the area: {listing(empty)}.")


def _with_totals(table: pd.DataFrame, unit: Unit, settings: AreaSettings) -> pd.DataFrame:
    table = table.assign(total=table["mean"] * table.area_ha, df=table.df.astype("Int64"))[_LEADING]
    carbon = unit.tonnes * settings.carbon_fraction * (1 + settings.root_to_shoot)
    factors = {"total": 1.0}
    if unit.tonnes:
        factors |= {"carbon_t": carbon, "co2e_t": carbon * _CO2_PER_CARBON}
    for name, factor in factors.items():
        for suffix, column in (("", "mean"), ("_low", "ci_low"), ("_high", "ci_high")):
            table[name + suffix] = table[column] * table.area_ha * factor
    return table
