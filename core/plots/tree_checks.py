"""Whether trees and stands of these sizes can exist. Wrong units and codes make others."""

from __future__ import annotations

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..errors import InputError
from ..names import listing
from .tree_list import TreeList, columns_named

_CODES = (99, 99.9, 99.99, 888, 999, 999.9, 999.99, 8888, 9999, 9999.9)
_GIRTHS = r"(girth|circ|gbh|cbh|umfang|per[ií]m)\w*|cap(cm)?|c130"
_THINNEST_MEDIAN_CM = 1.0
# Slenderness is height in m over diameter in cm. Most forests have 0.5 to 1.2.
_MOST_SLENDER_MEDIAN, _MOST_SLENDER_TREE, _STOUT, _STUMPY = 2.2, 10.0, 0.35, 0.13
_HUGE_CM = 150.0
# A tree this tall has shown that it may be as thick as it likes.
_GIANT_M = 45.0
# Lower woodland, such as juniper, is both stout and dense.
_SCRUB_M = 8.0
# In m²/ha, without giants: of one plot, of the mean plot, and of the mean plot of stout trees.
_DENSEST_PLOT, _DENSEST_MEAN, _DENSEST_IF_STOUT = 200.0, 120.0, 30.0
_MOST_PER_HECTARE = 5_000
# Mg or m³ for each m² of basal area. Whole trees have 2 to 40.
_FORM_HEIGHTS = (0.05, 300.0)
_WAY_OUT = "If all is right, add sizes to CONFIRMED."


def check_trees(trees: TreeList) -> None:
    """Refuse codes, slips of the decimal mark, and units that give trees an impossible shape."""
    if "sizes" in trees.confirmed or not trees.diameter:
        return
    if not trees.is_girth and trees.diameter in columns_named(trees.table, _GIRTHS):
        raise InputError(f"'{trees.diameter}' is named like a girth. Set GIRTH. {_WAY_OUT}")
    for name in filter(None, (trees.diameter, trees.height, *trees.more_diameters)):
        values = trees.measured(name, "size")
        is_code = _apart(values, np.isin(values, _CODES), 2 if name == trees.height else 3)
        # 99 cm is a common diameter.
        is_code &= (name == trees.height) | (values > 100)
        found = listing(f"{code:g}" for code in np.unique(values[is_code]))
        advice = f"Enter the measurement, or leave a missing height blank. {_WAY_OUT}"
        trees.refuse(is_code, f"'{name}' is {found}, which looks like a code,", advice)
    diameters, heights = trees.diameters, trees.heights
    slenderness, advice = heights / diameters, _advice(trees)
    if (median := _median(diameters)) < _THINNEST_MEDIAN_CM:
        raise InputError(f"The median diameter is only {median:.2g} cm. {advice}")
    typical = _median(slenderness[diameters >= 5])
    is_stumpy = median > _HUGE_CM and typical < _STUMPY and _median(heights) < _GIANT_M
    if typical > _MOST_SLENDER_MEDIAN or is_stumpy:
        raise InputError(f"{_typical_tree(trees)} No trees have that shape. {advice}")
    stumps = (diameters > _HUGE_CM) & (slenderness < _STUMPY) & (heights < _GIANT_M)
    poles = (slenderness > _MOST_SLENDER_TREE) & (heights > 10)
    fault = "The diameter does not fit the height"
    trees.refuse(poles | _apart(diameters, stumps, 2.5), fault, advice)


def check_stands(
    trees: TreeList, amounts: Floats, weights: Floats, one: Floats, visits: Integers
) -> None:
    """Refuse more wood on a hectare than a forest holds.

    A row stands for `weights` trees a hectare, and one of its trees for `one`.
    """
    if "sizes" in trees.confirmed:
        return
    # A small plot may hold one huge tree, and giants stand closer than other trees.
    largest = np.full(visits.max() + 1, -1)
    sizes = weights * (trees.diameters**2 if trees.diameter else amounts)
    most = np.zeros(len(largest))
    np.maximum.at(most, visits, sizes)
    tops = np.flatnonzero(sizes == most[visits])
    largest[visits[tops]] = tops
    largest = largest[largest >= 0]
    ordinary = weights.copy()
    ordinary[largest] -= np.minimum(one, weights)[largest]
    ordinary[trees.heights >= _GIANT_M] /= 10
    advice = f"Check the plots' size and any COUNT. {_advice(trees)}"
    if trees.diameter:
        areas = np.pi * (trees.diameters / 200) ** 2
        of_plots = np.bincount(visits, areas * ordinary)
        mean, whole = areas @ ordinary / len(largest), areas @ weights / len(largest)
        is_stout = _median(trees.heights / trees.diameters) < _STOUT
        is_stout &= _SCRUB_M < _median(trees.heights) < _GIANT_M
        if mean > (_DENSEST_IF_STOUT if is_stout else _DENSEST_MEAN):
            raise InputError(
                f"The mean basal area is {whole:,.0f} m²/ha, which no forest of such trees has. "
                f"{_typical_tree(trees)} {advice}"
            )
        fault = f"No forest has the basal area, over {_DENSEST_PLOT:g} m²/ha, of the plot"
        trees.refuse(of_plots[visits] > _DENSEST_PLOT, fault, advice)
        form = amounts.sum() / areas.sum()
        if form and not _FORM_HEIGHTS[0] <= form <= _FORM_HEIGHTS[1]:
            raise InputError(
                f"The trees hold {form:.2g} t or m³ for each m² of basal area, where real ones "
                f"hold 2 to 40. Check VALUE_UNIT and the equation. {_advice(trees)}"
            )
    if amounts @ ordinary / len(largest) > _MOST_PER_HECTARE:
        raise InputError(
            f"The mean plot has {amounts @ weights / len(largest):,.0f} t or m³ a hectare, which "
            f"no forest holds. Check VALUE_UNIT. {advice}"
        )


def _apart(values: Floats, suspect: Booleans, times: float) -> Booleans:
    """The suspects that are `times` as large as every other value."""
    others = values[~suspect & (values > 0)]
    return suspect & (values > times * others.max()) if len(others) else suspect & False


def _median(values: Floats) -> float:
    """Of a sample, if there are many."""
    known = values[~np.isnan(values)]
    return float(np.median(known[:: len(known) // 5000 + 1])) if len(known) else np.nan


def _typical_tree(trees: TreeList) -> str:
    height = _median(trees.heights)
    tall = f" and {height:.3g} m tall" if height > 0 else ""
    return f"The median tree is {_median(trees.diameters):.3g} cm thick{tall}."


def _advice(trees: TreeList) -> str:
    return (
        f"Check the units: diameters are read in {trees.diameter_unit} (DIAMETER_UNIT), and "
        f"heights in {trees.height_unit} (HEIGHT_UNIT). For girths, set GIRTH. {_WAY_OUT}"
    )
