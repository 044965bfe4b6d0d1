"""Why a design-based interval is withheld, and the cure."""

from __future__ import annotations

from collections.abc import Callable

from ..execution.runtime import warn
from ..survey.design import SampleDesign

_NONE = "There is no design-based confidence interval, because"


def doubt_of(design: SampleDesign, find_reason: Callable[[], str]) -> str:
    """Empty if there is none. `find_reason` says in a clause how the plots miss the area."""
    if design.probability == "probability":
        return ""
    if design.probability == "other":
        return (
            f"{_NONE} DESIGN says that the plots are not a probability sample. The mean may be "
            "biased. Plots placed at random or on a grid would give one."
        )
    if not (reason := find_reason()):
        return ""
    doubt = (
        f"{_NONE} the plots do not represent the area: {reason}. The mean may be biased. Give a "
        "MASK of the area that the plots were drawn from, or the GROUP, STRATUM or WEIGHT that "
        "explains them. If they are a probability sample anyway, set DESIGN to probability."
    )
    warn(doubt)
    return doubt


def doubt_without_places(design: SampleDesign) -> str:
    if design.probability != "auto":
        return doubt_of(design, str)
    doubt = (
        f"{_NONE} the plots have no coordinates, so nothing shows that they lie in the area. Give "
        "their coordinates, or their zones in PLOT_ZONE. If they are a probability sample of this "
        "area, set DESIGN to probability."
    )
    warn(doubt)
    return doubt
