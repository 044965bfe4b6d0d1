from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.plots import tree_catalog as catalog
from ..core.units import CENTIMETRES_PER, METRES_PER
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .framework.reports import REPORT
from .shared.plots import PLOTS

if TYPE_CHECKING:
    from ..core.plots.allometry import Allometry
    from ..core.plots.tree_list import TreeList
    from ..core.plots.tree_plots import Plots

# The parameter that gives all trees a value for a column of the species table.
_DEFAULTS = {
    "wood_density": "WOOD_DENSITY",
    "expansion_factor": "EXPANSION_FACTOR",
    "a": "POWER_A",
    "b": "POWER_B",
    "c": "POWER_C",
}
_WORDS = {
    "chave2014": "Pantropical (Chave et al. 2014)",
    "power": "Power law",
    "formula": "Your own formula",
    "value": "Values in the tree list",
    "log1": "Log-linear",
    "log2": "Log-quadratic",
    "michaelis": "Michaelis-Menten",
    "naslund": "Näslund",
    "per_ha": "Per hectare",
    "zero": "Count as 0",
    "missing": "Not measured",
}


class PlotBiomass(Algorithm):
    """Turns a tree list into biomass (agb_mg_ha) or volume (volume_m3_ha) for each plot.

    Choose an equation and the fields that it needs, say how trees find their plot, and give the
    plots' size in one way. Basal area, stems, mean diameter, Lorey's height and top height come
    too, and so do the errors from the equation, the heights and the wood densities.

    Give the plots' layer to keep their locations, and to keep plots without trees. Trees without
    a height get one from a height-diameter curve of the others.
    """

    title = "Plot biomass from a tree list"
    section = Section.PLOTS
    keywords = "allometry, chave, dbh, inventory, trees, volume, agb, expansion factor, tally"
    needs = ("numpy", "scipy", "pandas", "numba", "matplotlib")
    everyday = (
        *("TREES", "PLOT_FIELD", "PLOTS", "EQUATION", "DIAMETER", "HEIGHT", "SPECIES"),
        *("SPECIES_TABLE", "WOOD_DENSITY", "PLOT_AREA", "RADIUS", "COUNT"),
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.layer(
                "TREES", "Tree list", "A row for each tree, stem or class of trees.", role="trees"
            ),
            _column(
                "PLOT_FIELD",
                "Each tree's plot",
                "Leave it empty if the trees are points that lie in the plots.",
            ),
            PLOTS.but(label="Plots", help="Their columns and geometry are kept.", optional=True),
            _column(
                "PLOT_ID",
                "Each plot's name",
                "Needed if this column is not called as in the tree list.",
                "PLOTS",
            ),
            _explained(
                "EMPTY_PLOTS",
                "Plots that the tree list does not name",
                "A plot with no trees is 0 only if it was measured.",
                catalog.EMPTY_PLOTS,
            ),
            *_equation_parameters(),
            _amount("PLOT_AREA", "Plot area (m²)", "If all plots have one size.", 1e8),
            _amount("RADIUS", "Plot radius (m)", "If all plots are one circle.", 10_000),
            p.text(
                "AREA_FIELD",
                "Column of plot areas (m²)",
                "The name of a column of the tree list, or else of the plots.",
                optional=True,
            ),
            p.choice(
                "AREA_UNIT",
                "Another unit of area",
                "For the plot area or its column, in place of m².",
                catalog.SQUARE_METRES_PER,
                "m2",
            ),
            p.text(
                "NESTED",
                "Nested circles",
                "Least diameter in cm:radius in m, for each circle. With 2.5:4, 9.5:13 trees from "
                "2.5 cm are measured within 4 m, and trees from 9.5 cm within 13 m.",
                optional=True,
            ),
            _column("COUNT", "Number of trees in each row", "A tally, or trees per ha or acre."),
            _column("STATUS", "Each tree's status", "Such as live or dead."),
            p.names("KEEP_STATUS", "Status to keep", "Such as 1, or live,ingrowth.", optional=True),
            _column("CENSUS", "Each row's census", "Every result gets a column for each census."),
            *_advanced_parameters(),
            *_corner_parameters(),
            layer_output("OUTPUT", "Plots with biomass or volume", "A row for each plot.", "PLOTS"),
            REPORT,
        ]

    def execute(self, call: Call) -> None:
        from ..core.plots.tree_plots import plot_totals
        from ..core.plots.tree_weights import PlotSize

        trees = _trees(call)
        sizes = ("PLOT_AREA", "RADIUS", "AREA_FIELD", "NESTED", "AREA_UNIT")
        size = PlotSize(*(call[name] for name in sizes))
        totals = plot_totals(trees, _allometry(call, trees), size, _plots(call))
        call["OUTPUT"](totals.features)
        if call["REPORT"]:
            from ..core.report.trees import write_trees_report

            write_trees_report(call["REPORT"], totals)


