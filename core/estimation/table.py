"""The table of estimates: a row for each zone and estimator, with totals and carbon."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..arrays import Floats
from ..catalog import find_key
from ..execution.runtime import warn
from ..tables.columns import labels, numbers
from ..tables.shared_errors import shared_columns
from ..units import UNITS, Unit, guess_units
from .area import WHOLE_AREA
from .design_based import design_based_rows, domain_rows
from .direct import direct_rows
from .evidence import Evidence, Response
from .model_based import model_based_rows
from .settings import AreaSettings

_CO2_PER_CARBON = 44 / 12
_LEADING = "zone estimator n area_ha mean se ci_low ci_high total relative_efficiency df".split()  # noqa: SIM905
# A map that adds less than this share of the plots, or than this many, may owe that to chance.
_USEFUL_SHARE, _USEFUL_PLOTS = 0.05, 10
_ROUNDING = 1e-3
_LIMITS = ["mean", "ci_low", "ci_high", "total_low", "total_high"]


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


def estimate_rows(evidence: Evidence, response: Response, settings: AreaSettings) -> pd.DataFrame:
    """Every estimator's rows in the order of the zones, whose numbers are the column `place`."""
    confidence = settings.confidence / 100
    if evidence.direct:
        parts = [direct_rows(*evidence.direct, confidence)]
    else:
        parts = [
            design_based_rows(evidence, confidence, settings.min_plots),
            model_based_rows(evidence, confidence),
        ]
    parts = [
        rows.assign(area_ha=evidence.hectares[rows.index], by="") for rows in parts if len(rows)
    ]
    if settings.by:
        classes = [name or "(blank)" for name in labels(response.table, settings.by)]
        classes = np.compress(evidence.counted, classes).tolist()
        parts.append(domain_rows(evidence, classes, confidence, settings.min_plots))
    rows = pd.concat(parts).rename_axis("place").reset_index()
    rows = rows.sort_values(["place", "by"], kind="stable", ignore_index=True)
    rows["zone"] = np.take([WHOLE_AREA, *evidence.zones], rows.place)
    rows["unmapped_ha"] = np.where(rows.by == "", evidence.unmapped[rows.place], np.nan)
    for end in ("low", "high"):
        own = rows[f"ci_{end}"] * rows.area_ha
        rows[f"total_{end}"] = own.where(rows.by == "", rows.get(f"total_{end}"))
    rows["recommended"] = _recommended(rows)
    factors = shared_columns(response.table, evidence.response) or shared_columns(
        response.table, response.name
    )
    if factors:
        effects = np.column_stack([numbers(response.table, name) for name in factors.values()])
        rows = _with_shared_error(
            rows, evidence, np.nan_to_num(effects[evidence.counted]), confidence
        )
    if evidence.sample.observed.min() >= 0:
        rows[_LIMITS] = rows[_LIMITS].clip(lower=0)
    return rows


