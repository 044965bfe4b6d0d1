from ..core.execution.runtime import stage
from .framework import parameters as p
from .framework import reading
from .framework.base import Algorithm, Section
from .framework.call import Call
from .shared import heights


class CanopyMetrics(Algorithm):
    """Computes height percentiles, moments, cover and densities from a canopy height raster.

    The grid and the plots get the same metrics under the same names: train a model on the plots,
    then apply it to the grid. The names are those of 'Point cloud metrics', with each pixel taken
    as one first return.

    A cell or plot that is all nodata has n = 0 and no other values. Open ground has heights of 0.
    """

    title = "Canopy height metrics"
    section = Section.PREDICTORS
    keywords = "chm, ndsm, lidar, photogrammetry, percentiles, cover, area-based"
    needs = ("numpy", "pandas", "numba")

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            p.raster("INPUT", "Canopy height raster", "Heights above the ground, in band 1.").but(
                read=reading.amounts, role="canopy"
            ),
            *heights.METRIC_SETTINGS,
            p.SCHEDULER,
            *heights.METRIC_OUTPUTS,
        ]

    def check(self, call: Call) -> None:
        heights.check_metric_outputs(call)

    def execute(self, call: Call) -> None:
        from ..core.plots.canopy_metrics import canopy_metrics

        metrics, plots = heights.metrics_and_plots(call)
        share = 0.2 if call["OUTPUT"] else 1
        with stage("Reading the canopy", 0, share):
            cells, measured = canopy_metrics(
                call["INPUT"], metrics, call["CELL_SIZE"], plots, call["HEIGHT_UNIT"]
            )
        if call["OUTPUT"]:
            with stage("Measuring cells", share, 1):
                cells.write(call["OUTPUT"])
        heights.hand_back_plots(call, metrics, measured)
