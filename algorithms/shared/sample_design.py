"""The parameters that say how the plots were drawn. Each means the same in every algorithm."""

from ...core.survey.catalog import DESIGNS
from ..framework import parameters as p


def design_parameters(plots: str) -> tuple[p.Parameter, ...]:
    """GROUP, STRATUM and WEIGHT, as columns of the parameter `plots`; and DESIGN."""
    return (
        p.field(
            "GROUP",
            "Column of plot clusters",
            "Plots with the same value were drawn together, as a tract or a strip is. They are "
            "held out together, and count as one. Without it, clusters are found from where plots "
            "lie.",
            plots,
            optional=True,
        ),
        p.field(
            "STRATUM",
            "Column of sampling strata",
            "For a stratified sample. Without weights, zones of the same names give the sizes.",
            plots,
            optional=True,
            advanced=True,
        ),
        p.field(
            "WEIGHT",
            "Column of design weights",
            "For plots drawn with unequal probabilities: the area that each one stands for.",
            plots,
            optional=True,
            advanced=True,
        ),
        p.choice(
            "DESIGN",
            "Are the plots a probability sample?",
            "Only such a sample gives a design-based confidence interval.",
            DESIGNS,
            "auto",
            advanced=True,
            words={"probability": "Yes", "other": "No"},
        ).but(meanings=DESIGNS),
    )