def _trees(call: Call) -> TreeList:
    from ..core.plots.tree_list import TreeList

    named_alike = (
        *("diameter", "height", "value", "more_diameters", "diameter_unit", "height_unit"),
        *("species", "genus", "family", "count", "count_unit", "status", "keep_status", "census"),
        *("tree_id", "blank_is_zero", "confirmed"),
    )
    return TreeList(
        call["TREES"].table,
        wood_density=call["WOOD_DENSITY_FIELD"],
        is_girth=call["GIRTH"],
        **{name: call[name.upper()] for name in named_alike},
    )


def _allometry(call: Call, trees: TreeList) -> Allometry:
    from ..core.plots.allometry import Allometry

    species, sample = call["SPECIES_TABLE"], call["HEIGHTS"]
    fields = (call["HEIGHTS_DIAMETER"], call["HEIGHTS_HEIGHT"])
    return Allometry(
        call["EQUATION"],
        call["VALUE_UNIT"] or "",
        call["FORMULA"].strip(),
        species_table=species and species.table,
        defaults={column: call[name] for column, name in _DEFAULTS.items() if call[name]},
        wood_density_sd=call["WOOD_DENSITY_SD"],
        tree_error=call["TREE_ERROR"] / 100 or None,
        equation_error=call["EQUATION_ERROR"] / 100,
        height_model=call["HEIGHT_MODEL"],
        height_sample=sample and trees.sample_in(sample.table, *fields),
    )


def _plots(call: Call) -> Plots:
    from ..core.plots.plot_corners import Corners
    from ..core.plots.tree_plots import Plots
    from ..core.raster.coordinates import located_if_possible
    from ..core.records import require

    points = call["CORNERS"] and located_if_possible(call["CORNERS"], "", "", call["PLOTS_CRS"])
    require(points or not call["SUBPLOT_SIZE"], "SUBPLOT_SIZE needs the plots' CORNERS.")
    layout = ("CORNER_X", "CORNER_Y", "TREE_X", "TREE_Y", "SUBPLOT_SIZE")
    return Plots(
        call["PLOT_FIELD"],
        call["PLOTS"],
        call["CORNER_PLOT"] if points else call["PLOT_ID"],
        stems=call["TREES"],
        corners=Corners(points, *(call[name] for name in layout)) if points else None,
        empty=call["EMPTY_PLOTS"],
        measured=call["MEASURED"],
    )


def _equation_parameters() -> list[p.Parameter]:
    return [
        _explained(
            "EQUATION", "Equation", "Gives each tree's biomass or volume.", catalog.EQUATIONS
        ),
        p.text(
            "FORMULA",
            "Formula",
            "Of D in cm, H in m, WD in g/cm³, and columns of the tree list or the species table, "
            "such as exp(-2.134 + 2.53 * ln(D)).",
            optional=True,
        ),
        _column(
            "DIAMETER", "Diameter (cm)", "At breast height. For another unit, set DIAMETER_UNIT."
        ),
        p.choice("DIAMETER_UNIT", "Unit of diameter", "As measured.", CENTIMETRES_PER, "cm"),
        _column("HEIGHT", "Height (m)", "Blanks are estimated. For another unit, set HEIGHT_UNIT."),
        p.choice("HEIGHT_UNIT", "Unit of height", "As measured.", METRES_PER, "m"),
        _column("VALUE", "Each tree's biomass or volume", "For the equations that start from it."),
        p.choice(
            "VALUE_UNIT",
            "Unit of each tree's value",
            "Of that column, or of what a·Dᵇ·Hᶜ or the formula gives. It decides between biomass "
            "and volume.",
            catalog.VALUE_UNITS,
            None,
            optional=True,
        ),
        _column("SPECIES", "Species", "Looked up in the species table."),
        p.layer(
            "SPECIES_TABLE",
            "Species table",
            "The column species and, as needed, a, b, c, expansion_factor and wood_density. For "
            "densities it may also have genus, family and sd.",
            optional=True,
        ),
        _column("WOOD_DENSITY_FIELD", "Each tree's wood density (g/cm³)", "Overrides others."),
        _amount("WOOD_DENSITY", "Wood density (g/cm³)", "For trees that have no other.", 1.6),
        _amount("EXPANSION_FACTOR", "Biomass expansion factor", "For species with none.", 20),
    ]


