from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .shared.plots import PLOTS, RADIUS, RADIUS_FIELD
from .shared.predictors import PREDICTOR_SET, RASTERS, predictor_set


class SamplePlots(Algorithm):
    """Adds the value of every predictor to each field plot.

    A point takes the pixel under it, or the exact area-weighted mean over a circle. A polygon takes
    the mean over its area. The plots may be in any coordinate system. A predictor set is computed
    only around the plots.

    The table gains sw_cell (the plot's pixel), the predictors, sw_valid (the share of the plot that
    has data) and sw_names, which tells later steps the predictors. A plot off the rasters keeps its
    row, with nulls.
    """

    title = "Sample predictors at plots"
    section = Section.PLOTS
    keywords = "extract, zonal, values, points, buffer, plots"
    needs = ("numpy", "pandas", "numba")
    one_of = ("RASTERS", "PREDICTOR_SET")

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            PLOTS,
            RASTERS,
            PREDICTOR_SET,
            RADIUS,
            RADIUS_FIELD,
            p.SCHEDULER,
            layer_output(
                "OUTPUT",
                "Plots with predictors",
                "The plots' own columns, then the predictors.",
                "PLOTS",
                role="table",
            ),
            p.Result("PREDICTORS", "Predictor names"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.plots.sampling import sample_plots
        from ..core.predictors.predictor_set import gather
        from ..core.tables.predictor_columns import predictor_columns

        offered = gather(call["RASTERS"], predictor_set(call))
        sampled = sample_plots(call["PLOTS"], offered, call["RADIUS"], call["RADIUS_FIELD"])
        call["OUTPUT"](sampled)
        call.results["PREDICTORS"] = ";".join(predictor_columns(sampled.table))
