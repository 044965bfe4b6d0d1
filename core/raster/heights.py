"""What a coordinate system says about heights."""

from __future__ import annotations

from ..execution.runtime import warn
from ..units import METRES_PER
from .crs import spatial_reference


def metres_per_height_unit(crs: str, unit: str, name: str) -> float:
    """For the data called `name`. The unit `auto` is the system's vertical one, else its map's."""
    if unit != "auto":
        return METRES_PER[unit]
    if not crs:
        return 1.0
    reference = spatial_reference(crs)
    if reference.IsCompound():
        return reference.GetTargetLinearUnits("VERT_CS")
    if reference.IsGeographic() or reference.GetLinearUnits() == 1:
        return 1.0
    warn(
        f"'{name}' is mapped in {reference.GetLinearUnitsName()}, so its heights are taken to be "
        "in that unit too. If they are not, set HEIGHT_UNIT."
    )
    return reference.GetLinearUnits()


def horizontal(crs: str) -> str:
    """The system without its vertical part."""
    if not crs:
        return crs
    reference = spatial_reference(crs)
    reference.StripVertical()
    return reference.ExportToWkt()
