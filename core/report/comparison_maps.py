"""What each method of a comparison would give for the area: its estimate and its map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..names import listing
from ..validation.evaluation import Evaluation
from . import page
from .comparison_detail import method_table
from .labels import Label
from .methods import citing
from .page import Html

if TYPE_CHECKING:
    from ..workflows.method_maps import MethodMap


def estimate_table(
    evaluation: Evaluation, maps: Sequence[MethodMap], label: Label, name: str
) -> Html:
    means = {"map_mean": label.of("Map's mean"), "greg_mean": label.of("GREG mean")} if maps else {}
    headings = {
        **means,
        "greg_se": "Standard error (SE)",
        "relative_efficiency": "Relative efficiency (RE)",
        "greg_se_sd": "SD of SE",
        "relative_efficiency_sd": "SD of RE",
    }
    if evaluation.comparison.plan.repeats == 1:
        del headings["greg_se_sd"], headings["relative_efficiency_sd"]
    more = {key: [getattr(each, key) for each in maps] for key in means}
    return method_table(evaluation, headings, name, ("relative_efficiency",), **more)


def area_section(evaluation: Evaluation, maps: Sequence[MethodMap], label: Label) -> Html:
    return page.section(
        "For an estimate of the area's mean",
        estimate_table(evaluation, maps, label, "greg"),
        page.note(
            "The model-assisted (GREG) estimate",
            citing("greg"),
            " holds if the plots are a probability sample, taken here as "
            f"{evaluation.comparison.table.design.description}. A relative efficiency of 2 means "
            "that the map is worth as much as doubling the plots. SDs are over the repeats. ",
            "These means are for comparing; report that of 'Estimate area mean and total', which "
            "allows for gaps and edges."
            if maps
            else "Give PREDICTOR_SET or RASTERS for each method's map and mean.",
        ),
        _maps(evaluation, maps, label) if maps else "",
    )


def _maps(evaluation: Evaluation, maps: Sequence[MethodMap], label: Label) -> Html:
    from .maps import map_panels

    titles = [result.title for result in evaluation.results]
    return page.join(
        [
            map_panels(list(zip(titles, (each.preview for each in maps), strict=True)), label),
            method_table(
                evaluation,
                {"outside": "Unlike any plot", "used": "Predictors, when fitted to all plots"},
                "final_predictors",
                outside=[each.outside for each in maps],
                used=[listing(each.predictors, 50) for each in maps],
            ),
        ]
    )
