"""What a raster and its coordinate system say about heights."""

from __future__ import annotations

import math
import re

from ..errors import InputError
from ..execution.runtime import settled
from ..units import METRES_PER
from .crs import spatial_reference
from .source import BandInfo

_SPELLINGS = {
    "m": r"m|met(?:er|re)s?",
    "dm": r"dm|decimet(?:er|re)s?",
    "cm": r"cm|centimet(?:er|re)s?",
    "ft": r"ft|ftus|f(?:oo|ee)t",
}
_SAME_UNIT = 1e-4  # the survey foot and the international one differ by less


def raster_height_unit(crs: str, band: BandInfo, name: str) -> float:
    """In metres, from all that the raster called `name` says of it. A doubt is refused.

    A map in feet says nothing: global models keep their metres when they are projected.
    """
    reference = spatial_reference(crs) if crs else None
    vertical = reference and reference.IsCompound() and reference.GetTargetLinearUnits("VERT_CS")
    said = {
        "coordinate system": vertical,
        "band's unit": _unit_in(band.unit),
        # What follows a number is the size of the cells, as in dem_30_m.
        "band's name": _unit_in(re.sub(r"\d[\W_]?[a-z]+", "", band.description.lower())),
    }
    units = {where: metres for where, metres in said.items() if metres}
    metres = next(iter(units.values()), 1.0)
    if not all(math.isclose(other, metres, rel_tol=_SAME_UNIT) for other in units.values()):
        doubt = f"its {' and its '.join(units)} disagree"
    elif not units and reference and reference.IsProjected() and reference.GetLinearUnits() != 1:
        doubt = f"it is mapped in {reference.GetLinearUnitsName()}, but heights may be in metres"
    else:
        settled(f"Unit of the heights in '{name}'", f"{metres:.4g} m")
        return metres
    raise InputError(f"The unit of the heights in '{name}' is in doubt: {doubt}. Set HEIGHT_UNIT.")


def _unit_in(text: str) -> float | None:
    words = re.findall("[a-z]+", text.lower())
    named = (u for u, form in _SPELLINGS.items() if any(re.fullmatch(form, w) for w in words))
    return METRES_PER.get(next(named, ""))


def horizontal(crs: str) -> str:
    """The system without its vertical part."""
    if not crs:
        return crs
    reference = spatial_reference(crs)
    reference.StripVertical()
    return reference.ExportToWkt()
