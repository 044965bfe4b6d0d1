from ..core.plots.tree_catalog import EQUATIONS, VALUE_UNITS
from ..core.units import CENTIMETRES_PER, METRES_PER
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .shared.plots import PLOTS


class PlotBiomass(Algorithm):
    """Turns a tree list into biomass (agb_mg_ha) or volume (volume_m3_ha) for each plot.

    Choose an equation and the fields that it needs, say how trees find their plot, and give the
    plots' size in one way. Basal area and stems per hectare come too.

    Give the plots' layer to keep their locations, and to keep plots without trees, which count as
    0. Trees without a height get one from a height-diameter curve of the others.
    """

    title = "Plot biomass from a tree list"
    section = Section.PLOTS
    keywords = "allometry, chave, dbh, inventory, trees, volume, agb, expansion factor"
    needs = ("numpy", "pandas", "numba")

    def parameters(self) -> list[p.Parameter]:
        return [
            p.layer("TREES", "Tree list", "A row for each tree."),
            _column(
                "PLOT_FIELD",
                "Each tree's plot",
                "Leave it empty if the trees are points that lie in the plots.",
            ),
            PLOTS.but(label="Plots", help="Their columns and geometry are kept.", optional=True),
            p.field(
                "PLOT_ID",
                "Each plot's name",
                "Needed if this column is not called as in the tree list.",
                "PLOTS",
                optional=True,
            ),
            p.choice(
                "EQUATION",
                "Equation",
                "Gives each tree's biomass or volume.",
                EQUATIONS,
                "chave2014",
            ).but(meanings=EQUATIONS),
            _column("DIAMETER", "Diameter", "At breast height. For chave2014, power and NESTED."),
            p.choice("DIAMETER_UNIT", "Unit of diameter", "As measured.", CENTIMETRES_PER, "cm"),
            _column("HEIGHT", "Height", "For chave2014, and for power unless c is 0."),
            p.choice("HEIGHT_UNIT", "Unit of height", "As measured.", METRES_PER, "m"),
            _column("VALUE", "Each tree's biomass or volume", "For value and volume_to_biomass."),
            p.choice(
                "VALUE_UNIT",
                "Unit of each tree's value",
                "Of that column, or of what a·Dᵇ·Hᶜ gives. It decides between biomass and volume.",
                VALUE_UNITS,
                None,
                optional=True,
            ),
            _column("SPECIES", "Species", "Looked up in the species table."),
            p.layer(
                "SPECIES_TABLE",
                "Species table",
                "The column species and, as needed, a, b, c, wood_density and expansion_factor.",
                optional=True,
            ),
            _column("WOOD_DENSITY_FIELD", "Each tree's wood density (g/cm³)", "Overrides others."),
            _amount("WOOD_DENSITY", "Wood density (g/cm³)", "For trees that have no other.", 1.6),
            _amount("EXPANSION_FACTOR", "Biomass expansion factor", "For species with none.", 20),
            _amount("PLOT_AREA", "Plot area (m²)", "If all plots have one size.", 1e8),
            _amount("RADIUS", "Plot radius (m)", "If all plots are one circle.", 10_000),
            p.text(
                "AREA_FIELD",
                "Column of plot areas (m²)",
                "The name of a column of the tree list, or else of the plots.",
                optional=True,
            ),
            p.text(
                "NESTED",
                "Nested circles",
                "Least diameter in cm:radius in m, for each circle. With 2.5:4, 9.5:13 trees from "
                "2.5 cm are measured within 4 m, and trees from 9.5 cm within 13 m.",
                optional=True,
            ),
            layer_output("OUTPUT", "Plots with biomass or volume", "A row for each plot.", "PLOTS"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.plots.tree_list import TreeList
        from ..core.plots.tree_plots import PlotSize, plot_totals

        stems, species = call["TREES"], call["SPECIES_TABLE"]
        trees = TreeList(
            stems.table,
            call["EQUATION"],
            diameter=call["DIAMETER"],
            height=call["HEIGHT"],
            species=call["SPECIES"],
            wood_density=call["WOOD_DENSITY_FIELD"],
            value=call["VALUE"],
            diameter_unit=call["DIAMETER_UNIT"],
            height_unit=call["HEIGHT_UNIT"],
            value_unit=call["VALUE_UNIT"] or "",
            species_table=species and species.table,
            default_wood_density=call["WOOD_DENSITY"] or None,
            default_expansion_factor=call["EXPANSION_FACTOR"] or None,
        )
        size = PlotSize(call["PLOT_AREA"], call["RADIUS"], call["AREA_FIELD"], call["NESTED"])
        call["OUTPUT"](
            plot_totals(trees, size, call["PLOT_FIELD"], call["PLOTS"], call["PLOT_ID"], stems)
        )


def _column(name: str, label: str, help: str) -> p.Parameter:
    return p.field(name, label, help, "TREES", optional=True)


def _amount(name: str, label: str, help: str, maximum: float) -> p.Parameter:
    return p.number(name, label, help, None, 0, maximum, optional=True).but(unset=0)
