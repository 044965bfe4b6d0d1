"""Each tree's biomass or volume. Diameters are in cm, heights in m and wood densities in g/cm³."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import settled
from ..names import listing, name_key
from ..predictors.formula import evaluate
from ..predictors.formula_parser import names_in
from ..records import require
from ..tables.columns import numbers
from ..units import CUBIC_METRES_PER
from .tree_catalog import EQUATIONS, VALUE_UNITS
from .tree_list import TreeList, coded, label_key

BIOMASS, VOLUME = "agb_mg_ha", "volume_m3_ha"
# Of ln kg = α + β ln(ρD²H) + ε, as the R package BIOMASS gives them.
_SD_ALPHA, _SD_BETA, _CORRELATION, _SD_EPSILON = 0.02148, 0.002747, -0.9645, 0.35744
_CHAVE_FACTOR, _CHAVE_POWER = 0.0673, 0.976


@dataclass(frozen=True, eq=False)
class Equation:
    """The trees' amounts in Mg or m³, as a function of their heights and wood densities."""

    amounts: Callable[[Floats, Floats], Floats]
    needs_height: bool = False
    needs_density: bool = False


@dataclass(frozen=True, eq=False)
class Allometry:
    """How a tree's measurements become its biomass or volume.

    Parameters
    ----------
    equation : str
        A key of `EQUATIONS`.
    value_unit : str
        Of the trees' values, the power law or the formula: a key of `VALUE_UNITS`.
    formula : str
        Of D, H, WD, and columns of the tree list or the species table.
    species_table : DataFrame, optional
        With a column `species` and, as needed, `a`, `b`, `c`, `expansion_factor` and
        `wood_density`. For the last it may also have `genus`, `family`, `sd` and `n`.
    defaults : dict
        Values of those columns for trees that the table lacks.
    wood_density_sd : float
        The error of a density that has none in the table.
    tree_error, equation_error : float, optional
        As shares of a tree's amount: the standard deviation of trees about the equation, and the
        standard error of the equation itself. `chave2014` has its own.
    height_model : str
        A key of `HEIGHT_MODELS`.
    height_sample : TreeList, optional
        The trees to fit the height curve to, in place of the list's own.
    """

    equation: str = "chave2014"
    value_unit: str = ""
    formula: str = ""
    species_table: pd.DataFrame | None = None
    defaults: dict[str, float] = field(default_factory=dict)
    wood_density_sd: float = 0
    tree_error: float | None = None
    equation_error: float | None = None
    height_model: str = "auto"
    height_sample: TreeList | None = None

    def __post_init__(self) -> None:
        require(
            bool(self.formula) == (self.key == "formula"),
            "For your own formula, set EQUATION to formula and give FORMULA: both or neither.",
        )

    @property
    def key(self) -> str:
        return find_key(EQUATIONS, self.equation, "equation")

    @property
    def quantity(self) -> str:
        """The name of the plots' result."""
        in_own_unit = self.key in ("power", "formula", "value")
        return VOLUME if in_own_unit and self._unit in CUBIC_METRES_PER else BIOMASS

    def of(self, trees: TreeList) -> Equation:
        if self.key == "chave2014":
            return Equation(lambda h, wd: chave2014(trees.diameters, h, wd) / 1000, True, True)
        size = VALUE_UNITS[self._unit]
        if self.key == "formula":
            return self._formula(trees, size)
        if self.key == "power":
            a, b, c = self._trait(trees, "a"), self._trait(trees, "b"), self._trait(trees, "c", 0)
            trees.refuse(a <= 0, "The coefficient a is not positive", "For ln(a), enter a itself.")
            return Equation(lambda h, _: size * a * trees.diameters**b * h**c, bool(c.any()))
        values = trees.amounts(trees.value, "value") * size
        if self.key == "value":
            return Equation(lambda *_: values)
        require(
            self._unit in CUBIC_METRES_PER,
            f"This equation starts from volumes, but the unit is {self._unit}. Choose one of "
            f"{listing(CUBIC_METRES_PER)}.",
        )
        factors = self._trait(trees, "expansion_factor")
        trees.refuse(factors <= 0, "The expansion factor is not positive", "Correct it.")
        return Equation(lambda _, wd: values * wd * factors, needs_density=True)

    def errors(self, amounts: Floats) -> tuple[float, list[Floats]]:
        """As shares of each amount: a tree's own error, and that of each factor that all share."""
        own, shared = 0.0, []
        if self.key == "chave2014":
            own = float(np.sqrt(np.expm1(_SD_EPSILON**2)))
            size = np.log(1000 * amounts / _CHAVE_FACTOR) / _CHAVE_POWER
            slope = _SD_BETA * size
            shared = [_SD_ALPHA + _CORRELATION * slope, np.sqrt(1 - _CORRELATION**2) * slope]
        if self.equation_error:
            shared.append(np.full(len(amounts), self.equation_error))
        return own if self.tree_error is None else self.tree_error, shared

    @property
    def _unit(self) -> str:
        require(self.value_unit, f"Choose the unit of each tree's value: {listing(VALUE_UNITS)}.")
        return find_key(VALUE_UNITS, self.value_unit, "unit")

    def _formula(self, trees: TreeList, size: float) -> Equation:
        used = {name: name_key(name) for name in names_in(self.formula)}
        of_trees, of_species = (
            {name_key(str(name)) for name in table} if table is not None else set()
            for table in (trees.table, self.species_table)
        )
        known: dict[str, Floats | float] = {"pi": np.pi}
        for name, key in used.items():
            if key == "d":
                known[key] = trees.diameters
            elif key in ("h", "wd", "pi"):
                continue
            elif key in of_trees:
                known[key] = trees.measured(name, name)
            elif key in of_species or key in self.defaults:
                known[key] = self._trait(trees, key)
            else:
                raise InputError(
                    f"The formula's '{name}' is not D, H, WD, or a column of the tree list or the "
                    "species table. Correct it."
                )

        def amounts(heights: Floats, densities: Floats) -> Floats:
            values = {**known, "h": heights, "wd": densities}
            found = evaluate(self.formula, lambda name: values[used[name]])
            return np.broadcast_to(size * found, heights.shape)

        return Equation(amounts, "h" in used.values(), "wd" in used.values())

    def _trait(self, trees: TreeList, column: str, otherwise: float = np.nan) -> Floats:
        """For each tree its species' `column`, else the default."""
        what = column.replace("_", " ") if len(column) > 1 else f"coefficient {column}"
        default, known = self.defaults.get(column, otherwise), self._by_species(trees, column)
        if known is None:
            require(
                not np.isnan(default),
                f"There is no {what}. Give a species table with the column '{column}', or one "
                "value for all trees.",
            )
            return np.full(len(trees.rows), float(default))
        require(trees.species, "Choose the field of the tree list that holds the species.")
        codes, names = coded(trees.table, trees.species)
        codes, names = codes[trees.rows], [*names, ""]
        values = np.array([known.get(label_key(name), np.nan) for name in names])[codes]
        lacking, counts = np.unique(codes[np.isnan(values)], return_counts=True)
        shown = listing(f"'{names[at]}' ({n} trees)" for at, n in zip(lacking, counts, strict=True))
        if shown and np.isnan(default):
            raise InputError(f"The species table has no {what} for {shown}. Add it there.")
        if shown and column in self.defaults:
            settled(f"Species that take the stated {what}, {default:g}", shown)
        return np.where(np.isnan(values), default, values)

    def _by_species(self, trees: TreeList, column: str) -> dict[str, float] | None:
        table = self.species_table
        offered = [] if table is None else [name_key(str(name)) for name in table]
        if table is None or column not in offered:
            return None
        codes, names = coded(
            table, trees.species if name_key(trees.species) in offered else "species"
        )
        known: dict[str, float] = {}
        for code, value in zip(codes.tolist(), numbers(table, column).tolist(), strict=True):
            is_given = code >= 0 and not np.isnan(value)
            if is_given and known.setdefault(label_key(names[code]), value) != value:
                raise InputError(f"The species table lists '{names[code]}' twice. Keep one row.")
        return known


def chave2014(diameter: Floats, height: Floats, wood_density: Floats) -> Floats:
    """Above-ground biomass in kg: 0.0673 (ρ D² H)^0.976.

    Equation 4 of Chave et al. (2014), as the R package BIOMASS gives it.

    >>> chave2014(np.array([30.0]), np.array([25.0]), np.array([0.6])).round().tolist()
    [723.0]
    """
    return _CHAVE_FACTOR * (wood_density * diameter**2 * height) ** _CHAVE_POWER
