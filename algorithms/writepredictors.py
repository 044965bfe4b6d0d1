from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import raster_output
from .shared.predictors import PREDICTOR_SET, predictor_set


class WritePredictors(Algorithm):
    """Computes predictors of a predictor set into one raster with named bands.

    Use it to look at predictors or to take them to another program. Sampling and mapping do not
    need it: they compute from the set itself, and only where they must.
    """

    title = "Write predictors to a raster"
    section = Section.PREDICTORS
    keywords = "predictor set, stack, export, raster"

    def parameters(self) -> list[p.Parameter]:
        return [
            PREDICTOR_SET.but(optional=False),
            p.names(
                "NAMES",
                "Predictors to write",
                "Names such as NDVI,B5_w5_mean, or a selection from a step. Empty writes all.",
                optional=True,
            ),
            p.SCHEDULER,
            raster_output("OUTPUT", "Predictors", "One named band for each predictor.", "values"),
        ]

    def execute(self, call: Call) -> None:
        if predictors := predictor_set(call):
            predictors.select(call["NAMES"] or predictors.names).write(call["OUTPUT"])
