import numpy as np
import pandas as pd
import pytest
from rasters import features
from trees import chave, stand, totals, values

from standwise.core.errors import InputError
from standwise.core.plots.footprints import Footprints
from standwise.core.plots.plot_corners import Corners
from standwise.core.plots.tree_weights import PlotSize
from standwise.core.tables.features import Features

TABLE = pd.DataFrame(
    {
        "plot": ["7", 7.0, "b", "c"],
        "d": [30, 5, 9.5, None],
        "t": [0.8, 0.01, 0.04, None],
        "m2": [500, 50, 500, None],
    }
)
ACRE = 0.40468564224


def listed(table=TABLE, **settings):
    return values(table, equation="value", value="t", value_unit="t", **settings)


def plots(**columns):
    return Features(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (PlotSize(area=400), [20.25, 1, 0]),
        (PlotSize(area=0.04, area_unit="ha"), [20.25, 1, 0]),
        (PlotSize(area=0.1, area_unit="acre"), [8.1 / ACRE, 0.4 / ACRE, 0]),
        (PlotSize(radius=10), [81 / np.pi, 4 / np.pi, 0]),
        (PlotSize(area_field="M2"), [18, 0.8, 0]),
        (PlotSize(area_field="M2", area_unit="ha"), [18e-4, 0.8e-4, 0]),
        (PlotSize(nested="9.5:10, 2.5:2"), [105 / np.pi, 4 / np.pi, 0]),
        (PlotSize(nested="9.5:10"), [80 / np.pi, 4 / np.pi, 0]),
    ],
)
def test_each_tree_counts_over_its_own_area(size, expected):
    assert listed(size=size).agb_mg_ha.tolist() == pytest.approx(expected)


def test_a_tally_equals_its_trees():
    tally = stand(trees=6).assign(nb=np.arange(24) % 5)
    single = tally.loc[tally.index.repeat(tally.nb)].drop(columns="nb")
    pd.testing.assert_frame_equal(values(tally, count="nb"), values(single))


@pytest.mark.parametrize(
    ("name", "unit", "per_hectare"),
    [("tph", "auto", 1), ("TPA", "auto", 1 / ACRE), ("w", "per_ha", 1)],
)
def test_trees_per_area_need_no_plot_size(name, unit, per_hectare):
    table = listed(
        TABLE.assign(**{name: [20, 200, 25, None]}), count=name, count_unit=unit, size=PlotSize()
    )
    assert table.agb_mg_ha.tolist() == pytest.approx(np.array([18, 1, 0]) * per_hectare)
    assert table.n_trees.tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("status", "keep"),
    [
        (["Live", "dead", "dead", None], []),
        ([1, 2, 3, None], ["1"]),
        ([None, "x", "x", "x"], ["blank"]),
    ],
)
def test_a_plot_of_dead_trees_was_measured_and_is_zero(status, keep):
    table = listed(TABLE.assign(s=status), status="s", keep_status=keep)
    assert table.agb_mg_ha.tolist() == [20, 0, 0]


def test_blank_values_are_zero_on_request():
    table = listed(TABLE.assign(t=[0.8, None, 0.04, None]), blank_is_zero=True)
    assert (table.agb_mg_ha[0], table.stems_ha[0]) == (20, 50)


def test_each_census_gets_its_columns_and_a_missed_one_nulls():
    first = stand()
    second = first[first["plot"] != 2].assign(d=first.d + 2)
    table = values(pd.concat([second.assign(year=2020), first.assign(year=2015)]), census="year")
    for year, trees in ((2015, first), (2020, second)):
        expected = 25 * chave(trees).groupby(trees["plot"]).sum().reindex(table["plot"])
        np.testing.assert_allclose(table[f"agb_mg_ha_{year}"], expected)


def test_trees_of_several_stems():
    rows = pd.DataFrame({"plot": 1, "tag": [1, 1, 2], "d": [30, 40, 20], "h": [25, 25, 18]})
    columns = pd.DataFrame({"plot": 1, "d": [30, 20], "d2": [40, None], "h": [25, 18]})
    for table in (values(rows, tree_id="tag"), values(columns, more_diameters=["d2"])):
        assert table.loc[0, ["stems_ha", "trees_ha", "n_trees"]].tolist() == [75, 50, 2]
        assert table.basal_area_m2_ha[0] == pytest.approx(25 * np.pi * 0.29 / 4)
        assert table.qmd_cm[0] == pytest.approx(np.sqrt(2900 / 3))


@pytest.mark.parametrize(("area", "top"), [(400, [1] * 4), (250, [1, 1, 0.5]), (5000, [1] * 15)])
def test_mean_trees(area, top):
    trees = stand()
    table = values(trees, size=PlotSize(area=area))
    for row, (_, own) in enumerate(trees.sort_values("d", ascending=False).groupby("plot")):
        assert table.top_height_m[row] == pytest.approx(np.average(own.h[: len(top)], weights=top))
        assert table.lorey_height_m[row] == pytest.approx(np.average(own.h, weights=own.d**2))
        assert table.qmd_cm[row] == pytest.approx(np.sqrt(np.mean(own.d**2)))


