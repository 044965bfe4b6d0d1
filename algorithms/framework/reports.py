"""The outputs of a report: its page, and its figures and tables as files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.report.exhibits import BIBLIOGRAPHY, Destination
from .outputs import file_output, folder_output
from .parameters import flag, text

if TYPE_CHECKING:
    from .call import Call


def _report(call: Call, name: str) -> Destination:
    page = None if call.is_blank(name) else call.draft(name, call.ask("FileOutput", name))
    # The other files are written beside this draft, and appear with it.
    figures = call["FIGURES"] and call.draft_in(call["FIGURES"], BIBLIOGRAPHY).parent
    return Destination(page, figures, call.get("RESPONSE_LABEL", ""), call.get("SHOW_PLOTS", True))


FIGURES = folder_output(
    "FIGURES",
    "Folder for figures and tables",
    "The report's figures as SVG and 300 dpi PNG, its tables as CSV, and its references.",
    optional=True,
)
RESPONSE_LABEL = text(
    "RESPONSE_LABEL",
    "Name of the response in figures",
    "With its unit in brackets, such as 'Stem volume (m³/ha)'. Empty reads the column's name.",
    optional=True,
    advanced=True,
)
# Reads as the `Destination` for `core.report.page.write_page`, if it or FIGURES is asked for.
REPORT = file_output(
    "REPORT",
    "Report",
    "One self-contained page, conclusion first.",
    "HTML files (*.html)",
    optional=True,
).but(made_by_default=True, read=_report, companions=(FIGURES,))
RESPONSE_REPORT = REPORT.but(companions=(FIGURES, RESPONSE_LABEL))
SHOW_PLOTS = flag(
    "SHOW_PLOTS",
    "Mark the plots on the report's map",
    "Turn this off if their places are confidential.",
    True,
    advanced=True,
)
MAP_REPORT = REPORT.but(companions=(*RESPONSE_REPORT.companions, SHOW_PLOTS))
