"""The equations, curves and units on offer for tree lists. Loads nothing heavy."""

from ..units import CUBIC_METRES_PER, MEGAGRAMS_PER, SQUARE_METRES_A_HECTARE

EQUATIONS = {
    "chave2014": "Biomass from diameter, height and wood density",
    "power": "a·Dᵇ·Hᶜ, with D in cm, H in m, and a, b and c for each species or for all trees",
    "formula": "Your own formula",
    "value": "Each tree's biomass or volume, as the tree list gives it",
    "volume_to_biomass": "Each tree's volume × wood density × biomass expansion factor",
}
HEIGHT_MODELS = {
    "auto": "The curve with the least cross-validated error in biomass",
    "log1": "ln H = a + b ln D",
    "log2": "ln H = a + b ln D + c (ln D)²",
    "michaelis": "H = a D / (b + D)",
    "weibull": "H = a (1 − exp(−(D / b)ᶜ))",
    "naslund": "H = 1.3 + a (D / (b + D))²",
    "schumacher": "H = 1.3 + a exp(−b / D)",
}
COUNT_UNITS = {
    "auto": "From the column's name, or a tally if it holds whole numbers and plots have a size",
    "tally": "Trees counted on the plot",
    "per_ha": "Trees per hectare, so that the plots' size is not needed",
    "per_acre": "Trees per acre, so that the plots' size is not needed",
}
EMPTY_PLOTS = {
    "auto": "0 where something shows that the plot was measured; if nothing does, the run stops",
    "zero": "All were measured, and count as 0",
    "missing": "They were not measured, and get no values",
}
CONFIRMATIONS = {
    "sizes": "The trees and stands are as unusual as they look, and the units are right",
    "repeats": "Rows that look like repeats are separate stems",
    "single_trees": "Each row is one tree, though a column looks like a count",
    "subset": "The list also has trees of other plots, which are to be left out",
}

VALUE_UNITS = {**MEGAGRAMS_PER, **CUBIC_METRES_PER}
SQUARE_METRES_PER = {"m2": 1.0, "ha": SQUARE_METRES_A_HECTARE, "acre": 4046.8564224}
MAX_CENSUSES = 50
MAX_SUBPLOTS = 1_000_000
