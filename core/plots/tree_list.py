"""A tree list as crews record it, checked and turned into each tree's biomass or volume."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import warn
from ..names import listing, name_key
from ..tables.columns import labels, numbers, refuse_summary_row
from ..units import CENTIMETRES_PER, CUBIC_METRES_PER, MEGAGRAMS_PER, METRES_PER
from .allometry import chave2014, heights_from_curve
from .tree_catalog import EQUATIONS, VALUE_UNITS

BIOMASS, VOLUME = "agb_mg_ha", "volume_m3_ha"

# Bounds that no real tree passes, and that a wrong unit does.
_THICKEST_CM = 1500.0
_TALLEST_M = 130.0
_MEDIAN_DIAMETERS_CM = (1.0, 150.0)
_WOOD_DENSITIES = (0.05, 1.6)


@dataclass(frozen=True, eq=False)
class TreeList:
    """A table with a row for each tree, the names of its fields, and their units.

    `species_table` has a column `species` and, as the equation needs them, `a`, `b`, `c`,
    `wood_density` and `expansion_factor`. A tree's own wood density comes first, then its
    species', then `default_wood_density`.

    >>> trees = TreeList(pd.DataFrame({"agb": [500, 250]}), "value", value="agb", value_unit="kg")
    >>> trees.quantity, trees.amounts().tolist()
    ('agb_mg_ha', [0.5, 0.25])
    """

    table: pd.DataFrame
    equation: str = "chave2014"
    diameter: str = ""
    height: str = ""
    species: str = ""
    wood_density: str = ""
    value: str = ""
    diameter_unit: str = "cm"
    height_unit: str = "m"
    value_unit: str = ""
    species_table: pd.DataFrame | None = None
    default_wood_density: float | None = None
    default_expansion_factor: float | None = None

    @property
    def quantity(self) -> str:
        """The name of the plots' result."""
        in_own_unit = self._equation in ("power", "value")
        return VOLUME if in_own_unit and self._value_unit in CUBIC_METRES_PER else BIOMASS

    @cached_property
    def is_tree(self) -> Booleans:
        """False for rows without a measurement, which is how crews record an empty plot."""
        refuse_summary_row(self.table)
        measured = np.zeros(len(self.table), bool)
        for field in filter(None, (self.diameter, self.height, self.value)):
            measured |= np.nan_to_num(numbers(self.table, field)) != 0
        return measured

    @cached_property
    def diameters(self) -> Floats:
        """In cm."""
        unit = find_key(CENTIMETRES_PER, self.diameter_unit, "diameter unit")
        values = self._measured(self.diameter, "diameter") * CENTIMETRES_PER[unit]
        self.refuse(np.isnan(values), f"'{self.diameter}' is blank", "Fill in the diameter.")
        advice = f"Check the values, and that their unit is {unit}."
        possible = (values > 0) & (values <= _THICKEST_CM)
        self.refuse(~possible, f"'{self.diameter}' is no possible diameter", advice)
        if len(values):
            median = float(np.median(values))
            if median < _MEDIAN_DIAMETERS_CM[0]:
                raise InputError(f"The median diameter is only {median:.2g} cm. {advice}")
            if median > _MEDIAN_DIAMETERS_CM[1]:
                warn(f"The median diameter is {median:.0f} cm. {advice}")
        return values

    def amounts(self) -> Floats:
        """Each tree's biomass in Mg or volume in m³, as `quantity` says."""
        if self.height and name_key(self.height) == name_key(self.diameter):
            raise InputError(f"'{self.height}' is both the diameter and the height. Change one.")
        if self._equation == "chave2014":
            return chave2014(self.diameters, self._heights(), self._wood_densities()) / 1000
        if self._equation == "power":
            return self._power_law() * VALUE_UNITS[self._value_unit]
        values = self._measured(self.value, "value") * VALUE_UNITS[self._value_unit]
        self.refuse(~(values >= 0), f"'{self.value}' is blank or negative", "Correct the value.")
        if self._equation == "value":
            return values
        if self._value_unit in MEGAGRAMS_PER:
            raise InputError(
                f"This equation starts from volumes, but the unit is {self._value_unit}. "
                f"Choose one of {listing(CUBIC_METRES_PER)}."
            )
        factors = self._trait("expansion_factor", self.default_expansion_factor)
        self.refuse(factors <= 0, "The expansion factor is not positive", "Correct it.")
        return values * self._wood_densities() * factors

    @property
    def _equation(self) -> str:
        return find_key(EQUATIONS, self.equation, "equation")

    @property
    def _value_unit(self) -> str:
        if not self.value_unit:
            raise InputError(f"Choose the unit of each tree's value: {listing(VALUE_UNITS)}.")
        return find_key(VALUE_UNITS, self.value_unit, "unit")

    def _power_law(self) -> Floats:
        a, b = self._trait("a"), self._trait("b")
        c = self._trait("c", default=0.0)
        self.refuse(a <= 0, "The coefficient a is not positive", "For ln(a), enter a itself.")
        with np.errstate(over="ignore"):
            values = a * self.diameters**b * (self._heights() ** c if c.any() else 1.0)
        self.refuse(~np.isfinite(values), "a·Dᵇ·Hᶜ is infinite", "Check the coefficients.")
        return values

    def _heights(self) -> Floats:
        unit = find_key(METRES_PER, self.height_unit, "height unit")
        values = self._measured(self.height, "height") * METRES_PER[unit]
        self.refuse(
            (values < 0) | (values > _TALLEST_M),
            f"'{self.height}' is no possible height",
            f"Check the values, and that their unit is {unit}.",
        )
        unmeasured = ~(values > 0)
        if unmeasured.any():
            values = heights_from_curve(self.diameters, np.where(unmeasured, np.nan, values))
            warn(
                f"{unmeasured.sum()} of {len(values)} trees have no height. It is estimated from "
                "one height-diameter curve, fitted to the others."
            )
        return values

    def _wood_densities(self) -> Floats:
        own = self._measured(self.wood_density, "wood density") if self.wood_density else None
        values = self._trait("wood_density", self.default_wood_density, own)
        self.refuse(
            (values < _WOOD_DENSITIES[0]) | (values > _WOOD_DENSITIES[1]),
            "The wood density is no possible value in g/cm³",
            "Divide values in kg/m³ by 1000.",
        )
        return values

    def _trait(
        self, column: str, default: float | None = None, own: Floats | None = None
    ) -> Floats:
        """For each tree its `own` value, else its species' `column`, else the `default`."""
        values = np.full(self.is_tree.sum(), np.nan) if own is None else own
        known = self._by_species(column)
        if known is not None:
            found = np.array([known.get(name_key(name), np.nan) for name in self._species])
            values = np.where(np.isnan(values), found, values)
        missing = np.isnan(values)
        if not missing.any():
            return values
        what = column.replace("_", " ") if len(column) > 1 else f"coefficient {column}"
        if known is None:
            if default is None:
                advice = f"Give a species table with the column '{column}'"
                advice += ", or one value for all trees." if len(column) > 1 else "."
                self.refuse(missing, f"There is no {what}", advice)
        else:
            counts = Counter(np.array(self._species, object)[missing].tolist())
            lacking = listing(f"'{name}' ({count} trees)" for name, count in counts.items())
            if default is None:
                raise InputError(f"The species table has no {what} for {lacking}. Add it there.")
            if default:
                warn(f"The species table has no {what} for {lacking}, so {default:g} is used.")
        return np.where(missing, float(default or 0), values)

    @cached_property
    def _species(self) -> list[str]:
        if not self.species:
            raise InputError("Choose the field of the tree list that holds the species.")
        names = labels(self.table, self.species)
        return [name or "" for name, is_tree in zip(names, self.is_tree, strict=True) if is_tree]

    def _by_species(self, column: str) -> dict[str, float] | None:
        table = self.species_table
        if table is None or column not in (name_key(str(name)) for name in table):
            return None
        shares_name = name_key(self.species) in (name_key(str(name)) for name in table)
        names = labels(table, self.species if shares_name else "species")
        known: dict[str, float] = {}
        for name, value in zip(names, numbers(table, column).tolist(), strict=True):
            if name and not np.isnan(value) and known.setdefault(name_key(name), value) != value:
                raise InputError(f"The species table lists '{name}' twice. Keep one row.")
        return known

    def _measured(self, field: str, what: str) -> Floats:
        if not field:
            raise InputError(f"Choose the field of the tree list that holds each tree's {what}.")
        return numbers(self.table, field)[self.is_tree]

    def refuse(self, faulty: Booleans, fault: str, advice: str) -> None:
        if faulty.any():
            rows = np.flatnonzero(self.is_tree)[faulty] + 1
            raise InputError(f"{fault} in row {listing(rows, 10)} of the tree list. {advice}")
