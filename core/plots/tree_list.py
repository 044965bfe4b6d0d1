"""A tree list as crews record it: which rows are trees, and what was measured on each."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats, Integers
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import settled
from ..names import listing, name_key
from ..records import require
from ..tables.columns import find_column, labels, measurements
from ..units import CENTIMETRES_PER, METRES_PER

# Bounds that no real tree passes.
_THICKEST_CM = 1500.0
TALLEST_M = 130.0
_ALIVE = {"live", "alive", "living", "vivant", "vivo", "viva", "lebend"}
_BLANK = "blank"
_DIAMETERS, _HEIGHTS = "(d|dbh|dia|diam|diameter)(cm)?", "(h|ht|height)m?"


@dataclass(frozen=True, eq=False)
class TreeList:
    """A table with a row for each tree, stem or class of trees, and the names of its fields.

    Parameters
    ----------
    table : DataFrame
        The list.
    diameter, height, value, wood_density : str
        Fields of measurements. `value` is a biomass or a volume, and density is in g/cm³.
    more_diameters : sequence of str
        Fields with the diameters of a tree's other stems.
    diameter_unit, height_unit : str
        As measured.
    is_girth : bool
        Whether the diameter fields hold girths.
    species, genus, family : str
        Fields that are looked up in a species table.
    count, count_unit : str
        The field that says for how many trees a row stands, and a key of `COUNT_UNITS`.
    status, keep_status : str, sequence of str
        The field that tells live trees from others, and its values to keep.
    census, tree_id : str
        The fields that name a row's visit, and the tree whose stem it is.
    blank_is_zero : bool
        Whether blank values and counts add nothing. Otherwise they are refused.
    confirmed : sequence of str
        Keys of `CONFIRMATIONS`: doubts that the user has settled.
    chosen : array of int, optional
        The rows that are summed; by default, every tree of a kept status.

    Examples
    --------
    >>> TreeList(pd.DataFrame({"dbh": [10, None]}), "dbh", diameter_unit="in").diameters.tolist()
    [25.4]
    """

    table: pd.DataFrame
    diameter: str = ""
    height: str = ""
    value: str = ""
    wood_density: str = ""
    more_diameters: Sequence[str] = ()
    diameter_unit: str = "cm"
    height_unit: str = "m"
    is_girth: bool = False
    species: str = ""
    genus: str = ""
    family: str = ""
    count: str = ""
    count_unit: str = "auto"
    status: str = ""
    keep_status: Sequence[str] = ()
    census: str = ""
    tree_id: str = ""
    blank_is_zero: bool = False
    confirmed: Sequence[str] = ()
    chosen: Integers | None = None
    # Whole columns as numbers, shared by the parts of one list.
    _parsed: dict[str, Floats] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        require(
            not self.height or name_key(self.height) != name_key(self.diameter),
            f"'{self.height}' is both the diameter and the height. Change one.",
        )
        require(self.status or not self.keep_status, "KEEP_STATUS needs the column STATUS.")
        require(
            self.diameter or self.height or self.value,
            "Choose the field of the tree list that holds each tree's DIAMETER or VALUE.",
        )

    @cached_property
    def rows(self) -> Integers:
        """Where each tree stands in the table."""
        if self.chosen is not None:
            return self.chosen
        return np.flatnonzero(self.is_measured & self.is_kept)

    def part(self, trees: Integers | Booleans) -> TreeList:
        return replace(self, chosen=self.rows[trees])

    def sample_in(self, table: pd.DataFrame, diameter: str = "", height: str = "") -> TreeList:
        """Another table's measured trees, in these units. Fields are named as here or as usual."""
        fields = []
        for given, own, usual in (
            (diameter, self.diameter, _DIAMETERS),
            (height, self.height, _HEIGHTS),
        ):
            alike = [name for name in table if name_key(str(name)) == name_key(own)]
            found = [given] if given else alike or columns_named(table, usual)
            require(
                len(found) == 1,
                "Name the columns of HEIGHTS in HEIGHTS_DIAMETER and HEIGHTS_HEIGHT. Choose from: "
                f"{listing(table.columns)}.",
            )
            fields.append(found[0])
        return TreeList(
            table,
            diameter=fields[0],
            height=fields[1],
            diameter_unit=self.diameter_unit,
            height_unit=self.height_unit,
            is_girth=self.is_girth,
            confirmed=self.confirmed,
        )

    @cached_property
    def is_measured(self) -> Booleans:
        """For each row. Crews record an empty plot as a row without a measurement."""
        return np.any([np.nan_to_num(self.column(name)) != 0 for name in self.fields], axis=0)

    @property
    def fields(self) -> list[str]:
        """Those of the measurements."""
        return list(filter(None, (self.diameter, self.height, self.value, *self.more_diameters)))

    @cached_property
    def is_kept(self) -> Booleans:
        """For each row, by its status."""
        if not self.status:
            return np.ones(len(self.table), bool)
        codes, names = coded(self.table, self.status)
        keys = [label_key(name) for name in names]
        wanted = {label_key(str(name)) for name in self.keep_status} or _ALIVE
        kept = [key in wanted for key in keys] + [_BLANK in wanted]
        require(
            any(kept),
            f"Say in KEEP_STATUS which values of '{self.status}' to keep. It has {listing(names)}.",
        )
        if len(blank := np.flatnonzero((codes < 0) & self.is_measured)) and not kept[-1]:
            raise InputError(
                f"'{self.status}' is blank in row {listing(blank + 1, 10)} of the tree list. Fill "
                f"it in, or add the word {_BLANK} to KEEP_STATUS to keep such trees."
            )
        is_kept = np.array(kept)[codes]
        shown = listing(name for name, keep in zip([*names, _BLANK], kept, strict=True) if keep)
        settled("Status kept", f"{shown}, in {is_kept.sum():,} of {len(codes):,} rows")
        return is_kept

    @cached_property
    def diameters(self) -> Floats:
        """In cm. Several stems in a row give the diameter of one with their basal area."""
        values = self._stem_diameters
        self.refuse(np.isnan(values).all(0), f"'{self.diameter}' is blank", "Fill in the diameter.")
        diameters = np.sqrt(np.nansum(values**2, axis=0))
        self.refuse(
            (values < 0).any(axis=0) | (diameters == 0) | (diameters > _THICKEST_CM),
            f"'{self.diameter}' is no possible diameter",
            f"Check the values, and that their unit is {self.diameter_unit}.",
        )
        return diameters

    @property
    def stems(self) -> Integers:
        """How many each tree's row lists."""
        if not self.more_diameters:
            return np.ones(len(self.rows), int)
        return (self._stem_diameters > 0).sum(axis=0)

    @cached_property
    def heights(self) -> Floats:
        """In m; NaN where none was measured."""
        if not self.height:
            return np.full(len(self.rows), np.nan)
        unit = find_key(METRES_PER, self.height_unit, "height unit")
        values = self.measured(self.height, "height") * METRES_PER[unit]
        self.refuse(
            (values < 0) | (values > TALLEST_M),
            f"'{self.height}' is no possible height",
            f"Check the values, and that their unit is {unit}. Leave a missing height blank.",
        )
        return np.where(values > 0, values, np.nan)

    def amounts(self, name: str, what: str) -> Floats:
        """A field that adds up, such as a volume or a count."""
        values = self.measured(name, what)
        self.refuse(values < 0, f"'{name}' is negative", "Correct the value.")
        if not self.blank_is_zero:
            advice = "Fill it in. If such rows add nothing, as saplings may, set BLANK_IS_ZERO."
            self.refuse(np.isnan(values), f"'{name}' is blank", advice)
        return np.nan_to_num(values)

    def measured(self, name: str, what: str) -> Floats:
        require(name, f"Choose the field of the tree list that holds each tree's {what}.")
        return self.column(name)[self.rows]

    def column(self, name: str) -> Floats:
        if name not in self._parsed:
            self._parsed[name] = measurements(self.table, name)
        return self._parsed[name]

    def refuse(self, faulty: Booleans, fault: str, advice: str) -> None:
        if faulty.any():
            rows = np.unique(self.rows[faulty]) + 1
            raise InputError(f"{fault} in row {listing(rows, 10)} of the tree list. {advice}")

    @cached_property
    def _stem_diameters(self) -> Floats:
        unit = find_key(CENTIMETRES_PER, self.diameter_unit, "diameter unit")
        values = [self.measured(name, "diameter") for name in (self.diameter, *self.more_diameters)]
        return np.array(values) * (CENTIMETRES_PER[unit] / (np.pi if self.is_girth else 1))


def coded(table: pd.DataFrame, name: str) -> tuple[Integers, list[str]]:
    """A number for each row's label, −1 for a blank; and the labels, in order of first use."""
    codes, cells = pd.factorize(table[find_column(table, name)])
    found = labels(pd.DataFrame({name: cells}), name)
    numbered: dict[str, tuple[int, str]] = {}
    merged = [
        numbered.setdefault(label_key(label), (len(numbered), label))[0] if label else -1
        for label in found
    ]
    return np.array([*merged, -1])[codes], [label for _, label in numbered.values()]


def label_key(label: str) -> str:
    """007 is plot 7: one of two tables may have been read as numbers."""
    return (label.lstrip("0") or "0") if label.isdigit() else name_key(label)


def columns_named(table: pd.DataFrame, pattern: str) -> list[str]:
    """Those whose whole name fits, once it is in lower case and has only letters and digits."""
    return [
        name for name in table if re.fullmatch(pattern, re.sub(r"[\W_]", "", str(name).lower()))
    ]
