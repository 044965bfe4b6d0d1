"""The parameters of a run with several responses."""

from ..framework import parameters as p


def response_parameters(plots: str) -> tuple[p.Parameter, ...]:
    """MORE_RESPONSES and PARTS, as columns of the parameter `plots`."""
    return (
        p.fields(
            "MORE_RESPONSES",
            "Further responses",
            "Such as height and basal area. They share the run, and its outputs hold them all.",
            plots,
            optional=True,
        ),
        p.fields(
            "PARTS",
            "Further responses that add up to the first",
            "Such as the volume of each species. Their maps and estimates are made to add up too.",
            plots,
            optional=True,
            advanced=True,
        ),
    )