def _advanced_parameters() -> list[p.Parameter]:
    return [
        _explained("COUNT_UNIT", "Unit of the number of trees", "Of COUNT.", catalog.COUNT_UNITS),
        p.flag(
            "BLANK_IS_ZERO",
            "Blank values and counts add nothing",
            "For lists that leave the volume of saplings blank.",
        ),
        _column(
            "MEASURED",
            "Whether each plot was measured",
            "For plots without trees. Blank, 0 and no mean that it was not.",
            "PLOTS",
        ),
        p.flag("GIRTH", "Diameters are girths", "They are divided by π."),
        _column("TREE_ID", "Each stem's tree", "Rows with one name in a plot are one tree."),
        p.fields(
            "MORE_DIAMETERS",
            "Diameters of further stems",
            "For trees with several stems in one row.",
            "TREES",
            optional=True,
        ),
        _column("GENUS", "Genus", "For wood density, if the species' name does not start with it."),
        _column("FAMILY", "Family", "For the wood density of trees of an unknown genus."),
        *(
            _amount(f"POWER_{name.upper()}", f"Coefficient {name}", "For species with none.", 1e6)
            for name in "abc"
        ),
        _explained("HEIGHT_MODEL", "Height curve", "For missing heights.", catalog.HEIGHT_MODELS),
        p.layer(
            "HEIGHTS",
            "Trees with measured heights",
            "A separate table to fit the height curve to, in the units of the tree list.",
            optional=True,
        ),
        *(
            _column(f"HEIGHTS_{name.upper()}", f"Their {name}", "If it is not found.", "HEIGHTS")
            for name in ("diameter", "height")
        ),
        _amount(
            "TREE_ERROR",
            "Scatter of trees about the equation (%)",
            "A standard deviation. Without it, the pantropical equation has 37, and others none.",
            200,
        ),
        _amount(
            "EQUATION_ERROR",
            "Error of the equation itself (%)",
            "A standard error that all trees share. It adds to that of the pantropical equation.",
            100,
        ),
        _amount(
            "WOOD_DENSITY_SD",
            "Error of wood densities (g/cm³)",
            "A standard deviation, for densities that have none in the species table.",
            0.5,
        ),
        p.choices(
            "CONFIRMED",
            "Doubts that you have checked",
            "Lets a run go on that stopped at one of these.",
            catalog.CONFIRMATIONS,
            optional=True,
        ).but(meanings=catalog.CONFIRMATIONS),
    ]


def _corner_parameters() -> list[p.Parameter]:
    return [
        p.layer(
            "CORNERS",
            "Corners of the plots",
            "In place of PLOTS: four points for each rectangular plot. The output has polygons.",
            optional=True,
        ),
        _column("CORNER_PLOT", "Each corner's plot", "If not called as in the list.", "CORNERS"),
        *(
            _column(
                f"CORNER_{axis.upper()}", f"Corner's {axis} in its plot (m)", "As taped.", "CORNERS"
            )
            for axis in "xy"
        ),
        *(
            _column(f"TREE_{axis.upper()}", f"Tree's {axis} in its plot (m)", "For subplots.")
            for axis in "xy"
        ),
        _amount("SUBPLOT_SIZE", "Side of subplots (m)", "Cuts the plots into squares.", 10_000),
    ]


def _column(name: str, label: str, help: str, parent: str = "TREES") -> p.Parameter:
    return p.field(name, label, help, parent, optional=True)


def _amount(name: str, label: str, help: str, maximum: float) -> p.Parameter:
    return p.number(name, label, help, None, 0, maximum, optional=True).but(unset=0)


def _explained(name: str, label: str, help: str, meanings: dict[str, str]) -> p.Parameter:
    """The first choice is the default."""
    return p.choice(
        name, label, help, meanings, next(iter(meanings)), meanings=meanings, words=_WORDS
    )
