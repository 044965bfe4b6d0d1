"""Standwise maps forest biomass and volume. QGIS enters here; scripts use `standwise.core`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .plugin import Plugin


def classFactory(iface: object) -> Plugin:
    from .plugin import Plugin

    return Plugin(iface)
