"""The state of the installation. It must load with no package but Python's own."""

from __future__ import annotations

from collections.abc import Mapping

from . import page
from .exhibits import Target


def write_installation_report(
    target: Target, verdict: str, command: str, versions: Mapping[str, str]
) -> None:
    page.write_page(
        target,
        "Standwise installation",
        page.conclusion(verdict),
        *([page.code(command)] if command else []),
        page.section("Versions", page.facts(versions)),
    )
