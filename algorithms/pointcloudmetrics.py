from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .shared import heights


class PointCloudMetrics(Algorithm):
    """Computes height percentiles, moments, cover and densities from LAS or LAZ files.

    The grid and the plots get the same metrics under the same names: train a model on the plots,
    then apply it to the grid. Names and definitions follow lidR. Cells and plots may straddle
    files. Returns marked as noise or withheld are left out, and so are those that one tile repeats
    from another.

    A cell or plot without returns has n = 0 and no other values. n and point_density describe the
    survey rather than the forest, so they are not offered as predictors.
    """

    title = "Point cloud metrics"
    section = Section.PREDICTORS
    keywords = "lidar, als, las, laz, percentiles, cover, area-based, normalise"
    needs = ("numpy", "scipy", "pandas", "numba", "laspy", "lazrs")

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            p.file(
                "INPUT",
                "Point cloud",
                "A LAS or LAZ file, a virtual point cloud, or the path of a folder of files.",
                "Point clouds (*.las *.laz *.vpc *.LAS *.LAZ);;All files (*)",
            ),
            p.flag(
                "WHOLE_FOLDER",
                "Use every point cloud in that file's folder",
                "For a survey in tiles, with or without buffers.",
            ),
            p.choice(
                "GROUND",
                "Ground",
                "What heights are measured from. Automatic tells it from the returns.",
                ["auto", "classified", "none", "dem"],
                "auto",
                words={
                    "classified": "The returns classified as ground or water",
                    "none": "None: the cloud holds heights above the ground",
                    "dem": "The elevation model, even if no return reaches it",
                },
            ),
            p.raster("DEM", "Elevation model", "If given, this is the ground.", optional=True),
            p.names(
                "EXCLUDE_CLASSES",
                "Classes to leave out",
                "Such as 6,14 for buildings and wires. Noise (7 and 18) is always left out.",
                optional=True,
            ),
            *heights.METRIC_SETTINGS,
            heights.HEIGHT_UNIT.but(
                name="DEM_UNIT",
                label="Unit of the elevation model",
                help="Automatic takes it from the model's coordinate system, or from the cloud.",
            ),
            p.crs(
                "CRS",
                "Coordinate system of the cloud",
                "In place of what the files say. Empty reads it from them.",
                optional=True,
                advanced=True,
            ),
            *heights.METRIC_OUTPUTS,
        ]

    def check(self, call: Call) -> None:
        heights.check_metric_outputs(call)

    def execute(self, call: Call) -> None:
        from ..core.plots.cloud_metrics import cloud_metrics
        from ..core.predictors.lidar.survey import open_survey

        metrics, plots = heights.metrics_and_plots(call)
        path = call["INPUT"]
        is_tile = path.is_file() and path.suffix.lower() != ".vpc"
        survey = open_survey(
            path.parent if call["WHOLE_FOLDER"] and is_tile else path,
            call["HEIGHT_UNIT"],
            call["CRS"],
            call["EXCLUDE_CLASSES"],
            plots.features.crs if plots else "",
        )
        for file in survey.files:
            call.protect(file)
        measured = cloud_metrics(
            survey,
            metrics,
            call["OUTPUT"],
            call["CELL_SIZE"],
            plots,
            call["GROUND"],
            call["DEM"],
            call["DEM_UNIT"],
        )
        heights.hand_back_plots(call, metrics, measured)