@pytest.mark.parametrize(
    ("more", "settings", "expected"),
    [
        ({}, {"empty": "zero"}, [0, 0]),
        ({}, {"empty": "missing"}, [np.nan, np.nan]),
        ({"seen": [1, "yes", 1, "no"]}, {"measured": "seen"}, [0, np.nan]),
        ({"PLOT_STATUS_CD": [1, 2, 1, 3]}, {}, [0, np.nan]),
    ],
)
def test_a_plot_without_trees_is_zero_only_if_it_was_measured(more, settings, expected):
    known = plots(id=["B", "e", "007", "f"], size=[100, 100, 200, 100], **more)
    table = listed(size=PlotSize(area_field="size"), features=known, id="id", **settings)
    np.testing.assert_allclose(table.agb_mg_ha, [4, expected[0], 40.5, expected[1]])
    assert table.qmd_cm.isna().tolist() == [False, True, False, True]


def test_a_few_plots_of_a_large_list_ignore_the_others_faults():
    trees = stand(9)
    trees.loc[0, "d"] = 999
    table = values(trees, features=plots(plot=[5, 3]))
    assert table.agb_mg_ha.tolist() == pytest.approx(values(trees[15:]).agb_mg_ha[[3, 1]].tolist())


def test_mapped_trees_count_within_their_own_circle():
    stems = features([(5e5, 9), (5e5, 3), (5e5, 11), None], **TABLE)
    settings = {"size": PlotSize(nested="2.5:2;9.5:10"), "field": "", "stems": stems}
    centres = [(5e5, 0), (5e5, 2), (5e5, 30)]
    assert listed(features=features(centres), **settings).n_trees.tolist() == [1, 3, 0]
    with pytest.raises(InputError, match="EMPTY_PLOTS"):
        listed(features=features([*centres, (5e5, 500)]), **settings)


def test_subplots_from_corners():
    trees = stand(2, 40).assign(x=np.arange(80) * 7 % 41, y=np.arange(80) * 3 % 20)
    taped = np.array([[0, 0], [40, 0], [40, 20], [0, 20], [0, 20]] * 2)
    turned = np.array([[0.6, 0.8], [-0.8, 0.6]])
    # The last corner of each plot was read twice, a metre to either side.
    mapped = taped @ turned + np.array([[0], [0], [0], [1], [-1]] * 2) + (5e5, 5e6)
    mapped[5:] += 1000
    columns = {"plot": [1] * 5 + [2] * 5, "x": taped[:, 0], "y": taped[:, 1]}

    def cut(places=mapped, side=10):
        corners = Corners(features(places.tolist(), **columns), "", "", "x", "y", side)
        return totals(trees, corners=corners, size=PlotSize()).features

    parts = cut()
    names = trees["plot"].astype(str) + "_" + (trees.x // 10).clip(0, 3).astype(str)
    expected = 100 * chave(trees).groupby(names + "_" + (trees.y // 10).astype(str)).sum()
    np.testing.assert_allclose(parts.table.agb_mg_ha, expected[parts.table.subplot])
    shapes = Footprints(parts, parts.crs)
    assert shapes.areas() == pytest.approx(100)
    assert parts.table.subplot[6] == "1_2_1"
    np.testing.assert_allclose(shapes.centres[6], (25, 15) @ turned + (5e5, 5e6), atol=1e-6, rtol=0)
    assert cut(side=0).table.agb_mg_ha.mean() == pytest.approx(expected.mean())
    with pytest.raises(InputError, match="divides both"):
        cut(side=15)
    with pytest.raises(InputError, match="swapped"):
        cut(mapped[[0, 3, 2, 1, 1, *range(5, 10)]])


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"size": {}}, "plots' size"),
        ({}, {"size": {"area": 0.04}}, "hectares"),
        ({}, {"size": {"area": 400, "radius": 3}}, "only one"),
        ({}, {"size": {"nested": "2,5:4"}}, "nested circles"),
        ({}, {"size": {"nested": "2.5:13, 9.5:4"}}, "nested circles"),
        ({}, {"features": plots(plot=["7", "c"])}, "not among the plots: b"),
        ({}, {"features": plots(plot=["7", "b", "B"])}, "More than one"),
        ({}, {"features": plots(plot=["7", "b", "x"])}, "EMPTY_PLOTS"),
        ({"t": [0.8, None, 0.04, None]}, {}, "blank in row 2.*BLANK_IS_ZERO"),
        ({"w": [25, 50, 25, None]}, {"count": "w"}, "COUNT_UNIT"),
        ({"s": [1, 2, 1, 1]}, {"status": "s"}, "KEEP_STATUS.*It has 1, 2"),
        ({"s": [1, None, 1, 1]}, {"status": "s", "keep_status": ["1"]}, "blank in row 2"),
        ({"plot": "a", "tree": [1, 2, 3, 4]}, {}, "no measurement in row 4"),
    ],
)
def test_mistakes_are_named(change, settings, message):
    with pytest.raises(InputError, match=message):
        listed(
            TABLE.assign(**change),
            **settings | {"size": PlotSize(**settings.get("size", {"area": 400}))},
        )
