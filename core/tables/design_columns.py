"""The one place where a sample design is built: from what the user states, what the plots carry,
and where they lie. It is written back as columns, so that no later step derives it again.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..arrays import Booleans, Floats, Integers
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import warn
from ..names import listing, name_key
from ..survey.catalog import DESIGNS
from ..survey.clusters import find_units, lie_on_grid
from ..survey.design import SampleDesign, centres
from ..survey.frame import Frame
from .columns import codes, labels, numbers

UNIT_COLUMN = "sw_unit"
# In its place, for units that were found without knowing the area.
_HULL_UNIT_COLUMN = "sw_crowd"
_STRATUM_COLUMN = "sw_stratum"
_WEIGHT_COLUMN = "sw_weight"
_DESIGN_COLUMN = "sw_design"
_CARRIED = (UNIT_COLUMN, _HULL_UNIT_COLUMN, _STRATUM_COLUMN, _WEIGHT_COLUMN, _DESIGN_COLUMN)
_FEWEST_COLUMNS_TO_TELL_A_PLOT = 3
_FEWEST_PLACES_FOR_A_HULL = 3


@dataclass(frozen=True)
class StatedDesign:
    """What the user says of the sample: names of the plots' columns, and a key of `DESIGNS`."""

    group: str = ""
    stratum: str = ""
    weight: str = ""
    design: str = "auto"


def read_design(
    table: pd.DataFrame,
    observed: Floats,
    stated: StatedDesign,
    places: Floats | None = None,
    width: float = 0.0,
    frame: Frame | None = None,
) -> SampleDesign:
    """The design of every row. What is `stated` wins over what the table carries."""
    stratum, weight = (
        name or carried(table, column)
        for name, column in ((stated.stratum, _STRATUM_COLUMN), (stated.weight, _WEIGHT_COLUMN))
    )
    measured = ~np.isnan(observed)
    design = SampleDesign(
        np.arange(len(table)),
        np.array([name or "(blank)" for name in labels(table, stratum)]) if stratum else None,
        _weights(table, weight, measured) if weight else None,
        places,
        _repeated(table, observed, places),
        width,
        probability=_probability(table, stated.design),
    )
    used = np.flatnonzero(measured & design.counted)
    units_from = "area" if frame else "hull"
    frame = frame or _hull(design.take(used))
    # Plots that have lost their places cannot be searched again.
    found_earlier = carried(table, _HULL_UNIT_COLUMN) if places is None else ""
    if group := stated.group or carried(table, UNIT_COLUMN) or found_earlier:
        units, units_from = codes(table, group), "user"
    else:
        units = len(table) + design.units
        if frame:
            units[used] = 2 * len(table) + find_units(design.take(used), frame)
    design = replace(design, units=_within_strata(units, design), units_from=units_from)
    sample = design.take(used)
    if sample.clustered and units_from != "user":
        warn(
            f"The {len(sample):,} plots lie in {sample.draws:,} clusters, which count as the "
            "sampling units. Set GROUP to the column of the true clusters, or to the plots' ids "
            "if each was drawn by itself."
        )
    return replace(design, on_grid=bool(frame and lie_on_grid(sample, frame)))


def with_design(table: pd.DataFrame, design: SampleDesign) -> pd.DataFrame:
    """The table with the columns that `read_design` reads the same design from."""
    columns = {
        _HULL_UNIT_COLUMN if design.units_from == "hull" else UNIT_COLUMN: design.unit_numbers + 1,
        _STRATUM_COLUMN: design.strata,
        _WEIGHT_COLUMN: design.weights,
        _DESIGN_COLUMN: None if design.probability == "auto" else design.probability,
    }
    own = table[[name for name in table if name_key(str(name)) not in _CARRIED]]
    return own.assign(**{name: values for name, values in columns.items() if values is not None})


def carried(table: pd.DataFrame, column: str) -> str:
    """`column`, if the table has it; or else nothing."""
    return column if column in map(name_key, map(str, table)) else ""


def _hull(design: SampleDesign) -> Frame | None:
    if design.places is None:
        return None
    places = design.places[np.isfinite(design.places).all(axis=1)]
    return Frame.hull_of(places) if len(places) >= _FEWEST_PLACES_FOR_A_HULL else None


def _weights(table: pd.DataFrame, name: str, measured: Booleans) -> Floats:
    weights = numbers(table, name)
    if (wrong := ~(weights > 0) & measured).any():
        raise InputError(
            f"Column '{name}', row {wrong.argmax() + 1}: a design weight must be above 0. It is "
            "the area that the plot stands for, or 1 / its inclusion probability."
        )
    return weights


def _probability(table: pd.DataFrame, stated: str) -> str:
    stated = find_key(DESIGNS, stated, "design")
    if stated != "auto" or not carried(table, _DESIGN_COLUMN):
        return stated
    # Plots of two surveys are a probability sample only if both were.
    keys = {find_key(DESIGNS, key or "auto", "design") for key in labels(table, _DESIGN_COLUMN)}
    return next(key for key in ("other", "auto", "probability") if key in keys)


def _within_strata(units: Integers, design: SampleDesign) -> Integers:
    """Clusters are often numbered afresh in each stratum: one number then lies all over."""
    units = np.unique(units, return_inverse=True)[1]
    nested = np.unique(design.stratum_numbers * len(units) + units, return_inverse=True)[1]
    if design.places is None or nested.max() == units.max():
        return units
    places = np.nan_to_num(design.places)
    middles = centres(places, units)
    between = KDTree(middles).query(middles, k=2)[0][:, 1]
    within = np.linalg.norm(centres(places, nested)[nested] - middles[units], axis=1)
    return nested if np.median(within) > np.median(between) / 2 else units


def _repeated(table: pd.DataFrame, observed: Floats, places: Floats | None) -> Booleans:
    """Rows with the place and the value of an earlier one; or, without places, with all its cells.

    Empty plots are all alike, so a zero proves a repeat only where places tell plots apart.
    """
    if places is None:
        cells = table[[name for name in table if not name_key(str(name)).startswith("fid")]]
        telling = (observed != 0) & (cells.shape[1] >= _FEWEST_COLUMNS_TO_TELL_A_PLOT)
        same_value = pd.Series(observed).duplicated(keep=False).to_numpy()
        repeated = np.zeros(len(table), bool)
        repeated[same_value] = cells[same_value].astype(str).duplicated()
    else:
        cells = pd.DataFrame(np.column_stack([places.round(2), observed]))
        repeated, known = cells.duplicated().to_numpy(), cells.notna().all(axis=1).to_numpy()
        shared_places = cells[known & ~repeated].duplicated([0, 1]).any()
        telling = known & ((observed != 0) | ~shared_places)
    repeated = repeated & telling & ~np.isnan(observed)
    if repeated.any():
        warn(
            f"{repeated.sum():,} of {len(table):,} plots are entered twice, and count once: rows "
            f"{listing(np.flatnonzero(repeated) + 1)} are left out."
        )
    return repeated
