"""The units of measurements and of responses. Loads nothing heavy."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

SQUARE_METRES_A_HECTARE = 10_000
METRES_PER = {"m": 1.0, "dm": 0.1, "cm": 0.01, "ft": 0.3048}
CENTIMETRES_PER = {"cm": 1.0, "mm": 0.1, "m": 100.0, "in": 2.54}
MEGAGRAMS_PER = {"kg": 0.001, "t": 1.0, "lb": 0.00045359237}
CUBIC_METRES_PER = {"m3": 1.0, "dm3": 0.001, "ft3": 0.3048**3}


@dataclass(frozen=True)
class Unit:
    """Of a response, as far as totals and carbon need it."""

    per_hectare: str
    total: str  # empty where a total means nothing, as for height
    tonnes: float = 0  # of dry biomass in one unit; 0 if it is not biomass

    def label(self, name: str) -> str:
        return f"{name} ({self.per_hectare})" if self.per_hectare else name


UNITS = {
    "Mg/ha": Unit("Mg/ha", "Mg", 1),
    "kg/ha": Unit("kg/ha", "kg", 0.001),
    "m3/ha": Unit("m³/ha", "m³"),
    "m2/ha": Unit("m²/ha", "m²"),
    "other": Unit("", ""),
}
# No forest holds more tonnes a hectare, on average, than this.
_MOST_TONNES = 3000


def guess_units(response: str, mean: float) -> str:
    """From the response's name; `other` unless it says per hectare, and the size agrees.

    >>> [guess_units(name, 200) for name in ("agb02_mg_ha", "Vol (m³/ha)", "AGBD", "total_agb_t")]
    ['Mg/ha', 'm3/ha', 'Mg/ha', 'other']
    """
    name = unicodedata.normalize("NFKC", response).lower()
    words = set(re.findall("[a-z]+", re.sub(r"(?<![a-z])(mg|t|kg)(?=ha\b|ha_)", r"\1 ", name)))
    not_a_stock = {"c", "carbon", "co", "log", "ln", "sqrt", "lb", "g", "plot"}
    if not words & {"ha", "hectare", "agbd"} or (words & not_a_stock and "m2" not in name):
        return "other"
    if "m2" in name:
        return "m2/ha"
    if words & {"vol", "volume", "gsv"} or "m3" in name:
        return "m3/ha"
    if not words & {"agb", "agbd", "biomass"}:
        return "other"
    return "kg/ha" if "kg" in words else "Mg/ha" if mean < _MOST_TONNES else "other"
