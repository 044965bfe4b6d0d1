"""The response in a reader's words."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..units import UNITS, Unit, guess_units
from .exhibits import Destination, Target
from .page import number

# Words in a column's name, and what they stand for.
_QUANTITIES = {
    ("agb", "agbd"): "above-ground biomass",
    ("biomass",): "biomass",
    ("vol", "volume", "gsv"): "volume",
    ("ba", "basal"): "basal area",
}


@dataclass(frozen=True)
class Label:
    """In a sentence it reads as the name alone.

    >>> label = Label("stem volume", "m³/ha")
    >>> f"{label}", label.axis("observed"), label.of("RMSE"), label.amount(41.26)
    ('stem volume', 'Stem volume (m³/ha), observed', 'RMSE (m³/ha)', '41.3 m³/ha')
    """

    name: str
    unit: str = ""
    verbatim: bool = False  # a column's name, or the user's own words, keep their case

    def __str__(self) -> str:
        return self.name

    def of(self, quantity: str) -> str:
        return f"{quantity} ({self.unit})" if self.unit else quantity

    def axis(self, kind: str = "") -> str:
        name = self.name if self.verbatim else self.name.capitalize()
        return ", ".join(filter(None, (self.of(name), kind)))

    def amount(self, value: float, digits: int = 3) -> str:
        return f"{number(value, digits)} {self.unit}".rstrip()


def response_label(target: Target, column: str, mean: float, unit: Unit | None = None) -> Label:
    """The label asked for, or else what the column's name says, if it says its unit too.

    >>> response_label("", "agb02_mg_ha", 200).axis(), response_label("", "h95", 20).axis()
    ('Above-ground biomass (Mg/ha)', 'h95')
    >>> response_label(Destination(response_label="Top height (m)"), "h95", 20).of("RMSE")
    'RMSE (m)'
    """
    guessed = UNITS[guess_units(column, mean)]
    known = (unit or guessed).per_hectare
    if given := Destination.of(target).response_label.strip():
        parts = re.fullmatch(r"(.+) \(([^()]+)\)", given)
        return Label(parts[1], parts[2], True) if parts else Label(given, known, True)
    words = set(re.findall("[a-z]+", column.lower())) if guessed.per_hectare else set()
    names = [name for keys, name in _QUANTITIES.items() if words.intersection(keys)]
    # Another word may matter, as in pine_vol_m3_ha.
    rest = words.difference(*_QUANTITIES, ("mg", "t", "kg", "m", "ha", "per", "hectare", "area"))
    return Label(names[0], known) if names and not rest else Label(column, known, True)
