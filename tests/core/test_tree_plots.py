import numpy as np
import pandas as pd
import pytest
from rasters import features

from standwise.core.errors import InputError
from standwise.core.plots.tree_list import TreeList
from standwise.core.plots.tree_plots import PlotSize, plot_totals
from standwise.core.tables.features import Features

TABLE = pd.DataFrame(
    {
        "plot": ["7", 7.0, "b", "c"],
        "d": [30, 5, 9.5, None],
        "t": [0.8, 0.01, 0.04, None],
        "m2": [500, 50, 500, None],
    }
)


def listed(table=TABLE):
    return TreeList(table, "value", diameter="d", value="t", value_unit="t")


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (PlotSize(area=400), [20.25, 1, 0]),
        (PlotSize(radius=10), [81 / np.pi, 4 / np.pi, 0]),
        (PlotSize(area_field="M2"), [18, 0.8, 0]),
        (PlotSize(nested="9.5:10, 2.5:2"), [105 / np.pi, 4 / np.pi, 0]),
        (PlotSize(nested="9.5:10"), [80 / np.pi, 4 / np.pi, 0]),
    ],
)
def test_each_tree_counts_over_its_own_area(size, expected):
    assert plot_totals(listed(), size, "plot").table.agb_mg_ha.tolist() == pytest.approx(expected)


def test_plots_keep_their_order_and_those_without_trees():
    plots = Features(pd.DataFrame({"id": ["B", "empty", 7], "size": [100, 100, 200]}))
    table = plot_totals(listed(), PlotSize(area_field="size"), "plot", plots, "id").table
    assert table.agb_mg_ha.tolist() == pytest.approx([4, 0, 40.5])
    assert table.stems_ha.tolist() == [100, 0, 100]
    assert table.basal_area_m2_ha[0] == pytest.approx(100 * np.pi * 0.0475**2)


def test_mapped_trees_count_within_their_own_circle():
    stems = features([(5e5, 9), (5e5, 3), (5e5, 11), None], **TABLE)
    size, plots = PlotSize(nested="2.5:2;9.5:10"), features([(5e5, 0), (5e5, 2)])
    assert plot_totals(listed(), size, plots=plots, stems=stems).table.n_trees.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("size", "names", "message"),
    [
        ({}, None, "plots' size"),
        ({"area": 0.04}, None, "hectares"),
        ({"area": 400, "radius": 3}, None, "only one"),
        ({"nested": "2,5:4"}, None, "nested circles"),
        ({"nested": "2.5:13, 9.5:4"}, None, "nested circles"),
        ({"area": 400}, ["7", "c"], "not among the plots: b"),
        ({"area": 400}, ["7", "b", "B"], "More than one"),
    ],
)
def test_mistakes_are_named(size, names, message):
    plots = names and Features(pd.DataFrame({"plot": names}))
    with pytest.raises(InputError, match=message):
        plot_totals(listed(), PlotSize(**size), "plot", plots)
