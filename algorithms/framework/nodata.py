"""NODATA, the companion of every parameter that brings rasters."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterString

from ...core.errors import InputError
from ...core.names import match_name
from .declarations import Parameter

if TYPE_CHECKING:
    from .call import Call

_NO_SEARCH = "none"


def _read(call: Call, name: str) -> list[tuple[str, float | None]]:
    """Each value, or None for `none`, with the input that it is for; empty for all."""
    inputs, entries = call.accompanied_by(name), []
    for group in call.ask("String", name).replace("−", "-").split(";"):
        named, _, values = group.rpartition("=")
        owner = named and inputs[match_name(named, inputs, f"input for {name}")]
        try:
            words = re.findall(r"[^\s,]+", values.lower())
            entries += [(owner, None if word == _NO_SEARCH else float(word)) for word in words]
        except ValueError:
            raise InputError(
                f"{name} takes numbers or {_NO_SEARCH}, as in -9999,0 or {inputs[0]}=0, not "
                f"'{group}'."
            ) from None
    return entries


NODATA = Parameter(
    "NODATA",
    "Further nodata values",
    "Stored values that mean no data, such as -1,0. For one input only, write IMAGE=0; DEM=-1. "
    "Usual fill, such as -9999, 65535 or an image's zeros, is found without this; none keeps it "
    "as data.",
    QgsProcessingParameterString,
    _read,
    (),
    optional=True,
    advanced=True,
)


def stated_nodata(call: Call, name: str) -> tuple[list[float], bool]:
    """The values for the input `name`, and whether to look for other fill."""
    stated = [value for owner, value in call[NODATA.name] if owner in ("", name)]
    return [value for value in stated if value is not None], None not in stated
