"""Faults that show in the values alone, so that a dialog can refuse them before the run."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.names import listing
from .call import Call

# Types whose reading opens no file and writes none.
_QUICK = ("enum", "number", "string", "band", "crs")
_LAYERS = ("source", "raster", "layer", "multilayer")
_NO_LIMIT = 1e30


def check_values(call: Call, one_of: Sequence[str]) -> None:
    for definition in call.algorithm.parameterDefinitions():
        name = definition.name()
        if definition.type() in _QUICK:
            call[name]
        elif definition.type() == "file" and not call.is_blank(name):
            path = Path(call.ask("File", name))
            if not path.exists():
                raise InputError(
                    f"Cannot open {name}: there is no such file or folder as '{path.absolute()}'. "
                    "Choose it again, or give its whole path."
                )
    if one_of and all(map(call.is_blank, one_of)):
        raise InputError(f"Give at least one of {listing(one_of[:-1])} or {one_of[-1]}.")


def explain_refusal(call: Call, values: dict[str, Any]) -> None:
    """QGIS says only that a value is incorrect. Raises if it can say what a right one is."""
    for definition in call.algorithm.parameterDefinitions():
        name = definition.name()
        if not definition.checkValueIsAcceptable(values.get(name), call.context):
            if definition.type() == "enum":
                call[name]  # lists the choices
            raise InputError(_cure(call, definition))


def _cure(call: Call, definition: Any) -> str:
    name, given = definition.name(), call.given(definition.name())
    if call.is_blank(name):
        return f"Say where to write {name}." if definition.isDestination() else f"Give {name}."
    if definition.type() == "number":
        low, high = definition.minimum(), definition.maximum()
        limits = f" from {low:,.10g}" * (low > -_NO_LIMIT)
        limits += f" up to {high:,.10g}" * (high < _NO_LIMIT)
        return f"{name} takes a number{limits}, not {given}."
    if definition.type() in _LAYERS:
        return f"Cannot open {name}: '{given}'. Check the path, and that it is that kind of layer."
    if definition.type() == "enum":
        return f"{name} cannot be '{given}'. Choose from: {listing(definition.options())}."
    return f"{name} cannot be '{given}'. {definition.help()}"