def as_parts_of(whole: pd.DataFrame, parts: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Each part scaled so that, row by row, they add up to the whole and follow its choice."""
    key = ["place", "by", "estimator"]
    whole, parts = whole.set_index(key), [part.set_index(key) for part in parts]
    sums = pd.concat([part["mean"] for part in parts], axis=1).sum(axis=1)
    factors = (whole["mean"] / sums).replace([np.inf, -np.inf], np.nan)
    for part in parts:
        moved = part["mean"] * (factors.reindex(part.index).fillna(1) - 1)
        shifts = np.column_stack([moved] * 3 + [moved * part.area_ha] * 2)
        part[_LIMITS] = (part[_LIMITS] + shifts).clip(lower=0)
        follows = whole.recommended.reindex(part.index, fill_value=False)
        part["recommended"] = follows.where(
            follows.groupby(key[:2]).transform("any"), part.recommended
        )
    return [part.reset_index() for part in parts]


def finished_table(
    rows: pd.DataFrame, response: str, unit: Unit, settings: AreaSettings
) -> pd.DataFrame:
    rows = rows.assign(total=rows["mean"] * rows.area_ha, df=rows.df.astype("Int64"))
    table = rows[_LEADING].copy()
    carbon = unit.tonnes * settings.carbon_fraction * (1 + settings.root_to_shoot)
    factors = {"total": 1.0}
    if unit.tonnes:
        factors |= {"carbon_t": carbon, "co2e_t": carbon * _CO2_PER_CARBON}
    for name, factor in factors.items():
        for suffix in ("", "_low", "_high"):
            table[name + suffix] = rows["total" + suffix] * factor
    further = [name for name in ("se_sampling", "se_shared") if name in rows]
    if settings.by:
        # A name of its own, so that a zone still has one recommended row.
        table["zone"] = rows.zone.where(rows.by == "", rows.zone + f", {settings.by}=" + rows.by)
        further.append("by")
    last = rows[["unmapped_ha", "recommended", *further]]
    return pd.concat([table.assign(response=response), last], axis=1)


def zone_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The recommended rows of the whole area and of its zones."""
    return table[table.recommended & (table.by == "" if "by" in table else True)]


def why_zones_do_not_add_up(table: pd.DataFrame) -> str:
    """Empty if they do, or if there are none."""
    rows = zone_rows(table)
    whole, zones = rows.iloc[0], rows.iloc[1:]
    if (
        zones.empty
        or np.isnan(whole.total)
        or np.isclose(zones.total.sum(), whole.total, _ROUNDING)
    ):
        return ""
    if not np.isclose(zones.area_ha.sum(), whole.area_ha, _ROUNDING):
        return (
            f"The zones' totals do not add up to the whole, because the zones have "
            f"{zones.area_ha.sum():,.1f} ha in all and the area has {whole.area_ha:,.1f}."
        )
    return (
        f"The zones' totals add up to {zones.total.sum():,.0f} and not to {whole.total:,.0f}, "
        "because each zone is estimated from its own plots, or by the model, and the whole from "
        "all the plots."
    )


def _recommended(rows: pd.DataFrame) -> pd.Series:
    """The design-based row if it has an interval, or else the model-based one."""
    # The whole area decides for its zones, whose few plots would choose by luck.
    gains = rows[(rows.place == 0) & (rows.by == "")].set_index("estimator").relative_efficiency
    best = "poststratified" if "poststratified" in gains else "srs"
    useful = 1 + max(_USEFUL_SHARE, _USEFUL_PLOTS / rows.n.iloc[0])
    if "greg" in gains and not gains["greg"] < useful * gains[best]:
        best = "greg"
    is_best = rows.estimator == best
    merit = 3 * (is_best & rows.se.notna()) + 2 * (rows.estimator == "eblup") + is_best
    return rows.index.isin(merit.groupby([rows.place, rows.by]).idxmax())


def _with_shared_error(
    rows: pd.DataFrame, evidence: Evidence, effects: Floats, confidence: float
) -> pd.DataFrame:
    """`effects` are (plots, factors): how each plot's value moves with each error that they share.

    An estimate moves as plots of its size do, by the line of each effect on the plots' values.
    """
    shares, y = evidence.sample.design.shares, evidence.sample.observed
    x, typical = y - shares @ y, shares @ effects
    slopes = (shares * x) @ effects / (shares @ x**2 or 1)
    shared = np.linalg.norm(typical + np.outer(rows["mean"] - shares @ y, slopes), axis=1)
    rows = rows.assign(se_sampling=rows.se, se_shared=shared, se=np.hypot(rows.se, shared))
    margins = ndtri((1 + confidence) / 2) * shared
    for name, scale in (("ci", 1), ("total", rows.area_ha)):
        middle = rows["mean"] * scale
        for end, sign in ((f"{name}_low", -1), (f"{name}_high", 1)):
            rows[end] = middle + sign * np.hypot(rows[end] - middle, margins * scale)
    return rows
