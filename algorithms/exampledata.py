from ..core.environment.packages import missing_packages_message
from ..core.execution.runtime import info
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import FolderLayer, folder_output
from .shared.modelling import SEED

IMAGE = FolderLayer("IMAGE", "Simulated image", file_name="image.tif", style="image")
DEM = FolderLayer("DEM", "Simulated elevation", file_name="dem.tif", style="values")
MASK = FolderLayer("MASK", "Simulated forest mask", file_name="mask.tif", style="mask")
TRUTH = FolderLayer("TRUTH", "True biomass", file_name="truth.tif", style="biomass")
RADAR = FolderLayer("RADAR", "Simulated radar", file_name="radar.tif", style="values")
ZONES = FolderLayer("ZONES", "Simulated zones", file_name="zones.gpkg", style="outlines")
PLOTS = FolderLayer("PLOTS", "Simulated plots", file_name="plots.gpkg", style="plots")


class ExampleData(Algorithm):
    """Simulates a forest landscape with field plots, to try Standwise on.

    The folder gets ten Sentinel-2-like bands of reflectance, L-band radar, a sparse point cloud, an
    elevation model, a forest mask, zones with a register's totals, a random sample of plots with
    their species and their biomass in agb_mg_ha, and the true biomass of every pixel to check a map
    against. None of it is a real place.
    """

    title = "Make example data"
    section = Section.START
    keywords = "demo, tutorial, sample, simulated"
    needs = ("numpy", "scipy", "pandas")

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            p.integer("SIZE", "Side of the landscape (pixels)", "Pixels are 10 m.", 400, 50, 4000),
            p.integer("PLOT_COUNT", "Plots", "Drawn at random in the forest.", 200, 5, 100_000),
            p.flag("CLUSTERED", "Plots in clusters", "In squares of four, with a cluster column."),
            p.flag(
                "POINT_CLOUD", "Also a point cloud", "It needs the packages for point clouds.", True
            ),
            SEED.but(help="Another seed, another landscape."),
            folder_output("OUTPUT", "Folder", "Files of the same names in it are replaced."),
            *(PLOTS, ZONES, IMAGE, MASK, DEM, RADAR, TRUTH),
            p.Result("CLOUD", "Simulated point cloud"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.workflows.example import simulate_landscape
        from .framework.tables import write_file

        folder, landscape = call["OUTPUT"], simulate_landscape(call["SIZE"], call["SEED"])
        for raster in (IMAGE, DEM, MASK, RADAR, TRUTH):
            landscape.write(raster.name.lower(), raster.draft(call, folder))
        plots = landscape.draw_plots(call["PLOT_COUNT"], call["CLUSTERED"], call["SEED"])
        write_file(call, ZONES.draft(call, folder), landscape.zones)
        write_file(call, PLOTS.draft(call, folder), plots)
        if call["POINT_CLOUD"] and (lacking := missing_packages_message(("laspy", "lazrs"))):
            info(f"There is no point cloud. {lacking}")
        elif call["POINT_CLOUD"]:
            landscape.write_point_cloud(
                call.draft("CLOUD", str(folder / "cloud.laz")), call["SEED"]
            )
